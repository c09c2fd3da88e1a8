"""Random moves that surrogates screen: drawing the children of one parent, and learning from their costs."""

import itertools
from typing import NamedTuple

import numpy as np

from coinac._kernels.adaptation import adapt_operators, compute_changes
from coinac._kernels.move_sampler import NEIGHBOUR_COUNT, NO_OPERATOR, MoveKind, PartnerSource
from coinac._kernels.screening import ScreeningSampler
from coinac.core.scores import get_key_ceiling, is_feasible_key
from coinac.core.strategy import State, restore_array
from coinac.permutations.coin.move_history import MoveHistory
from coinac.permutations.coin.surrogate import Surrogate
from coinac.permutations.learning import LearningParameters, Matrices, sum_by_move_kind
from coinac.runtime.types import Array, Floats, Ints
from coinac.spaces.permutation import PermutationSpace

PARTNER_SOURCES = (PartnerSource.NEARBY, PartnerSource.ANYWHERE, PartnerSource.NEIGHBOUR_LIST)
OPERATORS = tuple(itertools.product(MoveKind, PARTNER_SOURCES))
KINDS_BY_MODEL = {
    "auto": set(MoveKind),
    "edge": set(MoveKind) - {MoveKind.SWAP},
    "position": {MoveKind.INSERTION, MoveKind.SWAP},
}
# The number of children after which an operator's statistics have decayed by a factor of e.
DECAY_FRACTION = 0.28  # of the evaluations so far
MIN_DECAY_EVALUATIONS = 175
MAX_DECAY_EVALUATIONS = 6400

# The work on the surrogates for each evaluation, counted in features.
SCREENING_WORK = 1400
FITTING_WORK = 850
LOCAL_SEARCH_WORK = 3000
FULL_WORK_EVALUATIONS_PER_ITEM = 90  # after these, the work falls with the square of the evaluations
MIN_FULL_WORK_EVALUATIONS = 9000
MIN_WORK_FRACTION = 0.05  # below this, the surrogates are no longer used

COST_WINDOW_SIZE = 2**15  # observations
RISK_WINDOW_SIZE = 2**12
MAX_UNEXPLAINED_FRACTION = 0.28  # of the variance, for local search on the surrogate
MIN_MEASUREMENT_WEIGHT = 0.2  # of a noisy change, in its average with the predicted one


class Children(NamedTuple):
    """Orders, with the operator that made each and its hash before any repair."""

    orders: Ints
    operators: Ints
    hashes: Array


