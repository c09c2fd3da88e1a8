"""Perturbation of a schedule: random block swaps, a successor drawn from COIN's matrix, and order crossover."""

from libc.math cimport exp, log
from libc.stdint cimport int32_t, int64_t, uint64_t

from .matrix cimport draw_roulette_index
from .random_streams cimport draw_integer, draw_uniform
from .schedule cimport find_cut_at_time, get_departure_time, get_line_end, get_line_start
from .schedule_move_limits cimport can_swap, find_leftmost_cut, find_rightmost_cut
from .schedule_moves cimport MoveApplier
from .schedule_screening cimport Block

cdef enum:
    MAX_SWAP_ATTEMPTS = 24  # in one perturbation
    MAX_CUT_STEP = 6  # positions between the cuts of consecutive attempts
    MAX_SHIFT_LENGTH = 10  # jobs in a block that shifts along its line
    MAX_SHIFT_DISTANCE = 60  # positions
    MAX_CROSS_LENGTH = 3  # jobs in a block that changes line
    SHORT_SEGMENT_BASE_LENGTH = 8  # jobs in a short crossover segment, before a random number is added
    MAX_EXCLUDED_PERCENT = 70  # of the jobs, that lie outside a long crossover segment

cdef enum:  # each event has the probability 1 / period
    MATRIX_MOVE_PERIOD = 16  # a perturbation begins with a successor drawn from COIN's matrix
    INTRA_LINE_SWAP_PERIOD = 3  # a swap stays within its line, although there are several
    UNIFORM_CUT_PERIOD = 4  # a swap between lines uses a uniformly random cut, not the one at the same time


cdef inline int32_t draw_length(uint64_t* random, int32_t max_length) noexcept nogil:
    """Draw a log-uniform integer in [1, max_length]."""
    return min(max_length, <int32_t>exp(draw_uniform(random) * log(max_length + 1)))


cdef inline Block draw_cross_block(MoveApplier applier, int32_t cut) noexcept nogil:
    """Draw a block that starts at `cut`, and may be empty."""
    cdef int32_t max_length = min(get_line_end(applier.schedule, cut) - cut, <int32_t>MAX_CROSS_LENGTH)
    return Block(cut, cut + draw_length(&applier.trajectory.random, max_length + 1) - 1)


cdef bint swap_with_other_line(MoveApplier applier, int32_t cut) noexcept nogil:
    cdef uint64_t* random = &applier.trajectory.random
    cdef int32_t line_count = applier.schedule.line_count
    cdef int32_t line = (applier.schedule.line_indices[cut] + 1 + draw_integer(random, line_count - 1)) % line_count
    cdef int32_t other_cut
    if draw_integer(random, UNIFORM_CUT_PERIOD) == 0:
        other_cut = applier.schedule.separator_positions[line] + 1
        other_cut += draw_integer(random, get_line_end(applier.schedule, other_cut) + 1 - other_cut)
    else:
        other_cut = find_cut_at_time(applier.schedule, line, get_departure_time(applier.schedule, cut - 1))
    cdef Block block = draw_cross_block(applier, cut)
    cdef Block other_block = draw_cross_block(applier, other_cut)
    if block.start == block.stop and other_block.start == other_block.stop:
        return False
    if cut < other_cut:
        applier.apply_swap(block, other_block)
    else:
        applier.apply_swap(other_block, block)
    return True


cdef bint shift_block_right(MoveApplier applier, int32_t cut) noexcept nogil:
    cdef uint64_t* random = &applier.trajectory.random
    cdef int32_t max_length = min(get_line_end(applier.schedule, cut) - cut - 1, <int32_t>MAX_SHIFT_LENGTH)
    if max_length < 1:
        return False
    cdef Block block = Block(cut, cut + draw_length(random, max_length))
    cdef int32_t max_distance = find_rightmost_cut(applier.costs, block, MAX_SHIFT_DISTANCE) - block.stop
    if max_distance == 0:
        return False
    applier.apply_swap(block, Block(block.stop, block.stop + draw_length(random, max_distance)))
    return True


cdef bint shift_block_left(MoveApplier applier, int32_t cut) noexcept nogil:
    cdef uint64_t* random = &applier.trajectory.random
    cdef int32_t max_length = min(cut - get_line_start(applier.schedule, cut) - 1, <int32_t>MAX_SHIFT_LENGTH)
    if max_length < 1:
        return False
    cdef Block block = Block(cut - draw_length(random, max_length), cut)
    cdef int32_t max_distance = block.start - find_leftmost_cut(applier.costs, block, MAX_SHIFT_DISTANCE)
    if max_distance == 0:
        return False
    applier.apply_swap(Block(block.start - draw_length(random, max_distance), block.start), block)
    return True


