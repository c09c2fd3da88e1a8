# Prediction of the moves that leave the cost unchanged, as in a tail that the objective ignores or inside a group.
#
# Boundary b lies between positions b - 1 and b. It is open once neutral moves have crossed it several times in a row,
# and a move that crosses only open boundaries is predicted to be neutral. On a plateau whose ties do not depend on
# positions that prediction often fails, so its precision is measured, and it is only used while that is high.

from libc.stdint cimport int32_t

from .move_sampler cimport NEUTRAL_RATE, PRECISION, MoveSampler
from .random_streams cimport draw_uniform
from .segments cimport Move

cdef enum:
    MIN_OPEN_STREAK = 2
    MAX_STREAK = 1000

cdef extern from *:
    const double MAX_SKIP_PROBABILITY "0.9"  # below 1, so that the skipped case stays sampled
    const double RAMP_END "0.9"  # the precision or neutral rate at which that probability is reached
    const double MIN_PRECISION "0.7"  # for skipping neutral moves
    const double MIN_NEUTRAL_RATE "0.6"  # for skipping the screening
    const double PRECISION_AVERAGING_RATE "0.05"
    const double NEUTRAL_AVERAGING_RATE "0.01"


cdef inline void count_closed_boundaries(MoveSampler sampler) noexcept nogil:
    cdef int32_t boundary
    sampler.closed_counts[0] = 0
    for boundary in range(1, sampler.n):
        sampler.closed_counts[boundary] = sampler.closed_counts[boundary - 1]
        sampler.closed_counts[boundary] += sampler.neutral_streaks[boundary] < MIN_OPEN_STREAK


cdef inline bint is_predicted_neutral(MoveSampler sampler, const Move* move) noexcept nogil:
    """Requires `count_closed_boundaries` since the last `record_move_outcome`."""
    return sampler.closed_counts[move.stop - 1] == sampler.closed_counts[move.start]


cdef inline bint draw_ramp(MoveSampler sampler, double value, double ramp_start) noexcept nogil:
    """Return True with a probability that rises from 0 at `ramp_start` to MAX_SKIP_PROBABILITY at RAMP_END."""
    if value <= ramp_start:
        return False
    cdef double progress = min(1.0, (value - ramp_start) / (RAMP_END - ramp_start))
    return draw_uniform(&sampler.random_state) < MAX_SKIP_PROBABILITY * progress


cdef inline bint should_skip_neutral_moves(MoveSampler sampler) noexcept nogil:
    return draw_ramp(sampler, sampler.neutrality[<int>PRECISION], MIN_PRECISION)


cdef inline bint should_skip_screening(MoveSampler sampler) noexcept nogil:
    """At a local optimum a neutral move has the best expected improvement, so screening can find nothing else."""
    return draw_ramp(sampler, sampler.neutrality[<int>NEUTRAL_RATE], MIN_NEUTRAL_RATE)


cdef inline void record_move_outcome(
    MoveSampler sampler, int32_t start, int32_t stop, bint is_neutral
) noexcept nogil:
    """Record whether a move within positions start..stop-1 left the cost unchanged."""
    cdef int32_t boundary
    cdef int32_t min_streak = MAX_STREAK
    cdef double* precision = &sampler.neutrality[<int>PRECISION]
    cdef double* neutral_rate = &sampler.neutrality[<int>NEUTRAL_RATE]
    neutral_rate[0] += NEUTRAL_AVERAGING_RATE * (is_neutral - neutral_rate[0])
    for boundary in range(start + 1, stop):
        min_streak = min(min_streak, sampler.neutral_streaks[boundary])
        if not (min_streak or is_neutral):  # a closed boundary explains the change
            return
    if min_streak >= MIN_OPEN_STREAK:
        precision[0] += PRECISION_AVERAGING_RATE * (is_neutral - precision[0])
    for boundary in range(start + 1, stop):
        if is_neutral:
            sampler.neutral_streaks[boundary] = min(sampler.neutral_streaks[boundary] + 1, <int32_t>MAX_STREAK)
        elif sampler.neutral_streaks[boundary] == min_streak:
            sampler.neutral_streaks[boundary] = 0
