cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t

from .trajectory cimport Trajectory

cpdef enum:
    LANES = 32  # jobs whose insertions are evaluated together, one in each vector lane


@cython.final
cdef class InsertionNeighbourhood:
    cdef Trajectory trajectory
    cdef int32_t machine_count
    cdef double makespan_weight
    cdef double flow_time_weight
    cdef double relative_tolerance  # the relative difference that rounding may cause between equal costs
    cdef bint has_avx2

    # These buffers hold int16, int32 or double times. The narrowest type fits the most lanes in a vector.
    cdef int32_t time_itemsize  # 2, 4 or 8 bytes
    cdef const uint8_t[::1] times  # [job, machine]
    cdef uint8_t[::1] moved_job_times  # [machine, lane]: the processing times of the lane's job
    cdef uint8_t[::1] heads  # [machine, lane]: when the machine finishes the jobs before the insertion position
    cdef uint8_t[::1] heads_with_job  # [machine, lane]: the same with the lane's job inserted
    cdef uint8_t[::1] spare_heads  # updating heads in place would prevent vectorisation
    cdef uint8_t[::1] tails  # [position, machine, lane]: the time from there to the end of the schedule

    cdef int32_t[LANES] source_positions  # input: the position of each lane's job
    cdef int32_t[LANES] best_positions  # output: the best position for that job
    cdef double[LANES] best_costs  # output: the cost with the job at that position

    cdef void evaluate_insertions(self, const int64_t* order, int32_t size, int32_t distinct_job_count) noexcept nogil
