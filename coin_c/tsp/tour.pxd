cimport cython
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy

from .distances cimport Distances, get_penalised_cost
from .hashing cimport hash_edge
from .random_streams cimport draw_integer
from .trajectory cimport Trajectory, reserve_elite_slot

cdef enum:  # the sign of an edge change
    ADDED = 1
    REMOVED = -1


@cython.final
cdef class Tour:
    cdef Distances distances
    cdef Trajectory trajectory
    cdef int32_t n  # includes a path's dummy city
    cdef bint symmetric
    cdef double penalty  # see `get_penalised_cost`
    cdef double epsilon  # a smaller change in length is a rounding error
    cdef int32_t candidate_count
    cdef const int32_t[:, ::1] candidates  # n × candidate_count cities, the most promising first
    cdef const double[:, ::1] candidate_costs
    cdef const double[::1] pi  # node penalties, which preserve the ranking of tours and tighten the gain criterion
    cdef int32_t[::1] order
    cdef int32_t[::1] position  # the inverse of `order`
    cdef readonly double length
    cdef readonly uint64_t hash
    cdef int32_t[::1] accepted_order  # restored by `undo_changes`; equals `order` outside the changed range
    cdef int32_t changed_start, changed_stop
    cdef double accepted_length
    cdef uint64_t accepted_hash
    cdef int32_t[::1] active_stack  # the cities whose edges have changed
    cdef int32_t[::1] is_active  # the inverted don't-look bits
    cdef int32_t active_count
    cdef int32_t[::1] buffer  # scratch space for assembling a new part of `order`
    cdef int64_t lookup_count  # distance lookups since the last call of `charge_lookups`


cdef inline int32_t draw_index(Tour tour, int32_t bound) noexcept nogil:
    """Return a random integer in [0, bound) from the stream of the tour's trajectory."""
    return draw_integer(&tour.trajectory.random, bound)


cdef inline double look_up_cost(Tour tour, int32_t tail, int32_t head) noexcept nogil:
    """Return the penalised cost of an edge, and count the lookup."""
    tour.lookup_count += 1
    return get_penalised_cost(tour.distances, tour.penalty, tail, head)


cdef inline void charge_lookups(Tour tour) noexcept nogil:
    """Subtract the counted lookups from the trajectory's budget, at n lookups per evaluation."""
    tour.trajectory.evaluations_left -= tour.lookup_count / <double>tour.distances.n
    tour.lookup_count = 0


cdef inline int32_t wrap_position(Tour tour, int32_t position) noexcept nogil:
    """Return `position` modulo n, for `position` in [0, 2n)."""
    return position - tour.n if position >= tour.n else position


cdef inline int32_t get_next_position(Tour tour, int32_t position) noexcept nogil:
    return wrap_position(tour, position + 1)


cdef inline int32_t get_previous_position(Tour tour, int32_t position) noexcept nogil:
    return (position if position else tour.n) - 1


cdef inline int32_t get_offset(Tour tour, int32_t start, int32_t position) noexcept nogil:
    """Return the number of forward steps from position `start` to `position`."""
    return wrap_position(tour, position - start + tour.n)


cdef inline int32_t get_city(Tour tour, int32_t position) noexcept nogil:
    """Return the city at `position` modulo n, for `position` in [0, 2n)."""
    return tour.order[wrap_position(tour, position)]


cdef inline int32_t get_successor(Tour tour, int32_t city) noexcept nogil:
    return tour.order[get_next_position(tour, tour.position[city])]


cdef inline int32_t get_predecessor(Tour tour, int32_t city) noexcept nogil:
    return tour.order[get_previous_position(tour, tour.position[city])]


cdef inline int32_t count_directions(Tour tour) noexcept nogil:
    """Return the number of directions in which a move may traverse a segment: 2 if symmetric, and otherwise 1."""
    return 1 + tour.symmetric


cdef inline void activate_city(Tour tour, int32_t city) noexcept nogil:
    if not tour.is_active[city]:
        tour.is_active[city] = True
        tour.active_stack[tour.active_count] = city
        tour.active_count += 1


