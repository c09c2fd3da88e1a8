"""The differences between a few solutions."""

from typing import Any

import numpy as np
lazy from matplotlib.axes import Axes

from coinac.core.presenter import GridComparison, format_count
from coinac.core.problem import Problem
from coinac.core.result import Result
from coinac.core.values import format_value
from coinac.plot.arguments import validate_argument_type
from coinac.plot.maps import draw_map_comparison
from coinac.runtime.drawing import prepare_axes, set_integer_ticks
from coinac.runtime.types import Array, Floats

MAX_SOLUTIONS = 100
MAX_COLUMNS = 100_000
MAX_LABELLED_COLUMNS = 60
MAX_LABEL_LENGTH = 9
MAX_HORIZONTAL_LABEL_LENGTH = 3
UNCHANGED_GREY = 0.95
CHANGE_TINT = np.array([0, 0.4, 0.75])  # subtracted from the red, green and blue of a fully changed cell


def differences(problem: Problem, solutions: Result | Any, *, ax: Axes | None = None) -> Axes:
    """Plot how each solution differs from the first: tours on maps, and other solutions as one row each.

    >>> from coinac import FlowShop, plot
    >>> ax = plot.differences(FlowShop([[1, 2], [2, 1], [3, 3]]), [[0, 1, 2], [1, 0, 2]])
    >>> len(ax.get_yticklabels())
    2

    Args:
        problem: Any problem.
        solutions: Solutions, or a `Result` for all its solutions with their values.
        ax: The axes to draw on. By default those of a new figure.

    Returns:
        The axes.

    Raises:
        TypeError: If `problem` is not a problem.
        ValueError: If a solution is invalid, or there are more than 100 solutions or 100,000 items.
    """
    validate_argument_type("differences", problem, Problem)
    batch = problem.space.validate_batch(solutions.solutions if isinstance(solutions, Result) else solutions)
    if len(batch) > MAX_SOLUTIONS or problem.n > MAX_COLUMNS:
        raise ValueError(
            f"plot.differences draws up to {MAX_SOLUTIONS} solutions of {MAX_COLUMNS:,} items, "
            f"got {len(batch):,} of {problem.n:,}: select fewer, for example with alternatives="
        )
    distances = problem.space.compute_distances(batch, batch[0]).tolist()
    captions = ["the first", *(f"{distance:,} {problem.space.distance_unit} away" for distance in distances[1:])]
    if isinstance(solutions, Result) and problem.objective_count == 1:
        captions = [
            f"{format_value(value)}: {caption}" for value, caption in zip(solutions.values, captions, strict=True)
        ]
    comparison = problem.create_presenter().compare_solutions(batch)
    if isinstance(comparison, GridComparison):
        ax = _draw_grid_comparison(comparison, captions, ax)
    else:
        ax = draw_map_comparison(comparison, captions, ax)
    ax.set_title(f"{format_count(len(batch), 'solution')}, with what differs from the first in colour")
    return ax


def _draw_grid_comparison(comparison: GridComparison, captions: list[str], ax: Axes | None) -> Axes:
    row_count, column_count = comparison.changes.shape
    width_inches = min(14, max(7, 3 + column_count / 5))
    ax = prepare_axes(ax, comparison.xlabel, "", (width_inches, 1.5 + 0.6 * row_count))
    ax.imshow(_compute_cell_colours(comparison), aspect="auto", interpolation="nearest")
    ax.hlines(np.arange(row_count) - 0.5, -0.5, column_count - 0.5, color="white", linewidth=3)
    ax.set_yticks(range(row_count), captions, size=8)
    set_integer_ticks(ax.xaxis)
    if comparison.cell_labels is not None and column_count <= MAX_LABELLED_COLUMNS:
        _label_cells(ax, comparison.cell_labels)
    return ax


def _compute_cell_colours(comparison: GridComparison) -> Floats:
    """Return RGB colours that are tinted in proportion to the change; binary cells are also dark or light."""
    colours: Floats = UNCHANGED_GREY - comparison.changes[..., None] * CHANGE_TINT
    if comparison.is_filled is None:
        return colours
    dark_colours = colours * np.where(comparison.changes, 0.9, 0.3)[..., None]
    light_colours = 1 - (1 - colours) / 3
    return np.where(comparison.is_filled[..., None], dark_colours, light_colours)


def _label_cells(ax: Axes, labels: Array) -> None:
    rotation = 90 if max(map(len, labels.flat)) > MAX_HORIZONTAL_LABEL_LENGTH else 0
    for (row, column), label in np.ndenumerate(labels):
        text = label[:MAX_LABEL_LENGTH]
        ax.text(column, row, text, rotation=rotation, ha="center", va="center", size=7, parse_math=False)
