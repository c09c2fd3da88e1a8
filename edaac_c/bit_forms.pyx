"""Conversions between the representations of a bit string: packed words, switches and Boolean masks.

Switches are the ascending positions where a bit differs from the previous one; the bit before the first is 0. In a
batch they are padded with n to an even count, so that each pair delimits a run of ones, which may be empty.

The canonical form of a string is the bytes of its switches if they are fewer than its words, and otherwise the bytes
of its words.
"""

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memset

import numpy as np

from .random_streams cimport mix_bits
from .words cimport count_trailing_zeros, count_words, make_last_word_mask, make_low_mask, popcount


cdef void write_words(const int64_t* switches, int64_t switch_count, int64_t n, uint64_t* words) noexcept nogil:
    cdef int64_t word_count = count_words(n)
    cdef uint64_t carry_mask = 0  # all ones if the previous word ends with a 1
    cdef int64_t index
    memset(words, 0, word_count * sizeof(uint64_t))
    for index in range(switch_count):  # each switch flips the rest of its word
        words[switches[index] >> 6] ^= ~make_low_mask(switches[index] & 63)
    for index in range(word_count):  # and every later word
        words[index] ^= carry_mask
        carry_mask = 0 - (words[index] >> 63)
    words[word_count - 1] &= make_last_word_mask(n)


cdef int64_t write_switches(const uint64_t* words, int64_t n, int64_t* switches, int64_t capacity) noexcept nogil:
    """Write the switches of `words`, unless `switches` is NULL. Return their count, or `capacity` if that is less."""
    cdef int64_t word_count = count_words(n)
    cdef int64_t switch_count = 0
    cdef uint64_t previous_bit = 0
    cdef uint64_t switch_mask
    cdef int64_t word_index
    for word_index in range(word_count):
        switch_mask = words[word_index] ^ (words[word_index] << 1 | previous_bit)
        previous_bit = words[word_index] >> 63
        if word_index == word_count - 1:
            switch_mask &= make_last_word_mask(n)
        if switch_count + popcount(switch_mask) > capacity:
            return capacity
        if switches == NULL:
            switch_count += popcount(switch_mask)
            continue
        while switch_mask:
            switches[switch_count] = 64 * word_index + count_trailing_zeros(switch_mask)
            switch_mask &= switch_mask - 1
            switch_count += 1
    return switch_count


cdef inline int64_t count_switches(const uint64_t* words, int64_t n, int64_t max_count) noexcept nogil:
    return write_switches(words, n, NULL, max_count)


cdef bytes build_switch_bytes(const uint64_t* words, int64_t n, int64_t switch_count):
    cdef bytes data = PyBytes_FromStringAndSize(NULL, switch_count * sizeof(int64_t))
    write_switches(words, n, <int64_t*>PyBytes_AS_STRING(data), switch_count)
    return data


def pack_switches(const int64_t[::1] switches, int64_t n, uint64_t[::1] words):
    """Write the n-bit string that has these `switches` to `words`."""
    write_words(&switches[0] if switches.shape[0] else NULL, switches.shape[0], n, &words[0])


def find_switches(const uint64_t[::1] words, int64_t n):
    """Return the switches of a packed string, as the bytes of an int64 array."""
    return build_switch_bytes(&words[0], n, count_switches(&words[0], n, n))


def canonicalise_switches(const int64_t[:, ::1] rows, int64_t n):
    """Return the canonical form of each row of padded switches."""
    cdef list canonical_forms = []
    cdef int64_t word_count = count_words(n)
    cdef int64_t row, switch_count
    for row in range(rows.shape[0]):
        switch_count = 0
        while switch_count < rows.shape[1] and rows[row, switch_count] < n:
            switch_count += 1
        if switch_count < word_count:
            data = PyBytes_FromStringAndSize(<const char*>&rows[row, 0], switch_count * sizeof(int64_t))
        else:
            data = PyBytes_FromStringAndSize(NULL, word_count * sizeof(uint64_t))
            write_words(&rows[row, 0], switch_count, n, <uint64_t*>PyBytes_AS_STRING(data))
        canonical_forms.append(data)
    return canonical_forms


