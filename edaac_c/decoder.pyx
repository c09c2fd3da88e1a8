"""Arithmetic decoding (Figure 2 of Suwannik and Chongstitvatana's EDAAC paper), one run of equal bits at a time.

`decode_bitwise` is the figure itself. Three shortcuts speed up long runs: `skip_with_lanes`, `skip_equal_steps` and
`is_run_at_least`. They only advance `center` to a value that it would have reached later in the same run, so they
never change a bit. `decoder_run.pxd` defines the symbols.
"""

from libc.math cimport expm1, fabs, log, log1p
from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memcpy

from .cancellation cimport CancellationFlag
from .decoder_lanes cimport (
    AVX2_WIDTH,
    AVX512_WIDTH,
    BASELINE_WIDTH,
    LANE_COUNT,
    MAX_SKIP_BITS,
    MIN_SKIP_BITS,
    WIDE_LANE_COUNT,
    Lanes,
    dispatch_step_lanes,
    skip_with_lanes,
)
from .decoder_run cimport Run, compute_next_center, is_in_run
from .simd cimport use_avx2, use_avx512

# After its first zero that follows a one, a genome has 53 bits of precision left. Each further run of ones, with the
# zeros after it, consumes at least two.
MAX_SWITCHES = 64

cdef enum:
    MANTISSA_BITS = 52
    MIN_EQUAL_STEPS = 128  # the expected number of equal steps from which `skip_equal_steps` is tried
    MAX_BITWISE_BITS = MAX_SKIP_BITS // 16  # bits decoded one at a time between two polls of the cancellation flag
    DUPLICATE_WINDOW = 16  # preceding rows that are searched for an equal genome

cdef double MAX_SHORTCUT_RATE = 1.0 / 128  # runs with a higher rate are too short to amortise a shortcut
cdef double MIN_ROUNDING_SCALE = 1e-290  # subnormal numbers round by an absolute amount

# The cost model of `estimate_seconds`.
cdef double BITWISE_SECONDS_PER_BIT = 3e-9
cdef double SHORTCUT_SECONDS_PER_BIT = 0.2e-9
cdef double OVERHEAD_SECONDS_PER_BIT = 30e-9
cdef double MAX_OVERHEAD_SECONDS = 3e-6


cdef inline void start_run(Run* run, double start, double end) noexcept nogil:
    """Initialise the run that begins at `run.center` in the interval [start, end)."""
    run.is_ones = run.c >= run.center
    if run.is_ones:
        run.limit = end
        run.rate = run.p
    else:
        run.limit = start
        run.rate = 1 - run.p
    run.log_decay = log1p(-run.rate) if run.rate < MAX_SHORTCUT_RATE else 0


# The ordinal of a positive double is its representation read as an integer. Consecutive doubles have consecutive
# ordinals, so a difference of ordinals counts ulps.

cdef inline int64_t convert_to_ordinal(double number) noexcept nogil:
    cdef int64_t ordinal
    memcpy(&ordinal, &number, sizeof(double))
    return ordinal


cdef inline double convert_to_double(int64_t ordinal) noexcept nogil:
    cdef double number
    memcpy(&number, &ordinal, sizeof(double))
    return number


cdef inline double compute_ulp(double number) noexcept nogil:
    return convert_to_double(convert_to_ordinal(number) + 1) - number


cdef inline bint is_same_binade(double first, double second) noexcept nogil:
    return convert_to_ordinal(first) >> MANTISSA_BITS == convert_to_ordinal(second) >> MANTISSA_BITS


# The second shortcut: a sequence of steps of equal size is skipped at once.

cdef inline double compute_step_ulps(const Run* run) noexcept nogil:
    """Return the size of the next step in ulps of `run.center`, before rounding."""
    return fabs(run.limit - run.center) * run.rate / compute_ulp(run.center)


cdef inline bint has_equal_steps(const Run* run) noexcept nogil:
    """Return whether the step is so few ulps that it stays constant for long, and `skip_equal_steps` can prove it."""
    if not run.is_ones and run.limit != 0 and run.center > 1.25 * run.limit:
        return False
    return compute_step_ulps(run) * run.rate * MIN_EQUAL_STEPS < 1


cdef inline bint has_two_equal_steps(const Run* run, int64_t ordinal, int64_t stride) noexcept nogil:
    """Return whether each of the two steps from the center with this `ordinal` is `stride` ulps."""
    return (
        convert_to_ordinal(compute_next_center(run, convert_to_double(ordinal))) == ordinal + stride
        and convert_to_ordinal(compute_next_center(run, convert_to_double(ordinal + stride))) == ordinal + 2 * stride
    )


