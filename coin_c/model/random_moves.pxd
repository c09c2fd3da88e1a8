# The move library: drawing a random move that satisfies the precedence constraints, and applying it.

from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy

from .matrix cimport draw_roulette_index
from .move_sampler cimport (
    ANYWHERE,
    BLOCK,
    EDGE_MATRIX,
    EXCHANGE,
    NEARBY,
    NEIGHBOUR_COUNT,
    NEIGHBOUR_LIST,
    POSITION_MATRIX,
    REVERSAL,
    SWAP,
    MoveSampler,
    Operator,
)
from .neutral_moves cimport is_predicted_neutral
from .random_streams cimport draw_integer, draw_uniform
from .segments cimport (
    Move,
    Segment,
    append_segment,
    begin_move,
    get_segment_start,
    get_segment_stop,
    is_reversed,
    write_moved_order,
    write_positions,
)

cdef enum:
    FEASIBLE_ATTEMPTS = 8  # to draw a move that satisfies the precedence constraints
    NON_NEUTRAL_ATTEMPTS = 64  # to draw a move that is not predicted to be neutral
    DRAW_WORK = 10  # of drawing one move, in features
    SECOND_NEIGHBOUR_PERCENT = 30  # of the partners drawn from neighbour lists are a neighbour's neighbour
    DISTANCE_SCALE_COUNT = 4  # a nearby partner is within n/2, n/4, n/8 or n/16 positions
    MIN_DISTANCE_SCALE = 3
    BLOCK_REVERSAL_PERIOD = 3  # one moved block in this many is reversed


cdef inline void load_order(MoveSampler sampler, const int64_t* order) noexcept nogil:
    """Make a copy of `order` the current order, on which moves are drawn."""
    memcpy(&sampler.order[0], order, sampler.n * sizeof(int64_t))
    write_positions(order, 0, sampler.n, &sampler.positions[0])


cdef inline void apply_move(MoveSampler sampler, const Move* move) noexcept nogil:
    write_moved_order(&sampler.order[0], sampler.n, move, &sampler.moved_order[0])
    memcpy(&sampler.order[move.start], &sampler.moved_order[move.start], (move.stop - move.start) * sizeof(int64_t))
    write_positions(&sampler.order[0], move.start, move.stop, &sampler.positions[0])


cdef inline bint has_predecessor_in(MoveSampler sampler, int32_t position, int32_t start, int32_t stop) noexcept nogil:
    """Return whether any item at start..stop-1 must precede the item at `position`."""
    cdef int64_t item = sampler.order[position]
    cdef int32_t i
    for i in range(start, stop):
        if sampler.precedence_bits[sampler.order[i], item >> 3] >> (item & 7) & 1:
            return True
    return False


cdef inline bint satisfies_precedence(MoveSampler sampler, const Move* move) noexcept nogil:
    """Return whether no pair of items that `move` inverts has a precedence constraint."""
    cdef int32_t index, later_index, position
    cdef Segment segment, later
    if not sampler.precedence_bits.shape[0]:
        return True
    for index in range(move.segment_count):
        segment = move.segments[index]
        for position in range(get_segment_start(segment), get_segment_stop(segment)):
            if is_reversed(segment) and has_predecessor_in(sampler, position, segment.last, position):
                return False
            for later_index in range(index + 1, move.segment_count):
                later = move.segments[later_index]
                if later.first < segment.first:
                    if has_predecessor_in(sampler, position, get_segment_start(later), get_segment_stop(later)):
                        return False
    return True


cdef inline int32_t draw_partner(MoveSampler sampler, int32_t partner_source, int32_t position) noexcept nogil:
    """Return the second position of a move that starts from `position`. It may lie outside the order."""
    cdef uint64_t* random_state = &sampler.random_state
    cdef int32_t item, scale, distance
    if partner_source == ANYWHERE:
        return draw_integer(random_state, sampler.n)
    if partner_source == NEARBY:  # each scale of distance is about equally likely
        scale = sampler.n >> (1 + draw_integer(random_state, DISTANCE_SCALE_COUNT))
        distance = 1 + draw_integer(random_state, max(<int32_t>MIN_DISTANCE_SCALE, scale))
        return position + distance if draw_integer(random_state, 2) else position - distance
    if partner_source == NEIGHBOUR_LIST:
        item = sampler.neighbours[sampler.order[position], draw_integer(random_state, NEIGHBOUR_COUNT)]
        if 100 * draw_uniform(random_state) < SECOND_NEIGHBOUR_PERCENT:  # it is likely to be a neighbour too
            item = sampler.neighbours[item, draw_integer(random_state, NEIGHBOUR_COUNT)]
    elif partner_source == EDGE_MATRIX:
        item = draw_roulette_index(&sampler.edge_matrix[sampler.order[position], 0], sampler.n, random_state)
    else:
        item = draw_roulette_index(&sampler.position_matrix[position, 0], sampler.n, random_state)
    return sampler.positions[item]


cdef inline bint build_reversal(Move* move, int32_t start, int32_t stop) noexcept nogil:
    """Reverse positions start..stop-1. Like the other builders, it returns False if that is no valid move."""
    begin_move(move, start, stop)
    append_segment(move, stop - 1, start)
    return stop - start > 1


cdef inline bint build_swap(Move* move, int32_t first, int32_t last) noexcept nogil:
    """Swap the items at positions `first` and `last`, where `first < last`."""
    begin_move(move, first, last + 1)
    append_segment(move, last, last)
    if last - first > 1:
        append_segment(move, first + 1, last - 1)
    append_segment(move, first, first)
    return True


