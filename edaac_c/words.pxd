# Packed bit strings: bit i is bit i % 64 of word i // 64, and the bits past the end of the string are zero.

from libc.stdint cimport int64_t, uint64_t


cdef inline int64_t count_words(int64_t bit_count) noexcept nogil:
    return (bit_count + 63) >> 6


cdef inline uint64_t make_low_mask(int64_t bit_count) noexcept nogil:
    """Return a mask of the lowest `bit_count` bits, for `bit_count` in [0, 63]."""
    return (1ULL << bit_count) - 1


cdef inline uint64_t make_last_word_mask(int64_t bit_count) noexcept nogil:
    """Return a mask of the bits that a string of `bit_count` bits uses in its last word."""
    return ~0ULL >> (-bit_count & 63)


cdef inline int64_t popcount(uint64_t word) noexcept nogil:
    # Compilers recognise this idiom, and emit one instruction where the processor has it.
    word -= (word >> 1) & 0x5555555555555555ULL
    word = (word & 0x3333333333333333ULL) + ((word >> 2) & 0x3333333333333333ULL)
    return (((word + (word >> 4)) & 0x0F0F0F0F0F0F0F0FULL) * 0x0101010101010101ULL) >> 56


cdef inline int64_t count_trailing_zeros(uint64_t word) noexcept nogil:
    return popcount(~word & (word - 1))


cdef inline bint is_all_ones(const uint64_t* words, int64_t start, int64_t stop) noexcept nogil:
    """Return whether every bit in the non-empty range [start, stop) is 1."""
    cdef int64_t word_index
    cdef uint64_t zero_mask = ~words[start >> 6] & ~make_low_mask(start & 63)
    for word_index in range((start >> 6) + 1, count_words(stop)):
        if zero_mask:
            return False
        zero_mask = ~words[word_index]
    return not (zero_mask & make_last_word_mask(stop))
