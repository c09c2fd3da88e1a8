"""Formatting a result as text or as JSON."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from coinac.core.presenter import LABEL_WIDTH
from coinac.core.problem import Problem
from coinac.core.result import Result
from coinac.core.values import format_value
from coinac.runtime.types import Array

VERBATIM_JSON_FIELDS = (
    *("generations", "evaluations", "seconds", "seed", "stop_reason", "algorithm"),
    *("archive_full", "optimal", "bound", "best_count", "complete"),
)


def format_header(problem: Problem, input_notes: list[str]) -> str:
    """Return the lines that say how the input was interpreted, so that the user notices a misinterpretation."""
    lines = [f"{'Read:':<{LABEL_WIDTH}}{note}" for note in input_notes]
    lines.append(f"{'Problem:':<{LABEL_WIDTH}}{', '.join(problem.create_presenter().describe_problem())}")
    return "\n".join(lines)


def select_printed_indices(problem: Problem, result: Result, count: int | None) -> Array:
    """Return the indices of the `count` best solutions, or of `count` evenly spaced solutions of a Pareto front."""
    if count is None:
        count = problem.create_presenter().get_default_print_count()
    solution_count = len(result.solutions)
    count = min(count, solution_count)
    if problem.objective_count == 1:
        return np.arange(count)
    return np.linspace(0, solution_count - 1, count).round().astype(int)


def format_solutions(problem: Problem, result: Result, count: int | None) -> Iterator[str]:
    """Yield the lines that list `count` solutions with their values."""
    solution_count = len(result.solutions)
    indices = select_printed_indices(problem, result, count)
    value_texts = ["  ".join(map(format_value, np.atleast_1d(result.values[index]).tolist())) for index in indices]
    presenter = problem.create_presenter()
    solutions = [result.solutions[index] for index in indices]
    yield ""
    yield from presenter.format_solutions(solutions, (indices + 1).tolist(), value_texts)
    if len(indices) < solution_count:
        alternative = " or --out FILE" if presenter.writes_all_solutions else ""
        yield f"({solution_count - len(indices):,} not shown: use --show {solution_count}{alternative})"


def format_json(problem: Problem, result: Result, input_notes: list[str]) -> str:
    """Return a JSON object with the fields of `result` except `model`, the objective labels and `input_notes`."""
    presenter = problem.create_presenter()
    solutions = presenter.convert_to_json(result.solutions)
    is_single_objective = problem.objective_count == 1
    fields: dict[str, Any] = {
        "value": result.value if is_single_objective else None,
        "best": solutions[0] if is_single_objective else None,
        **{name: getattr(result, name) for name in VERBATIM_JSON_FIELDS},
        "last_found": result.last_found._asdict(),
        "labels": problem.labels,
        "read": input_notes,
        "values": result.values.tolist(),
        "solutions": solutions,
        "history": {name: _replace_non_finite(result.history[name]) for name in result.history.dtype.names or ()},
    }
    if is_single_objective:
        fields |= presenter.get_json_details(result.solutions[0])
    return json.dumps(fields, allow_nan=False, default=_convert_scalar_to_json)


def _convert_scalar_to_json(value: object) -> object:
    """Convert a NumPy scalar to a Python scalar, and any other value, such as a datetime, to a string."""
    return value.item() if hasattr(value, "item") else str(value)


def _replace_non_finite(column: Array) -> Any:
    """Return `column` as nested lists with None for NaN and infinities, which JSON cannot represent."""
    return np.where(np.isfinite(column), column.astype(object), np.array(None)).tolist()
