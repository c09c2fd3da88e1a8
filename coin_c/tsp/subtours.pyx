"""A tour that is cut into segments and reconnected, possibly as several subtours.

The tour is not modified until `write_to_tour`, so the time to evaluate a change depends on the number of cuts and not
on the number of cities.
"""

from libc.math cimport INFINITY

import numpy as np

from .tour cimport (
    ADDED,
    REMOVED,
    buffer_backward,
    buffer_forward,
    count_directions,
    get_offset,
    look_up_cost,
    record_edge_change,
    wrap_position,
    write_segment,
)

cdef enum:
    MERGE_WINDOW = 50  # cities at each end of a segment that are scanned for a merge

cdef enum:  # work that is charged to the budget as distance lookups
    LOOKUPS_PER_SCANNED_CITY = 2
    MOVED_CITIES_PER_LOOKUP = 4


# A 2-opt move that merges two subtours. It removes the edges at two ends, and then joins these ends to each other and
# their former mates to each other.
cdef struct Merge:
    double cost
    int32_t inner_end  # in the subtour that is being merged; -1 if no move was found
    int32_t outer_end


cdef class Subtours:
    def __init__(self, int32_t n):
        self.cuts = np.empty(n, dtype=np.int32)
        self.new_mates = np.full(2 * n, -1, dtype=np.int32)
        self.segment_by_position = np.empty(n, dtype=np.int32)
        self.subtour_by_segment = np.empty(n, dtype=np.int32)

    cdef int32_t label_segments(self, Tour tour) noexcept nogil:
        """Label each subtour with its first segment. Return the smallest subtour, or -1 if there is only one."""
        cdef int32_t smallest_subtour = -1
        cdef int32_t min_size = tour.n
        cdef int32_t segment, size
        for segment in range(self.cut_count):
            self.segment_by_position[get_first_position(self, tour, segment)] = segment
            self.segment_by_position[get_last_position(self, segment)] = segment
            self.subtour_by_segment[segment] = -1
        self.subtour_count = 0
        for segment in range(self.cut_count):
            if self.subtour_by_segment[segment] >= 0:
                continue
            size = label_subtour(self, tour, segment)
            self.subtour_count += 1
            if 0 < size < min_size:
                min_size = size
                smallest_subtour = segment
        tour.lookup_count += self.cut_count
        return smallest_subtour

    cdef bint merge_all(self, Tour tour, double max_cost) noexcept nogil:
        """Merge the smallest subtour into another until one is left. Return False if the cost reaches `max_cost`."""
        cdef int32_t smallest_subtour, inner_mate, outer_mate
        cdef Merge merge
        while True:
            smallest_subtour = self.label_segments(tour)
            if smallest_subtour < 0:
                return True
            if self.subtour_count > MAX_SUBTOURS and max_cost < INFINITY:
                return False
            merge = find_cheapest_merge(self, tour, smallest_subtour, max_cost)
            if merge.inner_end < 0:
                return False
            inner_mate = get_mate(self, tour, merge.inner_end)
            outer_mate = get_mate(self, tour, merge.outer_end)
            cut_edge(self, tour, merge.inner_end)
            cut_edge(self, tour, merge.outer_end)
            join_ends(self, merge.inner_end, merge.outer_end)
            join_ends(self, inner_mate, outer_mate)
            self.gain -= merge.cost
            max_cost -= merge.cost

    cdef void write_to_tour(self, Tour tour) noexcept nogil:
        """Apply the changes to `tour`, after `merge_all` has succeeded. The longest segment stays in position."""
        cdef int32_t longest_segment = 0
        cdef int32_t buffer_size = 0
        cdef int32_t segment, end, size
        for segment in range(self.cut_count):
            if get_segment_size(self, tour, segment) > get_segment_size(self, tour, longest_segment):
                longest_segment = segment
            record_cut(self, tour, self.cuts[segment])
        cdef int32_t last_position = get_last_position(self, longest_segment)
        end = self.new_mates[get_end(last_position, FORWARD)]
        while get_end_segment(self, end) != longest_segment:
            size = get_segment_size(self, tour, get_end_segment(self, end))
            if is_backward(end):  # a segment's first position has the backward end
                buffer_size = buffer_forward(tour, buffer_size, get_end_position(end), size)
            else:
                buffer_size = buffer_backward(tour, buffer_size, get_end_position(end), size)
            end = self.new_mates[get_exit_end(self, tour, end)]
        write_segment(tour, get_next_position(tour, last_position), &tour.buffer[0], buffer_size)
        tour.lookup_count += buffer_size // MOVED_CITIES_PER_LOOKUP

    cdef void clear_cuts(self, Tour tour) noexcept nogil:
        cdef int32_t i, end
        for i in range(self.cut_count):
            end = get_end(self.cuts[i], FORWARD)
            self.new_mates[end] = -1
            self.new_mates[get_original_mate(tour, end)] = -1
        self.cut_count = 0
        self.gain = 0


