"""First-improvement descent on a schedule, over its active cuts.

Moves that save set-ups come from candidate lists, as in Or-3opt and CROSS exchange. Moves that save time come from
shifting short blocks along their line, and into other lines at about the same time.

Every `try_` and `search_` function applies the first improving move that it finds, and returns whether it found one.
"""

from libc.math cimport M_E, M_PI
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcpy

from .random_streams cimport draw_integer, mix_bits
from .schedule cimport Schedule, find_cut_at_time, get_departure_time, get_line_end, get_line_start, get_setup
from .schedule_move_costs cimport PositionSummary
from .schedule_move_limits cimport can_reverse, can_swap, find_leftmost_cut, find_rightmost_cut
from .schedule_moves cimport OPTIMUM_TABLE_SIZE, MoveApplier
from .schedule_screening cimport Block, screen_inter_line_swap, screen_intra_line_swap, screen_reversal
from .trajectory cimport should_stop

cdef enum:
    MAX_SHIFT_DISTANCE = 60  # positions, in each direction
    MAX_SHIFT_LENGTH = 3  # jobs in a block that shifts along its line
    MAX_CROSS_LENGTH = 2  # jobs in a block of a CROSS exchange
    MAX_CROSS_CANDIDATES = 8  # candidates on other lines that are tried from one cut
    MAX_TARGET_LINES = 6  # other lines that are tried from one cut

cdef enum:  # in the units of `MoveCosts.work`
    CUT_WORK = 8
    FIRST_CANDIDATE_WORK = 2
    SECOND_CANDIDATE_WORK = 1
    SHIFT_WORK = 2
    REVERSAL_WORK = 2
    INTER_LINE_SWAP_WORK = 3
    PRECEDENCE_CHECK_WORK = 8


cdef inline double sum_boundary_setups(Schedule schedule, Block block, Block replaced) noexcept nogil:
    """Return the set-ups that would join `block` to the neighbours of `replaced`."""
    if block.start == block.stop:
        return get_setup(schedule, replaced.start - 1, replaced.stop)
    return get_setup(schedule, replaced.start - 1, block.start) + get_setup(schedule, block.stop - 1, replaced.stop)


cdef inline double compute_swap_setup_delta(Schedule schedule, Block first, Block second) noexcept nogil:
    """Return the change in the set-ups from swapping two blocks that are not adjacent."""
    return (
        sum_boundary_setups(schedule, second, first) + sum_boundary_setups(schedule, first, second)
        - sum_boundary_setups(schedule, first, first) - sum_boundary_setups(schedule, second, second)
    )


cdef inline double compute_or_opt_setup_delta(Schedule schedule, int32_t i, int32_t j, int32_t k) noexcept nogil:
    """Return the change in the set-ups from swapping the adjacent blocks between the cuts i < j < k."""
    return (
        get_setup(schedule, i - 1, j) + get_setup(schedule, k - 1, i) + get_setup(schedule, j - 1, k)
        - get_setup(schedule, i - 1, i) - get_setup(schedule, j - 1, j) - get_setup(schedule, k - 1, k)
    )


cdef inline double compute_max_time_delta(MoveApplier applier, double setup_delta) noexcept nogil:
    """Return the part of `max_delta` that a move leaves for the time cost and the makespan."""
    return applier.max_delta - applier.costs.weights.setup * setup_delta


cdef bint try_intra_line_swap(MoveApplier applier, Block left, Block right, double setup_delta) noexcept nogil:
    """The caller has checked `setup_delta` against `max_setup_delta`."""
    if applier.costs.is_time_dependent and not screen_intra_line_swap(
        applier.costs, left, right, compute_max_time_delta(applier, setup_delta)
    ):
        return False
    applier.costs.work += PRECEDENCE_CHECK_WORK
    return can_swap(applier.schedule, left, right) and applier.try_swap(left, right)


cdef inline bint try_or_opt(MoveApplier applier, int32_t i, int32_t j, int32_t k, double setup_delta) noexcept nogil:
    """Try swapping the adjacent blocks between the cuts i < j < k."""
    return setup_delta < applier.max_setup_delta and try_intra_line_swap(applier, Block(i, j), Block(j, k), setup_delta)


