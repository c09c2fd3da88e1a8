"""A batch of solutions on its way from a strategy, through the evaluator, to the search state."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Self

from coinac.core.tolerance import ULP
from coinac.core.types import Batch, Directions, Value
from coinac.core.values import convert_to_costs, is_rankable
from coinac.runtime.types import Floats


class ValueSource(Enum):
    """Where a batch's values come from."""

    SEARCH = auto()  # the problem's objective, or a kernel
    TELL = auto()
    ENUMERATION = auto()  # the user's objective, in a proof
    PROOF = auto()  # a built-in problem, in a proof; these count as no evaluations


@dataclass(slots=True)
class EvaluatedBatch:
    """Solutions, with the values that are known so far: `values[i]` is that of `solutions[rows[i]]`.

    Attributes:
        search_evaluations: Spent by local search in finding the solutions, beyond the one for each value.
        violations: By row. A violating solution has NaN as its value, which counts as no evaluation.
        feasible_rows: The rows that have passed the constraint check.
        repeat_count: How many of the first rows are earlier solutions, which are evaluated again.
        generation: The other rows as the strategy made them, if they are one whole generation.
        value_epsilon: The machine epsilon of the coarsest dtype that a value came in.
        is_truncated: Local search had less than its usual budget.
        is_cancelled: The deadline or a signal stopped local search.
        has_lost_rows: It was restored without its unevaluated rows, which were not all repeats.
        skipped_means: The mean costs of earlier generations of this size, which a kernel ran without progress.
    """

    solutions: Batch
    rows: Sequence[int] = ()
    values: list[Value] = field(default_factory=list)
    search_evaluations: int = 0
    violations: dict[int, float] = field(default_factory=dict)
    feasible_rows: set[int] = field(default_factory=set)
    repeat_count: int = 0
    generation: Batch | None = None
    source: ValueSource = ValueSource.SEARCH
    value_epsilon: float = ULP
    is_truncated: bool = False
    is_cancelled: bool = False
    has_lost_rows: bool = False
    skipped_means: Floats | None = None

    @classmethod
    def from_values(
        cls, solutions: Batch, values: list[Value], evaluations: int, violations: dict[int, float] | None = None
    ) -> Self:
        """Return a complete batch that took `evaluations` in all to find."""
        violations = violations or {}
        search_evaluations = evaluations - len(values) + len(violations)
        return cls(solutions, range(len(values)), values, search_evaluations, violations)

    @property
    def evaluations(self) -> int:
        return self.search_evaluations + len(self.values) - len(self.violations)

    @property
    def violation_calls(self) -> int:
        return len(self.violations) + len(self.feasible_rows)

    @property
    def is_complete(self) -> bool:
        return len(self.values) == len(self.solutions)

    @property
    def counts_as_generation(self) -> bool:
        """Whether it has any values, and is not only repeats."""
        return bool(self.values) and (self.has_lost_rows or self.repeat_count < len(self.solutions))

    @property
    def is_provisional(self) -> bool:
        """Whether it stands in for a generation of local search that is yet to be run in full."""
        return self.is_truncated or self.is_cancelled

    def record_values(self, rows: Sequence[int], values: list[Value]) -> None:
        # No signal handler runs between two plain statements, so `rows` and `values` stay the same length.
        if not self.values:
            self.rows = rows
            self.values = values
            return
        known_rows = self.rows if isinstance(self.rows, list) else list(self.rows)
        self.rows = known_rows
        known_rows[len(known_rows) :] = rows
        self.values += values

    def record_violations(self, rows: Sequence[int], violations: list[float]) -> None:
        violation_by_row = {row: amount for row, amount in zip(rows, violations, strict=True) if amount}
        self.record_values(list(violation_by_row), [math.nan] * len(violation_by_row))
        self.violations |= violation_by_row
        self.feasible_rows.update(set(rows) - violation_by_row.keys())

    def merge_results(self, rows: Sequence[int], other: EvaluatedBatch) -> None:
        """Take the results of the complete batch `other`, whose solutions are those of `rows` here."""
        self.violations |= {rows[row]: amount for row, amount in other.violations.items()}
        self.source = other.source
        self.value_epsilon = max(self.value_epsilon, other.value_epsilon)
        self.record_values(rows, other.values)

    def get_unevaluated_rows(self) -> Sequence[int]:
        all_rows = range(len(self.solutions))
        return sorted(set(all_rows).difference(self.rows)) if self.rows else all_rows

    def get_violating_indices(self) -> list[int]:
        """Return the index in `get_evaluated` of each row in `violations`."""
        rows = sorted(self.rows) if self.violations else []
        return [bisect_left(rows, row) for row in self.violations]

    def count_evaluated_repeats(self) -> int:
        return sum(row < self.repeat_count for row in self.rows) if self.repeat_count else 0

    def get_evaluated(self) -> tuple[Batch, list[Value]]:
        """Return the solutions that have values, in the order of the batch, and those values."""
        if isinstance(self.rows, range):
            return take_rows(self.solutions, self.rows), self.values
        indices = sorted(range(len(self.rows)), key=self.rows.__getitem__)
        rows = [self.rows[index] for index in indices]
        return take_rows(self.solutions, rows), [self.values[index] for index in indices]

    def get_results(self, maximize: Directions) -> tuple[Batch, list[Value], Floats]:
        """Return what `get_evaluated` does, and the costs.

        Raises:
            TypeError, ValueError: If a value cannot be ranked. It is then removed, so that the run can go on.
        """
        solutions, values = self.get_evaluated()
        try:
            return solutions, values, convert_to_costs(values, maximize)
        except TypeError, ValueError:
            indices = [index for index, value in enumerate(self.values) if is_rankable(value, maximize)]
            self.rows = [self.rows[index] for index in indices]
            self.values = [self.values[index] for index in indices]
            raise


def take_rows(batch: Batch, rows: Sequence[int]) -> Batch:
    """Return some rows of `batch`. They must be distinct and ascending."""
    selected: Batch = batch if len(rows) == len(batch) else batch[list(rows)]
    return selected
