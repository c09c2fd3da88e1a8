"""What the built-in problems over permutations share."""

import numpy as np

from coinac.core.algorithm import Algorithm
from coinac.core.types import Value
from coinac.permutations.coin.settings import COIN
from coinac.permutations.local_search import LocalSearchProblem
from coinac.runtime.types import Array, Floats
from coinac.runtime.validation import MAX_EXACT_INTEGER
from coinac.spaces.permutation import PermutationSpace


class BuiltInProblem(LocalSearchProblem):
    """A problem whose objectives are all minimised, and are computed by kernels."""

    def __init__(self, space: PermutationSpace, objective_count: int = 1) -> None:
        super().__init__(space, False if objective_count == 1 else (False,) * objective_count)

    def create_default_algorithm(self, *, has_initial: bool) -> Algorithm:
        return COIN()

    def _convert_sums(self, sums: Floats) -> list[Value]:
        """Return a kernel's doubles as values: integers if the data are, unless infinite or rounded by a big-M cost."""
        numbers: Array = sums
        if self.is_integral and sums.flat[sums.argmax()] < MAX_EXACT_INTEGER:
            numbers = sums.astype(np.int64)
        elif self.is_integral:
            is_exact = sums < MAX_EXACT_INTEGER
            numbers = np.where(is_exact, np.where(is_exact, sums, 0).astype(np.int64).astype(object), sums)
        values: list[Value] = numbers.tolist()
        return values
