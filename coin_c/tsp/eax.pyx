"""Nagata and Kobayashi's edge assembly crossover (EAX, 2013).

The edges in which a tour and a donor differ form AB-cycles, which alternate between the two. Exchanging the edges
along an AB-cycle preserves every city's degree. Any resulting subtours are merged by the cheapest candidate edges.
"""

from libc.math cimport INFINITY

import numpy as np

from .subtours cimport cut_edge, get_end, get_end_city, get_original_mate, get_subtour, join_ends
from .tour cimport count_directions, draw_index, get_predecessor, get_successor, look_up_cost

cdef enum:  # work that is charged to the budget as distance lookups
    LOOKUPS_PER_TRACED_EDGE = 4
    LOOKUPS_PER_TESTED_CYCLE = 2
    COMPARED_EDGES_PER_LOOKUP = 4


cdef class EdgeAssemblyCrossover:
    """Working memory for crossovers of tours with n cities. Each thread needs a separate instance."""

    def __init__(self, int32_t n):
        self.child = Subtours(n)
        self.start_cities = np.empty(n, dtype=np.int32)
        self.trail = np.empty(2 * n + 1, dtype=np.int32)
        self.departure_steps = np.full(2 * n, -1, dtype=np.int32)
        self.used_edges = np.zeros(n, dtype=np.uint8)
        self.cycle_cities = np.empty(2 * n, dtype=np.int32)
        self.cycle_starts = np.zeros(n + 1, dtype=np.int32)

    cpdef bint cross(self, Tour tour, Tour donor) noexcept nogil:
        """Give `tour` the edges of `donor` along one random AB-cycle. Return False if the tours are equal."""
        self.trace_cycles(tour, donor, 1)
        if not self.cycle_count:
            return False
        self.apply_cycle(tour, 0)
        self.child.merge_all(tour, INFINITY)
        self.child.write_to_tour(tour)
        self.child.clear_cuts(tour)
        return True

    cdef void trace_cycles(self, Tour tour, Tour donor, int32_t max_cycles) noexcept nogil:
        """Find up to `max_cycles` AB-cycles, by alternating walks from random cities."""
        cdef int32_t start_count = collect_start_cities(self, tour, donor)
        cdef int32_t start_index = 0
        cdef int32_t step = 0
        cdef int32_t city = 0
        cdef int32_t parity, side, first_step
        self.cycle_count = 0
        while self.cycle_count < max_cycles and (step or start_count):
            if step == 0:
                start_index = draw_index(tour, start_count)
                city = self.start_cities[start_index]
            parity = step & 1
            side = select_unshared_side(self, tour, donor, city, parity)
            if side < 0:  # occurs only at step 0, when the start city has no edge left
                start_count -= 1
                self.start_cities[start_index] = self.start_cities[start_count]
                continue
            self.trail[step] = city
            self.departure_steps[2 * city + parity] = step
            self.used_edges[city] |= get_edge_bit(parity, side)
            city = get_neighbour(donor, city, side) if parity else get_neighbour(tour, city, side)
            self.used_edges[city] |= get_edge_bit(parity, 1 - side)
            step += 1
            first_step = self.departure_steps[2 * city + (step & 1)]
            if first_step >= 0:
                self.trail[step] = city
                extract_cycle(self, first_step, step)
                step = first_step
        clear_trail(self, step, city)
        tour.lookup_count += LOOKUPS_PER_TRACED_EDGE * self.cycle_starts[self.cycle_count]

    cdef bint apply_cycle(self, Tour tour, int32_t cycle) noexcept nogil:
        """Exchange the edges of `cycle` in `child`. Return False if `tour` has lost one of them since the trace."""
        cdef const int32_t* cities = &self.cycle_cities[self.cycle_starts[cycle]]
        cdef int32_t size = get_cycle_size(self, cycle)
        cdef int32_t* ends = &self.trail[0]  # the trail is free between traces
        cdef int32_t i, side, next_end
        for i in range(0, size, 2):
            side = 0 if get_successor(tour, cities[i]) == cities[i + 1] else 1
            if get_neighbour(tour, cities[i], side) != cities[i + 1]:
                return False
            ends[i] = get_end(tour.position[cities[i]], side)
            ends[i + 1] = get_original_mate(tour, ends[i])
        for i in range(0, size, 2):
            cut_edge(self.child, tour, ends[i])
            self.child.gain += look_up_cost(tour, cities[i], cities[i + 1])
        for i in range(1, size, 2):
            next_end = ends[i + 1 if i + 1 < size else 0]
            join_ends(self.child, ends[i], next_end)
            self.child.gain -= look_up_cost(tour, get_end_city(tour, next_end), cities[i])
        return True

    cdef int32_t find_connecting_cycle(self, Tour tour, const int32_t* excluded, int32_t excluded_count) noexcept nogil:
        """Return a random AB-cycle, not in `excluded`, that connects the child's smallest subtour to another, or -1."""
        cdef int32_t smallest_subtour = self.child.label_segments(tour)
        cdef int32_t first_cycle = draw_index(tour, self.cycle_count)
        cdef int32_t i, cycle
        if smallest_subtour < 0:
            return -1
        for i in range(self.cycle_count):
            cycle = (first_cycle + i) % self.cycle_count
            tour.lookup_count += LOOKUPS_PER_TESTED_CYCLE
            if contains_value(excluded, excluded_count, cycle):
                continue
            if leaves_subtour(self, tour, cycle, smallest_subtour):
                return cycle
        return -1


