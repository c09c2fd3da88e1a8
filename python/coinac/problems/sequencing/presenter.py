"""The text, JSON, tables and figures of a sequencing problem."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from coinac.core.presenter import LABEL_WIDTH, MAX_PRINTED_SOLUTIONS, MapLayout, Panel, format_count
from coinac.core.result import Result
from coinac.core.space import SolutionTable
from coinac.core.types import Value
from coinac.core.values import format_value
from coinac.permutations.presenter import PermutationPresenter, RouteMap, convert_names_to_ids, find_new_edges
from coinac.problems.sequencing import tables
from coinac.problems.sequencing.gantt import SequencingGantt, compute_gantt_size
from coinac.problems.sequencing.objective import CRITERIA
from coinac.runtime.types import Array, Ints

if TYPE_CHECKING:
    from coinac.problems.sequencing.problem import Sequencing

PRINTED_CRITERIA = ("tardiness", "setup", "makespan", "flow_time")


class SchedulePresenter(PermutationPresenter):
    """Presents a schedule as a timetable, a Gantt chart and, if the jobs have locations, a map of the routes."""

    problem: Sequencing
    writes_all_solutions = False

    def describe_problem(self) -> list[str]:
        problem = self.problem
        parts = [
            f"{format_count(problem.jobs.count, 'job')} on {format_count(problem.lines, 'line')}",
            ", then ".join([" and ".join(problem.labels), *problem.tie_breaker_labels]),
        ]
        if problem.labels == (CRITERIA["setup"],) and not problem.jobs.has_setups:
            parts.append("which is 0 in every schedule: try --objective makespan")
        return parts

    def get_default_print_count(self) -> int:
        return 1 if self.problem.objective_count == 1 else MAX_PRINTED_SOLUTIONS

    def format_solutions(self, solutions: Sequence[Any], ranks: Sequence[int], values: Sequence[str]) -> Iterator[str]:
        for solution, rank, value in zip(solutions, ranks, values, strict=True):
            if len(solutions) > 1:
                yield f"Schedule {rank}: {value}"
            yield from tables.format_timetable(self.problem, solution)
            yield from ["", self._format_totals(solution), ""]

    def convert_to_json(self, solutions: Any) -> list[Any]:
        ids = convert_names_to_ids(self.problem.job_names)
        return [[ids[jobs].tolist() for jobs in self.problem.split(solution)] for solution in solutions]

    def get_json_details(self, best_solution: Ints) -> dict[str, Any]:
        return {
            "timetable": tables.build_records(self.problem, best_solution),
            "totals": self.problem.compute_totals(best_solution),
        }

    def count_item_columns(self) -> int:
        return len(tables.COLUMNS)

    def tabulate_solutions(
        self, batch: Any, values: list[list[Value]], escape: Callable[[str], str], *, has_typed_cells: bool
    ) -> SolutionTable:
        return tables.build_table(self.problem, batch, values, escape, has_typed_cells=has_typed_cells)

    def list_panels(self, result: Result) -> list[Panel]:
        """The figure is for those who carry out the schedule, so it omits the history of the run."""
        panels = [Panel("gantt", (self.problem, result.best), size_inches=compute_gantt_size(self.problem))]
        if self.problem.travel.locations:
            panels.append(Panel("tour", (self.problem, result.best)))
        return panels

    def get_item_labels(self) -> Sequence[str]:
        return [*self.problem.job_names, *["|"] * (self.problem.lines - 1)]

    def compute_changes(self, batch: Ints) -> Array:
        """Return whether each job has another predecessor than in the first schedule."""
        separator = self.problem.jobs.count
        items = np.minimum(batch, separator)
        predecessors = np.pad(items[:, :-1], ((0, 0), (1, 0)), constant_values=separator)
        is_changed: Array = find_new_edges(predecessors, items) & (items < separator)
        return is_changed

    def create_gantt_chart(self, solution: Ints) -> SequencingGantt:
        return SequencingGantt(self.problem, solution, self._get_job_labels(), self._format_title(solution))

    def compute_map_layout(self) -> MapLayout:
        raise TypeError("the schedules of a Sequencing are drawn one at a time, by plot.gantt or plot.tour")

    def build_route_map(self, solution: Any) -> RouteMap:
        travel = self.problem.travel
        if travel.locations is None:
            raise ValueError("the jobs have no locations: pass a TSP as setups, or draw the schedule with plot.gantt")
        layout = travel.locations.create_presenter().compute_map_layout()
        route_start = layout.coordinates[[] if travel.depot is None else [travel.depot]]
        route_end = route_start if travel.locations.closed else route_start[:0]
        job_coordinates = layout.coordinates[list(travel.cities)]
        routes = [jobs for jobs in self.problem.split(solution) if len(jobs)]
        return RouteMap(
            layout._replace(coordinates=job_coordinates),
            self._get_job_labels(),
            paths=[np.vstack([route_start, job_coordinates[jobs], route_end]) for jobs in routes],
            path_labels=[f"line {index + 1}" for index in range(len(routes))],
            start=None if travel.depot is None else layout.coordinates[travel.depot],
            start_label="depot",
            title=self._format_title(solution),
        )

    def _get_job_labels(self) -> list[str]:
        """Return each job's name, followed by the details that the name does not contain."""
        return [
            " · ".join([name, *(detail for detail in details if detail not in name)])
            for name, *details in zip(self.problem.job_names, *self.problem.job_details.values(), strict=True)
        ]

    def _format_title(self, solution: Ints) -> str:
        values = np.atleast_1d(self.problem(solution)).tolist()
        if math.inf in values:
            return "infeasible"
        labelled_values = zip(self.problem.labels, values, strict=True)
        return ", ".join(f"{label} {format_value(value)}" for label, value in labelled_values)

    def _format_totals(self, solution: Ints) -> str:
        totals = self.problem.compute_totals(solution)
        labels = dict(CRITERIA)
        if self.problem.travel.locations:
            labels["setup"] = "travel and set-up time"
        listing = ", ".join(f"{labels[name]} {tables.format_cell(totals[name])}" for name in PRINTED_CRITERIA)
        unit = f" (in {self.problem.time_format.unit})" if self.problem.time_format.unit else ""
        return f"{'Totals:':<{LABEL_WIDTH}}{listing}{unit}"
