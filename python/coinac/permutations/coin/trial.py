"""The order that a `BlackBoxSearch` expects to beat its parent, before it has been evaluated."""

import numpy as np

from coinac.core.strategy import State, restore_array
from coinac.runtime.types import Ints
from coinac.spaces.permutation import PermutationSpace

MIN_MERGE_LIMIT = 0.1
MAX_MERGE_LIMIT = 16.0
MERGE_GROWTH_FACTOR = 1.25  # after a merged trial whose cost was as expected
MERGE_SHRINK_FACTOR = 0.6  # after one whose moves interfered with each other
ROUNDING_PERIOD = 16  # generations, over which the limit is rounded up and down in proportion


class Trial:
    """The parent with further accepted moves merged in, or improved on the surrogate; or else just the parent.

    Attributes:
        is_merged: `order` differs from the parent only by merged moves.
        acceptance_slack: The increase in cost that the Metropolis test has already granted those moves.
        merge_limit: The mean number of moves that a trial may merge.
    """

    def __init__(self, space: PermutationSpace) -> None:
        self.order = np.arange(space.n)
        self.is_merged = False
        self.acceptance_slack = 0.0
        self.merge_limit = MAX_MERGE_LIMIT
        self._space = space

    def reset_to(self, parent: Ints) -> None:
        self.order = parent.copy()
        self.is_merged = False
        self.acceptance_slack = 0.0

    def get_merge_count(self, seed: int) -> int:
        """Return `merge_limit`, rounded up or down depending on the generation's `seed`."""
        return int(self.merge_limit + seed % ROUNDING_PERIOD / ROUNDING_PERIOD)

    def adapt_merge_limit(self, *, was_as_expected: bool) -> None:
        if self.is_merged:
            factor = MERGE_GROWTH_FACTOR if was_as_expected else MERGE_SHRINK_FACTOR
            self.merge_limit = min(max(MIN_MERGE_LIMIT, self.merge_limit * factor), MAX_MERGE_LIMIT)

    def get_state(self) -> State:
        return {
            "order": self.order,
            "is_merged": self.is_merged,
            "acceptance_slack": self.acceptance_slack,
            "merge_limit": self.merge_limit,
        }

    def set_state(self, state: State) -> None:
        self.order = self._space.validate_permutations(restore_array(state, "order", self.order))[0]
        self.is_merged = state["is_merged"]
        self.acceptance_slack = state["acceptance_slack"]
        self.merge_limit = state["merge_limit"]
