"""Which saved states a run descends from, so that saving never overwrites results that it lacks."""

import zlib
from collections import deque
from collections.abc import Sequence
from typing import Any

from coinac.runtime.types import Floats

MAX_RECENT_DIGESTS = 100_000
MAX_SAVED_DIGESTS = 1000


class Lineage:
    """`digest` chains all finished generations, so two runs have the same one only if they have the same results."""

    def __init__(self) -> None:
        self.digest = 0
        self._recent_digests = deque([0], MAX_RECENT_DIGESTS)
        self._saved_digests: deque[int] = deque(maxlen=MAX_SAVED_DIGESTS)

    def record_generation(self, costs: Floats, solution_hashes: Sequence[int]) -> None:
        """`solution_hashes` may be empty if the solutions follow from the seed."""
        self.digest = hash((self.digest, zlib.crc32(costs.tobytes()), *solution_hashes))
        self._recent_digests.append(self.digest)

    def descends_from(self, state: dict[str, Any]) -> bool:
        """Return whether this run has passed through the state that `get_state` returned."""
        return state["digest"] in self._saved_digests or state["digest"] in self._recent_digests

    def get_state(self) -> dict[str, Any]:
        if self.digest not in self._saved_digests:
            self._saved_digests.append(self.digest)
        return {"digest": self.digest, "saved_digests": list(self._saved_digests)}

    def set_state(self, state: dict[str, Any]) -> None:
        self.digest = int(state["digest"])
        self._saved_digests.extend(state["saved_digests"])
