"""The state of a search, and the one method that records results in it."""

import copy
import math
from typing import Any, NamedTuple
lazy import hashlib

import numpy as np

from coinac.core.archive.alternatives import Alternatives
from coinac.core.archive.base import Archive, ArchiveEntry
from coinac.core.archive.best import BestArchive
from coinac.core.batch import EvaluatedBatch, ValueSource
from coinac.core.proof import ProofStatus
from coinac.core.result import ProgressCounters
from coinac.core.scores import Scores
from coinac.core.strategy import SearchStrategy
from coinac.core.tolerance import estimate_resolution
from coinac.core.types import Batch, Value
from coinac.core.values import compute_feasible_mean, convert_to_costs, get_objective_signs, parse_value
from coinac.engine.constraints import ConstraintTracker
from coinac.engine.history import History, HistoryRow
from coinac.engine.lineage import Lineage
from coinac.engine.noise import NoiseMonitor
from coinac.engine.pending import PendingEvaluations
from coinac.engine.progress import LastImprovement, ProgressTracker
from coinac.runtime.interrupts import DeferredInterrupts
from coinac.runtime.stopwatch import Stopwatch
from coinac.runtime.types import Floats
from coinac.runtime.validation import MAX_EXACT_INTEGER

SEED_RANGE = 2**62  # leaves a 64-bit seed room to count generations
RESOLUTION_SAMPLE_SIZE = 32  # the first values of a run, from which the size of cancelling terms is estimated


class Preview(NamedTuple):
    """What the state would be if the partial batch were recorded now."""

    archive: Archive
    extra_history: list[HistoryRow]
    last_found: ProgressCounters


