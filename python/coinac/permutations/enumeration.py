"""The strategy of the published algorithms for a problem that is too small for their kernels."""

import numpy as np

from coinac.core.scores import Scores
from coinac.core.strategy import SearchStrategy
from coinac.core.types import Batch
from coinac.permutations.base import OrderingProblem
from coinac.spaces.orders import list_all_orders

MAX_ENUMERATED_ITEMS = 3  # items; the kernels' moves need four


class Enumeration(SearchStrategy):
    """One generation holds every order, including the rotations and reversals of each solution."""

    def __init__(self, problem: OrderingProblem, *, is_published: bool = True) -> None:
        self.is_published = is_published
        self._orders = list_all_orders(problem.n).copy()
        if problem.space.precedence:
            self._orders = np.unique(problem.space.repair_solutions(self._orders), axis=0)

    def propose_solutions(self, count: int | None, seed: int) -> Batch:
        if count is None:
            return self._orders
        shuffled_orders = np.random.default_rng(seed).permutation(self._orders)
        return np.resize(shuffled_orders, (count, self._orders.shape[1]))

    def observe_scores(self, solutions: Batch, scores: Scores, seed: int, *, is_generation: bool) -> None:
        if is_generation:
            self.is_exhausted = True
