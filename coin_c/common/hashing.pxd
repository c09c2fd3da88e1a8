# Zobrist hashing over edges: an order's hash is the sum of its edges' hashes, so a move updates it in constant
# time and rotation cannot change it. An order that is not cyclic is closed through a dummy item, numbered n.

from libc.stdint cimport int64_t, uint64_t

from .random_streams cimport GOLDEN_GAMMA, mix_bits


cdef inline uint64_t hash_edge(int64_t tail, int64_t head, bint symmetric) noexcept nogil:
    if symmetric and tail > head:
        tail, head = head, tail
    return mix_bits((<uint64_t>tail << 32 | <uint64_t>head) + GOLDEN_GAMMA)


cdef inline uint64_t hash_order(const int64_t* order, int64_t n, bint cyclic, bint symmetric) noexcept nogil:
    cdef int64_t i
    cdef uint64_t total
    if cyclic:
        total = hash_edge(order[n - 1], order[0], symmetric)
    else:
        total = hash_edge(order[n - 1], n, symmetric) + hash_edge(n, order[0], symmetric)
    for i in range(1, n):
        total += hash_edge(order[i - 1], order[i], symmetric)
    return total


cdef inline bint contains_hash(const uint64_t* sorted_hashes, int64_t count, uint64_t solution_hash) noexcept nogil:
    """Return whether `solution_hash` is among the first `count` of `sorted_hashes`, by branchless binary search."""
    cdef int64_t half
    if count == 0:
        return False
    while count > 1:
        half = count >> 1
        sorted_hashes += half if sorted_hashes[half] <= solution_hash else 0
        count -= half
    return sorted_hashes[0] == solution_hash
