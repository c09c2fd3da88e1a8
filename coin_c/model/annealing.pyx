"""Simulated annealing of several parents, whose moves COIN's matrices guide.

A child draws a coincidence from a row of the edge or the position matrix, and creates it in its parent by one move.
The matrices then reward the coincidences of the better children, and punish those of the worse.
"""

cimport cython
from libc.math cimport INFINITY, exp, log
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy

import numpy as np

from .matrix cimport FLOOR_MASS, clip_and_normalise_row, count_choices
from .move_sampler cimport POSITION_MATRIX, MoveSampler
from .neutral_moves cimport record_move_outcome, should_skip_neutral_moves
from .random_moves cimport draw_move, draw_operator, load_order
from .random_streams cimport draw_integer, draw_uniform, seed_stream
from .seen_orders cimport add_to_batch, hash_moved_order, is_new_hash, mark_hash_seen, write_prefix_hashes
from .segments cimport Move, get_segment_length, write_moved_order
from .simd cimport avx2_void, use_avx2

cpdef enum:
    MAX_PARENTS = 16

cdef enum:  # the random streams of one seed
    SAMPLING_STREAM, ACCEPTANCE_STREAM

cdef enum:  # the rows of the operators' statistics
    ATTEMPTS, SUCCESSES, TIES

cdef enum:
    NEW_CHILD_ATTEMPTS = 6  # to find a new order one move away, before a random walk is used instead
    MAX_CUTS = 4  # of one move; a swap has that many

cdef double DECAY_EVALUATIONS = 6400  # after which an operator's statistics have decayed by a factor of e
cdef double INITIAL_TEMPERATURE_DIVISOR = 4
cdef double LOG_TEMPERATURE_STEP = 0.05  # for each batch
cdef double MIN_RELATIVE_SHORTFALL = -10  # of the acceptance rate; it limits the cooling in one batch

cdef struct ChildRecord:  # how one child was made
    uint64_t solution_hash
    int32_t parent
    int32_t operator  # for the end of a random walk, the last operator that found no new order
    int32_t cut_count  # 0 for the end of a random walk
    int32_t[MAX_CUTS] cuts  # ascending positions in the child: where each segment starts, and where the last stops

CHILD_RECORD = np.dtype(
    [("solution_hash", "u8"), ("parent", "i4"), ("operator", "i4"), ("cut_count", "i4"), ("cuts", "i4", MAX_CUTS)],
    align=True,
)


@cython.final
cdef class GuidedSampler(MoveSampler):
    """Draws children by the edge and the position matrix in `matrices`, and learns from their costs.

    `draw_children` describes each child in a row of `records`, which the other methods read.
    """

    cdef ChildRecord[::1] records

    def __init__(self, history, operators, operator_probabilities, matrices, records):
        MoveSampler.__init__(self, history, operators, operator_probabilities)
        self.arguments += (matrices, records)
        self.edge_matrix, self.position_matrix = matrices
        self.records = records

    def draw_children(self, const int64_t[:, ::1] parents, uint64_t seed, int64_t[:, ::1] children):
        """Fill `children` with new orders, taking `parents` in rotation from a random one."""
        cdef int64_t parent_count = parents.shape[0]
        cdef int64_t first_row, row, parent
        self.begin_batch(children.shape[0], seed_stream(seed, SAMPLING_STREAM))
        cdef int64_t first_parent = draw_integer(&self.random_state, parent_count)
        with nogil:
            for first_row in range(min(parent_count, children.shape[0])):
                parent = (first_parent + first_row) % parent_count
                load_order(self, &parents[parent, 0])
                write_prefix_hashes(self)
                row = first_row
                while row < children.shape[0]:
                    self.records[row].parent = parent
                    draw_child(self, &children[row, 0], &self.records[row])
                    add_to_batch(self, self.records[row].solution_hash)
                    row += parent_count

    def compute_changes(self, const double[::1] costs, const double[::1] parent_costs, double[::1] changes):
        """Write each child's cost minus its parent's to `changes`, or 0 if both are infinite."""
        cdef int64_t row
        cdef double parent_cost
        for row in range(costs.shape[0]):
            parent_cost = parent_costs[self.records[row].parent]
            changes[row] = 0 if costs[row] == parent_cost else costs[row] - parent_cost

    def record_outcomes(self, const double[::1] changes, double[:, ::1] statistics):
        """Mark the children as seen, learn which moves are neutral, and update the operators' `statistics`.

        Those are decaying counts of each operator's attempts, successes and ties.
        """
        cdef int64_t row, operator
        cdef double decay = exp(-changes.shape[0] / DECAY_EVALUATIONS)
        cdef ChildRecord* record
        for row in range(statistics.shape[0]):
            for operator in range(statistics.shape[1]):
                statistics[row, operator] *= decay
        for row in range(changes.shape[0]):
            record = &self.records[row]
            mark_hash_seen(self, record.solution_hash)
            if record.cut_count:
                record_move_outcome(self, record.cuts[0], record.cuts[record.cut_count - 1], changes[row] == 0)
            statistics[<int>ATTEMPTS, record.operator] += 1
            statistics[<int>SUCCESSES, record.operator] += changes[row] < 0
            statistics[<int>TIES, record.operator] += changes[row] == 0

    def reward_children(
        self, const int64_t[:, ::1] children, const int64_t[::1] rows, double step, bint rewards_both_directions
    ):
        """Add `step / n`, which may be negative, to the matrix entries that the moves of `children[rows]` created."""
        cdef int64_t index, row
        cdef bint has_avx2 = use_avx2()
        for index in range(rows.shape[0]):
            row = rows[index]
            if has_avx2:
                reward_child_avx2(self, &children[row, 0], &self.records[row], step / self.n, rewards_both_directions)
            else:
                reward_child(self, &children[row, 0], &self.records[row], step / self.n, rewards_both_directions)

    def accept_children(
        self,
        const int64_t[:, ::1] children,
        const double[::1] changes,
        double temperature,
        double target_rate,
        uint64_t seed,
        int64_t[:, ::1] parents,
    ):
        """Replace each of `parents` by the best of its children that the Metropolis test accepts.

        Returns:
            The temperature, moved towards the one that accepts a fraction `target_rate` of the worse children, and
            the pairs of a parent's row and its accepted child's. A temperature of 0 is first initialised.
        """
        cdef uint64_t random_state = seed_stream(seed, ACCEPTANCE_STREAM)
        cdef int64_t row, parent
        cdef int64_t worse_count = 0
        cdef double expected_accepted_count = 0
        cdef double probability, relative_shortfall
        cdef int64_t[MAX_PARENTS] accepted_rows
        for parent in range(MAX_PARENTS):
            accepted_rows[parent] = -1
        for row in range(changes.shape[0]):
            if not changes[row] < INFINITY:
                continue
            if changes[row] > 0:
                if not temperature:
                    temperature = changes[row] / -log(target_rate) / INITIAL_TEMPERATURE_DIVISOR
                probability = exp(-changes[row] / temperature)
                worse_count += 1
                expected_accepted_count += probability
                if draw_uniform(&random_state) >= probability:
                    continue
            parent = self.records[row].parent
            if accepted_rows[parent] < 0 or changes[row] < changes[accepted_rows[parent]]:
                accepted_rows[parent] = row

        replacements = []
        for parent in range(parents.shape[0]):
            if accepted_rows[parent] >= 0:
                memcpy(&parents[parent, 0], &children[accepted_rows[parent], 0], self.n * sizeof(int64_t))
                replacements.append((parent, accepted_rows[parent]))
        if worse_count:
            relative_shortfall = 1 - expected_accepted_count / worse_count / target_rate
            temperature *= exp(LOG_TEMPERATURE_STEP * max(relative_shortfall, MIN_RELATIVE_SHORTFALL))
        return temperature, replacements