cdef inline int32_t get_neighbour(Tour tour, int32_t city, int32_t side) noexcept nogil:
    """Return the successor of `city` for side 0, and its predecessor for side 1."""
    return get_predecessor(tour, city) if side else get_successor(tour, city)


cdef inline uint8_t get_edge_bit(int32_t parity, int32_t side) noexcept nogil:
    """Return the bit in `used_edges` for an edge of the tour (parity 0) or of the donor (parity 1)."""
    return 1 << (2 * parity + side)


cdef inline int32_t collect_start_cities(EdgeAssemblyCrossover eax, Tour tour, Tour donor) noexcept nogil:
    """Fill `eax.start_cities`, and return their number."""
    cdef const int32_t* order = &tour.order[0]
    cdef const int32_t* donor_positions = &donor.position[0]
    cdef int32_t* start_cities = &eax.start_cities[0]
    cdef int32_t n = tour.n
    cdef int32_t reverse_sign = -1 if tour.symmetric else 1  # a reversed edge is shared only if symmetric
    cdef int32_t head_position = donor_positions[order[0]]
    cdef int32_t count = 0
    cdef int32_t i, tail_position, offset
    for i in range(n - 1, -1, -1):
        tail_position = donor_positions[order[i]]
        offset = head_position - tail_position
        head_position = tail_position
        if offset != 1 and offset != reverse_sign and offset != 1 - n and offset != reverse_sign * (1 - n):
            start_cities[count] = order[i]
            count += 1
    tour.lookup_count += n // COMPARED_EDGES_PER_LOOKUP
    return count


cdef inline int32_t select_unshared_side(
    EdgeAssemblyCrossover eax, Tour tour, Tour donor, int32_t city, int32_t parity
) noexcept nogil:
    """Return the side of an unused edge at `city` that only the tour (parity 0) or the donor (parity 1) has, or -1.

    If edges are directed, the tour's are followed forward and the donor's backward.
    """
    cdef int32_t side = draw_index(tour, 2) if tour.symmetric else parity
    cdef int32_t[2] tour_neighbours = [get_successor(tour, city), get_predecessor(tour, city)]
    cdef int32_t[2] donor_neighbours = [get_successor(donor, city), get_predecessor(donor, city)]
    cdef const int32_t* neighbours = &donor_neighbours[0] if parity else &tour_neighbours[0]
    cdef const int32_t* other_neighbours = &tour_neighbours[0] if parity else &donor_neighbours[0]
    cdef bint is_shared
    for _ in range(count_directions(tour)):
        is_shared = neighbours[side] == other_neighbours[side] or (
            tour.symmetric and neighbours[side] == other_neighbours[1 - side]
        )
        if not (is_shared or eax.used_edges[city] & get_edge_bit(parity, side)):
            return side
        side = 1 - side
    return -1


cdef inline void extract_cycle(EdgeAssemblyCrossover eax, int32_t first_step, int32_t last_step) noexcept nogil:
    """Move the closed part of the trail, from `first_step` to `last_step`, to a new AB-cycle."""
    cdef int32_t start = eax.cycle_starts[eax.cycle_count]
    cdef int32_t rotation = first_step & 1  # so that the cycle starts with an edge of the tour
    cdef int32_t step
    for step in range(first_step, last_step):
        eax.departure_steps[2 * eax.trail[step] + (step & 1)] = -1
        eax.cycle_cities[start + step - first_step] = eax.trail[step + rotation]
    eax.cycle_count += 1
    eax.cycle_starts[eax.cycle_count] = start + last_step - first_step


cdef inline void clear_trail(EdgeAssemblyCrossover eax, int32_t step_count, int32_t last_city) noexcept nogil:
    """Reset `departure_steps` and `used_edges` at the cities that the trace visited."""
    cdef int32_t i
    for i in range(step_count):
        eax.departure_steps[2 * eax.trail[i] + (i & 1)] = -1
        eax.used_edges[eax.trail[i]] = 0
    for i in range(eax.cycle_starts[eax.cycle_count]):
        eax.used_edges[eax.cycle_cities[i]] = 0
    eax.used_edges[last_city] = 0


cdef inline bint leaves_subtour(EdgeAssemblyCrossover eax, Tour tour, int32_t cycle, int32_t subtour) noexcept nogil:
    """Return whether `cycle` has edges of the tour both inside and outside the child's `subtour`."""
    cdef int32_t inside_count = 0
    cdef int32_t i
    for i in range(eax.cycle_starts[cycle], eax.cycle_starts[cycle + 1], 2):
        inside_count += get_subtour(eax.child, tour.position[eax.cycle_cities[i]]) == subtour
    return 0 < inside_count < get_cycle_size(eax, cycle) // 2


cdef inline bint contains_value(const int32_t* values, int32_t count, int32_t value) noexcept nogil:
    cdef int32_t i
    for i in range(count):
        if values[i] == value:
            return True
    return False
