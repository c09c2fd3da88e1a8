"""The phases of `solve`: the search, then any proof, then any search for alternatives."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from coinac.engine.callbacks import SearchCallback
from coinac.engine.engine import SearchEngine
from coinac.engine.limits import Limits
from coinac.engine.loop import SearchLoop
from coinac.engine.stopping import Target
from coinac.runtime.cancellation import DeadlineExceededError
lazy from coinac.core.diversification import DiversificationStrategy
lazy from coinac.engine.in_flight import InFlightScheduler
lazy from coinac.engine.proofs import ProofPlan

PROOF_STAGNATION_FACTOR = 0.25  # a proof finds whatever a shorter search has missed
IN_FLIGHT_STAGNATION_FACTOR = 8  # under `in_flight`, a generation may be a single result
MIN_EVALUATIONS_BEFORE_PROOF = 11
PROOF_TIME_FRACTION = 0.8  # of `max_seconds`, by which a proof ends if alternatives follow


class SolvePhases:
    """Divides the limits among the phases, and runs them."""

    def __init__(self, engine: SearchEngine, limits: Limits, *, prove: bool, in_flight: int | None) -> None:
        """Raise `ValueError` if the options do not suit the problem, before anything is evaluated."""
        self._engine = engine
        self._limits = limits
        self._proof_plan = ProofPlan(engine.problem) if prove else None
        if self._proof_plan and self._proof_plan.evaluations:
            _check_proof_budgets(limits, self._proof_plan.evaluations + MIN_EVALUATIONS_BEFORE_PROOF)
        self._diversification_type = None
        if engine.state.alternatives and engine.state.alternatives.count > 1:
            self._diversification_type = engine.problem.get_diversification_type() or DiversificationStrategy
        self._scheduler = None if in_flight is None else InFlightScheduler(engine, in_flight)

    def run_phases(self, callbacks: Sequence[SearchCallback]) -> str:
        """Return the stop reason."""
        try:
            return self._run_in_order(callbacks)
        finally:
            if self._scheduler:
                self._scheduler.close()

    def _run_in_order(self, callbacks: Sequence[SearchCallback]) -> str:
        state = self._engine.state
        if self._proof_plan is None and self._diversification_type is None:
            return self._create_full_loop(callbacks).run_until_stop()

        first_loop = SearchLoop(self._engine, self._get_first_phase_limits(), callbacks, self._scheduler)
        reason = first_loop.run_until_stop()
        if first_loop.is_stop_requested:
            return reason
        if self._should_prove():
            reason = self._run_proof() or reason
            has_irreproducible_values = state.proof.is_enumerated and not state.proof.is_optimal
            if has_irreproducible_values:
                self._create_full_loop(callbacks).run_final_race()
                return "exhausted"
        if state.is_exhausted:
            return reason
        if self._diversification_type and state.archive:
            return self._search_alternatives(callbacks)
        if state.proof.is_optimal or reason == Target.reason:
            return reason
        # The proof gave up, or nothing is feasible yet, so the search gets the rest of the budgets.
        return self._create_full_loop(callbacks).run_until_stop()

    def _create_full_loop(self, callbacks: Sequence[SearchCallback]) -> SearchLoop:
        """Return a search for the best that may spend all of the budgets."""
        limits = self._limits
        counts_generations = not self._engine.state.strategy.counts_stagnation_in_evaluations
        if self._scheduler and limits.uses_default_termination and counts_generations:
            limits = replace(limits, stagnation_factor=IN_FLIGHT_STAGNATION_FACTOR)
        return SearchLoop(self._engine, limits, callbacks, self._scheduler)

    def _get_first_phase_limits(self) -> Limits:
        """The search for the best leaves half of the time to later phases, and the evaluations that they need."""
        limits = replace(self._limits, seconds=self._limits.seconds / 2)
        if self._proof_plan:
            limits = limits.reserve_evaluations(self._proof_plan.evaluations)
        if self._diversification_type:
            limits = limits.halve_counts()
        if not limits.stagnation_criteria:
            limits = replace(limits, stagnation_factor=PROOF_STAGNATION_FACTOR if self._proof_plan else 1)
        return limits

    def _should_prove(self) -> bool:
        state = self._engine.state
        if self._proof_plan is None or (state.is_exhausted and not state.noise.checker.has_unchecked_values):
            return False
        limits = self._limits.reserve_evaluations(self._proof_plan.evaluations)
        return state.evaluations <= limits.evaluations and state.violation_calls <= limits.violation_calls

    def _run_proof(self) -> str | None:
        """Return the stop reason, unless the proof gave up."""
        assert self._proof_plan is not None
        engine = self._engine
        state = engine.state
        engine.replace_strategy(state.strategy)
        seconds = self._limits.seconds * (PROOF_TIME_FRACTION if self._diversification_type else 1)
        engine.thread_pool.cancellation.set_deadline(state.stopwatch.start_time + seconds)
        with suppress(DeadlineExceededError):
            self._proof_plan.run_proof(engine)
        if state.proof.is_optimal:
            return "proved"
        return "max_seconds" if state.stopwatch.elapsed >= seconds else None

    def _search_alternatives(self, callbacks: Sequence[SearchCallback]) -> str:
        engine = self._engine
        state = engine.state
        assert self._diversification_type is not None
        assert state.alternatives is not None
        engine.replace_strategy(
            self._diversification_type(engine.context, state.alternatives, state.strategy, state.cost_offset)
        )
        return SearchLoop(engine, self._limits.keep_budgets(), callbacks).run_until_stop()


def _check_proof_budgets(limits: Limits, min_count: int) -> None:
    for keyword, budget in (("max_evaluations", limits.evaluations), ("max_violation_calls", limits.violation_calls)):
        if budget < min_count:
            raise ValueError(f"`prove` has to try every solution, so {keyword} must be at least {min_count:,}")
