# Selection of the k lowest scores from a stream, by insertion sort.

from libc.stdint cimport int32_t


cdef inline void insert_top_k(int32_t item, double score, int32_t* items, double* scores, int32_t count) noexcept nogil:
    """Insert `item` if `score` is among the `count` lowest `scores`, which ascend. A tie favours the earlier item."""
    cdef int32_t rank = count - 1
    if score < scores[rank]:
        while rank and score < scores[rank - 1]:
            items[rank] = items[rank - 1]
            scores[rank] = scores[rank - 1]
            rank -= 1
        items[rank] = item
        scores[rank] = score
