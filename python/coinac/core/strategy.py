"""The contract of a strategy, which holds the state of one run of an algorithm."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from coinac.core.archive.base import Archive
from coinac.core.batch import EvaluatedBatch
from coinac.core.population import Population
from coinac.core.problem import Problem
from coinac.core.scores import Scores
from coinac.core.selection import argsort_costs
from coinac.core.types import Batch
from coinac.runtime.thread_pool import ThreadPool

# Literal keys, each with a number, an array, a part's own state, or at most one `Population`.
type State = dict[str, Any]


@dataclass(frozen=True)
class Context:
    """What a strategy works with.

    Attributes:
        initial: The user's solutions to start from.
        inherited: The best solutions of an earlier strategy in this run, best first. They replace `initial`.
    """

    problem: Problem
    thread_pool: ThreadPool
    archive: Archive
    initial: Batch | None
    inherited: Batch | None = None


@dataclass(slots=True)
class Budget:
    """The most that the next step may spend."""

    evaluations: float
    generations: float


class SearchStrategy(ABC):
    """One run of an algorithm.

    It either proposes solutions and observes their scores, or evaluates inside a kernel with `run_kernel_step`. All
    its randomness comes from `seed` arguments, so a checkpoint needs no random state.

    Attributes:
        state_name: Identifies the strategy in checkpoints; by default, the name of its class.
        revision: Must rise whenever the keys of `get_state`, or the generation that follows from them, change.
        accepts_any_batch: It can propose any count of solutions, and observe any solutions in any order.
        runs_several_generations: `run_kernel_step` can use more than one of `Budget.generations`.
        stagnation_limit: Generations without progress, after which a run with no budget ends.
        infeasible_stagnation_limit: The least such limit while no feasible solution has been found.
        counts_stagnation_in_evaluations: The limits are in evaluations, since generations vary in size.
        min_relative_improvement: By which gains must add up to count as progress for those limits.
        max_generations: Replaces those limits, where a paper fixes the length of a run.
        is_published: It must run exactly as published, so no solution is repeated to detect noise.
        is_exhausted: It has observed every solution.
        has_converged: By a criterion of its own, a run with no budget should end.
    """

    state_name = ""
    revision = 1
    accepts_any_batch = True
    runs_several_generations = False
    stagnation_limit: float = 100
    infeasible_stagnation_limit: float = 0
    counts_stagnation_in_evaluations = False
    min_relative_improvement = 0.0
    max_generations: int | None = None
    is_published = False
    is_exhausted = False
    has_converged = False

    @property
    def model(self) -> Any:
        """A copy of what has been learnt, for users to inspect."""
        return None

    @abstractmethod
    def propose_solutions(self, count: int | None, seed: int) -> Batch:
        """Return solutions to evaluate.

        Args:
            count: None asks for the next generation. That must leave `get_state` unchanged, so that an unfinished
                generation can be proposed again after a resume. A number asks for so many new solutions while earlier
                ones may still be pending, and may change the state.
            seed: Of all random numbers drawn in this call.
        """

    @abstractmethod
    def observe_scores(self, solutions: Batch, scores: Scores, seed: int, *, is_generation: bool) -> None:
        """Learn from evaluated solutions.

        Args:
            seed: Of all random numbers drawn in this call. For a generation, it is the one that proposed it.
            is_generation: `solutions` is the whole batch last returned for the next generation, in its order.
                Otherwise they are any solutions, whether or not they were proposed.
        """

    def run_kernel_step(self, seed: int, budget: Budget) -> EvaluatedBatch | None:
        """Return the next generation as a kernel evaluated it within `budget`, or None to have it proposed."""
        return None

    def get_partial_result(self) -> EvaluatedBatch | None:
        """Return what a `run_kernel_step` that is still running has found, for a checkpoint."""
        return None

    def count_ties(self, best_solution: Any, cost: float) -> int:
        """Return how many solutions tie with the best, if the strategy knows of more than the archive holds."""
        return 0

    def as_black_box(self, context: Context) -> SearchStrategy:
        """Return the strategy to go on with when values are told, so that the problem's own data must not be used."""
        return self

    def set_in_flight_count(self, count: int) -> None:  # noqa: B027 - most strategies have no use for it
        """Note how many solutions are pending at a time."""

    def get_state(self) -> State:
        """Return all that a resumed run needs."""
        return {}

    def set_state(self, state: State) -> None:  # noqa: B027 - a strategy may have no state
        """Restore what `get_state` returned.

        Each array has the dtype, and all axes but the first, of the one that a new strategy returns.

        Raises:
            ValueError: If the state is otherwise invalid. Kernels trust it, so whatever they index by must be checked.
        """

    def get_ranked_population(self) -> list[Any]:
        """Return the solutions that the strategy works from, best first."""
        for part in self.get_state().values():
            if isinstance(part, Population) and len(part):
                return list(part.solutions[argsort_costs(part.costs)])
        return []


def restore_array(state: State, key: str, current: Any) -> Any:
    """Return `state[key]`, for an array that never changes its length, so must have the shape of `current`."""
    if state[key].shape != current.shape:
        raise ValueError(f"{key} must have the shape {current.shape}, got {state[key].shape}")
    return state[key]
