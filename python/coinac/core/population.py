"""The solutions that a strategy works from."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from coinac.runtime.types import Floats


@dataclass(slots=True)
class Population:
    """A batch of solutions and their costs. A checkpoint keeps these readable even if the strategy changes."""

    solutions: Any
    costs: Floats

    def __len__(self) -> int:
        return len(self.costs)

    def __getitem__(self, rows: Any) -> Population:
        return Population(self.solutions[rows], self.costs[rows])

    def __add__(self, other: Population) -> Population:
        return Population(np.concatenate([self.solutions, other.solutions]), np.concatenate([self.costs, other.costs]))
