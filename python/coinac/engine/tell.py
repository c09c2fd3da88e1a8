"""Taking in values that the user has computed."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from coinac.core.batch import EvaluatedBatch, ValueSource, take_rows
from coinac.core.tolerance import get_epsilon
from coinac.core.types import Batch
from coinac.core.values import convert_to_costs, validate_value_count, validate_violations
from coinac.engine.engine import SearchEngine
from coinac.engine.proposals import WHOLE_BATCHES_MESSAGE, begin_external_evaluation


def record_told_values(engine: SearchEngine, values: Any, solutions: Any, violations: Any) -> None:
    """Validate and record the arguments of `Search.tell`. An invalid one raises an error and changes nothing."""
    state = engine.state
    space = engine.problem.space
    if solutions is not None:
        batch = space.validate_batch(solutions)
    elif state.pending is not None and state.pending.last_batch is not None:
        batch = state.pending.last_batch
    else:
        raise RuntimeError("there is no batch to tell about: call ask() before each tell(), or give `solutions`")
    issued_hashes = state.pending.issued_at.keys() if state.pending else set()
    hashes = set(space.hash_solutions(batch)) if issued_hashes or solutions is not None else set()
    is_unchecked = solutions is not None and not hashes <= issued_hashes
    told = _build_told_batch(engine, batch, values, violations, should_check_constraints=is_unchecked)

    pending = begin_external_evaluation(engine, ValueSource.TELL)
    awaited_rows = _find_awaited_rows(engine, batch)
    if awaited_rows is None or state.partial_batch is None:
        if not state.strategy.accepts_any_batch:
            raise ValueError(WHOLE_BATCHES_MESSAGE)
        engine.flush_partial_batch(should_learn=True)
        state.record_results(told)
    else:
        state.partial_batch.merge_results(awaited_rows, told)
        state.record_results(state.partial_batch)
    if solutions is None:
        pending.set_last_batch(None)
    pending.remove_solutions(hashes)


def _build_told_batch(
    engine: SearchEngine, batch: Batch, values: Any, violations: Any, *, should_check_constraints: bool
) -> EvaluatedBatch:
    problem = engine.problem
    if len(batch) == 1 and problem.objective_count == 1:
        values = [values] if np.isscalar(values) else values
        violations = [violations] if np.isscalar(violations) else violations
    value_list = validate_value_count(values, len(batch), "tell() needs")
    amounts = None
    if violations is not None:
        amounts = validate_violations(validate_value_count(violations, len(batch), "tell() needs, as violations,"))
    if should_check_constraints and problem.has_constraints:
        amounts = engine.evaluator.compute_violations(batch) + (0 if amounts is None else amounts)
    violation_by_row = {} if amounts is None else {row: amount for row, amount in enumerate(amounts.tolist()) if amount}
    for row in violation_by_row:
        value_list[row] = math.nan
    # These two raise now what `record_results` would raise after the partial batch has changed.
    convert_to_costs(value_list, problem.maximize)
    if problem.key is not None:
        problem.compute_equivalence_keys(batch)
    return EvaluatedBatch(
        batch,
        range(len(batch)),
        value_list,
        violations=violation_by_row,
        source=ValueSource.TELL,
        value_epsilon=get_epsilon(values),
    )


def _find_awaited_rows(engine: SearchEngine, batch: Batch) -> Sequence[int] | None:
    """Return the rows of the solutions in the partial batch, if they are exactly those that it still waits for."""
    partial_batch = engine.state.partial_batch
    if partial_batch is None or len(rows := partial_batch.get_unevaluated_rows()) != len(batch):
        return None
    if batch is partial_batch.solutions:
        return rows
    space = engine.problem.space
    rows_by_key: dict[Any, list[int]] = {}
    for row, key in zip(rows, space.get_archive_keys(take_rows(partial_batch.solutions, rows)), strict=True):
        rows_by_key.setdefault(key, []).append(row)
    matched_rows = [rows_by_key[key].pop(0) for key in space.get_archive_keys(batch) if rows_by_key.get(key)]
    return matched_rows if len(matched_rows) == len(batch) else None
