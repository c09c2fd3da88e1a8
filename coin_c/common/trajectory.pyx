"""The state that every local search shares: its order, random stream, evaluation budget and elite solutions."""

from libc.float cimport DBL_MAX

import numpy as np

from .random_streams cimport draw_bits, seed_stream


cdef class Trajectory:
    """One run of a local search from `initial_order`. Its elites are visited orders that the archive would accept.

    `seed` and `index` select its random stream. The archive accepts costs up to `max_cost`, and after a cost c has
    been found, up to `c + relative_margin * abs(c) + absolute_margin`. `archived_hashes` is in ascending order.
    """

    def __init__(
        self,
        initial_order,
        uint64_t seed,
        uint64_t index,
        budget,
        cancellation_flag,
        archived_hashes,
        max_cost,
        relative_margin,
        absolute_margin,
    ):
        cdef int32_t slot
        self.n = len(initial_order)
        self.order = initial_order.copy()
        self.random = seed_stream(seed, index)
        self.budget = budget
        self.evaluations_left = budget
        self.halt = cancellation_flag
        self.archived = archived_hashes
        self.threshold = max_cost
        self.within = relative_margin
        self.margin = absolute_margin
        self.elite_orders = np.empty((MAX_ELITES, self.n), dtype=np.int64)
        for slot in range(MAX_ELITES):
            self.elite_costs[slot] = INFINITY

    def create_branch(self, initial_order, double max_evaluations, double evaluation_weight):
        """Return a trajectory for an auxiliary search from `initial_order`, which stores no elites.

        Its budget is charged to this trajectory in advance, at `evaluation_weight` for each of its evaluations.
        """
        cdef double affordable_evaluations = (self.evaluations_left - 1) / evaluation_weight
        cdef int64_t budget = <int64_t>max(0, min(max_evaluations, affordable_evaluations))
        self.evaluations_left -= budget * evaluation_weight
        seed = self.draw_seed()
        return Trajectory(initial_order, seed, 0, budget, self.halt.base, self.archived.base, -INFINITY, 0, 0)

    def draw_seed(self):
        """Return a seed drawn from the random stream."""
        return draw_bits(&self.random)

    @property
    def evaluations(self):
        """The number of evaluations used, rounded up and at most the budget."""
        return self.budget - max(0, <int64_t>self.evaluations_left)

    @property
    def current_order(self):
        """The order that the search works on in place: at first a copy of `initial_order`, and finally its result."""
        return self.order.base

    @property
    def elites(self):
        """The elite orders, one a row."""
        cdef int32_t slot
        cdef double max_cost = min(self.threshold, DBL_MAX)  # an unused slot has an infinite cost
        slots = [slot for slot in range(MAX_ELITES) if self.elite_costs[slot] <= max_cost]
        return self.elite_orders.base.take(slots, axis=0)
