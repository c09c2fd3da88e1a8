"""Calls to an objective that is compiled to machine code."""

from libc.stdint cimport int64_t, uint8_t, uintptr_t

from .cancellation cimport CancellationFlag

ctypedef double (*Objective)(const void*, int64_t) noexcept nogil


def call_on_rows(
    uintptr_t address, const uint8_t[:, ::1] rows, int64_t n, double[::1] out, const uint8_t[::1] cancellation_flag
):
    """Call the function at `address` on each row, which holds the bytes of `n` items, and write its value to `out`.

    Returns the number of rows evaluated, which is less than `len(rows)` if `cancellation_flag` was set.
    """
    cdef Objective objective = <Objective>address
    cdef CancellationFlag* is_cancelled = <CancellationFlag*>&cancellation_flag[0]
    cdef int64_t row = 0
    with nogil:
        while row < rows.shape[0] and not is_cancelled[0]:
            out[row] = objective(&rows[row, 0], n)
            row += 1
    return row
