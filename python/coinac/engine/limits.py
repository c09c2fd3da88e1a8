"""The stopping keywords of `solve`, and the criteria that they stand for."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

from coinac.core.problem import Problem
from coinac.core.types import Value
from coinac.core.values import to_exact_number
from coinac.engine import stopping
from coinac.engine.state import SearchState
from coinac.runtime.validation import validate_float, validate_integer

TARGET_STAGNATION_FACTOR = 10  # a target says that better solutions exist, so the default limit is longer
# Given `max_evaluations`, the larger of these is the default `max_violation_calls`.
MIN_DEFAULT_VIOLATION_CALLS = 10**6
VIOLATION_CALLS_PER_EVALUATION = 100


@dataclass(frozen=True, kw_only=True)
class Limits:
    """The limits of a run or of one phase, with inf for those that were not given.

    Attributes:
        generations, evaluations, seconds, violation_calls: The budgets, which the phases of a run divide.
        stagnation_criteria: Those that the user gave. They replace the default, and end the search for the best only.
        target: A value that ends the search for the best.
        stagnation_factor: If given, the strategy's own stagnation limit applies even with a budget, times this.
        stops_at_optimum: Whether reaching a known optimum ends the run.
    """

    generations: float = math.inf
    evaluations: float = math.inf
    seconds: float = math.inf
    violation_calls: float = math.inf
    stagnation_criteria: tuple[stopping.StoppingCriterion, ...] = ()
    target: Value | None = None
    stagnation_factor: float | None = None
    stops_at_optimum: bool = True

    @classmethod
    def from_keywords(
        cls,
        problem: Problem,
        *,
        max_generations: Any,
        max_evaluations: Any,
        max_seconds: Any,
        max_violation_calls: Any,
        patience: Any,
        target: Any,
    ) -> Self:
        """Return the limits for the stopping keywords of `solve`, or raise `TypeError` or `ValueError`."""
        if target is not None and problem.objective_count > 1:
            raise ValueError(
                f"target={target} requires a single objective, but the problem has {problem.objective_count}"
            )
        if target is not None and not isinstance(target, int):  # which may be too large for a float
            validate_float("target", target, -math.inf, ends="()")
        evaluations = _validate_count("max_evaluations", max_evaluations)
        violation_calls = _validate_count("max_violation_calls", max_violation_calls)
        if max_violation_calls is None:
            violation_calls = max(MIN_DEFAULT_VIOLATION_CALLS, VIOLATION_CALLS_PER_EVALUATION * evaluations)
        stagnation_criteria: list[stopping.StoppingCriterion] = []
        if patience is not None:
            stagnation_criteria.append(stopping.Stagnation(validate_integer("patience", patience, 1)))
        return cls(
            generations=_validate_count("max_generations", max_generations),
            evaluations=evaluations,
            seconds=math.inf if max_seconds is None else validate_float("max_seconds", max_seconds, 0, ends="(]"),
            violation_calls=violation_calls if problem.has_constraints else math.inf,
            stagnation_criteria=tuple(stagnation_criteria),
            target=None if target is None else to_exact_number(target),
        )

    @property
    def uses_default_termination(self) -> bool:
        """Whether the user gave no budget and no stagnation criterion. A `target` alone may never be reached."""
        has_budget = min(self.generations, self.evaluations, self.seconds, self.violation_calls) < math.inf
        return not (has_budget or self.stagnation_criteria)

    def halve_counts(self) -> Self:
        """Return the limits with half of each budget but `seconds`."""

        def halve_count(count: float) -> float:
            return math.ceil(count / 2) if count < math.inf else count

        return replace(
            self,
            generations=halve_count(self.generations),
            evaluations=halve_count(self.evaluations),
            violation_calls=halve_count(self.violation_calls),
        )

    def reserve_evaluations(self, count: int) -> Self:
        """Return the limits less `count` evaluations, each with a call of `violation`."""
        return replace(self, evaluations=self.evaluations - count, violation_calls=self.violation_calls - count)

    def keep_budgets(self) -> Self:
        """Return the limits without the criteria that concern the best value."""
        return replace(self, stagnation_criteria=(), target=None, stops_at_optimum=False)

    def build_criteria(self, state: SearchState) -> stopping.StoppingCriteria:
        """Return the criteria that apply to the state's current strategy, in their order of precedence."""
        published_length = state.strategy.max_generations
        generations = (published_length or math.inf) if self.uses_default_termination else self.generations
        criteria: list[stopping.StoppingCriterion] = []
        if self.stops_at_optimum and state.problem.optimum is not None:
            criteria.append(stopping.KnownOptimum())
        if self.target is not None:
            criteria.append(stopping.Target(self.target))
        criteria.append(stopping.Exhaustion())
        if self.evaluations < math.inf:
            criteria.append(stopping.MaxEvaluations(self.evaluations))
        if self.violation_calls < math.inf:
            criteria.append(stopping.MaxViolationCalls(self.violation_calls))
        if generations < math.inf:
            criteria.append(stopping.MaxGenerations(generations))
        criteria += self.stagnation_criteria
        if (self.uses_default_termination or self.stagnation_factor) and not published_length:
            target_factor = 1 if self.target is None else TARGET_STAGNATION_FACTOR
            criteria.append(stopping.DefaultStagnation((self.stagnation_factor or 1) * target_factor))
        if self.uses_default_termination:
            criteria.append(stopping.Convergence())
        if self.seconds < math.inf:
            criteria.append(stopping.MaxSeconds(self.seconds))
        return stopping.StoppingCriteria(criteria)


def _validate_count(name: str, value: Any) -> float:
    return math.inf if value is None else validate_integer(name, value, 1)
