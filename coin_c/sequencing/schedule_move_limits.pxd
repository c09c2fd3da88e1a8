# The limits that precedence constraints and time windows put on moves within one line.

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t

from .schedule cimport Schedule, get_line_end, get_line_start
from .schedule_move_costs cimport MoveCosts
from .schedule_screening cimport Block


cdef inline int32_t find_rightmost_cut(MoveCosts costs, Block block, int32_t max_distance) noexcept nogil:
    """Return the last cut to which `block` can move without passing a successor or a job that would make it late."""
    cdef int32_t cut = min(block.stop + max_distance, get_line_end(costs.schedule, block.start))
    cdef double min_latest = INFINITY
    cdef int32_t position, successor_position, job
    cdef int64_t edge
    for position in range(block.start, block.stop):
        job = costs.schedule.items[position]
        min_latest = min(min_latest, costs.terms[job].latest)
        for edge in range(costs.schedule.successor_offsets[job], costs.schedule.successor_offsets[job + 1]):
            successor_position = costs.schedule.positions[costs.schedule.successors[edge]]
            if block.stop <= successor_position < cut:
                cut = successor_position
    if min_latest < INFINITY:
        for position in range(block.stop, cut):
            if costs.terms[costs.schedule.items[position]].release_time > min_latest:
                return position
    return cut


cdef inline int32_t find_leftmost_cut(MoveCosts costs, Block block, int32_t max_distance) noexcept nogil:
    """Return the first cut to which `block` can move without passing a predecessor or a job that it would make late."""
    cdef int32_t cut = max(block.start - max_distance, get_line_start(costs.schedule, block.start))
    cdef double max_release_time = 0
    cdef int32_t position, predecessor_position, job
    cdef int64_t edge
    for position in range(block.start, block.stop):
        job = costs.schedule.items[position]
        max_release_time = max(max_release_time, costs.terms[job].release_time)
        for edge in range(costs.schedule.predecessor_offsets[job], costs.schedule.predecessor_offsets[job + 1]):
            predecessor_position = costs.schedule.positions[costs.schedule.predecessors[edge]]
            if cut <= predecessor_position < block.start:
                cut = predecessor_position + 1
    if max_release_time > 0:
        for position in range(block.start, cut, -1):
            if costs.terms[costs.schedule.items[position - 1]].latest < max_release_time:
                return position
    return cut


cdef inline bint has_successor_in(Schedule schedule, Block block, Block target) noexcept nogil:
    """Return whether a job of `block` has a successor in `target`."""
    cdef int32_t position, job
    cdef int64_t edge
    for position in range(block.start, block.stop):
        job = schedule.items[position]
        for edge in range(schedule.successor_offsets[job], schedule.successor_offsets[job + 1]):
            if target.start <= schedule.positions[schedule.successors[edge]] < target.stop:
                return True
    return False


cdef inline bint has_predecessor_in(Schedule schedule, Block block, Block target) noexcept nogil:
    """Return whether a job of `block` has a predecessor in `target`."""
    cdef int32_t position, job
    cdef int64_t edge
    for position in range(block.stop - 1, block.start - 1, -1):
        job = schedule.items[position]
        for edge in range(schedule.predecessor_offsets[job], schedule.predecessor_offsets[job + 1]):
            if target.start <= schedule.positions[schedule.predecessors[edge]] < target.stop:
                return True
    return False


cdef inline bint can_swap(Schedule schedule, Block left, Block right) noexcept nogil:
    """Return whether swapping two blocks of one line preserves the precedence constraints."""
    if not schedule.successors.shape[0]:
        return True
    if left.stop == right.start:  # for adjacent blocks the two checks are equivalent, so scan the shorter block
        if left.stop - left.start < right.stop - right.start:
            return not has_successor_in(schedule, left, right)
        return not has_predecessor_in(schedule, right, left)
    return not (
        has_successor_in(schedule, left, Block(left.stop, right.stop))
        or has_predecessor_in(schedule, right, Block(left.start, right.start))
    )


cdef inline bint can_reverse(Schedule schedule, Block block) noexcept nogil:
    """Return whether reversing `block` preserves the precedence constraints."""
    return not schedule.successors.shape[0] or not has_successor_in(schedule, block, block)