cdef int64_t skip_equal_steps(Run* run, int64_t max_bits) noexcept nogil:
    """Advance `run.center` by up to `max_bits` steps of the same number of ulps, and return the number of steps.

    Before its last rounding the step never grows, provided that the rounded numbers stay in their binades. So equal
    steps at both ends of a sequence prove that those between are equal. Two at each end exclude alternating ties.
    """
    cdef int64_t first_ordinal = convert_to_ordinal(run.center)
    cdef int64_t stride = convert_to_ordinal(compute_next_center(run, run.center)) - first_ordinal
    if stride == 0 or not has_two_equal_steps(run, first_ordinal, stride):
        return 0
    cdef double stride_ulps = fabs(<double>stride)
    cdef double steps_to_shorter_stride = (compute_step_ulps(run) - stride_ulps + 0.5) / (stride_ulps * run.rate)
    cdef double steps_to_code = fabs(<double>(convert_to_ordinal(run.c) - first_ordinal)) / stride_ulps - 1
    cdef int64_t step_count = <int64_t>max(0, min(<double>max_bits, steps_to_shorter_stride, steps_to_code))
    cdef int64_t last_ordinal
    cdef double last_center, next_center
    while step_count >= 2:
        last_ordinal = first_ordinal + step_count * stride
        last_center = convert_to_double(last_ordinal)
        next_center = convert_to_double(last_ordinal + stride)
        if (
            is_in_run(run, last_center)
            and is_same_binade(run.center, next_center)
            and (run.is_ones or is_same_binade(run.center - run.limit, next_center - run.limit))
            and has_two_equal_steps(run, last_ordinal - 2 * stride, stride)
        ):
            run.center = last_center
            return step_count
        step_count //= 2
    return 0


# The third shortcut: a run that cannot end before the string does is not stepped at all.

cdef bint is_run_at_least(const Run* run, int64_t bit_count) noexcept nogil:
    """Return whether the closed form, widened by a bound on rounding, proves that the run has `bit_count` more bits."""
    cdef double last_center = run.center - (run.limit - run.center) * expm1(bit_count * run.log_decay)
    cdef double scale = max(last_center, run.center, MIN_ROUNDING_SCALE)
    cdef double error_bound = (bit_count + 16) * scale * 2.0**-50
    if not run.is_ones:
        return last_center - error_bound > run.c or run.c == run.limit
    # Once the precision is exhausted the remaining bits are zeros, so the steps must also stay above an ulp.
    cdef double min_step = (run.limit - last_center - error_bound) * run.p
    return last_center + error_bound < run.c and min_step > scale * 2.0**-51


cdef inline int64_t decode_bitwise(Run* run, int64_t max_bits, double* last_center) noexcept nogil:
    """Decode one bit at a time until the run ends or `max_bits` are decoded, and return the number of bits.

    Sets `last_center` to the center of the last bit decoded.
    """
    cdef Run local_run = run[0]  # a copy, which the compiler can keep in registers
    cdef double center = run.center
    cdef double previous_center
    cdef int64_t bit_count = 0
    while True:
        previous_center = center
        center = compute_next_center(&local_run, center)
        bit_count += 1
        if bit_count == max_bits or center == previous_center or not is_in_run(&local_run, center):
            last_center[0] = previous_center
            run.center = center
            return bit_count


cdef int64_t decode_run(
    Run* run, int64_t max_bits, double* last_center, bint use_shortcuts, CancellationFlag* cancelled
) noexcept nogil:
    """Return the length of the run, up to `max_bits`. If it is shorter, `last_center` is the center of its last bit."""
    cdef int64_t length = 0
    cdef int64_t bitwise_bits = MAX_BITWISE_BITS
    use_shortcuts = use_shortcuts and run.rate < MAX_SHORTCUT_RATE
    if use_shortcuts and is_run_at_least(run, max_bits):
        return max_bits
    while not cancelled[0]:
        if use_shortcuts and has_equal_steps(run):
            length += skip_equal_steps(run, max_bits - length - 1)
            bitwise_bits = 2
        elif use_shortcuts:
            length += skip_with_lanes(run, max_bits - length - 1)
            bitwise_bits = MIN_SKIP_BITS
        length += decode_bitwise(run, min(bitwise_bits, max_bits - length), last_center)
        if length == max_bits or run.center == last_center[0] or not is_in_run(run, run.center):
            return length
    return max_bits


