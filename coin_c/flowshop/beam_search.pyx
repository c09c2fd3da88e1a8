"""Beam search for flow shops, with the guide functions of Libralesso, Focke, Secardin and Jost (2022).

A node is a partial schedule, and each of its children adds one job: at the front for flow time, and at either end for
makespan. At small depths the guide favours children with little machine idle time, and at large depths children with
a low cost. Single precision is enough for a guide, and lets one vector instruction process eight jobs.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memcpy

import numpy as np

from .cancellation cimport CancellationFlag
from .simd cimport avx2_void, use_avx2

cdef enum:
    MAX_CELLS_AFTER_CANCELLATION = 20_000_000  # (job, machine) updates, which take about 20 ms
    CHUNK_SIZE = 32  # jobs whose guides are computed together, one in each vector lane
    MISSED_TARGET_PENALTY = 4  # per machine: multiplies the guide of a child whose bound reaches the target

cdef enum:  # the ends of a partial schedule
    FRONT = 0
    BACK = 1

cdef enum:  # the rows of a node in `machine_times`
    READY_ROW = 0  # plus the end: when the machine becomes available, measured from that end
    IDLE_ROW = 2  # plus the end: the machine's idle time at that end
    REMAINING_ROW = 4  # the total processing time of the unscheduled jobs
    ROW_COUNT = 5

cdef double IDLE_WEIGHT_AT_100_JOBS = 0.125

cdef struct Child:
    float guide  # lower is better
    int32_t parent  # the node's index at the previous depth
    int32_t signed_job  # job if it is added at the front, and ~job at the back

CHILD_DTYPE = np.dtype([("guide", "f4"), ("parent", "i4"), ("signed_job", "i4")])


@cython.final
cdef class BeamSearch:
    """One beam search. Arrays indexed by `layer` hold the nodes of two consecutive depths, by the depth's parity.

    Args:
        times: Processing times by job and machine, as float32.
        by_makespan: Whether to minimise makespan instead of total flow time.
        width: Maximum number of nodes at each depth.
        target: Makespan to stay below. It does not affect a search for flow time.
    """

    cdef const float[:, ::1] times
    cdef int32_t job_count
    cdef int32_t machine_count
    cdef int32_t width
    cdef bint by_makespan
    cdef float target
    cdef float idle_scale  # grows with job_count, because idle time delays more jobs in a longer schedule

    # The nodes.
    cdef int32_t depth  # the number of jobs that each current node has scheduled
    cdef int32_t node_count
    cdef float[:, :, :, ::1] machine_times  # [layer, node, row, machine]
    cdef float[:, ::1] flow_times  # [layer, node]
    cdef float[:, ::1] weighted_idle_times  # [layer, node]
    cdef uint8_t[:, :, ::1] is_scheduled  # [layer, node, job]
    cdef int32_t[:, ::1] parents  # [depth, node]
    cdef int32_t[:, ::1] signed_jobs  # [depth, node]: as in Child

    # The open jobs: those that at least one current node has not scheduled.
    cdef int32_t open_job_count
    cdef int32_t[::1] open_jobs
    cdef float[:, :, ::1] open_job_times  # [chunk, machine, lane]

    # The children.
    cdef float[:, ::1] guides  # [end, index in open_jobs], for the node that is being expanded
    cdef float[:, ::1] bounds  # the same: lower bounds on the makespan
    cdef Child[::1] children  # the candidates for the next depth
    cdef int32_t child_count
    cdef float guide_cutoff  # a child with a higher guide is not among the best `width`

    def __init__(self, times, bint by_makespan, int32_t width, double target):
        self.times = times
        self.job_count, self.machine_count = times.shape
        self.width = width
        self.by_makespan = by_makespan
        self.target = target
        self.idle_scale = IDLE_WEIGHT_AT_100_JOBS * (self.job_count / 100.0) ** 0.7

        self.machine_times = np.zeros((2, width, ROW_COUNT, self.machine_count), np.float32)
        self.machine_times.base[0, 0, <int>REMAINING_ROW] = times.sum(axis=0)
        self.flow_times = np.zeros((2, width), np.float32)
        self.weighted_idle_times = np.zeros((2, width), np.float32)
        self.is_scheduled = np.zeros((2, width, self.job_count), np.uint8)
        self.parents = np.empty((self.job_count, width), np.int32)
        self.signed_jobs = np.empty((self.job_count, width), np.int32)

        self.open_jobs = np.empty(self.job_count, np.int32)
        self.open_job_times = np.zeros((self.job_count // CHUNK_SIZE + 1, self.machine_count, CHUNK_SIZE), np.float32)

        self.guides = np.empty((2, self.job_count + CHUNK_SIZE), np.float32)
        self.bounds = np.empty((2, self.job_count + CHUNK_SIZE), np.float32)
        self.children = np.empty(2 * width + self.job_count, CHILD_DTYPE)

    def find_schedule(self, int64_t[::1] order, const uint8_t[::1] cancellation_flag):
        """Overwrite `order` with the best schedule found.

        After cancellation the search continues with a width of 1. If even that would be slow, it appends the
        unscheduled jobs as they are ordered in `order` on entry.
        """
        cdef int32_t depth
        cdef bint has_avx2 = use_avx2()
        with nogil:
            self.node_count = 1
            for depth in range(self.job_count):
                self.depth = depth
                if (<CancellationFlag*>&cancellation_flag[0])[0]:
                    self.width = 1
                    if count_greedy_cells(self) > MAX_CELLS_AFTER_CANCELLATION:
                        append_unscheduled_jobs(self, &order[0])
                        break
                build_next_layer(self, has_avx2)
            write_best_order(self, &order[0])


cdef inline int64_t count_greedy_cells(BeamSearch beam) noexcept nogil:
    """Return the number of (job, machine) updates that a search of width 1 needs from the current depth."""
    cdef int64_t unscheduled_count = beam.job_count - beam.depth
    return unscheduled_count * unscheduled_count * beam.machine_count // 2


cdef void append_unscheduled_jobs(BeamSearch beam, const int64_t* order) noexcept nogil:
    """Complete node 0 with its unscheduled jobs, as they are ordered in `order`."""
    cdef int32_t position
    cdef int32_t depth = beam.depth
    for position in range(beam.job_count):
        if not beam.is_scheduled[get_layer(beam), 0, order[position]]:
            beam.parents[depth, 0] = 0
            beam.signed_jobs[depth, 0] = order[position]
            depth += 1


cdef void write_best_order(BeamSearch beam, int64_t* order) noexcept nogil:
    """Trace node 0 of the last depth back to the root, and write its schedule to `order`."""
    cdef int32_t* path = &beam.open_jobs[0]  # the signed job of each depth; the search no longer needs this buffer
    cdef int32_t depth
    cdef int32_t node = 0
    cdef int32_t front_position = 0
    cdef int32_t back_position = beam.job_count - 1
    for depth in range(beam.job_count - 1, -1, -1):
        path[depth] = beam.signed_jobs[depth, node]
        node = beam.parents[depth, node]
    for depth in range(beam.job_count):
        if path[depth] >= 0:
            order[front_position] = path[depth]
            front_position += 1
        else:
            order[back_position] = ~path[depth]
            back_position -= 1


cdef void build_next_layer(BeamSearch beam, bint has_avx2) noexcept nogil:
    """Expand every current node, and make the best children the nodes of the next depth."""
    cdef int32_t node
    cdef bint is_last_depth = beam.depth == beam.job_count - 1
    beam.child_count = 0
    beam.guide_cutoff = INFINITY
    collect_open_jobs(beam)
    for node in range(beam.node_count):
        if has_avx2:
            expand_node_avx2(beam, node)
        else:
            expand_node(beam, node)
    select_best_children(beam, 1 if is_last_depth else beam.width)
    beam.node_count = beam.child_count
    for node in range(beam.node_count):
        build_node(beam, node)


cdef void collect_open_jobs(BeamSearch beam) noexcept nogil:
    """Fill `open_jobs`, `open_job_times` and `open_job_count` for the current nodes."""
    cdef int32_t job, node, machine
    cdef int32_t index = 0
    for job in range(beam.job_count):
        for node in range(beam.node_count):
            if not beam.is_scheduled[get_layer(beam), node, job]:
                for machine in range(beam.machine_count):
                    beam.open_job_times[index // CHUNK_SIZE, machine, index % CHUNK_SIZE] = beam.times[job, machine]
                beam.open_jobs[index] = job
                index += 1
                break
    beam.open_job_count = index


cdef inline int32_t get_layer(BeamSearch beam) noexcept nogil:
    return beam.depth & 1


cdef inline float get_maximum(float a, float b) noexcept nogil:
    """Return the larger argument, in the form that compilers turn into a vector instruction."""
    return a if a > b else b


cdef inline float get_cost_weight(BeamSearch beam) noexcept nogil:
    """Return the weight of the cost in a child's guide: its fraction of scheduled jobs. Idle time has the rest."""
    return (beam.depth + <float>1) / beam.job_count


