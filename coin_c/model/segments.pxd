# A move as a rearrangement of segments, as in k-opt. One representation serves reversals, insertions, exchanges and
# swaps, and also the difference between any two similar orders.

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy

cdef enum:
    MAX_SEGMENTS = 32

cdef struct Segment:
    int32_t first, last  # positions before the move, inclusive; `first > last` if the move reverses the segment

cdef struct Move:
    int32_t start, stop  # the segments fill positions start..stop-1, and all other items stay
    int32_t segment_count
    Segment[MAX_SEGMENTS] segments


cdef inline bint is_reversed(Segment segment) noexcept nogil:
    return segment.first > segment.last


cdef inline int32_t get_segment_start(Segment segment) noexcept nogil:
    return min(segment.first, segment.last)


cdef inline int32_t get_segment_stop(Segment segment) noexcept nogil:
    return max(segment.first, segment.last) + 1


cdef inline int32_t get_segment_length(Segment segment) noexcept nogil:
    return get_segment_stop(segment) - get_segment_start(segment)


cdef inline void begin_move(Move* move, int32_t start, int32_t stop) noexcept nogil:
    move.start = start
    move.stop = stop
    move.segment_count = 0


cdef inline void append_segment(Move* move, int32_t first, int32_t last) noexcept nogil:
    move.segments[move.segment_count].first = first
    move.segments[move.segment_count].last = last
    move.segment_count += 1


cdef inline int64_t get_first_item_after(const int64_t* order, const Move* move) noexcept nogil:
    """Return the item that `order` begins with after `move`."""
    return order[0 if move.start else move.segments[0].first]


cdef inline int64_t get_last_item_after(const int64_t* order, int32_t n, const Move* move) noexcept nogil:
    """Return the item that `order` ends with after `move`."""
    return order[n - 1 if move.stop < n else move.segments[move.segment_count - 1].last]


cdef inline void write_moved_order(const int64_t* order, int32_t n, const Move* move, int64_t* out) noexcept nogil:
    """Write to `out` the result of applying `move` to `order`."""
    cdef int32_t index, offset, length
    cdef int32_t position = move.start
    cdef Segment segment
    memcpy(out, order, n * sizeof(int64_t))
    for index in range(move.segment_count):
        segment = move.segments[index]
        length = get_segment_length(segment)
        if is_reversed(segment):
            for offset in range(length):
                out[position + offset] = order[segment.first - offset]
        else:
            memcpy(out + position, order + segment.first, length * sizeof(int64_t))
        position += length


cdef inline void write_positions(const int64_t* order, int32_t start, int32_t stop, int32_t* positions) noexcept nogil:
    """Set `positions[item]` for the items in `order[start:stop]`."""
    cdef int32_t position
    for position in range(start, stop):
        positions[order[position]] = position


cdef inline bint find_move(const int32_t* positions, const int64_t* target, int32_t n, Move* move) noexcept nogil:
    """Write the move that turns the order with these `positions` into `target`.

    Returns False if the orders are equal, or differ by more than MAX_SEGMENTS segments.
    """
    cdef int32_t start = 0
    cdef int32_t stop = n
    cdef int32_t first, last
    while start < n and positions[target[start]] == start:
        start += 1
    while stop > start and positions[target[stop - 1]] == stop - 1:
        stop -= 1
    begin_move(move, start, stop)
    while start < stop:
        if move.segment_count == MAX_SEGMENTS:
            return False
        first = positions[target[start]]
        last = first
        start += 1
        while start < stop and (positions[target[start]] == last + 1 or positions[target[start]] == last - 1):
            last = positions[target[start]]
            start += 1
        append_segment(move, first, last)
    return move.segment_count > 0


cdef inline bint transfer_move(
    const Move* move, const int64_t* source, const int32_t* positions, int32_t n, Move* out
) noexcept nogil:
    """Translate `move`, which applies to `source`, into the same move on the order with these `positions`.

    Returns False unless the edges that it cuts occur there in the same sequence, or in its mirror image.
    """
    cdef int32_t index, start, first, last
    cdef int32_t first_moved = positions[source[move.start]]
    cdef int32_t last_moved = positions[source[move.stop - 1]]
    cdef bint is_mirrored = first_moved >= last_moved
    cdef int32_t step = -1 if is_mirrored else 1
    cdef Segment segment
    if move.stop < n and positions[source[move.stop]] != last_moved + step:
        return False
    begin_move(out, min(first_moved, last_moved), max(first_moved, last_moved) + 1)
    for index in range(move.segment_count):
        segment = move.segments[move.segment_count - 1 - index if is_mirrored else index]
        start = get_segment_start(segment)
        if start and positions[source[start - 1]] != positions[source[start]] - step:
            return False
        if (positions[source[get_segment_stop(segment) - 1]] - positions[source[start]]) * step < 0:
            return False
        first = positions[source[segment.first]]
        last = positions[source[segment.last]]
        if is_mirrored:
            first, last = last, first
        append_segment(out, first, last)
    return True