cdef void draw_child(MoveSampler sampler, int64_t* child, ChildRecord* record) noexcept nogil:
    """Write a new `child` of the current order, and its `record` apart from the parent."""
    cdef Move move
    cdef int32_t index
    cdef bint skips_neutral_moves = should_skip_neutral_moves(sampler)
    for _ in range(NEW_CHILD_ATTEMPTS):
        record.operator = draw_operator(sampler)
        if not draw_move(sampler, sampler.operators[record.operator], skips_neutral_moves, &move):
            continue
        record.solution_hash = hash_moved_order(sampler, &move)
        if is_new_hash(sampler, record.solution_hash):
            write_moved_order(&sampler.order[0], sampler.n, &move, child)
            record.cut_count = move.segment_count + 1
            record.cuts[0] = move.start
            for index in range(move.segment_count):
                record.cuts[index + 1] = record.cuts[index] + get_segment_length(move.segments[index])
            return
    record.cut_count = 0
    record.solution_hash = sampler.walk_to_new_order(child)


cdef inline void reward_entry(double* row, int64_t n, int64_t column, int64_t diagonal, double amount) noexcept nogil:
    if amount > 0 or row[column] > FLOOR_MASS / count_choices(n, diagonal):  # the floor cannot be punished further
        row[column] += amount
        clip_and_normalise_row(row, n, diagonal)


cdef inline void reward_child(
    MoveSampler sampler, const int64_t* child, const ChildRecord* record, double amount, bint rewards_both_directions
) noexcept nogil:
    """Reward the child's new entries in the matrix that guided its move."""
    cdef int64_t n = sampler.n
    cdef int64_t index, position, tail, head
    if sampler.operators[record.operator].partner_source == POSITION_MATRIX:
        # An insertion or a swap puts single items at the ends of the range that it changes.
        for index in range(record.cut_count - 1):
            position = record.cuts[index]
            if record.cuts[index + 1] == position + 1 and (index == 0 or index == record.cut_count - 2):
                reward_entry(&sampler.position_matrix[position, 0], n, child[position], -1, amount)
        return
    for index in range(record.cut_count):
        position = record.cuts[index]
        if 0 < position < n or sampler.cyclic:
            tail = child[position - 1 if position else n - 1]
            head = child[position if position < n else 0]
            reward_entry(&sampler.edge_matrix[tail, 0], n, head, tail, amount)
            if rewards_both_directions:
                reward_entry(&sampler.edge_matrix[head, 0], n, tail, head, amount)


cdef avx2_void reward_child_avx2(
    MoveSampler sampler, const int64_t* child, const ChildRecord* record, double amount, bint rewards_both_directions
) noexcept nogil:
    reward_child(sampler, child, record, amount, rewards_both_directions)
