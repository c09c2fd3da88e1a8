"""Handing out solutions that are evaluated elsewhere: by ask and tell, or as tasks under `in_flight`."""

import math
from itertools import cycle, islice
from typing import Any

from coinac.core.batch import EvaluatedBatch, ValueSource, take_rows
from coinac.core.types import Batch
from coinac.engine.engine import SearchEngine
from coinac.engine.pending import PendingEvaluations
from coinac.engine.results import build_infeasibility_error

MAX_CONSECUTIVE_VIOLATIONS = 10**6  # in one request, before it raises `NoSolution`
MAX_FRUITLESS_VIOLATION_CALLS = 20_000  # in one request, before known feasible solutions are repeated
MAX_SPARE_PROPOSALS = 128
MAX_RETRIES = 20  # for new solutions, before pending ones are repeated
WHOLE_BATCHES_MESSAGE = (
    "this algorithm works a whole batch at a time: call ask() and tell(values) with no more, "
    "or use LinkageEDA for bit strings and COIN for orders"
)


def begin_external_evaluation(engine: SearchEngine, source: ValueSource) -> PendingEvaluations:
    """Prepare the run, on the first call, for values that come back from elsewhere."""
    state = engine.state
    if state.pending is None:
        strategy = state.strategy.as_black_box(engine.build_inherited_context())
        if strategy is not state.strategy or (state.partial_batch and state.partial_batch.repeat_count):
            engine.replace_strategy(strategy)
        if source is ValueSource.TELL and not strategy.is_exhausted:
            state.noise.checker.cancel_pending()
    return state.get_or_create_pending()


def propose_generation(engine: SearchEngine) -> Batch:
    """Return the feasible solutions of the next generation that have no value yet."""
    state = engine.state
    pending = begin_external_evaluation(engine, ValueSource.TELL)
    calls_before = state.violation_calls
    while True:
        batch = state.partial_batch or engine.start_generation()
        batch.source = ValueSource.TELL
        engine.evaluator.check_constraints(batch)
        if rows := batch.get_unevaluated_rows():
            solutions = take_rows(batch.solutions, rows)
            pending.set_last_batch(solutions)
            return solutions
        state.record_results(batch)
        if state.archive and state.violation_calls - calls_before >= MAX_FRUITLESS_VIOLATION_CALLS:
            state.set_partial_batch(engine.build_repeat_batch([state.archive.get_ranked_entries()[0].solution]))
        else:
            _check_constraint_budget(engine, calls_before)


def propose_solutions(
    engine: SearchEngine, count: int, source: ValueSource, max_violation_calls: float = math.inf
) -> Batch:
    """Return `count` feasible solutions that are not pending, as far as there are any, and mark them as pending.

    There are fewer if the run's `violation_calls` reach `max_violation_calls` first.
    """
    state = engine.state
    pending = begin_external_evaluation(engine, source)
    if not state.strategy.accepts_any_batch:
        raise ValueError(WHOLE_BATCHES_MESSAGE)
    if pending.last_batch is not None and state.partial_batch is not None:
        pending.add_solutions(pending.last_batch, state.recorded_evaluations)
    repeats = _select_unissued_repeats(engine, count, pending) if source is ValueSource.TELL else []
    solutions = _extend_with_new_solutions(engine, repeats, count, source, max_violation_calls)
    if not solutions:
        return ()
    batch = engine.problem.space.validate_batch(solutions[:count])
    pending.add_solutions(batch, state.recorded_evaluations)
    if source is ValueSource.TELL:
        pending.set_last_batch(batch)
    return batch


def _extend_with_new_solutions(
    engine: SearchEngine, chosen: list[Any], count: int, source: ValueSource, max_violation_calls: float
) -> list[Any]:
    state = engine.state
    pending = state.get_or_create_pending()
    chosen_hashes: set[int] = set()
    calls_at_last_find = state.violation_calls
    retry_count = 0
    spare_count = 1  # to propose at once, which grows while all proposals violate the constraints
    while len(chosen) < count and state.violation_calls < max_violation_calls:
        batch = _propose_checked_batch(engine, max(spare_count, count - len(chosen)), source, max_violation_calls)
        feasible_rows = sorted(batch.feasible_rows) if engine.problem.has_constraints else range(len(batch.solutions))
        hashes = engine.problem.space.hash_solutions(batch.solutions)
        count_before = len(chosen)
        for row in feasible_rows:
            is_new = hashes[row] not in chosen_hashes and hashes[row] not in pending.issued_at
            if is_new or retry_count >= MAX_RETRIES:
                chosen.append(batch.solutions[row])
                chosen_hashes.add(hashes[row])
        has_found = len(chosen) > count_before
        if has_found:
            calls_at_last_find = state.violation_calls
        elif state.violation_calls - calls_at_last_find >= MAX_FRUITLESS_VIOLATION_CALLS:
            chosen += islice(cycle(list(chosen) or _get_known_feasible_solutions(engine)), count - len(chosen))
        if batch.violations and not chosen:
            _check_constraint_budget(engine, calls_at_last_find)
        if not batch.violations or (feasible_rows and not has_found):
            retry_count += 1
        spare_count = 1 if feasible_rows else min(2 * spare_count, MAX_SPARE_PROPOSALS)
    return chosen


def _propose_checked_batch(
    engine: SearchEngine, count: int, source: ValueSource, max_violation_calls: float
) -> EvaluatedBatch:
    """Return new solutions after the constraint check. The strategy learns of any violations at once."""
    state = engine.state
    seed = state.first_generation_seed ^ (state.get_or_create_pending().draw_proposal_number() << 32)
    batch = EvaluatedBatch(state.strategy.propose_solutions(count, seed), source=source)
    engine.flush_partial_batch(should_learn=True)
    engine.evaluator.check_constraints(batch, max_violation_calls - state.violation_calls)
    if batch.violations:
        state.record_results(batch)
    else:
        state.constraints.record_calls(batch.violation_calls)
    return batch


def _get_known_feasible_solutions(engine: SearchEngine) -> list[Any]:
    last_batch = engine.state.get_or_create_pending().last_batch
    archived = [entry.solution for entry in engine.state.archive.get_ranked_entries()]
    return archived if last_batch is None else [*last_batch, *archived]


def _select_unissued_repeats(engine: SearchEngine, count: int, pending: PendingEvaluations) -> list[Any]:
    """Return repeats that a race or a check needs. One of each is pending at a time, and a lost one is reissued."""
    engine.start_race_if_due(count)
    if not (repeats := engine.state.noise.get_pending_repeats()):
        return []
    solution_by_hash = dict(zip(engine.problem.space.hash_solution_list(repeats), repeats, strict=True))
    lost_before = engine.state.recorded_evaluations - 4 * (count + min(len(pending.issued_at), 64))
    return [
        solution
        for solution_hash, solution in solution_by_hash.items()
        if pending.issued_at.get(solution_hash, -math.inf) < lost_before
    ][:count]


def _check_constraint_budget(engine: SearchEngine, calls_at_last_find: int) -> None:
    """Raise `NoSolution` if no feasible solution is left, or none has come for too long."""
    state = engine.state
    if state.strategy.is_exhausted and not state.archive:
        raise build_infeasibility_error(state)
    if state.violation_calls - calls_at_last_find >= MAX_CONSECUTIVE_VIOLATIONS:
        raise build_infeasibility_error(
            state, f"{MAX_CONSECUTIVE_VIOLATIONS:,} solutions in a row violated the constraint"
        )
