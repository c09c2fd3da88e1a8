"""Held and Karp's lower bound: the linear programme with subtour constraints, solved by cutting planes and pricing."""

import math
from collections.abc import Callable

import numpy as np

from coinac._kernels import cuts as kernel
from coinac.problems.tsp.graph import TourGraph
from coinac.problems.tsp.highs import Programme, Status
from coinac.problems.tsp.multipliers import CAP_FACTOR, MIN_SCALE, Multipliers
from coinac.runtime.thread_pool import ThreadPool
from coinac.runtime.types import Array, Floats, Ints

INITIAL_EDGES_PER_VERTEX = 6
PRICING_INTERVAL = 8  # rounds of cuts
VIOLATED_CUT_WEIGHT = 2 - 1e-4  # a lighter cut violates its subtour constraint
INTEGRALITY_TOLERANCE = 1e-7
MAX_MASK_ENTRIES = 2**24
TYPICAL_COST = 100  # of an edge, in the solver's units
MAX_COST = 1e15  # in the solver's units; it treats 1e20 as infinite
PRICING_TOLERANCE = 1e-6  # in the solver's units


class SubtourRelaxation:
    """The linear programme over a growing subset of the edges and of the subtour constraints.

    Attributes:
        bound: The best lower bound so far, which holds for the whole graph.
    """

    def __init__(self, graph: TourGraph, tour_edges: Ints, thread_pool: ThreadPool) -> None:
        """`tour_edges` must contain a tour, so that the programme is feasible. If it is empty, all edges are used."""
        self._graph = graph
        self._thread_pool = thread_pool
        self._programme = Programme(thread_pool, presolve="off")
        self._sets = np.empty((0, graph.vertex_count), dtype=bool)
        nearest_edges = self._find_nearest_edges(INITIAL_EDGES_PER_VERTEX if len(tour_edges) else graph.city_count)
        edges = np.union1d(np.union1d(tour_edges, graph.required_edges), nearest_edges)
        edges = edges[graph.get_lengths(edges) < np.inf]
        self._edges = edges
        lengths = graph.get_variable_lengths(edges)
        typical_length = float(np.median(abs(lengths[lengths != 0]))) if lengths.any() else TYPICAL_COST
        self._length_unit = max(typical_length / TYPICAL_COST, MIN_SCALE)
        # Negative lengths cannot be capped, so the grid must cover them. The edges include each vertex's shortest.
        self._min_cap = -float(graph.get_lengths(edges).min(initial=0))
        self.bound = -math.inf
        self._multipliers = Multipliers(graph, np.zeros(graph.vertex_count), self._sets, np.empty(0), self._min_cap)
        self._programme.add_columns(self._compute_costs(edges), graph.is_required(edges), np.empty((len(edges), 0)))
        self._programme.add_degree_rows(graph.vertex_count, *graph.decode_edges(edges))

    def solve(self, report_bound: Callable[[float], None]) -> None:
        """Add cuts and edges until none is missing or the solver fails. Call `report_bound` after each pricing."""
        round_count = 0
        while self._programme.solve() == Status.kOptimal:
            solution = self._programme.highs.getSolution()
            new_sets = find_violated_sets(self._graph, self._edges, np.array(solution.col_value), self._thread_pool)
            new_edges = self._edges[:0]
            if not len(new_sets) or round_count % PRICING_INTERVAL == 0:
                new_edges = self._price_edges(np.array(solution.row_dual) * self._length_unit)
                report_bound(self.bound)
            if not len(new_sets) and not len(new_edges):
                return
            round_count += 1
            self._add_edges(new_edges)
            self._add_sets(new_sets)

    def get_multipliers_for(self, limit: float) -> tuple[Multipliers, float]:
        """Return multipliers whose cap shortens no edge of a tour up to `limit`, and their bound."""
        best = self._multipliers
        min_cap = CAP_FACTOR * (limit - self.bound)
        if min_cap <= best.cap:
            return best, self.bound
        coarser = Multipliers(self._graph, best.pi, best.sets, best.y, min_cap)
        return coarser, coarser.compute_bound(*coarser.find_negative_edges(self._thread_pool))

    def _price_edges(self, duals: Floats) -> Ints:
        """Update the bound from `duals`, and return the missing edges with the most negative reduced costs."""
        pi, y = np.split(duals, [self._graph.vertex_count])
        multipliers = Multipliers(self._graph, pi, self._sets, y, self._min_cap)
        edges, reduced_costs = multipliers.find_negative_edges(self._thread_pool)
        bound = multipliers.compute_bound(edges, reduced_costs)
        if bound >= self.bound:
            self.bound = bound
            self._multipliers = multipliers
        is_missing = ~np.isin(edges, self._edges) & (reduced_costs < -PRICING_TOLERANCE * self._length_unit)
        order = reduced_costs[is_missing].argsort(kind="stable")
        return edges[is_missing][order[: self._graph.vertex_count]]

    def _add_edges(self, edges: Ints) -> None:
        is_incident = np.zeros((len(edges), self._graph.vertex_count), dtype=bool)
        for vertices in self._graph.decode_edges(edges):
            is_incident[range(len(edges)), vertices] = True
        row_masks = np.hstack([is_incident, find_crossing_edges(self._graph, self._sets, edges).T])
        self._programme.add_columns(self._compute_costs(edges), self._graph.is_required(edges), row_masks)
        self._edges = np.append(self._edges, edges)

    def _add_sets(self, sets: Array) -> None:
        for chunk in np.array_split(sets, 1 + len(sets) * len(self._edges) // MAX_MASK_ENTRIES):
            self._programme.add_rows(find_crossing_edges(self._graph, chunk, self._edges), lower=2)
        self._sets = np.vstack([self._sets, sets])

    def _compute_costs(self, edges: Ints) -> Floats:
        max_length = MAX_COST * self._length_unit
        return np.clip(self._graph.get_variable_lengths(edges), -max_length, max_length) / self._length_unit

    def _find_nearest_edges(self, count: int) -> Ints:
        """Return the `count` shortest edges that leave each city."""
        blocks = []
        for exits, lengths in self._graph.iterate_length_blocks():
            self._thread_pool.cancellation.poll()
            tails, heads = np.broadcast_arrays(exits[:, None], _find_min_columns(lengths, count))
            blocks.append(self._graph.encode_edges(tails, heads)[tails != heads])
        return np.concatenate(blocks)


def find_crossing_edges(graph: TourGraph, sets: Array, edges: Ints) -> Array:
    """Return a mask with a row for each vertex set, which marks the `edges` with exactly one vertex in it."""
    tails, heads = graph.decode_edges(edges)
    is_crossing: Array = sets[:, tails] != sets[:, heads]
    return is_crossing


def find_violated_sets(graph: TourGraph, edges: Ints, weights: Floats, thread_pool: ThreadPool) -> Array:
    """Return masks of vertex sets whose crossing edges weigh less than 2. Each is the smaller side of its cut."""
    is_used = weights > INTEGRALITY_TOLERANCE
    tails, heads = graph.decode_edges(edges[is_used])
    components = kernel.label_components(graph.vertex_count, tails, heads)
    component_count = components.max() + 1
    if component_count == 1:
        sets = _find_light_cuts(graph.vertex_count, tails, heads, weights[is_used], thread_pool)
    else:
        cut_count = 1 if component_count == 2 else component_count  # two components have the same cut
        sets = components == np.arange(cut_count)[:, None]
    is_larger_side = 2 * sets.sum(axis=1, keepdims=True) > graph.vertex_count
    smaller_sides: Array = sets ^ is_larger_side
    return smaller_sides


def _find_light_cuts(vertex_count: int, tails: Ints, heads: Ints, weights: Floats, thread_pool: ThreadPool) -> Array:
    """Return masks of violated cuts in a connected graph."""
    # By Padberg and Rinaldi's rule, some violated cut remains after contracting the edges of weight 1.
    is_contracted = weights > 1 - INTEGRALITY_TOLERANCE
    groups = kernel.label_components(vertex_count, tails[is_contracted], heads[is_contracted])
    group_count = int(groups.max()) + 1
    group_weights = np.zeros((group_count, group_count))
    np.add.at(group_weights, (groups[tails], groups[heads]), weights)
    np.add.at(group_weights, (groups[heads], groups[tails]), weights)
    cuts = np.empty((group_count, group_count), dtype=np.uint8)
    cut_count = 0

    def find_cuts(*_: int) -> None:
        nonlocal cut_count
        cut_count = kernel.find_light_cuts(group_weights, VIOLATED_CUT_WEIGHT, cuts, thread_pool.cancellation.flag)

    thread_pool.run_chunks(find_cuts, 1, estimated_seconds=group_count**3 * 4e-10)
    return cuts[:cut_count, groups].view(bool)


def _find_min_columns(matrix: Floats, count: int) -> Ints:
    """Return the columns of each row's `count` lowest entries, and overwrite those. Ties go to the first column."""
    if count >= matrix.shape[1]:
        return np.broadcast_to(np.arange(matrix.shape[1]), matrix.shape)
    columns = np.empty((len(matrix), count), dtype=np.int64)
    for rank in range(count):
        columns[:, rank] = matrix.argmin(axis=1)
        matrix[np.arange(len(matrix)), columns[:, rank]] = np.inf
    return columns
