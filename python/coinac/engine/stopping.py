"""When a run ends. Each criterion is a class that reads the search state, and holds no state of its own."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass

from coinac.core.types import Value
from coinac.core.values import get_objective_signs
from coinac.engine.state import SearchState

# `DefaultStagnation` ends a run at `last + max(limit, last)`, where `last` is the counter at the last improvement,
# since late improvements are rare. That is capped at 4 * limit; past the cap, the end is `last + 0.25 * limit`.
STAGNATION_CAP_FACTOR = 4
STAGNATION_FACTOR_PAST_CAP = 0.25


class StoppingCriterion(ABC):
    """A condition that ends a run. It is checked between steps.

    Attributes:
        reason: The result's `stop_reason`.
        is_budget: It is also checked while a generation is partial. The loop passes the budgets of evaluations,
            violation calls and seconds into each step, which is how they cut one short.
        requires_confirmation: The best solution is checked for noise before the run ends, since luck could meet it.
        allows_final_race: Under noise, a final race follows.
    """

    reason: str
    is_budget = False
    requires_confirmation = True
    allows_final_race = True

    @abstractmethod
    def should_stop(self, state: SearchState) -> bool: ...

    def count_remaining_generations(self, state: SearchState) -> float:
        """Return how many generations a kernel may run without this being checked, if none brings progress."""
        return math.inf

    def estimate_completed_fraction(self, state: SearchState) -> float:
        """Return the fraction of the run that has passed, if nothing more is found."""
        return 0.0


class KnownOptimum(StoppingCriterion):
    reason = "optimum"
    requires_confirmation = False

    def should_stop(self, state: SearchState) -> bool:
        return bool(state.best_value == state.problem.optimum)


@dataclass
class Target(StoppingCriterion):
    value: Value
    reason = "target"
    allows_final_race = False

    def should_stop(self, state: SearchState) -> bool:
        best_value = state.best_value
        shortfall = get_objective_signs(state.problem.maximize) * (best_value - self.value)
        return bool(shortfall <= state.archive.tolerance.get_margin(best_value))


class Exhaustion(StoppingCriterion):
    reason = "exhausted"
    requires_confirmation = False  # the final check has been made

    def should_stop(self, state: SearchState) -> bool:
        return state.is_exhausted


@dataclass
class MaxEvaluations(StoppingCriterion):
    limit: float
    reason = "max_evaluations"
    is_budget = True
    requires_confirmation = False

    def should_stop(self, state: SearchState) -> bool:
        return state.evaluations >= self.limit

    def estimate_completed_fraction(self, state: SearchState) -> float:
        return state.evaluations / self.limit


@dataclass
class MaxViolationCalls(StoppingCriterion):
    limit: float
    reason = "max_violation_calls"
    is_budget = True
    requires_confirmation = False
    allows_final_race = False

    def should_stop(self, state: SearchState) -> bool:
        return state.violation_calls >= self.limit


@dataclass
class MaxSeconds(StoppingCriterion):
    limit: float
    reason = "max_seconds"
    is_budget = True
    requires_confirmation = False
    allows_final_race = False

    def should_stop(self, state: SearchState) -> bool:
        return state.generations > 0 and state.stopwatch.elapsed >= self.limit

    def estimate_completed_fraction(self, state: SearchState) -> float:
        return state.stopwatch.elapsed / self.limit


class GenerationCriterion(StoppingCriterion):
    """Ends a run at a generation that may move as the run goes on."""

    @abstractmethod
    def get_last_generation(self, state: SearchState) -> float: ...

    def should_stop(self, state: SearchState) -> bool:
        return state.recorded_generations >= self.get_last_generation(state)

    def count_remaining_generations(self, state: SearchState) -> float:
        return self.get_last_generation(state) - state.recorded_generations

    def estimate_completed_fraction(self, state: SearchState) -> float:
        return state.recorded_generations / self.get_last_generation(state)


@dataclass
class MaxGenerations(GenerationCriterion):
    limit: float
    reason = "max_generations"
    is_budget = True
    requires_confirmation = False

    def get_last_generation(self, state: SearchState) -> float:
        return self.limit


@dataclass
class Stagnation(GenerationCriterion):
    """The user's `patience`: `limit` generations with nothing better or new."""

    limit: float
    reason = "patience"

    def get_last_generation(self, state: SearchState) -> float:
        return state.progress.last_found.generation + self.limit


@dataclass
class DefaultStagnation(StoppingCriterion):
    """The strategy's own stagnation limit, multiplied by `factor`."""

    factor: float = 1
    reason = "patience"

    def should_stop(self, state: SearchState) -> bool:
        return state.stagnation_counter >= self._compute_end(state)

    def count_remaining_generations(self, state: SearchState) -> float:
        return self._compute_end(state) - state.stagnation_counter

    def estimate_completed_fraction(self, state: SearchState) -> float:
        counter = state.stagnation_counter
        if state.strategy.counts_stagnation_in_evaluations:
            counter = max(counter, state.evaluations)
        return counter / self._compute_end(state)

    def _compute_end(self, state: SearchState) -> float:
        limit = state.strategy.stagnation_limit * self.factor
        if not state.archive:
            limit = max(limit, state.strategy.infeasible_stagnation_limit)
        last = state.progress.last_improvement.stagnation_counter
        capped_end = min(last + max(limit, last), STAGNATION_CAP_FACTOR * limit)
        end = max(capped_end, last + limit * STAGNATION_FACTOR_PAST_CAP)
        return math.ceil(end) if end < math.inf else end


class Convergence(StoppingCriterion):
    """The strategy reports that its model has converged."""

    reason = "patience"

    def should_stop(self, state: SearchState) -> bool:
        return state.strategy.has_converged


class StoppingCriteria:
    """Several criteria. If more than one is met, the first counts."""

    def __init__(self, criteria: Iterable[StoppingCriterion]) -> None:
        self._criteria = list(criteria)
        self._budgets = [criterion for criterion in self._criteria if criterion.is_budget]

    def find_met_criterion(self, state: SearchState) -> StoppingCriterion | None:
        # A run that was resumed in the middle of a generation finishes it, so that it ends as an unbroken run would.
        if state.partial_batch is not None and not any(budget.should_stop(state) for budget in self._budgets):
            return None
        for criterion in self._criteria:
            if criterion.should_stop(state):
                return criterion
        return None

    def count_remaining_generations(self, state: SearchState) -> float:
        remaining = math.inf
        for criterion in self._criteria:
            remaining = min(remaining, criterion.count_remaining_generations(state))
        return remaining

    def estimate_completed_fraction(self, state: SearchState) -> float:
        return min(1.0, max(criterion.estimate_completed_fraction(state) for criterion in self._criteria))
