"""Plain numbers that stand for times of day, spreadsheet dates or Unix times."""

import math
from contextlib import suppress
from datetime import date, datetime, timedelta

import numpy as np

from coinac.runtime.types import Floats

SERIAL_EPOCH = datetime(1899, 12, 30)
SERIAL_RANGE = (36_526, 62_000)  # the years 2000 to 2069
UNIX_RANGE = (1e9, 4e9)  # the years 2001 to 2096
MIN_DURATION_IN_MINUTES = 15  # beside times up to 24, a duration this long suggests that the units differ


def is_unix_time(numbers: Floats) -> bool:
    """Return whether all numbers are in the range of Unix times in seconds."""
    return bool(((numbers >= UNIX_RANGE[0]) & (numbers < UNIX_RANGE[1])).all())


def parse_compact_date(number: float) -> date | None:
    """Return the date that a number such as 20270111 spells, or None."""
    with suppress(ValueError):
        if 20_000_101 <= number <= 20_991_231 and number.is_integer():
            return date.fromisoformat(str(int(number)))
    return None


def find_plausible_forms(numbers: Floats, max_duration: float, duration_unit: str | None) -> dict[str, str]:
    """Return the values of the option `times` other than "numbers" that are plausible, each with its meaning."""
    example = numbers[(numbers % 1).argmax()]
    is_small_unit = duration_unit in ("minutes", "seconds")
    if ((numbers >= SERIAL_RANGE[0]) & (numbers < SERIAL_RANGE[1])).all() and duration_unit != "seconds":
        return {"serial": f"if {example:.12g} is {convert_number(example, 'serial')}"}
    if numbers.min() < 0 or not numbers.any():
        return {}
    has_long_durations = max_duration >= MIN_DURATION_IN_MINUTES and duration_unit is None
    if numbers.max() < 1 and (is_small_unit or max_duration >= 1):
        forms = ["serial"]
    elif numbers.max() <= 24:
        has_clock_fraction = np.isin((numbers % 1).round(2), (0.15, 0.3, 0.45)).any()
        exceeds_bound = max_duration > numbers[numbers > 0].min()
        if not (is_small_unit or (has_long_durations and exceeds_bound) or (has_clock_fraction and numbers.min() >= 5)):
            return {}
        is_decimal = (numbers % 0.25 == 0).all() and (numbers % 1).any()
        forms = ["hours", "clock"] if is_decimal else ["clock", "hours"] if (numbers % 1).any() else ["clock"]
    else:
        is_round = (numbers % 5 == 0) | (numbers % 100 == 59)
        is_hhmm = is_round & (numbers % 100 < 60) & (numbers <= 2400) & ((numbers >= 100) | (numbers == 0))
        forms = ["clock"] if is_hhmm.all() and numbers.max() >= 600 else []
    valid_forms = [form for form in forms if all(convert_number(number, form) is not None for number in numbers)]
    return {form: f"if {example:g} is {str(convert_number(example, form))[:-3]}" for form in valid_forms}


def convert_number(number: float, form: str) -> timedelta | date | None:
    """Return the time that a number stands for, or None if it is invalid in this form.

    Args:
        number: The cell's value.
        form: "clock" for 9, 8.30 or 830; "hours" for 8.5; "serial" for a spreadsheet's days.
    """
    if not 0 <= number < 1e6:
        return None
    if form == "hours":
        return timedelta(seconds=round(number * 3600))
    if form == "serial":
        elapsed = timedelta(seconds=round(number * 86_400))
        if number < SERIAL_RANGE[0] / 100:
            return elapsed
        return (SERIAL_EPOCH + elapsed).date() if number % 1 == 0 else SERIAL_EPOCH + elapsed
    digits = number if number > 29 and number % 1 == 0 else number * 100
    hours, minutes = divmod(round(digits), 100)
    return timedelta(hours=hours, minutes=minutes) if minutes < 60 and math.isclose(digits, round(digits)) else None
