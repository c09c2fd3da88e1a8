"""The batch of strings that `LinkageEDA` is evaluating, whose costs may arrive in any order."""

import math
from typing import Self

import numpy as np

from coinac.bits.linkage.cost_cache import hash_strings
from coinac.bits.linkage.scheduler import SUB_STRATEGY_NAMES
from coinac.core.strategy import State
from coinac.runtime.types import Array, Floats

NO_SUB_STRATEGY = -1  # for initial, random and enumerated strings


class OpenBatch:
    """Strings and their costs, which are NaN until they are known.

    Attributes:
        sub_strategy_index: Of the sub-strategy that proposed the strings, or `NO_SUB_STRATEGY`.
        unevaluated_rows: The first row of each distinct string whose cost is unknown.
        next_row: `take_rows` has returned every unevaluated row before this one.
        external_count: The number of other strings that have been observed since the batch was opened.
    """

    def __init__(self, sub_strategy_index: int, strings: Array, hashes: Array, costs: Floats) -> None:
        self.sub_strategy_index = sub_strategy_index
        self.strings = strings
        self.costs = costs
        self.next_row = 0
        self.external_count = 0
        self._rows_by_hash: dict[int, list[int]] = {}
        for row, string_hash in enumerate(hashes.tolist()):
            self._rows_by_hash.setdefault(string_hash, []).append(row)
        self._update_unevaluated_rows()

    def __len__(self) -> int:
        return len(self.strings)

    @property
    def is_fully_proposed(self) -> bool:
        return self.next_row > max(self.unevaluated_rows, default=-1)

    def take_rows(self, count: int) -> list[int]:
        """Return up to `count` unevaluated rows that no earlier call has returned."""
        rows = [row for row in self.unevaluated_rows if row >= self.next_row][:count]
        if rows:
            self.next_row = rows[-1] + 1
        return rows

    def record_costs(self, hashes: Array, costs: Floats) -> list[int]:
        """Store the costs of the strings that are in this batch, and return the indices in `hashes` of the others."""
        external_indices = []
        for index, string_hash in enumerate(hashes.tolist()):
            if string_hash in self._rows_by_hash:
                for row in self._rows_by_hash[string_hash]:
                    self.costs[row] = costs[index]
            else:
                external_indices.append(index)
        self.external_count += len(external_indices)
        self._update_unevaluated_rows()
        return external_indices

    def fail_unevaluated_rows(self) -> None:
        self.costs[np.isnan(self.costs)] = math.inf
        self.unevaluated_rows: list[int] = []

    def clear_costs(self) -> None:
        self.costs[:] = math.nan
        self._update_unevaluated_rows()

    def get_state(self) -> State:
        return {
            "source": self.sub_strategy_index,
            "strings": self.strings,
            "costs": self.costs,
            "handed": self.next_row,
            "overdue": self.external_count,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        if not NO_SUB_STRATEGY <= state["source"] < len(SUB_STRATEGY_NAMES):
            raise ValueError(f"source must be in [{NO_SUB_STRATEGY}, {len(SUB_STRATEGY_NAMES)}), got {state['source']}")
        if len(state["costs"]) != len(state["strings"]):
            raise ValueError(f"there are {len(state['costs'])} costs for {len(state['strings'])} strings")
        batch = cls(state["source"], state["strings"], hash_strings(state["strings"]), state["costs"])
        batch.next_row = state["handed"]
        batch.external_count = state["overdue"]
        return batch

    def _update_unevaluated_rows(self) -> None:
        costs = (self.costs if self.costs.ndim == 1 else self.costs[:, 0]).tolist()
        self.unevaluated_rows = [rows[0] for rows in self._rows_by_hash.values() if math.isnan(costs[rows[0]])]
