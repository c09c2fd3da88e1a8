"""Iterated local search on tours."""

import math
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from coinac._kernels import iterated_local_search as kernel
from coinac._kernels.distances import Distances
from coinac._kernels.perturbation import Perturbation
from coinac._kernels.tour import Tour
from coinac._kernels.trajectory import MAX_ELITES, Trajectory
from coinac.permutations.local_search import LocalSearch, LocalSearchTask
from coinac.problems.tsp.candidates import Candidates, count_candidates, find_candidates, is_lattice
from coinac.problems.tsp.construction import build_greedy_tour
from coinac.problems.tsp.feasibility import SparseGraph, is_sparse
from coinac.problems.tsp.sites import Sites, find_sites
from coinac.runtime.thread_pool import ThreadPool
from coinac.runtime.types import Array, Floats, Ints

MAX_CITIES_WITHOUT_SITES = 30
MAX_CITIES_WITHOUT_ALPHA = 100
MAX_CITIES_WITHOUT_EDGE_ASSEMBLY = 800
MAX_LATTICE_CITIES = 10_000  # on a lattice up to this size, moving between ties gains more than edge assembly does
MAX_CITIES_FOR_LATE_CANDIDATES = 1000  # `get_model` computes missing candidates only up to this size

EVALUATIONS_PER_SMALL_TASK = 2000  # up to MAX_CITIES_WITHOUT_ALPHA
EVALUATIONS_PER_LARGE_TASK = 1000
LOOKUPS_PER_TIE_TASK = 100_000  # if a task only has to find ties among coincident cities
SECONDS_PER_LOOKUP = 5e-9
MAX_INITIAL_BRANCHES = 20_000  # of the search for a feasible tour
MAX_TASK_BRANCHES = 100_000

MIN_STAGNATION_LIMIT = 8  # generations
MAX_STAGNATION_LIMIT = 250
CITY_PAIRS_PER_STAGNANT_GENERATION = 110
EDGE_ASSEMBLY_STAGNATION_LIMIT = 30
EDGE_ASSEMBLY_MIN_IMPROVEMENT = 1e-4

RELATIVE_ROUNDING_ERROR = 1e-14  # of an incrementally updated length, relative to the largest possible length
EPSILON_PER_TOUR_LENGTH = 1e-13  # a move's minimum gain has one term for a typical tour, and one for the largest edge
EPSILON_PER_EDGE_COST = 1e-15


class CandidateMatrix(NamedTuple):
    """COIN's matrix over candidate edges: city a is followed by `columns[a, j]` with `probabilities[a, j]`."""

    columns: Array
    probabilities: Floats


