"""Simulated annealing of a few parents, whose moves COIN's matrices guide. It needs nothing but their costs."""

import math

import numpy as np

from coinac._kernels.annealing import CHILD_RECORD, GuidedSampler
from coinac._kernels.move_sampler import MoveKind, PartnerSource
from coinac.core.population import Population
from coinac.core.strategy import State, restore_array
from coinac.permutations.coin.limits import MAX_BATCH_SIZE, MIN_BATCH_SIZE, check_limits
from coinac.permutations.coin.move_history import MoveHistory
from coinac.permutations.learning import LearningParameters, Matrices, make_uniform_matrix, sum_by_move_kind
from coinac.runtime.types import Array, Floats, Ints
from coinac.spaces.permutation import PermutationSpace

OPERATORS = (
    *((kind, PartnerSource.EDGE_MATRIX) for kind in MoveKind),
    (MoveKind.INSERTION, PartnerSource.POSITION_MATRIX),
    (MoveKind.SWAP, PartnerSource.POSITION_MATRIX),
)
REVERSAL_OPERATOR = OPERATORS.index((MoveKind.REVERSAL, PartnerSource.EDGE_MATRIX))
EXCLUDED_SOURCE_BY_MODEL = {"edge": PartnerSource.POSITION_MATRIX, "position": PartnerSource.EDGE_MATRIX}
DEFAULT_STEP = 0.4
MIN_UNDIRECTED_REVERSAL_PROBABILITY = 0.1  # where reversals succeed this often, direction matters little

ADAPTATION_INTERVAL = 16  # generations
PRIOR_SUCCESSES = 0.1  # of each operator, in one prior attempt
MIN_OPERATOR_WEIGHT = 0.015  # relative to the best operator's
MAX_USEFUL_CHILDREN = 0.75  # for each parent in a batch: the expected number that are no worse than it

INITIAL_ACCEPTANCE_RATE = 0.06  # of worse children, as a cooling cycle begins
FINAL_ACCEPTANCE_RATE = 0.002
FULL_PARENT_COUNT = 12  # a cycle that is too short to bring so many parents to a local optimum is colder
DESCENT_EVALUATIONS_PER_PAIR = 0.8  # times n squared: what one parent needs to reach a local optimum
MIN_DESCENT_EVALUATIONS = 1000


