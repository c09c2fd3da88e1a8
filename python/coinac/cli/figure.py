"""The figure that `--plot` saves: the solutions beside the history of the run."""

import sys
import warnings
from pathlib import Path

from matplotlib.figure import Figure

from coinac import plot
from coinac.core.presenter import Panel
from coinac.core.problem import Problem
from coinac.core.result import Result
from coinac.plot.comparison import MAX_SOLUTIONS
from coinac.runtime.atomic_file import write_atomically

PANEL_WIDTH_INCHES = 5.5
PANEL_HEIGHT_INCHES = 4.8
PANEL_SIZE_INCHES = (PANEL_WIDTH_INCHES, PANEL_HEIGHT_INCHES)
MAX_PANEL_STRETCH = 1.5  # in a figure that is taller by a larger factor, all panels but the first are square
DOTS_PER_INCH = 150


def save_figure(path: str, problem: Problem, result: Result, *, compare_solutions: bool) -> None:
    """Draw `result` and save it in the format that the suffix of `path` names.

    Args:
        path: The output file.
        problem: The problem that was solved.
        result: Its result.
        compare_solutions: Whether to show how the solutions differ, instead of the best solution and the history.
    """
    panels = _select_panels(problem, result, compare_solutions=compare_solutions)
    widths, heights = zip(*(panel.size_inches or PANEL_SIZE_INCHES for panel in panels), strict=True)
    height = max(heights)
    figure = Figure(figsize=(sum(widths), height), layout="constrained")
    [axes] = figure.subplots(1, len(panels), squeeze=False, width_ratios=widths)
    if height > MAX_PANEL_STRETCH * PANEL_HEIGHT_INCHES:
        for ax in axes[1:]:
            ax.set_box_aspect(1)
    for panel, ax in zip(panels, axes, strict=True):
        getattr(plot, panel.function_name)(*panel.args, **panel.kwargs, ax=ax)
    _write_figure(path, figure)


def _select_panels(problem: Problem, result: Result, *, compare_solutions: bool) -> list[Panel]:
    if problem.objective_count > 1:
        return [Panel("front", (result,), {"labels": problem.labels})]
    if compare_solutions and len(result.solutions) <= MAX_SOLUTIONS:
        return [Panel("differences", (problem, result), size_inches=(2 * PANEL_WIDTH_INCHES, PANEL_HEIGHT_INCHES))]
    return problem.create_presenter().list_panels(result)


def _write_figure(path: str, figure: Figure) -> None:
    with write_atomically(path) as file, warnings.catch_warnings(record=True) as caught_warnings:
        figure.savefig(file, format=Path(path).suffix[1:].lower(), dpi=DOTS_PER_INCH)
    if any("missing from font" in str(warning.message) for warning in caught_warnings):
        print(f"coinac: the font lacks some characters of the names, so {path} shows boxes for them", file=sys.stderr)
