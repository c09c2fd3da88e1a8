"""Tours and routes on a map."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
lazy from matplotlib.axes import Axes

from coinac.core.presenter import MapComparison, MapLayout, format_count
from coinac.core.result import Result
from coinac.permutations import edge_shares
from coinac.permutations.base import OrderingProblem
from coinac.runtime.drawing import LINE_STYLES, draw_lines, prepare_axes
from coinac.runtime.types import Array, Floats
from coinac.runtime.validation import validate_integer

MAX_LABELLED_CITIES = 40  # more labels would cover the tour
THIN_LINE_CITY_COUNT = 1_000  # from this many cities on, a tour is drawn with a thin line
MAX_COLUMNS_WITH_ARROWS = 6
MAX_LEGEND_ROUTES = 12
ROUTE_STYLE_COUNT = 4
COLOUR_CYCLE_LENGTH = 10
CELL_GAP_FRACTION = 0.25  # of the longer side of a cell in a grid of tours
TOUR_COLOUR = "0.2"


def tour(problem: OrderingProblem, tour: Any, *, ax: Axes | None = None) -> Axes:
    """Plot one tour with its start and direction.

    Cities without coordinates are positioned by their distances, and items without either on a circle. For a
    `Sequencing` whose set-ups are a `TSP`, the route of each line is drawn.

    Args:
        problem: A permutation problem. A user-defined objective is not called, since it may be expensive.
        tour: A solution, or a `Result` for its best solution.
        ax: The axes to draw on. By default those of a new figure.

    Returns:
        The axes.

    Raises:
        TypeError: If `problem` is not a permutation problem.
        ValueError: If `tour` is not a solution of `problem`, or the jobs of a `Sequencing` have no locations.
    """
    _validate_problem("tour", problem)
    route_map = problem.create_presenter().build_route_map(tour.best if isinstance(tour, Result) else tour)
    ax = _prepare_map(ax, route_map.layout)
    if route_map.path_labels is None:
        [path] = route_map.paths
        ax.plot(*path.T, color=TOUR_COLOUR, linewidth=1.2 if problem.n < THIN_LINE_CITY_COUNT else 0.4)
        _draw_direction_arrow(ax, path, TOUR_COLOUR)
    else:
        _draw_labelled_routes(ax, route_map.paths, route_map.path_labels)
    _draw_cities(ax, route_map.layout.coordinates, route_map.item_labels)
    if route_map.start is not None:
        _draw_start_marker(ax, route_map.start, route_map.start_label)
    route_count = len(route_map.paths)
    if route_count <= MAX_LEGEND_ROUTES and (route_count > 1 or route_map.start is not None):
        _draw_legend(ax, column_count=4)
    if route_map.title is not None:
        ax.set_title(route_map.title)
    return ax


def tours(problem: OrderingProblem, tours: Any, *, columns: int | None = None, ax: Axes | None = None) -> Axes:
    """Plot several tours as small multiples, row by row.

    >>> from coinac import TSP, plot
    >>> square = TSP.from_points([(0, 0), (0, 1), (1, 1), (1, 0)])
    >>> plot.tours(square, [[0, 1, 2, 3], [0, 2, 1, 3]]).get_title()
    '2 tours'

    Args:
        problem: A permutation problem other than a `Sequencing`.
        tours: Solutions, or a `Result` for all its solutions.
        columns: The number of tours in a row. By default the grid is about square.
        ax: The axes to draw on. By default those of a new figure.

    Returns:
        The axes.

    Raises:
        TypeError: If `problem` is a `Sequencing`, or is not a permutation problem.
        ValueError: If a tour is not a solution of `problem`, or `columns` is below 1.
    """
    _validate_problem("tours", problem)
    presenter = problem.create_presenter()
    layout = presenter.compute_map_layout()
    batch = _validate_tours(problem, tours)
    column_count = math.ceil(math.sqrt(len(batch))) if columns is None else validate_integer("columns", columns, 1)
    ax = _prepare_map(ax, layout)
    offsets = _compute_cell_offsets(layout.coordinates, len(batch), column_count)
    paths = [presenter.trace_path(layout, order) + offset for order, offset in zip(batch, offsets, strict=True)]
    draw_lines(ax, paths, color=TOUR_COLOUR, linewidth=min(1.2, 6 / column_count))
    marker_size = min(3, 60 / column_count / math.sqrt(problem.n))
    ax.plot(*np.concatenate(paths).T, "o", color="black", markersize=marker_size, markeredgewidth=0)
    has_start_or_direction = not (problem.space.symmetric and problem.space.cyclic)
    if has_start_or_direction and column_count <= MAX_COLUMNS_WITH_ARROWS:
        for path in paths:
            _draw_direction_arrow(ax, path, TOUR_COLOUR)
            _draw_start_marker(ax, path[0], "")
    ax.set(xticks=[], yticks=[], title=format_count(len(batch), "tour"))
    return ax


def edge_choices(problem: OrderingProblem, tours: Any, *, ax: Axes | None = None) -> Axes:
    """Plot the edges of several tours: solid if all use them, and otherwise dashed, wider if more tours use them.

    >>> from coinac import TSP, plot
    >>> square = TSP.from_points([(0, 0), (0, 1), (1, 1), (1, 0)])
    >>> plot.edge_choices(square, [[0, 1, 2, 3], [0, 2, 1, 3]]).get_title()
    'edges of 2 tours'

    Args:
        problem: A permutation problem other than a `Sequencing`.
        tours: Solutions, or a `Result` for all its solutions.
        ax: The axes to draw on. By default those of a new figure.

    Returns:
        The axes.

    Raises:
        TypeError: If `problem` is a `Sequencing`, or is not a permutation problem.
        ValueError: If a tour is not a solution of `problem`.
    """
    _validate_problem("edge_choices", problem)
    layout = problem.create_presenter().compute_map_layout()
    batch = _validate_tours(problem, tours)
    frequency_by_edge = edge_shares(problem, batch)
    frequencies = np.array(list(frequency_by_edge.values()))
    is_common = frequencies == 1
    is_optional = ~is_common
    ax = _prepare_map(ax, layout)
    segments = _get_edge_segments(layout.coordinates, frequency_by_edge)
    draw_lines(ax, segments[is_common], color="black", linewidth=1.6, label=f"in every tour ({is_common.sum():,})")
    if is_optional.any():
        draw_lines(
            ax,
            segments[is_optional],
            color="C1",
            linestyle=(0, (2, 1)),
            linewidth=0.6 + 2 * frequencies[is_optional],
            label=f"a choice ({is_optional.sum():,})",
        )
    _draw_cities(ax, layout.coordinates, problem.names)
    _draw_legend(ax, column_count=2)
    ax.set_title(f"edges of {format_count(len(batch), 'tour')}")
    return ax


def draw_map_comparison(comparison: MapComparison, captions: list[str], ax: Axes | None) -> Axes:
    """Draw captioned small multiples in which the edges that the first tour lacks are coloured."""
    ax = _prepare_map(ax, comparison.layout, size_inches=(10, 7))
    coordinates = comparison.layout.coordinates
    column_count = _choose_column_count(ax, coordinates, len(captions))
    offsets = _compute_cell_offsets(coordinates, len(captions), column_count)
    top_left = np.array([coordinates[:, 0].min(), coordinates[:, 1].max()])
    reference_edges = comparison.edge_sets[0]
    for edges, offset, caption in zip(comparison.edge_sets, offsets, captions, strict=True):
        draw_lines(ax, _get_edge_segments(coordinates, edges & reference_edges) + offset, color="0.55", linewidth=0.8)
        draw_lines(ax, _get_edge_segments(coordinates, edges - reference_edges) + offset, color="C3", linewidth=1.8)
        font_size = min(9, 27 / column_count)
        ax.annotate(caption, tuple(top_left + offset), (0, 4), textcoords="offset points", size=font_size)
    ax.set(xticks=[], yticks=[], xlabel="", ylabel="")
    ax.margins(0.03, 0.08)
    return ax


def _validate_problem(function_name: str, problem: object) -> None:
    if not isinstance(problem, OrderingProblem):
        raise TypeError(f"plot.{function_name} draws a problem of permutations, got {type(problem).__name__}")


def _validate_tours(problem: OrderingProblem, tours: Result | Any) -> Array:
    return problem.space.validate_batch(tours.solutions if isinstance(tours, Result) else tours)


def _prepare_map(ax: Axes | None, layout: MapLayout, size_inches: tuple[float, float] | None = None) -> Axes:
    ax = prepare_axes(ax, layout.xlabel, layout.ylabel, size_inches)
    ax.set_aspect(layout.aspect, adjustable="datalim")
    return ax


def _draw_labelled_routes(ax: Axes, paths: list[Floats], labels: list[str]) -> None:
    for index, (path, label) in enumerate(zip(paths, labels, strict=True)):
        # With more routes than styles, the style changes only when the colours repeat.
        style_index = index if len(paths) <= ROUTE_STYLE_COUNT else index // COLOUR_CYCLE_LENGTH % ROUTE_STYLE_COUNT
        [line] = ax.plot(*path.T, linestyle=LINE_STYLES[style_index], linewidth=1.2, label=label)
        _draw_direction_arrow(ax, path, line.get_color())


def _get_edge_segments(coordinates: Floats, edges: Iterable[tuple[int, int]]) -> Floats:
    segments: Floats = coordinates[np.array(list(edges), dtype=int).reshape(-1, 2)]
    return segments


def _compute_cell_size(coordinates: Floats) -> Floats:
    """Return the width and height of a cell in a grid of tours, including the gap to its neighbours."""
    extent = np.ptp(coordinates, axis=0)
    cell_size: Floats = extent + CELL_GAP_FRACTION * (extent.max() or 1)
    return cell_size


def _compute_cell_offsets(coordinates: Floats, cell_count: int, column_count: int) -> Floats:
    rows, columns = np.divmod(np.arange(cell_count), column_count)
    offsets: Floats = np.column_stack([columns, -rows]) * _compute_cell_size(coordinates)
    return offsets


def _choose_column_count(ax: Axes, coordinates: Floats, cell_count: int) -> int:
    """Return the number of columns that maximises the drawn size of each cell."""
    cell_width, cell_height = _compute_cell_size(coordinates) * (1, float(ax.get_aspect())) / ax.bbox.size

    def compute_grid_extent(column_count: int) -> float:
        return float(max(column_count * cell_width, math.ceil(cell_count / column_count) * cell_height))

    return min(range(1, cell_count + 1), key=compute_grid_extent)


def _draw_cities(ax: Axes, coordinates: Floats, names: Sequence[str] | None) -> None:
    marker_size = min(4, 40 / math.sqrt(len(coordinates)))
    ax.plot(*coordinates.T, "o", color="black", markersize=marker_size, markeredgewidth=0)
    if len(coordinates) <= MAX_LABELLED_CITIES:
        ax.margins(0.08)
        for city, (x, y) in enumerate(coordinates):
            name = names[city] if names else str(city)
            ax.annotate(name, (x, y), (3, 3), textcoords="offset points", size=8, parse_math=False)


def _draw_direction_arrow(ax: Axes, path: Floats, colour: Any) -> None:
    """Draw an arrowhead on the longest of the first few edges, which has the most room for it."""
    if len(path) < 2:
        return
    leading_points = path[: 4 + len(path) // 30]
    edge_index = np.linalg.norm(np.diff(leading_points, axis=0), axis=1).argmax()
    origin = path[edge_index]
    direction = path[edge_index + 1] - origin
    style = {"arrowstyle": "-|>", "color": colour, "mutation_scale": 18, "shrinkA": 0, "shrinkB": 0}
    ax.annotate("", tuple(origin + 0.6 * direction), tuple(origin + 0.55 * direction), arrowprops=style)


def _draw_start_marker(ax: Axes, point: Floats, label: str) -> None:
    ax.plot(*point, "s", color="black", markerfacecolor="white", markersize=8, markeredgewidth=1.5, label=label)


def _draw_legend(ax: Axes, column_count: int) -> None:
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.13), ncols=column_count, frameon=False)
