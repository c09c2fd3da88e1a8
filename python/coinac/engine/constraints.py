"""The count of constraint checks, and the least violating solution."""

from typing import Any

from coinac.core.archive.base import ArchiveEntry
from coinac.core.batch import EvaluatedBatch
from coinac.core.space import SearchSpace


class ConstraintTracker:
    """Tracks the recorded batches.

    Attributes:
        call_count: Of the constraint function.
        least_violating: With its violation as its value.
    """

    def __init__(self, space: SearchSpace) -> None:
        self._space = space
        self.call_count = 0
        self.least_violating: ArchiveEntry | None = None

    def record_calls(self, count: int) -> None:
        self.call_count += count

    def update_least_violation(self, batch: EvaluatedBatch) -> bool:
        """Return whether `batch` has a lower violation than any before."""
        previous = self.least_violating
        self.least_violating = self.find_least_violating(batch)
        return self.least_violating is not previous

    def find_least_violating(self, batch: EvaluatedBatch | None) -> ArchiveEntry | None:
        """Return the least violating solution so far, including those of `batch`."""
        if batch is None or not batch.violations:
            return self.least_violating
        row, violation = min(batch.violations.items(), key=lambda item: item[1])
        if self.least_violating is not None and self.least_violating.value <= violation:
            return self.least_violating
        return ArchiveEntry(self._space.decode_solutions(batch.solutions[[row]])[0], violation)

    def get_state(self) -> tuple[dict[str, Any], list[Any]]:
        entry = self.least_violating
        state = {"violation_calls": self.call_count, "least_violation": entry and entry.value}
        return state, [entry.solution] if entry else []

    def set_state(self, state: dict[str, Any], solutions: list[Any]) -> None:
        self.call_count = int(state["violation_calls"])
        if solutions:
            self.least_violating = ArchiveEntry(solutions[0], float(state["least_violation"]))
