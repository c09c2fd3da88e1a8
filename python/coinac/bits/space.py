"""The search space of bit strings, and what the algorithms for it need from a problem."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from numbers import Number
from typing import Any

import numpy as np

from coinac.bits.batches import BitBatch, WordBatch, build_batch, to_masks, to_words
from coinac.bits.bitstring import BitString, count_words, get_canonical_bytes
from coinac.core.diversification import DiversificationStrategy
from coinac.core.problem import Problem
from coinac.core.space import SearchSpace, SolutionTable, hash_bytes
from coinac.core.types import Batch, Value
from coinac.runtime.types import Array, Ints
lazy from coinac.bits.presenter import BitStringPresenter

BIT_PROBLEM_DESCRIPTION = "a BitProblem or another problem of bit strings"
MAX_DIVERSIFIED_BITS = 100_000
MAX_COUNTED_BITS = 100_000
MAX_COUNTED_ONES = 30  # with more, or a wider range, the count is inf
ENUMERATED_BLOCK_BITS = 2**18


class BitSpace(SearchSpace[BitString]):
    """A batch is a `BitBatch`.

    Attributes:
        ones: The minimum and the maximum number of ones, if those are constrained.
    """

    distance_unit = "bits"

    def __init__(self, n: int, ones: tuple[int, int] | None = None, names: tuple[str, ...] | None = None) -> None:
        self.n = n
        self.ones = ones
        self.names = names

    def sample_masks(self, count: int, rng: np.random.Generator) -> Array:
        """Return `count` random strings as rows of Booleans."""
        min_ones, max_ones = self.ones or (0, self.n)
        probability = min(max(min_ones / self.n, 0.5), max_ones / self.n)
        return self.repair_masks(rng.random((count, self.n)) < probability, rng)

    def sample_solutions(self, count: int, seed: int) -> BitBatch:
        return WordBatch.from_masks(self.sample_masks(count, np.random.default_rng(seed)))

    def repair_masks(self, masks: Array, rng: np.random.Generator) -> Array:
        """Return `masks` with random bits flipped in any row that has too few ones or too many."""
        if not self.ones:
            return masks
        counts = masks.sum(axis=1)
        excesses = counts - counts.clip(*self.ones)
        if excesses.any():
            masks = masks.copy()
            for row in np.flatnonzero(excesses).tolist():
                indices = np.flatnonzero(masks[row] == (excesses[row] > 0))
                masks[row, rng.permutation(indices)[: abs(excesses[row])]] ^= True
        return masks

    def validate_batch(self, solutions: Any) -> BitBatch:
        solutions = [solutions] if isinstance(solutions, str | BitString) else list(solutions)
        if solutions and isinstance(solutions[0], Number | np.bool_):
            solutions = [solutions]
        strings = list(map(BitString, solutions))
        for string in strings:
            if len(string) != self.n:
                raise ValueError(f"this problem has {self.n:,} bits, and the string has {len(string):,}")
            if self.ones and not self.ones[0] <= string.count() <= self.ones[1]:
                expected = " to ".join(map(str, dict.fromkeys(self.ones)))
                raise ValueError(f"a solution must have {expected} ones, but one has {string.count()}")
        return build_batch(self.n, strings)

    def decode_solutions(self, batch: Batch) -> list[BitString]:
        return list(batch)

    def encode_arguments(self, batch: Batch, *, as_array: bool) -> Any:
        return to_masks(batch) if as_array else list(batch)

    def get_archive_keys(self, batch: Batch) -> list[bytes]:
        return list(map(get_canonical_bytes, batch))

    def hash_solutions(self, batch: Batch) -> list[int]:
        return list(map(hash_bytes, self.get_archive_keys(batch)))

    def count_solutions(self) -> float:
        min_ones, max_ones = self.ones or (0, self.n)
        if self.n > MAX_COUNTED_BITS or max(min(min_ones, self.n - max_ones), max_ones - min_ones) > MAX_COUNTED_ONES:
            return math.inf
        return sum(math.comb(self.n, count) for count in range(min_ones, max_ones + 1))

    def enumerate_solutions(self) -> Iterator[BitBatch]:
        min_ones, max_ones = self.ones or (0, self.n)
        for one_count in range(min_ones, max_ones + 1):
            rarer_count = min(one_count, self.n - one_count)
            rarer_bit = rarer_count == one_count
            subsets = itertools.combinations(range(self.n), rarer_count)
            for block in itertools.batched(subsets, 1 + ENUMERATED_BLOCK_BITS // self.n, strict=False):
                masks = np.full((len(block), self.n), not rarer_bit)
                np.put_along_axis(masks, np.array(block, dtype=np.int64), rarer_bit, axis=1)
                yield WordBatch.from_masks(masks)

    def compute_distances(self, batch: Batch, other: BitString) -> Array:
        counts: Array = np.bitwise_count(to_words(batch) ^ other.to_words()).sum(axis=1, dtype=np.int64)
        return counts

    def get_solution_bytes(self, solution: BitString) -> int:
        return solution.nbytes

    def to_arrays(self, solutions: Sequence[BitString]) -> dict[str, Array]:
        return {
            "sizes": np.array([string.nbytes // 8 for string in solutions], dtype=np.int64),
            "data": np.frombuffer(b"".join(map(get_canonical_bytes, solutions)), dtype=np.int64),
        }

    def from_arrays(self, arrays: dict[str, Array]) -> list[BitString]:
        parts = np.split(arrays["data"].astype(np.int64, casting="no"), arrays["sizes"].cumsum()[:-1])
        return list(map(self._parse_string, parts))

    def tabulate_solutions(
        self, batch: Batch, values: list[list[Value]], labels: Sequence[str], escape: Callable[[str], str]
    ) -> SolutionTable:
        """A string takes one row if its bits have names, and otherwise a row for each run."""
        if self.names:
            rows = ([*row_values, *map(int, bits)] for row_values, bits in zip(values, batch, strict=True))
            return SolutionTable([*labels, *self.names], rows)
        return SolutionTable(["solution", *labels, "start", "length", "bit"], _iter_run_rows(batch, values))

    def get_fingerprint_parts(self) -> list[Any]:
        return [self.ones] if self.ones else []

    def _parse_string(self, data: Ints) -> BitString:
        """Return the string with this canonical form, which is validated since it comes from a file."""
        if len(data) == count_words(self.n):
            return BitString(np.unpackbits(data.view(np.uint8), count=self.n, bitorder="little"))
        lengths = np.diff(data, prepend=0, append=self.n).tolist()
        return BitString.from_runs((index % 2, length) for index, length in enumerate(lengths))


class BitStringProblem(Problem[BitString]):
    """A problem whose solutions are bit strings."""

    space: BitSpace

    def chosen(self, solution: Any) -> list[Any]:
        """Return the names of the bits that are 1, or their indices if they have no names."""
        indices = np.flatnonzero(self.space.validate_batch([solution])[0]).tolist()
        return [self.names[index] for index in indices] if self.names else list(indices)

    def create_presenter(self) -> BitStringPresenter:
        return BitStringPresenter(self)

    def get_diversification_type(self) -> type[DiversificationStrategy] | None:
        if self.n > MAX_DIVERSIFIED_BITS:
            raise ValueError(f"`alternatives` has a limit of {MAX_DIVERSIFIED_BITS:,} bits, and this has {self.n:,}")
        return None


def _iter_run_rows(batch: Batch, values: list[list[Value]]) -> Iterator[list[Any]]:
    for number, (row_values, string) in enumerate(zip(values, batch, strict=True), 1):
        boundaries = itertools.chain([0], map(int, string.switches), [len(string)])  # `runs` has a size limit
        for index, (start, stop) in enumerate(itertools.pairwise(boundaries)):
            if start < stop:
                yield [number, *row_values, start, stop - start, index % 2]
