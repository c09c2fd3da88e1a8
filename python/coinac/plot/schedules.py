"""Gantt charts."""

from typing import Any

lazy from matplotlib.axes import Axes

from coinac.core.problem import Problem
from coinac.core.result import Result
from coinac.plot.arguments import validate_argument_type
from coinac.runtime.drawing import prepare_axes


def gantt(problem: Problem, order: Any, *, ax: Axes | None = None) -> Axes:
    """Plot a schedule: a row for each machine of a `FlowShop`, or for each job of a `Sequencing`, line by line.

    >>> from coinac import FlowShop, plot
    >>> plot.gantt(FlowShop([[3, 2], [1, 4]]), [1, 0]).get_title()
    'makespan 7'

    Args:
        problem: The problem. A `Sequencing` with more than 120 jobs gets a row for each line.
        order: A solution, or a `Result` for its best solution.
        ax: The axes to draw on. By default those of a new figure.

    Returns:
        The axes.

    Raises:
        TypeError: If `problem` is neither a `FlowShop` nor a `Sequencing`.
        ValueError: If `order` is not a solution of `problem`, or deadlocks.
    """
    validate_argument_type("gantt", problem, Problem)
    [order] = problem.space.validate_batch([order.best if isinstance(order, Result) else order])
    chart = problem.create_presenter().create_gantt_chart(order)
    if chart is None:
        raise TypeError(f"plot.gantt draws a FlowShop or Sequencing, got {type(problem).__name__}")
    ax = prepare_axes(ax, chart.xlabel, chart.ylabel, chart.size_inches)
    chart.draw(ax)
    return ax