def canonicalise_words(const uint64_t[:, ::1] rows, int64_t n):
    """Return the canonical form of each row of words."""
    cdef list canonical_forms = []
    cdef int64_t word_count = count_words(n)
    cdef int64_t row, switch_count
    for row in range(rows.shape[0]):
        switch_count = count_switches(&rows[row, 0], n, word_count)
        if switch_count < word_count:
            data = build_switch_bytes(&rows[row, 0], n, switch_count)
        else:
            data = PyBytes_FromStringAndSize(<const char*>&rows[row, 0], word_count * sizeof(uint64_t))
        canonical_forms.append(data)
    return canonical_forms


def flip_intervals(
    const int64_t[::1] switches, const int64_t[:, ::1] intervals, int64_t n, int64_t[:, ::1] rows
):
    """Write to each row the string `switches` with the matching interval [start, stop) flipped, padded with n.

    `rows` must have at least `len(switches) + 2` columns.
    """
    cdef int64_t switch_count = switches.shape[0]
    cdef int64_t row, side, boundary, boundary_count, read_index, write_index
    with nogil:
        for row in range(rows.shape[0]):
            read_index = 0
            write_index = 0
            boundary_count = 2 if intervals[row, 0] < intervals[row, 1] else 0
            for side in range(boundary_count):
                boundary = intervals[row, side]
                while read_index < switch_count and switches[read_index] < boundary:
                    rows[row, write_index] = switches[read_index]
                    read_index += 1
                    write_index += 1
                if read_index < switch_count and switches[read_index] == boundary:  # two switches cancel
                    read_index += 1
                else:
                    rows[row, write_index] = boundary
                    write_index += 1
            while write_index < rows.shape[1]:
                rows[row, write_index] = switches[read_index] if read_index < switch_count else n
                read_index += 1
                write_index += 1


cdef inline uint64_t pack_word(const uint8_t* mask, int64_t word_index, int64_t n) noexcept nogil:
    """Return word `word_index` of the packed form of the n Booleans in `mask`."""
    cdef int64_t start = 64 * word_index
    cdef uint64_t word = 0
    cdef int64_t i
    for i in range(min(64, n - start)):
        word |= <uint64_t>mask[start + i] << i
    return word


def pack_masks(masks):
    """Return a row of words for each row of the Boolean array `masks`."""
    cdef const uint8_t[:, ::1] bits = np.ascontiguousarray(masks).view(np.uint8)
    cdef int64_t n = bits.shape[1]
    cdef uint64_t[:, ::1] words = np.empty((bits.shape[0], count_words(n)), np.uint64)
    cdef int64_t row, word_index
    for row in range(words.shape[0]):
        for word_index in range(words.shape[1]):
            words[row, word_index] = pack_word(&bits[row, 0], word_index, n)
    return words.base


def hash_masks(const uint8_t[:, ::1] masks):
    """Return a 64-bit hash of each row of Booleans. Checkpoints store these hashes, so they must not change."""
    cdef uint64_t[::1] row_hashes = np.ones(masks.shape[0], np.uint64)
    cdef int64_t n = masks.shape[1]
    cdef int64_t row, word_index
    cdef uint64_t word
    for row in range(masks.shape[0]):
        for word_index in range(count_words(n)):
            word = pack_word(&masks[row, 0], word_index, n)
            row_hashes[row] = mix_bits(row_hashes[row] ^ word) + 0x9E3779B97F4A7C15ULL  # SplitMix64's increment
    return row_hashes.base


def unpack_bytes(bytes words, int64_t n):
    """Return the first n bits of `words`, one byte per bit."""
    cdef bytearray mask = bytearray(n)
    cdef const uint8_t* packed_bytes = words
    cdef char* mask_bytes = mask
    cdef int64_t i
    for i in range(n):
        mask_bytes[i] = (packed_bytes[i >> 3] >> (i & 7)) & 1
    return mask
