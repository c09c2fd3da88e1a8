"""The compact GA: one probability for each bit, which moves towards the better of two samples."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from coinac._kernels.compact import TILE_WORDS, sample_children, update_planes
from coinac.bits.algorithm import BitAlgorithm
from coinac.bits.batches import WordBatch
from coinac.bits.bitstring import count_words
from coinac.core.algorithm import Strategy, check_batch_size
from coinac.core.strategy import Context, State
from coinac.core.types import Batch
from coinac.runtime.types import Floats
from coinac.runtime.validation import validate_integer

MAX_BITS = 10**7
MAX_DEPTH = 24  # the base-2 logarithm of the population
MAX_PAIRS = 4096
MIN_DEFAULT_POPULATION = 16
MAX_DEFAULT_PAIRS = 128
MAX_DEFAULT_WORDS = 2**17  # in a generation, so that it stays in the CPU cache
SECONDS_PER_WORD = 0.3e-9

# Pairs without improvement before a restart: enough to try each single flip, and for it to spread.
RESTART_PAIRS_PER_BIT = 10
RESTART_PAIRS_PER_INDIVIDUAL = 8

# A run with no budget ends after this many pairs without improvement, plus this many of the first restart intervals.
BASE_STAGNATION_PAIRS = 1000
STAGNATION_RESTART_INTERVALS = 4


@dataclass(frozen=True, kw_only=True)
class CompactGA(BitAlgorithm):
    """Learns each bit independently, which suits an optimum with no structure.

    A generation samples pairs of strings. Where the two differ, the probability moves by 1 / `population` towards the
    better one. After stagnation, the search restarts with twice the population.

    >>> from coinac import CompactGA, HiddenTarget, solve
    >>> solve(HiddenTarget("0110100111010001"), CompactGA(), seed=1).best
    BitString('0110100111010001')

    Args:
        population: The size of the simulated population, a power of two. The default depends on n.
        pairs: The number of pairs in a generation. 1 is the classic algorithm. The default, up to a quarter of the
            population, needs about as many evaluations and far less time.

    Raises:
        TypeError: If a setting is not a number.
        ValueError: If a setting is out of range, or `population` is not a power of two.
    """

    population: int | None = None
    pairs: int | None = None

    def __post_init__(self) -> None:
        if self.population is not None:
            population = validate_integer("population", self.population, 2, 2**MAX_DEPTH)
            if population.bit_count() != 1:
                raise ValueError(f"population must be a power of two, not {population}")
            self._set_validated_fields(population=population)
        if self.pairs is not None:
            self._set_validated_fields(pairs=validate_integer("pairs", self.pairs, 1, MAX_PAIRS))

    def start(self, context: Context) -> Strategy:
        self._validate_context(context, MAX_BITS)
        return CompactStrategy(self, context)


class CompactStrategy(Strategy):
    """One run of `CompactGA`.

    Attributes:
        planes: Row b has bit b of each position's counter. The probability of a 1 is the counter over 2**depth.
        min_cost: The lowest cost since the last restart.
        stagnant_pairs: The number of pairs since that cost was reached.
    """

    min_cost: float
    stagnant_pairs: int

    def __init__(self, settings: CompactGA, context: Context) -> None:
        self.thread_pool = context.thread_pool
        self.n = context.problem.n
        self.word_count = count_words(self.n)
        self.padded_word_count = self.word_count + -self.word_count % TILE_WORDS
        # Below about √n·ln n, genetic drift fixes many bits at the wrong value before selection has an effect.
        population = settings.population or max(MIN_DEFAULT_POPULATION, math.sqrt(self.n) * math.log(self.n) / 2)
        self._reset_model(round(math.log2(population)))
        max_cached_pairs = MAX_DEFAULT_WORDS // (2 * self.padded_word_count)
        self.pair_count = settings.pairs or max(1, min(2**self.depth // 4, MAX_DEFAULT_PAIRS, max_cached_pairs))
        check_batch_size(2 * self.pair_count, 16 * self.padded_word_count)  # each string exists in two copies
        self._last_children = np.empty((2 * self.pair_count, self.padded_word_count), dtype=np.uint64)
        stagnation_pairs = BASE_STAGNATION_PAIRS + STAGNATION_RESTART_INTERVALS * self._restart_interval
        self.stagnation_limit = math.ceil(stagnation_pairs / self.pair_count)

    @property
    def model(self) -> Floats:
        """The probability of a 1 at each position."""
        counters = np.zeros(self.n, dtype=np.min_scalar_type(1 << self.depth))
        for plane in self.planes[::-1]:
            counters += counters
            counters |= np.unpackbits(plane.view(np.uint8), count=self.n, bitorder="little")
        return counters * 0.5**self.depth

    @property
    def depth(self) -> int:
        return len(self.planes) - 1

    @property
    def _restart_interval(self) -> int:
        return RESTART_PAIRS_PER_BIT * self.n + (RESTART_PAIRS_PER_INDIVIDUAL << self.depth)

    def sample(self, seed: int) -> Batch:
        children = self._last_children
        sample_chunk = partial(sample_children, self.planes, self.n, seed, children)
        self.thread_pool.run_chunks(sample_chunk, len(children), len(children) * self.planes.size * SECONDS_PER_WORD)
        return WordBatch(self.n, children[:, : self.word_count].copy())

    def update(self, batch: Batch, costs: Floats, seed: int) -> None:
        update_planes(self.planes, self.n, self._last_children, costs)
        batch_min_cost = float(costs[costs.argmin()])
        self.stagnant_pairs = 0 if batch_min_cost < self.min_cost else self.stagnant_pairs + self.pair_count
        self.min_cost = min(batch_min_cost, self.min_cost)
        if self.stagnant_pairs >= self._restart_interval:
            self._reset_model(min(self.depth + 1, MAX_DEPTH))

    def get_state(self) -> State:
        return {"planes": self.planes, "lowest": self.min_cost, "stale": self.stagnant_pairs}

    def set_state(self, state: State) -> None:
        self.planes = state["planes"]
        self.min_cost = state["lowest"]
        self.stagnant_pairs = state["stale"]
        if not 1 <= self.depth <= MAX_DEPTH:
            raise ValueError(f"planes must have 2 to {MAX_DEPTH + 1} rows, got {len(self.planes)}")

    def _reset_model(self, depth: int) -> None:
        self.planes = np.zeros((depth + 1, self.padded_word_count), dtype=np.uint64)
        self.planes[depth - 1] = ~np.uint64(0)  # every probability is 0.5
        self.min_cost = math.inf
        self.stagnant_pairs = 0
