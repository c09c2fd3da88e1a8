"""The search space of tours and paths."""

from typing import Any

from coinac._kernels import orders as kernel
from coinac.problems.tsp.fixed_edges import FixedEdges
from coinac.runtime.types import Array, Ints
from coinac.spaces.orders import count_new_edges
from coinac.spaces.permutation import PermutationSpace


class TourSpace(PermutationSpace):
    distance_unit = "edges"

    def __init__(
        self,
        n: int,
        fixed_edges: FixedEdges,
        names: tuple[str, ...] | None,
        *,
        closed: bool,
        directed: bool,
        start: int | None,
    ) -> None:
        has_fixed_end = fixed_edges.start >= 0 or fixed_edges.end >= 0
        super().__init__(n, cyclic=closed, symmetric=not directed and not has_fixed_end, names=names)
        self.first_item = (start or 0) if closed else -1
        self._fixed_edges = fixed_edges
        self._directed = directed

    def repair_solutions(self, batch: Ints) -> Ints:
        return self._fixed_edges.repair_orders(batch)

    def hash_solutions(self, batch: Any) -> list[int]:
        # Local search treats a path with a fixed start as undirected too, and must recognise these hashes.
        return kernel.hash_orders(batch, self.cyclic, not self._directed)

    def compute_distances(self, batch: Any, other: Ints) -> Array:
        return count_new_edges(batch, other, cyclic=self.cyclic, directed=self._directed)
