"""The contract by which a problem supplies its text, JSON, tables and figures to `cli`, `formats` and `plot`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

from coinac.core.space import SolutionTable
from coinac.core.types import Batch, Value
from coinac.runtime.types import Array, Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from coinac.core.problem import Problem
    from coinac.core.result import Result

LABEL_WIDTH = 13  # of the first column of a printed summary
MAX_PRINTED_SOLUTIONS = 10


class Panel(NamedTuple):
    """One panel of a result's figure, as a call of a function of `coinac.plot`. `size_inches` overrides the default."""

    function_name: str
    args: tuple[Any, ...]
    kwargs: Mapping[str, Any] = frozendict()
    size_inches: tuple[float, float] | None = None


class GanttChart(Protocol):
    """The chart of one schedule. `size_inches` is the width and height at which its labels are legible."""

    xlabel: str
    ylabel: str
    size_inches: tuple[float, float]

    def draw(self, ax: Axes) -> None: ...


class MapLayout(NamedTuple):
    """The (x, y) of each item, with the labels and the aspect ratio of the axes."""

    coordinates: Floats
    xlabel: str
    ylabel: str
    aspect: float = 1.0


class GridComparison(NamedTuple):
    """Solutions as the rows of a grid.

    Attributes:
        xlabel: What a column is.
        changes: For each cell, how much it differs from the first solution, in [0, 1].
        cell_labels: For each cell, its text, if the cells have any.
        is_filled: For each cell, whether it is drawn dark, if the cells are binary.
    """

    xlabel: str
    changes: Array
    cell_labels: Array | None = None
    is_filled: Array | None = None


class MapComparison(NamedTuple):
    """Solutions as edges on a map: for each solution, its pairs of indices into `layout.coordinates`."""

    layout: MapLayout
    edge_sets: list[set[tuple[int, int]]]


class Presenter:
    """Presents a problem and its solutions. These defaults suit any search space whose solutions are sequences.

    Attributes:
        writes_all_solutions: Whether the command's `--out` has all solutions, or only those that it prints.
    """

    writes_all_solutions = True

    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    def describe_problem(self) -> list[str]:
        """Return short phrases on the size and the objective, by which a user can notice a misread input."""
        return [repr(self.problem)]

    def get_default_print_count(self) -> int:
        """Return how many solutions are printed unless the user chooses."""
        return 1

    def format_solution(self, solution: Any) -> str:
        """Return `solution` as one line of text."""
        return str(solution)

    def format_solutions(self, solutions: Sequence[Any], ranks: Sequence[int], values: Sequence[str]) -> Iterator[str]:
        """Yield the lines that list `solutions`, which have these `ranks` (from 1) and formatted `values`."""
        value_width = max(map(len, values), default=0)
        for solution, value in zip(solutions, values, strict=True):
            yield f"{value:>{value_width}}:  {self.format_solution(solution)}"

    def convert_to_json(self, solutions: Any) -> list[Any]:
        """Return each of a result's solutions as JSON-serialisable data."""
        return [np.asarray(solution).tolist() for solution in solutions]

    def get_json_details(self, best_solution: Any) -> dict[str, Any]:
        """Return further JSON fields that describe the best solution of a single-objective result."""
        return {}

    def count_item_columns(self) -> int:
        """Return a lower bound on the columns of `tabulate_solutions` besides the values, to check before a search."""
        return 0

    def tabulate_solutions(
        self, batch: Batch, values: list[list[Value]], escape: Callable[[str], str], *, has_typed_cells: bool
    ) -> SolutionTable:
        """Return the table that `write_csv` writes.

        Args:
            batch: The solutions.
            values: For each solution, one value for each objective.
            escape: Must be applied to any text in the rows, so that a spreadsheet does not run it as a formula.
            has_typed_cells: Whether the file can store a time of day as a `timedelta`, instead of as text.
        """
        return self.problem.space.tabulate_solutions(batch, values, self.problem.labels, escape)

    def list_panels(self, result: Result) -> list[Panel]:
        """Return the panels of the figure of a single-objective result, from left to right."""
        return [Panel("fitness", (result,))]

    def compare_solutions(self, batch: Batch) -> GridComparison | MapComparison:
        """Return how each solution differs from the first, for `plot.differences`."""
        rows = np.array([list(solution) for solution in self.problem.space.decode_solutions(batch)])
        return GridComparison("variable", rows != rows[0], cell_labels=rows.astype(str))

    def create_gantt_chart(self, solution: Any) -> GanttChart | None:
        """Return the chart of `solution`, or None if the problem's solutions are not schedules."""
        return None


def format_count(count: int, noun: str) -> str:
    """Return, for example, "1 tour" or "1,024 tours"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
