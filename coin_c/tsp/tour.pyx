"""A tour under local search: the array representation, with don't-look bits (Bentley, 1992) and one level of undo."""

from libc.math cimport INFINITY

import numpy as np

from .trajectory cimport should_stop


cdef class Tour:
    def __init__(self, Distances distances, candidates, double penalty, double epsilon, Trajectory trajectory):
        self.distances = distances
        self.penalty = penalty
        self.epsilon = epsilon
        self.trajectory = trajectory
        self.n = distances.n if distances.closed else distances.n + 1
        self.symmetric = distances.symmetric
        self.candidates, self.candidate_costs, self.pi = candidates
        self.candidate_count = self.candidates.shape[1]
        self.order = np.empty(self.n, dtype=np.int32)
        self.position = np.empty(self.n, dtype=np.int32)
        self.accepted_order = np.empty(self.n, dtype=np.int32)
        self.active_stack = np.empty(self.n, dtype=np.int32)
        self.is_active = np.zeros(self.n, dtype=np.int32)
        self.buffer = np.empty(self.n, dtype=np.int32)

    def get_order(self):
        """Return the cities in tour order, without a path's dummy city."""
        cdef int64_t[::1] order = np.empty(self.distances.n, dtype=np.int64)
        export_order(self, &order[0])
        return order.base

    def start_from(self, const int64_t[::1] order, bint evaluate=True):
        """Initialise the tour to `order`. If `evaluate` is False, as for a donor, `length` and `hash` are not set."""
        cdef int32_t i
        with nogil:
            for i in range(self.n):
                self.buffer[i] = order[i] if i < self.distances.n else i  # the dummy city is last
            write_segment(self, 0, &self.buffer[0], self.n)
            if evaluate:
                evaluate_initial_order(self)

    def start_from_nearest_neighbours(self):
        """Initialise the tour with the nearest-neighbour heuristic, from a random city.

        If the last city has no unvisited candidate, the tour continues with a candidate of the latest city that has
        one. If no city has one, all unvisited cities are scanned.
        """
        cdef int32_t[::1] stack = np.empty(self.n, dtype=np.int32)  # cities that may have unvisited candidates
        cdef int32_t[::1] is_visited = np.zeros(self.n, dtype=np.int32)
        cdef int32_t stack_size = 0
        cdef int32_t visited_count = 0
        cdef int32_t city
        with nogil:
            while visited_count < self.n:
                if visited_count == 0:
                    city = draw_index(self, self.n)
                elif stack_size == 0:
                    city = find_nearest_unvisited(self, self.buffer[visited_count - 1], &is_visited[0])
                else:
                    city = find_unvisited_candidate(self, stack[stack_size - 1], &is_visited[0])
                    if city < 0:
                        stack_size -= 1
                if city >= 0:
                    is_visited[city] = True
                    self.buffer[visited_count] = city
                    visited_count += 1
                    stack[stack_size] = city
                    stack_size += 1
            write_segment(self, 0, &self.buffer[0], self.n)
            evaluate_initial_order(self)


cdef inline int32_t find_unvisited_candidate(Tour tour, int32_t city, const int32_t* is_visited) noexcept nogil:
    """Return the first unvisited candidate of `city`, or -1."""
    cdef int32_t rank
    for rank in range(tour.candidate_count):
        if not is_visited[tour.candidates[city, rank]]:
            return tour.candidates[city, rank]
    return -1


cdef int32_t find_nearest_unvisited(Tour tour, int32_t city, const int32_t* is_visited) noexcept nogil:
    """Return the unvisited city nearest to `city`. The scan ends early at a cost <= 0, or if the search must stop."""
    cdef int32_t nearest = -1
    cdef double min_cost = INFINITY
    cdef int32_t other
    cdef double cost
    for other in range(tour.n):
        if is_visited[other]:
            continue
        cost = look_up_cost(tour, city, other)
        if cost < min_cost:
            nearest = other
            min_cost = cost
        if cost <= 0 or should_stop(tour.trajectory):
            break
    charge_lookups(tour)
    return nearest


cdef void evaluate_initial_order(Tour tour) noexcept nogil:
    """Compute the length and the hash of a new tour, and activate every city."""
    cdef int32_t i
    tour.length = tour.penalty * tour.distances.fixed_edge_count  # so that a feasible tour has its true length
    for i in range(tour.n):
        record_edge_change(tour, tour.order[i], get_city(tour, i + 1), ADDED)
    tour.accepted_hash = ~tour.hash  # no tour has been accepted yet
