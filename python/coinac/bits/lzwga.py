"""LZWGA: a genetic algorithm over the codes of an LZW-compressed string."""

import math
from dataclasses import dataclass

import numpy as np

from coinac._kernels import lzw
from coinac.bits.algorithm import BitAlgorithm
from coinac.bits.batches import WordBatch
from coinac.bits.bitstring import count_words
from coinac.core.algorithm import MAX_POPULATION, Strategy, check_batch_size
from coinac.core.selection import argsort_costs, run_tournaments
from coinac.core.strategy import Context, State
from coinac.core.types import Batch
from coinac.runtime.types import Array, Floats
from coinac.runtime.validation import validate_integer

MAX_BITS = 10**8
MAX_MUTATIONS = 10_000
TOURNAMENT_SIZE = 4
SECONDS_PER_GENE = 6e-9

# The default number of genes is the larger of n / DEFAULT_BITS_PER_GENE and DEFAULT_GENES_PER_ROOT × √n.
DEFAULT_BITS_PER_GENE = 8
DEFAULT_GENES_PER_ROOT = 40


@dataclass(frozen=True, kw_only=True)
class LZWGA(BitAlgorithm):
    """Evolves integer codes that LZW decodes, from the dictionary {0, 1}, into a much longer string.

    The encoding is that of Kunasol, Suwannik and Chongstitvatana. The operators are standard ones of our choice:
    tournaments of 4, one-point crossover and random codes, both more often at early genes. The better half of the
    parents and children together survives.

    >>> from coinac import LZWGA, OneMax, solve
    >>> solve(OneMax(1000), LZWGA(), seed=1).value
    1000

    Args:
        population: The number of genomes that survive, and of children in each generation.
        genes: The number of codes in a genome. By default n / 8, and relatively more below 100,000 bits. The published
            comparison has 40,000 for a million bits, which takes ten times as many generations.
        mutations: Between 1 and this many ranges of a child's genes are redrawn.

    Raises:
        TypeError: If a setting is not a number.
        ValueError: If a setting is out of range.
    """

    population: int = 16
    genes: int | None = None
    mutations: int = 2

    def __post_init__(self) -> None:
        self._set_validated_fields(
            population=validate_integer("population", self.population, 2, MAX_POPULATION),
            genes=None if self.genes is None else validate_integer("genes", self.genes, 1, MAX_BITS),
            mutations=validate_integer("mutations", self.mutations, 1, MAX_MUTATIONS),
        )

    def start(self, context: Context) -> Strategy:
        self._validate_context(context, MAX_BITS)
        return LZWStrategy(self, context)


class LZWStrategy(Strategy):
    """One run of `LZWGA`. `genomes` is the population, best first."""

    stagnation_limit = 1000

    def __init__(self, settings: LZWGA, context: Context) -> None:
        n = context.problem.n
        self.n = n
        self.settings = settings
        self.thread_pool = context.thread_pool
        default_gene_count = max(n // DEFAULT_BITS_PER_GENE, DEFAULT_GENES_PER_ROOT * math.isqrt(n))
        self.gene_count = min(n, settings.genes or default_gene_count)
        check_batch_size(settings.population, 8 * (self.gene_count + count_words(n)))
        self.genomes = np.empty((0, 0), dtype=np.uint32)  # no columns, so that a saved population may have any number
        self.costs = np.empty(0)

    @property
    def model(self) -> Array | None:
        """The codes of the best genome."""
        return self.genomes[0].copy() if len(self.genomes) else None

    def sample(self, seed: int) -> Batch:
        child_count = self.settings.population
        children = np.empty((child_count, self.gene_count), dtype=np.uint32)
        rows = np.empty((child_count, count_words(self.n)), dtype=np.uint64)
        parents = None
        if len(self.genomes):
            rng = np.random.default_rng(seed)
            parents = run_tournaments(self.costs, 2 * child_count, TOURNAMENT_SIZE, rng).reshape(-1, 2)

        def sample_chunk(start: int, stop: int) -> None:
            chunk = children[start:stop]
            if parents is None:
                lzw.randomize_genomes(chunk, seed, start)
            else:
                lzw.breed_children(self.genomes, parents[start:stop], chunk, self.settings.mutations, seed, start)
            scratch = np.empty(self.gene_count, dtype=np.uint32)
            lzw.decode_genomes(chunk, self.n, rows[start:stop], scratch, self.thread_pool.cancellation.flag)

        self.thread_pool.run_chunks(sample_chunk, child_count, children.size * SECONDS_PER_GENE)
        return WordBatch(self.n, rows, children)

    def update(self, batch: Batch, costs: Floats, seed: int) -> None:
        assert isinstance(batch, WordBatch)
        # Children come first and so win ties, which lets the search drift across a plateau.
        candidates = [*batch.genomes, *self.genomes]
        candidate_costs = np.concatenate((costs, self.costs))
        survivors = argsort_costs(candidate_costs)[: self.settings.population]
        self.genomes = np.array([candidates[index] for index in survivors])
        self.costs = candidate_costs[survivors]

    def get_state(self) -> State:
        return {"genomes": self.genomes, "costs": self.costs}

    def set_state(self, state: State) -> None:
        self.genomes = state["genomes"]
        self.costs = state["costs"]
        if len(self.genomes) != len(self.costs):
            raise ValueError(f"costs must have the length {len(self.genomes)}, got {len(self.costs)}")
        if not len(self.genomes):
            return
        self.gene_count = self.genomes.shape[1]  # the version that saved them may have had another default
        if not 0 < self.gene_count <= self.n:
            raise ValueError(f"genomes must have 1 to {self.n} genes, got {self.gene_count}")
        if (self.genomes > np.arange(1, self.gene_count + 1)).any():
            raise ValueError("genomes must be LZW codes, with gene i in [0, i + 1]")
