"""The criteria of a schedule, and the objectives that are built from them."""

from collections.abc import Mapping, Sequence

import numpy as np

from coinac.runtime.types import Array, Floats
from coinac.runtime.validation import validate_choice, validate_float

# The label of each criterion, by its name in `objective`.
CRITERIA = {"setup": "set-up time", "makespan": "makespan", "tardiness": "tardiness", "flow_time": "total flow time"}
SETUP, MAKESPAN, TARDINESS, FLOW_TIME, LATENESS = range(5)  # the columns of `Jobs.compute_totals`

type Objective = str | Mapping[str, float]


def choose_default_criteria(table: Array, setups: Floats, line_count: int) -> list[int]:
    """Return the criteria of the default objective, most important first, without those that are constant."""
    criteria = []
    if (table["due"] < np.inf).any():
        criteria.append(TARDINESS)
    if setups.any(where=setups < np.inf):
        criteria.append(SETUP)
    # On one line that never waits, the makespan is the set-ups plus a constant.
    if line_count > 1 or (table["earliest"] > 0).any() or not criteria:
        criteria.append(MAKESPAN)
    return criteria


def build_unit_weights(criterion: int) -> Floats:
    """Return the weights of a single objective that is `criterion` alone."""
    return np.eye(1, len(CRITERIA), criterion)


def parse_objective_weights(objective: Objective | Sequence[Objective]) -> Floats:
    """Validate the `objective` argument, and return a row of criterion weights for each objective."""
    objectives = objective if isinstance(objective, list | tuple) else [objective]
    rows = [_parse_weights(single_objective) for single_objective in objectives]
    if not rows or len(set(rows)) < len(rows) or not all(map(any, rows)):
        raise ValueError(f"each objective needs a weight above 0, and must differ from the others, not {objective!r}")
    return np.array(rows)


def format_objective(weights: Sequence[float]) -> str:
    """Return the label of a weighted sum of the criteria, such as "set-up time + 10 × tardiness"."""
    terms = zip(weights, CRITERIA.values(), strict=True)
    return " + ".join(label if weight == 1 else f"{weight:g} × {label}" for weight, label in terms if weight)


def _parse_weights(objective: object) -> tuple[float, ...]:
    weights = dict.fromkeys(CRITERIA, 0.0)
    terms = objective.items() if isinstance(objective, Mapping) else [(objective, 1)]
    for name, weight in terms:
        criterion = validate_choice("objective", name, CRITERIA)
        weights[criterion] = validate_float(f"the weight of {criterion}", weight, 0, ends="[)")
    return tuple(weights.values())
