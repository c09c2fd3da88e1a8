"""Orders that were proposed and whose costs have not been observed."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from coinac._kernels.move_sampler import NO_OPERATOR
from coinac.core.strategy import State
from coinac.permutations.coin.screening import OPERATORS
from coinac.runtime.types import Floats, Ints
from coinac.spaces.permutation import PermutationSpace

CAPACITY = 512  # older orders are evicted, and count as never proposed


class Provenance(NamedTuple):
    """What some children were made from, and the operator that made each."""

    parent: Ints
    parent_cost: float
    operators: Ints


class PendingOrders:
    """Remembers the provenance of proposed orders, so that late results still teach the surrogate."""

    def __init__(self, space: PermutationSpace) -> None:
        self._space = space
        fields = [
            ("solution_hash", np.uint64),
            ("order", np.int16, space.n),
            ("parent", np.int16, space.n),
            ("parent_cost", np.float64),  # NaN for an order that has no provenance
            ("operator", np.int64),
        ]
        self.records = np.empty(0, fields)

    def get_hashes(self) -> list[int]:
        hashes: list[int] = self.records["solution_hash"].tolist()
        return hashes

    def add_orders(self, orders: Ints, provenance: Provenance) -> None:
        records = np.empty(len(orders), self.records.dtype)
        records["solution_hash"] = np.array(self._space.hash_solutions(orders), np.uint64)
        records["order"] = orders
        records["parent"] = provenance.parent
        records["parent_cost"] = provenance.parent_cost
        records["operator"] = provenance.operators
        self.records = np.concatenate([self.records, records])[-CAPACITY:]

    def pop_groups(self, orders: Ints, costs: Floats) -> Iterator[tuple[Ints, Floats, Provenance | None]]:
        """Remove `orders` from the pending ones, and yield them with their `costs` in groups of one parent.

        Each order is in the rotation and direction in which it was drawn. Those that were drawn at random, or never
        proposed, have no provenance.
        """
        index_by_hash = {solution_hash: index for index, solution_hash in enumerate(self.get_hashes())}
        hashes = self._space.hash_solutions(orders)
        indices = np.array([index_by_hash.pop(solution_hash, -1) for solution_hash in hashes])
        records = self.records
        self.records = records[list(index_by_hash.values())]

        is_pending = indices >= 0
        rows_by_parent = defaultdict(list)
        for row in np.flatnonzero(is_pending).tolist():
            rows_by_parent[records[indices[row]]["parent"].tobytes()].append(row)
        for rows in rows_by_parent.values():
            group = records[indices[rows]]
            parent_cost = float(group["parent_cost"][-1])
            provenance = Provenance(group["parent"][0].astype(np.int64), parent_cost, group["operator"].copy())
            yield group["order"].astype(np.int64), costs[rows], None if np.isnan(parent_cost) else provenance
        if not is_pending.all():
            yield orders[~is_pending], costs[~is_pending], None

    def get_state(self) -> State:
        return {"records": self.records}

    def set_state(self, state: State) -> None:
        self.records = state["records"]
        if len(self.records):
            self._space.validate_batch(np.vstack([self.records["order"], self.records["parent"]]))
            operators = self.records["operator"]
            if operators.min() < NO_OPERATOR or operators.max() >= len(OPERATORS):
                raise ValueError(f"a pending order's operator must be in [{NO_OPERATOR}, {len(OPERATORS)})")
