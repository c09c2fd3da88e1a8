"""Pareto fronts."""

from collections.abc import Sequence

import numpy as np
lazy from matplotlib.axes import Axes

from coinac.core.presenter import format_count
from coinac.core.result import Result
from coinac.core.values import format_value
from coinac.plot.arguments import validate_argument_type
from coinac.runtime.drawing import draw_lines, prepare_axes
from coinac.runtime.types import Floats

MARKERS = "os^Dv"
SMALL_MARKER_POINT_COUNT = 200  # from this many points on, markers are small


def front(result: Result, *, ax: Axes | None = None, labels: Sequence[str] | None = None) -> Axes:
    """Plot a Pareto front: a scatter plot for two objectives, and parallel coordinates for more.

    >>> from coinac import FlowShop, plot, solve
    >>> shop = FlowShop([[1, 9], [2, 1]], objective=("makespan", "flow_time"))
    >>> plot.front(solve(shop, seed=1), labels=shop.labels).get_title()
    'front of 2 points'

    Args:
        result: The result of a problem with several objectives.
        ax: The axes to draw on. By default those of a new figure.
        labels: The name of each objective, such as `problem.labels`.

    Returns:
        The axes.

    Raises:
        TypeError: If `result` is not a `Result`.
        ValueError: If `result` has one objective, or `labels` has the wrong length.
    """
    validate_argument_type("front", result, Result)
    if result.values.ndim != 2:
        raise ValueError("result has one objective, and so no Pareto front: draw it with plot.fitness")
    points = np.unique(result.values.astype(float), axis=0)
    objective_count = points.shape[1]
    if labels is None:
        labels = [f"value {index + 1}" for index in range(objective_count)]
    if len(labels) != objective_count:
        raise ValueError(f"labels must have {objective_count} names, one for each objective, got {len(labels)}")

    if objective_count == 2:
        ax = prepare_axes(ax, labels[0], labels[1])
        marker = MARKERS[len(ax.lines) % len(MARKERS)]
        ax.plot(*points.T, marker, markersize=4 if len(points) < SMALL_MARKER_POINT_COUNT else 1.5)
    else:
        ax = prepare_axes(ax, "objective", "fraction of its range")
        _draw_parallel_coordinates(ax, points, labels)
    ax.set_title(f"front of {format_count(len(points), 'point')}")
    return ax


def _draw_parallel_coordinates(ax: Axes, points: Floats, labels: Sequence[str]) -> None:
    minima = points.min(axis=0)
    maxima = points.max(axis=0)
    normalised = (points - minima) / np.where(maxima > minima, maxima - minima, 1)
    lines = np.stack(np.broadcast_arrays(np.arange(len(labels)), normalised), axis=2)
    opacity = max(0.03, min(1, 30 / len(points)))
    draw_lines(ax, lines, color="0.2", linewidth=0.7, alpha=opacity)
    tick_labels = [
        f"{label}\n{format_value(minimum)} to {format_value(maximum)}"
        for label, minimum, maximum in zip(labels, minima, maxima, strict=True)
    ]
    ax.set_xticks(range(len(labels)), tick_labels, parse_math=False)
