"""Which strings of a small search space have been evaluated, so that a run can end when all have."""

import numpy as np

from coinac.bits.batches import to_masks
from coinac.bits.linkage.cost_cache import hash_strings
from coinac.bits.space import BitSpace
from coinac.core.strategy import State, restore_array
from coinac.runtime.types import Array

MAX_STRINGS = 2**14
MAX_TOTAL_BITS = 2**22


class EnumerationTracker:
    """Holds every string of the space, or none if that would exceed `MAX_STRINGS` or `MAX_TOTAL_BITS`."""

    def __init__(self, space: BitSpace) -> None:
        self.strings = np.empty((0, space.n), dtype=bool)
        if space.count_solutions() <= min(MAX_STRINGS, MAX_TOTAL_BITS / space.n):
            self.strings = np.vstack([to_masks(batch) for batch in space.enumerate_solutions()])
        self.is_evaluated = np.zeros(len(self.strings), dtype=bool)
        self._row_by_hash = {string_hash: row for row, string_hash in enumerate(hash_strings(self.strings).tolist())}

    @property
    def is_complete(self) -> bool:
        return bool(self._row_by_hash) and bool(self.is_evaluated.all())

    def mark_evaluated(self, hashes: Array) -> None:
        row_by_hash = self._row_by_hash
        if row_by_hash:
            rows = [row_by_hash[string_hash] for string_hash in hashes.tolist() if string_hash in row_by_hash]
            self.is_evaluated[rows] = True

    def get_state(self) -> State:
        return {"tried": self.is_evaluated}

    def set_state(self, state: State) -> None:
        self.is_evaluated = restore_array(state, "tried", self.is_evaluated)