cdef inline bint try_job_swap(MoveApplier applier, int32_t left_position, int32_t right_position) noexcept nogil:
    """Try swapping two jobs of one line that are not adjacent."""
    cdef Block left = Block(left_position, left_position + 1)
    cdef Block right = Block(right_position, right_position + 1)
    cdef double setup_delta = compute_swap_setup_delta(applier.schedule, left, right)
    return setup_delta < applier.max_setup_delta and try_intra_line_swap(applier, left, right, setup_delta)


cdef bint try_inter_line_swap(MoveApplier applier, Block first, Block second) noexcept nogil:
    cdef double setup_delta = compute_swap_setup_delta(applier.schedule, first, second)
    applier.costs.work += INTER_LINE_SWAP_WORK
    if setup_delta >= applier.max_setup_delta:
        return False
    if applier.costs.is_time_dependent and not screen_inter_line_swap(
        applier.costs, first, second, compute_max_time_delta(applier, setup_delta)
    ):
        return False
    return applier.try_swap(first, second) if first.start < second.start else applier.try_swap(second, first)


cdef bint try_two_opt(MoveApplier applier, int32_t start, int32_t stop) noexcept nogil:
    """Try reversing the jobs between the cuts `start` and `stop`, if there are at least two and all on one line."""
    if stop - start < 2:
        return False
    if start < get_line_start(applier.schedule, stop) or stop > get_line_end(applier.schedule, start):
        return False
    cdef Block block = Block(start, stop)
    cdef const PositionSummary* summaries = &applier.costs.summaries[0]
    cdef double setup_delta = (
        get_setup(applier.schedule, start - 1, stop - 1) + get_setup(applier.schedule, start, stop)
        + summaries[stop - 1].reverse_setup - summaries[start].reverse_setup
        - summaries[stop].setup + summaries[start - 1].setup
    )
    applier.costs.work += REVERSAL_WORK
    if setup_delta >= applier.max_setup_delta or not can_reverse(applier.schedule, block):
        return False
    if applier.costs.is_time_dependent and not screen_reversal(
        applier.costs, block, compute_max_time_delta(applier, setup_delta)
    ):
        return False
    return applier.try_reversal(block)


cdef bint search_cross_exchanges(MoveApplier applier, int32_t i, int32_t j, int32_t max_length) noexcept nogil:
    """Search the swaps between two lines that make the job after cut j follow the job before cut i.

    Those are the swaps of up to `max_length` jobs after both cuts or before both cuts, and that of the lines' tails.
    """
    cdef int32_t count_before_i = i - get_line_start(applier.schedule, i)
    cdef int32_t count_before_j = j - get_line_start(applier.schedule, j)
    cdef int32_t count_after_i = get_line_end(applier.schedule, i) - i
    cdef int32_t count_after_j = get_line_end(applier.schedule, j) - j
    cdef int32_t length_i, length_j
    for length_j in range(1, min(max_length, count_after_j) + 1):
        for length_i in range(min(max_length, count_after_i) + 1):
            if try_inter_line_swap(applier, Block(i, i + length_i), Block(j, j + length_j)):
                return True
    for length_i in range(1, min(max_length, count_before_i) + 1):
        for length_j in range(min(max_length, count_before_j) + 1):
            if try_inter_line_swap(applier, Block(i - length_i, i), Block(j - length_j, j)):
                return True
    if count_before_i + count_before_j == 0:  # swapping whole lines changes nothing
        return False
    return try_inter_line_swap(applier, Block(i, i + count_after_i), Block(j, j + count_after_j))


cdef inline int32_t find_cut_before(Schedule schedule, int32_t item, int32_t line_end) noexcept nogil:
    """Return the cut before `item`. For the separator, that is `line_end`."""
    return schedule.positions[item] if item < schedule.job_count else line_end


cdef inline bint is_cyclically_ordered(int32_t i, int32_t j, int32_t k) noexcept nogil:
    """Return whether a rotation of (i, j, k) is strictly ascending. Counting comparisons avoids branches."""
    return (i < j) + (j < k) + (k < i) == 2


