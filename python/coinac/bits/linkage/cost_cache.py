"""The costs of recently evaluated strings, so that they are not evaluated again."""

import numpy as np

from coinac._kernels.bit_forms import hash_masks
from coinac.core.strategy import State, restore_array
from coinac.runtime.types import Array, Floats

MAX_SLOT_BITS = 17
SPARE_SLOT_BITS = 3  # a small space has 8 slots for each string, so that collisions are rare


def hash_strings(strings: Array) -> Array:
    """Return a 64-bit hash of each row of a C-contiguous Boolean array."""
    return hash_masks(strings.view(np.uint8))


class CostCache:
    """A direct-mapped cache from the hash of a string to its cost. A pending string has the cost NaN."""

    def __init__(self, n: int, cost_shape: tuple[int, ...]) -> None:
        slot_count = 2 ** min(n + SPARE_SLOT_BITS, MAX_SLOT_BITS)
        self.hashes = np.zeros(slot_count, dtype=np.uint64)
        self.costs = np.full((slot_count, *cost_shape), np.nan)

    def get_costs(self, hashes: Array) -> Floats:
        """Return the cached costs, with NaN for strings that are absent or pending."""
        slots = hashes % len(self.hashes)
        costs: Floats = self.costs[slots]
        costs[self.hashes[slots] != hashes] = np.nan
        return costs

    def store_costs(self, hashes: Array, costs: Floats) -> None:
        slots = hashes % len(self.hashes)
        self.hashes[slots] = hashes
        self.costs[slots] = costs

    def find_new_rows(self, strings: Array) -> list[int]:
        """Return one row for each distinct string that is neither cached nor pending."""
        hashes = hash_strings(strings)
        rows = np.flatnonzero(self.hashes[hashes % len(self.hashes)] != hashes)
        row_by_hash = dict(zip(hashes[rows].tolist(), rows.tolist(), strict=True))
        return list(row_by_hash.values())

    def mark_pending(self, strings: Array) -> None:
        """Exclude `strings` from `find_new_rows`, and keep any costs that they have."""
        hashes = hash_strings(strings)
        self.store_costs(hashes, self.get_costs(hashes))

    def get_state(self) -> State:
        return {"hashes": self.hashes, "costs": self.costs}

    def set_state(self, state: State) -> None:
        self.hashes = restore_array(state, "hashes", self.hashes)
        self.costs = restore_array(state, "costs", self.costs)
