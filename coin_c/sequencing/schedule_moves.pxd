cimport cython
from libc.stdint cimport int32_t, uint8_t, uint64_t

from .schedule cimport Schedule
from .schedule_move_costs cimport MoveCosts, Weights
from .schedule_screening cimport Block
from .trajectory cimport Trajectory

cdef enum:
    OPTIMUM_TABLE_SIZE = 1024


@cython.final
cdef class MoveApplier:
    cdef Schedule schedule
    cdef MoveCosts costs
    cdef Trajectory trajectory
    cdef Weights objective_weights  # of the cost that the archive ranks by; the search uses `costs.weights`
    cdef double cost  # the penalised cost of the current schedule
    cdef double max_delta  # a move is tried if its estimated change in `cost` is below this
    cdef double max_setup_delta  # and its change in the set-ups is below this
    cdef double heuristic_max_setup_delta  # a larger increase in the set-ups seldom improves the cost
    cdef bint is_probing  # non-improving moves are tried too, to offer their schedules to the archive
    # The active cuts are those that the descent has yet to examine. The id of a cut survives moves: it is the job
    # after the cut, or `job_count + line` at the end of a line.
    cdef int32_t[::1] active_cut_ids
    cdef uint8_t[::1] is_active  # by cut id
    cdef int32_t active_count
    cdef uint64_t[OPTIMUM_TABLE_SIZE] optimum_hashes  # a direct-mapped table of recent local optima
    cdef int32_t[::1] swap_buffer

    cdef bint recompute_schedule(self) noexcept nogil
    cdef void apply_swap(self, Block left, Block right) noexcept nogil
    cdef bint try_swap(self, Block left, Block right) noexcept nogil
    cdef bint try_reversal(self, Block block) noexcept nogil
    cdef void activate_cut(self, int32_t cut) noexcept nogil
    cdef void activate_all_cuts(self) noexcept nogil
    cdef void deactivate_all_cuts(self) noexcept nogil
    cdef int32_t pop_random_cut(self) noexcept nogil