class IteratedLocalSearch(LocalSearch):
    """Searches a path as a tour through a dummy city. Fixed and forbidden edges are enforced by a large penalty.

    Attributes:
        uses_edge_assembly: Whether the search should alternate with edge assembly on populations.
        edge_assembly_delay: The number of tasks before the first population.
    """

    initial_parent_count = 8

    def __init__(
        self,
        distances: Distances,
        max_edge_length: float,
        is_ordinary: Array | None,
        thread_pool: ThreadPool,
        *,
        is_integral: bool,
        is_reused: bool,
    ) -> None:
        """Choose the search's methods from the size and the structure of the instance.

        Args:
            max_edge_length: An upper bound on the magnitude of the finite distances.
            is_ordinary: The edges that are neither forbidden nor big-M, or None if all are.
            is_integral: Whether all distances are integers.
            is_reused: Whether the search will run many tasks, which justifies more preprocessing.
        """
        city_count = distances.n
        is_small = city_count <= MAX_CITIES_WITHOUT_ALPHA
        needs_penalty = not distances.closed or distances.fixed_edges.count or is_ordinary is not None
        self.distances = distances
        self.n = city_count if distances.closed else city_count + 1
        self.evaluations_per_task = EVALUATIONS_PER_SMALL_TASK if is_small else EVALUATIONS_PER_LARGE_TASK
        self.seconds_per_evaluation = city_count * SECONDS_PER_LOOKUP
        self.stagnation_limit = min(
            MAX_STAGNATION_LIMIT, MIN_STAGNATION_LIMIT + city_count**2 // CITY_PAIRS_PER_STAGNANT_GENERATION
        )
        self._thread_pool = thread_pool
        self._max_edge_length = max_edge_length
        self._is_integral = is_integral
        self._penalty = 2 * self.n * max_edge_length + 1 if needs_penalty else 0.0
        if not is_integral:
            self.max_rounding_error = RELATIVE_ROUNDING_ERROR * (self.n * max_edge_length + self._penalty)
        self._uses_alpha = is_reused and distances.symmetric and not is_small
        self._candidates: Candidates | None = None
        self._epsilon = 0.0

        self._sparse_graph = None
        self._sites = None
        if is_ordinary is not None and is_sparse(is_ordinary):
            self._sparse_graph = SparseGraph(is_ordinary, distances)
        elif is_reused and city_count > MAX_CITIES_WITHOUT_SITES:
            self._sites = find_sites(distances, self._greedy_tour)
        if self._sites:
            self._configure_for_sites(self._sites, has_big_m=is_ordinary is not None)

        self.uses_edge_assembly = is_reused and self._suits_edge_assembly()
        self.edge_assembly_delay = 2 * self.initial_parent_count if self._sites else 0
        if self.uses_edge_assembly:
            self.stagnation_limit = EDGE_ASSEMBLY_STAGNATION_LIMIT
            self.min_relative_improvement = EDGE_ASSEMBLY_MIN_IMPROVEMENT
            self.restart_tasks_per_parent = math.inf
            self._uses_alpha = False  # edge assembly does better with nearest neighbours

    @property
    def candidates(self) -> Candidates:
        self.prepare()
        assert self._candidates is not None
        return self._candidates

    def construct_initial_orders(self) -> Ints:
        tour = None
        if self._sparse_graph:
            tour = self._sparse_graph.find_tour(0, MAX_INITIAL_BRANCHES, self._thread_pool.cancellation.flag)
        return (self._greedy_tour if tour is None else tour)[None]

    def prepare(self) -> None:
        if self._sites:
            self._site_search.prepare()
        if self._candidates is not None:
            return
        candidates = find_candidates(self.distances, self._penalty, self._thread_pool, use_alpha=self._uses_alpha)
        if not self._is_integral:
            typical_tour_length = abs(candidates.costs).min(axis=1).sum()
            max_edge_cost = self._penalty + self._max_edge_length
            self._epsilon = EPSILON_PER_TOUR_LENGTH * typical_tour_length + EPSILON_PER_EDGE_COST * max_edge_cost
        self._candidates = candidates

    def create_tour(self, trajectory: Trajectory, *, needs_construction: bool = False) -> Tour:
        """Return a tour in the order of `trajectory`, or a nearest-neighbour tour if `needs_construction` is set."""
        tour = self._allocate_tour(trajectory)
        if needs_construction:
            tour.start_from_nearest_neighbours()
        else:
            tour.start_from(trajectory.current_order)
        return tour

    def create_donor(self, order: Ints, trajectory: Trajectory) -> Tour:
        """Return a tour for crossover, whose `length` and `hash` are not set."""
        tour = self._allocate_tour(trajectory)
        tour.start_from(order, evaluate=False)
        return tour

    def run_task(
        self, task: LocalSearchTask, trajectory: Trajectory, matrix: Floats, matrix_source: LocalSearch
    ) -> None:
        assert isinstance(matrix_source, IteratedLocalSearch)
        better_order = self._find_better_initial_order(task, trajectory)
        if better_order is not None:
            trajectory.current_order[:] = better_order
            task = replace(task, needs_construction=False, needs_descent=True)
        tour = self.create_tour(trajectory, needs_construction=task.needs_construction)
        donors = [self.create_donor(order, trajectory) for order in task.donors]
        kernel.run_search(tour, Perturbation(matrix_source.candidates.cities, matrix), donors, task.needs_descent)

    def create_uniform_matrix(self) -> Floats:
        candidate_count = count_candidates(self.distances.n, use_alpha=self._uses_alpha)
        return np.full((self.n, candidate_count), 1 / candidate_count)

    def update_matrix(self, matrix: Floats, orders: Ints, better_rows: Ints, worse_rows: Ints, step: float) -> None:
        increments = np.repeat([step, -step], [len(better_rows), len(worse_rows)]) / matrix.shape[1]
        tours = orders[np.concatenate([better_rows, worse_rows])]
        kernel.update_matrix(matrix, self.candidates.cities, tours, increments, self.distances.symmetric)

    def get_model(self, matrix: Floats) -> CandidateMatrix | None:
        """Return None if a run on many cities ended before their candidates were computed."""
        if self._candidates is None and self.n > MAX_CITIES_FOR_LATE_CANDIDATES:
            return None
        self._thread_pool.cancellation.clear_deadline()
        return CandidateMatrix(self.candidates.cities.copy(), matrix.copy())

    @cached_property
    def _greedy_tour(self) -> Ints:
        return build_greedy_tour(self.distances, self._thread_pool.thread_count)

    def _configure_for_sites(self, sites: Sites, *, has_big_m: bool) -> None:
        city_count = self.distances.n
        self._site_search = IteratedLocalSearch(
            sites.distances,
            self._max_edge_length,
            sites.distances.data < np.inf if has_big_m else None,
            self._thread_pool,
            is_integral=self._is_integral,
            is_reused=True,
        )
        if sites.are_coincident:  # the site search finds the length, so the search of all cities only finds ties
            self.stagnation_limit = self._site_search.stagnation_limit
            self.evaluations_per_task = max(2 * MAX_ELITES, LOOKUPS_PER_TIE_TASK // city_count)
            self._uses_alpha = False
        self.evaluations_per_task += self._site_search.evaluations_per_task * sites.distances.n // city_count

    def _suits_edge_assembly(self) -> bool:
        distances = self.distances
        if not distances.symmetric or distances.n <= MAX_CITIES_WITHOUT_EDGE_ASSEMBLY:
            return False
        if self._sparse_graph or (self._sites and self._sites.are_coincident):
            return False
        return distances.n > MAX_LATTICE_CITIES or not is_lattice(distances)

    def _allocate_tour(self, trajectory: Trajectory) -> Tour:
        candidates = self.candidates  # also sets `_epsilon`
        return Tour(self.distances, candidates, self._penalty, self._epsilon, trajectory)

    def _find_better_initial_order(self, task: LocalSearchTask, trajectory: Trajectory) -> Ints | None:
        """Return a replacement for the task's initial order, on instances where candidate moves make no progress."""
        if self._sparse_graph and (task.needs_construction or self._compute_length(task.initial_order) == np.inf):
            cancellation_flag = self._thread_pool.cancellation.flag
            return self._sparse_graph.find_tour(trajectory.draw_seed(), MAX_TASK_BRANCHES, cancellation_flag)
        if not self._sites:
            return None
        order = self._improve_site_order(self._sites, task, trajectory)
        if task.needs_construction or self._compute_length(order) < self._compute_length(task.initial_order):
            return order
        return None

    def _improve_site_order(self, sites: Sites, task: LocalSearchTask, trajectory: Trajectory) -> Ints:
        """Run `task` on the sites, within the budget of `trajectory`. Return the resulting order of the cities."""
        search = self._site_search
        site_count = sites.distances.n
        order = self._greedy_tour if task.needs_construction else task.initial_order
        site_order = sites.contract_order(order)
        site_donors = np.array([sites.contract_order(donor) for donor in task.donors[-1:]], dtype=np.int64)
        site_task = replace(task, initial_order=site_order, donors=site_donors.reshape(-1, site_count))
        site_trajectory = trajectory.create_branch(
            site_order, search.evaluations_per_task, site_count / self.distances.n
        )
        search.run_task(site_task, site_trajectory, search.create_uniform_matrix(), search)
        return sites.expand_order(site_trajectory.current_order, order)

    def _compute_length(self, order: Ints) -> float:
        lengths = np.empty(1)
        self.distances.compute_tour_lengths(order[None], lengths)
        return float(lengths[0])
