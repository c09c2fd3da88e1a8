# The cached sums and slopes of a schedule, from which schedule_screening.pxd estimates the cost of a move.
#
# A job's time cost is the part of the penalised cost that depends on its start time. A slope is a derivative of the
# time cost. Jobs on other lines are approximated by fixed release times and by weights on a job's finish time.

cimport cython
from libc.stdint cimport int32_t, int64_t

from .schedule cimport Schedule, Totals

cdef enum:
    RANKED_LINES = 3  # a move changes at most two lines, so the longest other line is among the longest three

cdef struct Weights:
    double setup, makespan, tardiness, flow_time, lateness

cdef struct CostTerms:  # of one job's time cost
    double duration, latest, due, tardiness_weight
    double release_time  # from its time window and its predecessors on other lines
    double transfer_release_time  # if it moves to another line: from its time window and all its predecessors
    double finish_weight  # its weight in the flow time, plus the slopes of the successors that already wait for it
    double blocking_time  # the finish time from which a successor on another line would wait for it
    double blocking_weight  # the slope of that successor

cdef struct PositionSummary:
    # Prefix sums, up to and including the position.
    double setup, reverse_setup, wait, time_cost
    double tardy_slope, tardy_cost  # the slope and the time cost if every job were tardy
    # The effect of a delay on the rest of the line.
    double arrival_slope, next_arrival_slope  # with respect to the arrival here, and at the next position
    double start_slope  # with respect to the start, including the makespan
    double slack  # the largest delay of the arrival that makes no further job late
    int32_t tightest_position  # of the job that limits `slack`
    bint is_critical  # a later arrival would raise the makespan


@cython.final
cdef class MoveCosts:
    cdef Schedule schedule
    cdef Weights weights
    cdef bint is_time_dependent  # False if the cost depends on the set-ups alone
    cdef CostTerms[::1] terms  # by item
    cdef PositionSummary[::1] summaries  # by position
    cdef int32_t[RANKED_LINES] longest_lines  # by descending finish time
    cdef int64_t work  # not yet charged to the budget; the unit is about one look-up of a set-up

    cdef void update(self) noexcept nogil


cdef inline double sum_criteria(const Weights* weights, const Totals* totals) noexcept nogil:
    """Return the weighted sum of the criteria, without the penalty for lateness."""
    return (
        weights.setup * totals.setup
        + weights.makespan * totals.makespan
        + weights.tardiness * totals.tardiness
        + weights.flow_time * totals.flow_time
    )


cdef inline double compute_penalised_cost(MoveCosts costs) noexcept nogil:
    cdef const Totals* totals = &costs.schedule.totals
    return sum_criteria(&costs.weights, totals) + costs.weights.lateness * totals.lateness


cdef inline double clip_to_nonnegative(double value) noexcept nogil:
    return value if value > 0 else 0


cdef inline double compute_time_cost(const CostTerms* terms, double start, double lateness_weight) noexcept nogil:
    cdef double finish = start + terms.duration
    return (
        terms.finish_weight * finish
        + terms.tardiness_weight * clip_to_nonnegative(finish - terms.due)
        + terms.blocking_weight * clip_to_nonnegative(finish - terms.blocking_time)
        + lateness_weight * clip_to_nonnegative(start - terms.latest)
    )
