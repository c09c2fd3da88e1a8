"""The archive for one objective."""

import heapq
import math
from collections.abc import Hashable, Sequence
from fractions import Fraction
from itertools import takewhile
from typing import Self

import numpy as np

from coinac.core.archive.base import Archive, ArchiveEntry
from coinac.core.problem import Problem
from coinac.core.tolerance import ULP
from coinac.core.types import Batch, Value
from coinac.core.values import get_objective_signs, to_exact_number
from coinac.runtime.types import Floats


class BestArchive(Archive):
    """Keeps the solutions that tie with the best, or are `within` a fraction of it.

    When it is full, the better solutions stay, and of equal ones the older.

    Attributes:
        min_cost: The best value as an exact cost.
    """

    def __init__(self, problem: Problem, max_solutions: int | None, within: float) -> None:
        super().__init__(problem, max_solutions)
        self.settings["within"] = within
        self.within = within
        self.min_cost: Value = math.inf
        self._exact_within = Fraction(repr(within))  # 29 % of 100 is 29, and as a double it is less
        self._cutoff: Value = math.inf  # no exact cost above this can enter
        self._sign: int = get_objective_signs(problem.maximize)
        self._eviction_heap: list[tuple[Value, int, Hashable]] = []  # built once it is full; some items are stale
        self._push_count = 0

    def __copy__(self) -> Self:
        duplicate = super().__copy__()
        duplicate._eviction_heap = []
        return duplicate

    @property
    def best_values(self) -> Value:
        return self._sign * self.min_cost if self.entries else math.nan

    @property
    def best_cost(self) -> Value:
        """The cost of the best solution, on the scale of `max_admissible_cost` and `entry_threshold`."""
        return self.min_cost

    @property
    def max_admissible_cost(self) -> Value:
        """The highest cost that is near enough to the best, whether or not there is room for it."""
        return self._compute_limit(self.min_cost)

    @property
    def entry_threshold(self) -> float:
        """The highest cost at which a new solution would be progress."""
        if not self.entries:
            return math.inf
        if self.is_full:
            return math.nextafter(self._cutoff - self.tolerance.get_margin(self._cutoff), -math.inf)
        return float(self._cutoff)

    def get_ranked_entries(self) -> list[ArchiveEntry]:
        return sorted(self.entries.values(), key=lambda entry: self._sign * entry.value)

    def get_best_entries(self) -> list[ArchiveEntry]:
        def is_tied(entry: ArchiveEntry) -> bool:
            return self.tolerance.is_tied(self._sign * entry.value, self.min_cost)

        return list(takewhile(is_tied, self.get_ranked_entries()))

    def is_best(self, entry: ArchiveEntry) -> bool:
        return bool(self._sign * entry.value == self.min_cost)

    def find_admissible_rows(self, batch: Batch, values: Sequence[Value], costs: Floats) -> list[int]:
        """Return the rows that are near enough to the best, whether or not there is room for them."""
        limit = self.max_admissible_cost
        rows = np.flatnonzero(costs <= float(limit)).tolist()
        return [row for row in rows if self._sign * to_exact_number(values[row]) <= limit]

    def add_solutions(self, batch: Batch, values: Sequence[Value], costs: Floats) -> bool:
        # Rounding preserves order, so the doubles can exclude solutions. Only exact values admit them.
        min_double = float(costs[costs.argmin()])
        if min_double > float(self._cutoff) or min_double == math.inf:
            return False
        margin = (self.within + 4 * ULP) * abs(min_double) + self.tolerance.get_max_margin(min_double)
        rows = np.flatnonzero(costs <= min(float(self._cutoff), min_double + margin))
        candidate_values = [to_exact_number(values[row]) for row in rows.tolist()]
        min_cost = -max(candidate_values) if self._sign < 0 else min(candidate_values)
        if self.is_full and not self._can_displace_entry(min_cost):
            return False
        candidates = batch[rows]
        keys = self.problem.compute_equivalence_keys(candidates)
        if min_cost >= self.min_cost and self.problem.key is None and self.entries.keys() >= set(keys):
            return False

        previous_min_cost = self.min_cost
        had_room = not self.is_full
        self.min_cost = min(previous_min_cost, min_cost)
        limit = self._compute_limit(self.min_cost)
        if limit < self._cutoff:
            self.entries = {key: entry for key, entry in self.entries.items() if self._sign * entry.value <= limit}
            self._eviction_heap = []
        has_new_entry = self._store_candidates(candidates, keys, candidate_values, limit)
        if has_new_entry or self.min_cost < previous_min_cost:
            self._cutoff = self._evict_excess() if self.is_full else limit
        return (has_new_entry and had_room) or self._is_improvement(previous_min_cost)

    def restore_solutions(self, batch: Batch, values: Sequence[Value], costs: Floats) -> None:
        """Keep every saved solution, even one that a migration has made inadmissible, until the best improves."""
        self.add_solutions(batch, values, costs)
        if len(self) < min(len(values), self.capacity):
            keys = self.problem.compute_equivalence_keys(batch)
            for key, solution, value in zip(keys, self.problem.space.decode_solutions(batch), values, strict=True):
                if key not in self.entries and not self.is_full:
                    self._store_entry(key, solution, to_exact_number(value))

    def _can_displace_entry(self, cost: Value) -> bool:
        """Return whether `cost` is a new best, or beats the worst entry by more than the tolerance."""
        clearly_better = self._cutoff - self.tolerance.get_margin(self._cutoff)
        return bool(cost < min(self._cutoff, max(self.min_cost, clearly_better)))

    def _is_improvement(self, previous_min_cost: Value) -> bool:
        if previous_min_cost == math.inf:
            return True
        return bool(previous_min_cost - self.min_cost > self.tolerance.get_margin(previous_min_cost))

    def _compute_limit(self, min_cost: Value) -> Value:
        if isinstance(min_cost, float):
            return min_cost + self.within * abs(min_cost) * (1 + 2 * ULP) + self.tolerance.get_margin(min_cost)
        return min_cost + self._exact_within * abs(min_cost) if self.within else min_cost

    def _store_candidates(self, candidates: Batch, keys: Sequence[Hashable], values: list[Value], limit: Value) -> bool:
        """Store those within `limit` that are new or beat the entry with their key. Return whether any was new."""
        solutions = self.problem.space.decode_solutions(candidates)
        has_new_entry = False
        for row, (key, value) in enumerate(zip(keys, values, strict=True)):
            entry = self.entries.get(key)
            if self._sign * value <= limit and (entry is None or self._sign * (value - entry.value) < 0):
                self._store_entry(key, solutions[row], value)
                has_new_entry |= entry is None
                if self._eviction_heap:
                    heapq.heappush(self._eviction_heap, self._make_heap_item(key))
        return has_new_entry

    def _evict_excess(self) -> Value:
        """Remove the entries that do not fit, and return the highest cost that stays."""
        heap = self._eviction_heap
        if not heap:
            heap[:] = map(self._make_heap_item, self.entries)
            heapq.heapify(heap)
        while True:
            negated_cost, _, key = heap[0]
            if key in self.entries and self._sign * self.entries[key].value == -negated_cost:
                if len(self.entries) <= self.capacity:
                    return -negated_cost
                del self.entries[key]
            heapq.heappop(heap)

    def _make_heap_item(self, key: Hashable) -> tuple[Value, int, Hashable]:
        """The worst cost comes first, and of equal ones the newest."""
        self._push_count += 1
        return -self._sign * self.entries[key].value, -self._push_count, key
