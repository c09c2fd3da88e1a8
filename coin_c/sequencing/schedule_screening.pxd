# Screening of moves: whether a move would change the time cost and the weighted makespan by less than `max_delta`,
# decided without applying it.
#
# A move rebuilds one or two lines from blocks of the current schedule. A block's time cost is convex in the time by
# which it is shifted, so a tangent bounds it from below in constant time. Only moves that pass that bound are
# simulated. Where lines are coupled, the result is an estimate, since the other lines are approximated.

from libc.stdint cimport int32_t

from .schedule cimport Schedule, get_departure_time, get_line_end, get_line_finish_time
from .schedule_move_costs cimport (
    RANKED_LINES, CostTerms, MoveCosts, PositionSummary, clip_to_nonnegative, compute_time_cost
)

cdef enum:
    MAX_BLOCKS = 4  # from which a move rebuilds its lines

cdef enum:  # in the units of `MoveCosts.work`
    APPEND_ITEM_WORK = 3
    ONE_LINE_BOUND_WORK = 8
    TWO_LINE_BOUND_WORK = 12

cdef struct Block:  # the positions in [start, stop)
    int32_t start, stop

cdef struct Cursor:  # the end of a partly rebuilt line
    double time
    int32_t last_item


cdef inline Cursor make_cursor(Schedule schedule, int32_t cut) noexcept nogil:
    return Cursor(get_departure_time(schedule, cut - 1), schedule.items[cut - 1])


cdef inline Block get_line_tail(Schedule schedule, Block block) noexcept nogil:
    """Return the rest of the line after `block`, including its separator."""
    return Block(block.stop, get_line_end(schedule, block.start) + 1)


cdef inline double bound_block_delta(MoveCosts costs, Cursor* cursor, Block block) noexcept nogil:
    """Return a lower bound on the change in the time cost of `block` if it is appended at `cursor`.

    The cursor advances past the block, and its time becomes a lower bound too.
    """
    if block.start == block.stop:
        return 0
    cdef const PositionSummary* first = &costs.summaries[block.start]
    cdef const PositionSummary* previous = first - 1
    cdef const PositionSummary* last = &costs.summaries[block.stop - 1]
    cdef double arrival = cursor.time + costs.schedule.setups[cursor.last_item, costs.schedule.items[block.start]]
    cdef double arrival_shift = arrival - costs.schedule.times[block.start].arrival
    cdef double wait = last.wait - previous.wait
    cdef double slope = first.arrival_slope
    cdef double finish_shift = arrival_shift
    if wait == 0:
        slope -= last.next_arrival_slope
    else:  # waiting time inside the block absorbs the shift
        finish_shift = clip_to_nonnegative(arrival_shift - wait)

    # There are two bounds: the tangent at the current times, and the asymptote on which every job is tardy.
    cdef double tardy_slope = last.tardy_slope - previous.tardy_slope
    cdef double tardy_cost = last.tardy_cost - previous.tardy_cost + tardy_slope * min(arrival_shift, finish_shift)
    cdef double current_cost = last.time_cost - previous.time_cost
    cdef double delta = max(slope * arrival_shift, clip_to_nonnegative(tardy_cost) - current_cost)
    cursor.time = costs.schedule.times[block.stop - 1].finish + finish_shift
    cursor.last_item = costs.schedule.items[block.stop - 1]
    if arrival_shift > first.slack and first.tightest_position < block.stop:
        delta += costs.weights.lateness * (arrival_shift - first.slack)
    return delta


cdef inline double append_item(MoveCosts costs, Cursor* cursor, int32_t position, bint changes_line) noexcept nogil:
    """Append the item at `position` at `cursor`, and return the change in its time cost."""
    cdef int32_t item = costs.schedule.items[position]
    cdef const CostTerms* terms = &costs.terms[item]
    cdef double arrival = cursor.time + costs.schedule.setups[cursor.last_item, item]
    cdef double start = max(arrival, terms.transfer_release_time if changes_line else terms.release_time)
    cdef double current_cost = costs.summaries[position].time_cost - costs.summaries[position - 1].time_cost
    cursor.time = start + terms.duration
    cursor.last_item = item
    return compute_time_cost(terms, start, costs.weights.lateness) - current_cost


cdef inline double append_block(
    MoveCosts costs, Cursor* cursor, Block block, bint changes_line, double max_delta
) noexcept nogil:
    """Append `block` at `cursor`, and return the change in its time cost.

    Once that change is certain to reach `max_delta`, this returns early with a value of at least `max_delta`.
    """
    cdef double delta = 0
    cdef double shift
    cdef int32_t position = block.start
    while position < block.stop:
        delta += append_item(costs, cursor, position, changes_line)
        shift = cursor.time - costs.schedule.times[position].finish
        position += 1
        if shift == 0:  # the rest of the block keeps its times
            cursor.time = costs.schedule.times[block.stop - 1].finish
            cursor.last_item = costs.schedule.items[block.stop - 1]
            break
        if shift > 0 and delta >= max_delta:
            break
    costs.work += APPEND_ITEM_WORK * (position - block.start)
    return delta


