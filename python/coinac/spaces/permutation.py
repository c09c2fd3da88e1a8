"""The search space of permutations of 0..n-1."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from coinac._kernels import orders as kernel
from coinac.core.space import SearchSpace, SolutionTable
from coinac.core.types import Value
from coinac.runtime.types import Array, Ints
from coinac.spaces.orders import build_order_block, count_new_edges, iter_block_prefixes
from coinac.spaces.precedence import Precedence

MAX_ITEMS = 100_000
MAX_COUNTED_ITEMS = 100  # from here on the count is inf, since a double could not hold it for long


class PermutationSpace(SearchSpace[Ints]):
    """A batch is a (k, n) array of 64-bit integers.

    Attributes:
        cyclic: Rotations of an order are the same solution.
        symmetric: An order and its reversal are the same solution.
        precedence: The constraints that every order satisfies, if there are any.
        first_item: The item that a cyclic order is shown beginning with; otherwise -1.
    """

    def __init__(
        self,
        n: int,
        *,
        cyclic: bool = False,
        symmetric: bool = False,
        precedence: Precedence | None = None,
        names: tuple[str, ...] | None = None,
    ) -> None:
        if precedence and (cyclic or symmetric):
            raise ValueError("`before` has no meaning where rotations or reversals are the same solution")
        self.n = n
        self.cyclic = cyclic
        self.symmetric = symmetric
        self.precedence = precedence
        self.names = names
        self.first_item = 0 if cyclic else -1

    def sample_solutions(self, count: int, seed: int) -> Ints:
        batch = np.tile(np.arange(self.n), (count, 1))
        np.random.default_rng(seed).permuted(batch, axis=1, out=batch)
        return self.repair_solutions(batch)

    def repair_solutions(self, batch: Ints) -> Ints:
        """Return the orders, rearranged to satisfy whatever the space fixes. If it fixes nothing, that is `batch`."""
        return self.precedence.repair_orders(batch) if self.precedence else batch

    def validate_batch(self, solutions: Any) -> Ints:
        batch = self.validate_permutations(solutions)
        if self.precedence:
            self.precedence.validate_orders(batch)
        return batch

    def validate_permutations(self, solutions: Any) -> Ints:
        """Return what `validate_batch` does, without checking the precedence."""
        try:
            batch = np.asarray(solutions)
        except ValueError:
            raise ValueError(f"each solution must list all {self.n} items, but they differ in length") from None
        if batch.ndim == 1:
            batch = batch[None]
        if batch.ndim != 2 or batch.shape[1] != self.n or not len(batch):
            raise ValueError(f"expected orders of {self.n} items, but got an array of shape {batch.shape}")
        if batch.dtype.kind not in "iu":
            raise TypeError(f"a solution must hold integers, not {batch.dtype.name} values")
        is_invalid = (np.sort(batch, axis=1) != np.arange(self.n)).any(axis=1)
        if is_invalid.any():
            missing = np.setdiff1d(np.arange(self.n), batch[is_invalid.argmax()])[0]
            raise ValueError(f"a solution must be a permutation of 0..{self.n - 1}, but one lacks {missing}")
        return np.array(batch, dtype=np.int64, order="C")

    def decode_solutions(self, batch: Any) -> Ints:
        # Each solution has one form, so that even a rounded sum gives all its rotations the same value.
        if not (self.cyclic or self.symmetric):
            return np.array(batch)
        canonical: Ints = np.empty_like(batch)
        kernel.canonicalise_orders(batch, self.first_item, self.symmetric, canonical)
        return canonical

    def hash_solutions(self, batch: Any) -> list[int]:
        return kernel.hash_orders(batch, self.cyclic, self.symmetric)

    def get_cache_keys(self, batch: Any) -> list[bytes]:
        return [order.tobytes() for order in self.decode_solutions(batch).astype(np.min_scalar_type(self.n))]

    def count_solutions(self) -> float:
        if self.n >= MAX_COUNTED_ITEMS:
            return math.inf
        free_count = self.n - 1 if self.cyclic else self.n
        return math.factorial(free_count) / (2 if self.symmetric and free_count > 1 else 1)

    def enumerate_solutions(self) -> Iterator[Ints]:
        for prefix in iter_block_prefixes(self.n, self.first_item):
            block = build_order_block(self.n, prefix)
            # Only the precedence is applied. A subclass's other constraints show in the values.
            allowed = self.precedence.repair_orders(block) if self.precedence else block
            is_canonical = (self.decode_solutions(allowed) == block).all(axis=1)
            if is_canonical.any():
                yield block[is_canonical]

    def compute_distances(self, batch: Any, other: Ints) -> Array:
        """It is unknown what matters to the objective, so an order is far only if both edges and positions differ."""
        edge_counts = count_new_edges(batch, other, cyclic=self.cyclic, directed=self.cyclic and not self.symmetric)
        if self.cyclic:
            return edge_counts
        forms = [other, other[::-1]] if self.symmetric else [other]
        moved_counts = [(batch != form).sum(axis=1) for form in forms]
        distances: Array = np.min([np.maximum(edge_counts, 1), *moved_counts], axis=0)
        return distances

    def collect_solutions(self, solutions: Sequence[Any]) -> Ints:
        return np.array(solutions, dtype=np.int64).reshape(-1, self.n)

    def to_arrays(self, solutions: Sequence[Any]) -> dict[str, Array]:
        return {"orders": np.array(solutions, dtype=np.min_scalar_type(self.n)).reshape(-1, self.n)}

    def from_arrays(self, arrays: dict[str, Array]) -> Any:
        return arrays["orders"]

    def tabulate_solutions(
        self, batch: Any, values: list[list[Value]], labels: Sequence[str], escape: Callable[[str], str]
    ) -> SolutionTable:
        """A permutation takes one row: its values, and then its items by name."""
        texts = self.names or [str(item) for item in range(self.n)]
        names = np.array(list(map(escape, texts)), dtype=object)
        header = [*labels, *(str(position + 1) for position in range(self.n))]
        rows = ([*row_values, *names[order]] for row_values, order in zip(values, batch, strict=True))
        return SolutionTable(header, rows, texts)

    def get_fingerprint_parts(self) -> list[Any]:
        return [self.cyclic, self.symmetric, *([self.precedence.pairs] if self.precedence else [])]