cdef inline bint search_third_cuts(
    MoveApplier applier,
    const int32_t* candidates,
    int32_t candidate_count,
    int32_t i,
    int32_t j,
    double partial_delta,
    double max_partial_delta,
) noexcept nogil:
    """Search the third cut k of an Or-3opt move, among the candidates of the item before cut j.

    `partial_delta` is the set-up that joins cut i to cut j, minus the current set-ups at both.
    """
    cdef int32_t line_start = get_line_start(applier.schedule, i)
    cdef int32_t line_end = get_line_end(applier.schedule, i)
    cdef int32_t item = applier.schedule.items[j - 1]
    cdef int32_t rank, candidate, k, first_cut, last_cut
    cdef double delta
    for rank in range(candidate_count):
        candidate = candidates[item * candidate_count + rank]
        delta = partial_delta + applier.schedule.setups[item, candidate]
        applier.costs.work += SECOND_CANDIDATE_WORK
        if delta >= max_partial_delta:
            break
        k = find_cut_before(applier.schedule, candidate, line_end)
        if is_cyclically_ordered(i, j, k) and line_start <= k <= line_end:
            delta = delta + get_setup(applier.schedule, k - 1, i) - get_setup(applier.schedule, k - 1, k)
            first_cut = min(i, j, k)
            last_cut = max(i, j, k)
            if try_or_opt(applier, first_cut, i + j + k - first_cut - last_cut, last_cut, delta):
                return True
    return False


cdef bint search_candidates(
    MoveApplier applier, const int32_t* candidates, int32_t candidate_count, int32_t i
) noexcept nogil:
    """Search the moves that give the item before cut i one of its candidates as successor.

    This is a sequential search: a move replaces up to three edges, and after m of them the change in the set-ups must
    be below m thirds of its limit.
    """
    cdef int32_t line_start = get_line_start(applier.schedule, i)
    cdef int32_t line_end = get_line_end(applier.schedule, i)
    cdef int32_t item = applier.schedule.items[i - 1]
    cdef int32_t cross_candidate_count = 0
    cdef double max_edge_delta = min(applier.max_setup_delta, applier.heuristic_max_setup_delta) / 3
    cdef int32_t rank, candidate, j
    cdef double delta
    for rank in range(candidate_count):
        candidate = candidates[item * candidate_count + rank]
        delta = applier.schedule.setups[item, candidate] - get_setup(applier.schedule, i - 1, i)
        applier.costs.work += FIRST_CANDIDATE_WORK
        if delta >= max_edge_delta:
            break
        j = find_cut_before(applier.schedule, candidate, line_end)
        if j == i or j == i - 1:
            continue
        if not line_start <= j <= line_end:
            cross_candidate_count += 1
            if cross_candidate_count <= MAX_CROSS_CANDIDATES:
                if search_cross_exchanges(applier, i, j, MAX_CROSS_LENGTH):
                    return True
            continue
        if i < j < line_end:
            if try_two_opt(applier, i, j + 1):
                return True
        elif try_two_opt(applier, j + 1, i):
            return True
        delta -= get_setup(applier.schedule, j - 1, j)
        if search_third_cuts(applier, candidates, candidate_count, i, j, delta, 2 * max_edge_delta):
            return True
    return False


cdef bint search_shifts(MoveApplier applier, Block block) noexcept nogil:
    """Search the shifts of `block` along its line and, if it is a single job, its swaps with other jobs."""
    cdef bint is_single_job = block.stop - block.start == 1
    cdef int32_t position
    cdef double setup_delta
    for position in range(block.stop, find_rightmost_cut(applier.costs, block, MAX_SHIFT_DISTANCE)):
        applier.costs.work += SHIFT_WORK
        setup_delta = compute_or_opt_setup_delta(applier.schedule, block.start, block.stop, position + 1)
        if try_or_opt(applier, block.start, block.stop, position + 1, setup_delta):
            return True
        if is_single_job and position > block.stop and try_job_swap(applier, block.start, position):
            return True
    for position in range(block.start - 1, find_leftmost_cut(applier.costs, block, MAX_SHIFT_DISTANCE) - 1, -1):
        applier.costs.work += SHIFT_WORK
        setup_delta = compute_or_opt_setup_delta(applier.schedule, position, block.start, block.stop)
        if try_or_opt(applier, position, block.start, block.stop, setup_delta):
            return True
        if is_single_job and position < block.start - 1 and try_job_swap(applier, position, block.start):
            return True
    return False


