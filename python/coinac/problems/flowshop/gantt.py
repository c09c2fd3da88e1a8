"""The Gantt chart of a flow shop."""

import math

import numpy as np
lazy from matplotlib.axes import Axes

from coinac.core.values import format_value
from coinac.runtime.drawing import draw_bars, set_integer_ticks, truncate_label
from coinac.runtime.types import Floats

JOB_SHADES = ("0.92", "0.78", "0.62")
MAX_OUTLINED_JOBS = 100
CHARACTERS_PER_INCH = 16  # of a label inside a bar
MIN_LABELLED_FRACTION = 0.95  # if fewer jobs have a bar that fits their name, all names go above the chart
TOP_LABELS_PER_INCH = 10
MAX_TOP_LABEL_LENGTH = 12
TOP_ROW_EDGE = 0.4  # machines are numbered from 1, downwards


class FlowShopGantt:
    """A row for each machine, with a bar for each operation.

    Args:
        names: The name of each job, in processing order.
        starts, finishes: The times of each operation, with a row for each of those jobs and a column for each machine.
    """

    xlabel = "time"
    ylabel = "machine"
    size_inches = (10.0, 4.8)

    def __init__(self, names: list[str], starts: Floats, finishes: Floats) -> None:
        self._names = names
        self._starts = starts
        self._finishes = finishes
        self._midpoints = (starts + finishes) / 2
        self._job_count, self._machine_count = starts.shape
        self._makespan = finishes.max().item()

    def draw(self, ax: Axes) -> None:
        """Draw the chart with its labels and title."""
        self._draw_operations(ax)
        ax.set(xlim=(0, self._makespan or 1), ylim=(self._machine_count + 0.6, TOP_ROW_EDGE))
        ax.set_title(f"makespan {format_value(self._makespan)}")
        set_integer_ticks(ax.yaxis)

        width_inches = float(ax.bbox.width / ax.figure.dpi)
        name_width_fractions = np.array([[len(name) / CHARACTERS_PER_INCH / width_inches] for name in self._names])
        fits_name = self._finishes - self._starts > self._makespan * name_width_fractions
        if fits_name.any(axis=1).mean() < MIN_LABELLED_FRACTION:
            self._draw_top_labels(ax, width_inches)
            return
        for position, machine in np.argwhere(fits_name).tolist():
            x = self._midpoints[position, machine]
            ax.text(x, machine + 1, self._names[position], ha="center", va="center", size=7, parse_math=False)

    def _draw_operations(self, ax: Axes) -> None:
        shades = np.resize(JOB_SHADES, self._job_count)
        outline_width = 0.5 if self._job_count <= MAX_OUTLINED_JOBS else 0
        for machine in range(self._machine_count):
            draw_bars(
                ax,
                np.full(self._job_count, machine + 1),
                self._starts[:, machine],
                self._finishes[:, machine],
                height=0.8,
                facecolors=shades,
                edgecolor="black",
                linewidth=outline_width,
            )

    def _draw_top_labels(self, ax: Axes, width_inches: float) -> None:
        """Space as many names as fit evenly above the chart, each with a leader line to its job's first operation."""
        stride = math.ceil(self._job_count / (TOP_LABELS_PER_INCH * width_inches))
        names = self._names[::stride]
        label_xs = np.linspace(0, self._makespan, 2 * len(names) + 1)[1::2]
        label_y = TOP_ROW_EDGE - 0.08 * self._machine_count
        leader_y = TOP_ROW_EDGE - 0.07 * self._machine_count
        for name, label_x, midpoint in zip(names, label_xs, self._midpoints[::stride, 0], strict=True):
            label = truncate_label(name, MAX_TOP_LABEL_LENGTH)
            ax.text(label_x, label_y, label, rotation=90, ha="center", size=6, parse_math=False)
            ax.plot([label_x, midpoint], [leader_y, 0.6], color="0.5", linewidth=0.4)
        label_length = min(MAX_TOP_LABEL_LENGTH, max(map(len, self._names)))
        ax.set_ylim(top=TOP_ROW_EDGE - self._machine_count * (0.11 + 0.018 * label_length))
        ax.set_yticks([tick for tick in ax.get_yticks() if 1 <= tick <= self._machine_count])
