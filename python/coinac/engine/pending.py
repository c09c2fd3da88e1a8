"""The solutions that have been handed out, and whose values have not come back."""

from collections.abc import Collection
from typing import Any

from coinac.core.batch import take_rows
from coinac.core.space import SearchSpace
from coinac.core.types import Batch

MAX_REMEMBERED = 100_000


class PendingEvaluations:
    """What a run that is driven by ask and tell, or by `in_flight`, is waiting for.

    Attributes:
        last_batch: What `tell` refers to if it is given no solutions.
        issued_at: By solution hash, the run's evaluation count when the solution was handed out.
    """

    def __init__(self, space: SearchSpace) -> None:
        self._space = space
        self.last_batch: Batch | None = None
        self.issued_at: dict[int, int] = {}
        self._proposal_count = 0

    def draw_proposal_number(self) -> int:
        """Return a number that no earlier proposal of this run has had."""
        self._proposal_count += 1
        return self._proposal_count

    def set_last_batch(self, solutions: Batch | None) -> None:
        self.last_batch = solutions

    def add_solutions(self, solutions: Batch, evaluations: int) -> None:
        self.issued_at.update(dict.fromkeys(self._space.hash_solutions(solutions), evaluations))
        if len(self.issued_at) > 2 * MAX_REMEMBERED:
            self.issued_at = dict(list(self.issued_at.items())[-MAX_REMEMBERED:])

    def remove_solutions(self, hashes: Collection[int]) -> None:
        for solution_hash in hashes:
            self.issued_at.pop(solution_hash, None)
        if self.last_batch is not None:
            batch_hashes = self._space.hash_solutions(self.last_batch)
            rows = [row for row, solution_hash in enumerate(batch_hashes) if solution_hash not in hashes]
            self.last_batch = take_rows(self.last_batch, rows) if rows else None

    def get_state(self) -> tuple[dict[str, Any], list[Any]]:
        state = {"outstanding": list(self.issued_at.items()), "proposals": self._proposal_count}
        return state, [] if self.last_batch is None else list(self.last_batch)

    def set_state(self, state: dict[str, Any], solutions: list[Any]) -> None:
        self.issued_at = dict(state["outstanding"])
        self._proposal_count = int(state["proposals"])
        self.last_batch = self._space.validate_batch(solutions) if solutions else None
