"""Generations of local search that were cut short, and are run again so that a resumed run ends as an unbroken one."""

import numpy as np

from coinac.core.archive.base import Archive
from coinac.core.batch import EvaluatedBatch
from coinac.core.values import convert_to_costs, get_objective_signs

MAX_RERUN_SECONDS = 1.0


def should_rerun(batch: EvaluatedBatch, seconds: float, objective_count: int, *, is_rerun: bool) -> bool:
    """Return whether a batch that ran for `seconds` stays provisional, instead of being recorded as it is.

    A cancelled batch is recorded if it is already a rerun (the same timeout would cancel it again), if it ran longer
    than `MAX_RERUN_SECONDS`, or if a rerun could miss Pareto points that it found.
    """
    if batch.is_cancelled:
        return not is_rerun and seconds <= MAX_RERUN_SECONDS and objective_count == 1
    return batch.is_truncated


def merge_partial_batches(earlier: EvaluatedBatch, rerun: EvaluatedBatch, archive: Archive) -> EvaluatedBatch:
    """Return `rerun`, with the solutions of the `earlier` attempt too if the result would be worse without them."""
    problem = archive.problem
    solutions = rerun.solutions
    values = rerun.values
    violations = rerun.violations
    min_earlier_cost = convert_to_costs(earlier.values, problem.maximize).min(axis=0)
    min_rerun_cost = convert_to_costs(rerun.values, problem.maximize).min(axis=0)
    min_archived_cost = np.array(archive.best_values, dtype=float) * get_objective_signs(problem.maximize)
    if rerun.is_cancelled or np.any(min_earlier_cost < np.fmin(min_rerun_cost, min_archived_cost)):
        violations = violations | {len(values) + row: amount for row, amount in earlier.violations.items()}
        solutions = problem.space.validate_batch([*solutions, *earlier.solutions])
        values = values + earlier.values
    merged = EvaluatedBatch.from_values(solutions, values, max(earlier.evaluations, rerun.evaluations), violations)
    merged.is_truncated = rerun.is_truncated
    merged.is_cancelled = rerun.is_cancelled
    return merged
