"""`prove=True`: by the problem's own prover, or else by evaluating every solution."""

import math
from collections import Counter
from typing import Any

import numpy as np

from coinac.core.archive.base import Archive
from coinac.core.batch import EvaluatedBatch, ValueSource
from coinac.core.problem import Problem
from coinac.core.proof import ProofStatus
from coinac.core.types import Batch, Value
from coinac.core.values import convert_to_costs, get_objective_signs, to_exact_number
from coinac.engine.engine import SearchEngine
from coinac.engine.repeatability import MAX_FINAL_REPEATS
from coinac.runtime.thread_pool import ThreadPool

MAX_BUILT_IN_SOLUTIONS = math.factorial(11)
MAX_USER_SOLUTIONS = 2**22


class ProofPlan:
    """How a problem is proved.

    Attributes:
        evaluations: Of the user's objective, apart from retries of failures.
    """

    def __init__(self, problem: Problem) -> None:
        """Raise `ValueError` if `problem` is too large, or noisy."""
        self._prover = problem.create_prover()
        self.evaluations = 0
        if self._prover is None:
            _check_enumerable(problem)
            if problem.objective is not None:
                self.evaluations = int(problem.space.count_solutions()) + MAX_FINAL_REPEATS

    def run_proof(self, engine: SearchEngine) -> None:
        """Write each finding into the engine's state at once, since `DeadlineExceededError` may end this."""
        context = EngineProofContext(engine)
        if self._prover is not None:
            self._prover.prove_optimality(context)
        elif not engine.state.is_noisy:
            EnumerationProof(engine, context).evaluate_all_solutions()


class EngineProofContext:
    """The `ProofContext` of a run."""

    def __init__(self, engine: SearchEngine) -> None:
        self._engine = engine
        self.thread_pool: ThreadPool = engine.thread_pool
        self.archive: Archive = engine.state.archive
        self.proof: ProofStatus = engine.state.proof

    def get_best_solutions(self) -> list[Any]:
        return [entry.solution for entry in self.archive.get_best_entries()]

    def add_to_archive(self, solutions: Batch) -> list[Value]:
        values = self._engine.evaluator.compute_values(solutions)
        batch = EvaluatedBatch(solutions, range(len(values)), values, source=ValueSource.PROOF)
        self._engine.state.record_results(batch)
        return values


class EnumerationProof:
    """Evaluates every solution of the search space, and counts the ties with the best."""

    def __init__(self, engine: SearchEngine, context: EngineProofContext) -> None:
        self._engine = engine
        self._context = context
        self._state = engine.state
        self._sign = get_objective_signs(engine.problem.maximize)
        self._count_by_cost: Counter[Value] = Counter()  # of the exact costs that were near the best when they came

    def evaluate_all_solutions(self) -> None:
        state = self._state
        space = state.problem.space
        checker = state.noise.checker
        is_user_defined = state.problem.objective is not None
        checker.begin_proof()
        for solutions in space.enumerate_solutions():
            self._engine.thread_pool.cancellation.poll()
            if not is_user_defined:
                values = self._context.add_to_archive(solutions)
            elif state.is_noisy or not self._is_within_budget(len(solutions)):
                return
            else:
                values = self._evaluate_user_objective(solutions)
                checker.schedule_failures()
                self._evaluate_checks()
            self._count_ties(values)
            state.proof.record_progress(len(solutions) / space.count_solutions())
        state.proof.mark_enumerated()
        if is_user_defined:
            checker.schedule_final_check(is_told=False)
            self._evaluate_checks()
        if state.archive and (checker.supports_claims or not is_user_defined):
            best_value = state.best_value if state.problem.objective_count == 1 else None
            state.proof.mark_optimal(best_value, self._count_optima())

    def _is_within_budget(self, evaluations: int) -> bool:
        return self._state.evaluations + evaluations <= self._engine.max_evaluations

    def _evaluate_user_objective(self, solutions: Batch) -> list[Value]:
        """These evaluations count. They bypass the cache, which may be older than the objective's data."""
        batch = EvaluatedBatch(solutions, source=ValueSource.ENUMERATION)
        try:
            self._engine.evaluator.check_constraints(batch)
            self._engine.evaluator.evaluate_batch(batch, math.inf, use_cache=False)
        finally:
            if batch.values:
                self._state.record_results(batch, should_learn=False)
        return batch.values

    def _evaluate_checks(self) -> None:
        if self._is_within_budget(len(self._state.noise.checker.pending)) and self._engine.start_check_batch():
            self._engine.run_step()

    def _count_ties(self, values: list[Value]) -> None:
        state = self._state
        if state.problem.objective_count == 1 and state.archive:
            costs = convert_to_costs(values, state.problem.maximize)
            best_cost = float(self._sign * state.best_value)
            rows = np.flatnonzero(costs <= best_cost + 2 * state.archive.tolerance.get_max_margin(best_cost))
            self._count_by_cost.update(self._sign * to_exact_number(values[row]) for row in rows.tolist())

    def _count_optima(self) -> int | None:
        """Return the number of optimal solutions, or None if only the archive could tell and it is full of them."""
        state = self._state
        problem = state.problem
        if problem.key is None and problem.objective_count == 1 and not problem.tie_break_weights:
            best_cost = self._sign * state.best_value
            is_tied = state.archive.tolerance.is_tied
            return sum(count for cost, count in self._count_by_cost.items() if is_tied(cost, best_cost))
        count = len(state.archive.get_best_entries())
        return count if count < state.archive.capacity else None


def _check_enumerable(problem: Problem) -> None:
    if problem.noisy:
        raise ValueError("nothing can be proved about a noisy objective: leave out `prove`")
    count = problem.space.count_solutions()
    limit, sizes = (
        (MAX_USER_SOLUTIONS, "10 items or 22 bits") if problem.objective else (MAX_BUILT_IN_SOLUTIONS, "11 items")
    )
    if count > limit:
        count_text = f"{count:,.0f}" if count < 1e12 else "far more"
        raise ValueError(
            f"`prove` would have to try every solution of {problem!r}. It tries up to {limit:,}, which is {sizes}, "
            f"and there are {count_text}. Only tours have a proof for larger sizes"
        )
