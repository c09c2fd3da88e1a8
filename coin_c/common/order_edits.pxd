# The elementary moves on an order (insertion, swap and reversal), and its canonical form.

from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memmove

from .random_streams cimport draw_integer


cdef inline int64_t find_position(const int64_t* order, int64_t item) noexcept nogil:
    cdef int64_t position = 0
    while order[position] != item:
        position += 1
    return position


cdef inline void move_item(int64_t* order, int64_t source, int64_t target) noexcept nogil:
    """Move the item at position `source` to position `target`, shifting the items between them."""
    cdef int64_t item = order[source]
    if source < target:
        memmove(order + source, order + source + 1, (target - source) * sizeof(int64_t))
    else:
        memmove(order + target + 1, order + target, (source - target) * sizeof(int64_t))
    order[target] = item


cdef inline void swap_items(int64_t* order, int64_t i, int64_t j) noexcept nogil:
    order[i], order[j] = order[j], order[i]


cdef inline void reverse_segment(int64_t* order, int64_t start, int64_t stop) noexcept nogil:
    """Reverse `order[start:stop]`."""
    cdef int64_t i
    for i in range((stop - start) // 2):
        swap_items(order, start + i, stop - 1 - i)


cdef inline void shuffle_order(int64_t* order, int64_t n, uint64_t* random_state) noexcept nogil:
    """Shuffle `order` in place (Fisher-Yates)."""
    cdef int64_t i
    for i in range(1, n):
        swap_items(order, i, draw_integer(random_state, i + 1))


cdef inline void write_canonical_order(
    const int64_t* order, int64_t n, int64_t first_item, bint symmetric, int64_t* out
) noexcept nogil:
    """Write `order` to `out`, rotated to begin with `first_item` unless that is -1.

    If `symmetric`, the remaining items are reversed where that puts the lower of their two end items first.
    """
    cdef int64_t start = 0
    cdef int64_t fixed_count = 0
    if first_item >= 0:
        start = find_position(order, first_item)
        fixed_count = 1
    memmove(out, order + start, (n - start) * sizeof(int64_t))
    memmove(out + n - start, order, start * sizeof(int64_t))
    if symmetric and n > 1 and out[fixed_count] > out[n - 1]:
        reverse_segment(out, fixed_count, n)