cdef inline int32_t get_first_position(Subtours subtours, Tour tour, int32_t segment) noexcept nogil:
    return get_next_position(tour, subtours.cuts[segment])


cdef inline int32_t get_last_position(Subtours subtours, int32_t segment) noexcept nogil:
    return subtours.cuts[segment + 1 if segment + 1 < subtours.cut_count else 0]


cdef inline int32_t get_segment_size(Subtours subtours, Tour tour, int32_t segment) noexcept nogil:
    return get_offset(tour, subtours.cuts[segment], get_last_position(subtours, segment))


cdef inline int32_t get_end_segment(Subtours subtours, int32_t end) noexcept nogil:
    """Return the segment of an end at a cut."""
    return subtours.segment_by_position[get_end_position(end)]


cdef inline int32_t get_exit_end(Subtours subtours, Tour tour, int32_t entry_end) noexcept nogil:
    """Return the end by which a walk leaves the segment that it entered by `entry_end`."""
    cdef int32_t segment = get_end_segment(subtours, entry_end)
    if is_backward(entry_end):
        return get_end(get_last_position(subtours, segment), FORWARD)
    return get_end(get_first_position(subtours, tour, segment), BACKWARD)


cdef inline int32_t get_adjacent_city(Subtours subtours, Tour tour, int32_t position, int32_t side) noexcept nogil:
    """Return the city that is adjacent in the subtours to `position`, on `side`."""
    return get_end_city(tour, get_mate(subtours, tour, get_end(position, side)))


cdef inline int32_t label_subtour(Subtours subtours, Tour tour, int32_t first_segment) noexcept nogil:
    """Label every segment in the subtour of `first_segment` with it. Return the subtour's number of cities."""
    cdef int32_t segment = first_segment
    cdef int32_t end = get_end(get_first_position(subtours, tour, segment), BACKWARD)
    cdef int32_t size = 0
    while subtours.subtour_by_segment[segment] < 0:
        subtours.subtour_by_segment[segment] = first_segment
        size += get_segment_size(subtours, tour, segment)
        end = subtours.new_mates[get_exit_end(subtours, tour, end)]
        segment = get_end_segment(subtours, end)
    return size


cdef inline void record_cut(Subtours subtours, Tour tour, int32_t position) noexcept nogil:
    """Record the removal of the edge after `position`, and the new edges at its two ends."""
    cdef int32_t end = get_end(position, FORWARD)
    cdef int32_t original_mate = get_original_mate(tour, end)
    record_edge_change(tour, get_end_city(tour, end), get_end_city(tour, original_mate), REMOVED)
    record_new_edge(subtours, tour, end)
    record_new_edge(subtours, tour, original_mate)


cdef inline void record_new_edge(Subtours subtours, Tour tour, int32_t end) noexcept nogil:
    """Record the new edge at `end` from only one of its ends: the lower one, or the tail of a directed edge."""
    cdef int32_t mate = subtours.new_mates[end]
    cdef bint is_first_end = end < mate if tour.symmetric else not is_backward(end)
    if is_first_end:
        record_edge_change(tour, get_end_city(tour, end), get_end_city(tour, mate), ADDED)


