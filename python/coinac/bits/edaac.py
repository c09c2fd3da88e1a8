"""EDAAC: a bivariate normal model of the two numbers of an arithmetic code (Figure 3 of the paper)."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from coinac.bits.algorithm import BitAlgorithm
from coinac.bits.batches import BitBatch
from coinac.bits.decoding import decode_genomes
from coinac.core.algorithm import MAX_POPULATION, Strategy
from coinac.core.selection import run_tournaments
from coinac.core.strategy import Context, State
from coinac.core.types import Batch
from coinac.runtime.types import Floats
from coinac.runtime.validation import validate_float, validate_integer

MIN_POPULATION = 4
MAX_TOURNAMENT = 100
MAX_SAMPLING_ROUNDS = 20
SCOUT_SIGMA = 2.0  # of the logarithm of the odds, so a typical factor is 7
MAX_GENE = math.nextafter(1, 0)
PAPER_GENERATIONS = 500


@dataclass(frozen=True, kw_only=True)
class EDAAC(BitAlgorithm):
    """Searches strings of any length through genomes of two doubles, p and c.

    Two doubles encode a vanishing fraction of all strings, mostly those with a few long runs. For other optima use
    `RunLengthEDA` or `CompactGA`.

    >>> from coinac import EDAAC, OneMax, solve
    >>> solve(OneMax(10**6), EDAAC(), seed=1).value
    1000000

    Args:
        population: The number of genomes. Each generation selects half of them, and samples the other half.
        tournament: The size of a selection tournament.
        scouts: The fraction of the offspring whose odds p / (1 − p) are multiplied by a log-normal factor. They reach
            other orders of magnitude, which a converged model cannot. The paper has none.
        restart_after: Restart after this many generations in which neither the best cost nor the total cost of the
            selected genomes improved. With None, as in the paper, a run never restarts, and ends at generation 500
            unless it has another stopping criterion.

    Raises:
        TypeError: If a setting is not a number.
        ValueError: If a setting is out of range.
    """

    population: int = 200
    tournament: int = 4
    scouts: float = 0.1
    restart_after: int | None = 5

    def __post_init__(self) -> None:
        self._set_validated_fields(
            population=validate_integer("population", self.population, MIN_POPULATION, MAX_POPULATION),
            tournament=validate_integer("tournament", self.tournament, 1, MAX_TOURNAMENT),
            scouts=validate_float("scouts", self.scouts, 0, 1),
        )
        if self.restart_after is not None:
            self._set_validated_fields(restart_after=validate_integer("restart_after", self.restart_after, 1))

    @classmethod
    def paper(cls) -> Self:
        """Return the published algorithm, with the settings of the paper's Table II."""
        return cls(scouts=0, restart_after=None)

    def start(self, context: Context) -> Strategy:
        self._validate_context(context)
        return EDAACStrategy(self, context)


class NormalModel(NamedTuple):
    """The distribution of the selected genomes (section III-C), and the best (p, c) since the last restart."""

    mean_p: float
    mean_c: float
    sigma_p: float
    sigma_c: float
    rho: float
    best: tuple[float, float]

    @classmethod
    def from_genomes(cls, genomes: Floats) -> Self:
        """Fit the model to rows (p, c), of which the first is the best."""
        count = len(genomes)
        best_p, best_c = genomes[0].tolist()
        offsets = (genomes - genomes[0]).T.copy()  # from a genome, so that equal genomes have a deviation of exactly 0
        mean_offsets = offsets.sum(axis=1) / count
        offsets -= mean_offsets[:, None]
        sigma_p, sigma_c = np.sqrt((offsets * offsets).sum(axis=1) / count).tolist()
        covariance = float((offsets[0] * offsets[1]).sum()) / count
        sigma_product = sigma_p * sigma_c
        rho = covariance / sigma_product if sigma_product else 0.0
        mean_offset_p, mean_offset_c = mean_offsets.tolist()
        return cls(best_p + mean_offset_p, best_c + mean_offset_c, sigma_p, sigma_c, rho, (best_p, best_c))

    def sample_genomes(self, count: int, rng: np.random.Generator) -> Floats:
        """Return `count` genomes in [0, 1), by rejection sampling. After `MAX_SAMPLING_ROUNDS` the rest are clipped."""
        accepted = np.empty((0, 2))
        for _ in range(MAX_SAMPLING_ROUNDS):
            genomes = rng.standard_normal((2 * count, 2))
            p = genomes[:, 0]
            c = genomes[:, 1]
            c += self.rho * p  # equation 1, in units of σ
            c *= self.sigma_c
            c += self.mean_c
            p *= self.sigma_p
            p += self.mean_p
            is_in_range = (np.minimum(p, c) >= 0) & (np.maximum(p, c) < 1)
            accepted = np.concatenate((accepted, genomes.compress(is_in_range, axis=0)))
            if len(accepted) >= count:
                return accepted[:count]
        return np.concatenate((accepted, genomes.clip(0, MAX_GENE)))[:count]