cdef inline int32_t pop_active_city(Tour tour) noexcept nogil:
    tour.active_count -= 1
    cdef int32_t city = tour.active_stack[tour.active_count]
    tour.is_active[city] = False
    return city


cdef inline void clear_active_cities(Tour tour) noexcept nogil:
    while tour.active_count:
        pop_active_city(tour)


cdef inline void record_edge_change(Tour tour, int32_t tail, int32_t head, int32_t sign) noexcept nogil:
    """Update the length and the hash for an edge whose `sign` is ADDED or REMOVED, and activate its cities."""
    tour.length += sign * look_up_cost(tour, tail, head)
    tour.hash += sign * hash_edge(tail, head, tour.symmetric)
    activate_city(tour, tail)
    activate_city(tour, head)


cdef inline int32_t buffer_forward(Tour tour, int32_t buffer_size, int32_t start, int32_t count) noexcept nogil:
    """Append `count` cities to the buffer, reading forward from position `start`. Return the new buffer size."""
    cdef int32_t i
    for i in range(count):
        tour.buffer[buffer_size + i] = get_city(tour, start + i)
    return buffer_size + count


cdef inline int32_t buffer_backward(Tour tour, int32_t buffer_size, int32_t start, int32_t count) noexcept nogil:
    """Append `count` cities to the buffer, reading backward from position `start`. Return the new buffer size."""
    cdef int32_t i
    for i in range(count):
        tour.buffer[buffer_size + i] = get_city(tour, start - i + tour.n)
    return buffer_size + count


cdef inline void write_segment(Tour tour, int32_t start, const int32_t* cities, int32_t count) noexcept nogil:
    """Write `count` cities to the order from position `start`. The caller records the edge changes."""
    cdef int32_t i, position, city
    for i in range(count):
        position = wrap_position(tour, start + i)
        city = cities[i]
        tour.order[position] = city
        tour.position[city] = position
    tour.changed_start = 0 if start + count > tour.n else min(tour.changed_start, start)
    tour.changed_stop = min(tour.n, max(tour.changed_stop, start + count))


cdef inline void reset_changed_range(Tour tour) noexcept nogil:
    tour.changed_start = tour.n
    tour.changed_stop = 0


cdef inline void accept_changes(Tour tour) noexcept nogil:
    """Make the current tour the one that `undo_changes` restores."""
    cdef int32_t start = tour.changed_start
    cdef int32_t count = tour.changed_stop - start
    if count > 0:
        memcpy(&tour.accepted_order[start], &tour.order[start], count * sizeof(int32_t))
    reset_changed_range(tour)
    tour.accepted_length = tour.length
    tour.accepted_hash = tour.hash


cdef inline void undo_changes(Tour tour) noexcept nogil:
    cdef int32_t start = tour.changed_start
    cdef int32_t count = tour.changed_stop - start
    if count > 0:
        write_segment(tour, start, &tour.accepted_order[start], count)
    reset_changed_range(tour)
    tour.length = tour.accepted_length
    tour.hash = tour.accepted_hash


cdef inline void export_order(Tour tour, int64_t* out) noexcept nogil:
    """Write the cities without the dummy to `out`. A path is oriented to match its fixed start or end."""
    cdef int32_t n = tour.distances.n
    cdef int32_t dummy_position = 0 if tour.distances.closed else tour.position[n]
    cdef int32_t i
    for i in range(n):
        out[i] = get_city(tour, dummy_position + 1 + i)
    if not tour.distances.closed and (out[n - 1] == tour.distances.start_city or out[0] == tour.distances.end_city):
        for i in range(n // 2):
            out[i], out[n - 1 - i] = out[n - 1 - i], out[i]


cdef inline void offer_elite_tour(Tour tour) noexcept nogil:
    """Store the tour among its trajectory's elite solutions if the archive would accept it."""
    cdef int64_t* slot = reserve_elite_slot(tour.trajectory, tour.length, tour.hash)
    if slot:
        export_order(tour, slot)
