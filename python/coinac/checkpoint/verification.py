"""A checkpoint holds no functions, so a resumed run tries its own on a few of the saved solutions."""

import math
from typing import Any

import numpy as np

from coinac.core.archive.base import ArchiveEntry
from coinac.core.errors import NoSolution
from coinac.core.problem import Problem
from coinac.core.types import Value
from coinac.core.values import convert_to_costs, is_finite, to_exact_number
from coinac.engine.engine import SearchEngine
from coinac.engine.repeatability import ROUNDING
from coinac.runtime.validation import MAX_EXACT_INTEGER

SAMPLE_SIZE = 5
FORMAT_1_PARTIAL_SAMPLE_SIZE = 2


def find_function_mismatch(engine: SearchEngine, version: int) -> str | None:
    """Return what shows that the restored run had another constraint or objective, if anything does."""
    samples = _select_samples(engine, version)
    if not _has_same_constraint(engine, samples):
        return "another constraint: this `violation` judges one of its solutions otherwise"
    if engine.state.is_noisy or not samples:
        return None
    problem = engine.problem
    batch = problem.space.validate_batch([sample.solution for sample in samples])
    values = list(map(to_exact_number, engine.evaluator.compute_values(batch)))
    for row, (value, sample) in enumerate(zip(values, samples, strict=True)):
        if _is_same_value(value, sample.value, problem):
            continue
        repeated = to_exact_number(engine.evaluator.compute_values(batch[[row]])[0])
        if not _is_same_value(repeated, value, problem):  # the run was cut short before it could detect that
            if problem.noisy is None and is_finite(repeated) and is_finite(value):
                difference = np.atleast_1d(np.subtract(repeated, value, dtype=object)).astype(float)
                engine.state.noise.record_noise([difference])
                return None
            if _is_same_value(repeated, sample.value, problem):
                continue
        message = (
            f"another objective: one of its solutions had the value {sample.value} and now has {value}. "
            "If your objective is noisy, give the problem noisy=True"
        )
        if version == 1:
            message += ". If it is unchanged, resume once with the NumPy that wrote the file"
        return message
    return None


def _select_samples(engine: SearchEngine, version: int) -> list[ArchiveEntry]:
    state = engine.state
    try:
        result = engine.build_result()
        samples = _select_evenly(result.solutions, result.values, SAMPLE_SIZE)
    except NoSolution:
        samples = []
        if state.strategy.is_exhausted and state.constraints.least_violating is None:  # so it repeats its failures
            failed = list(state.strategy.propose_solutions(None, state.generation_seed))
            samples = [ArchiveEntry(solution, math.inf) for solution in failed[:SAMPLE_SIZE]]
    if version == 1 and state.partial_batch:  # its solutions had to be sampled again, so they are in doubt too
        partial_samples = _select_evenly(*state.partial_batch.get_evaluated(), FORMAT_1_PARTIAL_SAMPLE_SIZE)
        samples[SAMPLE_SIZE - FORMAT_1_PARTIAL_SAMPLE_SIZE :] = partial_samples
    return samples


def _select_evenly(solutions: Any, values: Any, count: int) -> list[ArchiveEntry]:
    rows = np.unique(np.linspace(0, len(values) - 1, count).round().astype(int))
    return [ArchiveEntry(solutions[row], to_exact_number(values[row])) for row in rows.tolist()]


def _has_same_constraint(engine: SearchEngine, samples: list[ArchiveEntry]) -> bool:
    """Return whether the samples are still feasible, and the least violating solution still is not."""
    state = engine.state
    least_violating = state.constraints.least_violating
    entries = [*samples, least_violating] if least_violating else samples
    if not engine.problem.has_constraints or state.pending is not None or not entries:  # `tell` may report violations
        return True
    batch = engine.problem.space.validate_batch([entry.solution for entry in entries])
    violations = engine.evaluator.compute_violations(batch)
    return not violations[: len(samples)].any() and bool(violations[len(samples) :].all())


def _is_same_value(value: Value, saved_value: Value, problem: Problem) -> bool:
    cost = _get_max_cost(value, problem)
    saved_cost = _get_max_cost(saved_value, problem)
    if math.inf in (cost, saved_cost):
        # A tour in format 1 could use an edge of 1e30, which is now forbidden.
        was_big_m = problem.objective is None and MAX_EXACT_INTEGER / problem.n <= saved_cost < math.inf
        return cost == saved_cost or was_big_m
    if isinstance(value, tuple) and isinstance(saved_value, tuple):
        return all(map(_is_same_number, value, saved_value, strict=True))
    return _is_same_number(value, saved_value)


def _get_max_cost(value: Value, problem: Problem) -> float:
    return float(convert_to_costs([value], problem.maximize).max()) if is_finite(value) else math.inf


def _is_same_number(number: Value, saved_number: Value) -> bool:
    """Floats may differ by rounding, unless both are whole."""
    if number == saved_number:
        return True
    may_be_rounded = isinstance(number, float) and bool(number % 1 or saved_number % 1)
    return may_be_rounded and math.isclose(number, saved_number, rel_tol=ROUNDING)