cdef inline float get_idle_weight(BeamSearch beam, int32_t machine) noexcept nogil:
    """Return the weight of a machine's idle time in the flow-time guide. Earlier machines weigh more."""
    cdef float base_weight = <float>0.8 * beam.machine_count
    return beam.idle_scale * (beam.machine_count - machine + base_weight)


cdef inline void compute_flow_time_guides(BeamSearch beam, int32_t node, int32_t chunk) noexcept nogil:
    """Fill `guides` at the front for one chunk of open jobs."""
    cdef int32_t layer = get_layer(beam)
    cdef const float* ready_times = &beam.machine_times[layer, node, READY_ROW + FRONT, 0]
    cdef const float* times = &beam.open_job_times[chunk, 0, 0]
    cdef float* guides = &beam.guides[<int>FRONT, chunk * CHUNK_SIZE]
    cdef float cost_weight = get_cost_weight(beam)
    cdef float parent_guide = (
        cost_weight * beam.flow_times[layer, node] + (1 - cost_weight) * beam.weighted_idle_times[layer, node]
    )
    cdef float[CHUNK_SIZE] finish_times, idle_times
    cdef float start_time, ready_time, idle_weight
    cdef int64_t machine, lane
    for lane in range(CHUNK_SIZE):
        finish_times[lane] = 0
        idle_times[lane] = 0
    for machine in range(beam.machine_count):
        idle_weight = get_idle_weight(beam, machine)
        ready_time = ready_times[machine]
        for lane in range(CHUNK_SIZE):
            start_time = get_maximum(finish_times[lane], ready_time)
            idle_times[lane] += idle_weight * (start_time - ready_time)
            finish_times[lane] = start_time + times[machine * CHUNK_SIZE + lane]
    for lane in range(CHUNK_SIZE):
        guides[lane] = parent_guide + cost_weight * finish_times[lane] + (<float>1 - cost_weight) * idle_times[lane]


