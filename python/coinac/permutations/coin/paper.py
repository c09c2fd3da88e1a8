"""COIN as published: each generation is drawn afresh from the matrix."""

import numpy as np

from coinac._kernels import paper as kernel
from coinac.core.algorithm import check_batch_size
from coinac.core.population import Population
from coinac.core.scores import Scores
from coinac.core.strategy import Context, SearchStrategy, State, restore_array
from coinac.core.types import Batch
from coinac.permutations.base import OrderingProblem
from coinac.permutations.coin.limits import BYTES_PER_ITEM
from coinac.permutations.learning import LearningParameters, make_uniform_matrix
from coinac.permutations.sampling import get_initial_orders, make_empty_population, prepend_initial_orders
from coinac.runtime.types import Floats, Ints

MAX_PAPER_ITEMS = 2000
PAPER_POPULATION = 400
PAPER_STEP = 0.1
SECONDS_PER_ALIAS_SLOT = 3e-9  # estimates, by which the work is split among threads
SECONDS_PER_DRAWN_ITEM = 15e-9


class PaperCOIN(SearchStrategy):
    """Waiyapara and Chongstitvatana, "Solving Multimodal Problems by Coincidence Algorithm"."""

    is_published = True
    stagnation_limit = 1000

    def __init__(
        self, problem: OrderingProblem, context: Context, learning: LearningParameters, population: int | None
    ) -> None:
        self._population = population or PAPER_POPULATION
        check_batch_size(self._population, BYTES_PER_ITEM * problem.n)
        self._space = problem.space
        self._thread_pool = context.thread_pool
        self._learning = learning
        self._by_position = learning.model == "position"
        self._matrix = make_uniform_matrix(problem.n, by_position=self._by_position)
        self._alias_slots = np.empty_like(self._matrix, dtype=np.uint16)
        self._alias_thresholds = np.empty_like(self._matrix, dtype=np.uint32)
        self._has_updated = False
        self._partial_generation = make_empty_population(problem)  # observed piecemeal, and too few yet for an update
        self._initial_orders = get_initial_orders(context, self._population)

    @property
    def model(self) -> Floats:
        return self._matrix.copy()

    def propose_solutions(self, count: int | None, seed: int) -> Batch:
        orders = self._draw_orders(self._population if count is None else count, seed)
        if self._has_updated:
            return orders
        initial_orders = self._initial_orders[:count]
        if count is not None:
            self._initial_orders = self._initial_orders[count:]
        return prepend_initial_orders(initial_orders, orders)

    def observe_scores(self, solutions: Batch, scores: Scores, seed: int, *, is_generation: bool) -> None:
        generation = Population(solutions, scores.sort_keys)
        if not is_generation:
            generation = self._partial_generation + generation
            if len(generation) < self._population:
                self._partial_generation = generation
                return
            self._partial_generation = generation[:0]
        better_rows, worse_rows = self._learning.select_groups(generation.costs)
        step = self._learning.get_step(PAPER_STEP)
        kernel.update_matrix(self._matrix, generation.solutions, better_rows, worse_rows, step, self._by_position)
        self._has_updated = True

    def get_state(self) -> State:
        return {"matrix": self._matrix, "started": self._has_updated, "observed": self._partial_generation}

    def set_state(self, state: State) -> None:
        self._matrix = restore_array(state, "matrix", self._matrix)
        self._has_updated = state["started"]
        self._partial_generation = state["observed"]

    def _draw_orders(self, count: int, seed: int) -> Ints:
        matrix = self._matrix
        slots = self._alias_slots
        thresholds = self._alias_thresholds
        orders = np.empty((count, len(matrix)), dtype=np.int64)

        def build_alias_rows(start: int, stop: int) -> None:
            kernel.build_alias_tables(matrix[start:stop], slots[start:stop], thresholds[start:stop])

        def draw_rows(start: int, stop: int) -> None:
            kernel.draw_orders(matrix, slots, thresholds, self._by_position, seed, start, orders[start:stop])

        self._thread_pool.run_chunks(build_alias_rows, len(matrix), matrix.size * SECONDS_PER_ALIAS_SLOT)
        self._thread_pool.run_chunks(draw_rows, count, orders.size * SECONDS_PER_DRAWN_ITEM)
        return self._space.repair_solutions(orders)
