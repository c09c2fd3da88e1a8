"""What a strategy learns about a batch of solutions."""

import math
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np

from coinac.runtime.types import Floats

MIN_VIOLATION = 1e-30
MAX_VIOLATION = 1e100
VIOLATION_KEY_SCALE = 2.0**600  # a power of two, so that no digit of a violation is lost
MIN_VIOLATION_KEY = MIN_VIOLATION * VIOLATION_KEY_SCALE


@dataclass(slots=True)
class Scores:
    """The costs and constraint violations of a batch.

    Attributes:
        costs: Lower is better. There is a column for each objective if there are several. A solution that violates
            a constraint, or whose evaluation failed, has inf.
        violations: 0 for each solution that satisfies the constraints; None if all do.
        noise_deviation: The standard deviation of one cost; 0 if there is no noise that matters.
    """

    costs: Floats
    violations: Floats | None = None
    noise_deviation: float = 0.0

    def __len__(self) -> int:
        return len(self.costs)

    def __getitem__(self, rows: Any) -> Scores:
        violations = None if self.violations is None else self.violations[rows]
        return Scores(self.costs[rows], violations, self.noise_deviation)

    @property
    def sort_keys(self) -> Floats:
        """Numbers that order the solutions by Deb's feasibility rule, for strategies that only compare them.

        A feasible solution's key is its cost. The others follow by violation, and failures and infinite violations
        come last. Keys of different batches are comparable.
        """
        if self.violations is None:
            return self.costs
        violations = self.violations if self.costs.ndim == 1 else self.violations[:, None]
        is_ranked = (violations > 0) & (violations < np.inf)
        return np.where(is_ranked, np.clip(violations, MIN_VIOLATION, MAX_VIOLATION) * VIOLATION_KEY_SCALE, self.costs)


def is_feasible_key(sort_keys: Any) -> Any:
    """Return whether each of `Scores.sort_keys`, an array or one number, is the cost of a feasible solution."""
    return sort_keys < MIN_VIOLATION_KEY


def get_key_ceiling(sort_key: float) -> float:
    """Return where the range of `sort_key` ends. Keys are only subtracted within one range.

    There are three, in ascending order: costs, violations, and the infinite key of a failure.
    """
    if is_feasible_key(sort_key):
        return MIN_VIOLATION_KEY
    return sys.float_info.max if sort_key < math.inf else math.inf