class Annealing:
    """Draws and accepts the children of parents that the caller owns, and learns the matrices from them.

    The budget is unknown, so the cooling schedule is a series of cycles, which the caller ends and lengthens.

    Attributes:
        matrices: The edge matrix and the position matrix.
        cycle_length: In evaluations.
        cycle_evaluations: The evaluations spent in the current cycle.
    """

    def __init__(
        self,
        space: PermutationSpace,
        learning: LearningParameters,
        population: int | None,
        move_history: MoveHistory,
        cycle_length: int,
        operator_exponent: int,
    ) -> None:
        """An operator's weight is its relative success rate to the power of `operator_exponent`."""
        check_limits(space.n, population)
        self.matrices = np.stack(
            [make_uniform_matrix(space.n, by_position=False), make_uniform_matrix(space.n, by_position=True)]
        )
        self.batch_size = population or MIN_BATCH_SIZE
        self.temperature = 0.0
        self.cycle_length = cycle_length
        self.cycle_evaluations = 0
        self._space = space
        self._learning = learning
        self._operator_exponent = operator_exponent
        self._has_fixed_batch_size = population is not None
        excluded_source = EXCLUDED_SOURCE_BY_MODEL.get(learning.model)
        self._is_allowed = np.array([source != excluded_source for _, source in OPERATORS])
        self._operator_probabilities = self._is_allowed / self._is_allowed.sum()
        self._operator_statistics = np.ones((3, len(OPERATORS)))  # recent attempts, successes and ties
        self._records = np.zeros(population or MAX_BATCH_SIZE, CHILD_RECORD)  # of the batch last drawn
        self._sampler = GuidedSampler(
            move_history, OPERATORS, self._operator_probabilities, self.matrices, self._records
        )

    @property
    def model(self) -> Matrices:
        edge, position = self.matrices.copy()
        return Matrices(edge, position, sum_by_move_kind(OPERATORS, self._operator_probabilities))

    @property
    def is_cycle_over(self) -> bool:
        return self.cycle_evaluations >= self.cycle_length

    def draw_children(self, parents: Population, seed: int) -> Ints:
        """Return the next batch. The methods below refer to the batch that was drawn last."""
        children = np.empty((self.batch_size, self._space.n), dtype=np.int64)
        self._sampler.draw_children(parents.solutions, seed, children)
        return self._space.repair_solutions(children)

    def get_parent_rows(self) -> Array:
        """Return the row of each child's parent."""
        return self._records["parent"][: self.batch_size]

    def compute_changes(self, parents: Population, costs: Floats) -> Floats:
        """Return each child's cost minus its parent's, for one objective."""
        changes = np.empty(len(costs))
        self._sampler.compute_changes(costs, parents.costs, changes)
        return changes

    def update_matrices(self, children: Ints, changes: Floats) -> None:
        """Reward the better children and punish the worse, by `changes` in one or several objectives."""
        better_rows, worse_rows = self._learning.select_groups(changes)
        step = self._learning.get_step(DEFAULT_STEP)
        reversal_probability = float(self._operator_probabilities[REVERSAL_OPERATOR])
        is_undirected = self._space.symmetric or reversal_probability > MIN_UNDIRECTED_REVERSAL_PROBABILITY
        self._sampler.reward_children(children, better_rows, step, is_undirected)
        self._sampler.reward_children(children, worse_rows, -step, is_undirected)

    def accept_children(self, parents: Population, children: Ints, costs: Floats, changes: Floats, seed: int) -> None:
        """Replace `parents` in place by the children that their scalar `changes` in cost admit, and adapt to those."""
        self._sampler.record_outcomes(changes, self._operator_statistics)
        self.cycle_evaluations += len(children)
        self.temperature, replacements = self._sampler.accept_children(
            children, changes, self.temperature, self._compute_acceptance_rate(), seed, parents.solutions
        )
        for parent_row, child_row in replacements:
            parents.costs[parent_row] = costs[child_row]
        if seed % ADAPTATION_INTERVAL == 0:
            self._adapt_operators()
            if not self._has_fixed_batch_size:
                self._adapt_batch_size(len(parents))

    def start_next_cycle(self, growth_factor: int) -> None:
        self.cycle_length *= growth_factor
        self.cycle_evaluations = 0

    def get_state(self) -> State:
        return {
            "matrices": self.matrices,
            "operator_statistics": self._operator_statistics,
            "operator_probabilities": self._operator_probabilities,
            "batch_size": self.batch_size,
            "temperature": self.temperature,
            "cycle_length": self.cycle_length,
            "cycle_evaluations": self.cycle_evaluations,
        }

    def set_state(self, state: State) -> None:
        # The kernel holds views of the arrays.
        self.matrices[:] = restore_array(state, "matrices", self.matrices)
        self._operator_statistics[:] = restore_array(state, "operator_statistics", self._operator_statistics)
        self._operator_probabilities[:] = restore_array(state, "operator_probabilities", self._operator_probabilities)
        self.batch_size = state["batch_size"]
        self.temperature = state["temperature"]
        self.cycle_length = state["cycle_length"]
        self.cycle_evaluations = state["cycle_evaluations"]
        if not 1 <= self.batch_size <= len(self._records):
            raise ValueError(f"batch_size must be in [1, {len(self._records)}], got {self.batch_size}")
        if self.cycle_length <= 0:
            raise ValueError(f"cycle_length must be positive, got {self.cycle_length}")

    def _compute_acceptance_rate(self) -> float:
        """Return the fraction of worse children to accept, which falls geometrically over a cycle."""
        descent_evaluations = max(MIN_DESCENT_EVALUATIONS, DESCENT_EVALUATIONS_PER_PAIR * self._space.n**2)
        affordable_parent_count = min(FULL_PARENT_COUNT, self.cycle_length / descent_evaluations)
        progress = min(1, self.cycle_evaluations / self.cycle_length)
        rate: float = INITIAL_ACCEPTANCE_RATE * (FINAL_ACCEPTANCE_RATE / INITIAL_ACCEPTANCE_RATE) ** progress
        return rate * math.sqrt(affordable_parent_count / FULL_PARENT_COUNT)

    def _adapt_operators(self) -> None:
        attempts, successes, _ = self._operator_statistics
        rates = np.where(self._is_allowed, (successes + PRIOR_SUCCESSES) / (attempts + 1), 0)
        rates /= rates.max()
        powers = np.prod([rates] * self._operator_exponent, axis=0)  # `**` would round differently on some CPUs
        weights = np.where(self._is_allowed, powers + MIN_OPERATOR_WEIGHT, 0)
        self._operator_probabilities[:] = weights / weights.sum()

    def _adapt_batch_size(self, parent_count: int) -> None:
        """A parent accepts one child a generation, so while many children succeed, a large batch would waste them."""
        attempts, successes, ties = self._operator_statistics.sum(axis=1).tolist()
        max_useful_size = MAX_USEFUL_CHILDREN * parent_count * attempts / (successes + ties + 1)
        self.batch_size = MIN_BATCH_SIZE
        while 2 * self.batch_size <= min(max_useful_size, MAX_BATCH_SIZE):
            self.batch_size *= 2
