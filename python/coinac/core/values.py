"""Values keep the user's sign and exactness. Costs are doubles for which lower is better."""

import math
import numbers
import sys
from collections.abc import Iterable, Mapping, Sequence, Set
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from coinac.core.types import Directions, Value
from coinac.runtime.types import Array, Floats


def to_exact_number(value: Any) -> Value:
    """Return a number as an int, a float or a Fraction, which compare exactly, and several as a tuple.

    Raises:
        TypeError: If `value` is neither a real number nor a sequence of them.
    """
    if type(value) in (int, float):
        return value
    if isinstance(value, (np.generic, np.ndarray)):
        value = value.tolist()
        if type(value) in (int, float):
            return value
    if isinstance(value, list | tuple):
        return to_exact_number(value[0]) if len(value) == 1 else tuple(map(to_exact_number, value))
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, Decimal):
        return Fraction(value) if value.is_finite() else float(value)
    if isinstance(value, numbers.Real):
        return value if isinstance(value, Fraction) else float(value)
    raise TypeError(f"a solution's value must be a real number, not {value!r}")


def is_finite(value: Value) -> bool:
    """Return whether an exact value is neither NaN nor infinite in any objective."""
    return all(map(is_finite, value)) if isinstance(value, tuple) else -math.inf < value < math.inf


def parse_value(stored: Any) -> Value:
    """Return the value that JSON stores as a number, a fraction's text, or a list of those."""
    if isinstance(stored, list):
        return tuple(map(parse_value, stored))
    return Fraction(stored) if isinstance(stored, str) else to_exact_number(stored)


def format_value(value: Value) -> str:
    return f"{value:,}" if isinstance(value, int | np.integer) else f"{float(value):,.9g}"


def get_objective_signs(maximize: Directions) -> Any:
    """Return the factor, or an array of factors, that turns values into costs."""
    if isinstance(maximize, tuple):
        return np.where(maximize, -1, 1)
    return -1 if maximize else 1


def validate_value_count(values: Any, count: int, requirement: str) -> list[Value]:
    """Return `values` as a list, if there are `count` of them. `requirement` begins the error message."""
    if hasattr(values, "__array__"):  # iterating over a data frame would give its headings
        values = np.asarray(values)
        if values.shape == (count, 1):
            values = values[:, 0]
    listed = values.tolist() if isinstance(values, np.ndarray) else values
    if not isinstance(listed, Iterable) or isinstance(listed, Mapping | Set):
        raise ValueError(f"{requirement} {count} values, one a solution, but got {values!r}")
    listed = list(listed)
    if len(listed) != count:
        raise ValueError(f"{requirement} {count} values, one a solution, but got {len(listed)}")
    return listed


def convert_to_costs(values: Sequence[Value], maximize: Directions, offset: Value = 0) -> Floats:
    """Return the costs of `values` less `offset`. NaN and the worst infinity mean infeasible, and become inf.

    Raises:
        TypeError: If a value is not a real number.
        ValueError: If a value has the wrong number of objectives, or is the best infinity.
    """
    shape = (len(values), len(maximize)) if isinstance(maximize, tuple) else (len(values),)
    try:
        array = np.array(values)
        is_numeric = array.shape == shape and array.dtype.kind in "biuf" and not offset
    except ValueError:  # ragged, which is valid where a single inf stands for all objectives
        is_numeric = False
    if not is_numeric:
        array = np.array([_validate_value(value, maximize) for value in values], dtype=object) - offset
        if any(sys.float_info.max < abs(value) < np.inf for value in array.flat):
            raise ValueError("a solution's value is past the limit of 1e308")
    costs = array.astype(np.float64, copy=False)
    if maximize:
        costs *= get_objective_signs(maximize)
    is_finite_cost = np.isfinite(costs)
    if np.count_nonzero(is_finite_cost) < costs.size:
        _reject_best_infinity(costs.reshape(len(costs), -1))
        costs[~is_finite_cost.reshape(len(costs), -1).all(axis=1)] = np.inf
    return costs


def is_rankable(value: Value, maximize: Directions) -> bool:
    try:
        convert_to_costs([value], maximize)
    except TypeError, ValueError:
        return False
    return True


def compute_feasible_mean(costs: Floats) -> Any:
    """Return each objective's mean cost over the feasible solutions; NaN if there are none."""
    if costs.flat[costs.argmax()] == np.inf:
        costs = costs[np.isfinite(costs.reshape(len(costs), -1)[:, 0])]
    return np.add.reduce(costs / len(costs)) if len(costs) else np.full(costs.shape[1:], np.nan)


def convert_to_array(values: Sequence[Value]) -> Array:
    """Return `values` as a numeric array, or as one of Python objects where that would round them."""
    array = np.array(values)
    is_exact = list(map(to_exact_number, array.tolist())) == list(values)
    return array if is_exact else np.array(values, dtype=object)


def validate_violations(values: list[Value]) -> Floats:
    """Return a constraint function's results as non-negative doubles, with inf for NaN."""
    amounts = list(map(to_exact_number, values))
    if any(isinstance(amount, tuple) for amount in amounts):
        raise ValueError("a violation is a single number: for several constraints, add up their violations")
    violations = np.array(amounts, dtype=float)
    if (violations < 0).any():
        raise ValueError(
            f"a violation is 0 for a feasible solution, and otherwise positive, not {np.nanmin(violations):g}: "
            "for a limit, return max(0, amount - limit)"
        )
    return np.where(np.isnan(violations), np.inf, violations)


def _reject_best_infinity(costs: Floats) -> None:
    if ((costs == -np.inf).any(axis=1) & (costs < np.inf).all(axis=1)).any():
        raise ValueError(
            "a solution's value is an infinity that would beat every other (inf when maximising, or -inf when "
            "minimising). If the solution is perfect, return a finite number, such as the error itself rather than "
            "1/error or log(error). If it is infeasible, return NaN or the opposite infinity"
        )


def _validate_value(raw_value: Any, maximize: Directions) -> Value:
    value = to_exact_number(raw_value)
    objective_count = np.size(maximize)
    if objective_count > 1 and isinstance(value, float) and not math.isfinite(value):
        is_best_infinity = value == -np.inf and not np.any(maximize)
        return (-np.inf if is_best_infinity else np.nan,) * objective_count
    if np.shape(value) == np.shape(maximize):
        return value
    if objective_count > 1:
        raise ValueError(f"each solution needs {objective_count} values, one an objective, but got {np.size(value)}")
    raise ValueError(
        f"each solution needs a single number as its value, but got a sequence of {np.size(value)}; "
        "for several objectives, give `maximize` a True or False for each"
    )
