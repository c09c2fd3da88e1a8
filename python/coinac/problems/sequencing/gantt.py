"""The Gantt chart of a sequencing problem."""

import math
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import numpy as np
lazy from matplotlib.axes import Axes

from coinac.problems.sequencing.encoding import compute_line_indices
from coinac.problems.sequencing.time_format import SECONDS_PER_UNIT, TimeFormat
from coinac.runtime.drawing import draw_bars, draw_lines, truncate_label
from coinac.runtime.types import Array, Floats, Ints

if TYPE_CHECKING:
    from coinac.problems.sequencing.problem import Sequencing

WIDTH_INCHES = 10
MIN_HEIGHT_INCHES = 4.8
ROW_HEIGHT_INCHES = 0.125
MARGIN_INCHES = 1.6
MAX_ROWS = 120  # with more jobs than this, each line gets a row instead of each job
MAX_LINE_LABELS = 60
MAX_JOB_LABEL_LENGTH = 36
MAX_LARGE_FONT_JOBS = 20
LATE_COLOUR = "#b2182b"
SETUP_COLOUR = "#f4a582"
WINDOW_COLOUR = "#d1e5f0"
SECONDS_PER_DAY = 86_400
TICK_STEPS_SECONDS = (1, 10, 60, 300, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200, SECONDS_PER_DAY)
MAX_DATE_TICKS = 7
MAX_TIME_OF_DAY_TICKS = 12


class SequencingGantt:
    """The layout of one schedule. Its arrays have an entry for each job and for the end of each line, in order."""

    ylabel = ""

    def __init__(self, problem: Sequencing, order: Ints, job_labels: list[str], title: str) -> None:
        job_count = problem.jobs.count
        times = problem.compute_times(order)
        self.xlabel = problem.time_format.unit or "time"
        self.size_inches = compute_gantt_size(problem)
        self._problem = problem
        self._job_labels = job_labels
        self._title = title
        self._items = np.append(order, problem.n)  # with a separator after the last line too
        self._is_job = self._items < job_count
        self._lines = compute_line_indices(self._items[None], job_count)[0]
        self._jobs = problem.jobs.table[np.minimum(self._items, job_count)]
        self._arrivals = times["arrival"]
        self._starts = times["start"]
        self._finishes = times["finish"]
        self._end_time = self._finishes.max() or 1
        self._is_late = self._is_job & (self._finishes > self._jobs["due"] + problem.jobs.tolerance)
        self._has_job_rows = job_count <= MAX_ROWS
        if self._has_job_rows:
            self._rows = np.arange(len(self._items))
            # A line's last set-up is drawn in the row of its last job.
            self._setup_rows = np.where(self._is_job, self._rows, self._rows - 1)
        else:
            self._rows = self._lines
            self._setup_rows = self._lines

    def draw(self, ax: Axes) -> None:
        """Draw the chart with its labels, legend and title."""
        if self._has_job_rows:
            self._draw_time_windows(ax)
        self._draw_setups_and_waits(ax)
        self._draw_jobs(ax)
        if self._has_job_rows:
            self._draw_due_times(ax)
        self._draw_hard_constraints(ax)
        self._set_limits(ax)
        if self._has_job_rows:
            self._label_job_rows(ax)
        else:
            self._label_line_rows(ax)
        ax.grid(axis="x", color="0.9", linewidth=0.5)
        ax.set_axisbelow(True)
        if self._problem.time_format.start is not None:
            _set_time_ticks(ax, self._problem.time_format)
        ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=8, fontsize=8, frameon=False, borderaxespad=0.1)
        ax.set_title(self._title, pad=22)

    def _draw_time_windows(self, ax: Axes) -> None:
        earliest = self._jobs["earliest"]
        latest = self._jobs["latest"]
        has_window = self._is_job & ((earliest > 0) | (latest < np.inf))
        window_ends = np.minimum(latest, 2 * self._end_time)
        is_drawn = has_window & (window_ends > earliest)
        style = {"color": WINDOW_COLOUR, "linewidth": 0, "label": "may start"}
        _draw_selected_bars(ax, is_drawn, self._rows, earliest, window_ends, height=0.9, **style)

    def _draw_setups_and_waits(self, ax: Axes) -> None:
        setup_starts = np.append(0, np.where(self._is_job, self._finishes, 0)[:-1])
        has_setup = self._arrivals > setup_starts
        style = {"color": SETUP_COLOUR, "linewidth": 0, "label": "set-up"}
        _draw_selected_bars(ax, has_setup, self._setup_rows, setup_starts, self._arrivals, height=0.45, **style)
        has_wait = self._starts > self._arrivals
        style = {"color": "0.45", "linewidth": 0, "label": "waiting"}
        _draw_selected_bars(ax, has_wait, self._rows, self._arrivals, self._starts, height=0.1, **style)

    def _draw_jobs(self, ax: Axes) -> None:
        style: dict[str, Any] = {"facecolor": "0.6", "edgecolor": "black", "linewidth": 0.6, "label": "job"}
        if not self._has_job_rows:
            style |= {"edgecolor": "white", "linewidth": min(0.3, 60 / self._problem.jobs.count)}
        _draw_selected_bars(ax, self._is_job, self._rows, self._starts, self._finishes, height=0.7, **style)
        late_starts = np.maximum(self._starts, self._jobs["due"])
        style = {"color": LATE_COLOUR, "linewidth": 0.6, "label": "late"}
        _draw_selected_bars(ax, self._is_late, self._rows, late_starts, self._finishes, height=0.7, **style)

    def _draw_due_times(self, ax: Axes) -> None:
        due_times = self._jobs["due"]
        has_due_time = due_times < np.inf
        if not has_due_time.any():
            return
        _draw_markers(ax, due_times[has_due_time], self._rows[has_due_time], marker="d", size=4, label="due")
        segments = np.stack([due_times, self._rows, self._finishes, self._rows], axis=1).reshape(-1, 2, 2)
        draw_lines(ax, segments[self._is_late], color=LATE_COLOUR, linewidth=0.8)

    def _draw_hard_constraints(self, ax: Axes) -> None:
        is_violated = self._starts > self._jobs["latest"] + self._problem.jobs.tolerance
        if is_violated.any():
            rows = self._setup_rows[is_violated]
            _draw_markers(ax, self._starts[is_violated], rows, marker="X", size=7, label="violates a constraint")
        horizon = self._problem.jobs.horizon
        if horizon <= 1.1 * self._end_time:
            ax.axvline(horizon, color="black", linestyle="--", linewidth=0.8, label="horizon")

    def _set_limits(self, ax: Axes) -> None:
        first_start = self._starts[self._is_job].min()
        left = 0
        if first_start > self._end_time / 3:  # omit a long idle period at the start
            left = first_start - (self._end_time - first_start) / 10
        duration = self._end_time - left
        bottom = self._rows[-1] + 0.6
        if self._has_job_rows:  # the row of the last separator is empty
            bottom -= 0.8
        ax.set(xlim=(left - duration / 100, self._end_time + duration / 9), ylim=(bottom, -0.8))

    def _label_line_rows(self, ax: Axes) -> None:
        line_count = self._problem.lines
        lines = np.arange(0, line_count, math.ceil(line_count / MAX_LINE_LABELS))
        ax.set_yticks(lines, [f"line {line + 1}" for line in lines])

    def _label_job_rows(self, ax: Axes) -> None:
        labels = [truncate_label(self._job_labels[job], MAX_JOB_LABEL_LENGTH) for job in self._items[self._is_job]]
        font_size = 9 if len(labels) <= MAX_LARGE_FONT_JOBS else 7
        ax.set_yticks(self._rows[self._is_job], labels, size=font_size, parse_math=False)
        ax.tick_params(axis="y", length=0)
        if self._problem.lines > 1:
            self._draw_line_dividers(ax)

    def _draw_line_dividers(self, ax: Axes) -> None:
        """Draw a divider between consecutive lines, and the number of each line that has jobs."""
        first_row = 0
        for line, separator_row in enumerate(self._rows[~self._is_job].tolist()):
            if line + 1 < self._problem.lines:
                ax.axhline(separator_row, color="0.3", linewidth=0.6)
            if separator_row > first_row:
                ax.text(
                    0.995,
                    first_row,
                    f"line {line + 1}",
                    transform=ax.get_yaxis_transform(),
                    ha="right",
                    va="center",
                    weight="bold",
                    size=8,
                    bbox={"color": "white", "pad": 1},
                )
            first_row = separator_row + 1