class MoveScreening:
    """The surrogates and the operator selection of a `BlackBoxSearch`.

    Attributes:
        cost_surrogate: Of a move's change in cost.
        risk_surrogate: Of the probability that a move makes the order infeasible.
        evaluation_count: The children evaluated since `reset_models`.
        sampler: The kernel.
    """

    def __init__(self, space: PermutationSpace, learning: LearningParameters, move_history: MoveHistory) -> None:
        self.cost_surrogate = Surrogate(space, learning, COST_WINDOW_SIZE)
        self.risk_surrogate = Surrogate(space, learning, RISK_WINDOW_SIZE)
        self.evaluation_count = 0
        self._n = space.n
        self._learning = learning
        self._move_history = move_history
        successors = np.arange(space.n)[:, None] + 1 + np.arange(NEIGHBOUR_COUNT)
        self._neighbours = (successors % space.n).astype(np.int32)
        self._allowed_operators = _select_allowed_operators(learning)
        self._operator_probabilities = self._allowed_operators / self._allowed_operators.sum()
        self._operator_statistics = np.zeros((3, len(OPERATORS)))  # recent attempts, successes and gains
        self._local_search_work = 0  # left over; negative while it makes up for a long descent
        self._create_kernels()

    @property
    def model(self) -> Matrices:
        moves = sum_by_move_kind(OPERATORS, self._operator_probabilities)
        return Matrices(*self.cost_surrogate.compute_matrices(), moves)

    def draw_children(
        self, parent: Ints, count: int, seed: int, *, first_order: Ints | None = None, work_divisor: int = 1
    ) -> Children:
        """Return `count` new orders near `parent`, of which the first is `first_order` if there is one."""
        orders = np.empty((count, self._n), dtype=np.int64)
        operators = np.empty(count, dtype=np.int64)
        hashes = np.empty(count, dtype=np.uint64)
        first_row = 0
        if first_order is not None:
            orders[0] = first_order
            operators[0] = NO_OPERATOR
            first_row = 1
        work = int(SCREENING_WORK * self._compute_work_fraction()) // work_divisor
        self.sampler.draw_children(parent, work, seed, first_row, orders, operators, hashes)
        return Children(orders, operators, hashes)

    def learn_changes(
        self, parent: Ints, parent_cost: float, children: Ints, costs: Floats, noise_deviation: float, seed: int
    ) -> Floats:
        """Fit the models to the children's changes in cost, and return those.

        A change is inf if the child's sort key is in a worse range than `parent_cost`. Under noise, the changes are
        shrunk towards their predictions.
        """
        changes = np.empty(len(costs))
        compute_changes(costs, parent_cost, get_key_ceiling(parent_cost), changes)
        self.sampler.record_outcomes(parent, children, changes)
        work = int(FITTING_WORK * self._compute_work_fraction())
        if not work:
            return changes
        training_changes = changes if self._learning.negative else np.where(changes > 0, np.nan, changes)
        predicted_changes = np.zeros(len(costs))
        self.sampler.fit_models(parent, children, training_changes, work, seed, predicted_changes)
        if not (noise_deviation and is_feasible_key(parent_cost)):
            return changes
        # A change is the difference of two costs, so its noise has twice their variance.
        noise_fraction = 2 * (noise_deviation / max(self._cost_model.rms_error, noise_deviation)) ** 2
        weight = max(MIN_MEASUREMENT_WEIGHT, 1 - noise_fraction)
        return weight * changes + (1 - weight) * predicted_changes

    def adapt_operators(self, changes: Floats, operators: Ints) -> None:
        self.evaluation_count += len(changes)
        decay_evaluations = max(MIN_DECAY_EVALUATIONS, DECAY_FRACTION * self.evaluation_count)
        adapt_operators(
            changes,
            operators,
            self._allowed_operators,
            min(decay_evaluations, MAX_DECAY_EVALUATIONS),
            self._operator_statistics,
            self._operator_probabilities,
        )

    def record_parent_moves(self, move_count: int) -> None:
        self._cost_model.record_parent_moves(move_count)

    def improve_order(self, order: Ints, batch_size: int, seed: int) -> Ints | None:
        """Return a new order that local search on the surrogate prefers to `order`, if the surrogate is accurate."""
        work_fraction = self._compute_work_fraction()
        if not (work_fraction and self._cost_model.unexplained_fraction < MAX_UNEXPLAINED_FRACTION):
            return None
        improved_order = order.copy()
        work = self._local_search_work + int(LOCAL_SEARCH_WORK * work_fraction * batch_size)
        self._local_search_work = self.sampler.improve_order(improved_order, work, seed)
        if (improved_order != order).any() and self.sampler.is_new(improved_order):
            return improved_order
        return None

    def reset_models(self) -> None:
        """Discard what was learnt about costs, when the search moves to another range of sort keys."""
        self.cost_surrogate.clear_observations()
        self.risk_surrogate.clear_observations()
        self.evaluation_count = 0
        self._move_history.reset_neutrality()
        self._operator_statistics[:] = 0
        self._local_search_work = 0
        self._create_kernels()

    def get_state(self) -> State:
        return {
            "cost_surrogate": self.cost_surrogate.get_state(),
            "risk_surrogate": self.risk_surrogate.get_state(),
            "evaluation_count": self.evaluation_count,
            "neighbours": self._neighbours,
            "operator_probabilities": self._operator_probabilities,
            "operator_statistics": self._operator_statistics,
            "local_search_work": self._local_search_work,
        }

    def set_state(self, state: State) -> None:
        self.cost_surrogate.set_state(state["cost_surrogate"])
        self.risk_surrogate.set_state(state["risk_surrogate"])
        self.evaluation_count = state["evaluation_count"]
        self._neighbours = restore_array(state, "neighbours", self._neighbours)
        self._operator_probabilities = restore_array(state, "operator_probabilities", self._operator_probabilities)
        self._operator_statistics = restore_array(state, "operator_statistics", self._operator_statistics)
        self._local_search_work = state["local_search_work"]
        if self._neighbours.min() < 0 or self._neighbours.max() >= self._n:
            raise ValueError(f"neighbours must be in [0, {self._n})")
        self._create_kernels()

    def _create_kernels(self) -> None:
        self._cost_model = self.cost_surrogate.create_kernel()
        risk_model = self.risk_surrogate.create_kernel()
        self.sampler = ScreeningSampler(
            self._move_history, OPERATORS, self._operator_probabilities, self._cost_model, risk_model, self._neighbours
        )

    def _compute_work_fraction(self) -> float:
        """Return the fraction of the full work to spend. It falls, since many evaluations imply a cheap objective."""
        full_work_evaluations = max(MIN_FULL_WORK_EVALUATIONS, FULL_WORK_EVALUATIONS_PER_ITEM * self._n)
        fraction = min(1.0, (full_work_evaluations / (self.evaluation_count + 1)) ** 2)
        return fraction if fraction > MIN_WORK_FRACTION and self._learning.step != 0 else 0.0


def _select_allowed_operators(learning: LearningParameters) -> Floats:
    """Return 1 for each of `OPERATORS` that the settings allow, and otherwise 0."""
    kinds = KINDS_BY_MODEL[learning.model]
    sources = set(PARTNER_SOURCES)
    if learning.step == 0 or learning.model == "position":  # the neighbour lists come from the weights of edges
        sources.remove(PartnerSource.NEIGHBOUR_LIST)
    return np.array([kind in kinds and source in sources for kind, source in OPERATORS], dtype=float)
