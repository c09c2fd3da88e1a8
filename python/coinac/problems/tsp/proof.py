"""Proving that no tour is shorter than the best, and that no tied tour is missing. docs/proofs.md has the argument."""

import math
from typing import TYPE_CHECKING

import numpy as np

from coinac.core.proof import ProofContext
from coinac.problems.tsp.counting import ShortestTours, find_shortest_tours
from coinac.problems.tsp.graph import TourGraph
from coinac.problems.tsp.highs import Programme, Status
from coinac.problems.tsp.multipliers import Multipliers
from coinac.problems.tsp.relaxation import SubtourRelaxation, find_crossing_edges, find_violated_sets
from coinac.runtime.reproducible import multiply_matrices
from coinac.runtime.types import Array, Floats, Ints

if TYPE_CHECKING:
    from coinac.problems.tsp.problem import TSP

MAX_NODES = 20_000_000  # of the diagram that counts the ties
OPTIONAL_NODES_DIVISOR = 100  # reduces MAX_NODES for a count that only accelerates the proof
MAX_EDGES = 60_000  # of an integer programme; a larger one would not finish
MAX_COMPLETE_GRAPH_ENTRIES = 20 * MAX_EDGES  # without a feasible tour, the relaxation starts with every edge
GAP_WIDENING = 1 + 2**-20  # covers the rounding of the gap
SCALED_GAP = 1000.0  # between the lower bound and the limit, in the integer programme's units
SCALED_MARGIN = 1.0  # by which the solver's bound must exceed the limit, in the same units
STATUSES_WITH_VALID_BOUND = (Status.kOptimal, Status.kTimeLimit, Status.kInterrupt, Status.kSolutionLimit)
SOLVER_OPTIONS: dict[str, float | str | bool] = {
    "mip_rel_gap": 0.0,
    "mip_improving_solution_save": True,
    "mip_heuristic_effort": 0.0,
    "mip_heuristic_run_feasibility_jump": False,
    "mip_heuristic_run_rins": False,
    "mip_heuristic_run_rens": False,
    "mip_heuristic_run_root_reduced_cost": False,
}


class UndecidedError(Exception):
    """The problem is too large, or the solver failed. The bound that has been reported remains valid."""