class SearchState:
    """Everything that a run has found and counted. Only its own methods change it.

    Attributes:
        recorded_generations, recorded_evaluations: Without the partial batch.
        partial_batch: The generation that is being evaluated, or was cut short. Nothing has been learnt from it.
        value_offset: Subtracted from values before they become costs, so that huge integers stay distinct.
        pending: Exists once solutions have been handed out by ask and tell, or by `in_flight`.
        is_consistent: False if an exception broke off `record_results`.
    """

    def __init__(
        self,
        archive: Archive,
        strategy: SearchStrategy,
        seed: int,
        alternatives: Alternatives | None,
        interrupts: DeferredInterrupts,
        stopwatch: Stopwatch,
    ) -> None:
        self.problem = archive.problem
        self.archive = archive
        self.strategy = strategy
        self.seed = seed
        self.alternatives = alternatives
        self.interrupts = interrupts
        self.stopwatch = stopwatch
        self.first_generation_seed = int.from_bytes(hashlib.blake2b(str(seed).encode()).digest()) % SEED_RANGE
        self.recorded_generations = 0
        self.recorded_evaluations = 0
        self.partial_batch: EvaluatedBatch | None = None
        self.value_offset: Value = None
        self.pending: PendingEvaluations | None = None
        self.is_consistent = True
        self.history = History(self.problem.objective_count)
        self.progress = ProgressTracker()
        self.constraints = ConstraintTracker(self.problem.space)
        self.noise = NoiseMonitor(archive, is_published=strategy.is_published)
        self.proof = ProofStatus()
        self.lineage = Lineage()
        self._signs = get_objective_signs(self.problem.maximize)
        self._unused_alternatives: list[ArchiveEntry] = []  # from a checkpoint, beyond those that this run asks for

    @property
    def generations(self) -> int:
        return self.recorded_generations + bool(self.partial_batch and self.partial_batch.counts_as_generation)

    @property
    def evaluations(self) -> int:
        return self.recorded_evaluations + (self.partial_batch.evaluations if self.partial_batch else 0)

    @property
    def violation_calls(self) -> int:
        return self.constraints.call_count + (self.partial_batch.violation_calls if self.partial_batch else 0)

    @property
    def stagnation_counter(self) -> int:
        """The recorded generations or evaluations, whichever the strategy's stagnation limit counts."""
        if self.strategy.counts_stagnation_in_evaluations:
            return max(self.recorded_evaluations, self.constraints.call_count)
        return self.recorded_generations

    @property
    def generation_seed(self) -> int:
        """The source of all randomness in the next generation."""
        return self.first_generation_seed + self.recorded_generations

    @property
    def cost_offset(self) -> Value:
        return self._signs * self.value_offset if self.value_offset else 0

    @property
    def best_value(self) -> Value:
        """For each objective; NaN before there is one. Under noise it is a mean of held-out evaluations."""
        if self.is_noisy:
            return self.noise.resampler.measured_value
        return self.preview_partial_batch().archive.best_values

    @property
    def is_noisy(self) -> bool:
        return self.noise.checker.is_noisy

    @property
    def has_user_values(self) -> bool:
        return self.problem.objective is not None or self.pending is not None

    @property
    def is_exhausted(self) -> bool:
        """Whether every solution has been evaluated, and no repeat is pending to confirm that."""
        return self.strategy.is_exhausted and not self.noise.checker.pending

    def record_results(self, batch: EvaluatedBatch, *, should_learn: bool = True) -> None:
        """Count a batch, offer it to the archive, check it for noise, and let the strategy learn from it.

        Every value of a run comes through here. A signal waits until the state is consistent again.

        Raises:
            TypeError, ValueError: If a value cannot be ranked, or the user's `key` fails. The state is then unchanged.
        """
        solutions, values, costs = batch.get_results(self.problem.maximize)
        with self.interrupts:
            self._widen_tolerance(self.archive, batch, values)
            has_progress = self.archive.add_solutions(solutions, values, costs)
            if self.alternatives:
                self.alternatives.add_solutions(solutions, values, costs)
            if batch.source is ValueSource.PROOF:
                if has_progress:
                    self.progress.record_find(self._get_counters())
                return

            self.is_consistent = False
            seed = self.generation_seed
            if batch is self.partial_batch:
                self.partial_batch = None
            self._count_batch(batch, solutions, costs)
            self._update_progress(batch, has_archive_progress=has_progress)
            has_user_values = self.has_user_values
            if has_user_values:
                self.noise.record_values(batch, solutions, values, costs, self.evaluations)
            if should_learn and batch.repeat_count < len(values):
                self._update_strategy(batch, solutions, self._compute_scores(batch, solutions, values, costs), seed)
            if has_user_values:
                self._schedule_checks(batch.source, solutions, values, costs)
            self.is_consistent = True

    def record_skipped_generations(self, means: Floats, generation_size: int) -> None:
        """Count generations that a kernel ran without progress. `means` are their mean values."""
        self.history.record_skipped(means, generation_size)
        self.recorded_generations += len(means)
        self.recorded_evaluations += len(means) * generation_size

    def set_partial_batch(self, batch: EvaluatedBatch | None) -> None:
        self.partial_batch = batch

    def set_strategy(self, strategy: SearchStrategy) -> None:
        self.strategy = strategy

    def get_or_create_pending(self) -> PendingEvaluations:
        if self.pending is None:
            self.pending = PendingEvaluations(self.problem.space)
        return self.pending

    def preview_partial_batch(self) -> Preview:
        batch = self.partial_batch
        if batch is None or not batch.values:
            return Preview(self.archive, [], self.progress.last_found)
        solutions, values, costs = batch.get_results(self.problem.maximize)
        archive = copy.copy(self.archive)
        self._widen_tolerance(archive, batch, values)
        has_progress = archive.add_solutions(solutions, values, costs)
        counters = ProgressCounters(self.generations, self.evaluations, self.stopwatch.elapsed)
        row = self._build_history_row(self.generations, self.evaluations, archive, costs)
        extra_history = [row] if batch.counts_as_generation else []
        return Preview(archive, extra_history, counters if has_progress else self.progress.last_found)

    def get_state(self) -> tuple[dict[str, Any], dict[str, list[Any]]]:
        """Return plain data, and lists of solutions by name. The history, strategy and partial batch are left out."""
        entries = self.archive.entries.values()
        alternatives = [*(self.alternatives.entries if self.alternatives else []), *self._unused_alternatives]
        constraints, least_violating = self.constraints.get_state()
        resampling, candidates = self.noise.resampler.get_state()
        repeat_checks, checked_solutions = self.noise.checker.get_state(is_told=self.pending is not None)
        pending, asked_solutions = self.pending.get_state() if self.pending else (None, [])
        state = {
            "finished": [self.recorded_generations, self.recorded_evaluations],
            "seconds": self.stopwatch.elapsed,
            "origin": self.value_offset,
            "values": [entry.value for entry in entries],
            "value_epsilon": max(
                self.archive.value_epsilon, self.partial_batch.value_epsilon if self.partial_batch else 0
            ),
            "value_resolution": self.archive.tolerance.typical_resolution,
            "alternatives": [entry.value for entry in alternatives],
            "resampling": resampling,
            "repeat_checks": repeat_checks,
            "asked": pending,
            "lineage": self.lineage.get_state(),
            **self.progress.get_state(),
            **constraints,
        }
        solutions = {
            "archive": [entry.solution for entry in entries],
            "alternatives": [entry.solution for entry in alternatives],
            "least_violating": least_violating,
            "candidates": candidates,
            "repeat_checks": checked_solutions,
            "asked": asked_solutions,
        }
        return state, solutions

    def set_state(self, state: dict[str, Any], solutions: dict[str, list[Any]]) -> None:
        """Restore in a new state what `get_state` returned."""
        self.recorded_generations, self.recorded_evaluations = map(int, state["finished"])
        self.stopwatch.add_seconds(state["seconds"])
        self.value_offset = None if state["origin"] is None else int(state["origin"])
        self.archive.widen_tolerance(float(state["value_epsilon"]))
        self.archive.allow_cancellation(float(state["value_resolution"]))
        values = list(map(parse_value, state["values"]))
        if len(values) != len(solutions["archive"]):
            raise ValueError(f"its archive has {len(solutions['archive']):,} solutions and {len(values):,} values")
        if values:
            batch = self.problem.space.validate_batch(solutions["archive"])
            self.archive.restore_solutions(batch, values, convert_to_costs(values, self.problem.maximize))
        alternatives = list(
            map(ArchiveEntry, solutions["alternatives"], map(parse_value, state["alternatives"]), strict=True)
        )
        used_count = self.alternatives.count if self.alternatives else 0
        if self.alternatives:
            self.alternatives = Alternatives(self.alternatives.archive, used_count, alternatives[:used_count])
        self._unused_alternatives = alternatives[used_count:]
        self.progress.set_state(state)
        self.constraints.set_state(state, solutions["least_violating"])
        self.lineage.set_state(state["lineage"])
        self.noise.checker.set_state(state["repeat_checks"], solutions["repeat_checks"])
        if self.problem.noisy is not False:
            self.noise.resampler.set_state(state["resampling"], solutions["candidates"])
        if state["asked"]:
            self.get_or_create_pending().set_state(state["asked"], solutions["asked"])

    def _widen_tolerance(self, archive: Archive, batch: EvaluatedBatch, values: list[Value]) -> None:
        archive.widen_tolerance(batch.value_epsilon)
        if self.recorded_evaluations < RESOLUTION_SAMPLE_SIZE and self.has_user_values:
            archive.allow_cancellation(estimate_resolution(values[:RESOLUTION_SAMPLE_SIZE]))

    def _get_counters(self) -> ProgressCounters:
        return ProgressCounters(self.recorded_generations, self.recorded_evaluations, self.stopwatch.elapsed)

    def _build_history_row(self, generations: int, evaluations: int, archive: Archive, costs: Floats) -> HistoryRow:
        return generations, evaluations, archive.best_values, self._signs * compute_feasible_mean(costs), len(archive)

    def _count_batch(self, batch: EvaluatedBatch, solutions: Batch, costs: Floats) -> None:
        self.recorded_evaluations += batch.evaluations
        if batch.counts_as_generation:
            self.recorded_generations += 1
            self.history.record_row(
                self._build_history_row(self.recorded_generations, self.recorded_evaluations, self.archive, costs)
            )
        self.lineage.record_generation(costs, self.problem.space.hash_solutions(solutions) if self.pending else [])
        if batch.violation_calls:
            self.constraints.record_calls(batch.violation_calls)

    def _update_progress(self, batch: EvaluatedBatch, *, has_archive_progress: bool) -> None:
        """While nothing is feasible, a lower violation is progress too."""
        archive = self.archive
        has_lower_violation = bool(batch.violation_calls) and self.constraints.update_least_violation(batch)
        if self.value_offset is None and archive:
            first_value = archive.best_values
            is_huge = isinstance(first_value, int) and abs(first_value) >= MAX_EXACT_INTEGER / 2
            self.value_offset = first_value if is_huge else 0
        if has_archive_progress or (has_lower_violation and not archive):
            cost = float(archive.best_cost - self.cost_offset) if isinstance(archive, BestArchive) else math.inf
            self.progress.record_find(self._get_counters())
            self.progress.record_improvement(
                LastImprovement(self.stagnation_counter, cost, len(archive)), self.strategy.min_relative_improvement
            )

    def _update_strategy(self, batch: EvaluatedBatch, solutions: Batch, scores: Scores, seed: int) -> None:
        if batch.generation is None or not batch.is_complete:
            self.strategy.observe_scores(solutions, scores, seed, is_generation=False)
            return
        if batch.repeat_count:  # the repeats precede the generation
            scores = scores[batch.repeat_count :]
        self.strategy.observe_scores(batch.generation, scores, seed, is_generation=True)

    def _compute_scores(self, batch: EvaluatedBatch, solutions: Batch, values: list[Value], costs: Floats) -> Scores:
        if self.value_offset:
            costs = convert_to_costs(values, self.problem.maximize, self.value_offset)
        if self.problem.tie_break_weights and self.pending is None:  # told values may be on any scale
            costs = self.problem.add_tie_breakers(solutions, costs)
        violations = None
        if batch.violations:
            violations = np.zeros(len(values))
            violations[batch.get_violating_indices()] = list(batch.violations.values())
        return Scores(costs, violations, self.noise.deviation)

    def _schedule_checks(self, source: ValueSource, solutions: Batch, values: list[Value], costs: Floats) -> None:
        if self.strategy.is_exhausted and source is not ValueSource.ENUMERATION:
            self.noise.checker.schedule_final_check(is_told=source is ValueSource.TELL)
        if source is ValueSource.SEARCH:
            self.noise.checker.schedule_checks(solutions, values, costs, self.evaluations)
        elif source is ValueSource.TELL:
            self.noise.checker.schedule_told_check(self.evaluations)
