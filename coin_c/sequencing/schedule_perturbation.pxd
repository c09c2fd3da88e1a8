from libc.stdint cimport int64_t

from .schedule_moves cimport MoveApplier


cdef void perturb_schedule(MoveApplier applier, const double[:, ::1] matrix) noexcept nogil
cdef void apply_crossover(MoveApplier applier, const int64_t* donor) noexcept nogil
