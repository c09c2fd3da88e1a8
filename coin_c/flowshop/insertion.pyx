"""Flow-shop schedules, and the best insertion of a job by Taillard's acceleration (1990), for many jobs at once.

Each vector lane removes one job from the order, and evaluates its insertion at every position of the remaining jobs.
The remaining job at `position` is `order[position]` before the removed job's position, and `order[position + 1]` from
there on.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int16_t

import numpy as np

from .random_streams cimport draw_integer
from .simd cimport avx2_void, use_avx2
from .trajectory cimport is_cancelled

ctypedef fused duration:
    int16_t
    int32_t
    double

cdef enum:
    CACHE_LINE_BYTES = 64
    MAKESPAN_PASS_COUNT = 3  # Taillard's passes over the schedule: heads, tails and the inserted job

cdef double MIN_TIE_TOLERANCE = 1e-15  # relative; lets an exactly equal cost pass a strict comparison


cdef inline double schedule_job(const double* job_times, double* ready_times, int64_t machine_count) noexcept nogil:
    """Append a job to a schedule: update each machine's entry of `ready_times`, and return the job's finish time."""
    cdef double finish_time = 0
    cdef int64_t machine
    for machine in range(machine_count):
        finish_time = max(finish_time, ready_times[machine]) + job_times[machine]
        ready_times[machine] = finish_time
    return finish_time


def compute_finish_times(const double[:, ::1] times, const int64_t[::1] order, double[:, ::1] out):
    """Write to `out[job, machine]` the time at which the job leaves the machine."""
    cdef int64_t machine_count = times.shape[1]
    cdef double[::1] ready_times = np.zeros(machine_count)
    cdef int64_t position, machine
    for position in range(order.shape[0]):
        schedule_job(&times[order[position], 0], &ready_times[0], machine_count)
        for machine in range(machine_count):
            out[order[position], machine] = ready_times[machine]


def compute_schedule_costs(const double[:, ::1] times, const int64_t[:, ::1] orders, double[:, ::1] out):
    """Write the makespan of `orders[row]` to `out[row, 0]`, and its total flow time to `out[row, 1]`."""
    cdef int64_t machine_count = times.shape[1]
    cdef double[::1] ready_times = np.empty(machine_count)
    cdef double finish_time = 0
    cdef double flow_time
    cdef int64_t row, position
    with nogil:
        for row in range(orders.shape[0]):
            ready_times[:] = 0
            flow_time = 0
            for position in range(orders.shape[1]):
                finish_time = schedule_job(&times[orders[row, position], 0], &ready_times[0], machine_count)
                flow_time += finish_time
            out[row, 0] = finish_time
            out[row, 1] = flow_time


cdef allocate_aligned_rows(size_t row_count, size_t row_bytes):
    """Return zeroed rows of bytes that start on cache lines. They are contiguous, so that none evicts another."""
    cdef size_t total_bytes = row_count * row_bytes
    cdef uint8_t[::1] buffer = np.zeros(total_bytes + CACHE_LINE_BYTES, dtype=np.uint8)
    cdef size_t offset = -<size_t>&buffer[0] % CACHE_LINE_BYTES
    return buffer.base[offset:offset + total_bytes].reshape(row_count, row_bytes)


cdef class InsertionNeighbourhood:
    """Evaluates job insertions. The cost is `makespan_weight * makespan + flow_time_weight * total flow time`."""

    def __init__(self, times, makespan_weight, flow_time_weight, relative_tolerance, Trajectory trajectory):
        self.trajectory = trajectory
        self.machine_count = times.shape[1]
        self.makespan_weight = makespan_weight
        self.flow_time_weight = flow_time_weight
        self.relative_tolerance = relative_tolerance
        self.has_avx2 = use_avx2()
        self.time_itemsize = times.itemsize
        self.times = times.view(np.uint8).ravel()
        rows = allocate_aligned_rows(4 + trajectory.n, self.machine_count * LANES * self.time_itemsize)
        self.heads, self.heads_with_job, self.spare_heads, self.moved_job_times = rows[:4]
        self.tails = rows[4:].ravel()

    def find_best_insertions(self, const int64_t[::1] order, source_positions):
        """Return the best position, and the cost there, for the job at each of the `LANES` `source_positions`."""
        self.source_positions = source_positions
        self.evaluate_insertions(&order[0], order.shape[0], LANES)
        return self.best_positions, self.best_costs

    cdef void evaluate_insertions(self, const int64_t* order, int32_t size, int32_t distinct_job_count) noexcept nogil:
        """Fill `best_positions` and `best_costs` for the first `size` jobs of `order`.

        Only `distinct_job_count` lanes are charged to the budget, at one evaluation per pass over all n jobs.
        """
        cdef double pass_count = MAKESPAN_PASS_COUNT
        if self.flow_time_weight:
            pass_count = 2 + size / 2.0
        if self.time_itemsize == sizeof(int16_t):
            dispatch_scan[int16_t](self, order, size, <const int16_t*>&self.times[0])
        elif self.time_itemsize == sizeof(int32_t):
            dispatch_scan[int32_t](self, order, size, <const int32_t*>&self.times[0])
        else:
            dispatch_scan[double](self, order, size, <const double*>&self.times[0])
        self.trajectory.evaluations_left -= distinct_job_count * pass_count * size / self.trajectory.n


cdef inline duration get_maximum(duration a, duration b) noexcept nogil:
    """Return the larger argument, in the form that compilers turn into a vector instruction."""
    return a if a > b else b


cdef inline void schedule_remaining_job(
    InsertionNeighbourhood state,
    const int64_t* order,
    int32_t position,
    const duration* times,
    const duration* ready_times,
    duration* out,
    bint forwards,
) noexcept nogil:
    """Add each lane's remaining job at `position` to the back of its schedule, or to the front if not `forwards`.

    `ready_times` and `out` are heads or tails before and after that, by machine and lane.
    """
    cdef int64_t machine_count = state.machine_count
    cdef const duration* job_times = times + order[position] * machine_count
    cdef const duration* next_job_times = times + order[position + 1] * machine_count
    cdef duration[LANES] finish_times
    cdef duration[LANES] next_job_mask  # 1 or 0; a product vectorises for all three types, and a branch does not
    cdef duration time, time_difference
    cdef int64_t step, machine, lane
    for lane in range(LANES):
        next_job_mask[lane] = position >= state.source_positions[lane]
    for lane in range(LANES):  # merging this with the loop above is about 4 % slower on small instances
        finish_times[lane] = 0
    for step in range(machine_count):
        machine = step if forwards else machine_count - 1 - step
        time = job_times[machine]
        time_difference = next_job_times[machine] - time
        for lane in range(LANES):
            finish_times[lane] = (
                get_maximum(finish_times[lane], ready_times[machine * LANES + lane])
                + time
                + next_job_mask[lane] * time_difference
            )
            out[machine * LANES + lane] = finish_times[lane]


cdef inline void initialise_scan(
    InsertionNeighbourhood state, const int64_t* order, int32_t size, const duration* times
) noexcept nogil:
    """Clear `heads`, and fill `moved_job_times`. For makespan alone, also fill `tails`."""
    cdef int64_t machine_count = state.machine_count
    cdef int64_t row_size = machine_count * LANES
    cdef duration* heads = <duration*>&state.heads[0]
    cdef duration* tails = <duration*>&state.tails[0]
    cdef duration* moved_job_times = <duration*>&state.moved_job_times[0]
    cdef int64_t job, machine, lane, cell
    cdef int32_t position
    for lane in range(LANES):
        job = order[state.source_positions[lane]]
        for machine in range(machine_count):
            cell = machine * LANES + lane
            heads[cell] = 0
            tails[(size - 1) * row_size + cell] = 0
            moved_job_times[cell] = times[job * machine_count + machine]
    if not state.flow_time_weight:
        for position in range(size - 2, -1, -1):
            schedule_remaining_job(
                state, order, position, times, tails + (position + 1) * row_size, tails + position * row_size, False
            )


cdef inline void compute_makespan_costs(
    InsertionNeighbourhood state, int32_t position, const duration* heads, double* costs
) noexcept nogil:
    """Write each lane's cost with its job at `position`, from the heads and tails at that position."""
    cdef int64_t machine_count = state.machine_count
    cdef const duration* tails = <duration*>&state.tails[0] + position * machine_count * LANES
    cdef const duration* moved_job_times = <duration*>&state.moved_job_times[0]
    cdef double makespan_weight = state.makespan_weight
    cdef duration[LANES] finish_times, makespans
    cdef int64_t machine, lane, cell
    for lane in range(LANES):
        finish_times[lane] = 0
        makespans[lane] = 0
    for machine in range(machine_count):
        for lane in range(LANES):
            cell = machine * LANES + lane
            finish_times[lane] = get_maximum(finish_times[lane], heads[cell]) + moved_job_times[cell]
            makespans[lane] = get_maximum(makespans[lane], <duration>(finish_times[lane] + tails[cell]))
    for lane in range(LANES):
        costs[lane] = makespan_weight * makespans[lane]