cdef inline double compute_makespan_delta(
    MoveCosts costs, int32_t line, double finish_time, int32_t other_line, double other_finish_time
) noexcept nogil:
    """Return the change in the weighted makespan if two lines, which may be the same, get new finish times."""
    if not costs.weights.makespan:
        return 0
    cdef int32_t rank
    for rank in range(min(<int32_t>RANKED_LINES, costs.schedule.line_count)):
        if costs.longest_lines[rank] != line and costs.longest_lines[rank] != other_line:
            finish_time = max(finish_time, get_line_finish_time(costs.schedule, costs.longest_lines[rank]))
            break
    return costs.weights.makespan * (max(finish_time, other_finish_time) - costs.schedule.totals.makespan)


cdef inline bint screen_line_rebuild(
    MoveCosts costs, int32_t line, Cursor cursor, const Block* blocks, int32_t block_count, double max_delta
) noexcept nogil:
    """Screen the move that appends `blocks` at `cursor`. They all belong to `line`, and the last one ends it."""
    cdef double[MAX_BLOCKS] bounds
    cdef Cursor bound_cursor = cursor
    cdef double margin = max_delta  # minus the best estimate so far of each part of the change
    cdef int32_t i
    costs.work += ONE_LINE_BOUND_WORK
    for i in range(block_count):
        bounds[i] = bound_block_delta(costs, &bound_cursor, blocks[i])
        margin -= bounds[i]
    cdef double makespan_bound = compute_makespan_delta(costs, line, bound_cursor.time, line, 0)
    margin -= makespan_bound

    for i in range(block_count):  # replace each bound by the simulated change
        if margin <= 0:
            return False
        margin += bounds[i] - append_block(costs, &cursor, blocks[i], False, margin + bounds[i])
    return margin > 0 and compute_makespan_delta(costs, line, cursor.time, line, 0) < margin + makespan_bound


cdef inline bint screen_intra_line_swap(MoveCosts costs, Block left, Block right, double max_delta) noexcept nogil:
    """Screen the swap of two blocks of one line."""
    cdef Block[MAX_BLOCKS] blocks
    blocks[0] = right
    blocks[1] = Block(left.stop, right.start)
    blocks[2] = left
    blocks[3] = get_line_tail(costs.schedule, right)
    cdef int32_t line = costs.schedule.line_indices[left.start]
    return screen_line_rebuild(costs, line, make_cursor(costs.schedule, left.start), blocks, MAX_BLOCKS, max_delta)


cdef inline bint screen_inter_line_swap(MoveCosts costs, Block first, Block second, double max_delta) noexcept nogil:
    """Screen the swap of blocks of two different lines, in the same two passes as `screen_line_rebuild`."""
    cdef int32_t first_line = costs.schedule.line_indices[first.start]
    cdef int32_t second_line = costs.schedule.line_indices[second.start]
    cdef Block[MAX_BLOCKS] blocks  # block i is appended at cursor i // 2, and the even ones change line
    blocks[0] = second
    blocks[1] = get_line_tail(costs.schedule, first)
    blocks[2] = first
    blocks[3] = get_line_tail(costs.schedule, second)
    cdef Cursor[2] cursors, bound_cursors
    cursors[0] = make_cursor(costs.schedule, first.start)
    cursors[1] = make_cursor(costs.schedule, second.start)
    bound_cursors[0] = cursors[0]
    bound_cursors[1] = cursors[1]

    cdef double[MAX_BLOCKS] bounds
    cdef double margin = max_delta
    cdef int32_t i
    costs.work += TWO_LINE_BOUND_WORK
    for i in range(<int32_t>MAX_BLOCKS):
        bounds[i] = bound_block_delta(costs, &bound_cursors[i // 2], blocks[i])
        margin -= bounds[i]
    cdef double makespan_bound = compute_makespan_delta(
        costs, first_line, bound_cursors[0].time, second_line, bound_cursors[1].time
    )
    margin -= makespan_bound

    for i in range(<int32_t>MAX_BLOCKS):
        if margin <= 0:
            return False
        margin += bounds[i] - append_block(costs, &cursors[i // 2], blocks[i], i % 2 == 0, margin + bounds[i])
    if margin <= 0:
        return False
    cdef double makespan_delta = compute_makespan_delta(
        costs, first_line, cursors[0].time, second_line, cursors[1].time
    )
    return makespan_delta < margin + makespan_bound


cdef inline bint screen_reversal(MoveCosts costs, Block block, double max_delta) noexcept nogil:
    """Screen the reversal of `block`. Its jobs are simulated one by one, since no cached sum applies to them."""
    cdef Block tail = get_line_tail(costs.schedule, block)
    cdef Cursor cursor = make_cursor(costs.schedule, block.start)
    # The move cannot save more than the makespan and the time cost from the block to the end of the line.
    cdef double cost_through_tail = (
        costs.summaries[tail.stop - 1].time_cost + costs.weights.makespan * costs.schedule.totals.makespan
    )
    cdef double margin = max_delta
    cdef int32_t position
    for position in range(block.stop - 1, block.start - 1, -1):
        costs.work += APPEND_ITEM_WORK
        margin -= append_item(costs, &cursor, position, False)
        if margin + cost_through_tail - costs.summaries[block.start - 1].time_cost <= 0:
            return False
    return screen_line_rebuild(costs, costs.schedule.line_indices[block.start], cursor, &tail, 1, margin)