cdef void decode_genome(
    double p,
    double c,
    int64_t n,
    int64_t* switches,
    int capacity,
    bint use_shortcuts,
    int vector_width,
    CancellationFlag* cancelled,
) noexcept nogil:
    """Write the switches of the n-bit string of the genome (p, c), and pad them with n up to `capacity`."""
    cdef double start = 0
    cdef double end = 1
    cdef double last_center = 0
    cdef int64_t position = 0
    cdef int64_t length
    cdef int switch_count = 0
    cdef int index
    cdef Run run
    run.p = p
    run.c = c
    run.center = p
    run.vector_width = vector_width
    while position < n and start < run.center < end and switch_count + 2 <= capacity:
        start_run(&run, start, end)
        length = decode_run(&run, n - position, &last_center, use_shortcuts, cancelled)
        if run.is_ones:
            switches[switch_count] = position
            switches[switch_count + 1] = position + length
            switch_count += 2
            start = last_center
        else:
            end = last_center
        position += length
    for index in range(switch_count, capacity):
        switches[index] = n


cpdef int get_vector_width():
    """Return the number of doubles in a vector register of the instruction set in use."""
    if use_avx512():
        return AVX512_WIDTH
    return AVX2_WIDTH if use_avx2() else BASELINE_WIDTH


def decode_genomes(
    const double[:, ::1] genomes,
    int64_t n,
    int64_t[:, ::1] switches,
    const uint8_t[::1] cancellation_flag,
    bint use_shortcuts,
):
    """Decode each row (p, c) of `genomes` into a row of `switches`: the positions where the bit changes, then n."""
    cdef int vector_width = get_vector_width()
    cdef int capacity = switches.shape[1]
    cdef CancellationFlag* cancelled = <CancellationFlag*>&cancellation_flag[0]
    cdef Py_ssize_t row, earlier_row
    cdef double p, c
    with nogil:
        for row in range(genomes.shape[0]):
            p = genomes[row, 0]
            c = genomes[row, 1]
            # A converged population repeats a few genomes.
            for earlier_row in range(max(0, row - <Py_ssize_t>DUPLICATE_WINDOW), row):
                if genomes[earlier_row, 0] == p and genomes[earlier_row, 1] == c:
                    memcpy(&switches[row, 0], &switches[earlier_row, 0], capacity * sizeof(int64_t))
                    break
            else:
                decode_genome(p, c, n, &switches[row, 0], capacity, use_shortcuts, vector_width, cancelled)


def benchmark_lanes(double p, int step_count):
    """Step every lane from `p` through `step_count` ones, and return their centers. For benchmarks."""
    cdef Lanes lanes
    cdef Run run
    run.is_ones = True
    run.p = p
    run.limit = 1
    run.vector_width = get_vector_width()
    lanes.count = WIDE_LANE_COUNT if run.vector_width == AVX512_WIDTH else LANE_COUNT
    for lane in range(lanes.count):
        lanes.starts[lane] = p
    dispatch_step_lanes(&run, &lanes, step_count)
    return [lanes.ends[lane] for lane in range(lanes.count)]


def estimate_seconds(const double[:, ::1] genomes, int64_t n, bint use_shortcuts):
    """Return a rough estimate of the seconds needed to decode `genomes`, for choosing the number of threads."""
    cdef double seconds = 0
    cdef double min_rate, code_gap, first_run_bits
    cdef Py_ssize_t row
    cdef Run run
    for row in range(genomes.shape[0]):
        run.p = genomes[row, 0]
        run.c = genomes[row, 1]
        run.center = run.p
        start_run(&run, 0, 1)
        min_rate = max(min(run.p, 1 - run.p), 1e-300)  # positive, as a divisor
        code_gap = max(fabs(run.limit - run.c), 1e-320)  # positive, for the logarithm
        first_run_bits = -log(code_gap) / max(run.rate, min_rate)
        # The later runs cost as much as a fixed multiple of 1 / min_rate bits.
        if not use_shortcuts:
            seconds += BITWISE_SECONDS_PER_BIT * min(<double>n, first_run_bits + 40 / min_rate)
        elif not (run.rate < MAX_SHORTCUT_RATE and is_run_at_least(&run, n)):
            seconds += SHORTCUT_SECONDS_PER_BIT * min(<double>n, first_run_bits + 2 / min_rate)
            seconds += min(MAX_OVERHEAD_SECONDS, OVERHEAD_SECONDS_PER_BIT / min_rate)
    return seconds
