"""When a run last made progress."""

import math
from typing import Any, NamedTuple

from coinac.core.result import ProgressCounters

MIN_ARCHIVE_GROWTH = 1.02  # by which equally good solutions must add up to count as an improvement


class LastImprovement(NamedTuple):
    """The latest progress that was more than negligible.

    Attributes:
        stagnation_counter: The generations or evaluations by then, whichever the strategy's limit counts.
    """

    stagnation_counter: int = 0
    cost: float = math.inf
    archive_size: int = 0


class ProgressTracker:
    """`last_found` serves the user's `patience`, and `last_improvement` the default stagnation limit."""

    def __init__(self) -> None:
        self.last_found = ProgressCounters(0, 0, 0.0)
        self.last_improvement = LastImprovement()

    def record_find(self, counters: ProgressCounters) -> None:
        self.last_found = counters

    def record_improvement(self, candidate: LastImprovement, min_relative_improvement: float) -> None:
        """Record `candidate` unless it is negligible. Its cost is inf where there is no single best."""
        last = self.last_improvement
        min_improvement = min_relative_improvement * abs(candidate.cost)
        is_better = candidate.cost == math.inf or last.cost - candidate.cost > min_improvement
        has_grown = candidate.archive_size >= MIN_ARCHIVE_GROWTH * last.archive_size
        if is_better or (has_grown and not min_relative_improvement):
            self.last_improvement = candidate

    def get_state(self) -> dict[str, Any]:
        return {"last_found": self.last_found, "last_advance": self.last_improvement}

    def set_state(self, state: dict[str, Any]) -> None:
        self.last_found = ProgressCounters(*state["last_found"])
        self.last_improvement = LastImprovement(*state["last_advance"])