class TourProof:
    """Alternates between counting the shortest tours on the known edges, and solving for a tour with another edge."""

    def __init__(self, problem: TSP, context: ProofContext) -> None:
        self._problem = problem
        self._context = context
        self._thread_pool = context.thread_pool
        self._graph = TourGraph(problem.distances[0])
        self._known_edges = np.empty(0, dtype=np.int64)
        self._shortest: ShortestTours | None = None  # on the known edges; None if they could not be counted
        self._subtour_sets = np.empty((0, self._graph.vertex_count), dtype=bool)  # from earlier integer solutions

    def run(self) -> None:
        """Write bounds and counts to the context's proof status, and better or tied tours to its archive.

        Raises:
            UndecidedError: If the proof cannot be completed.
        """
        if best_tours := self._context.get_best_solutions():
            self._add_tours(self._problem.space.validate_batch(best_tours))
        elif self._graph.city_count**2 > MAX_COMPLETE_GRAPH_ENTRIES:
            raise UndecidedError
        relaxation = self._solve_relaxation()
        while True:
            previous_length = self._best_length
            is_counting = self._shortest is not None
            if not is_counting and self._context.proof.is_optimal:
                return
            tours = self._find_tours_up_to(self._compute_limit(is_counting), relaxation, needs_new_edge=is_counting)
            if tours is None:
                break
            if not len(tours):
                continue
            self._add_tours(tours)
            if not is_counting and self._best_length >= previous_length:
                raise UndecidedError  # the ties cannot be counted, and the solver cannot tell them from shorter tours
        if self._best_length < math.inf:
            optimum_count = self._shortest.tour_count if self._shortest and self._shortest.are_all_tied else None
            self._context.proof.mark_optimal(self._context.archive.best_values, optimum_count)

    @property
    def _best_length(self) -> float:
        value = self._context.archive.best_values
        return math.inf if math.isnan(value) else float(value)

    @property
    def _tolerance(self) -> float:
        if self._problem.is_integral or self._best_length == math.inf:
            return 0.0
        return float(self._problem.tolerance.get_margin(self._best_length))

    def _solve_relaxation(self) -> SubtourRelaxation:
        relaxation = SubtourRelaxation(self._graph, self._known_edges, self._thread_pool)
        simple_bound = self._sum_shortest_edges()
        if simple_bound < math.inf:
            self._report_bound(simple_bound)
        relaxation.solve(self._report_bound)
        if relaxation.bound == -math.inf:
            raise UndecidedError
        return relaxation

    def _compute_limit(self, includes_ties: bool) -> float:
        """Return the maximum length of the tours that must still be found or ruled out."""
        if self._best_length == math.inf:
            return self._sum_longest_edges()
        if includes_ties:
            return self._best_length + self._tolerance
        return self._best_length - (1 if self._problem.is_integral else self._tolerance)

    def _sum_longest_edges(self) -> float:
        """Return an upper bound on the length of any feasible tour."""
        blocks = self._graph.iterate_length_blocks()
        return sum(np.max(lengths, axis=1, initial=0, where=lengths < np.inf).sum() for _, lengths in blocks)

    def _sum_shortest_edges(self) -> float:
        """Return a lower bound that needs no rounding to a grid, so that it is tight where all lengths are equal."""
        minima: list[float] = []
        for exits, lengths in self._graph.iterate_length_blocks():
            self._thread_pool.cancellation.poll()
            lengths[np.arange(len(exits)), exits - self._graph.exit_offset] = np.inf
            minima += lengths.min(axis=1).tolist()
        return math.fsum(minima)

    def _report_bound(self, bound: float) -> None:
        if self._problem.is_integral:
            bound = math.ceil(bound)
        if bound >= self._best_length - self._tolerance:
            self._context.proof.mark_optimal(self._context.archive.best_values, None)
        else:
            self._context.proof.raise_bound(bound)

    def _add_tours(self, tours: Ints) -> None:
        """Add the edges of `tours` to the known edges, and archive the shortest tours on those."""
        previous_length = self._best_length
        self._context.add_to_archive(tours)
        edges = self._graph.list_tour_edges(np.vstack([tours, self._context.get_best_solutions()[0]]))
        if not self._try_count_with_edges(edges, MAX_NODES):
            self._known_edges = np.union1d(self._known_edges, edges)
            self._shortest = None
        if previous_length < math.inf and self._best_length < previous_length - self._tolerance:
            # Discard the edges of the longer tours, which would only widen the diagram.
            self._known_edges = self._known_edges[:0] if self._shortest is None else self._shortest.edges
            self._add_tours(self._problem.space.validate_batch(self._context.get_best_solutions()[:1]))

    def _try_count_with_edges(self, edges: Ints, max_nodes: int) -> bool:
        """Add `edges` to the known edges if the shortest tours can still be counted. Return whether they can."""
        context = self._context
        known_edges = np.union1d(self._known_edges, edges)
        best_tour = context.get_best_solutions()[0]
        shortest = find_shortest_tours(
            self._graph, best_tour, known_edges, self._tolerance, max_nodes, self._thread_pool
        )
        if shortest is None:
            return False
        if self._shortest is None or not np.array_equal(np.sort(shortest.edges), np.sort(self._shortest.edges)):
            context.add_to_archive(shortest.sample_tours(context.archive.capacity))
        self._known_edges = known_edges
        self._shortest = shortest
        context.proof.record_tie_count(context.archive.best_values, shortest.tie_count)
        return True

    def _find_tours_up_to(self, limit: float, relaxation: SubtourRelaxation, *, needs_new_edge: bool) -> Ints | None:
        """Search for tours no longer than `limit`, with an edge that is not yet known if `needs_new_edge` is set.

        Returns:
            None if there is no such tour. Otherwise the tours found, which may slightly exceed `limit`. If there are
            none, new subtour constraints have been added.
        """
        multipliers, bound = relaxation.get_multipliers_for(limit)
        if limit < bound:
            return None
        gap = (limit - bound) * GAP_WIDENING + 4 * math.ulp(limit)
        edges_and_costs = multipliers.find_edges_up_to(gap, MAX_EDGES, self._thread_pool)
        if edges_and_costs is None:
            raise UndecidedError
        edges, reduced_costs = edges_and_costs
        is_new = ~np.isin(edges, self._known_edges) if needs_new_edge else np.ones(len(edges), dtype=bool)
        if needs_new_edge and not is_new.any():
            return None
        programme, min_objective = self._build_programme(multipliers, edges, reduced_costs, gap)
        if needs_new_edge:
            programme.add_rows(is_new[None], lower=1)
        try:
            status = programme.solve()
        finally:  # the solver's bound is also valid after a timeout
            closed_gap = programme.highs.getInfo().mip_dual_bound - min_objective - SCALED_MARGIN / 2
            if programme.highs.getModelStatus() in STATUSES_WITH_VALID_BOUND and 0 < closed_gap < SCALED_GAP:
                self._report_bound(min(bound + closed_gap / SCALED_GAP * (limit - bound), self._best_length))
        if status == Status.kInfeasible or (status == Status.kOptimal and closed_gap >= SCALED_GAP):
            return None
        if status not in STATUSES_WITH_VALID_BOUND:
            raise UndecidedError
        solutions = [*programme.highs.getSavedMipSolutions(), programme.highs.getSolution()]
        edge_masks = np.array([solution.col_value for solution in solutions]) > 0.5
        return self._extract_tours(edges, edge_masks, is_new)

    def _build_programme(
        self, multipliers: Multipliers, edges: Ints, reduced_costs: Floats, gap: float
    ) -> tuple[Programme, float]:
        """Return the integer programme over `edges`, and the value of its objective at the multipliers' bound."""
        graph = self._graph
        # Fix every edge and cut whose change would cost more than the gap, so that no coefficient is much larger.
        is_fixed = graph.is_required(edges) | (reduced_costs < -gap)
        is_tight = 2 * multipliers.y > gap
        is_crossing = find_crossing_edges(graph, multipliers.sets, edges)
        slack_y = multipliers.y[~is_tight]
        costs = np.where(is_fixed, 0, reduced_costs) + multiply_matrices(slack_y, is_crossing[~is_tight])
        min_cost = reduced_costs[(reduced_costs < 0) & ~is_fixed].sum() + 2 * slack_y.sum()
        # Divide first: where the limit is 0, `gap` is subnormal and SCALED_GAP / gap overflows.
        min_objective = min_cost / gap * SCALED_GAP
        objective_bound = float(min_objective + SCALED_GAP + SCALED_MARGIN)
        programme = Programme(self._thread_pool, objective_bound=objective_bound, **SOLVER_OPTIONS)
        programme.add_columns(costs / gap * SCALED_GAP, is_fixed, np.empty((len(edges), 0)))
        programme.require_integers()
        programme.add_degree_rows(graph.vertex_count, *graph.decode_edges(edges))
        programme.add_rows(is_crossing, lower=2, upper=np.where(is_tight, 2, np.inf))
        programme.add_rows(find_crossing_edges(graph, self._subtour_sets, edges), lower=2)
        return programme, min_objective

    def _extract_tours(self, edges: Ints, edge_masks: Array, is_new: Array) -> Ints:
        """Return the solver's solutions that are tours with a new edge, and add constraints against any subtours."""
        graph = self._graph
        previous_set_count = len(self._subtour_sets)
        tour_masks = []
        for edge_mask in np.unique(edge_masks, axis=0):
            degrees = np.bincount(np.append(*graph.decode_edges(edges[edge_mask])), minlength=graph.vertex_count)
            if (degrees != 2).any():
                continue
            violated_sets = find_violated_sets(graph, edges, edge_mask.astype(float), self._thread_pool)
            self._subtour_sets = np.unique(np.vstack([self._subtour_sets, violated_sets]), axis=0)
            if not len(violated_sets) and is_new[edge_mask].any():
                tour_masks.append(edge_mask)
        if not tour_masks and len(self._subtour_sets) == previous_set_count:
            raise UndecidedError
        if self._shortest is not None:  # knowing the solutions' edges excludes far more than their subtour cuts do
            self._try_count_with_edges(edges[edge_masks.any(axis=0)], MAX_NODES // OPTIONAL_NODES_DIVISOR)
        tour_array = np.array(tour_masks, dtype=np.uint8).reshape(-1, len(edges))
        return graph.convert_to_orders(edges, np.arange(len(edges)), tour_array)