cdef inline void compute_flow_time_costs(
    InsertionNeighbourhood state,
    const int64_t* order,
    int32_t size,
    int32_t position,
    const duration* times,
    const duration* heads,
    duration* spare_heads,
    const double* head_flow_times,
    double* costs,
) noexcept nogil:
    """Write each lane's cost with its job at `position`, by scheduling that job and all later ones.

    `head_flow_times` is each lane's total flow time of the jobs before `position`. `spare_heads` is overwritten.
    """
    cdef int64_t machine_count = state.machine_count
    cdef int64_t last_machine_offset = (machine_count - 1) * LANES
    cdef const duration* moved_job_times = <duration*>&state.moved_job_times[0]
    cdef duration* ready_times = <duration*>&state.heads_with_job[0]
    cdef double makespan_weight = state.makespan_weight
    cdef double flow_time_weight = state.flow_time_weight
    cdef duration[LANES] finish_times
    cdef double[LANES] flow_times
    cdef int64_t machine, lane, cell
    cdef int32_t later_position
    for lane in range(LANES):
        finish_times[lane] = 0
    for machine in range(machine_count):
        for lane in range(LANES):
            cell = machine * LANES + lane
            finish_times[lane] = get_maximum(finish_times[lane], heads[cell]) + moved_job_times[cell]
            ready_times[cell] = finish_times[lane]
    for lane in range(LANES):
        flow_times[lane] = head_flow_times[lane] + finish_times[lane]
    for later_position in range(position, size - 1):
        schedule_remaining_job(state, order, later_position, times, ready_times, spare_heads, True)
        ready_times, spare_heads = spare_heads, ready_times
        for lane in range(LANES):
            flow_times[lane] += ready_times[last_machine_offset + lane]
    for lane in range(LANES):
        costs[lane] = makespan_weight * ready_times[last_machine_offset + lane] + flow_time_weight * flow_times[lane]


