"""The one loop: step until a stopping criterion is met."""

from collections.abc import Sequence
from contextlib import suppress

from coinac.engine.callbacks import SearchCallback
from coinac.engine.engine import SearchEngine
from coinac.engine.limits import Limits
from coinac.engine.stopping import MaxGenerations, MaxSeconds, StoppingCriterion
from coinac.runtime.cancellation import DeadlineExceededError
lazy from coinac.engine.in_flight import InFlightScheduler


class SearchLoop:
    """Runs the engine's current strategy within `limits`.

    Attributes:
        is_stop_requested: A callback has ended the run, so no later phase may start.
    """

    def __init__(
        self,
        engine: SearchEngine,
        limits: Limits,
        callbacks: Sequence[SearchCallback],
        scheduler: InFlightScheduler | None = None,
    ) -> None:
        self._engine = engine
        self._state = engine.state
        self._limits = limits
        self._criteria = limits.build_criteria(engine.state)
        self._callbacks = callbacks
        self._scheduler = scheduler
        self._has_scheduled_confirmation = False
        self.is_stop_requested = False

    def run_until_stop(self) -> str:
        """Return the stop reason."""
        state = self._state
        while True:
            if state.alternatives and state.is_noisy:
                raise ValueError(
                    "`alternatives` needs an objective without noise, but this one gave a solution two different "
                    "values: leave out `alternatives`, or fix the objective's random seed"
                )
            criterion = self._criteria.find_met_criterion(state)
            if criterion is None:
                self._run_step()
                if self._callbacks and any(callback.on_step(state) for callback in self._callbacks):
                    self.is_stop_requested = True
                    return self._get_reason_after_callback()
            elif self._needs_first_evaluation(criterion):
                self._evaluate_one_solution()
            elif self._needs_confirmation(criterion):
                self._schedule_confirmation()
            elif self._should_run_checks(criterion) and self._engine.start_check_batch():
                self._run_step()
            else:
                break
        if self._scheduler:
            self._scheduler.close()
        if criterion.allows_final_race:
            self.run_final_race()
        return criterion.reason

    def run_final_race(self) -> None:
        """Under noise, choose among the latest solutions too, as far as the budgets allow."""
        state = self._state
        limits = self._limits
        if state.partial_batch is None:
            self._engine.start_race_if_due(0, is_final=True)
        self._set_deadline()
        with suppress(DeadlineExceededError):
            while (
                state.noise.resampler.racing
                and state.evaluations < limits.evaluations
                and state.violation_calls < limits.violation_calls
            ):
                self._engine.run_step(
                    max_evaluations=limits.evaluations - state.evaluations,
                    max_violation_calls=limits.violation_calls - state.violation_calls,
                )

    def _set_deadline(self) -> None:
        self._engine.thread_pool.cancellation.set_deadline(self._state.stopwatch.start_time + self._limits.seconds)

    def _run_step(self) -> None:
        state = self._state
        limits = self._limits
        if not state.generations and state.stopwatch.elapsed >= limits.seconds:
            self._evaluate_one_solution()
            return
        self._set_deadline()
        max_evaluations = limits.evaluations - state.evaluations
        max_violation_calls = limits.violation_calls - state.violation_calls
        try:
            if self._scheduler and self._scheduler.is_active:
                self._scheduler.run_step(max_evaluations, max_violation_calls)
            else:
                max_generations = 1.0
                if state.strategy.runs_several_generations:
                    max_generations = max(1, self._criteria.count_remaining_generations(state))
                self._engine.run_step(
                    max_evaluations=max_evaluations,
                    max_generations=max_generations,
                    max_violation_calls=max_violation_calls,
                )
        except DeadlineExceededError:
            pass  # `MaxSeconds` ends the loop

    def _evaluate_one_solution(self) -> None:
        """A result needs one evaluation, however late it is. At most one more solution gets a constraint check."""
        batch = self._state.partial_batch
        self._engine.thread_pool.cancellation.clear_deadline()
        self._engine.run_step(max_evaluations=1, max_violation_calls=0 if batch and batch.feasible_rows else 1)

    def _get_reason_after_callback(self) -> str:
        criterion = self._criteria.find_met_criterion(self._state)
        return "callback" if criterion is None or self._needs_confirmation(criterion) else criterion.reason

    def _needs_first_evaluation(self, criterion: StoppingCriterion) -> bool:
        """Return whether time ran out after a feasible solution was found, and before any was evaluated."""
        batch = self._state.partial_batch
        return isinstance(criterion, MaxSeconds) and not self._state.evaluations and bool(batch and batch.feasible_rows)

    def _needs_confirmation(self, criterion: StoppingCriterion) -> bool:
        has_user_objective = self._state.problem.objective is not None
        return criterion.requires_confirmation and has_user_objective and not self._has_scheduled_confirmation

    def _schedule_confirmation(self) -> None:
        self._has_scheduled_confirmation = True
        if self._scheduler:
            self._scheduler.close()
        self._state.noise.checker.schedule_best()

    def _should_run_checks(self, criterion: StoppingCriterion) -> bool:
        """Return whether pending checks precede the stop. `max_generations` leaves room for the first one."""
        state = self._state
        is_first_check = isinstance(criterion, MaxGenerations) and state.noise.checker.has_first_check_pending
        has_budget = state.evaluations < self._limits.evaluations and state.stopwatch.elapsed < self._limits.seconds
        return (criterion.requires_confirmation or is_first_check) and has_budget
