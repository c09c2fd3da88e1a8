"""Assembling a `Result`, or the error that says why there is none, from a search state."""

from typing import Any

from coinac.core.archive.alternatives import Alternatives
from coinac.core.archive.base import Archive, ArchiveEntry
from coinac.core.archive.best import BestArchive
from coinac.core.errors import NoSolution
from coinac.core.result import Result
from coinac.core.values import convert_to_array, get_objective_signs, to_exact_number
from coinac.engine.state import SearchState

# After any other stop reason, larger limits would have made the search longer.
FINAL_STOP_REASONS = (None, "exhausted", "proved", "callback", "interrupted", "error")
LONGER_SEARCH_ADVICE = ", and one may still exist: to search longer, raise max_seconds or the other budgets"


def build_result(state: SearchState, algorithm_name: str, stop_reason: str | None) -> Result:
    """Return what has been found so far, including the values of a partial batch.

    Raises:
        NoSolution: If none of it is feasible.
    """
    archive, extra_history, last_found = state.preview_partial_batch()
    entries = archive.get_ranked_entries()
    if not entries:
        raise build_infeasibility_error(state, advice="" if stop_reason in FINAL_STOP_REASONS else LONGER_SEARCH_ADVICE)
    best_value = entries[0].value
    best_count = standard_error = None
    is_optimal = is_complete = False
    if state.is_noisy:
        unrecorded = _get_unrecorded_entries(state)
        entries, standard_error = state.noise.resampler.estimate_best(unrecorded, entries, state.evaluations)
    else:
        has_reliable_values = not state.has_user_values or state.noise.checker.supports_claims
        is_proved = has_reliable_values and (state.strategy.is_exhausted or state.proof.is_optimal)
        is_optimal = is_proved or best_value == state.problem.optimum
        best_count, is_count_complete = count_best_solutions(state, archive)
        is_complete = is_proved and is_count_complete
        if state.alternatives:
            assert isinstance(archive, BestArchive)
            alternatives = Alternatives(archive, state.alternatives.count, state.alternatives.entries)
            alternatives.add_archived_solutions()
            entries = alternatives.get_ranked_entries()
    return Result(
        solutions=state.problem.space.collect_solutions([entry.solution for entry in entries]),
        values=convert_to_array([entry.value for entry in entries]),
        generations=state.generations,
        evaluations=state.evaluations,
        seconds=state.stopwatch.elapsed,
        seed=state.seed,
        stop_reason=stop_reason,
        history=state.history.to_array(*extra_history),
        algorithm=algorithm_name,
        model=state.strategy.model,
        last_found=last_found,
        archive_full=archive.is_full and not state.is_noisy and not state.alternatives,
        standard_error=standard_error,
        violation_calls=state.violation_calls,
        optimal=is_optimal,
        bound=best_value if is_optimal and state.problem.objective_count == 1 else state.proof.bound,
        best_count=best_count,
        complete=is_complete,
    )


def count_best_solutions(state: SearchState, archive: Archive) -> tuple[int, bool]:
    """Return how many best solutions are known, and whether that is all if the best is optimal."""
    proof = state.proof
    if state.problem.objective_count > 1:
        return len(archive), not archive.is_full
    best_entries = archive.get_best_entries()
    solution, value = best_entries[0]
    sign = get_objective_signs(state.problem.maximize)
    tie_count = state.strategy.count_ties(solution, float(sign * value - state.cost_offset))
    is_below_capacity = len(best_entries) < archive.capacity
    is_complete = proof.is_complete or (state.strategy.is_exhausted and (tie_count > 0 or is_below_capacity))
    if proof.tied_value is not None and archive.tolerance.is_tied(sign * proof.tied_value, sign * value):
        tie_count = max(tie_count, proof.tie_count)
    return max(len(best_entries), tie_count), is_complete


def build_infeasibility_error(state: SearchState, cause: str | None = None, advice: str = "") -> NoSolution:
    """Return the error for a run with no feasible solution. `cause` replaces the count of solutions tried."""
    least_violating = state.constraints.find_least_violating(state.partial_batch)
    # If a user's objective has been called, then some solutions satisfied the constraints, and it failed on them.
    has_objective_failed = state.has_user_values and state.evaluations and not cause
    if least_violating is None or has_objective_failed:
        if not state.evaluations:
            return NoSolution("there is no result yet: nothing has been evaluated")
        return NoSolution(
            f"no feasible solution was found: all {state.evaluations:,} values were NaN or infinite{advice}"
        )
    cause = cause or f"{state.violation_calls + state.evaluations:,} were tried"
    detail = f"The least violation was {least_violating.value:g}, and this error's `solution` has it"
    if explanation := state.problem.explain_violation(least_violating.solution):
        detail = f"In the nearest, which is this error's `solution`, {explanation}"
    error = NoSolution(f"no feasible solution was found: {cause}{advice}. {detail}")
    error.solution, error.violation = least_violating
    return error


def _get_unrecorded_entries(state: SearchState) -> list[ArchiveEntry]:
    if state.partial_batch is None or not state.partial_batch.values:
        return []
    batch, values = state.partial_batch.get_evaluated()
    solutions: Any = state.problem.space.decode_solutions(batch)
    return list(map(ArchiveEntry, solutions, map(to_exact_number, values), strict=True))
