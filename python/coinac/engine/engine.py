"""The search loop's one step: get a batch from the strategy, evaluate it, and record it."""

import math
import os
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any
lazy from concurrent.futures import Executor

from coinac.core.algorithm import Algorithm
from coinac.core.archive.alternatives import MAX_ALTERNATIVES, Alternatives
from coinac.core.archive.base import Archive
from coinac.core.archive.best import BestArchive
from coinac.core.batch import EvaluatedBatch
from coinac.core.errors import NoSolution
from coinac.core.problem import Problem, validate_problem
from coinac.core.result import Result
from coinac.core.strategy import Budget, Context, SearchStrategy
from coinac.core.types import Batch
from coinac.engine.reruns import merge_partial_batches, should_rerun
from coinac.engine.results import build_result, count_best_solutions
from coinac.engine.state import SearchState
from coinac.evaluation.evaluator import Evaluator
from coinac.runtime.interrupts import DeferredInterrupts
from coinac.runtime.stopwatch import Stopwatch
from coinac.runtime.thread_pool import ThreadPool
from coinac.runtime.validation import validate_float, validate_integer
lazy from coinac.core.archive.lexicographic import LexicographicArchive
lazy from coinac.core.archive.pareto import ParetoArchive


class SearchEngine:
    """Connects a strategy, the evaluator and the search state. Its arguments are those of `solve`.

    Attributes:
        max_evaluations: The run's whole budget. Only the timing of the final race under noise depends on it.
    """

    def __init__(
        self,
        problem: Problem,
        algorithm: Algorithm | None = None,
        *,
        seed: int | None = None,
        initial: Any = None,
        max_solutions: int | None = None,
        within: float = 0.0,
        alternatives: int | None = None,
        threads: int | None = None,
        executor: Executor | None = None,
        max_evaluations: float = math.inf,
        stopwatch: Stopwatch | None = None,
    ) -> None:
        stopwatch = stopwatch or Stopwatch()
        validate_problem(problem)
        if algorithm is not None and not isinstance(algorithm, Algorithm):
            raise TypeError(f"expected an algorithm's settings, such as COIN() or EDAAC(), not {algorithm!r}")
        if reason := problem.find_infeasibility_reason():
            raise NoSolution(f"no feasible solution exists: {reason}")
        seed = int.from_bytes(os.urandom(4)) if seed is None else validate_integer("seed", seed, 0)
        self.problem = problem
        self.algorithm = algorithm or problem.create_default_algorithm(has_initial=initial is not None)
        self.max_evaluations = max_evaluations
        self.thread_pool = ThreadPool(threads)
        self.evaluator = Evaluator(problem, self.thread_pool, executor)
        archive = create_archive(problem, max_solutions, within)
        initial_batch = None if initial is None else problem.space.validate_batch(initial)
        self.context = Context(problem, self.thread_pool, archive, initial_batch)
        self.state = SearchState(
            archive,
            self.algorithm.start(self.context),
            seed,
            None if alternatives is None else _create_alternatives(archive, alternatives),
            DeferredInterrupts(self.thread_pool.cancellation.request_cancellation),
            stopwatch,
        )

    def run_step(
        self, *, max_evaluations: float = math.inf, max_generations: float = 1, max_violation_calls: float = math.inf
    ) -> None:
        """Evaluate and record the next generation, or as much of it as the limits allow.

        A steady-state kernel runs up to `max_generations`, and returns after any that brings progress.
        """
        state = self.state
        evaluation_limit = state.evaluations + max_evaluations
        batch = state.partial_batch
        if batch is None or batch.is_provisional:
            with state.interrupts:  # a signal only cancels a kernel, so that what it has found is kept
                batch = self._start_batch(Budget(evaluation_limit - state.recorded_evaluations, max_generations))
                if batch.is_provisional:  # a kernel was cut short, and the next step reruns it
                    return
                if batch.is_complete:  # a kernel has evaluated it
                    state.record_results(batch)
                    return
        self.evaluator.check_constraints(batch, max_violation_calls)
        evaluations = state.evaluations
        self.evaluator.evaluate_batch(
            batch, evaluation_limit - evaluations, use_cache=not state.is_noisy, needs_result=not evaluations
        )
        if batch.is_complete:
            state.record_results(batch)

    def start_generation(self) -> EvaluatedBatch:
        """Make the next generation the partial batch, without evaluating any of it in a kernel."""
        batch = self._get_exclusive_repeats() or self._propose_generation()
        self.state.set_partial_batch(batch)
        return batch

    def start_check_batch(self) -> bool:
        """Make the pending checks for noise the partial batch. Return False if there are none, or it is taken."""
        state = self.state
        if state.partial_batch is not None or not state.noise.checker.pending:
            return False
        state.set_partial_batch(self.build_repeat_batch(state.noise.checker.pending))
        return True

    def build_repeat_batch(self, solutions: Sequence[Any]) -> EvaluatedBatch:
        return EvaluatedBatch(self.problem.space.validate_batch(solutions), repeat_count=len(solutions))

    def start_race_if_due(self, next_batch_size: int, *, is_final: bool = False) -> None:
        state = self.state
        may_race = self.problem.noisy or not state.strategy.is_published  # a paper's generations never change unasked
        if state.is_noisy and may_race and not state.noise.checker.pending:
            get_parents = state.strategy.get_ranked_population
            state.noise.resampler.start_race_if_due(
                state.evaluations, self.max_evaluations, next_batch_size, get_parents, is_final=is_final
            )

    def flush_partial_batch(self, *, should_learn: bool) -> None:
        """Stop waiting for the rest of the partial batch, and record what is known of it."""
        batch = self.state.partial_batch
        if batch is not None and batch.values:
            self.state.record_results(batch, should_learn=should_learn)
        self.state.set_partial_batch(None)

    def replace_strategy(self, strategy: SearchStrategy) -> None:
        """Go on with `strategy`. The last one's partial batch, and its count of ties, are kept."""
        state = self.state
        self.flush_partial_batch(should_learn=False)
        if self.problem.objective_count == 1 and state.archive and not state.proof.is_complete:
            state.proof.record_tie_count(state.best_value, count_best_solutions(state, state.archive)[0])
        if state.alternatives:
            state.alternatives.add_archived_solutions()
        state.set_strategy(strategy)

    def build_inherited_context(self, extra_solutions: Sequence[Any] = ()) -> Context:
        """Return the context for a strategy that goes on from the archived solutions, and then from these."""
        entries = self.state.preview_partial_batch().archive.get_ranked_entries()
        solutions = [*(entry.solution for entry in entries), *extra_solutions]
        return replace(self.context, inherited=self.problem.space.validate_batch(solutions) if solutions else None)

    def get_partial_result(self) -> EvaluatedBatch | None:
        """Return the partial batch, with whatever a kernel that is running now has found."""
        partial_batch = self.state.partial_batch
        running_batch = self.state.strategy.get_partial_result()
        if running_batch is None or partial_batch is None:
            return running_batch or partial_batch
        return merge_partial_batches(partial_batch, running_batch, self.state.archive)

    def build_result(self, stop_reason: str | None = None) -> Result:
        return build_result(self.state, str(self.algorithm), stop_reason)

    def _start_batch(self, budget: Budget) -> EvaluatedBatch:
        """Make the next generation the partial batch, or rerun a provisional one."""
        state = self.state
        batch = self._get_exclusive_repeats()
        if batch is None:
            batch = self._run_kernel_step(budget)
        if batch is None:  # the usual case for a user's objective
            batch = self._propose_generation()
        state.set_partial_batch(batch)
        return batch

    def _run_kernel_step(self, budget: Budget) -> EvaluatedBatch | None:
        state = self.state
        start_time = time.perf_counter()
        batch = state.strategy.run_kernel_step(state.generation_seed, budget)
        if batch is None:
            return None
        if batch.skipped_means is not None:
            state.record_skipped_generations(batch.skipped_means, len(batch.solutions))
        if (earlier := state.partial_batch) is not None:
            batch = merge_partial_batches(earlier, batch, state.archive)
        seconds = time.perf_counter() - start_time
        if not should_rerun(batch, seconds, self.problem.objective_count, is_rerun=earlier is not None):
            batch.is_cancelled = batch.is_truncated = False
        batch.generation = batch.solutions
        return batch

    def _get_exclusive_repeats(self) -> EvaluatedBatch | None:
        """Return the repeats that take a step of their own: a round of a race, or the checks after exhaustion."""
        noise = self.state.noise
        if noise.checker.is_noisy:
            self.start_race_if_due(noise.resampler.batch_size)
            if noise.resampler.racing:
                return self.build_repeat_batch(noise.resampler.pending)
        if noise.checker.pending and self.state.strategy.is_exhausted:
            return self.build_repeat_batch(noise.checker.pending)
        return None

    def _propose_generation(self) -> EvaluatedBatch:
        """Return the strategy's next generation, after any pending checks, so that an executor gets them together."""
        state = self.state
        generation: Batch = state.strategy.propose_solutions(None, state.generation_seed)
        if not (repeats := state.noise.checker.pending):
            return EvaluatedBatch(generation, generation=generation)
        solutions = self.problem.space.validate_batch([*repeats, *generation])
        return EvaluatedBatch(solutions, repeat_count=len(repeats), generation=generation)


def create_archive(problem: Problem, max_solutions: int | None, within: float) -> Archive:
    if max_solutions is not None:
        max_solutions = validate_integer("max_solutions", max_solutions, 1)
    within = validate_float("within", within, 0, ends="[)")
    if problem.objective_count > 1:
        if within:
            raise ValueError(
                f"within={within} requires a single objective, but the problem has {problem.objective_count}"
            )
        return ParetoArchive(problem, max_solutions)
    if problem.tie_break_weights:
        return LexicographicArchive(problem, max_solutions, within)
    return BestArchive(problem, max_solutions, within)


def _create_alternatives(archive: Archive, count: int) -> Alternatives:
    count = validate_integer("alternatives", count, 1, MAX_ALTERNATIVES)
    if not isinstance(archive, BestArchive) or archive.problem.noisy:
        raise ValueError("`alternatives` are near the best value, so they need a single objective with no noise")
    return Alternatives(archive, count)
