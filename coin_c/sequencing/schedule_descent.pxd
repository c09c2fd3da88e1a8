from libc.stdint cimport int32_t

from .schedule_moves cimport MoveApplier


cdef void run_descent(MoveApplier applier, const int32_t[:, ::1] candidates) noexcept nogil
