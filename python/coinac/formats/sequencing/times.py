"""Converting the times in a table of jobs to numbers in one unit, and the `TimeFormat` that converts them back."""

import math
import re
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

import numpy as np

from coinac.formats.errors import FormatError, quote_text
from coinac.formats.sequencing import captions, number_forms
from coinac.formats.sequencing.columns import JobColumns
from coinac.formats.sequencing.options import JobOptions
from coinac.formats.sequencing.roles import TIME_BOUNDS
from coinac.formats.tabular import cells, datetimes, units
from coinac.formats.tabular.table import Table
from coinac.problems.sequencing.time_format import SECONDS_PER_UNIT, TimeFormat
from coinac.runtime.types import Floats

type TimeValue = float | timedelta | date  # a number, a time since midnight, or a date with or without a time

MAX_AMBIGUOUS_DURATION = 8  # durations up to this could be hours or days as well as minutes
MIN_DURATION_IN_SECONDS = 300  # a median duration from this up could be seconds
VALID_YEARS = range(1901, 3000)
MAX_DURATION = 1e15  # a larger one is infinite: it forbids a set-up, and is invalid for a job
UNSUPPORTED_UNIT = re.compile(r"(?<![a-z])(weeks?|wks?|months?|years?|shifts?|ms|millisec\w*)(?![a-z])", re.IGNORECASE)
# What is added to a date without a time: a job is due at the end of the day, and may start until its last minute.
DAY_OFFSETS = {"due": timedelta(days=1), "horizon": timedelta(days=1), "latest": timedelta(hours=23, minutes=59)}


