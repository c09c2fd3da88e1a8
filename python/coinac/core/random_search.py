"""The default algorithm of a search space that has no other."""

from dataclasses import dataclass

from coinac.core.algorithm import Algorithm
from coinac.core.scores import Scores
from coinac.core.strategy import Context, SearchStrategy
from coinac.core.types import Batch

GENERATION_SIZE = 64


@dataclass(frozen=True)
class UniformSampling(Algorithm):
    """Samples the search space at random, after any initial solutions."""

    def start(self, context: Context) -> SearchStrategy:
        return UniformSamplingStrategy(context)


class UniformSamplingStrategy(SearchStrategy):
    def __init__(self, context: Context) -> None:
        self._space = context.problem.space
        self._initial = context.initial
        self._has_started = context.inherited is not None

    def propose_solutions(self, count: int | None, seed: int) -> Batch:
        solutions = self._space.sample_solutions(count or GENERATION_SIZE, seed)
        if self._has_started or self._initial is None:
            return solutions
        return self._space.validate_batch([*self._initial, *solutions][:count])

    def observe_scores(self, solutions: Batch, scores: Scores, seed: int, *, is_generation: bool) -> None:
        self._has_started = True

    def get_state(self) -> dict[str, bool]:
        return {"has_started": self._has_started}

    def set_state(self, state: dict[str, bool]) -> None:
        self._has_started = state["has_started"]
