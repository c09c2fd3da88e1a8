"""The EDAAC paper's OneMax, Royal Road and Trap, and the Hamming distance, evaluated on whole runs or whole words."""

cimport cython
from libc.stdint cimport int64_t, uint64_t

from .simd cimport avx2_void, use_avx2
from .words cimport count_words, is_all_ones, make_low_mask, popcount


@cython.final
cdef class Formula:
    """An objective that is linear in the Hamming distance to a reference string and in the number of full blocks.

    Its value is `constant + distance_weight * distance + block_weight * full_block_count`. A full block is an
    aligned block of `block_size` bits that are all 1.
    """

    cdef readonly int64_t constant, distance_weight, block_weight, block_size

    def __init__(self, constant=0, distance_weight=0, block_weight=0, block_size=1):
        self.constant = constant
        self.distance_weight = distance_weight
        self.block_weight = block_weight
        self.block_size = block_size

    def __reduce__(self):
        return Formula, self.get_parameters()

    def get_parameters(self):
        """Return the arguments of the constructor."""
        return self.constant, self.distance_weight, self.block_weight, self.block_size


cdef inline int64_t apply_formula(Formula formula, int64_t distance, int64_t full_block_count) noexcept nogil:
    return formula.constant + formula.distance_weight * distance + formula.block_weight * full_block_count


cdef struct ReferenceCursor:
    # The reference string, as switches or as words, with a forward-only cursor into its switches.
    const int64_t* data
    int64_t size
    const int64_t* ones_before_word  # prefix sums of the words' popcounts; NULL if `data` holds switches
    int64_t switch_index
    int64_t signed_switch_sum  # of the switches before `switch_index`: ends of runs of ones minus their starts


cdef inline int64_t count_ones_before(ReferenceCursor* cursor, int64_t position) noexcept nogil:
    """Return the number of ones of the reference before `position`, which must not decrease between calls."""
    cdef const int64_t* data = cursor.data
    cdef int64_t word_index = position >> 6
    if cursor.ones_before_word != NULL:
        if position & 63 == 0:  # `word_index` may be past the last word
            return cursor.ones_before_word[word_index]
        return cursor.ones_before_word[word_index] + popcount(data[word_index] & make_low_mask(position & 63))
    while cursor.switch_index < cursor.size and data[cursor.switch_index] < position:
        if cursor.switch_index & 1:
            cursor.signed_switch_sum += data[cursor.switch_index]
        else:
            cursor.signed_switch_sum -= data[cursor.switch_index]
        cursor.switch_index += 1
    if cursor.switch_index & 1:  # `position` is in a run of ones
        return cursor.signed_switch_sum + position
    return cursor.signed_switch_sum


cdef inline int64_t evaluate_switch_row(
    Formula formula, const int64_t* switches, int64_t switch_count, ReferenceCursor* cursor, int64_t n
) noexcept nogil:
    cdef int64_t distance = 0
    cdef int64_t full_block_count = 0
    cdef int64_t run_index, start, stop, ones_before_start, common_ones, first_block
    cursor.switch_index = 0
    cursor.signed_switch_sum = 0
    for run_index in range(switch_count // 2):
        start = switches[2 * run_index]
        stop = switches[2 * run_index + 1]
        if start == n:
            break
        ones_before_start = count_ones_before(cursor, start)
        common_ones = count_ones_before(cursor, stop) - ones_before_start
        distance += stop - start - 2 * common_ones
        if formula.block_weight:
            first_block = (start + formula.block_size - 1) // formula.block_size
            full_block_count += max(0, stop // formula.block_size - first_block)
    distance += count_ones_before(cursor, n)
    return apply_formula(formula, distance, full_block_count)


def evaluate_switches(
    const int64_t[:, ::1] rows,
    int64_t n,
    Formula formula,
    const int64_t[::1] reference,
    const int64_t[::1] ones_before_word,
    int64_t[::1] values,
):
    """Write the value of each row of switches to `values`.

    `reference` holds switches if `ones_before_word` is empty. Otherwise it holds words, and `ones_before_word` holds
    the prefix sums of their popcounts.
    """
    cdef ReferenceCursor cursor
    cdef int64_t row
    cursor.size = reference.shape[0]
    cursor.data = &reference[0] if cursor.size else NULL
    cursor.ones_before_word = &ones_before_word[0] if ones_before_word.shape[0] else NULL
    with nogil:
        for row in range(rows.shape[0]):
            values[row] = evaluate_switch_row(formula, &rows[row, 0], rows.shape[1], &cursor, n)


cdef inline void evaluate_word_row(
    Formula formula, const uint64_t* words, const uint64_t* reference, int64_t n, int64_t* value
) noexcept nogil:
    cdef int64_t distance = 0
    cdef int64_t full_block_count = 0
    cdef int64_t word_index, block_index, block_start
    for word_index in range(count_words(n)):
        distance += popcount(words[word_index] ^ reference[word_index])
    if formula.block_weight:
        for block_index in range(n // formula.block_size):
            block_start = block_index * formula.block_size
            full_block_count += is_all_ones(words, block_start, block_start + formula.block_size)
    value[0] = apply_formula(formula, distance, full_block_count)


cdef inline avx2_void evaluate_word_row_avx2(
    Formula formula, const uint64_t* words, const uint64_t* reference, int64_t n, int64_t* value
) noexcept nogil:
    evaluate_word_row(formula, words, reference, n, value)


def evaluate_words(
    const uint64_t[:, ::1] rows,
    int64_t n,
    Formula formula,
    const uint64_t[::1] reference,
    int64_t[::1] values,
):
    """Write the value of each row of words to `values`. `reference` holds words too."""
    cdef bint has_avx2 = use_avx2()
    cdef int64_t row
    with nogil:
        for row in range(rows.shape[0]):
            if has_avx2:
                evaluate_word_row_avx2(formula, &rows[row, 0], &reference[0], n, &values[row])
            else:
                evaluate_word_row(formula, &rows[row, 0], &reference[0], n, &values[row])
