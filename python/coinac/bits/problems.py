"""Problems over bit strings: user-defined ones, and four compiled benchmarks."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from coinac._kernels.bit_fitness import Formula, evaluate_switches, evaluate_words
from coinac.bits.batches import SwitchBatch, WordBatch
from coinac.bits.bitstring import MAX_BITS, BitString, get_canonical_bytes
from coinac.bits.space import BitSpace, BitStringProblem
from coinac.core.algorithm import Algorithm
from coinac.core.space import validate_names
from coinac.core.types import Batch
from coinac.evaluation.user_problem import UserProblem
from coinac.runtime.thread_pool import ThreadPool
from coinac.runtime.types import Array, Ints
from coinac.runtime.validation import validate_integer
lazy from coinac.bits.compact_ga import CompactGA
lazy from coinac.bits.edaac import EDAAC
lazy from coinac.bits.linkage.settings import LinkageEDA
lazy from coinac.bits.run_length import RunLengthEDA

MAX_DEFAULT_LINKAGE_BITS = 10_000
MAX_DEFAULT_COMPACT_BITS = 100_000  # learning every bit separately takes millions of evaluations beyond this
SECONDS_PER_WORD = 0.3e-9
SECONDS_PER_BLOCK = 1e-9


class BitProblem(UserProblem[BitString], BitStringProblem):
    """A user-defined function of a `BitString`.

    The default algorithm is `LinkageEDA` up to 10,000 bits, `CompactGA` up to 100,000, and `RunLengthEDA` beyond.

    >>> import numpy as np
    >>> from coinac import BitProblem, solve
    >>> prices = np.array([5, 1, 9, 2, 8, 7])
    >>> solve(BitProblem(6, lambda bits: prices[bits].sum(), maximize=False, ones=2), seed=1).best
    BitString('010100')

    Args:
        n: The number of bits.
        objective: Takes a `BitString`, which NumPy treats as a Boolean mask. It may be compiled: a Numba `cfunc` or
            ctypes function `double f(uint8_t* bits, int64_t n)`. Omit it to drive the search with ask and tell.
        maximize: True or False; for several objectives, one for each.
        ones: The number of bits that are 1: an exact number, an inclusive pair (minimum, maximum), or a range.
        vectorized: `objective` and `violation` take a (k, n) Boolean array and return k values.
        violation, key, cache, noisy, names: As for `PermutationProblem`.

    Raises:
        TypeError: If an argument has the wrong type.
        ValueError: If `n` or `ones` is out of range, or `names` does not have `n` entries.
    """

    compiled_dtypes = ("uint8", "int64")

    def __init__(
        self,
        n: int,
        objective: Callable[..., Any] | None = None,
        *,
        maximize: bool | Sequence[bool],
        ones: int | tuple[int, int] | range | None = None,
        violation: Callable[..., Any] | None = None,
        key: Callable[[BitString], Hashable] | None = None,
        vectorized: bool = False,
        cache: bool = False,
        noisy: bool | None = None,
        names: Iterable[object] | None = None,
    ) -> None:
        n = validate_integer("n", n, 1, MAX_BITS)
        super().__init__(
            BitSpace(n, _validate_ones(ones, n), validate_names(names, n)),
            objective,
            maximize=maximize,
            violation=violation,
            key=key,
            vectorized=vectorized,
            cache=cache,
            noisy=noisy,
        )

    def create_default_algorithm(self, *, has_initial: bool) -> Algorithm:
        if has_initial or self.space.ones or self.objective_count > 1 or self.n <= MAX_DEFAULT_LINKAGE_BITS:
            return LinkageEDA()
        return _create_univariate_algorithm(self.n)


class CompiledProblem(BitStringProblem):
    """A problem that kernels evaluate by a `Formula` and a reference string. Its maximum is n."""

    def __init__(self, reference: BitString, formula: Formula) -> None:
        super().__init__(BitSpace(len(reference)), maximize=True)
        self.optimum = self.n
        self.formula = formula
        self._reference = reference

    def compute_values(self, batch: Batch, thread_pool: ThreadPool) -> list[int]:
        values = np.empty(len(batch), dtype=np.int64)
        if isinstance(batch, SwitchBatch):
            reference = np.frombuffer(get_canonical_bytes(self._reference), dtype=np.int64)
            evaluate_switches(batch.rows, self.n, self.formula, reference, self._ones_before_word, values)
        else:
            assert isinstance(batch, WordBatch)
            self._evaluate_word_rows(batch.rows, values, thread_pool)
        value_list: list[int] = values.tolist()
        return value_list

    def create_default_algorithm(self, *, has_initial: bool) -> Algorithm:
        return LinkageEDA() if has_initial else _create_univariate_algorithm(self.n)

    def get_fingerprint_parts(self) -> list[Any]:
        reference = np.frombuffer(get_canonical_bytes(self._reference), dtype=np.uint8)
        return [self.n, self.formula.get_parameters(), reference]

    def _evaluate_word_rows(self, rows: Array, values: Ints, thread_pool: ThreadPool) -> None:
        reference = self._reference_words

        def evaluate_chunk(start: int, stop: int) -> None:
            evaluate_words(rows[start:stop], self.n, self.formula, reference, values[start:stop])

        block_count = self.n // self.formula.block_size if self.formula.block_weight else 0
        seconds_per_row = SECONDS_PER_WORD * len(reference) + SECONDS_PER_BLOCK * block_count
        thread_pool.run_chunks(evaluate_chunk, len(rows), len(rows) * seconds_per_row)

    @cached_property
    def _reference_words(self) -> Array:
        return self._reference.to_words()

    @cached_property
    def _ones_before_word(self) -> Ints:
        """The prefix sums of the ones in the reference's words; empty if it is stored as switches."""
        if not self._reference.packed:
            return np.empty(0, dtype=np.int64)
        return np.concatenate(([0], np.bitwise_count(self._reference_words).cumsum(dtype=np.int64)))


