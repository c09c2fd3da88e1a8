"""The start of a schedule, its horizon, and the jobs' time bounds relative to the start."""

from datetime import timedelta
from typing import Any

import numpy as np

from coinac.core.errors import NoSolution
from coinac.formats.errors import FormatError
from coinac.formats.sequencing.options import JobOptions
from coinac.formats.sequencing.roles import TIME_BOUNDS
from coinac.formats.sequencing.times import JobTimes
from coinac.formats.tabular.table import Table
from coinac.problems.sequencing.time_format import SECONDS_PER_UNIT
from coinac.runtime.types import Array, Floats

# A time of day up to MAX_OVERDUE_HOURS before the start is in the past, and one from MIN_NEXT_DAY_HOURS before it
# is on the next day. Between the two, the option `overnight` decides.
MAX_OVERDUE_HOURS = 4
MIN_NEXT_DAY_HOURS = 12
EXAMPLE_START_HOUR = 8


class WindowResolver:
    """Resolves the time bounds of the rows `job_rows`. The window of the row `depot` is the working day."""

    def __init__(
        self, table: Table, times: JobTimes, options: JobOptions, job_rows: list[int], depot: int | None
    ) -> None:
        self._table = table
        self._times = times
        self._options = options
        self._job_rows = job_rows
        self._hour = SECONDS_PER_UNIT["hours"] / SECONDS_PER_UNIT.get(times.unit, 1)
        self._has_times_of_day = isinstance(times.origin, timedelta)
        bounds = {name: times.get_bounds(name) for name in TIME_BOUNDS}
        self._bounds = {name: values[job_rows] for name, values in bounds.items()}
        self._start = times.get_option("start")
        self._horizon = times.get_option("horizon")
        self._opener = "work begins"
        if depot is not None:
            if self._start is None and np.isfinite(bounds["earliest"][depot]):
                self._start = float(bounds["earliest"][depot])
                self._opener = "the depot opens"
            closing_time = np.fmin(bounds["latest"][depot], bounds["due"][depot])
            if self._horizon is None and np.isfinite(closing_time):
                self._horizon = float(closing_time)

    def resolve(self, arguments: dict[str, Any], first_setups: Floats, mean_setup: float) -> dict[str, Any]:
        """Return `earliest`, `latest`, `due`, `horizon` and `time_format` for `Sequencing`.

        Args:
            arguments: Its `durations`, `names` and `before`.
            first_setups: The time from the start of a line to each job.
            mean_setup: A typical set-up, for suggesting a start.
        """
        bounds = self._bounds
        if self._times.origin is None:  # plain numbers keep their values, so the jobs wait for the start instead
            if self._start:
                self._raise_if_window_closed(arguments["names"], self._start)
                bounds["earliest"] = np.fmax(
                    bounds["earliest"], self._start + np.where(first_setups < np.inf, first_setups, 0)
                )
            return bounds | {"horizon": self._horizon, "time_format": self._times.build_time_format(0)}
        start = self._start
        if start is None:
            start = self._infer_start(arguments, first_setups, mean_setup)
        if self._has_times_of_day:
            self._move_to_next_day(start)
        self._raise_if_window_closed(arguments["names"], start)
        time_format = self._times.build_time_format(start)
        if self._horizon is not None and self._horizon < start:
            advice = "for the next day add 24 hours, as in 25:00, or give dates"
            raise ValueError(f"horizon must not be before the start, which is {time_format.format_time(0)}: {advice}")
        self._table.source.notes.append(f"work begins at {time_format.format_time(0)}")
        horizon = None if self._horizon is None else self._horizon - start
        return {name: values - start for name, values in bounds.items()} | {
            "horizon": horizon,
            "time_format": time_format,
        }

    def _format_time(self, number: float) -> str:
        return self._times.build_time_format(0).format_time(number)

    def _infer_start(self, arguments: dict[str, Any], first_setups: Floats, mean_setup: float) -> float:
        """Return the last start that delays no job. Every job needs an earliest time or a predecessor."""
        earliest = self._bounds["earliest"]
        is_unbounded = ~np.isfinite(earliest)
        is_unbounded[[successor for _, successor in arguments["before"]]] = False
        departure = float(np.fmin.reduce(earliest - np.where(first_setups < np.inf, first_setups, 0)))
        if is_unbounded.any() or not np.isfinite(departure):
            cause = f"{arguments['names'][is_unbounded.argmax()]} has no earliest time"
        elif self._find_evening_time(earliest) is not None and self._options.overnight is not False:
            cause = "the earliest times may run past midnight"
        else:
            minute = SECONDS_PER_UNIT["minutes"] / SECONDS_PER_UNIT[self._times.unit]
            if isinstance(self._times.origin, float):  # Unix times are precise to the second
                minute /= 60
            start = float(np.floor(departure / minute + 1e-6) * minute)
            return max(start, 0) if self._has_times_of_day else start
        raise self._build_start_error(cause, arguments["durations"] + mean_setup, first_setups, departure)

    def _find_evening_time(self, times: Floats) -> float | None:
        """Return the first time of day after a gap of over half a day, which suggests a night shift."""
        ordered = np.unique(times[np.isfinite(times)])
        after_gap = ordered[1:][np.diff(ordered) > MIN_NEXT_DAY_HOURS * self._hour]
        return (
            float(after_gap[0]) if self._has_times_of_day and after_gap.size and ordered[-1] < 24 * self._hour else None
        )

    def _build_start_error(self, cause: str, work: Floats, first_setups: Floats, departure: float) -> FormatError:
        """Suggest a start that is early enough for the hard bounds."""
        hour = self._hour
        all_times = np.append(
            np.concatenate(list(self._bounds.values())), np.nan if self._horizon is None else self._horizon
        )
        first_time = float(np.nanmin(all_times))
        latest = np.fmin(self._bounds["latest"], np.inf if self._horizon is None else self._horizon - work)
        order = latest.argsort()
        preceding_work = (work[order].cumsum() - work[order]) / (self._options.lines or 1)
        last_start = (latest[order] - preceding_work).min() - first_setups[first_setups < np.inf].max(initial=0)
        if (evening_time := self._find_evening_time(all_times)) is not None:
            example = evening_time - hour
        elif isinstance(self._times.origin, float):
            example = min(first_time - work.sum(), last_start)
        else:
            midnight = 0 if self._has_times_of_day else (first_time - 1e-6) // (24 * hour) * 24 * hour
            example = np.fmin(min(midnight + EXAMPLE_START_HOUR * hour, last_start, first_time), departure)
        example = example // hour * hour
        text = self._format_time(max(example, 0) if self._has_times_of_day else example)
        choices = {"or another time": {"start": text}}
        return self._table.source.build_error(f"{cause}, so it is not known when the work begins", None, choices)

    def _move_to_next_day(self, start: float) -> None:
        """Add a day to the times of day that belong to the night after the start."""
        day = 24 * self._hour
        bounds = self._bounds
        is_moved = np.zeros(len(self._job_rows), dtype=bool)
        for name in reversed(TIME_BOUNDS):
            is_next_day = self._find_next_day_times(name, start)
            if name == "earliest":  # a window that is open at the start has not moved
                closing = np.fmin(bounds["latest"], bounds["due"])
                is_next_day &= ~(closing < bounds["earliest"] + day)
            bounds[name][is_next_day] += day
            is_moved |= is_next_day
        for name in ("latest", "due"):
            ends_next_day = bounds["earliest"] - bounds[name] > MAX_OVERDUE_HOURS * self._hour
            if self._options.overnight is None:
                ends_next_day &= bounds["earliest"] - bounds[name] >= MIN_NEXT_DAY_HOURS * self._hour
            if self._options.overnight is not False:
                bounds[name][ends_next_day] += day
                is_moved |= ends_next_day
        if self._horizon is not None and start - self._horizon > MAX_OVERDUE_HOURS * self._hour:
            self._horizon += day
        if is_moved.any():
            self._table.source.notes.append("times after midnight are on the next day")

    def _find_next_day_times(self, name: str, start: float) -> Array:
        hours_before = (start - self._bounds[name]) / self._hour
        if self._options.overnight is not None:
            return (hours_before > 0) & self._options.overnight
        is_ambiguous = (hours_before > MAX_OVERDUE_HOURS) & (hours_before < MIN_NEXT_DAY_HOURS)
        if name == "earliest":  # a closing time decides, if there is one
            closing = np.fmin(self._bounds["latest"], self._bounds["due"])
            is_ambiguous &= np.isnan(closing)
        if is_ambiguous.any():
            row_mask = np.isin(np.arange(len(self._table)), np.array(self._job_rows)[is_ambiguous])
            choices = {"if it is on the next day": {"overnight": True}, "if it has passed": {"overnight": False}}
            cause = f"is before {self._opener} at {self._format_time(start)}"
            self._table.reject_cells(row_mask, [self._times.columns_by_bound[name]], cause, choices)
        return hours_before > MAX_OVERDUE_HOURS

    def _raise_if_window_closed(self, names: list[str], start: float) -> None:
        latest = self._bounds["latest"]
        is_closed = (latest < start) & ~(latest < self._bounds["earliest"])  # `Sequencing` reports an empty window
        if is_closed.any():
            job = int(is_closed.argmax())
            deadline = f"{names[job]} must start by {self._format_time(latest[job])}"
            raise NoSolution(
                f"no feasible schedule exists: {deadline}, but {self._opener} at {self._format_time(start)}"
            )
