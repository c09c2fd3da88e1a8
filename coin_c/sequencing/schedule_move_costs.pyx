"""Computation of the sums and slopes of a schedule from which the costs of its moves are estimated."""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t

import numpy as np

from .schedule cimport Job, Schedule, Times, get_line_finish_time, get_setup
from .top_k cimport insert_top_k

cdef enum:  # the work of `update` for each position
    SETUP_UPDATE_WORK = 2
    TIME_UPDATE_WORK = 6
    COUPLED_UPDATE_WORK = 12

COST_TERMS = np.dtype(
    [
        ("duration", "f8"),
        ("latest", "f8"),
        ("due", "f8"),
        ("tardiness_weight", "f8"),
        ("release_time", "f8"),
        ("transfer_release_time", "f8"),
        ("finish_weight", "f8"),
        ("blocking_time", "f8"),
        ("blocking_weight", "f8"),
    ]
)
POSITION_SUMMARY = np.dtype(
    [
        ("setup", "f8"),
        ("reverse_setup", "f8"),
        ("wait", "f8"),
        ("time_cost", "f8"),
        ("tardy_slope", "f8"),
        ("tardy_cost", "f8"),
        ("arrival_slope", "f8"),
        ("next_arrival_slope", "f8"),
        ("start_slope", "f8"),
        ("slack", "f8"),
        ("tightest_position", "i4"),
        ("is_critical", "i4"),
    ]
)


cdef class MoveCosts:
    def __init__(self, Schedule schedule, weights, is_time_dependent):
        """`weights` are those of the set-ups, the makespan, the tardiness, the flow time and the lateness."""
        cdef int32_t item
        self.schedule = schedule
        self.is_time_dependent = is_time_dependent
        self.weights = Weights(weights[0], weights[1], weights[2], weights[3], weights[4])
        self.terms = np.zeros(schedule.job_count + 1, COST_TERMS)
        self.summaries = np.zeros(schedule.position_count, POSITION_SUMMARY)
        for item in range(schedule.job_count + 1):
            reset_terms(self, item)

    cdef void update(self) noexcept nogil:
        """Recompute the sums and slopes. The schedule must have been simulated."""
        cdef int32_t position_count = self.schedule.position_count
        cdef int32_t position, rank
        cdef PositionSummary* summaries = &self.summaries[0]
        if self.schedule.is_coupled:
            self.work += position_count * COUPLED_UPDATE_WORK
        elif self.is_time_dependent:
            self.work += position_count * TIME_UPDATE_WORK
        else:
            self.work += position_count * SETUP_UPDATE_WORK

        for position in range(1, position_count):
            summaries[position].setup = summaries[position - 1].setup + get_setup(self.schedule, position - 1, position)
            summaries[position].reverse_setup = (
                summaries[position - 1].reverse_setup + get_setup(self.schedule, position, position - 1)
            )
        if self.is_time_dependent:
            rank_lines(self)
            for rank in range(position_count - 2, -1, -1):
                update_slopes(self, self.schedule.topological_order[rank])
            for position in range(1, position_count):
                update_time_sums(self, position)


cdef inline void reset_terms(MoveCosts costs, int32_t item) noexcept nogil:
    """Set the cost terms of `item` from its data alone, without its precedence constraints."""
    cdef const Job* job = &costs.schedule.jobs[item]
    cdef bint has_due_time = job.due < INFINITY
    costs.terms[item] = CostTerms(
        duration=job.duration,
        latest=job.latest + costs.schedule.tolerance,
        due=job.due if has_due_time else 0,
        tardiness_weight=costs.weights.tardiness * job.weight if has_due_time else 0,
        release_time=job.earliest,
        transfer_release_time=job.earliest,
        finish_weight=costs.weights.flow_time * job.weight,
        blocking_time=INFINITY,
        blocking_weight=0,
    )


cdef inline void rank_lines(MoveCosts costs) noexcept nogil:
    cdef double[RANKED_LINES] negated_finish_times = [INFINITY, INFINITY, INFINITY]
    cdef int32_t line
    for line in range(costs.schedule.line_count):
        insert_top_k(
            line, -get_line_finish_time(costs.schedule, line), costs.longest_lines, negated_finish_times, RANKED_LINES
        )