class AllOnesProblem(CompiledProblem):
    """A benchmark of the EDAAC paper. The reference is all zeros, so the distance to it is the number of ones."""

    def __init__(self, n: int, formula: Formula) -> None:
        n = validate_integer("n", n, 1, MAX_BITS)
        super().__init__(BitString.from_runs([(0, n)]), formula)

    def create_default_algorithm(self, *, has_initial: bool) -> Algorithm:
        return LinkageEDA() if has_initial else EDAAC()

    def __repr__(self) -> str:
        block_argument = f", {self.formula.block_size}" if self.formula.block_weight else ""
        return f"{type(self).__name__}({self.n}{block_argument})"


class OneMax(AllOnesProblem):
    """Maximise the number of ones (equation 2 of the EDAAC paper).

    >>> from coinac import OneMax
    >>> OneMax(4)("1011")
    3

    Args:
        n: The number of bits.

    Raises:
        ValueError: If `n` is not in [1, 10**15].
    """

    def __init__(self, n: int) -> None:
        super().__init__(n, Formula(distance_weight=1))


class RoyalRoad(AllOnesProblem):
    """Maximise the number of bits in blocks that are all ones (equation 3 of the EDAAC paper).

    >>> from coinac import RoyalRoad
    >>> RoyalRoad(6, 3)("111110")
    3

    Args:
        n: The number of bits.
        block: The number of bits in a block.

    Raises:
        ValueError: If `n` is not in [1, 10**15], or is not a multiple of `block`.
    """

    def __init__(self, n: int, block: int) -> None:
        n, self.block = _validate_blocks(n, block)
        super().__init__(n, Formula(block_weight=self.block, block_size=self.block))


class Trap(AllOnesProblem):
    """Maximise a sum of deceptive traps (equations 4 and 5 of the EDAAC paper).

    A block of k bits with u ones has the value k if u = k, and otherwise k − 1 − u.

    >>> from coinac import Trap
    >>> Trap(6, 3)("111000")
    5

    Args:
        n: The number of bits.
        block: k, the number of bits in a block.

    Raises:
        ValueError: If `n` is not in [1, 10**15], or is not a multiple of `block`.
    """

    def __init__(self, n: int, block: int) -> None:
        n, k = _validate_blocks(n, block)
        self.block = k
        # k − 1 − u is −1 for a full block, so that block gets another k + 1.
        super().__init__(n, Formula(constant=n // k * (k - 1), distance_weight=-1, block_weight=k + 1, block_size=k))


class HiddenTarget(CompiledProblem):
    """Maximise the number of bits that match a target. An evaluation takes time proportional to the number of runs.

    >>> from coinac import HiddenTarget
    >>> HiddenTarget("1100")("1000")
    3

    Args:
        bitstring: The target, in any form that `BitString` accepts.

    Raises:
        TypeError, ValueError: If `bitstring` is not a string of bits.
    """

    def __init__(self, bitstring: Any) -> None:
        self.target = BitString(bitstring)
        super().__init__(self.target, Formula(constant=len(self.target), distance_weight=-1))


def _create_univariate_algorithm(n: int) -> Algorithm:
    return CompactGA() if n <= MAX_DEFAULT_COMPACT_BITS else RunLengthEDA()


def _validate_ones(ones: Any, n: int) -> tuple[int, int] | None:
    """Return the minimum and the maximum number of ones, or None if every number is allowed."""
    if ones is None:
        return None
    if isinstance(ones, range) and ones.step == 1:
        ones = (ones.start, ones.stop - 1)
    if np.shape(ones) not in ((), (2,)) or isinstance(ones, range):
        raise ValueError(f"ones must be a number, a pair (minimum, maximum) or a range with step 1, not {ones!r}")
    min_ones, max_ones = (validate_integer("ones", count, 0, n) for count in np.broadcast_to(ones, 2).tolist())
    if min_ones > max_ones:
        raise ValueError(f"ones must have the minimum before the maximum, not {ones!r}")
    return None if (min_ones, max_ones) == (0, n) else (min_ones, max_ones)


def _validate_blocks(n: int, block: int) -> tuple[int, int]:
    n = validate_integer("n", n, 1, MAX_BITS)
    block = validate_integer("block", block, 1)
    if n % block:
        raise ValueError(f"n must be a multiple of block, got n={n:,} and block={block:,}")
    return n, block
