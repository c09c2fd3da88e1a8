# The orders that a search has evaluated recently, by their hashes.
#
# The table `seen` is direct-mapped: the low bits of a hash select a slot, which stores its top 16 bits as a tag. The
# orders of the batch being drawn are in a separate, exact set, so that drawing a batch does not modify `seen`.

from libc.stdint cimport int32_t, int64_t, uint16_t, uint64_t

from .hashing cimport hash_edge, hash_order
from .move_sampler cimport MoveSampler
from .segments cimport Move, Segment, get_last_item_after, get_segment_length, get_segment_start, is_reversed

cdef enum:  # the rows of `prefix_hashes`
    FORWARD, BACKWARD


cdef inline uint64_t hash_solution(MoveSampler sampler, const int64_t* order) noexcept nogil:
    return hash_order(order, sampler.n, sampler.cyclic, sampler.symmetric)


cdef inline void write_prefix_hashes(MoveSampler sampler) noexcept nogil:
    """Sum the hashes of the current order's edges up to each position, in both directions."""
    cdef uint64_t forward_sum = 0
    cdef uint64_t backward_sum = 0
    cdef int32_t i
    for i in range(1, sampler.n):
        forward_sum += hash_edge(sampler.order[i - 1], sampler.order[i], sampler.symmetric)
        if sampler.symmetric:
            backward_sum = forward_sum
        else:
            backward_sum += hash_edge(sampler.order[i], sampler.order[i - 1], False)
        sampler.prefix_hashes[<int>FORWARD, i] = forward_sum
        sampler.prefix_hashes[<int>BACKWARD, i] = backward_sum


cdef inline uint64_t hash_appended_segment(MoveSampler sampler, Segment segment, int64_t* last_item) noexcept nogil:
    """Return what `segment` adds to the hash of an order that so far ends with `last_item`, and update that item."""
    cdef int direction = BACKWARD if is_reversed(segment) else FORWARD
    cdef const uint64_t* prefix_hashes = &sampler.prefix_hashes[direction, get_segment_start(segment)]
    cdef uint64_t joining_hash = hash_edge(last_item[0], sampler.order[segment.first], sampler.symmetric)
    last_item[0] = sampler.order[segment.last]
    return joining_hash + prefix_hashes[get_segment_length(segment) - 1] - prefix_hashes[0]


cdef inline uint64_t hash_moved_order(MoveSampler sampler, const Move* move) noexcept nogil:
    """Return the hash of the current order after `move`, in constant time. Requires `write_prefix_hashes`."""
    cdef int32_t n = sampler.n
    cdef int32_t index
    cdef int64_t last_item = get_last_item_after(&sampler.order[0], n, move)
    cdef uint64_t total = 0
    if not sampler.cyclic:
        total = hash_edge(last_item, n, sampler.symmetric)
        last_item = n
    if move.start:
        total += hash_appended_segment(sampler, Segment(0, move.start - 1), &last_item)
    for index in range(move.segment_count):
        total += hash_appended_segment(sampler, move.segments[index], &last_item)
    if move.stop < n:
        total += hash_appended_segment(sampler, Segment(move.stop, n - 1), &last_item)
    return total


cdef inline uint16_t get_tag(uint64_t solution_hash) noexcept nogil:
    return (solution_hash >> 48) or 1  # 0 marks an empty slot


cdef inline void mark_hash_seen(MoveSampler sampler, uint64_t solution_hash) noexcept nogil:
    sampler.seen[solution_hash & (sampler.seen.shape[0] - 1)] = get_tag(solution_hash)


cdef inline bint was_seen(MoveSampler sampler, uint64_t solution_hash) noexcept nogil:
    return sampler.seen[solution_hash & (sampler.seen.shape[0] - 1)] == get_tag(solution_hash)


cdef inline uint64_t* find_batch_slot(MoveSampler sampler, uint64_t solution_hash) noexcept nogil:
    """Return the slot of `batch_hashes` that holds `solution_hash`, or else the empty one for it (linear probing)."""
    cdef uint64_t mask = sampler.batch_hashes.shape[0] - 1
    cdef uint64_t slot = solution_hash & mask
    while sampler.batch_hashes[slot] and sampler.batch_hashes[slot] != solution_hash:
        slot = (slot + 1) & mask
    return &sampler.batch_hashes[slot]


cdef inline void add_to_batch(MoveSampler sampler, uint64_t solution_hash) noexcept nogil:
    find_batch_slot(sampler, solution_hash)[0] = solution_hash


cdef inline bint is_new_hash(MoveSampler sampler, uint64_t solution_hash) noexcept nogil:
    """Return whether the order is neither recent nor in the batch being drawn."""
    return not (was_seen(sampler, solution_hash) or find_batch_slot(sampler, solution_hash)[0])
