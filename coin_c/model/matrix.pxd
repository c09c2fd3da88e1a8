# Operations on one row of COIN's matrix H (Waiyapara and Chongstitvatana). `diagonal` is the column that stays zero
# in an edge matrix, and -1 in a position matrix.

from libc.stdint cimport int64_t, uint64_t

from .random_streams cimport draw_uniform

cdef extern from *:
    const double FLOOR_MASS "0.1"  # no entry falls below this fraction of its initial value
    const double EXCESS_MASS "0.9"  # the rest of a row's probability

cdef enum:
    ROULETTE_BLOCK_SIZE = 8  # columns that roulette-wheel selection skips at once


cdef inline double sum_row(const double* row, int64_t width) noexcept nogil:
    cdef double[4] partial_sums = [0, 0, 0, 0]  # four chains of additions hide each other's latency
    cdef int64_t i, lane
    for i in range(width >> 2):
        for lane in range(4):
            partial_sums[lane] += row[4 * i + lane]
    for i in range(width & ~3, width):
        partial_sums[0] += row[i]
    return (partial_sums[0] + partial_sums[1]) + (partial_sums[2] + partial_sums[3])


cdef inline int64_t count_choices(int64_t width, int64_t diagonal) noexcept nogil:
    """Return the number of columns that can be drawn from a row."""
    return width - 1 if diagonal >= 0 else width


cdef inline void clip_and_normalise_row(double* row, int64_t width, int64_t diagonal) noexcept nogil:
    """Clip the entries to the floor, then scale their excess over it so that the row sums to 1."""
    cdef int64_t i
    cdef int64_t choice_count = count_choices(width, diagonal)
    cdef double floor = FLOOR_MASS / choice_count
    cdef double excess
    for i in range(width):
        excess = row[i] - floor
        row[i] = excess if excess > 0 else 0
    if diagonal >= 0:
        row[diagonal] = 0

    cdef double total_excess = sum_row(row, width)
    cdef double scale = EXCESS_MASS / total_excess if total_excess > 0 else 0
    cdef double base = floor if total_excess > 0 else 1.0 / choice_count
    for i in range(width):
        row[i] = base + row[i] * scale
    if diagonal >= 0:
        row[diagonal] = 0


cdef inline int64_t draw_roulette_index(const double* row, int64_t width, uint64_t* random_state) noexcept nogil:
    """Draw a column by roulette-wheel selection from `row`, which sums to 1."""
    cdef double remainder = draw_uniform(random_state)
    cdef double block_sum
    cdef int64_t column = 0
    while column + ROULETTE_BLOCK_SIZE < width:
        block_sum = sum_row(row + column, ROULETTE_BLOCK_SIZE)
        if remainder < block_sum:
            break
        remainder -= block_sum
        column += ROULETTE_BLOCK_SIZE
    while column + 1 < width and remainder >= row[column]:
        remainder -= row[column]
        column += 1
    return column
