"""Perturbations of a tour: resampling a segment from COIN's matrix, and the double bridge of Martin, Otto and Felten.

Both activate the cities whose edges they change.
"""

from .random_streams cimport draw_uniform
from .tour cimport (
    ADDED,
    REMOVED,
    buffer_forward,
    draw_index,
    get_city,
    get_next_position,
    get_offset,
    get_previous_position,
    record_edge_change,
    wrap_position,
    write_segment,
)

cdef enum:
    MAX_RESAMPLED_SIZE = 16  # cities
    MAX_BRIDGED_SIZE = 200  # cities between consecutive cuts of a double bridge


cdef struct Resampling:  # a partial shuffle of one segment
    int32_t start, size
    int32_t[MAX_RESAMPLED_SIZE] cities  # the drawn cities, followed by the remaining cities
    int32_t[MAX_RESAMPLED_SIZE] indices  # the index in `cities` of the tour's city at each offset from `start`


cdef class Perturbation:
    def __init__(self, candidates, matrix):
        self.candidates = candidates
        self.matrix = matrix

    cpdef void resample_segment(self, Tour tour) noexcept nogil:
        """Reorder a random segment, drawing each city from its predecessor's row of the matrix."""
        cdef int32_t size = 2 + draw_index(tour, min(MAX_RESAMPLED_SIZE - 1, tour.n - 2))
        cdef int32_t start = draw_index(tour, tour.n)
        cdef int32_t previous_city = tour.order[get_previous_position(tour, start)]
        cdef int32_t[MAX_RESAMPLED_SIZE] original_cities
        cdef Resampling segment
        cdef int32_t i
        segment.start = start
        segment.size = size
        for i in range(size):
            original_cities[i] = get_city(tour, start + i)
            segment.cities[i] = original_cities[i]
            segment.indices[i] = i
        for i in range(size):
            swap_cities(tour, &segment, i, draw_remaining_index(self, tour, &segment, i, previous_city))
            previous_city = segment.cities[i]
        record_absent_edges(tour, start, segment.cities, size, ADDED)
        write_segment(tour, start, segment.cities, size)
        record_absent_edges(tour, start, original_cities, size, REMOVED)

    cpdef void apply_double_bridge(self, Tour tour) noexcept nogil:
        """Reorder four random segments A B C D to A D C B, which no sequential move reverses."""
        cdef int32_t[4] cuts, sizes  # segment i follows position cuts[i]
        cdef int32_t longest_segment = 0  # stays in position
        cdef int32_t buffer_size = 0
        cdef int32_t i, segment
        if not draw_bridge_cuts(tour, cuts):
            return
        for i in range(4):
            sizes[i] = get_offset(tour, cuts[i], cuts[(i + 1) % 4])
            if sizes[i] > sizes[longest_segment]:
                longest_segment = i
            record_edge_change(tour, tour.order[cuts[i]], get_city(tour, cuts[i] + 1), REMOVED)
            record_edge_change(tour, tour.order[cuts[i]], get_city(tour, cuts[(i + 2) % 4] + 1), ADDED)
        for i in range(3, 0, -1):
            segment = (longest_segment + i) % 4
            buffer_size = buffer_forward(tour, buffer_size, cuts[segment] + 1, sizes[segment])
        write_segment(tour, get_next_position(tour, cuts[(longest_segment + 1) % 4]), &tour.buffer[0], buffer_size)


cdef inline int32_t draw_remaining_index(
    Perturbation perturbation, Tour tour, const Resampling* segment, int32_t drawn_count, int32_t previous_city
) noexcept nogil:
    """Return the index in `segment.cities` of the city to follow `previous_city`.

    It is drawn from that city's remaining candidates by weighted reservoir sampling, or uniformly if none remains.
    """
    cdef int32_t index = drawn_count + draw_index(tour, segment.size - drawn_count)
    cdef double total_weight = 0
    cdef double weight
    cdef int32_t rank, offset
    for rank in range(perturbation.candidates.shape[1]):
        offset = get_offset(tour, segment.start, tour.position[perturbation.candidates[previous_city, rank]])
        if offset < segment.size and segment.indices[offset] >= drawn_count:
            weight = perturbation.matrix[previous_city, rank]
            total_weight += weight
            if draw_uniform(&tour.trajectory.random) * total_weight <= weight:
                index = segment.indices[offset]
    return index


cdef inline void swap_cities(Tour tour, Resampling* segment, int32_t i, int32_t j) noexcept nogil:
    segment.cities[i], segment.cities[j] = segment.cities[j], segment.cities[i]
    segment.indices[get_offset(tour, segment.start, tour.position[segment.cities[i]])] = i
    segment.indices[get_offset(tour, segment.start, tour.position[segment.cities[j]])] = j


cdef inline bint draw_bridge_cuts(Tour tour, int32_t* cuts) noexcept nogil:
    """Write four nearby random positions to `cuts` in ascending order. Return whether they are distinct."""
    cdef int32_t position = draw_index(tour, tour.n)
    cdef int32_t max_gap = 1 + draw_index(tour, min(<int32_t>MAX_BRIDGED_SIZE, tour.n // 2))
    cdef int32_t i, j
    for i in range(4):
        cuts[i] = position
        position = wrap_position(tour, position + 1 + draw_index(tour, max_gap))
        j = i
        while j and cuts[j] < cuts[j - 1]:
            cuts[j], cuts[j - 1] = cuts[j - 1], cuts[j]
            j -= 1
    return cuts[0] != cuts[1] and cuts[1] != cuts[2] and cuts[2] != cuts[3]


cdef inline void record_absent_edges(
    Tour tour, int32_t start, const int32_t* cities, int32_t size, int32_t sign
) noexcept nogil:
    """Record a change of `sign` for each edge that the tour lacks and would have with `cities` at `start`."""
    cdef int32_t previous_city = tour.order[get_previous_position(tour, start)]
    cdef int32_t i, city
    for i in range(size + 1):
        city = cities[i] if i < size else get_city(tour, start + size)
        if not has_edge(tour, previous_city, city):
            record_edge_change(tour, previous_city, city, sign)
        previous_city = city


cdef inline bint has_edge(Tour tour, int32_t tail, int32_t head) noexcept nogil:
    cdef int32_t offset = get_offset(tour, tour.position[tail], tour.position[head])
    return offset == 1 or (tour.symmetric and offset == tour.n - 1)
