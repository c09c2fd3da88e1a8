"""The strategy of `LinkageEDA`: its sub-strategies propose one batch at a time, in the order of a scheduler."""

import math
from typing import NamedTuple

import numpy as np

from coinac.bits.batches import WordBatch, to_masks
from coinac.bits.linkage.compact import CompactSubStrategy
from coinac.bits.linkage.cost_cache import CostCache, hash_strings
from coinac.bits.linkage.enumeration_tracker import EnumerationTracker
from coinac.bits.linkage.flips import GuidedFlips
from coinac.bits.linkage.open_batch import NO_SUB_STRATEGY, OpenBatch
from coinac.bits.linkage.polynomial import Phase, PolynomialLearner
from coinac.bits.linkage.pyramid import Pyramid
from coinac.bits.linkage.scheduler import SUB_STRATEGY_NAMES, Scheduler
from coinac.bits.linkage.sub_strategy import SubStrategy
from coinac.bits.space import BitStringProblem
from coinac.core.population import Population
from coinac.core.scores import Scores
from coinac.core.selection import argsort_costs
from coinac.core.strategy import Context, SearchStrategy, State
from coinac.core.types import Batch
from coinac.runtime.types import Array, Floats

RANDOM_BATCH_SIZE = 8  # also that of the first batch
MAX_RANDOM_CANDIDATES = 256  # from which the new strings of a random batch are taken
ENUMERATED_BATCH_SIZE = 64
ELITE_SIZE = 8

MAX_CACHED_BATCHES = 30  # consecutive batches without a new string, before enumerated or random strings are tried
MAX_FALLBACK_BATCHES = 2  # of those, before cached strings are evaluated again

# A proposed string counts as failed after this many other strings have been observed.
BASE_OVERDUE_LIMIT = 64
OVERDUE_LIMIT_PER_IN_FLIGHT = 20

# In generations.
BASE_STAGNATION_LIMIT = 500
STAGNATION_LIMIT_PER_BIT = 25
SMALL_SPACE_STAGNATION_MARGIN = 20  # the limit is at most the number of solutions plus this


class LinkageModel(NamedTuple):
    """What `LinkageEDA` has learnt.

    Attributes:
        terms: Each set of interacting bits, with what it adds to the cost when all of them are flipped.
        reference: The string from which those flips are counted.
        evaluations: The number of evaluations of each sub-strategy.
    """

    terms: dict[tuple[int, ...], float]
    reference: Array
    evaluations: dict[str, int]


