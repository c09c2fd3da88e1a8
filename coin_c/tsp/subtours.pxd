# An *end* is a half-edge at a position p of the tour: end 2p points to the successor, and end 2p + 1 to the
# predecessor. An edge joins two ends, which are each other's *mate*.

cimport cython
from libc.stdint cimport int32_t

from .tour cimport Tour, get_next_position, get_previous_position

cdef enum:
    MAX_SUBTOURS = 30  # more subtours can rarely be merged within a finite cost limit

cdef enum:  # the side of an end
    FORWARD = 0
    BACKWARD = 1


@cython.final
cdef class Subtours:
    cdef double gain  # the tour's length minus the subtours' total length
    cdef int32_t cut_count  # equals the number of segments
    cdef int32_t[::1] cuts  # the position before each cut edge, ascending. Segment r follows cut r
    cdef int32_t[::1] new_mates  # for each end at a cut; -1 for the other ends
    cdef int32_t[::1] segment_by_position  # valid at the first and last position of each segment
    cdef int32_t[::1] subtour_by_segment
    cdef int32_t subtour_count

    cdef int32_t label_segments(self, Tour tour) noexcept nogil
    cdef bint merge_all(self, Tour tour, double max_cost) noexcept nogil
    cdef void write_to_tour(self, Tour tour) noexcept nogil
    cdef void clear_cuts(self, Tour tour) noexcept nogil


cdef inline int32_t get_end(int32_t position, int32_t side) noexcept nogil:
    return 2 * position + side


cdef inline int32_t get_end_position(int32_t end) noexcept nogil:
    return end >> 1


cdef inline bint is_backward(int32_t end) noexcept nogil:
    return end & 1


cdef inline int32_t get_end_city(Tour tour, int32_t end) noexcept nogil:
    return tour.order[get_end_position(end)]


cdef inline int32_t get_original_mate(Tour tour, int32_t end) noexcept nogil:
    """Return the mate of `end` in the uncut tour."""
    if is_backward(end):
        return get_end(get_previous_position(tour, get_end_position(end)), FORWARD)
    return get_end(get_next_position(tour, get_end_position(end)), BACKWARD)


cdef inline int32_t get_mate(Subtours subtours, Tour tour, int32_t end) noexcept nogil:
    """Return the mate of `end` in the subtours."""
    return subtours.new_mates[end] if subtours.new_mates[end] >= 0 else get_original_mate(tour, end)


cdef inline int32_t get_subtour(Subtours subtours, int32_t position) noexcept nogil:
    """Return the subtour that contained `position` at the last call of `label_segments`, by binary search."""
    cdef const int32_t* cuts = &subtours.cuts[0]
    cdef int32_t segment = 0
    cdef int32_t range_size = subtours.cut_count
    cdef int32_t half
    while range_size > 1:
        half = range_size >> 1
        segment += half if cuts[segment + half] < position else 0
        range_size -= half
    if cuts[segment] >= position:  # the last segment wraps around
        segment = subtours.cut_count - 1
    return subtours.subtour_by_segment[segment]


cdef inline void cut_edge(Subtours subtours, Tour tour, int32_t end) noexcept nogil:
    """Cut the edge at `end`. The caller must then pass both its ends to `join_ends`."""
    if subtours.new_mates[end] >= 0:  # this position already has a cut
        return
    cdef int32_t position = get_end_position(end)
    cdef int32_t i = subtours.cut_count
    if is_backward(end):
        position = get_previous_position(tour, position)
    while i and subtours.cuts[i - 1] > position:
        subtours.cuts[i] = subtours.cuts[i - 1]
        i -= 1
    subtours.cuts[i] = position
    subtours.cut_count += 1


cdef inline void join_ends(Subtours subtours, int32_t end, int32_t mate) noexcept nogil:
    subtours.new_mates[end] = mate
    subtours.new_mates[mate] = end
