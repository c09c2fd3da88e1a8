"""The contract of a problem: a search space, the values of its solutions, and the components that suit it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from coinac.core.space import SearchSpace
from coinac.core.tolerance import Tolerance
from coinac.core.types import Batch, Directions, Value
from coinac.core.values import get_objective_signs, to_exact_number
from coinac.runtime.thread_pool import ThreadPool
from coinac.runtime.types import Floats
lazy from coinac.core.presenter import Presenter

if TYPE_CHECKING:
    from coinac.core.algorithm import Algorithm
    from coinac.core.diversification import DiversificationStrategy
    from coinac.core.proof import Prover


@dataclass(frozen=True)
class UserFunction:
    """A user's objective or constraint. Only the evaluator calls it.

    Attributes:
        name: "objective" or "violation", for messages.
        is_vectorized: It takes a whole batch as an array.
    """

    function: Callable[..., Any]
    name: str
    is_vectorized: bool = False


class Problem[Solution = Any](ABC):
    """A search space and the values of its solutions. `problem(solution)` returns one value.

    A built-in problem implements `compute_values`. A user-defined one has `objective` and `violation` instead.

    Attributes:
        maximize: One direction, or a tuple of them for several objectives.
        tolerance: Within which values tie.
        optimum: The best value, if it is known. Reaching it ends a run, and no strategy may read it.
        key: The user's equivalence key. Solutions with equal keys count as one in the result.
        noisy: What the user declared; None leaves it to the search to detect.
        cache: A `ValueCache`, if the user asked for one.
        has_constraints: Whether `compute_violations` can be above 0.
        tie_break_weights: For a lexicographic objective, the weights that make each of `compute_tie_breakers` small
            beside a change in the criterion before it.
    """

    objective: UserFunction | None = None
    violation: UserFunction | None = None
    key: Callable[[Any], Hashable] | None = None
    noisy: bool | None = None
    cache: Any = None
    optimum: int | None = None
    has_constraints = False
    tie_break_weights: tuple[float, ...] = ()

    def __init__(self, space: SearchSpace[Solution], maximize: Directions = False) -> None:
        self.space = space
        self.n = space.n
        self.maximize = maximize
        self.objective_count = len(maximize) if isinstance(maximize, tuple) else 1
        self.tolerance = Tolerance.from_sum(space.n)

    def __call__(self, solution: Any) -> Value:
        batch = self.space.validate_batch([solution])
        thread_pool = ThreadPool(1)
        if self.has_constraints and self.compute_violations(batch, thread_pool)[0]:
            return to_exact_number(get_objective_signs(self.maximize) * math.inf)
        return to_exact_number(self.compute_values(batch, thread_pool)[0])

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.n})"

    @property
    def names(self) -> tuple[str, ...] | None:
        """What the items are called, if they have names."""
        return self.space.names

    @property
    def labels(self) -> tuple[str, ...]:
        """What each objective is called in figures and files."""
        if self.objective_count == 1:
            return ("value",)
        return tuple(f"value {index + 1}" for index in range(self.objective_count))

    @abstractmethod
    def compute_values(self, batch: Batch, thread_pool: ThreadPool) -> list[Value]:
        """Return the value of each solution, without the cache."""

    def compute_violations(self, batch: Batch, thread_pool: ThreadPool) -> Floats:
        """Return how far each solution is from satisfying the constraints."""
        return np.zeros(len(batch))

    def compute_tie_breakers(self, batch: Batch) -> Floats:
        """Return a row for each solution: the criteria, all minimised, that break ties in its value."""
        return np.empty((len(batch), 0))

    def add_tie_breakers(self, batch: Batch, costs: Floats) -> Floats:
        """Return `costs` plus the weighted tie-breaking criteria, so that one number ranks the solutions."""
        if not self.tie_break_weights:
            return costs
        weighted_costs: Floats = costs + (self.compute_tie_breakers(batch) * self.tie_break_weights).sum(axis=1)
        return weighted_costs

    def compute_equivalence_keys(self, batch: Batch) -> Sequence[Hashable]:
        """Return a key for each solution. Solutions with equal keys count as one in the result."""
        if self.key is None:
            return self.space.get_archive_keys(batch)
        keys = list(map(self.key, self.space.decode_solutions(batch)))
        try:
            hash(tuple(keys))
        except TypeError as error:
            raise TypeError(f"`key` must return a hashable value, such as a tuple or a frozenset ({error})") from None
        return keys

    def find_infeasibility_reason(self) -> str | None:
        """Return why no solution can be feasible, if that is evident without a search."""
        return None

    def explain_violation(self, solution: Solution) -> str | None:
        """Return which of a built-in problem's constraints `solution` violates."""
        return None

    def get_fingerprint_parts(self) -> list[Any]:
        """Return the settings and arrays that define this problem, for a checkpoint to recognise it by."""
        parts: list[Any] = [self.n, self.maximize]
        if self.has_constraints:
            parts.append("violation")
        if self.key is not None:
            parts.append("key")
        return [*parts, *self.space.get_fingerprint_parts()]

    def get_format_2_fingerprint_parts(self) -> list[Any]:
        """Return the parts that a problem with the same arguments has in checkpoint formats 1 and 2."""
        return self.get_fingerprint_parts()

    @abstractmethod
    def create_default_algorithm(self, *, has_initial: bool) -> Algorithm:
        """Return the algorithm that runs when none is named. `has_initial`: it must start from given solutions."""

    def create_presenter(self) -> Presenter:
        """Return what supplies this problem's text, JSON, tables and figures."""
        return Presenter(self)

    def create_prover(self) -> Prover | None:
        """Return what serves `prove=True`, or None if every solution is to be evaluated."""
        return None

    def get_diversification_type(self) -> type[DiversificationStrategy] | None:
        """Return the strategy that searches for `alternatives`, or None for the general one.

        Raises:
            ValueError: If the problem is too large for that.
        """
        return None


def validate_problem(problem: object) -> None:
    if not isinstance(problem, Problem):
        raise TypeError(f"expected a problem, such as TSP or PermutationProblem, not {problem!r}")
