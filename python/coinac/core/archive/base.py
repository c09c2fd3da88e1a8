"""What all archives share."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple, Self

from coinac.core.problem import Problem
from coinac.core.tolerance import ULP
from coinac.core.types import Batch, Value
from coinac.runtime.types import Floats

DEFAULT_CAPACITY = 10_000
DEFAULT_MAX_BYTES = 256 * 2**20


class ArchiveEntry(NamedTuple):
    solution: Any
    value: Value


class Archive(ABC):
    """A bounded set of solutions. Subclasses decide which belong.

    Attributes:
        entries: By equivalence key.
        settings: `max_solutions` and any `within`, as the user gave them.
        tolerance: The problem's, widened for `value_epsilon`, that of the coarsest dtype that a value has come in.
    """

    within = 0.0

    def __init__(self, problem: Problem, max_solutions: int | None) -> None:
        self.problem = problem
        self.entries: dict[Hashable, ArchiveEntry] = {}
        self.settings: dict[str, Any] = {"max_solutions": max_solutions}
        self.tolerance = problem.tolerance
        self.value_epsilon = ULP
        self.capacity = max_solutions or DEFAULT_CAPACITY

    def __len__(self) -> int:
        return len(self.entries)

    def __copy__(self) -> Self:
        duplicate = object.__new__(type(self))
        vars(duplicate).update(vars(self), entries=dict(self.entries))
        return duplicate

    @property
    def is_full(self) -> bool:
        return len(self.entries) >= self.capacity

    @property
    @abstractmethod
    def best_values(self) -> Value:
        """The best value so far, for each objective; NaN while there is none."""

    @abstractmethod
    def add_solutions(self, batch: Batch, values: Sequence[Value], costs: Floats) -> bool:
        """Store the solutions that belong. Return whether one was better, or was new while there was room."""

    @abstractmethod
    def get_ranked_entries(self) -> list[ArchiveEntry]:
        """Return the entries, best first."""

    def get_best_entries(self) -> list[ArchiveEntry]:
        """Return the entries that no other is better than, best first."""
        return self.get_ranked_entries()

    def restore_solutions(self, batch: Batch, values: Sequence[Value], costs: Floats) -> None:
        """Fill an empty archive with the entries of a saved one."""
        self.add_solutions(batch, values, costs)

    def widen_tolerance(self, epsilon: float) -> None:
        """Let values tie that differ only by rounding in a dtype with the machine epsilon `epsilon`."""
        if epsilon > self.value_epsilon:
            self.value_epsilon = epsilon
            self.tolerance = self.tolerance.widen_for_values(epsilon, self.problem.n)

    def allow_cancellation(self, resolution: float) -> None:
        """Let values tie that are what rounding leaves when terms with this `resolution` cancel."""
        self.tolerance = self.tolerance.widen_for_cancellation(resolution, self.problem.n)

    def _store_entry(self, key: Hashable, solution: Any, value: Value) -> None:
        if self.settings["max_solutions"] is None:
            solution_bytes = max(1, self.problem.space.get_solution_bytes(solution))
            self.capacity = max(1, min(self.capacity, DEFAULT_MAX_BYTES // solution_bytes))
        self.entries[key] = ArchiveEntry(copy.copy(solution), value)  # a view would keep its whole batch alive
