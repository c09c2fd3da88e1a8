"""Validation of arguments, with messages that name the argument and its value."""

import math
import numbers
import sys
from collections.abc import Collection
from typing import Any

import numpy as np

from coinac.runtime.types import Floats

MAX_EXACT_INTEGER = 2**53  # doubles hold every integer up to here
MAX_REAL_SUM = 1e300
MAX_ENTRIES = 10**8  # of any one array


def validate_integer(name: str, value: Any, low: int, high: float = math.inf) -> int:
    """Return `value` as an int from `low` to `high`. A float such as 1e6 passes if it is whole."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    number: Any = value
    if number != number or abs(number) == math.inf or number != int(number):
        raise ValueError(f"{name} must be a whole number, not {value!r}")
    if number < low:
        raise ValueError(f"{name} must be at least {low}, not {int(number)}")
    if number > high:
        raise ValueError(f"{name} is {int(number):,}, past the limit of {high:,}")
    return int(number)


def validate_float(name: str, value: Any, low: float, high: float = math.inf, *, ends: str = "[]") -> float:
    """Return `value` as a float between `low` and `high`. `ends` has the interval's two brackets."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    number = float(value)
    is_above_low = number >= low if ends[0] == "[" else number > low
    is_below_high = number <= high if ends[1] == "]" else number < high
    if not (is_above_low and is_below_high):
        raise ValueError(f"{name} must be in {ends[0]}{low:g}, {high:g}{ends[1]}, not {value!r}")
    return number


def validate_bool(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def validate_choice(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return value


def validate_array(name: str, data: Any, max_side: int) -> Floats:
    """Return a private copy of `data` as doubles. An axis longer than `max_side` is rejected before copying."""
    try:
        array = np.asarray(data)
    except ValueError:
        raise ValueError(f"{name} is ragged: its rows differ in length") from None
    if array.dtype.kind not in "biuf" and not (array.dtype == object and all(map(_is_real, array.flat))):
        raise TypeError(f"{name} must hold real numbers, not {array.dtype.name} values")
    if max(array.shape, default=0) > max_side:
        raise ValueError(f"{name} has a side of {max(array.shape):,}, past the limit of {max_side:,}")
    if array.size > MAX_ENTRIES:
        raise ValueError(f"{name} has {array.size:,} entries, past the limit of {MAX_ENTRIES:,}")
    values = np.array(array, dtype=np.float64, order="C")
    if hasattr(data, "filled"):  # a masked array, whose masked entries are missing
        values[np.ma.getmaskarray(data)] = np.nan
    return values


def _is_real(value: Any) -> bool:
    """NumPy stores integers such as 10**30 as objects."""
    return isinstance(value, float | np.number) or (isinstance(value, int) and abs(value) <= sys.float_info.max)


def reject_invalid_entries(name: str, invalid_mask: Any, message: str) -> None:
    """Raise `ValueError` if `invalid_mask` is set anywhere, naming the first such index before `message`."""
    if invalid_mask.any():
        index = np.unravel_index(invalid_mask.argmax(), invalid_mask.shape)
        raise ValueError(f"{name}[{', '.join(map(str, index))}] {message}")


def validate_sum_range(name: str, entries: Floats, max_sum: float) -> bool:
    """Return whether all `entries` are integers. Their sums must then be exact, so `max_sum` must fit a double."""
    is_integral = bool((entries == np.floor(entries)).all())
    if max_sum >= (MAX_EXACT_INTEGER if is_integral else MAX_REAL_SUM):
        raise ValueError(f"{name} are too large to add up exactly: totals must stay below 2**53")
    return is_integral
