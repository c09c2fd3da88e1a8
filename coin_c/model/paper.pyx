"""COIN as published (Waiyapara and Chongstitvatana, "Solving Multimodal Problems by Coincidence Algorithm").

Whole permutations are drawn from the matrix H, by Walker's alias method, and equation 3 updates it.
"""

from libc.stdint cimport int16_t, int32_t, int64_t, uint16_t, uint32_t, uint64_t

import numpy as np

from .matrix cimport clip_and_normalise_row
from .random_streams cimport draw_bits, draw_integer, draw_uniform, seed_stream
from .simd cimport prefetch

cdef enum:
    LANE_COUNT = 64  # permutations that are built side by side, so that their memory latencies overlap
    MAX_CACHED_ITEMS = 256  # the matrix of more items exceeds a core's private cache
    REJECTION_DIVISOR = 3  # one rejection attempt is allowed for every so many unused items

# While an alias table is built, an entry is a column's probability mass, in slots with 32 fractional bits, above the
# column's index in 16 bits.
cdef enum:
    COLUMN_BITS = 16
    COLUMN_MASK = 0xFFFF

cdef double SLOT_MASS = 4294967296.0
cdef int64_t FULL_SLOT_ENTRY = 1LL << 48

cdef struct Model:  # the n-by-n matrix and its alias tables
    int64_t n
    const double* matrix
    const uint16_t* slots
    const uint32_t* thresholds
    int64_t alias_mask

cdef struct Lane:  # one permutation under construction
    int16_t* unused_items
    int16_t* unused_indices  # of each item in `unused_items`; for a used item, at least the number of unused ones

cdef struct LaneGroup:  # the permutations that are built side by side
    Lane[LANE_COUNT] lanes
    uint64_t[LANE_COUNT] random_states
    int32_t[LANE_COUNT] rows  # of the matrix, from which each lane draws its next item
    int32_t[LANE_COUNT] drawn_items
    int32_t[LANE_COUNT] pending_lanes  # those that have not yet drawn an unused item in this step


cdef inline int32_t compute_alias_mask(int32_t n) noexcept nogil:
    """Return the mask of the low bits that hold a column's index."""
    cdef int32_t mask = 0
    while mask < n - 1:
        mask = 2 * mask + 1
    return mask


def build_alias_tables(const double[:, ::1] matrix, uint16_t[:, ::1] slots, uint32_t[:, ::1] thresholds):
    """Write Walker's alias table for each row of `matrix`.

    A slot yields its own column if 32 random bits are below its threshold, and otherwise its alias. In `slots`, the
    low bits are the alias and the others are the threshold's leading bits. Those decide nearly every draw, from a
    table that is small enough to stay in the cache.
    """
    cdef int64_t n = matrix.shape[1]
    cdef int64_t row
    cdef int64_t[::1] entries = np.zeros(n + 2, dtype=np.int64)
    with nogil:
        for row in range(matrix.shape[0]):
            build_alias_row(&matrix[row, 0], n, &entries[0], &slots[row, 0], &thresholds[row, 0])


cdef inline void build_alias_row(
    const double* probabilities, int64_t n, int64_t* entries, uint16_t* slots, uint32_t* thresholds
) noexcept nogil:
    """Neither loop has a branch that depends on the data, since it could not be predicted."""
    cdef int64_t threshold_mask = ~compute_alias_mask(n)
    cdef int64_t column, entry
    # The small entries, with less than a slot's mass, queue from the front of `entries`, and the large from the back.
    cdef int64_t small_count = 0
    cdef int64_t large_index = n
    for column in range(n):
        entry = <int64_t>(probabilities[column] * (n * SLOT_MASS)) << COLUMN_BITS | column
        entries[small_count] = entry
        entries[large_index - 1] = entry
        small_count += entry < FULL_SLOT_ENTRY
        large_index -= entry >= FULL_SLOT_ENTRY
        slots[column] = column
        thresholds[column] = 0

    # Each iteration fills one slot from the donor: the next small entry's, or the donor's own once it is small.
    cdef int64_t small_index = 0
    cdef int64_t donor = entries[large_index]
    cdef int64_t next_small, next_large, is_donor_small, select_mask, recipient
    while True:
        next_small = entries[small_index]
        next_large = entries[large_index + 1]
        is_donor_small = donor < FULL_SLOT_ENTRY
        large_index += is_donor_small
        small_index += 1 - is_donor_small
        if large_index >= n or small_index > small_count:
            break
        select_mask = -is_donor_small
        recipient = (donor & select_mask) | (next_small & ~select_mask)
        donor = (next_large & select_mask) | (donor & ~select_mask)
        slots[recipient & COLUMN_MASK] = (recipient >> 32 & threshold_mask) | (donor & COLUMN_MASK)
        thresholds[recipient & COLUMN_MASK] = recipient >> COLUMN_BITS
        donor -= FULL_SLOT_ENTRY - (recipient & ~<int64_t>COLUMN_MASK)


