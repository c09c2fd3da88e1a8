"""Simulation of a schedule: the start time of each job, and the totals of the criteria."""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t

import numpy as np

JOB = np.dtype([(name, "f8") for name in ("duration", "earliest", "latest", "due", "weight")])
TIMES = np.dtype([(name, "f8") for name in ("arrival", "start", "finish")])


cdef class Schedule:
    """The data of a problem and one mutable schedule of it.

    Every job starts as early as its line, its time window and its predecessors allow. An `order` is the public form
    of a schedule: a permutation in which the numbers from `job_count` up separate the lines.
    """

    def __init__(self, jobs, setups, line_count, successors, predecessors, tolerance, is_coupled):
        """`successors` and `predecessors` are CSR adjacency lists, each a pair (jobs, offsets)."""
        self.job_count = len(jobs) - 1
        self.line_count = line_count
        self.position_count = len(jobs) + line_count
        self.jobs = jobs
        self.setups = setups
        self.successors, self.successor_offsets = successors
        self.predecessors, self.predecessor_offsets = predecessors
        self.tolerance = tolerance
        self.is_coupled = is_coupled
        self.items, self.positions, self.line_indices, self.topological_order, self.unfinished_predecessor_counts = (
            np.zeros((5, self.position_count), np.int32)
        )
        self.separator_positions, self.next_positions, self.is_blocked, self.runnable_lines = (
            np.zeros((4, line_count + 1), np.int32)
        )
        self.times = np.zeros(self.position_count, TIMES)

    cdef void load_order(self, const int64_t* order) noexcept nogil:
        cdef int32_t position
        self.items[0] = self.job_count
        self.items[self.position_count - 1] = self.job_count
        for position in range(1, self.position_count - 1):
            self.items[position] = min(order[position - 1], self.job_count)
        self.rebuild_indices()

    cdef void store_order(self, int64_t* order) noexcept nogil:
        cdef int32_t position
        for position in range(1, self.position_count - 1):
            order[position - 1] = self.items[position]
            if self.items[position] == self.job_count:
                order[position - 1] += self.line_indices[position]

    cdef void rebuild_indices(self) noexcept nogil:
        """Recompute `positions`, `line_indices` and `separator_positions` after a change to `items`."""
        cdef int32_t position
        cdef int32_t line = 0
        for position in range(1, self.position_count):
            self.positions[self.items[position]] = position
            self.line_indices[position] = line
            if self.items[position] == self.job_count:
                line += 1
                self.separator_positions[line] = position

    cdef bint simulate(self) noexcept nogil:
        """Compute `times`, `topological_order` and `totals`. Return False if the schedule deadlocks."""
        if self.is_coupled:
            return simulate_coupled_lines(self)
        simulate_independent_lines(self)
        return True

    def compute_totals(self, const int64_t[:, ::1] orders, double[:, ::1] out):
        """Write the `Totals` of each order to its row of `out`. A deadlock has infinite lateness."""
        cdef int64_t row
        with nogil:
            for row in range(orders.shape[0]):
                self.load_order(&orders[row, 0])
                if not self.simulate():
                    self.totals.lateness = INFINITY
                (<Totals*>&out[row, 0])[0] = self.totals

    def compute_times(self, const int64_t[::1] order):
        """Return the `Times` of each entry of `order` and of the last line's end, or None if it deadlocks."""
        self.load_order(&order[0])
        return self.times.base[1:].copy() if self.simulate() else None

    def assign_lines(self, const int64_t[::1] queue, int64_t[::1] line_by_job):
        """Fill `line_by_job` by list scheduling.

        Each job of `queue` in turn is appended to the line that minimises its start time plus its set-up, so that
        set-ups count twice. Ties go to the line that finishes last.
        """
        cdef double[::1] line_finish_times = np.zeros(self.line_count)
        cdef double[::1] job_finish_times = np.zeros(self.job_count)
        cdef int64_t[::1] last_items = np.full(self.line_count, self.job_count)
        cdef int64_t rank, job, line, edge
        cdef int64_t best_line = 0
        cdef double release_time, setup, score, best_score, start
        with nogil:
            for rank in range(self.job_count):
                job = queue[rank]
                release_time = self.jobs[job].earliest
                for edge in range(self.predecessor_offsets[job], self.predecessor_offsets[job + 1]):
                    release_time = max(release_time, job_finish_times[self.predecessors[edge]])

                best_score = INFINITY
                for line in range(self.line_count):
                    setup = self.setups[last_items[line], job]
                    score = max(release_time, line_finish_times[line] + setup) + setup
                    if score < best_score or (
                        score == best_score and line_finish_times[line] > line_finish_times[best_line]
                    ):
                        best_score = score
                        best_line = line

                start = max(release_time, line_finish_times[best_line] + self.setups[last_items[best_line], job])
                job_finish_times[job] = start + self.jobs[job].duration
                line_finish_times[best_line] = job_finish_times[job]
                last_items[best_line] = job
                line_by_job[job] = best_line


