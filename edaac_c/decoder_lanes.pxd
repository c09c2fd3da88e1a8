# The decoder's first shortcut: one run is cut into consecutive segments, which are stepped in parallel SIMD lanes.
#
# The start of each segment is estimated from the closed form of the recurrence, and is a few ulps off because of
# rounding. Such an offset nearly always passes through a segment unchanged, so one pass yields the corrections to all
# starts. A segment is accepted only if it started exactly at the end of the previous one, so the result is exact.

from libc.math cimport cbrt, expm1, log
from libc.stdint cimport int64_t

from .decoder_run cimport Run, is_advancing, is_in_run, step_center
from .simd cimport avx2_void, avx512_void

cdef enum:
    BASELINE_WIDTH = 2  # doubles in a vector register
    AVX2_WIDTH = 4
    AVX512_WIDTH = 8

    LANE_COUNT = 48  # twelve AVX2 registers: enough independent work to hide the latency of a step
    WIDE_LANE_COUNT = 2 * LANE_COUNT  # the same for AVX-512

    MIN_SKIP_BITS = 3 * LANE_COUNT
    MIN_WIDE_SKIP_BITS = 1 << 20  # shorter skips do not amortise the overhead of WIDE_LANE_COUNT lanes
    MAX_SKIP_BITS = 1 << 24  # a few milliseconds: the interval between two polls of the cancellation flag
    MAX_SKIP_TIME_CONSTANTS = 4  # a skip is at most this many times 1 / rate bits
    MIN_SEGMENT_BITS = 8  # unless the whole skip is too short
    MAX_SEGMENT_BITS = 4096


cdef struct Lanes:
    int count
    double[WIDE_LANE_COUNT] starts  # the center at the start of each lane's segment
    double[WIDE_LANE_COUNT] ends


cdef inline void step_lanes_for_bit(
    Lanes* lanes, int lane_count, bint is_ones, double limit, double p, int step_count
) noexcept nogil:
    cdef int lane
    for lane in range(lane_count):
        lanes.ends[lane] = step_center(is_ones, lanes.starts[lane], limit, p)
    for _ in range(step_count - 1):
        for lane in range(lane_count):
            lanes.ends[lane] = step_center(is_ones, lanes.ends[lane], limit, p)


cdef inline void step_lanes(const Run* run, Lanes* lanes, int lane_count, int step_count) noexcept nogil:
    if run.is_ones:  # with a constant `is_ones`, each call compiles to a branch-free loop
        step_lanes_for_bit(lanes, lane_count, True, run.limit, run.p, step_count)
    else:
        step_lanes_for_bit(lanes, lane_count, False, run.limit, run.p, step_count)


cdef inline avx2_void step_lanes_avx2(const Run* run, Lanes* lanes, int step_count) noexcept nogil:
    step_lanes(run, lanes, LANE_COUNT, step_count)


cdef inline avx512_void step_lanes_avx512(const Run* run, Lanes* lanes, int step_count) noexcept nogil:
    if lanes.count == WIDE_LANE_COUNT:  # a constant lane count keeps the lanes in registers
        step_lanes(run, lanes, WIDE_LANE_COUNT, step_count)
    else:
        step_lanes(run, lanes, LANE_COUNT, step_count)


cdef inline void dispatch_step_lanes(const Run* run, Lanes* lanes, int step_count) noexcept nogil:
    """Set `lanes.ends` to `lanes.starts` after `step_count` steps, with the instruction set of `run.vector_width`."""
    if run.vector_width == AVX512_WIDTH:
        step_lanes_avx512(run, lanes, step_count)
    elif run.vector_width == AVX2_WIDTH:
        step_lanes_avx2(run, lanes, step_count)
    else:
        step_lanes(run, lanes, LANE_COUNT, step_count)