class JobTimes:
    """The times of a table of jobs, as numbers of `unit`.

    Attributes:
        unit: A key of `SECONDS_PER_UNIT`, or an empty string if the numbers have none.
        origin: The time that the number 0 stands for: midnight, a date with its time, or a Unix time. It is None if
            the times are plain numbers.
        columns_by_bound: The column that each of earliest, latest and due comes from.
    """

    def __init__(self, columns: JobColumns, options: JobOptions) -> None:
        self._table = columns.table
        self._columns = columns
        self._options = options
        self.columns_by_bound: dict[str, int] = {}
        self._reject_unsupported_units()
        texts = self._collect_bound_cells()
        start = captions.find_start(self._table) if options.start is None else options.start
        option_values = {"start": start, "horizon": options.horizon}
        option_texts = {name: _to_option_cell(value) for name, value in option_values.items() if value is not None}
        self._date_order = self._find_date_order(
            [*option_texts.values(), *(cell for column in texts.values() for cell in column)]
        )
        self._values = {bound: self._parse_column(bound, column) for bound, column in texts.items()}
        self._number_form = self._find_number_form()
        self._convert_numbers()
        self._reject_mixed_types()
        for name, text in option_texts.items():
            self._values[name] = [self._parse_option(name, text)]
        self._zoned_times = sorted(
            value for value in self._list_values() if isinstance(value, datetime) and value.tzinfo
        )
        self.origin = self._find_origin()
        self.unit = options.unit or self._find_unit()

    def get_bounds(self, name: str) -> Floats:
        """Return earliest, latest or due for each row, with NaN where a row has none."""
        if name not in self._values:
            return np.full(len(self._table), np.nan)
        scale = 1.0
        if self.origin is None and name in self.columns_by_bound:
            scale = self._get_scale(units.find_time_unit(self._table.header[self.columns_by_bound[name]]))
        return np.array(
            [math.nan if value is None else scale * self._to_number(name, value) for value in self._values[name]]
        )

    def get_option(self, name: str) -> float | None:
        """Return the start or the horizon that the user gave, or None."""
        return float(self.get_bounds(name)[0]) if name in self._values else None

    def parse_durations(self, table: Table, columns: list[int], heading: str, unit: str | None = None) -> Floats:
        """Return these columns of any table in `self.unit`, with NaN where a cell is no duration.

        Args:
            table: The table of jobs or of set-ups.
            columns: Its columns.
            heading: Their heading, which may state a unit or a pattern such as hh:mm.
            unit: The unit of their plain numbers, if the heading does not state it.
        """
        unit = unit or units.find_time_unit(heading)
        if (":" in heading or unit in ("minutes", "seconds")) and not re.search(r"\bhh?:mm", heading, re.IGNORECASE):
            has_colon = [
                [type(row[column]) is str and row[column].count(":") == 1 for column in columns] for row in table.sample
            ]
            table.reject_cells(has_colon, columns, "could be minutes and seconds: write a plain number")
        durations = table.parse_numbers(columns)
        durations[durations > MAX_DURATION] = np.inf
        durations *= self._get_scale(unit)
        for row in np.flatnonzero(np.isnan(durations).any(axis=1)).tolist():
            texts = table.get_row(row)
            for position in np.flatnonzero(np.isnan(durations[row])).tolist():
                seconds = datetimes.parse_duration(texts[columns[position]], table.decimal_mark)
                if seconds >= 0 and not self.unit:
                    raise self._build_unit_error()
                durations[row, position] = seconds / SECONDS_PER_UNIT.get(self.unit, math.nan)
        return durations

    def build_time_format(self, start: float) -> TimeFormat:
        """Return the time format of a schedule whose time 0 is the number `start`."""
        if self.origin is None:
            return TimeFormat(None, self.unit)
        seconds = round(start * SECONDS_PER_UNIT[self.unit])
        if isinstance(self.origin, float):
            return TimeFormat(self.origin + seconds, self.unit)
        return TimeFormat(self.origin + timedelta(seconds=seconds), self.unit, tuple(self._zoned_times))

    def _reject_unsupported_units(self) -> None:
        for role in ("duration", "setup", "changeover", "window", *TIME_BOUNDS):
            if UNSUPPORTED_UNIT.search(self._columns.get_heading(role)):
                description = self._table.describe_column(self._columns.by_role[role])
                raise self._table.build_ambiguity_error(
                    f"column {description} must be in {', '.join(SECONDS_PER_UNIT)}, or have no unit"
                )

    def _collect_bound_cells(self) -> dict[str, list[str]]:
        by_role = self._columns.by_role
        self.columns_by_bound = {bound: by_role[bound] for bound in TIME_BOUNDS if bound in by_role}
        texts = {bound: self._columns.get_cells(bound) for bound in self.columns_by_bound}
        if "window" in by_role:
            windows = self._columns.get_cells("window")
            intervals = [("", "") if cells.is_blank(cell) else datetimes.split_interval(cell) for cell in windows]
            cause = "is not a window such as 08:00-10:00"
            is_invalid = [interval is None for interval in intervals]
            self._table.reject_cells(
                is_invalid, [by_role["window"]], cause, self._columns.build_unused_choice("window")
            )
            for position, bound in enumerate(("earliest", "latest")):
                self.columns_by_bound[bound] = by_role["window"]
                texts[bound] = [interval[position] for interval in intervals if interval]
        return texts

    def _find_date_order(self, texts: list[str]) -> str:
        orders = [self._options.dates] if self._options.dates else datetimes.find_date_orders(texts)
        if len(orders) > 1:
            choices = {"if the day does": {"dates": "dmy"}, "if the month does": {"dates": "mdy"}}
            raise self._table.source.build_error(
                "no date shows whether the day or the month comes first", None, choices
            )
        return orders[0]

    def _parse_column(self, bound: str, texts: list[str]) -> list[TimeValue | None]:
        table = self._table
        column = self.columns_by_bound[bound]
        table.parse_numbers([column])  # detects the decimal mark
        values = [self._parse_cell(text, table.decimal_mark) for text in texts]
        is_invalid = [value is None and not cells.is_blank(text) for value, text in zip(values, texts, strict=True)]
        table.reject_cells(is_invalid, [column], "is not a number, a time such as 08:30, or a date with its year")
        if bound != "earliest":  # databases store the last possible date in place of none
            values = [None if isinstance(value, date) and value.year == date.max.year else value for value in values]
        is_out_of_range = [isinstance(value, date) and value.year not in VALID_YEARS for value in values]
        table.reject_cells(is_out_of_range, [column], "is not a plausible date: leave the cell blank for no bound")
        if (time_column := self._columns.time_of_day_columns.get(bound)) is not None:
            return self._add_times_of_day(values, time_column)
        # Data frames, and workbooks written from them, store dates as datetimes at midnight.
        filled = [(text, value) for text, value in zip(texts, values, strict=True) if value is not None]
        if all(isinstance(text, cells.TypedCell) and _is_midnight(value) for text, value in filled):
            values = [_to_whole_day(bound, value) for value in values]
        if bound != "earliest" and any(type(value) is date for value in values):
            table.source.notes.append(f"a date alone in {table.describe_column(column)} means the end of that day")
        return values

    def _add_times_of_day(self, days: list[TimeValue | None], column: int) -> list[TimeValue | None]:
        times = [datetimes.parse_time_of_day(cell) for cell in self._table.get_column(column)]
        pairs = list(zip(days, times, strict=True))
        lacks_date = [time_of_day is not None and not isinstance(day, date) for day, time_of_day in pairs]
        self._table.reject_cells(lacks_date, [column], "has no date beside it")
        return [
            datetime.combine(day, time()) + time_of_day if isinstance(day, date) and time_of_day is not None else day
            for day, time_of_day in pairs
        ]

    def _parse_cell(self, text: str, decimal_mark: str) -> TimeValue | None:
        number = cells.parse_number(text, decimal_mark)
        if not math.isnan(number):
            return number
        time_of_day = datetimes.parse_time_of_day(text)
        return datetimes.parse_date(text, self._date_order) if time_of_day is None else time_of_day

    def _list_values(self) -> list[TimeValue]:
        return [value for column in self._values.values() for value in column if value is not None]

    def _find_number_form(self) -> str:
        """Return what the plain numbers among the bounds stand for. Raise if more than one form is plausible."""
        values = self._list_values()
        numbers = np.array([value for value in values if isinstance(value, float) and math.isfinite(value)])
        if self._options.times or not numbers.size:
            return self._options.times or "numbers"
        if any(isinstance(value, timedelta) for value in values) and np.isin(numbers, range(1, 25)).all():
            return "hours"
        if number_forms.is_unix_time(numbers):
            return "unix"
        if all(map(number_forms.parse_compact_date, numbers.tolist())):
            return "compact"
        if number_forms.is_unix_time(numbers / 1000):
            raise self._table.source.build_error("the times seem to be Unix times in milliseconds: divide them by 1000")
        has_unit = any(units.find_time_unit(self._table.header[column]) for column in self.columns_by_bound.values())
        if has_unit or not all(isinstance(value, float) for value in values):
            return "numbers"
        duration_unit = units.find_time_unit(self._columns.get_heading("duration")) or self._options.unit
        forms = number_forms.find_plausible_forms(numbers, self._get_plain_durations().max(initial=0), duration_unit)
        if forms:
            choices = {meaning: {"times": form} for form, meaning in forms.items()}
            choices["if they are in the unit of the durations"] = {"times": "numbers"}
            description = self._table.describe_columns(dict.fromkeys(self.columns_by_bound.values()))
            raise self._table.source.build_error(
                f"the numbers in {description} could be times of day or dates", None, choices
            )
        return "numbers"

    def _convert_numbers(self) -> None:
        for bound, column in self._values.items():
            converted = [self._convert_number(value) for value in column]
            is_invalid = [new is None and old is not None for new, old in zip(converted, column, strict=True)]
            self._table.reject_cells(is_invalid, [self.columns_by_bound[bound]], "is not a time of day or a date")
            self._values[bound] = converted

    def _convert_number(self, value: TimeValue | None) -> TimeValue | None:
        if not isinstance(value, float) or self._number_form in ("numbers", "unix"):
            return value
        if self._number_form == "compact":
            return number_forms.parse_compact_date(value)
        return number_forms.convert_number(value, self._number_form)

    def _reject_mixed_types(self) -> None:
        values = self._list_values()
        if not values:
            return
        expected = _describe_type(values[0])
        has_zones = any(getattr(value, "tzinfo", None) for value in values)
        for bound, column in self._values.items():
            position = [self.columns_by_bound[bound]]
            is_different = [value is not None and _describe_type(value) != expected for value in column]
            self._table.reject_cells(is_different, position, f"is not {expected}, as other times are")
            lacks_zone = [has_zones and isinstance(value, datetime) and not value.tzinfo for value in column]
            self._table.reject_cells(lacks_zone, position, "has no time zone, though other times have")

    def _parse_option(self, name: str, text: str) -> TimeValue:
        """Parse the start or the horizon. If the table has no times, the first of these decides their type."""
        value = self._convert_number(self._parse_cell(text, "."))
        others = self._list_values()
        expected = _describe_type([*others, 0.0 if value is None else value][0])
        if value is None or _describe_type(value) != expected:
            raise ValueError(f"{name} must be {expected}, as the times of the jobs are, not {quote_text(text)}")
        return value

    def _find_origin(self) -> float | timedelta | datetime | None:
        values = self._list_values()
        first = values[0] if values else 0.0
        if isinstance(first, date):
            midnight = datetime(first.year, first.month, first.day)
            return self._localize(midnight).astimezone(UTC) if self._zoned_times else midnight
        if isinstance(first, timedelta):
            return timedelta()
        return float(round(first)) if self._number_form == "unix" and math.isfinite(first) else None

    def _localize(self, value: datetime) -> datetime:
        """Give a naive time the zone of the nearest time that has one."""
        if value.tzinfo or not self._zoned_times:
            return value
        nearest = min(self._zoned_times, key=lambda other: abs(other.replace(tzinfo=None) - value))
        return value.replace(tzinfo=nearest.tzinfo)

    def _to_seconds(self, name: str, value: Any) -> float:
        """Return the seconds from `origin`, which must not be None."""
        if isinstance(value, date):
            if not isinstance(value, datetime):
                value = datetime.combine(value, time()) + DAY_OFFSETS.get(name, timedelta())
            value = self._localize(value)
        difference = value - self.origin  # a zoned origin is in UTC, so this is elapsed time, not wall-clock time
        return float(difference.total_seconds() if isinstance(difference, timedelta) else difference)

    def _to_number(self, name: str, value: Any) -> float:
        return float(value) if self.origin is None else self._to_seconds(name, value) / SECONDS_PER_UNIT[self.unit]

    def _get_plain_durations(self) -> Floats:
        texts = self._columns.get_cells("duration") if "duration" in self._columns.by_role else []
        numbers = np.array(
            [cells.parse_number(text if "," not in text else text.replace(",", "."), ".") for text in texts]
        )
        return numbers[numbers > 0]

    def _get_scale(self, unit: str | None) -> float:
        if unit and not self.unit:
            raise self._build_unit_error()
        return SECONDS_PER_UNIT[unit] / SECONDS_PER_UNIT[self.unit] if unit else 1

    def _build_unit_error(self) -> FormatError:
        is_large = self._get_plain_durations().max(initial=0) >= MIN_DURATION_IN_SECONDS
        candidates = (
            ("seconds", "minutes", "hours") if is_large or self._number_form == "unix" else ("minutes", "hours", "days")
        )
        choices = {f"for {unit}": {"unit": unit} for unit in candidates}
        return self._table.source.build_error("no heading gives the unit of the plain durations", None, choices)

    def _find_unit(self) -> str:
        """Return the unit that a heading or title states, or else minutes if no other unit is plausible."""
        timed_roles = [
            role for role in ("duration", "setup", "changeover", *TIME_BOUNDS) if role in self._columns.by_role
        ]
        stated_units = [units.find_time_unit(self._columns.get_heading(role)) for role in timed_roles]
        if stated_units and stated_units[0]:
            return stated_units[0]
        if "unit" in self._columns.by_role:
            return next(filter(None, map(units.parse_time_unit, self._columns.get_cells("unit"))), "minutes")
        caption_units = units.find_caption_units(self._table.captions)
        if len(caption_units) == 1:
            return caption_units.pop()
        texts = self._columns.get_cells("duration") if "duration" in self._columns.by_role else []
        has_cell_units = any(datetimes.parse_duration(text, ".") >= 0 for text in texts)
        if self.origin is None and not has_cell_units and not any(stated_units):
            return ""
        durations = self._get_plain_durations()
        has_plain_bounds = self.origin is None and any(self._list_values())
        if has_plain_bounds or (durations.size and not self._are_plainly_minutes(durations)):
            raise self._build_unit_error()
        return "minutes"

    def _are_plainly_minutes(self, durations: Floats) -> bool:
        median = float(np.median(durations))
        if (
            durations.max() <= MAX_AMBIGUOUS_DURATION
            or median >= MIN_DURATION_IN_SECONDS
            or isinstance(self.origin, float)
        ):
            return False
        if not isinstance(self.origin, datetime):
            return True
        if any(type(value) is date for value in self._list_values()):
            return False
        # Beside dates, hours are plausible unless a typical job would then be far longer than its window.
        hours = {
            name: np.array([math.nan if value is None else self._to_seconds(name, value) / 3600 for value in column])
            for name, column in self._values.items()
        }
        first_time = np.nanmin(np.concatenate(list(hours.values())))
        opening = np.nan_to_num(hours.get("earliest", np.nan), nan=first_time)
        widths = np.atleast_1d(np.fmin(hours.get("latest", np.nan), hours.get("due", np.nan)) - opening)
        widths = widths[~np.isnan(widths)]
        return median > (2 * float(np.median(widths)) if widths.size else 24)


def _to_option_cell(value: Any) -> str:
    return cells.TypedCell(value) if isinstance(value, date | timedelta) else str(value).strip()


def _is_midnight(value: TimeValue) -> bool:
    return isinstance(value, datetime) and value.time() == time()


def _to_whole_day(bound: str, value: TimeValue | None) -> TimeValue | None:
    if not isinstance(value, datetime):
        return value
    return value + DAY_OFFSETS.get(bound, timedelta()) if value.tzinfo else value.date()


def _describe_type(value: TimeValue) -> str:
    if isinstance(value, date):
        return "a date"
    return "a time of day" if isinstance(value, timedelta) else "a number"
