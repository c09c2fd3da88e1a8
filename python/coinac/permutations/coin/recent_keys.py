"""The equivalence keys of recently evaluated orders, and whether equal keys have had equal costs."""

from collections.abc import Hashable

import numpy as np

from coinac.core.archive.base import Archive
from coinac.core.strategy import State, restore_array
from coinac.permutations.base import OrderingProblem
from coinac.runtime.types import Floats, Ints

CAPACITY = 2048  # orders
MIN_PAIR_COUNT = 8  # of orders with equal keys, before their costs count as evidence
MAX_DIFFERING_FRACTION = 0.05  # of those pairs
PROBE_EVALUATIONS = 2000  # after these, keys are only computed if they have repeated
MIN_REPEATED_FRACTION = 0.002
MAX_PROBE_EVALUATIONS = 10_000  # if keys have repeated that often after these, they are computed for good
RECHECK_INTERVAL = 16  # one batch in so many is not filtered, since equal keys may begin to differ


class RecentKeys:
    """Orders with equal keys may differ in cost, so a key is only treated as evaluated while they have not."""

    def __init__(self, problem: OrderingProblem, archive: Archive) -> None:
        capacity = CAPACITY if problem.key is not None else 0
        self._problem = problem
        self._archive = archive
        self._orders = np.zeros((capacity, problem.n), dtype=np.int16)  # a ring buffer, from which the keys are rebuilt
        self._costs = np.zeros(capacity)
        self._order_count = 0
        self._pair_count = 0
        self._differing_count = 0
        self._key_by_slot: dict[int, Hashable] = {}
        self._slot_by_key: dict[Hashable, int] = {}

    @property
    def is_recording(self) -> bool:
        if self._problem.key is None:
            return False
        min_pair_count = MIN_REPEATED_FRACTION * min(self._order_count, MAX_PROBE_EVALUATIONS)
        return self._order_count < PROBE_EVALUATIONS or self._pair_count >= min_pair_count

    def should_filter(self, seed: int) -> bool:
        has_evidence = self._pair_count >= MIN_PAIR_COUNT and self.is_recording
        keys_fix_costs = self._differing_count <= MAX_DIFFERING_FRACTION * self._pair_count
        return has_evidence and keys_fix_costs and seed % RECHECK_INTERVAL > 0

    def select_new_rows(self, orders: Ints, taken_keys: set[Hashable]) -> list[int]:
        """Return the rows whose keys are neither recent nor in `taken_keys`, and add their keys to that set."""
        rows = []
        repaired_orders = self._problem.space.repair_solutions(orders)
        for row, key in enumerate(self._problem.compute_equivalence_keys(repaired_orders)):
            if key not in self._slot_by_key and key not in taken_keys:
                taken_keys.add(key)
                rows.append(row)
        return rows

    def record_costs(self, orders: Ints, costs: Floats) -> None:
        keys = self._problem.compute_equivalence_keys(orders)
        for order, cost, key in zip(orders, costs.tolist(), keys, strict=True):
            if (known_slot := self._slot_by_key.get(key)) is not None:
                self._compare_costs(cost, float(self._costs[known_slot]))
            slot = self._order_count % CAPACITY
            if slot in self._key_by_slot and self._slot_by_key[self._key_by_slot[slot]] == slot:
                del self._slot_by_key[self._key_by_slot[slot]]
            self._key_by_slot[slot] = key
            self._slot_by_key[key] = slot
            self._orders[slot] = order
            self._costs[slot] = cost
            self._order_count += 1

    def get_state(self) -> State:
        return {
            "orders": self._orders,
            "costs": self._costs,
            "order_count": self._order_count,
            "pair_count": self._pair_count,
            "differing_count": self._differing_count,
        }

    def set_state(self, state: State) -> None:
        self._orders = restore_array(state, "orders", self._orders)
        self._costs = restore_array(state, "costs", self._costs)
        self._order_count = state["order_count"]
        self._pair_count = state["pair_count"]
        self._differing_count = state["differing_count"]
        if self._order_count:
            orders = self._problem.space.validate_batch(self._orders[: self._order_count])
            self._key_by_slot = dict(enumerate(self._problem.compute_equivalence_keys(orders)))
            oldest_first = range(max(0, self._order_count - CAPACITY), self._order_count)
            self._slot_by_key = {self._key_by_slot[index % CAPACITY]: index % CAPACITY for index in oldest_first}

    def _compare_costs(self, cost: float, known_cost: float) -> None:
        """Count a pair of orders with equal keys, and whether their costs differ."""
        self._pair_count += 1
        if cost != known_cost and not self._archive.tolerance.is_tied(max(cost, known_cost), min(cost, known_cost)):
            self._differing_count += 1