cdef bint search_other_lines(MoveApplier applier, int32_t cut) noexcept nogil:
    """Search the CROSS exchanges of single jobs between `cut` and the cuts of other lines at about the same time."""
    cdef int32_t source_line = applier.schedule.line_indices[cut]
    cdef int32_t other_line_count = applier.schedule.line_count - 1
    cdef int32_t line_offset = draw_integer(&applier.trajectory.random, other_line_count)
    cdef int32_t target_line_count = min(other_line_count, <int32_t>MAX_TARGET_LINES)
    cdef int32_t radius = MAX_TARGET_LINES // target_line_count  # fewer lines get more cuts each
    cdef int32_t i, line, centre, first_cut, last_cut, other_cut
    for i in range(target_line_count):
        line = (source_line + 1 + (line_offset + i) % other_line_count) % applier.schedule.line_count
        centre = find_cut_at_time(applier.schedule, line, get_departure_time(applier.schedule, cut - 1))
        first_cut = max(centre - radius, applier.schedule.separator_positions[line] + 1)
        last_cut = min(centre + radius, applier.schedule.separator_positions[line + 1])
        for other_cut in range(first_cut, last_cut + 1):
            if search_cross_exchanges(applier, cut, other_cut, 1) or search_cross_exchanges(applier, other_cut, cut, 1):
                return True
    return False


cdef bint search_cut(MoveApplier applier, const int32_t[:, ::1] candidates, int32_t cut) noexcept nogil:
    """Search every neighbourhood at `cut`. `candidates` has no columns if the problem has no set-ups."""
    cdef int32_t max_length = MAX_SHIFT_LENGTH
    cdef int32_t length
    if candidates.shape[1]:
        if search_candidates(applier, &candidates[0, 0], candidates.shape[1], cut):
            return True
        if applier.max_setup_delta <= 0:  # there is no time cost to save
            return False
        if not applier.schedule.totals.lateness:
            max_length = 1
    for length in range(1, max_length + 1):
        if cut + length <= get_line_end(applier.schedule, cut) and search_shifts(applier, Block(cut, cut + length)):
            return True
        if cut - length >= get_line_start(applier.schedule, cut) and search_shifts(applier, Block(cut - length, cut)):
            return True
    return applier.schedule.line_count > 1 and search_other_lines(applier, cut)


cdef inline uint64_t hash_totals(Schedule schedule) noexcept nogil:
    """Hash a schedule in constant time: those with equal totals are nearly always the same schedule."""
    cdef double total = schedule.totals.flow_time + M_PI * schedule.totals.setup + M_E * schedule.totals.tardiness
    cdef uint64_t bits = 0
    memcpy(&bits, &total, sizeof(total))
    return mix_bits(bits)


cdef void run_descent(MoveApplier applier, const int32_t[:, ::1] candidates) noexcept nogil:
    """Apply improving moves until no cut is active, a known local optimum is reached, or the trajectory must stop."""
    cdef uint64_t totals_hash
    while applier.active_count and not should_stop(applier.trajectory):
        if search_cut(applier, candidates, applier.pop_random_cut()):
            totals_hash = hash_totals(applier.schedule)
            if applier.optimum_hashes[totals_hash % OPTIMUM_TABLE_SIZE] == totals_hash:
                applier.deactivate_all_cuts()
        applier.trajectory.evaluations_left -= (applier.costs.work + CUT_WORK) / <double>applier.trajectory.n
        applier.costs.work = 0
    if not applier.schedule.totals.lateness:
        totals_hash = hash_totals(applier.schedule)
        applier.optimum_hashes[totals_hash % OPTIMUM_TABLE_SIZE] = totals_hash
