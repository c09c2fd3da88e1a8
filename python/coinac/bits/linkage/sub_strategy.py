"""The contract of the sub-strategies of `LinkageEDA`."""

from abc import ABC, abstractmethod

import numpy as np

from coinac.core.strategy import State
from coinac.runtime.types import Array, Floats

BATCH_SIZE = 16


class SubStrategy(ABC):
    """Proposes a small batch of strings, then observes their costs. The two calls alternate.

    Strings are the rows of a Boolean array. Costs are `Scores.sort_keys`, so they also rank infeasible strings.
    """

    @abstractmethod
    def propose_strings(self, rng: np.random.Generator) -> Array:
        """Return at least one string to evaluate."""

    @abstractmethod
    def observe_costs(self, strings: Array, costs: Floats, rng: np.random.Generator) -> None:
        """Learn from the last batch. `strings` may differ from it, if they were repaired to satisfy `ones`."""

    @abstractmethod
    def get_state(self) -> State:
        """As `SearchStrategy.get_state`."""

    @abstractmethod
    def set_state(self, state: State) -> None:
        """As `SearchStrategy.set_state`."""


def draw_seed(rng: np.random.Generator) -> int:
    """Return a seed for a kernel's random streams."""
    return int(rng.integers(2**62))