cdef inline double draw_tie_factor(InsertionNeighbourhood state) noexcept nogil:
    """Return a factor for the best cost so far that makes either the last or the first of tied positions win."""
    if draw_integer(&state.trajectory.random, 2):
        return 1 + max(state.relative_tolerance, MIN_TIE_TOLERANCE)
    return 1 - state.relative_tolerance


cdef inline void scan_positions(
    InsertionNeighbourhood state, const int64_t* order, int32_t size, const duration* times
) noexcept nogil:
    """Fill `best_positions` and `best_costs`. After cancellation they cover only the positions scanned so far."""
    cdef int64_t last_machine_offset = (state.machine_count - 1) * LANES
    cdef duration* heads = <duration*>&state.heads[0]
    cdef duration* spare_heads = <duration*>&state.spare_heads[0]
    cdef bint has_flow_time = state.flow_time_weight != 0
    cdef double tie_factor = draw_tie_factor(state)
    cdef double[LANES] costs, best_costs, head_flow_times
    cdef double[LANES] best_positions  # doubles like the costs, so that one vector loop updates both
    cdef double improvement_mask  # 1 or 0; a product vectorises, and a branch does not
    cdef int32_t position
    cdef int64_t lane
    for lane in range(LANES):
        best_costs[lane] = INFINITY
        best_positions[lane] = state.source_positions[lane]
        head_flow_times[lane] = 0
    initialise_scan(state, order, size, times)
    for position in range(size):
        if has_flow_time:
            compute_flow_time_costs(state, order, size, position, times, heads, spare_heads, head_flow_times, costs)
        else:
            compute_makespan_costs(state, position, heads, costs)
        for lane in range(LANES):
            improvement_mask = 1.0 if costs[lane] < best_costs[lane] * tie_factor else 0.0
            best_positions[lane] += (position - best_positions[lane]) * improvement_mask
            best_costs[lane] = min(best_costs[lane], costs[lane])
        if position == size - 1 or is_cancelled(state.trajectory):
            break
        schedule_remaining_job(state, order, position, times, heads, spare_heads, True)
        heads, spare_heads = spare_heads, heads
        if has_flow_time:
            for lane in range(LANES):
                head_flow_times[lane] += heads[last_machine_offset + lane]
    for lane in range(LANES):
        state.best_costs[lane] = best_costs[lane]
        state.best_positions[lane] = <int32_t>best_positions[lane]


cdef avx2_void scan_positions_avx2(
    InsertionNeighbourhood state, const int64_t* order, int32_t size, const duration* times
) noexcept nogil:
    scan_positions(state, order, size, times)


cdef void dispatch_scan(
    InsertionNeighbourhood state, const int64_t* order, int32_t size, const duration* times
) noexcept nogil:
    if state.has_avx2:
        scan_positions_avx2(state, order, size, times)
    else:
        scan_positions(state, order, size, times)