cdef inline Merge find_cheapest_merge(Subtours subtours, Tour tour, int32_t subtour, double max_cost) noexcept nogil:
    """Return the cheapest merge of `subtour` with another that costs less than `max_cost`.

    It adds a candidate edge near a cut or, if that finds no merge, an edge that was cut.
    """
    cdef Merge best = Merge(max_cost, -1, -1)
    cdef int32_t segment, position, next_position, next_subtour
    for segment in range(subtour, subtours.cut_count):
        if subtours.subtour_by_segment[segment] == subtour:
            scan_segment(subtours, tour, segment, max_cost < INFINITY, &best)
    if best.inner_end >= 0:
        return best
    for segment in range(subtours.cut_count):
        position = get_last_position(subtours, segment)
        next_position = get_next_position(tour, position)
        next_subtour = subtours.subtour_by_segment[subtours.segment_by_position[next_position]]
        if subtours.subtour_by_segment[segment] == subtour and next_subtour != subtour:
            evaluate_merges(subtours, tour, position, next_position, &best)
    return best


cdef inline void scan_segment(Subtours subtours, Tour tour, int32_t segment, bint prune, Merge* best) noexcept nogil:
    """Update `best` with the merges that add a candidate edge within MERGE_WINDOW cities of either end of `segment`.

    If `prune` is set, Lin and Kernighan's gain criterion skips an added edge that exceeds both removable edges by over
    half of `best.cost`. A cheaper merge with that edge can be found from its other added edge.
    """
    cdef const int32_t* positions = &tour.position[0]
    cdef int32_t subtour = subtours.subtour_by_segment[segment]
    cdef int32_t start = get_first_position(subtours, tour, segment)
    cdef int32_t size = get_segment_size(subtours, tour, segment)
    cdef int32_t offset = 0
    cdef int32_t position, city, rank, candidate_position
    cdef double max_removed_cost
    while offset < size:
        position = wrap_position(tour, start + offset)
        city = tour.order[position]
        max_removed_cost = -INFINITY  # computed on first use
        for rank in range(tour.candidate_count):
            candidate_position = positions[tour.candidates[city, rank]]
            if get_offset(tour, start, candidate_position) < size:
                continue
            if max_removed_cost == -INFINITY:
                max_removed_cost = max(
                    look_up_cost(tour, city, get_adjacent_city(subtours, tour, position, FORWARD)),
                    look_up_cost(tour, get_adjacent_city(subtours, tour, position, BACKWARD), city),
                )
            if prune and tour.candidate_costs[city, rank] - max_removed_cost > max(0.0, best.cost / 2):
                continue
            if get_subtour(subtours, candidate_position) != subtour:
                evaluate_merges(subtours, tour, position, candidate_position, best)
        tour.lookup_count += LOOKUPS_PER_SCANNED_CITY
        offset = max(offset + 1, size - MERGE_WINDOW) if offset == MERGE_WINDOW else offset + 1


cdef inline void evaluate_merges(
    Subtours subtours, Tour tour, int32_t inner_position, int32_t outer_position, Merge* best
) noexcept nogil:
    """Update `best` with the merges that add the edge from `inner_position` to `outer_position`."""
    cdef int32_t inner_city = tour.order[inner_position]
    cdef int32_t outer_city = tour.order[outer_position]
    cdef int32_t first_outer_side = FORWARD if tour.symmetric else BACKWARD
    cdef double added_cost = look_up_cost(tour, inner_city, outer_city)
    cdef int32_t[2] outer_neighbours
    cdef double[2] outer_costs
    cdef int32_t inner_side, outer_side, inner_neighbour
    cdef double inner_delta, partial_cost, cost
    for outer_side in range(first_outer_side, 2):
        outer_neighbours[outer_side] = get_adjacent_city(subtours, tour, outer_position, outer_side)
        outer_costs[outer_side] = look_up_cost(tour, outer_neighbours[outer_side], outer_city)
    for inner_side in range(count_directions(tour)):
        inner_neighbour = get_adjacent_city(subtours, tour, inner_position, inner_side)
        inner_delta = added_cost - look_up_cost(tour, inner_city, inner_neighbour)
        for outer_side in range(first_outer_side, 2):
            partial_cost = inner_delta - outer_costs[outer_side]
            if partial_cost < best.cost:
                cost = partial_cost + look_up_cost(tour, outer_neighbours[outer_side], inner_neighbour)
                if cost < best.cost:
                    best[0] = Merge(cost, get_end(inner_position, inner_side), get_end(outer_position, outer_side))
