"""The one evaluator, which fills in the values and violations of a batch."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
lazy from concurrent.futures import FIRST_COMPLETED, Executor, wait

from coinac.core.batch import EvaluatedBatch, take_rows
from coinac.core.problem import Problem, UserFunction
from coinac.core.types import Batch, Recorder, Value
from coinac.core.values import validate_violations
from coinac.evaluation.backends import Backend, ExecutorBackend, SerialBackend, Task, select_succeeded
from coinac.evaluation.cache import BatchEvaluation
from coinac.evaluation.compiled import CompiledBackend, CompiledFunction
from coinac.runtime.cancellation import POLL_INTERVAL
from coinac.runtime.thread_pool import ThreadPool
from coinac.runtime.types import Floats
lazy from coinac.evaluation.executors import check_sendable, validate_executor


class SubmittedTask(NamedTuple):
    batch: EvaluatedBatch
    rows: Sequence[int]  # that the task evaluates; the cache has answered the others
    record: Recorder


class Evaluator:
    """Evaluates for one run: a built-in problem by its own kernels, and a user's function through a backend.

    Only the objective runs on `executor`. A constraint function is taken to be cheap.
    """

    def __init__(self, problem: Problem, thread_pool: ThreadPool, executor: Executor | None = None) -> None:
        if executor is not None:
            validate_executor(executor)
        self._problem = problem
        self._thread_pool = thread_pool
        self._objective = _create_backend(problem.objective, thread_pool, executor)
        self._violation = _create_backend(problem.violation, thread_pool, None)
        self._submitted: dict[Task, SubmittedTask] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Evaluator, (self._problem, self._thread_pool)  # no result depends on the executor

    @property
    def executor_backend(self) -> ExecutorBackend | None:
        """The objective's backend, if it runs on an executor, as `submit_batch` requires."""
        return self._objective if isinstance(self._objective, ExecutorBackend) else None

    @property
    def submitted_batches(self) -> list[EvaluatedBatch]:
        return [task.batch for task in self._submitted.values()]

    def compute_values(self, solutions: Batch) -> list[Value]:
        """Return the values of solutions that are taken to be feasible, without the cache."""
        if self._objective is None:
            return self._problem.compute_values(solutions, self._thread_pool)
        return self._call_backend(self._objective, solutions)

    def compute_violations(self, solutions: Batch) -> Floats:
        if self._violation is None:
            return self._problem.compute_violations(solutions, self._thread_pool)
        return validate_violations(self._call_backend(self._violation, solutions))

    def check_constraints(self, batch: EvaluatedBatch, max_calls: float = math.inf) -> None:
        """Check up to `max_calls` of the unchecked solutions. Those that violate a constraint get no evaluation."""
        if not self._problem.has_constraints:
            return
        rows = [row for row in batch.get_unevaluated_rows() if row not in batch.feasible_rows]
        rows = rows[: int(max(0, min(max_calls, len(rows))))]
        if not rows:
            return
        solutions = take_rows(batch.solutions, rows)
        if self._violation is None:
            batch.record_violations(rows, self.compute_violations(solutions).tolist())
            return

        def record_violations(checked_rows: Sequence[int], values: list[Value]) -> None:
            batch.record_violations(checked_rows, validate_violations(values).tolist())

        arguments = self._encode_arguments(self._violation, solutions)
        self._violation.evaluate_rows(arguments, rows, record_violations, needs_result=False)

    def evaluate_batch(
        self, batch: EvaluatedBatch, max_evaluations: float, *, use_cache: bool, needs_result: bool = False
    ) -> None:
        """Evaluate up to `max_evaluations` of the solutions that have no value and have passed any constraints.

        Each value is recorded in `batch` as soon as it is known, so an exception loses none.

        Args:
            use_cache: Whether the problem's cache may answer. It never answers for the batch's repeats.
            needs_result: The run has no value yet, so the deadline must wait for one.
        """
        rows = batch.get_unevaluated_rows()
        if self._problem.has_constraints:
            rows = [row for row in rows if row in batch.feasible_rows]
        if max_evaluations < len(rows):
            rows = rows[: int(max_evaluations)]
        if not rows:
            return
        if (backend := self._objective) is None:
            batch.record_values(rows, self.compute_values(take_rows(batch.solutions, rows)))
            return

        def evaluate_rows(solutions: Batch, rows: Sequence[int], record: Recorder) -> None:
            backend.evaluate_rows(self._encode_arguments(backend, solutions), rows, record, needs_result=needs_result)

        try:
            self._apply_cache(batch, rows, evaluate_rows, use_cache=use_cache)
        finally:
            batch.value_epsilon = backend.epsilon

    def submit_batch(self, batch: EvaluatedBatch, *, use_cache: bool) -> None:
        """Start to evaluate feasible solutions as one task. If the cache has them all, `batch` is complete at once."""
        backend = self.executor_backend
        assert backend is not None
        assert not (use_cache and batch.repeat_count), "repeats and cached rows would make two tasks"

        def submit_rows(solutions: Batch, rows: Sequence[int], record: Recorder) -> None:
            task = backend.submit_task(self._encode_arguments(backend, solutions))
            self._submitted[task] = SubmittedTask(batch, rows, record)

        self._apply_cache(batch, range(len(batch.solutions)), submit_rows, use_cache=use_cache)

    def wait_for_batches(self) -> Iterator[EvaluatedBatch]:
        """Wait until any submitted batch is complete, and yield all that are."""
        while self._submitted:
            if finished := wait(self._submitted, POLL_INTERVAL, FIRST_COMPLETED).done:
                yield from map(self._complete_batch, finished)
                return
            self._thread_pool.cancellation.poll()

    def cancel_batches(self) -> list[EvaluatedBatch]:
        """Cancel the submitted batches, and return those that had already succeeded."""
        for task in self._submitted:
            task.cancel()
        batches = list(map(self._complete_batch, select_succeeded(self._submitted)))
        self._submitted.clear()
        return batches

    def _complete_batch(self, task: Task) -> EvaluatedBatch:
        backend = self.executor_backend
        assert backend is not None
        batch, rows, record = self._submitted.pop(task)
        record(rows, backend.get_task_values(task))
        batch.value_epsilon = backend.epsilon
        return batch

    def _apply_cache(
        self, batch: EvaluatedBatch, rows: Sequence[int], evaluate: BatchEvaluation, *, use_cache: bool
    ) -> None:
        """Record what the cache knows of `rows`, and pass the others to `evaluate`."""
        cache = self._problem.cache if use_cache else None
        uncached_count = len(rows) if cache is None else bisect_left(rows, batch.repeat_count)
        if uncached_rows := rows[:uncached_count]:
            evaluate(take_rows(batch.solutions, uncached_rows), uncached_rows, batch.record_values)
        if cache is not None and (cached_rows := rows[uncached_count:]):
            solutions = take_rows(batch.solutions, cached_rows)
            keys = self._problem.space.get_cache_keys(solutions)
            cache.evaluate_rows(solutions, keys, cached_rows, batch.record_values, evaluate)

    def _encode_arguments(self, backend: Backend, solutions: Batch) -> Any:
        return self._problem.space.encode_arguments(solutions, as_array=backend.takes_array)

    def _call_backend(self, backend: Backend, solutions: Batch) -> list[Value]:
        batch = EvaluatedBatch(solutions)
        arguments = self._encode_arguments(backend, solutions)
        backend.evaluate_rows(arguments, range(len(solutions)), batch.record_values, needs_result=False)
        return batch.get_evaluated()[1]


def _create_backend(
    function: UserFunction | None, thread_pool: ThreadPool, executor: Executor | None
) -> Backend | None:
    if function is None:
        return None
    if isinstance(function, CompiledFunction):
        if executor is not None:
            raise ValueError("a compiled objective runs on `threads`, and cannot be sent to an executor")
        return CompiledBackend(function, thread_pool)
    if executor is None:
        return SerialBackend(function, thread_pool.cancellation)
    check_sendable(function.function, executor)
    return ExecutorBackend(function, executor, thread_pool.cancellation)