cdef inline int64_t select_slot(uint64_t bits, int32_t n) noexcept nogil:
    return ((bits >> 32) * n) >> 32


cdef inline int32_t select_by_alias(Model model, int32_t row, uint64_t bits) noexcept nogil:
    """Return a column: the high half of the random `bits` selects a slot, and the low half its column or its alias."""
    cdef int64_t column = select_slot(bits, model.n)
    cdef int64_t slot = model.slots[row * model.n + column]
    cdef int64_t fraction = <uint32_t>bits
    cdef int64_t difference = (fraction >> 16 | model.alias_mask) - (slot | model.alias_mask)
    if difference == 0:
        difference = fraction - model.thresholds[row * model.n + column]
    cdef int64_t select_mask = difference >> 63  # compilers turn a comparison here into an unpredictable branch
    return (column & select_mask) | (slot & model.alias_mask & ~select_mask)


cdef inline void mark_item_used(Lane lane, int32_t item, int32_t unused_count) noexcept nogil:
    cdef int32_t index = lane.unused_indices[item]
    cdef int32_t last_item = lane.unused_items[unused_count - 1]
    lane.unused_items[index] = last_item
    lane.unused_indices[last_item] = index
    lane.unused_indices[item] = unused_count


cdef inline int32_t draw_unused_item(
    const double* row, const int16_t* unused_items, int32_t unused_count, double* cumulative, uint64_t* random_state
) noexcept nogil:
    """Draw an item by roulette-wheel selection among `unused_items`. `cumulative` is scratch."""
    cdef int32_t i
    cdef double total = 0
    for i in range(unused_count):
        total += row[unused_items[i]]
        cumulative[i] = total
    cdef double target = total * draw_uniform(random_state)
    cdef int32_t index = 0
    for i in range(unused_count - 1):
        index += cumulative[i] <= target
    return unused_items[index]


cdef inline int32_t draw_with_rejection(
    LaneGroup* group, int32_t pending_count, Model model, int32_t unused_count
) noexcept nogil:
    """Draw an item from the whole row for each pending lane, and return how many drew a used one and stay pending.

    It takes several passes, so that no load waits for another lane's.
    """
    cdef uint64_t[LANE_COUNT] bits
    cdef int32_t[LANE_COUNT] outcomes  # the lane, above one bit for a rejection
    cdef int32_t i, lane
    for i in range(pending_count):
        lane = group.pending_lanes[i]
        bits[i] = draw_bits(&group.random_states[lane])
        prefetch(model.slots + group.rows[lane] * model.n + select_slot(bits[i], model.n))
    for i in range(pending_count):
        lane = group.pending_lanes[i]
        group.drawn_items[lane] = select_by_alias(model, group.rows[lane], bits[i])
    for i in range(pending_count):
        lane = group.pending_lanes[i]
        outcomes[i] = lane << 1 | (group.lanes[lane].unused_indices[group.drawn_items[lane]] >= unused_count)
    cdef int32_t rejected_count = 0
    for i in range(pending_count):
        group.pending_lanes[rejected_count] = outcomes[i] >> 1
        rejected_count += outcomes[i] & 1
    return rejected_count