cdef bint apply_random_swap(MoveApplier applier, int32_t cut) noexcept nogil:
    """Draw a swap of a block at `cut`, and apply it. Return False if the drawn swap is empty or impossible."""
    cdef uint64_t* random = &applier.trajectory.random
    if applier.schedule.line_count > 1 and draw_integer(random, INTRA_LINE_SWAP_PERIOD) != 0:
        return swap_with_other_line(applier, cut)
    if draw_integer(random, 2):
        return shift_block_right(applier, cut)
    return shift_block_left(applier, cut)


cdef void apply_matrix_move(MoveApplier applier, const double[:, ::1] matrix) noexcept nogil:
    """Draw a successor for a random job from COIN's `matrix`, and move it directly after that job."""
    cdef uint64_t* random = &applier.trajectory.random
    cdef int32_t job = draw_integer(random, applier.schedule.job_count)
    cdef int32_t successor = draw_roulette_index(&matrix[job, 0], matrix.shape[1], random)
    if successor >= applier.schedule.job_count or successor == job:
        return
    cdef int32_t cut = applier.schedule.positions[job] + 1
    cdef int32_t position = applier.schedule.positions[successor]
    cdef Block left = Block(cut, cut)
    cdef Block right = Block(position, position + 1)
    if position < cut:
        left, right = right, left
    cdef bint changes_line = applier.schedule.line_indices[position] != applier.schedule.line_indices[cut]
    if changes_line or can_swap(applier.schedule, left, right):
        applier.apply_swap(left, right)


cdef void perturb_schedule(MoveApplier applier, const double[:, ::1] matrix) noexcept nogil:
    """Apply a geometrically distributed number of random swaps, at cuts near each other."""
    cdef uint64_t* random = &applier.trajectory.random
    cdef int32_t cut_count = applier.schedule.position_count - 1
    cdef int32_t cut_index = draw_integer(random, cut_count)
    cdef int32_t step
    if draw_integer(random, MATRIX_MOVE_PERIOD) == 0:
        apply_matrix_move(applier, matrix)
    for _ in range(MAX_SWAP_ATTEMPTS):
        if apply_random_swap(applier, 1 + cut_index) and draw_integer(random, 2):
            break
        step = draw_integer(random, 2 * MAX_CUT_STEP + 1) - MAX_CUT_STEP
        cut_index = (cut_index + step + MAX_CUT_STEP * cut_count) % cut_count  # C's % needs a nonnegative dividend


cdef inline Block draw_crossover_segment(uint64_t* random, int32_t job_count) noexcept nogil:
    """Draw a long or a short segment, with equal probability."""
    cdef int32_t length
    if draw_integer(random, 2):
        length = job_count - draw_integer(random, MAX_EXCLUDED_PERCENT * job_count // 100)
    else:
        length = min(job_count, SHORT_SEGMENT_BASE_LENGTH + draw_length(random, job_count))
    cdef int32_t start = 1 + draw_integer(random, job_count + 1 - length)
    return Block(start, start + length)


cdef void apply_crossover(MoveApplier applier, const int64_t* donor) noexcept nogil:
    """Put the jobs of a random segment in the order that they have in `donor`. There must be a single line.

    That preserves every precedence constraint that both parents satisfy. Edges that neither has are activated.
    """
    cdef Block segment = draw_crossover_segment(&applier.trajectory.random, applier.schedule.job_count)
    cdef int32_t* items = &applier.schedule.items[0]
    cdef const int32_t* old_positions = &applier.schedule.positions[0]
    cdef int32_t position = segment.start
    cdef int32_t previous_donor_index = -1
    cdef int32_t donor_index, old_position
    cdef bint is_inherited_edge
    for donor_index in range(applier.schedule.job_count):
        old_position = old_positions[donor[donor_index]]
        if not segment.start <= old_position < segment.stop:
            continue
        items[position] = donor[donor_index]
        is_inherited_edge = position > segment.start and (
            donor_index == previous_donor_index + 1 or old_positions[items[position - 1]] == old_position - 1
        )
        if not is_inherited_edge:
            applier.activate_cut(position)
        previous_donor_index = donor_index
        position += 1
    applier.schedule.rebuild_indices()
    applier.activate_cut(segment.stop)
