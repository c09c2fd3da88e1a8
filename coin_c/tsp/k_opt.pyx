"""Sequential 2-opt and 3-opt moves, found by Lin and Kernighan's search (1973) to a fixed depth.

A chain t0, t1, t2, ... removes the edges t0-t1, t2-t3, ... and adds t1-t2, t3-t4, ... and a closing edge to t0. By the
gain criterion, it is extended only while its removed edges cost more than its added edges. The tour is modified only
when a chain closes with a positive gain and leaves a single cycle.
"""

from libc.stdint cimport int32_t

from .tour cimport (
    ADDED,
    REMOVED,
    Tour,
    buffer_backward,
    buffer_forward,
    charge_lookups,
    clear_active_cities,
    count_directions,
    get_city,
    get_next_position,
    get_predecessor,
    get_previous_position,
    get_successor,
    look_up_cost,
    pop_active_city,
    record_edge_change,
    write_segment,
)
from .trajectory cimport should_stop

cdef enum:
    MAX_DEPTH = 3  # removed edges; deeper chains do not repay their time


cdef struct Chain:
    int32_t[2 * MAX_DEPTH] cities  # t0, t1, ...
    int32_t[MAX_DEPTH] cuts  # the position before each removed edge


# How a closed chain reconnects the tour. Cut r, in tour order, has endpoint 2r before it and endpoint 2r + 1 after
# it. Segment r follows cut r, so it starts at endpoint 2r + 1.
cdef struct Reconnection:
    int32_t[MAX_DEPTH] cuts  # ascending
    int32_t[MAX_DEPTH] segment_sizes
    int32_t[2 * MAX_DEPTH] links  # the endpoint to which an added edge joins each endpoint
    int32_t longest_segment  # stays in position, so that the fewest cities move
    int32_t[MAX_DEPTH] entries  # the endpoints at which the new tour enters the other segments, in order


cdef inline int32_t increment_cyclic(int32_t index, int32_t count) noexcept nogil:
    return index + 1 if index + 1 < count else 0


cdef inline int32_t decrement_cyclic(int32_t index, int32_t count) noexcept nogil:
    return (index if index else count) - 1


cdef inline void link_endpoints(Tour tour, const Chain* chain, int32_t k, Reconnection* move) noexcept nogil:
    """Set `move.cuts` and `move.links` for a chain of k removed edges."""
    cdef int32_t[2 * MAX_DEPTH] endpoints  # of each city of the chain
    cdef int32_t i, j, rank, tail, head
    cdef bint is_after_cut
    for i in range(k):
        rank = 0
        for j in range(k):
            rank += chain.cuts[j] < chain.cuts[i]
        move.cuts[rank] = chain.cuts[i]
        is_after_cut = tour.order[chain.cuts[i]] != chain.cities[2 * i]
        endpoints[2 * i] = 2 * rank + is_after_cut
        endpoints[2 * i + 1] = endpoints[2 * i] ^ 1
    for i in range(k):
        tail = endpoints[2 * i + 1]
        head = endpoints[2 * increment_cyclic(i, k)]
        move.links[tail] = head
        move.links[head] = tail


cdef inline void measure_segments(Tour tour, int32_t k, Reconnection* move) noexcept nogil:
    """Set `move.segment_sizes` and `move.longest_segment`."""
    cdef int32_t segment, last_position
    move.longest_segment = 0
    for segment in range(k):
        last_position = move.cuts[segment + 1] if segment + 1 < k else move.cuts[0] + tour.n
        move.segment_sizes[segment] = last_position - move.cuts[segment]
        if move.segment_sizes[segment] > move.segment_sizes[move.longest_segment]:
            move.longest_segment = segment


cdef inline bint trace_segments(int32_t k, Reconnection* move) noexcept nogil:
    """Set `move.entries` by following the links from the longest segment. Return whether they visit every segment."""
    cdef int32_t endpoint = move.links[2 * increment_cyclic(move.longest_segment, k)]
    cdef int32_t count = 0
    while endpoint != 2 * move.longest_segment + 1:
        move.entries[count] = endpoint
        count += 1
        if endpoint & 1:
            endpoint = move.links[increment_cyclic(endpoint, 2 * k)]
        else:
            endpoint = move.links[decrement_cyclic(endpoint, 2 * k)]
    return count == k - 1