cdef inline void draw_next_items(
    LaneGroup* group, int32_t lane_count, Model model, int32_t unused_count, double* cumulative
) noexcept nogil:
    """Draw an unused item for each lane, in proportion to the lane's row of the matrix.

    Drawing from the whole row until an unused item comes up gives exactly that distribution, and so does falling back
    on roulette-wheel selection among the unused items when that takes long.
    """
    cdef int32_t i, j, lane
    cdef int32_t pending_count = lane_count
    cdef int64_t n = model.n
    cdef int32_t max_attempts = unused_count // REJECTION_DIVISOR
    for lane in range(lane_count):
        group.pending_lanes[lane] = lane
    if unused_count * unused_count > REJECTION_DIVISOR * n:  # the expected n / unused_count attempts are allowed
        for _ in range(max_attempts):
            pending_count = draw_with_rejection(group, pending_count, model, unused_count)
            if not pending_count:
                return
    if n > MAX_CACHED_ITEMS:
        for i in range(pending_count):
            lane = group.pending_lanes[i]
            for j in range(unused_count):
                prefetch(model.matrix + group.rows[lane] * n + group.lanes[lane].unused_items[j])
    for i in range(pending_count):
        lane = group.pending_lanes[i]
        group.drawn_items[lane] = draw_unused_item(
            model.matrix + group.rows[lane] * n,
            group.lanes[lane].unused_items,
            unused_count,
            cumulative,
            &group.random_states[lane],
        )


def draw_orders(
    const double[:, ::1] matrix,
    const uint16_t[:, ::1] slots,
    const uint32_t[:, ::1] thresholds,
    bint by_position,
    uint64_t seed,
    int64_t first_index,
    int64_t[:, ::1] out,
):
    """Fill `out` with individuals `first_index`, `first_index + 1`, ... of the generation with this `seed`.

    Each item is drawn from the row of its position if `by_position`, and otherwise from that of the previous item.
    """
    cdef int32_t n = matrix.shape[0]
    cdef int32_t item, lane, lane_count, position
    cdef int16_t[:, ::1] unused_items = np.empty((LANE_COUNT, n), dtype=np.int16)
    cdef int16_t[:, ::1] unused_indices = np.empty((LANE_COUNT, n), dtype=np.int16)
    cdef double[::1] cumulative = np.empty(n)
    cdef Model model = Model(n, &matrix[0, 0], &slots[0, 0], &thresholds[0, 0], compute_alias_mask(n))
    cdef LaneGroup group
    cdef int64_t first_row = 0
    with nogil:
        while first_row < out.shape[0]:
            lane_count = min(<int64_t>LANE_COUNT, out.shape[0] - first_row)
            for lane in range(lane_count):
                group.lanes[lane] = Lane(&unused_items[lane, 0], &unused_indices[lane, 0])
                group.random_states[lane] = seed_stream(seed, first_index + first_row + lane)
                group.rows[lane] = 0
                for item in range(n):
                    unused_items[lane, item] = item
                    unused_indices[lane, item] = item
            for position in range(n):
                if by_position or position > 0:
                    draw_next_items(&group, lane_count, model, n - position, &cumulative[0])
                else:
                    for lane in range(lane_count):
                        group.drawn_items[lane] = draw_integer(&group.random_states[lane], n)
                for lane in range(lane_count):
                    item = group.drawn_items[lane]
                    out[first_row + lane, position] = item
                    group.rows[lane] = position + 1 if by_position else item
                    mark_item_used(group.lanes[lane], item, n - position)
            first_row += lane_count


def update_matrix(
    double[:, ::1] matrix,
    const int64_t[:, ::1] orders,
    const int64_t[::1] better_rows,
    const int64_t[::1] worse_rows,
    double step,
    bint by_position,
):
    """Apply equation 3 to `matrix`, with the better and the worse group given as rows of `orders`."""
    cdef int64_t n = matrix.shape[0]
    cdef int64_t choice_count = n if by_position else n - 1
    cdef int64_t row, column
    # Every permutation counts once in every row, so the equation's last term is the same everywhere.
    cdef double offset = step / choice_count / choice_count * (better_rows.shape[0] - worse_rows.shape[0])
    with nogil:
        add_coincidences(matrix, orders, better_rows, step / choice_count, by_position)
        add_coincidences(matrix, orders, worse_rows, -step / choice_count, by_position)
        for row in range(n):
            if offset:
                for column in range(n):
                    matrix[row, column] -= offset
            clip_and_normalise_row(&matrix[row, 0], n, -1 if by_position else row)


cdef void add_coincidences(
    double[:, ::1] matrix, const int64_t[:, ::1] orders, const int64_t[::1] rows, double amount, bint by_position
) noexcept nogil:
    """Add `amount` to the entry of each coincidence in `orders[rows]`."""
    cdef int64_t n = matrix.shape[0]
    cdef int64_t index, position, item, previous_item
    for index in range(rows.shape[0]):
        previous_item = orders[rows[index], n - 1]
        for position in range(n):
            item = orders[rows[index], position]
            matrix[position if by_position else previous_item, item] += amount
            previous_item = item
