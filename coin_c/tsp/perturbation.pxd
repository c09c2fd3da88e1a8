cimport cython
from libc.stdint cimport int32_t

from .tour cimport Tour


@cython.final
cdef class Perturbation:
    cdef const int32_t[:, ::1] candidates
    cdef const double[:, ::1] matrix  # COIN's matrix: the probability of each candidate

    cpdef void resample_segment(self, Tour tour) noexcept nogil
    cpdef void apply_double_bridge(self, Tour tour) noexcept nogil
