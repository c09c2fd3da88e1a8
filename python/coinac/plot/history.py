"""The history of one run or of several."""

import numpy as np
lazy from matplotlib.axes import Axes

from coinac.api.repeat import Runs
from coinac.core.result import Result
from coinac.plot.arguments import validate_argument_type
from coinac.runtime.drawing import LINE_STYLES, prepare_axes, set_integer_ticks
from coinac.runtime.types import Floats
from coinac.runtime.validation import validate_choice

HISTORY_LABELS = {"best": "best value", "mean": "mean value", "solutions": "solutions kept"}
BAND_PERCENTILES = (10, 90)
MIN_TAIL_HEIGHT_FRACTION = 0.25  # if the curves' tails span less of the y range, the axis is zoomed in on them
HEAD_LENGTH_DIVISOR = 20  # the head of a curve is at most its x range over this; the rest is its tail
START_NOTE_ID = "start"


def fitness(
    result_or_runs: Result | Runs,
    *,
    ax: Axes | None = None,
    label: str | None = None,
    x: str = "generation",
    y: str = "best",
) -> Axes:
    """Plot a field of the history. If the first values would flatten the rest, they are clipped, with a note.

    >>> from coinac import OneMax, plot, solve
    >>> plot.fitness(solve(OneMax(100), seed=1), x="evaluations").get_ylabel()
    'best value'

    Args:
        result_or_runs: A `Result`; or `Runs`, drawn as their mean in a band that covers the middle 80 % of them.
        ax: The axes to draw on. By default those of a new figure.
        label: The curve's legend entry.
        x: "generation" or "evaluations".
        y: "best", "mean" or "solutions".

    Returns:
        The axes.

    Raises:
        TypeError: If `result_or_runs` is neither a `Result` nor `Runs`.
        ValueError: If `x` or `y` is unknown, there are no runs, or `y` has a value for each of several objectives.
    """
    validate_argument_type("fitness", result_or_runs, Result, Runs)
    validate_choice("x", x, ("generation", "evaluations"))
    validate_choice("y", y, HISTORY_LABELS)
    runs = result_or_runs if isinstance(result_or_runs, Runs) else Runs([result_or_runs])
    if not runs:
        raise ValueError("result_or_runs must contain at least one run")
    if runs[0].history[y].ndim == 2:
        raise ValueError(f"y={y!r} requires a single objective: draw a Pareto front with plot.front")

    x_values, curves = runs.curves(y, x)
    ax = prepare_axes(ax, x, HISTORY_LABELS[y])
    line_style = LINE_STYLES[len(ax.lines) % len(LINE_STYLES)]
    marker = "o" if len(x_values) == 1 else ""
    [line] = ax.plot(x_values, curves.mean(axis=0), linestyle=line_style, marker=marker, label=label)
    if len(runs) > 1:
        lower, upper = np.percentile(curves, BAND_PERCENTILES, axis=0)
        ax.fill_between(x_values, lower, upper, color=line.get_color(), alpha=0.15, linewidth=0)
    set_integer_ticks(ax.xaxis)
    if y != "solutions":
        _zoom_to_tails(ax)
    if label is not None:
        for text in ax.legend().get_texts():
            text.set_parse_math(False)
    return ax


def _zoom_to_tails(ax: Axes) -> None:
    """Fit the y axis to the tails of all curves on `ax` if their heads would flatten them, and note the first value."""
    curves: list[Floats] = [np.asarray(line.get_xydata()) for line in ax.lines]
    curves = [points[np.isfinite(points[:, 1])] for points in curves]
    curves = [points for points in curves if len(points) > 2]
    if not curves:
        return
    for note in [text for text in ax.texts if text.get_gid() == START_NOTE_ID]:
        note.remove()
    all_values = np.concatenate([points[:, 1] for points in curves])
    tail_values = np.concatenate([_get_tail_values(*points.T) for points in curves])
    tail_range = np.ptp(tail_values)
    if not 0 < tail_range < MIN_TAIL_HEIGHT_FRACTION * np.ptp(all_values):
        ax.autoscale(axis="y")
        return

    first_value = curves[0][0, 1]
    is_decreasing = first_value > tail_values.mean()
    bottom_margin = 0.05 if is_decreasing else 0.3
    top_margin = 0.3 if is_decreasing else 0.05
    ax.set_ylim(tail_values.min() - tail_range * bottom_margin, tail_values.max() + tail_range * top_margin)
    ax.yaxis.set_major_formatter("{x:,.10g}")
    number_format = ",.0f" if abs(first_value) >= 1000 else ".4g"
    note_text = f"starts at {first_value:{number_format}}"
    note_y = 0.95 if is_decreasing else 0.03
    ax.text(0.42, note_y, note_text, transform=ax.transAxes, ha="center", size=9, gid=START_NOTE_ID)


def _get_tail_values(x: Floats, y: Floats) -> Floats:
    """Return `y` without the curve's head, which ends no later than half-way to the last change of `y`."""
    last_change_index = int(np.flatnonzero(np.diff(y)).max(initial=0))
    head_end = min(x[-1] / HEAD_LENGTH_DIVISOR, x[last_change_index] / 2)
    start_index = min(int(np.searchsorted(x, head_end)), last_change_index)
    return y[max(1, start_index) :]