cdef inline void compute_makespan_guides(BeamSearch beam, int32_t node, int32_t chunk, int32_t end) noexcept nogil:
    """Fill `guides` and `bounds` at `end` for one chunk of open jobs."""
    cdef int64_t machine_count = beam.machine_count
    cdef int32_t opposite_end = BACK - end
    cdef const float* rows = &beam.machine_times[get_layer(beam), node, 0, 0]
    cdef const float* times = &beam.open_job_times[chunk, 0, 0]
    cdef float* guides = &beam.guides[end, chunk * CHUNK_SIZE]
    cdef float* bounds = &beam.bounds[end, chunk * CHUNK_SIZE]
    cdef float cost_weight = get_cost_weight(beam)
    cdef float[CHUNK_SIZE] finish_times, lower_bounds
    cdef float[CHUNK_SIZE] idle_fractions  # at `end`, summed over the machines
    cdef float opposite_idle_fraction = 0  # the same at the opposite end, where the job changes nothing
    cdef float start_time, ready_time, opposite_ready_time, idle_offset, remaining_time, idle_fraction
    cdef int64_t step, machine, lane
    for lane in range(CHUNK_SIZE):
        finish_times[lane] = 1e-20  # positive, because it is a divisor
        lower_bounds[lane] = 0
        idle_fractions[lane] = 0
    for step in range(machine_count):
        machine = machine_count - 1 - step if end == BACK else step
        ready_time = rows[(READY_ROW + end) * machine_count + machine]
        opposite_ready_time = rows[(READY_ROW + opposite_end) * machine_count + machine]
        idle_offset = rows[(IDLE_ROW + end) * machine_count + machine] - ready_time
        remaining_time = rows[REMAINING_ROW * machine_count + machine] + opposite_ready_time
        opposite_idle_fraction += (
            rows[(IDLE_ROW + opposite_end) * machine_count + machine] / opposite_ready_time
            if opposite_ready_time
            else 1
        )
        for lane in range(CHUNK_SIZE):
            start_time = get_maximum(finish_times[lane], ready_time)
            finish_times[lane] = start_time + times[machine * CHUNK_SIZE + lane]
            lower_bounds[lane] = get_maximum(lower_bounds[lane], start_time + remaining_time)
            idle_fractions[lane] += (idle_offset + start_time) / finish_times[lane]
    for lane in range(CHUNK_SIZE):
        idle_fraction = idle_fractions[lane] + opposite_idle_fraction
        bounds[lane] = lower_bounds[lane]
        guides[lane] = lower_bounds[lane] * (cost_weight + (<float>1 - cost_weight) * idle_fraction)


cdef inline int32_t choose_branching_end(BeamSearch beam, const uint8_t* is_scheduled) noexcept nogil:
    """Return the end at which fewer children have a bound below `target`, or on a tie the end with higher bounds."""
    cdef int32_t index
    cdef int32_t front_surplus = 0  # children below the target at the front, minus those at the back
    cdef float back_bound_excess = 0
    cdef float front_bound, back_bound
    for index in range(beam.open_job_count):
        if not is_scheduled[beam.open_jobs[index]]:
            front_bound = beam.bounds[<int>FRONT, index]
            back_bound = beam.bounds[<int>BACK, index]
            front_surplus += (front_bound < beam.target) - (back_bound < beam.target)
            back_bound_excess += min(back_bound, beam.target) - min(front_bound, beam.target)
    if front_surplus > 0 or (front_surplus == 0 and back_bound_excess > 0):
        return BACK
    return FRONT