cdef inline int choose_segment_bits(double rate, int64_t skip_bits, int lane_count) noexcept nogil:
    """Return a segment length that divides `skip_bits` into a whole number of passes over all lanes."""
    # Longer segments have less overhead, but more often round differently after a correction.
    cdef double preferred_bits = MIN_SEGMENT_BITS + 0.05 / cbrt(rate * rate)
    cdef int max_bits = <int>min(preferred_bits, <double>(skip_bits // lane_count), <double>MAX_SEGMENT_BITS)
    cdef int64_t pass_count = 1 + (skip_bits - 1) // (lane_count * max_bits)
    return max(1, skip_bits // (lane_count * pass_count))


cdef inline void compute_gap_fractions(double* gap_fractions, int lane_count, double segment_log_decay) noexcept nogil:
    """Set `gap_fractions[k]` to the fraction of the gap to the limit that k segments close, without rounding."""
    cdef int lane, half
    gap_fractions[0] = 0
    gap_fractions[1] = -expm1(segment_log_decay)
    for lane in range(2, lane_count):
        half = lane // 2
        gap_fractions[lane] = gap_fractions[half] + gap_fractions[lane - half] * (1 - gap_fractions[half])


cdef inline int count_contiguous_lanes(const Lanes* lanes) noexcept nogil:
    """Return the number of leading lanes of which each starts exactly at the end of the previous one."""
    cdef int count = 1
    while count < lanes.count and lanes.starts[count] == lanes.ends[count - 1]:
        count += 1
    return count


cdef inline double correct_lane_starts(Lanes* lanes, int accepted_count) noexcept nogil:
    """Move the lanes after the first `accepted_count` to the front, and correct their starts by the offsets observed.

    Returns the corrected end of the last lane.
    """
    cdef int lane
    cdef double offset = 0
    for lane in range(accepted_count, lanes.count):
        offset += lanes.ends[lane - 1] - lanes.starts[lane]
        lanes.starts[lane - accepted_count] = lanes.starts[lane] + offset
    return lanes.ends[lanes.count - 1] + offset


cdef inline int64_t skip_with_lanes(Run* run, int64_t max_bits) noexcept nogil:
    """Advance `run.center` by up to `max_bits` bits of the run, and return the number of bits skipped."""
    cdef double bits_to_code = log((run.c - run.limit) / (run.center - run.limit)) / run.log_decay
    cdef int64_t skip_bits = <int64_t>min(
        <double>max_bits, bits_to_code, <double>MAX_SKIP_TIME_CONSTANTS / run.rate, <double>MAX_SKIP_BITS
    )
    if skip_bits < MIN_SKIP_BITS:
        return 0

    cdef Lanes lanes
    lanes.count = LANE_COUNT
    if run.vector_width == AVX512_WIDTH and skip_bits >= MIN_WIDE_SKIP_BITS:
        lanes.count = WIDE_LANE_COUNT
    cdef int segment_bits = choose_segment_bits(run.rate, skip_bits, lanes.count)
    cdef double[WIDE_LANE_COUNT] gap_fractions
    compute_gap_fractions(gap_fractions, lanes.count, segment_bits * run.log_decay)

    cdef int64_t segment_count = skip_bits // segment_bits
    cdef int64_t skipped_count = 0  # segments
    cdef int corrected_count = 0  # leading lanes whose starts come from the previous pass
    cdef double anchor = run.center  # the start of the first lane after those
    cdef int lane, contiguous_count, accepted_count
    while True:
        for lane in range(corrected_count, lanes.count):
            lanes.starts[lane] = anchor + (run.limit - anchor) * gap_fractions[lane - corrected_count]
        dispatch_step_lanes(run, &lanes, segment_bits)

        contiguous_count = min(count_contiguous_lanes(&lanes), segment_count - skipped_count)
        accepted_count = contiguous_count
        while accepted_count and not (
            is_in_run(run, lanes.ends[accepted_count - 1]) and is_advancing(run, lanes.ends[accepted_count - 1])
        ):
            accepted_count -= 1
        if accepted_count:
            run.center = lanes.ends[accepted_count - 1]
            skipped_count += accepted_count
        if accepted_count < contiguous_count or skipped_count == segment_count:  # the run or the skip has ended
            return skipped_count * segment_bits

        anchor = correct_lane_starts(&lanes, accepted_count)
        corrected_count = lanes.count - accepted_count
