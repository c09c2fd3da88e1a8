"""What a run has established about its best value, and the contract of what establishes it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Protocol

from coinac.core.archive.base import Archive
from coinac.core.types import Batch, Value
from coinac.runtime.thread_pool import ThreadPool


@dataclass
class ProofStatus:
    """What is known beyond the archive.

    Attributes:
        bound: No solution is better than this value.
        is_optimal: The best value is the optimum.
        is_complete: `tie_count` is the number of all the optimal solutions.
        tie_count: How many solutions are known to have `tied_value`.
        progress: The fraction of the solutions that an enumeration has evaluated.
        is_enumerated: It has evaluated them all. That proves nothing if the values did not reproduce.
    """

    bound: Value | None = None
    is_optimal: bool = False
    is_complete: bool = False
    tie_count: int = 0
    tied_value: Value | None = None
    progress: float = 0.0
    is_enumerated: bool = False

    def record_progress(self, fraction: float) -> None:
        self.progress += fraction

    def mark_enumerated(self) -> None:
        self.is_enumerated = True

    def raise_bound(self, bound: Value) -> None:
        """Record a lower bound on a value that is minimised."""
        if self.bound is None or bound > self.bound:
            self.bound = bound

    def record_tie_count(self, value: Value, count: int) -> None:
        self.tied_value = value
        self.tie_count = count

    def mark_optimal(self, value: Value, optimum_count: int | None) -> None:
        """Record that `value` is the optimum, and how many solutions have it, if that is known."""
        self.bound = value
        self.is_optimal = True
        self.is_complete = optimum_count is not None
        if optimum_count is not None:
            self.record_tie_count(value, optimum_count)


class ProofContext(Protocol):
    """What a `Prover` may use of a run."""

    @property
    def thread_pool(self) -> ThreadPool: ...

    @property
    def archive(self) -> Archive: ...

    @property
    def proof(self) -> ProofStatus: ...

    def get_best_solutions(self) -> list[Any]:
        """Return the archived solutions that tie with the best."""

    def add_to_archive(self, solutions: Batch) -> list[Value]:
        """Offer solutions to the archive, and return their values. They count as no evaluations."""


class Prover(ABC):
    """Serves `prove=True` for a built-in problem. Its constructor rejects a problem that is too large."""

    @abstractmethod
    def prove_optimality(self, context: ProofContext) -> None:
        """Write each finding into `context.proof` at once, since `DeadlineExceededError` may end this at any time."""