cdef inline void expand_node(BeamSearch beam, int32_t node) noexcept nogil:
    """Append to `children` each child of `node` whose guide is below `guide_cutoff`."""
    cdef const uint8_t* is_scheduled = &beam.is_scheduled[get_layer(beam), node, 0]
    cdef int32_t chunk, index, job
    cdef int32_t end = FRONT
    cdef float guide
    for chunk in range((beam.open_job_count + CHUNK_SIZE - 1) // CHUNK_SIZE):
        if beam.by_makespan:
            compute_makespan_guides(beam, node, chunk, FRONT)
            compute_makespan_guides(beam, node, chunk, BACK)
        else:
            compute_flow_time_guides(beam, node, chunk)
    if beam.by_makespan:
        end = choose_branching_end(beam, is_scheduled)
    for index in range(beam.open_job_count):
        guide = beam.guides[end, index]
        if guide < beam.guide_cutoff and not is_scheduled[beam.open_jobs[index]]:
            job = beam.open_jobs[index]
            if beam.by_makespan and beam.bounds[end, index] >= beam.target:
                # A penalty instead of pruning: the child survives only if the beam has no better one.
                guide *= MISSED_TARGET_PENALTY * beam.machine_count
            if guide < beam.guide_cutoff:
                beam.children[beam.child_count] = Child(guide, node, ~job if end == BACK else job)
                beam.child_count += 1
    if beam.child_count >= 2 * beam.width:
        select_best_children(beam, beam.width)


cdef avx2_void expand_node_avx2(BeamSearch beam, int32_t node) noexcept nogil:
    expand_node(beam, node)


cdef void select_best_children(BeamSearch beam, int32_t count) noexcept nogil:
    """Keep the `count` children with the lowest guides, by Hoare's quickselect, and update `guide_cutoff`."""
    cdef Child* children = &beam.children[0]
    cdef int32_t last_kept = count - 1
    cdef int32_t low = 0
    cdef int32_t high = beam.child_count - 1
    cdef int32_t i, j
    cdef float pivot
    if beam.child_count <= count:
        return
    while low < high:
        pivot = children[last_kept].guide
        i = low
        j = high
        while i <= j:
            while children[i].guide < pivot:
                i += 1
            while children[j].guide > pivot:
                j -= 1
            if i <= j:
                children[i], children[j] = children[j], children[i]
                i += 1
                j -= 1
        if j < last_kept:
            low = i
        if i > last_kept:
            high = j
    beam.child_count = count
    beam.guide_cutoff = children[last_kept].guide


cdef void build_node(BeamSearch beam, int32_t node) noexcept nogil:
    """Build `node` of the next layer from `children[node]`: copy its parent, and schedule its job."""
    cdef Child child = beam.children[node]
    cdef int32_t parent_layer = get_layer(beam)
    cdef int32_t layer = 1 - parent_layer
    cdef int32_t end = BACK if child.signed_job < 0 else FRONT
    cdef int32_t job = ~child.signed_job if end == BACK else child.signed_job
    cdef float* ready_times = &beam.machine_times[layer, node, READY_ROW + end, 0]
    cdef float* idle_times = &beam.machine_times[layer, node, IDLE_ROW + end, 0]
    cdef float* remaining_times = &beam.machine_times[layer, node, <int>REMAINING_ROW, 0]
    cdef float finish_time = 0
    cdef float weighted_idle_time = 0
    cdef float start_time, idle_time
    cdef int32_t step, machine

    memcpy(
        &beam.machine_times[layer, node, 0, 0],
        &beam.machine_times[parent_layer, child.parent, 0, 0],
        ROW_COUNT * beam.machine_count * sizeof(float),
    )
    memcpy(&beam.is_scheduled[layer, node, 0], &beam.is_scheduled[parent_layer, child.parent, 0], beam.job_count)
    beam.is_scheduled[layer, node, job] = True
    beam.parents[beam.depth, node] = child.parent
    beam.signed_jobs[beam.depth, node] = child.signed_job

    for step in range(beam.machine_count):
        machine = beam.machine_count - 1 - step if end == BACK else step
        start_time = get_maximum(finish_time, ready_times[machine])
        finish_time = start_time + beam.times[job, machine]
        idle_time = start_time - ready_times[machine]
        weighted_idle_time += get_idle_weight(beam, machine) * idle_time
        idle_times[machine] += idle_time
        ready_times[machine] = finish_time
        remaining_times[machine] -= beam.times[job, machine]
    beam.flow_times[layer, node] = beam.flow_times[parent_layer, child.parent] + finish_time
    beam.weighted_idle_times[layer, node] = beam.weighted_idle_times[parent_layer, child.parent] + weighted_idle_time
