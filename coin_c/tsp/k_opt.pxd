from .tour cimport Tour


cdef void descend_k_opt(Tour tour) noexcept nogil
