"""The last phase of the search of a black box: population annealing, guided by COIN's matrices."""

import numpy as np

from coinac.core.population import Population
from coinac.core.selection import argsort_costs
from coinac.core.strategy import State, restore_array
from coinac.permutations.coin.annealing import FULL_PARENT_COUNT, Annealing
from coinac.permutations.coin.move_history import MoveHistory
from coinac.permutations.learning import LearningParameters
from coinac.runtime.types import Floats, Ints
from coinac.spaces.permutation import PermutationSpace

MAX_POPULATION_ANNEALING_ITEMS = 300  # with more, a run would need millions of evaluations to reach this phase
CYCLE_GROWTH_FACTOR = 2
OPERATOR_EXPONENT = 2  # with a higher one, problems that need several kinds of move, such as vehicle routing, do worse


class PopulationAnnealing:
    """Each cooling cycle starts from random orders and the learnt matrices, and gradually drops its worst parents.

    One parent gets further on a small budget. With enough evaluations, several find the best basin more often.

    Attributes:
        parent_count: The number of parents left in this cycle; 0 before its first generation.
    """

    def __init__(
        self,
        space: PermutationSpace,
        learning: LearningParameters,
        population: int | None,
        move_history: MoveHistory,
        cycle_length: int,
    ) -> None:
        self.annealing = Annealing(space, learning, population, move_history, cycle_length, OPERATOR_EXPONENT)
        self.parent_count = 0
        self._space = space
        self._orders = np.tile(np.arange(space.n), (FULL_PARENT_COUNT, 1))
        self._costs = np.zeros(FULL_PARENT_COUNT)

    def propose_generation(self, seed: int) -> Ints:
        if not self.parent_count:
            return self._space.sample_solutions(self.annealing.batch_size, seed)
        return self.annealing.draw_children(self._get_parents(), seed)

    def observe_generation(self, orders: Ints, costs: Floats, seed: int) -> None:
        if not self.parent_count:
            self._select_parents(Population(orders, costs), FULL_PARENT_COUNT)
            return
        annealing = self.annealing
        parents = self._get_parents()
        changes = annealing.compute_changes(parents, costs)
        annealing.update_matrices(orders, changes)
        annealing.accept_children(parents, orders, costs, changes, seed)
        if annealing.is_cycle_over:
            annealing.start_next_cycle(CYCLE_GROWTH_FACTOR)
            annealing.temperature = 0.0
            self.parent_count = 0
            return
        scheduled_count = round(FULL_PARENT_COUNT ** (1 - annealing.cycle_evaluations / annealing.cycle_length))
        if scheduled_count < self.parent_count:
            self._select_parents(parents, scheduled_count)

    def get_state(self) -> State:
        return {
            "orders": self._orders,
            "costs": self._costs,
            "parent_count": self.parent_count,
            "annealing": self.annealing.get_state(),
        }

    def set_state(self, state: State) -> None:
        self._orders = self._space.validate_batch(restore_array(state, "orders", self._orders))
        self._costs = restore_array(state, "costs", self._costs)
        self.parent_count = state["parent_count"]
        self.annealing.set_state(state["annealing"])
        if not 0 <= self.parent_count <= FULL_PARENT_COUNT:
            raise ValueError(f"parent_count must be in [0, {FULL_PARENT_COUNT}], got {self.parent_count}")

    def _get_parents(self) -> Population:
        """Return a view, through which the annealer replaces the parents."""
        return Population(self._orders[: self.parent_count], self._costs[: self.parent_count])

    def _select_parents(self, candidates: Population, count: int) -> None:
        """Keep the best `count` candidates, repeating them if there are too few."""
        rows = np.resize(argsort_costs(candidates.costs), count)
        self._orders[:count] = candidates.solutions[rows]
        self._costs[:count] = candidates.costs[rows]
        self.parent_count = count
