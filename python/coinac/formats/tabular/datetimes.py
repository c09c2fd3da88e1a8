"""Times in cells: durations such as 1:30 or 45 min, times of day, dates and intervals."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, time, timedelta

lazy from dateutil import parser as date_parser

from coinac.formats.tabular import cells, units
from coinac.problems.sequencing.time_format import SECONDS_PER_UNIT

DATE_ORDERS = ("dmy", "mdy")
TIME_OF_DAY = re.compile(
    r"(?:(?P<days>\d{1,5}) days?,? )?(?P<hours>\d{1,5})"
    r"(?:(?:[:h]|\.(?=\d\d ?[ap]))(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d(?:\.\d+)?))?|(?= ?[ap]))"
    r"(?: ?(?P<half>[ap])\.?m\.?)?",
    re.IGNORECASE,
)
ISO_DATETIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:[^aApP]*")
NUMERIC_DATE = re.compile(r"(\d{1,2}|\d{4})([./-])(\d{1,2})\2(\d{4}|\d{1,2})(?:,? +(.+))?")
MONTH_NAME = re.compile(r"(?<![a-z])(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)", re.IGNORECASE)
FINAL_TIME = re.compile(r"(?:,| at)? +(\d{1,2}(?::\d\d){1,2}(?: ?[ap]\.?m\.?)?|\d{1,2} ?[ap]\.?m\.?)$", re.IGNORECASE)
AMOUNT = re.compile(r"([\d.,]+) ?([a-z]+)\.? ?", re.IGNORECASE)
INTERVAL_SEPARATORS = (r"\s*(?:[–—~;]|\.\.|\bto\b|\buntil\b)\s*", r"\s+-\s+", r",\s+", r"\s*-\s*", ",", "/")


def parse_time_of_day(cell: str) -> timedelta | None:
    """Return the time since midnight, which may exceed 24 hours, or None."""
    if isinstance(cell, cells.TypedCell):
        return cell.value if isinstance(cell.value, timedelta) else None
    match = TIME_OF_DAY.fullmatch(cell)
    if not match:
        return None
    parts = {name: float(match[name] or 0) for name in ("days", "hours", "minutes", "seconds")}
    if match["half"]:
        if not 1 <= parts["hours"] <= 12:
            return None
        parts["hours"] = parts["hours"] % 12 + (12 if match["half"].lower() == "p" else 0)
    return timedelta(**parts)


def parse_duration(cell: str, decimal_mark: str) -> float:
    """Return the seconds in "1:30", "90 min", "1 h 30 min" or a `timedelta`, or NaN for any other cell."""
    duration = parse_time_of_day(cell)
    if duration is not None and not cell.rstrip(".").lower().endswith("m"):
        return duration.total_seconds()
    amounts = AMOUNT.findall(cell)
    if not amounts or AMOUNT.sub("", cell):
        return math.nan
    return sum(
        cells.parse_number(amount, decimal_mark) * SECONDS_PER_UNIT.get(units.parse_time_unit(word) or "", math.nan)
        for amount, word in amounts
    )


def parse_date(cell: str, date_order: str) -> date | None:
    """Return a `datetime` if the cell has a time, a `date` if it has none, or None if it holds no date.

    Args:
        cell: The cell.
        date_order: One of `DATE_ORDERS`, for a numeric date that ends with the year.
    """
    if isinstance(cell, cells.TypedCell):
        return cell.value if isinstance(cell.value, date) else None
    with suppress(ValueError, OverflowError):
        if ISO_DATETIME.fullmatch(cell):
            return datetime.fromisoformat(cell.replace(" UTC", "Z"))
        if match := NUMERIC_DATE.fullmatch(cell):
            return _add_time(_build_numeric_date(match, date_order), match[5])
        if MONTH_NAME.search(cell) and len(cell) < 60:
            match = FINAL_TIME.search(cell)
            day = _parse_date_with_month_name(cell[: match.start()] if match else cell)
            return _add_time(day, match[1] if match else None)
    return None


def find_date_orders(texts: Iterable[str]) -> list[str]:
    """Return the orders of day and month that fit the cells, or only one if the order makes no difference."""
    matches = [match for text in texts if (match := NUMERIC_DATE.fullmatch(text)) and len(match[1]) < 4]
    if all(match[2] == "." or parse_date(match[0], "dmy") == parse_date(match[0], "mdy") for match in matches):
        return ["dmy"]
    counts = {order: sum(parse_date(match[0], order) is not None for match in matches) for order in DATE_ORDERS}
    return [order for order in DATE_ORDERS if counts[order] == max(counts.values())]


def split_interval(cell: str) -> tuple[str, str] | None:
    """Return the two ends of "9-11", "9am to 11am" or "[600, 720]", or None if the cell is no interval."""
    if cells.is_number(cell) or parse_date(cell, "dmy") or parse_date(cell, "mdy"):
        return None
    for separator in INTERVAL_SEPARATORS:
        ends = re.split(separator, cell.strip("[]() "))
        if len(ends) == 2 and all(re.search(r"\d", end) for end in ends):
            return _complete_interval(*ends)
    return None


def _complete_interval(start: str, end: str) -> tuple[str, str]:
    """Copy what only one end states: the "pm" of "1-3pm", or the date of "2027-01-11 08:00 - 10:00"."""
    end_time = parse_time_of_day(end)
    if end_time is None:
        return start, end
    if (match := FINAL_TIME.search(start)) and match.start():
        return start, f"{start[: match.start()]} {end}"
    if end.rstrip(".").lower().endswith("m") and re.fullmatch(r"[\d:]+", start):
        afternoon = parse_time_of_day(f"{start}pm")
        if afternoon is not None:
            return f"{start}pm" if afternoon <= end_time else f"{start}am", end
    return f"{start}:00" if start.isdecimal() else start, end


def _build_numeric_date(match: re.Match[str], date_order: str) -> date:
    first, second, third = map(int, match.group(1, 3, 4))
    if len(match[1]) == 4:
        return date(first, second, third)
    year = third + 2000 if third < 100 else third
    return date(year, second, first) if date_order == "dmy" else date(year, first, second)


def _parse_date_with_month_name(text: str) -> date:
    # dateutil fills absent fields from `default`, so two defaults that differ in every field reveal them.
    defaults = (datetime(2000, 1, 1), datetime(2004, 3, 2))
    results = {date_parser.parse(text, default=default, dayfirst=True, ignoretz=True) for default in defaults}
    if len(results) > 1 or ":" in text:
        raise ValueError(f"{text!r} is not a day, a month and a year")
    return results.pop().date()


def _add_time(day: date, time_text: str | None) -> date | None:
    if time_text is None:
        return day
    time_of_day = parse_time_of_day(time_text)
    return None if time_of_day is None else datetime.combine(day, time()) + time_of_day
