"""The base of the samplers that draw children of an order by random moves.

random_moves.pxd draws the moves, seen_orders.pxd recognises recent orders, and neutral_moves.pxd predicts the moves
that leave the cost unchanged.
"""

from libc.string cimport memcpy

import numpy as np

from .neutral_moves cimport count_closed_boundaries
from .random_moves cimport apply_move, draw_move_at, draw_operator, draw_position
from .seen_orders cimport hash_solution, is_new_hash, mark_hash_seen, was_seen
from .segments cimport Move, write_positions

cdef enum:
    BATCH_SLOTS_PER_CHILD = 4  # at least, in the hash set
    MAX_WALK_LENGTH = 12  # in moves

OPERATOR = np.dtype([("kind", "i4"), ("partner_source", "i4")])


cdef class MoveSampler:
    """It works on arrays that the caller owns, which move_sampler.pxd describes.

    Args:
        history: Has the problem's `cyclic`, `symmetric` and `precedence_bits`, and the arrays `seen`,
            `neutral_streaks` and `neutrality`.
        operators: Pairs of a `MoveKind` and a `PartnerSource`.
        operator_probabilities: The probability of each operator.
    """

    def __init__(self, history, operators, operator_probabilities):
        self.arguments = (history, operators, operator_probabilities)
        self.n = len(history.neutral_streaks)
        self.cyclic = history.cyclic
        self.symmetric = history.symmetric
        self.precedence_bits = history.precedence_bits
        self.seen = history.seen
        self.neutral_streaks = history.neutral_streaks
        self.neutrality = history.neutrality
        self.operators = np.array(list(operators), OPERATOR)
        self.operator_probabilities = operator_probabilities
        self.order = np.empty(self.n, np.int64)
        self.positions = np.empty(self.n, np.int32)
        self.moved_order = np.empty(self.n, np.int64)
        self.prefix_hashes = np.zeros((2, self.n), np.uint64)
        self.closed_counts = np.empty(self.n, np.int32)

    def __reduce__(self):
        return type(self), self.arguments

    def is_new(self, const int64_t[::1] order):
        """Return whether `order` has not been seen recently."""
        return not was_seen(self, hash_solution(self, &order[0]))

    def mark_seen(self, const int64_t[:, ::1] orders):
        cdef int64_t row
        for row in range(orders.shape[0]):
            mark_hash_seen(self, hash_solution(self, &orders[row, 0]))

    def mark_hashes_seen(self, const uint64_t[::1] hashes):
        cdef int64_t row
        for row in range(hashes.shape[0]):
            mark_hash_seen(self, hashes[row])

    cdef begin_batch(self, int64_t batch_size, uint64_t random_state):
        """Prepare the scratch state for drawing `batch_size` children."""
        cdef int64_t slot_count = 1
        while slot_count < BATCH_SLOTS_PER_CHILD * batch_size:
            slot_count *= 2
        self.batch_hashes = np.zeros(slot_count, np.uint64)
        self.random_state = random_state
        count_closed_boundaries(self)

    cdef uint64_t walk_to_new_order(self, int64_t* child) noexcept nogil:
        """Walk at random from the current order to a new `child`, if one is near, and return its hash."""
        cdef Move move
        cdef uint64_t child_hash = 0
        cdef int32_t i, position
        memcpy(child, &self.order[0], self.n * sizeof(int64_t))
        for _ in range(MAX_WALK_LENGTH):
            position = draw_position(self)
            if draw_move_at(self, self.operators[draw_operator(self)], position, &move):
                apply_move(self, &move)
            child_hash = hash_solution(self, &self.order[0])
            if is_new_hash(self, child_hash):
                break
        for i in range(self.n):  # this also restores the current order
            child[i], self.order[i] = self.order[i], child[i]
        write_positions(&self.order[0], 0, self.n, &self.positions[0])
        return child_hash