cdef inline bint build_shift(Move* move, int32_t start, int32_t stop, int32_t gap, bint reverses) noexcept nogil:
    """Move the block start..stop-1 to the gap before position `gap`."""
    if start <= gap <= stop:
        return False
    begin_move(move, min(start, gap), max(stop, gap))
    if gap > stop:
        append_segment(move, stop, gap - 1)
    if reverses:
        append_segment(move, stop - 1, start)
    else:
        append_segment(move, start, stop - 1)
    if gap < start:
        append_segment(move, gap, start - 1)
    return True


cdef inline bint build_exchange(Move* move, int32_t n, int32_t i, int32_t j, int32_t k) noexcept nogil:
    """Exchange the two adjacent blocks between the gaps before positions i, j and k, which must ascend cyclically."""
    if not (0 <= k <= n and (i < j < k or j < k < i or k < i < j)):
        return False
    cdef int32_t start = min(i, j, k)
    cdef int32_t stop = max(i, j, k)
    return build_shift(move, start, i + j + k - start - stop, stop, False)


cdef inline bint build_random_swap(
    MoveSampler sampler, Operator operator, int32_t position, int32_t partner, bint side, Move* move
) noexcept nogil:
    """Swap the item at `position` with its partner, or with the item on one `side` of a partner that is a successor."""
    if operator.partner_source == EDGE_MATRIX and side:  # keep the edge's direction: the successor moves instead
        position, partner = partner, position
    if operator.partner_source == EDGE_MATRIX or operator.partner_source == NEIGHBOUR_LIST:
        partner += 1 if side else -1
    if partner == position or not 0 <= partner < sampler.n:
        return False
    return build_swap(move, min(position, partner), max(position, partner))


cdef inline bint build_random_shift(
    MoveSampler sampler, Operator operator, int32_t position, int32_t partner, bint side, Move* move
) noexcept nogil:
    """Move the item at `position` next to its partner, with a block that it starts if `side` and otherwise ends."""
    cdef int32_t block_size = 1
    cdef bint reverses = False
    if operator.kind == BLOCK:
        reverses = draw_integer(&sampler.random_state, BLOCK_REVERSAL_PERIOD) == 0
        block_size = 2
        while draw_integer(&sampler.random_state, 2):
            block_size += 1
    cdef bint follows_partner = side != reverses
    if operator.partner_source == POSITION_MATRIX:  # the partner moves to `position` instead
        position, partner = partner, position
        follows_partner = position < partner
    elif operator.partner_source == EDGE_MATRIX and follows_partner:  # keep the edge's direction
        position, partner = partner, position
    cdef int32_t gap = partner + 1 if follows_partner else partner
    if side:
        return build_shift(move, position, min(position + block_size, sampler.n), gap, reverses)
    return build_shift(move, max(position + 1 - block_size, 0), position + 1, gap, reverses)


cdef inline bint build_random_move(MoveSampler sampler, Operator operator, int32_t position, Move* move) noexcept nogil:
    """Build a move between `position` and a random partner, or return False if the draws give no valid move."""
    cdef int32_t partner = draw_partner(sampler, operator.partner_source, position)
    cdef bint side = draw_integer(&sampler.random_state, 2)  # which of the item's two edges the move replaces
    cdef int32_t block_stop
    if operator.kind == SWAP:
        return build_random_swap(sampler, operator, position, partner, side, move)
    if partner == position or not 0 <= partner < sampler.n:
        return False
    if operator.kind == REVERSAL:
        return build_reversal(move, min(position, partner) + side, max(position, partner) + side)
    if operator.kind == EXCHANGE:  # the partner's predecessor draws a new successor too, which ends the partner's block
        block_stop = draw_partner(sampler, operator.partner_source, partner - 1 if partner else sampler.n - 1)
        return build_exchange(move, sampler.n, position + 1, partner, block_stop)
    return build_random_shift(sampler, operator, position, partner, side, move)


cdef inline int64_t draw_operator(MoveSampler sampler) noexcept nogil:
    """Return an index of `sampler.operators`."""
    cdef int64_t operator_count = sampler.operator_probabilities.shape[0]
    return draw_roulette_index(&sampler.operator_probabilities[0], operator_count, &sampler.random_state)


cdef inline int32_t draw_position(MoveSampler sampler) noexcept nogil:
    return draw_integer(&sampler.random_state, sampler.n)


cdef inline bint draw_move_at(MoveSampler sampler, Operator operator, int32_t position, Move* move) noexcept nogil:
    """Draw a move of `operator` from `position` that satisfies the precedence constraints, or return False.

    A matrix's row mostly draws what the order already has, so after a failure those operators try another position.
    That concentrates their moves where the matrix disagrees with the order.
    """
    for _ in range(FEASIBLE_ATTEMPTS):
        sampler.work_left -= DRAW_WORK
        if build_random_move(sampler, operator, position, move) and satisfies_precedence(sampler, move):
            return True
        if operator.partner_source == EDGE_MATRIX or operator.partner_source == POSITION_MATRIX:
            position = draw_position(sampler)
    return False


cdef inline bint draw_move(MoveSampler sampler, Operator operator, bint skips_neutral_moves, Move* move) noexcept nogil:
    """Draw a move of `operator` from a random position, or return False."""
    for _ in range(NON_NEUTRAL_ATTEMPTS):
        if not draw_move_at(sampler, operator, draw_position(sampler), move):
            return False
        if not (skips_neutral_moves and is_predicted_neutral(sampler, move)):
            return True
    return False