cdef inline void add_predecessor_terms(Schedule schedule, int32_t position, CostTerms* terms) noexcept nogil:
    """Raise the release times of the job at `position` to the finish times of its predecessors."""
    cdef int32_t job = schedule.items[position]
    cdef int32_t predecessor_position
    cdef int64_t edge
    cdef double finish
    for edge in range(schedule.predecessor_offsets[job], schedule.predecessor_offsets[job + 1]):
        predecessor_position = schedule.positions[schedule.predecessors[edge]]
        finish = schedule.times[predecessor_position].finish
        terms.transfer_release_time = max(terms.transfer_release_time, finish)
        if schedule.line_indices[predecessor_position] != schedule.line_indices[position]:
            terms.release_time = max(terms.release_time, finish)


cdef inline void add_successor_terms(
    Schedule schedule, const PositionSummary* summaries, int32_t position, CostTerms* terms
) noexcept nogil:
    """Charge the job at `position` for delaying its successors on other lines, whose summaries must be current."""
    cdef int32_t job = schedule.items[position]
    cdef Times times = schedule.times[position]
    cdef Times successor_times
    cdef const PositionSummary* successor_summary
    cdef int32_t successor_position
    cdef int64_t edge
    cdef double latest_start
    for edge in range(schedule.successor_offsets[job], schedule.successor_offsets[job + 1]):
        successor_position = schedule.positions[schedule.successors[edge]]
        if schedule.line_indices[successor_position] == schedule.line_indices[position]:
            continue
        successor_times = schedule.times[successor_position]
        successor_summary = &summaries[successor_position]
        latest_start = successor_times.arrival + successor_summary.slack - terms.duration
        terms.latest = min(terms.latest, max(times.start, latest_start))
        if successor_times.arrival < successor_times.start == times.finish:  # it already waits for this job
            terms.finish_weight += successor_summary.start_slope
        elif successor_times.start < terms.blocking_time:
            terms.blocking_time = successor_times.start
            terms.blocking_weight = successor_summary.start_slope


cdef inline void update_slopes(MoveCosts costs, int32_t position) noexcept nogil:
    """Compute the effect of a delay at `position` from those at the positions that depend on it."""
    cdef int32_t item = costs.schedule.items[position]
    cdef CostTerms* terms = &costs.terms[item]
    cdef const Times* times = &costs.schedule.times[position]
    cdef PositionSummary* summary = &costs.summaries[position]
    cdef const PositionSummary* next_summary = summary + 1
    cdef bint is_waiting = times.start > times.arrival

    # These initial values apply to a separator, which has nothing after it on its line.
    cdef double next_arrival_slope = 0
    cdef double slack = INFINITY
    cdef int32_t tightest_position = position
    cdef bint is_critical = times.finish == costs.schedule.totals.makespan
    if item < costs.schedule.job_count:
        next_arrival_slope = next_summary.arrival_slope
        slack = next_summary.slack
        tightest_position = next_summary.tightest_position
        is_critical = next_summary.is_critical
        if costs.schedule.is_coupled:
            reset_terms(costs, item)
            add_predecessor_terms(costs.schedule, position, terms)
            add_successor_terms(costs.schedule, &costs.summaries[0], position, terms)

    cdef double slope = next_arrival_slope + terms.finish_weight
    if times.finish > terms.due:
        slope += terms.tardiness_weight
    if times.start > terms.latest:
        slope += costs.weights.lateness
    elif terms.latest - times.start < slack:
        slack = terms.latest - times.start
        tightest_position = position

    summary.arrival_slope = 0 if is_waiting else slope
    summary.next_arrival_slope = next_arrival_slope
    summary.start_slope = slope + costs.weights.makespan if is_critical else slope
    summary.slack = slack + (times.start - times.arrival)
    summary.tightest_position = tightest_position
    summary.is_critical = is_critical and not is_waiting


cdef inline void update_time_sums(MoveCosts costs, int32_t position) noexcept nogil:
    cdef const CostTerms* terms = &costs.terms[costs.schedule.items[position]]
    cdef const Times* times = &costs.schedule.times[position]
    cdef PositionSummary* summary = &costs.summaries[position]
    cdef const PositionSummary* previous = summary - 1
    summary.wait = previous.wait + (times.start - times.arrival)
    summary.time_cost = previous.time_cost + compute_time_cost(terms, times.start, costs.weights.lateness)
    summary.tardy_slope = previous.tardy_slope + terms.finish_weight + terms.tardiness_weight
    summary.tardy_cost = (
        previous.tardy_cost + terms.finish_weight * times.finish + terms.tardiness_weight * (times.finish - terms.due)
    )