cdef inline void simulate_independent_lines(Schedule schedule) noexcept nogil:
    cdef Totals totals = Totals(0, 0, 0, 0, 0)
    cdef double time = 0
    cdef int32_t position
    for position in range(1, schedule.position_count):
        time = simulate_item(schedule, position, time, schedule.jobs[schedule.items[position]].earliest, &totals)
        schedule.topological_order[position - 1] = position
    schedule.totals = totals


cdef inline bint simulate_coupled_lines(Schedule schedule) noexcept nogil:
    """Advance each line until a job has an unfinished predecessor. Return False if some line never ends."""
    cdef Totals totals = Totals(0, 0, 0, 0, 0)
    cdef int32_t runnable_count = schedule.line_count
    cdef int32_t simulated_count = 0
    cdef int32_t item, line, position
    cdef double time
    for item in range(schedule.job_count + 1):
        schedule.unfinished_predecessor_counts[item] = (
            schedule.predecessor_offsets[item + 1] - schedule.predecessor_offsets[item]
        )
    for line in range(schedule.line_count):
        schedule.next_positions[line] = schedule.separator_positions[line] + 1
        schedule.runnable_lines[line] = schedule.line_count - 1 - line
        schedule.is_blocked[line] = False

    while runnable_count:
        runnable_count -= 1
        line = schedule.runnable_lines[runnable_count]
        schedule.is_blocked[line] = False
        position = schedule.next_positions[line]
        time = get_departure_time(schedule, position - 1)
        while position <= schedule.separator_positions[line + 1]:
            item = schedule.items[position]
            if schedule.unfinished_predecessor_counts[item]:
                break
            time = simulate_item(schedule, position, time, compute_release_time(schedule, item), &totals)
            runnable_count = unblock_successors(schedule, item, runnable_count)
            schedule.topological_order[simulated_count] = position
            simulated_count += 1
            position += 1
        schedule.next_positions[line] = position
        schedule.is_blocked[line] = True
    schedule.totals = totals
    return simulated_count == schedule.position_count - 1


cdef inline double simulate_item(
    Schedule schedule, int32_t position, double previous_departure, double release_time, Totals* totals
) noexcept nogil:
    """Record the times of the item at `position`, add it to `totals`, and return its departure time."""
    cdef const Job* job = &schedule.jobs[schedule.items[position]]
    cdef double setup = get_setup(schedule, position - 1, position)
    cdef double arrival = previous_departure + setup
    cdef double start = max(arrival, release_time)
    cdef double finish = start + job.duration
    cdef double tardiness = finish - job.due if finish - job.due > schedule.tolerance else 0
    schedule.times[position] = Times(arrival, start, finish)
    totals.setup += setup
    totals.flow_time += job.weight * finish
    totals.tardiness += job.weight * tardiness
    if start - job.latest > schedule.tolerance:
        totals.lateness += start - job.latest
    if schedule.items[position] < schedule.job_count:
        return finish
    totals.makespan = max(totals.makespan, finish)
    return 0


cdef inline double compute_release_time(Schedule schedule, int32_t job) noexcept nogil:
    """Return the earliest start that the time window of `job` and its simulated predecessors allow."""
    cdef double time = schedule.jobs[job].earliest
    cdef int64_t edge
    for edge in range(schedule.predecessor_offsets[job], schedule.predecessor_offsets[job + 1]):
        time = max(time, schedule.times[schedule.positions[schedule.predecessors[edge]]].finish)
    return time


cdef inline int32_t unblock_successors(Schedule schedule, int32_t job, int32_t runnable_count) noexcept nogil:
    """Mark `job` as finished, push the lines that only it blocked, and return the new `runnable_count`."""
    cdef int64_t edge, successor
    cdef int32_t position, line
    for edge in range(schedule.successor_offsets[job], schedule.successor_offsets[job + 1]):
        successor = schedule.successors[edge]
        schedule.unfinished_predecessor_counts[successor] -= 1
        if schedule.unfinished_predecessor_counts[successor]:
            continue
        position = schedule.positions[successor]
        line = schedule.line_indices[position]
        if schedule.is_blocked[line] and schedule.next_positions[line] == position:
            schedule.runnable_lines[runnable_count] = line
            runnable_count += 1
    return runnable_count
