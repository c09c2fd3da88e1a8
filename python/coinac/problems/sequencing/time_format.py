"""Conversion of a schedule's numbers to times of day, dates and text."""

from bisect import bisect
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np

from coinac.runtime.types import Array, Floats

SECONDS_PER_UNIT = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86400}


@dataclass(frozen=True)
class TimeFormat:
    """Converts the numbers of a schedule to times.

    Attributes:
        start: Time 0: a date with its time, a time since midnight, a Unix time, or None if times are plain numbers.
        unit: One of `SECONDS_PER_UNIT`. It is required if there is a start.
        zoned_times: Sorted times with zones. A time is shown in the zone of the nearest, or else in that of `start`.
    """

    start: datetime | timedelta | float | None = None
    unit: str = ""
    zoned_times: tuple[datetime, ...] = ()

    @property
    def seconds_past_midnight(self) -> int:
        """The local time of day at time 0."""
        if isinstance(self.start, datetime):
            start = self._to_local_time(self.start, 0) if self.start.tzinfo else self.start
            return 3600 * start.hour + 60 * start.minute + start.second
        return self.start.seconds if isinstance(self.start, timedelta) else 0

    def convert_times(self, numbers: Floats) -> Array:
        """Return the numbers themselves, Unix times, texts such as "08:30", `datetime64`s or `datetime`s with zones."""
        start = self.start
        if start is None:
            return numbers
        seconds = np.round(numbers * SECONDS_PER_UNIT[self.unit]).astype(np.int64)
        if isinstance(start, datetime):
            if start.tzinfo is None:
                datetimes: Array = np.datetime64(start, "s") + seconds.astype("timedelta64[s]")
                return datetimes
            return np.array([self._to_local_time(start, elapsed) for elapsed in seconds.tolist()], dtype=object)
        if not isinstance(start, timedelta):
            return round(start) + seconds
        seconds += round(start.total_seconds())
        return np.array(_format_times_of_day(seconds.tolist()), dtype=object)

    def format_times(self, numbers: Floats) -> list[str]:
        """Return the times as text, with seconds only if some time has any."""
        times = self.convert_times(numbers).tolist()
        if self.start is None:
            return [format_number(number) for number in times]
        return format_datetimes(times) if isinstance(self.start, datetime) else [str(time) for time in times]

    def format_time(self, number: float) -> str:
        """Return one time as text."""
        return self.format_times(np.array([number]))[0]

    def format_duration(self, number: float) -> str:
        """Return a duration with its unit."""
        unit = self.unit.removesuffix("s") if number == 1 else self.unit
        return f"{format_number(round(number, 2) or number)} {unit}".rstrip()

    def _to_local_time(self, start: datetime, seconds: int) -> datetime:
        instant = start.astimezone(UTC) + timedelta(seconds=seconds)
        index = bisect(self.zoned_times, instant)
        neighbours = self.zoned_times[max(0, index - 1) : index + 1] or (start,)
        return instant.astimezone(min(neighbours, key=lambda time: abs(time - instant)).tzinfo)


def format_number(number: float) -> str:
    """Return a number with grouped thousands, in enough digits for a time to the second."""
    if float(number).is_integer():
        return f"{int(number):,}"
    digit_count = 9 if abs(number) < 1e6 else 13
    return f"{number:,.{digit_count}g}"


def format_datetimes(times: list[datetime]) -> list[str]:
    """Return the times with any UTC offsets, and with seconds only if some time has any."""
    precision = "seconds" if any(time.second for time in times) else "minutes"
    return [time.isoformat(" ", precision) for time in times]


def _format_times_of_day(seconds_past_midnight: list[int]) -> list[str]:
    """Return texts such as "08:30" or "25:00", with seconds only if some time has any."""
    has_seconds = any(seconds % 60 for seconds in seconds_past_midnight)
    texts = []
    for total_seconds in seconds_past_midnight:
        total_minutes, seconds = divmod(total_seconds, 60)
        hours, minutes = divmod(total_minutes, 60)
        texts.append(f"{hours:02}:{minutes:02}:{seconds:02}" if has_seconds else f"{hours:02}:{minutes:02}")
    return texts
