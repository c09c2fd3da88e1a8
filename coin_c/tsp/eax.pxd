cimport cython
from libc.stdint cimport int32_t, uint8_t

from .subtours cimport Subtours
from .tour cimport Tour


@cython.final
cdef class EdgeAssemblyCrossover:
    cdef Subtours child
    cdef int32_t[::1] start_cities  # the tail of each edge that the tour has and the donor lacks
    cdef int32_t[::1] trail  # the alternating walk: even steps follow the tour's edges, and odd steps the donor's
    cdef int32_t[::1] departure_steps  # at 2 * city + parity: the step at which the trail left the city, or -1
    cdef uint8_t[::1] used_edges  # for each city, a bit for each of its four edges that the trail has traversed
    cdef int32_t[::1] cycle_cities  # all AB-cycles, concatenated. Each starts with an edge of the tour
    cdef int32_t[::1] cycle_starts  # indices into `cycle_cities`
    cdef int32_t cycle_count

    cdef void trace_cycles(self, Tour tour, Tour donor, int32_t max_cycles) noexcept nogil
    cdef bint apply_cycle(self, Tour tour, int32_t cycle) noexcept nogil
    cdef int32_t find_connecting_cycle(self, Tour tour, const int32_t* excluded, int32_t excluded_count) noexcept nogil
    cpdef bint cross(self, Tour tour, Tour donor) noexcept nogil


cdef inline int32_t get_cycle_size(EdgeAssemblyCrossover eax, int32_t cycle) noexcept nogil:
    """Return the number of edges in an AB-cycle. Half of them are the tour's."""
    return eax.cycle_starts[cycle + 1] - eax.cycle_starts[cycle]
