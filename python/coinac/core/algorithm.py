"""An algorithm's frozen settings, and the simplest way to write its strategy."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Self, cast

from coinac.core.problem import Problem
from coinac.core.scores import Scores
from coinac.core.strategy import Context, SearchStrategy
from coinac.core.types import Batch
from coinac.runtime.types import Floats

MAX_POPULATION = 1_000_000
MAX_BATCH_BYTES = 2**30


class Algorithm(ABC):
    """Settings, as a frozen dataclass. They can be shared between runs and threads."""

    @abstractmethod
    def start(self, context: Context) -> SearchStrategy:
        """Return the strategy for one run."""

    @classmethod
    def find_subclass(cls, name: str) -> type[Self] | None:
        """Return the imported subclass that is called `name`, if there is one."""
        for subclass in cls.__subclasses__():
            if match := (subclass if subclass.__name__ == name else subclass.find_subclass(name)):
                return match
        return None

    def __str__(self) -> str:
        """The shortest call that gives these settings."""
        algorithm_type: Any = type(self)
        defaults_by_call = {algorithm_type.__name__: algorithm_type()}
        if hasattr(algorithm_type, "paper"):
            defaults_by_call[f"{algorithm_type.__name__}.paper"] = algorithm_type.paper()
        calls = []
        for call, defaults in defaults_by_call.items():
            changes = [f"{name}={value!r}" for name, value in vars(self).items() if value != vars(defaults)[name]]
            calls.append(f"{call}({', '.join(changes)})")
        return min(calls, key=len)

    def _set_validated_fields(self, **fields: Any) -> None:
        """Store settings in their validated form, so that equal settings also print alike."""
        for name, value in fields.items():
            object.__setattr__(self, name, value)

    def _require_problem[Required: Problem](
        self, context: Context, problem_type: Callable[..., Required], description: str, max_n: float = math.inf
    ) -> Required:
        """Return the problem, if it is a `problem_type` of up to `max_n` variables. `description` names that type."""
        problem: Any = context.problem
        if not isinstance(problem, cast(type, problem_type)):  # mypy rejects an abstract class as a `type[Required]`
            raise TypeError(f"{type(self).__name__} needs {description}, and {problem!r} is not one")
        if context.problem.n > max_n:
            raise ValueError(f"{self} has a limit of n = {max_n:,}, and this problem has {context.problem.n:,}")
        return cast(Required, problem)


class Strategy(SearchStrategy):
    """A strategy that works a whole generation at a time, and only compares costs.

    It implements `sample` and `update`, which this class adapts to the `SearchStrategy` protocol.
    """

    accepts_any_batch = False

    @abstractmethod
    def sample(self, seed: int, /) -> Batch:
        """Return the next generation, and leave `get_state` unchanged."""

    @abstractmethod
    def update(self, batch: Batch, costs: Floats, seed: int, /) -> None:
        """Learn from the generation that `sample(seed)` returned. `costs` are `Scores.sort_keys`."""

    def propose_solutions(self, count: int | None, seed: int) -> Batch:
        return self.sample(seed)

    def observe_scores(self, solutions: Batch, scores: Scores, seed: int, *, is_generation: bool) -> None:
        self.update(solutions, scores.sort_keys, seed)


def check_batch_size(population: int, bytes_per_solution: int) -> None:
    if population * bytes_per_solution > MAX_BATCH_BYTES:
        raise ValueError(
            f"a population of {population:,} is past the limit of {MAX_BATCH_BYTES // bytes_per_solution:,} "
            "for this problem (1 GiB a generation)"
        )