cdef inline void rearrange_segments(Tour tour, int32_t k, const Reconnection* move) noexcept nogil:
    cdef int32_t buffer_size = 0
    cdef int32_t i, cut, size
    for i in range(k - 1):
        cut = move.entries[i] >> 1
        if move.entries[i] & 1:
            buffer_size = buffer_forward(tour, buffer_size, move.cuts[cut] + 1, move.segment_sizes[cut])
        else:
            size = move.segment_sizes[decrement_cyclic(cut, k)]
            buffer_size = buffer_backward(tour, buffer_size, move.cuts[cut], size)
    cut = increment_cyclic(move.longest_segment, k)
    write_segment(tour, get_next_position(tour, move.cuts[cut]), &tour.buffer[0], buffer_size)


cdef inline bint try_apply_chain(Tour tour, const Chain* chain, int32_t k) noexcept nogil:
    """Close a chain of k removed edges and apply it, unless that creates subtours. Return whether it was applied."""
    cdef Reconnection move
    cdef int32_t i
    link_endpoints(tour, chain, k, &move)
    measure_segments(tour, k, &move)
    if not trace_segments(k, &move):
        return False
    rearrange_segments(tour, k, &move)
    for i in range(k):
        record_edge_change(tour, chain.cities[2 * i + 1], chain.cities[2 * i], REMOVED)
        record_edge_change(tour, chain.cities[2 * i + 1], chain.cities[2 * increment_cyclic(i, k)], ADDED)
    return True


cdef inline bint has_cut(const Chain* chain, int32_t k, int32_t cut) noexcept nogil:
    cdef int32_t i
    for i in range(k):
        if chain.cuts[i] == cut:
            return True
    return False


cdef inline bint extend_chain(Tour tour, Chain* chain, int32_t k, double gain) noexcept nogil:
    """Extend a chain of k removed edges and partial `gain` in every way. Return True once a move has been applied."""
    cdef int32_t last_city = chain.cities[2 * k - 1]
    cdef int32_t successor = get_successor(tour, last_city)
    cdef int32_t predecessor = get_predecessor(tour, last_city)
    cdef const int32_t* candidates = &tour.candidates[last_city, 0]
    cdef const double* candidate_costs = &tour.candidate_costs[last_city, 0]
    cdef int32_t previous_candidate = -1  # a short candidate list repeats its last city
    cdef int32_t rank, candidate, side, cut, next_city
    cdef double gain_after_addition, gain_after_removal, closed_gain
    for rank in range(tour.candidate_count):
        gain_after_addition = gain - candidate_costs[rank]
        tour.lookup_count += 1
        candidate = candidates[rank]
        if gain_after_addition + tour.pi[chain.cities[0]] - tour.pi[candidate] <= tour.epsilon:
            continue
        if candidate == successor or candidate == previous_candidate or (candidate == predecessor and tour.symmetric):
            continue
        previous_candidate = candidate
        for side in range(count_directions(tour)):  # remove the candidate's incoming edge, then its outgoing edge
            cut = tour.position[candidate] if side else get_previous_position(tour, tour.position[candidate])
            if has_cut(chain, k, cut):
                continue
            next_city = get_city(tour, cut + side)
            chain.cities[2 * k] = candidate
            chain.cities[2 * k + 1] = next_city
            chain.cuts[k] = cut
            gain_after_removal = gain_after_addition + look_up_cost(tour, next_city, candidate)
            closed_gain = gain_after_removal - look_up_cost(tour, next_city, chain.cities[0])
            if closed_gain > tour.epsilon and try_apply_chain(tour, chain, k + 1):
                return True
            if k + 1 < MAX_DEPTH and extend_chain(tour, chain, k + 1, gain_after_removal):
                return True
    return False


cdef void descend_k_opt(Tour tour) noexcept nogil:
    """Apply improving moves at the active cities, until none is active or the tour equals the accepted tour."""
    cdef Chain chain
    cdef int32_t city, side
    while tour.active_count and tour.hash != tour.accepted_hash and not should_stop(tour.trajectory):
        city = pop_active_city(tour)
        for side in range(count_directions(tour)):  # remove the city's outgoing edge, then its incoming edge
            chain.cuts[0] = get_previous_position(tour, tour.position[city]) if side else tour.position[city]
            chain.cities[0] = get_city(tour, chain.cuts[0] + 1 - side)
            chain.cities[1] = city
            if extend_chain(tour, &chain, 1, look_up_cost(tour, city, chain.cities[0])):
                break
        charge_lookups(tour)
    clear_active_cities(tour)


def optimise_tour(Tour tour):
    """Improve `tour` until it is a local optimum or its trajectory must stop."""
    with nogil:
        descend_k_opt(tour)
