"""The description and figures of a travelling salesman problem."""

from typing import TYPE_CHECKING, Any

import numpy as np

from coinac.core.presenter import MapComparison, MapLayout, Panel
from coinac.core.result import Result
from coinac.core.values import format_value
from coinac.permutations.diversity import edge_shares
from coinac.permutations.presenter import PermutationPresenter, RouteMap
from coinac.problems.tsp.distances import SPHERICAL_METRICS
from coinac.problems.tsp.map_layout import compute_city_layout

if TYPE_CHECKING:
    from coinac.problems.tsp.problem import TSP


class TourPresenter(PermutationPresenter):
    """Presents tours on a map of the cities."""

    problem: TSP

    def describe_problem(self) -> list[str]:
        parts = [self._describe_cities(), "closed tour" if self.problem.closed else "open path"]
        if self.problem.fixed_edges:
            parts.append(f"fixed edges: {len(self.problem.fixed_edges):,}")
        return parts

    def list_panels(self, result: Result) -> list[Panel]:
        panels = [Panel("tour", (self.problem, result.best))]
        if len(result.solutions) > 1:
            panels.append(Panel("edge_choices", (self.problem, result.solutions)))
        return [*panels, *super().list_panels(result)]

    def compare_solutions(self, batch: Any) -> MapComparison:
        edge_sets = [set(edge_shares(self.problem, [tour])) for tour in batch]
        return MapComparison(self.compute_map_layout(), edge_sets)

    def compute_map_layout(self) -> MapLayout:
        return compute_city_layout(self.problem)

    def build_route_map(self, solution: Any) -> RouteMap:
        lengths = " and ".join(map(format_value, np.atleast_1d(self.problem(solution)).tolist()))
        unit = " km" if self.problem.metric in SPHERICAL_METRICS else ""
        return super().build_route_map(solution)._replace(title=f"length {lengths}{unit}")

    def _describe_cities(self) -> str:
        problem = self.problem
        cities = f"{problem.n:,} cities"
        if problem.metric == "GREAT_CIRCLE":
            return f"{cities}, great-circle kilometres"
        if problem.metric:
            return f"{cities}, {problem.metric} distances"
        if problem.objective_count > 1:
            return f"{cities}, {problem.objective_count} objectives"
        if problem.points is None:
            return f"{cities}, a distance matrix"
        return f"{cities} in {problem.points.shape[1]}-D"
