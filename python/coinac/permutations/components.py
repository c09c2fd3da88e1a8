"""The optional components that a built-in problem adds to the memetic search.

Like a strategy, a component leaves `get_state` unchanged while it makes a generation, and changes it only when that
generation is observed. So a generation that is interrupted can be made again.
"""

from abc import ABC, abstractmethod

from coinac.core.batch import EvaluatedBatch
from coinac.core.strategy import State
from coinac.runtime.types import Ints


class SearchComponent(ABC):
    """A part of a strategy with its own state.

    Attributes:
        state_key: The key of that state within the strategy's.
    """

    state_key: str

    @abstractmethod
    def get_state(self) -> State:
        """Return all that a resumed run needs."""

    @abstractmethod
    def set_state(self, state: State) -> None:
        """Restore what `get_state` returned, or raise `ValueError` if it is invalid."""


class ParentGenerator(SearchComponent):
    """A search that alternates with local search. Its solutions replace the parents if one beats them all."""

    @property
    @abstractmethod
    def is_due(self) -> bool:
        """Whether it makes the next generation."""

    @abstractmethod
    def run_generation(self, seed: int, max_evaluations: float) -> EvaluatedBatch:
        """Return its next solutions, best first, found within `max_evaluations`."""

    @abstractmethod
    def observe_generation(self, best_cost: float, best_parent_cost: float) -> bool:
        """Commit the last `run_generation`, and return whether its solutions are ready to become parents."""

    @abstractmethod
    def observe_local_search(self, task_count: int) -> None:
        """Note that local search has completed a generation, with `task_count` tasks on parents."""


class SolutionMerger(SearchComponent):
    """Combines solutions that tie with the best into others that are at least as good."""

    @abstractmethod
    def extend_generation(self, generation: EvaluatedBatch, max_evaluations: float) -> EvaluatedBatch:
        """Return a generation of local search with merged solutions appended, within `max_evaluations` in all."""

    @abstractmethod
    def observe_generation(self) -> None:
        """Commit the last `extend_generation`."""

    @abstractmethod
    def count_ties(self, best_solution: Ints, cost: float) -> int:
        """Return how many solutions are known to tie with `best_solution` at `cost`, or 0 if that is unknown."""
