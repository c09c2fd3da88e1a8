"""Matplotlib helpers that the figures share. Matplotlib is imported on first use."""

from typing import Any

import numpy as np
lazy from matplotlib import pyplot
lazy from matplotlib.axes import Axes
lazy from matplotlib.axis import Axis
lazy from matplotlib.collections import LineCollection, PolyCollection
lazy from matplotlib.ticker import MaxNLocator

from coinac.runtime.types import Floats

LINE_STYLES = ("-", "--", "-.", ":", (0, (6, 1.5, 1, 1.5, 1, 1.5)), (0, (9, 3)))


def prepare_axes(ax: Axes | None, xlabel: str, ylabel: str, size_inches: tuple[float, float] | None = None) -> Axes:
    """Label and return `ax`, or the axes of a new figure of `size_inches` if `ax` is None."""
    if ax is None:
        ax = pyplot.figure(figsize=size_inches, layout="constrained").add_subplot()
    ax.set_xlabel(xlabel, parse_math=False)
    ax.set_ylabel(ylabel, parse_math=False)
    return ax


def set_integer_ticks(axis: Axis) -> None:
    """Restrict the ticks of `axis` to integers, unless its scale is non-linear."""
    if axis.get_scale() == "linear":
        axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))


def draw_lines(ax: Axes, lines: Any, **style: Any) -> None:
    """Draw `lines`, each a sequence of (x, y) points, as one collection."""
    ax.add_collection(LineCollection(lines, **style))
    ax.autoscale_view()


def draw_bars(ax: Axes, rows: Any, starts: Floats, stops: Floats, height: float, **style: Any) -> None:
    """Draw horizontal bars centred on `rows`. If there are none, add no collection, and so no legend entry."""
    if not len(rows):
        return
    bottoms = rows - height / 2
    tops = rows + height / 2
    corners = np.stack([starts, bottoms, stops, bottoms, stops, tops, starts, tops], axis=1).reshape(-1, 4, 2)
    ax.add_collection(PolyCollection(list(corners), **style))


def truncate_label(label: str, max_length: int) -> str:
    return label if len(label) <= max_length else label[: max_length - 1] + "…"
