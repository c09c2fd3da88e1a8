"""Keeping an executor's workers busy: results are recorded in any order, and each is replaced at once."""

from contextlib import suppress

from coinac.core.batch import EvaluatedBatch, ValueSource
from coinac.engine.engine import SearchEngine
from coinac.engine.proposals import propose_solutions
from coinac.runtime.validation import validate_integer

MAX_IN_FLIGHT = 10_000
MAX_TASK_SIZE = 16  # solutions, since the search learns nothing from a task until it ends


class InFlightScheduler:
    """Keeps `task_count` tasks on the executor."""

    def __init__(self, engine: SearchEngine, task_count: int) -> None:
        self._task_count = validate_integer("in_flight", task_count, 1, MAX_IN_FLIGHT)
        backend = engine.evaluator.executor_backend
        if backend is None:
            raise ValueError("`in_flight` is for a user-defined Python objective, on an `executor`")
        if not engine.state.strategy.accepts_any_batch:
            raise ValueError(f"`in_flight` needs COIN() or LinkageEDA(), since {engine.algorithm} takes whole batches")
        self._engine = engine
        self._backend = backend

    @property
    def is_active(self) -> bool:
        """False if the next step is a whole batch: the first one, a round of a race, or the final checks."""
        state = self._engine.state
        if self._engine.evaluator.submitted_batches:
            return True
        return self._may_submit and state.generations > 0 and state.partial_batch is None

    def run_step(self, max_evaluations: float, max_violation_calls: float) -> None:
        """Submit tasks for the idle workers, within the remaining budgets, and record the results that come next."""
        engine = self._engine
        task_size = self._backend.choose_remote_task_size(MAX_TASK_SIZE)
        engine.state.strategy.set_in_flight_count(task_size * self._task_count)
        engine.start_race_if_due(task_size * self._task_count)
        if self._may_submit:
            evaluation_limit = engine.state.evaluations + max_evaluations
            self._submit_checks(self._count_free_slots(evaluation_limit, 1))
            if (count := self._count_free_slots(evaluation_limit, task_size)) > 0:
                call_limit = engine.state.violation_calls + max_violation_calls
                solutions = propose_solutions(engine, count, ValueSource.SEARCH, call_limit)
                for start in range(0, len(solutions), task_size):
                    self._submit_batch(EvaluatedBatch(solutions[start : start + task_size]))
        for batch in engine.evaluator.wait_for_batches():
            self._record_batch(batch)

    def close(self) -> None:
        """Cancel the tasks, and record those that have finished."""
        for batch in self._engine.evaluator.cancel_batches():
            with suppress(Exception):  # the run is ending already
                self._record_batch(batch)

    @property
    def _may_submit(self) -> bool:
        state = self._engine.state
        return not (state.noise.resampler.racing or state.strategy.is_exhausted)

    def _count_free_slots(self, evaluation_limit: float, task_size: int) -> int:
        """Return how many more solutions may be submitted."""
        submitted = self._engine.evaluator.submitted_batches
        committed_evaluations = self._engine.state.evaluations + sum(len(batch.solutions) for batch in submitted)
        return int(
            max(0, min(evaluation_limit - committed_evaluations, task_size * (self._task_count - len(submitted))))
        )

    def _submit_checks(self, max_count: int) -> None:
        """Submit the pending checks for noise, unless some are running."""
        engine = self._engine
        if not any(batch.repeat_count for batch in engine.evaluator.submitted_batches):
            for solution in engine.state.noise.checker.pending[:max_count]:
                self._submit_batch(engine.build_repeat_batch([solution]))

    def _submit_batch(self, batch: EvaluatedBatch) -> None:
        use_cache = not (self._engine.state.is_noisy or batch.repeat_count)
        self._engine.evaluator.submit_batch(batch, use_cache=use_cache)
        if batch.is_complete:
            self._record_batch(batch)

    def _record_batch(self, batch: EvaluatedBatch) -> None:
        state = self._engine.state
        with state.interrupts:
            state.record_results(batch)
            if state.pending is not None:
                state.pending.remove_solutions(state.problem.space.hash_solutions(batch.solutions))
