"""Surrogate-assisted search on orders.

A child is the best of many random moves by the surrogate's expected improvement. The accepted moves of a batch
are merged into one order, and iterated local search on the surrogate may improve that before it is evaluated.
Work on the surrogate is counted in features, so that it does not depend on the clock.
"""

cimport cython
from libc.math cimport INFINITY, isfinite, sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

import numpy as np

from .move_sampler cimport EXCHANGE, NEIGHBOUR_COUNT, NO_OPERATOR, MoveSampler, Operator
from .neutral_moves cimport record_move_outcome, should_skip_neutral_moves, should_skip_screening
from .random_moves cimport (
    DRAW_WORK,
    apply_move,
    draw_move,
    draw_move_at,
    draw_operator,
    draw_position,
    load_order,
    satisfies_precedence,
)
from .random_streams cimport draw_integer, draw_uniform, seed_stream
from .regression cimport Prediction, Regression
from .seen_orders cimport add_to_batch, hash_moved_order, hash_solution, is_new_hash, write_prefix_hashes
from .segments cimport Move, begin_move, find_move, transfer_move, write_moved_order, write_positions
from .top_k cimport insert_top_k

cdef enum:  # the random streams of one seed
    SAMPLING_STREAM, FITTING_STREAM, LOCAL_SEARCH_STREAM

cdef enum:
    NEW_CHILD_ATTEMPTS = 12  # to find a new order one move away, before a random walk is used instead
    PERTURBATION_SOURCE_COUNT = 3  # a perturbation draws its partners from the first so many `PartnerSource`s
    NEIGHBOUR_WORK_RATIO = 16  # of the work on fitting to the work on neighbour lists
    DESCENT_DRAWS = 26  # moves that local search tries at an item
    MAX_DESCENT_WORK = 100_000  # beyond the allotted work, to finish a descent
    COPIED_ITEMS_PER_WORK = 4

cdef double OPTIMISM = 3.3  # scales a prediction's standard deviation
cdef double MIN_PREDICTION_VARIANCE = 0.45  # where that of the noise is 1
cdef double MIN_SPREAD = 1e-12
cdef double RISK_OFFSET = 1.05  # above 1, so that moves that are predicted to be infeasible are still ranked
cdef double MAX_LOCAL_SEARCH_RISK = 0.3
cdef double PERTURBATION_PROBABILITY = 0.72  # of each further exchange in a perturbation
cdef double MIN_RELATIVE_GAIN = 1e-4  # of the root mean square change; a smaller predicted gain may be rounding


