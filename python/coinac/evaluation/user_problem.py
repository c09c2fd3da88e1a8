"""A problem that a user's functions define, over any search space."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from coinac.core.algorithm import Algorithm
from coinac.core.problem import Problem, UserFunction
from coinac.core.random_search import UniformSampling
from coinac.core.space import SearchSpace
from coinac.core.types import Batch, Directions, Value
from coinac.evaluation.cache import ValueCache
from coinac.evaluation.compiled import CompiledFunction, is_compiled
from coinac.evaluation.evaluator import Evaluator
from coinac.runtime.thread_pool import ThreadPool
from coinac.runtime.types import Floats
from coinac.runtime.validation import validate_bool


class UserProblem[Solution = Any](Problem[Solution]):
    """The arguments are those of `PermutationProblem`.

    Attributes:
        compiled_dtypes: A compiled function may take a pointer to any of these.
    """

    compiled_dtypes: tuple[str, ...] = ("int64",)

    def __init__(
        self,
        space: SearchSpace[Solution],
        objective: Callable[..., Any] | None = None,
        *,
        maximize: bool | Sequence[bool] = False,
        violation: Callable[..., Any] | None = None,
        key: Callable[[Solution], Hashable] | None = None,
        vectorized: bool = False,
        cache: bool = False,
        noisy: bool | None = None,
    ) -> None:
        super().__init__(space, _validate_directions(maximize))
        vectorized = validate_bool("vectorized", vectorized)
        if is_compiled(objective) and (vectorized or self.objective_count > 1):
            raise ValueError("a compiled objective takes one solution and returns one value")
        if key is not None and not callable(key):
            raise TypeError(f"key must be a function of a solution, not {key!r}")
        self.objective = self._validate_function("objective", objective, vectorized=vectorized)
        self.violation = self._validate_function("violation", violation, vectorized=vectorized)
        self.has_constraints = violation is not None
        self.key = key
        self.noisy = None if noisy is None else validate_bool("noisy", noisy)
        self.cache = ValueCache() if validate_bool("cache", cache) and not noisy else None

    def compute_values(self, batch: Batch, thread_pool: ThreadPool) -> list[Value]:
        if self.objective is None:
            raise ValueError("this problem has no objective: give it one, or drive it with ask and tell")
        return Evaluator(self, thread_pool).compute_values(batch)

    def compute_violations(self, batch: Batch, thread_pool: ThreadPool) -> Floats:
        if self.violation is None:
            return super().compute_violations(batch, thread_pool)
        return Evaluator(self, thread_pool).compute_violations(batch)

    def create_default_algorithm(self, *, has_initial: bool) -> Algorithm:
        return UniformSampling()

    def _validate_function(self, name: str, function: Any, *, vectorized: bool) -> UserFunction | None:
        if function is None:
            return None
        if is_compiled(function):
            return CompiledFunction.from_pointer(function, name, self.compiled_dtypes)
        if not callable(function):
            raise TypeError(f"the {name} must be a function, not {function!r}")
        return UserFunction(function, name, vectorized)


def _validate_directions(maximize: Any) -> Directions:
    if not isinstance(maximize, list | tuple | np.ndarray):
        return validate_bool("maximize", maximize)
    if len(maximize) < 2:
        raise ValueError("maximize must be True or False, or one of them for each of two or more objectives")
    return tuple(validate_bool("each of maximize", direction) for direction in maximize)
