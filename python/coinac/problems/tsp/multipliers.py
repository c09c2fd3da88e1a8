"""Lagrange multipliers of the subtour relaxation, and the lower bound that they prove.

The solver only proposes multipliers. Their bound is computed here without rounding errors, so it holds whatever the
solver's tolerances are, and even if the solver is wrong.
"""

import math
import sys

import numpy as np

from coinac._kernels.cuts import sum_shared_weights
from coinac.problems.tsp.graph import TourGraph
from coinac.runtime.thread_pool import ThreadPool
from coinac.runtime.types import Array, Floats, Ints

MIN_SCALE = sys.float_info.min  # so that no divisor underflows to 0
CAP_FACTOR = 4  # the cap is at least this many times the multipliers' total magnitude
GRID_FRACTION = 2.0**-49  # of the cap, so that sums of up to 16 caps are exact


class Multipliers:
    """π for each vertex, and y ≥ 0 for each set of vertices. For any tour, with r the reduced costs,

        length ≥ 2 Σ π + 2 Σ y + (Σ r over its edges) + Σ y × (its edges that leave the set, less 2).

    The multipliers and the lengths are rounded down to a binary grid that is coarse enough for every sum to be exact.
    Lengths above `cap`, which is at least `min_cap`, count as `cap`. Required edges count as a constant.
    """

    def __init__(self, graph: TourGraph, pi: Floats, sets: Array, y: Floats, min_cap: float) -> None:
        is_active = y > 0
        total_magnitude = abs(pi).sum() + y[is_active].sum()
        self._graph = graph
        self.cap = 2.0 ** math.ceil(math.log2(max(CAP_FACTOR * total_magnitude, min_cap, MIN_SCALE)))
        self._grid_step = self.cap * GRID_FRACTION
        self.sets = sets[is_active]
        self.pi = self._round_down(pi)
        self.y = self._round_down(y[is_active])
        vertices, set_indices = np.nonzero(self.sets.T)
        self._sets_by_vertex = np.ascontiguousarray(set_indices)
        self._vertex_starts = vertices.searchsorted(np.arange(graph.vertex_count + 1))
        self._potentials = self.pi + np.bincount(vertices, self.y[set_indices], graph.vertex_count)

    def find_edges_up_to(self, limit: float, max_count: float, thread_pool: ThreadPool) -> tuple[Ints, Floats] | None:
        """Return the required edges and those with a reduced cost up to `limit`, and their reduced costs.

        Returns None if more than `max_count` edges are within the limit.
        """
        graph = self._graph
        blocks = [graph.required_edges]
        count = 0
        for exits, lengths in graph.iterate_length_blocks():
            thread_pool.cancellation.poll()
            # This omits the sets that contain both vertices, which can only raise a reduced cost.
            min_costs = self._round_down(lengths) - self._potentials[exits, None] - self._potentials[: graph.city_count]
            heads, rows = np.nonzero(((min_costs <= limit) & (lengths < np.inf)).T)
            edges = graph.encode_edges(heads, exits[rows])[heads < exits[rows]]
            blocks.append(edges[self._compute_reduced_costs(edges) <= limit])
            count += len(blocks[-1])
            if count > max_count:
                return None
        edges = np.unique(np.concatenate(blocks))
        return edges, self._compute_reduced_costs(edges)

    def find_negative_edges(self, thread_pool: ThreadPool) -> tuple[Ints, Floats]:
        """Return the required edges and those with a negative reduced cost, and their reduced costs."""
        edges_and_costs = self.find_edges_up_to(-math.ulp(0), math.inf, thread_pool)
        assert edges_and_costs is not None
        return edges_and_costs

    def compute_bound(self, edges: Ints, reduced_costs: Floats) -> float:
        """Return the lower bound. `edges` must include all that `find_negative_edges` returns."""
        constant = 2 * float(self.pi.sum() + self.y.sum())
        counted_costs = reduced_costs[(reduced_costs < 0) | self._graph.is_required(edges)]
        required_lengths = self._graph.get_lengths(self._graph.required_edges)
        return math.nextafter(math.fsum([constant, *counted_costs.tolist(), *required_lengths.tolist()]), -math.inf)

    def _compute_reduced_costs(self, edges: Ints) -> Floats:
        tails, heads = self._graph.decode_edges(edges)
        shared_y = sum_shared_weights(self._vertex_starts, self._sets_by_vertex, self.y, tails, heads)
        lengths = self._round_down(self._graph.get_variable_lengths(edges))
        reduced_costs: Floats = lengths - self._potentials[tails] - self._potentials[heads] + 2 * shared_y
        return reduced_costs

    def _round_down(self, values: Floats) -> Floats:
        rounded: Floats = np.floor(np.minimum(values, self.cap) / self._grid_step) * self._grid_step
        return rounded