class EDAACStrategy(Strategy):
    """One run of `EDAAC`.

    Attributes:
        selected: The selected genomes, the paper's Q, with the best first.
        min_total_cost: The lowest sum of `selected_costs` since the last restart.
    """

    stagnation_limit = 6000  # ten times the mean number of generations for the hardest of the paper's traps

    def __init__(self, settings: EDAAC, context: Context) -> None:
        self.settings = settings
        self.n = context.problem.n
        self.thread_pool = context.thread_pool
        self.max_generations = PAPER_GENERATIONS if settings.restart_after is None else None
        self.is_published = settings == EDAAC.paper()
        self.selected = np.empty((0, 2))
        self.selected_costs = np.empty(0)
        self.min_total_cost = math.inf
        self.stagnant_generations = 0

    @property
    def model(self) -> NormalModel | None:
        return NormalModel.from_genomes(self.selected) if len(self.selected) else None

    @property
    def _is_starting(self) -> bool:
        """Whether the next generation is uniformly random: the first one, or a restart."""
        return not len(self.selected) or self.stagnant_generations == self.settings.restart_after

    def sample(self, seed: int) -> Batch:
        rng = np.random.default_rng(2 * seed)
        genomes = rng.random((self.settings.population, 2)) if self._is_starting else self._sample_offspring(rng)
        return decode_genomes(genomes, self.n, self.thread_pool)

    def update(self, batch: Batch, costs: Floats, seed: int) -> None:
        assert isinstance(batch, BitBatch)
        genomes = batch.genomes
        is_starting = self._is_starting
        if not is_starting:
            genomes = np.concatenate((self.selected, genomes))
            costs = np.concatenate((self.selected_costs, costs))
        rng = np.random.default_rng(2 * seed + 1)
        winners = run_tournaments(costs, self.settings.population // 2 - 1, self.settings.tournament, rng)
        best_row = costs.argmin()
        selected_rows = np.concatenate(([best_row], winners))
        self.selected = genomes.take(selected_rows, axis=0)
        self.selected_costs = costs[selected_rows]

        # On a trap the best cost stagnates for long while the others improve, so the total counts as progress too.
        total_cost = sum(self.selected_costs.tolist())
        has_improved = is_starting or best_row != 0 or total_cost < self.min_total_cost
        self.stagnant_generations = 0 if has_improved else self.stagnant_generations + 1
        self.min_total_cost = total_cost if is_starting else min(total_cost, self.min_total_cost)

    def get_state(self) -> State:
        return {
            "selected": self.selected,
            "costs": self.selected_costs,
            "lowest_total": self.min_total_cost,
            "stale": self.stagnant_generations,
        }

    def set_state(self, state: State) -> None:
        self.selected = state["selected"]
        self.selected_costs = state["costs"]
        self.min_total_cost = state["lowest_total"]
        self.stagnant_generations = state["stale"]
        if not ((self.selected >= 0) & (self.selected < 1)).all():
            raise ValueError("selected must hold genomes in [0, 1)")
        max_count = self.settings.population // 2
        if not len(self.selected) == len(self.selected_costs) <= max_count:
            raise ValueError(
                f"selected and costs must have one length of at most {max_count}, "
                f"got {len(self.selected)} and {len(self.selected_costs)}"
            )

    def _sample_offspring(self, rng: np.random.Generator) -> Floats:
        offspring_count = self.settings.population - len(self.selected)
        genomes = NormalModel.from_genomes(self.selected).sample_genomes(offspring_count, rng)
        if scout_count := round(self.settings.scouts * offspring_count):
            p = genomes[:scout_count, 0]
            scaled_p = p * rng.lognormal(0, SCOUT_SIGMA, scout_count)
            genomes[:scout_count, 0] = np.minimum(scaled_p / (scaled_p + (1 - p)), MAX_GENE)
        return genomes