@cython.final
cdef class ScreeningSampler(MoveSampler):
    """Draws, merges and improves children by the predictions of `cost_model` and `risk_model`."""

    cdef Regression cost_model  # of a move's change in cost
    cdef Regression risk_model  # of the probability that a move makes the order infeasible
    cdef int32_t[::1] queue  # the items at which local search has yet to try moves
    cdef int32_t queue_length
    cdef uint8_t[::1] is_queued  # by item

    def __init__(self, history, operators, operator_probabilities, cost_model, risk_model, neighbours):
        MoveSampler.__init__(self, history, operators, operator_probabilities)
        self.arguments += (cost_model, risk_model, neighbours)
        self.cost_model = cost_model
        self.risk_model = risk_model
        self.neighbours = neighbours
        self.queue = np.empty(self.n, np.int32)
        self.is_queued = np.zeros(self.n, np.uint8)

    def draw_children(
        self,
        const int64_t[::1] parent,
        int64_t work_per_child,
        uint64_t seed,
        int64_t first_row,
        int64_t[:, ::1] children,
        int64_t[::1] operators,
        uint64_t[::1] hashes,
    ):
        """Write new `children` of `parent` and their `operators` from `first_row` on, and the `hashes` of all rows."""
        cdef int64_t row
        self.begin_batch(children.shape[0], seed_stream(seed, SAMPLING_STREAM))
        with nogil:
            load_order(self, &parent[0])
            write_prefix_hashes(self)
            for row in range(children.shape[0]):
                if row < first_row:
                    hashes[row] = hash_solution(self, &children[row, 0])
                else:
                    hashes[row] = draw_child(self, work_per_child, &children[row, 0], &operators[row])
                add_to_batch(self, hashes[row])

    def fit_models(
        self,
        const int64_t[::1] parent,
        const int64_t[:, ::1] children,
        const double[::1] changes,
        int64_t work_per_child,
        uint64_t seed,
        double[::1] predicted_changes,
    ):
        """Fit the models to the children's `changes` in cost, and write what was predicted for the finite ones.

        A change is inf if the child became infeasible, and NaN if it is unknown.
        """
        cdef int64_t row
        cdef int64_t neighbour_work = children.shape[0] * work_per_child // NEIGHBOUR_WORK_RATIO
        cdef bint is_infeasible
        cdef Move move
        with nogil:
            self.random_state = seed_stream(seed, FITTING_STREAM)
            load_order(self, &parent[0])
            for row in range(children.shape[0]):
                if not find_move(&self.positions[0], &children[row, 0], self.n, &move):
                    continue
                if isfinite(changes[row]):
                    predicted_changes[row] = self.cost_model.observe_move(&parent[0], &move, changes[row])
                    self.cost_model.refit_weights(work_per_child, &self.random_state)
                is_infeasible = changes[row] == INFINITY
                if is_infeasible or (self.risk_model.fit.observation_count and isfinite(changes[row])):
                    self.risk_model.observe_move(&parent[0], &move, is_infeasible)
                    self.risk_model.refit_weights(work_per_child // 2, &self.random_state)
            for _ in range(min(self.n, 1 + neighbour_work // self.n)):
                update_neighbours(self, draw_integer(&self.random_state, self.n))

    def record_outcomes(self, const int64_t[::1] parent, const int64_t[:, ::1] children, const double[::1] changes):
        """Learn which moves are neutral from the children's `changes` in cost."""
        cdef int64_t row
        cdef Move move
        with nogil:
            load_order(self, &parent[0])
            for row in range(children.shape[0]):
                if find_move(&self.positions[0], &children[row, 0], self.n, &move):
                    record_move_outcome(self, move.start, move.stop, changes[row] == 0)

    def merge_moves(self, const int64_t[::1] parent, const int64_t[:, ::1] children, list rows, int64_t[::1] order):
        """Apply to `order`, in turn, each move from `parent` to a child in `rows` that still fits; return its rows."""
        cdef int32_t[::1] parent_positions = np.empty(self.n, np.int32)
        cdef Move move, transferred_move
        cdef int64_t row
        write_positions(&parent[0], 0, self.n, &parent_positions[0])
        load_order(self, &order[0])
        merged_rows = []
        for row in rows:
            if (
                find_move(&parent_positions[0], &children[row, 0], self.n, &move)
                and transfer_move(&move, &parent[0], &self.positions[0], self.n, &transferred_move)
                and satisfies_precedence(self, &transferred_move)
            ):
                apply_move(self, &transferred_move)
                merged_rows.append(row)
        order[:] = self.order
        return merged_rows

    def improve_order(self, int64_t[::1] order, int64_t work, uint64_t seed):
        """Improve `order` in place by iterated local search on the model. Returns the work left, which is at most 0."""
        cdef double change
        with nogil:
            self.random_state = seed_stream(seed, LOCAL_SEARCH_STREAM)
            self.work_left = work
            load_order(self, &order[0])
            while self.work_left > 0:
                change = perturb_order(self)
                change += run_descent(self)
                if change < -get_min_gain(self):
                    memcpy(&order[0], &self.order[0], self.n * sizeof(int64_t))
                else:
                    load_order(self, &order[0])
                self.work_left -= self.n // COPIED_ITEMS_PER_WORK
        return self.work_left


cdef void update_neighbours(ScreeningSampler sampler, int32_t item) noexcept nogil:
    """Recompute the cheapest successors of `item`. The scan starts at a random item, to break ties."""
    cdef int32_t n = sampler.n
    cdef double[NEIGHBOUR_COUNT] weights
    cdef double weight
    cdef int32_t rank
    cdef int32_t successor = draw_integer(&sampler.random_state, n)
    for rank in range(NEIGHBOUR_COUNT):
        weights[rank] = INFINITY
    for _ in range(n):
        if successor != item:
            weight = sampler.cost_model.get_edge_weight(item, successor)
            insert_top_k(successor, weight, &sampler.neighbours[item, 0], weights, NEIGHBOUR_COUNT)
        successor = successor + 1 if successor + 1 < n else 0


cdef inline double estimate_risk(ScreeningSampler sampler, const Move* move) noexcept nogil:
    """Return a pessimistic estimate of the probability that `move` makes the order infeasible."""
    if not sampler.risk_model.fit.observation_count:
        return 0
    cdef Prediction risk = sampler.risk_model.predict_move(&sampler.order[0], move)
    sampler.work_left -= risk.work
    cdef double deviation = sqrt(sampler.risk_model.fit.error_scale * (risk.variance + risk.omitted_variance))
    return max(0.0, min(risk.change + deviation / 2, 1.0))


cdef inline double compute_expected_improvement(ScreeningSampler sampler, const Move* move) noexcept nogil:
    """Return it up to a factor, for heavy-tailed errors (Student's t, 2 degrees of freedom), discounted for risk."""
    cdef Prediction cost = sampler.cost_model.predict_move(&sampler.order[0], move)
    cdef double error_scale = sampler.cost_model.fit.error_scale
    cdef double spread = OPTIMISM ** 2 * error_scale * (cost.variance + MIN_PREDICTION_VARIANCE) + MIN_SPREAD
    sampler.work_left -= cost.work
    return (sqrt(cost.change ** 2 + spread) - cost.change) * (RISK_OFFSET - estimate_risk(sampler, move)) ** 2


cdef uint64_t draw_child(ScreeningSampler sampler, int64_t work, int64_t* child, int64_t* operator) noexcept nogil:
    """Write a new `child` of the current order and its `operator`, and return its hash."""
    cdef Move move, best_move
    cdef double improvement
    cdef double best_improvement = -INFINITY
    cdef uint64_t child_hash
    cdef uint64_t best_hash = 0
    cdef int32_t attempt
    cdef bint skips_neutral_moves = should_skip_neutral_moves(sampler)
    if should_skip_screening(sampler):
        work = 0
    begin_move(&best_move, 0, 0)
    for attempt in range(NEW_CHILD_ATTEMPTS):
        operator[0] = draw_operator(sampler)
        sampler.work_left = work >> attempt
        while True:
            if draw_move(sampler, sampler.operators[operator[0]], skips_neutral_moves, &move):
                improvement = compute_expected_improvement(sampler, &move) if work else 0
                if improvement > best_improvement:
                    child_hash = hash_moved_order(sampler, &move)
                    sampler.work_left -= DRAW_WORK
                    if is_new_hash(sampler, child_hash):
                        best_improvement = improvement
                        best_move = move
                        best_hash = child_hash
            if sampler.work_left <= 0:
                break
        if best_move.segment_count:
            write_moved_order(&sampler.order[0], sampler.n, &best_move, child)
            return best_hash
    operator[0] = NO_OPERATOR
    return sampler.walk_to_new_order(child)


cdef inline double predict_safe_change(ScreeningSampler sampler, const Move* move) noexcept nogil:
    """Return the predicted change in cost, or inf if the model omits features of `move` or finds it too risky."""
    cdef Prediction cost = sampler.cost_model.predict_move(&sampler.order[0], move)
    sampler.work_left -= cost.work
    if cost.omitted_variance or (cost.change < 0 and estimate_risk(sampler, move) > MAX_LOCAL_SEARCH_RISK):
        return INFINITY
    return cost.change


cdef inline double get_min_gain(ScreeningSampler sampler) noexcept nogil:
    return MIN_RELATIVE_GAIN * sqrt(sampler.cost_model.fit.mean_squared_change)


cdef inline void enqueue_position(ScreeningSampler sampler, int32_t position) noexcept nogil:
    if not 0 <= position < sampler.n:
        return
    cdef int64_t item = sampler.order[position]
    if not sampler.is_queued[item]:
        sampler.is_queued[item] = True
        sampler.queue[sampler.queue_length] = item
        sampler.queue_length += 1


cdef inline int32_t dequeue_random_item(ScreeningSampler sampler) noexcept nogil:
    cdef int32_t slot = draw_integer(&sampler.random_state, sampler.queue_length)
    cdef int32_t item = sampler.queue[slot]
    sampler.queue_length -= 1
    sampler.queue[slot] = sampler.queue[sampler.queue_length]
    sampler.is_queued[item] = False
    return item


cdef inline void apply_and_enqueue_move(ScreeningSampler sampler, const Move* move) noexcept nogil:
    """Apply `move`, and enqueue the items beside its cuts."""
    cdef int32_t index
    enqueue_position(sampler, move.start - 1)
    enqueue_position(sampler, move.stop)
    for index in range(move.segment_count):
        enqueue_position(sampler, move.segments[index].first)
        enqueue_position(sampler, move.segments[index].last)
    apply_move(sampler, move)


cdef double perturb_order(ScreeningSampler sampler) noexcept nogil:
    """Enqueue a random item, apply a geometric number of random exchanges, and return their predicted change."""
    cdef Move move
    cdef Operator operator
    cdef double total_change = 0
    operator.kind = EXCHANGE
    enqueue_position(sampler, draw_position(sampler))
    while draw_uniform(&sampler.random_state) < PERTURBATION_PROBABILITY:
        operator.partner_source = draw_integer(&sampler.random_state, PERTURBATION_SOURCE_COUNT)
        if draw_move_at(sampler, operator, draw_position(sampler), &move):
            total_change += predict_safe_change(sampler, &move)
            apply_and_enqueue_move(sampler, &move)
    return total_change


cdef double run_descent(ScreeningSampler sampler) noexcept nogil:
    """Apply the best of a few moves at each queued item, if it is predicted to help; return the predicted change."""
    cdef Move move, best_move
    cdef double change, best_change
    cdef double total_change = 0
    cdef int32_t item
    cdef int64_t min_work_left = sampler.work_left - MAX_DESCENT_WORK
    while sampler.queue_length:
        item = dequeue_random_item(sampler)
        if sampler.work_left <= min_work_left:
            continue
        best_change = -get_min_gain(sampler)
        best_move.segment_count = 0
        for _ in range(DESCENT_DRAWS):
            if draw_move_at(sampler, sampler.operators[draw_operator(sampler)], sampler.positions[item], &move):
                change = predict_safe_change(sampler, &move)
                if change < best_change:
                    best_change = change
                    best_move = move
        if best_move.segment_count:
            total_change += best_change
            apply_and_enqueue_move(sampler, &best_move)
    return total_change