class Portfolio(SearchStrategy):
    """Has one open batch. Once all its costs are known, its sub-strategy observes them and the next batch is opened.

    Attributes:
        elite: The best strings, from which a run can resume if this strategy's revision changes.
    """

    def __init__(self, problem: BitStringProblem, context: Context) -> None:
        n = problem.n
        cost_shape = np.shape(problem.maximize)
        self.problem = problem
        self.space = problem.space
        self.cache = CostCache(n, cost_shape)
        self.tracker = EnumerationTracker(self.space)

        self.pyramid = Pyramid(n)
        self.compact = CompactSubStrategy(context)
        self.flips = GuidedFlips(problem, context.archive, self.cache)
        self.learner = PolynomialLearner(n, context.thread_pool)
        self.sub_strategies: tuple[SubStrategy, ...] = (self.pyramid, self.compact, self.flips, self.learner)
        self.scheduler = Scheduler(problem, self.pyramid, self.learner)

        no_strings = np.empty((0, n), dtype=bool)
        no_costs = np.empty((0, *cost_shape))
        self.batch = OpenBatch(NO_SUB_STRATEGY, no_strings, hash_strings(no_strings), no_costs)
        self.elite = Population(WordBatch.from_masks(no_strings), no_costs)
        self.noise_deviation = 0.0
        self.in_flight_count = 0

        self._solution_count = self.space.count_solutions()
        self.stagnation_limit = min(
            BASE_STAGNATION_LIMIT + STAGNATION_LIMIT_PER_BIT * n, self._solution_count + SMALL_SPACE_STAGNATION_MARGIN
        )
        initial = context.initial if context.inherited is None else context.inherited[:RANDOM_BATCH_SIZE]
        self._initial_strings = no_strings if initial is None else to_masks(initial)

    @property
    def model(self) -> LinkageModel:
        polynomial = self.learner.polynomial
        return LinkageModel(
            terms={term: float(polynomial.coefficients[row]) for term, row in polynomial.row_by_term.items()},
            reference=self.learner.reference.copy(),
            evaluations=dict(zip(SUB_STRATEGY_NAMES, self.scheduler.evaluation_counts.tolist(), strict=True)),
        )

    @property
    def _is_noisy(self) -> bool:
        return self.noise_deviation > 0

    def set_in_flight_count(self, count: int) -> None:
        self.in_flight_count = count

    def propose_solutions(self, count: int | None, seed: int) -> Batch:
        if count is not None:
            strings = self._propose_new_strings(count, np.random.default_rng(seed))
        elif self.batch:
            strings = self.batch.strings[self.batch.unevaluated_rows]
        else:
            strings = self._sample_first_strings(np.random.default_rng(seed))
        return WordBatch.from_masks(strings)

    def observe_scores(self, solutions: Batch, scores: Scores, seed: int, *, is_generation: bool) -> None:
        rng = np.random.default_rng(seed)
        strings = to_masks(solutions)
        hashes = hash_strings(strings)
        costs = scores.sort_keys
        self._set_noise_deviation(scores.noise_deviation)
        self.cache.store_costs(hashes, costs)
        self.tracker.mark_evaluated(hashes)
        self.is_exhausted = self.tracker.is_complete and not (self._is_noisy or self.problem.noisy)
        self._update_elite(strings, costs)

        if not self.batch:
            self._open_batch(NO_SUB_STRATEGY, strings)
        if external_rows := self.batch.record_costs(hashes, costs):
            self.flips.observe_costs(strings[external_rows], costs[external_rows], rng)
            overdue_limit = BASE_OVERDUE_LIMIT + OVERDUE_LIMIT_PER_IN_FLIGHT * self.in_flight_count
            if self.batch.external_count > overdue_limit and self.batch.is_fully_proposed:
                self.batch.fail_unevaluated_rows()
        self._advance_to_unevaluated_batch(rng)

    def get_state(self) -> State:
        return {
            **self.batch.get_state(),
            **self.scheduler.get_state(),
            "elite": self.elite,
            "noise_deviation": self.noise_deviation,
            "memory": self.cache.get_state(),
            "checklist": self.tracker.get_state(),
            "pyramid": self.pyramid.get_state(),
            "compact": self.compact.get_state(),
            "flips": self.flips.get_state(),
            "polynomial": self.learner.get_state(),
        }

    def set_state(self, state: State) -> None:
        self.batch = OpenBatch.from_state(state)
        self.scheduler.set_state(state)
        self.elite = state["elite"]
        self._set_noise_deviation(state["noise_deviation"])
        self.cache.set_state(state["memory"])
        self.tracker.set_state(state["checklist"])
        self.pyramid.set_state(state["pyramid"])
        self.compact.set_state(state["compact"])
        self.flips.set_state(state["flips"])
        self.learner.set_state(state["polynomial"])

    def _set_noise_deviation(self, noise_deviation: float) -> None:
        self.noise_deviation = noise_deviation
        self.flips.is_noisy = self._is_noisy

    def _sample_first_strings(self, rng: np.random.Generator) -> Array:
        random_count = max(0, RANDOM_BATCH_SIZE - len(self._initial_strings))
        return np.vstack([self._initial_strings, self.space.sample_masks(random_count, rng)])

    def _propose_new_strings(self, count: int, rng: np.random.Generator) -> Array:
        """Return `count` strings: the rest of the open batch, then neighbours of a good string, then random ones."""
        if not self.batch:
            self._open_batch(NO_SUB_STRATEGY, self._sample_first_strings(rng))
        batch = self.batch
        parts = [batch.strings[batch.take_rows(count)]]
        self.cache.mark_pending(batch.strings[batch.unevaluated_rows])
        extra_count = count - len(parts[0])
        if extra_count and self.elite:
            neighbours = self.flips.propose_strings(rng, extra_count)
            if not self._is_noisy:
                neighbours = neighbours[self.cache.find_new_rows(neighbours)]
            self.cache.mark_pending(neighbours)
            parts.append(neighbours)
        parts.append(self.space.sample_masks(extra_count, rng))
        return self.space.repair_masks(np.vstack(parts)[:count], rng)

    def _update_elite(self, strings: Array, costs: Floats) -> None:
        """Add the best of `strings`. Under noise the most recent are kept, since the lowest costs are biased."""
        has_better_string = len(self.elite) < ELITE_SIZE or (costs.ndim == 1 and costs.min() < self.elite.costs[-1])
        if not (has_better_string or self._is_noisy):
            return
        best_rows = argsort_costs(costs)[:1]
        elite_strings = np.vstack([strings[best_rows], to_masks(self.elite.solutions)[:ELITE_SIZE]])
        elite_costs = np.concatenate([costs[best_rows], self.elite.costs[:ELITE_SIZE]])
        order = np.arange(len(elite_costs)) if self._is_noisy else argsort_costs(elite_costs)
        rows = order[:ELITE_SIZE]
        self.elite = Population(WordBatch.from_masks(elite_strings[rows]), elite_costs[rows])

    def _advance_to_unevaluated_batch(self, rng: np.random.Generator) -> None:
        """Close and open batches until one has a string whose cost is not cached."""
        max_cached_batches = int(min(MAX_CACHED_BATCHES, self._solution_count))
        for batch_index in range(max_cached_batches + MAX_FALLBACK_BATCHES):
            if self.batch.unevaluated_rows:
                return
            self._close_batch(rng)
            if batch_index < max_cached_batches:
                self._open_scheduled_batch(rng)
            else:
                self._open_batch(NO_SUB_STRATEGY, self._sample_fallback_strings(rng))
        self.batch.clear_costs()  # every string may be cached, and a generation must not be empty

    def _open_batch(self, sub_strategy_index: int, strings: Array) -> None:
        strings = strings.copy()
        hashes = hash_strings(strings)
        costs = self.cache.get_costs(hashes)
        if self._is_noisy:
            costs[:] = math.nan
        self.batch = OpenBatch(sub_strategy_index, strings, hashes, costs)

    def _open_scheduled_batch(self, rng: np.random.Generator) -> None:
        if self.learner.phase == Phase.NOT_STARTED and len(self.pyramid.population):
            self.learner.set_reference(self.pyramid.population[0], self.pyramid.first_cost)
        index, weight = self.scheduler.select_sub_strategy(is_noisy=self._is_noisy)
        strings = self.sub_strategies[index].propose_strings(rng)
        self._open_batch(index, self.space.repair_masks(strings, rng))
        self.scheduler.charge_batch(index, weight, len(self.batch), len(self.batch.unevaluated_rows))

    def _sample_fallback_strings(self, rng: np.random.Generator) -> Array:
        """Return unevaluated strings of a small space, or else random ones, which are new if possible."""
        unevaluated_rows = np.flatnonzero(~self.tracker.is_evaluated)
        if len(unevaluated_rows):
            return self.tracker.strings.take(rng.permutation(unevaluated_rows)[:ENUMERATED_BATCH_SIZE], axis=0)
        candidates = self.space.sample_masks(int(min(MAX_RANDOM_CANDIDATES, 2 * self._solution_count)), rng)
        return candidates[self.cache.find_new_rows(candidates)[:RANDOM_BATCH_SIZE] or [0]]

    def _close_batch(self, rng: np.random.Generator) -> None:
        batch = self.batch
        if batch.sub_strategy_index != NO_SUB_STRATEGY:
            self.sub_strategies[batch.sub_strategy_index].observe_costs(batch.strings, batch.costs, rng)
            self.scheduler.record_costs(batch.sub_strategy_index, batch.costs)
        elif not self.scheduler.evaluation_counts.any():
            best_row = int(argsort_costs(batch.costs)[0])
            self.flips.set_parent(batch.strings[best_row], batch.costs[best_row])
            self.pyramid.start_climb(batch.strings[best_row], float(np.ravel(batch.costs[best_row])[0]), rng)