def compute_gantt_size(problem: Sequencing) -> tuple[float, float]:
    """Return the width and height in inches at which the row labels are legible."""
    job_count = problem.jobs.count
    row_count = job_count + problem.lines if job_count <= MAX_ROWS else min(MAX_ROWS, 2 * problem.lines)
    return WIDTH_INCHES, max(MIN_HEIGHT_INCHES, MARGIN_INCHES + ROW_HEIGHT_INCHES * row_count)


def _set_time_ticks(ax: Axes, time_format: TimeFormat) -> None:
    """Put the ticks at round times of day."""
    seconds_per_unit = SECONDS_PER_UNIT[time_format.unit]
    left, right = ax.get_xlim()
    max_tick_count = MAX_TIME_OF_DAY_TICKS if isinstance(time_format.start, timedelta) else MAX_DATE_TICKS
    min_step = (right - left) * seconds_per_unit / max_tick_count
    step_in_whole_days = math.ceil(min_step / SECONDS_PER_DAY) * SECONDS_PER_DAY
    step = next((step for step in TICK_STEPS_SECONDS if step >= min_step), step_in_whole_days)
    offset = time_format.seconds_past_midnight
    first_multiple = math.ceil((max(left, 0) * seconds_per_unit + offset) / step)
    multiples = np.arange(first_multiple, (right * seconds_per_unit + offset) / step)
    ticks = (multiples * step - offset) / seconds_per_unit
    ax.set_xticks(ticks, [text.replace(" ", "\n") for text in time_format.format_times(ticks)])
    ax.set_xlabel("")


def _draw_selected_bars(ax: Axes, mask: Array, rows: Ints, starts: Floats, stops: Floats, **style: Any) -> None:
    draw_bars(ax, rows[mask], starts[mask], stops[mask], **style)


def _draw_markers(ax: Axes, times: Floats, rows: Ints, *, marker: str, size: float, label: str) -> None:
    ax.plot(times, rows, marker, color="black", markersize=size, markeredgewidth=0, label=label)
