"""The options that say how to interpret a table of jobs."""

from dataclasses import dataclass
from typing import Any, Literal

NUMBER_FORMS = ("numbers", "clock", "hours", "serial", "unix")
SETUP_ROW_ROLES = ("from", "to")


@dataclass(frozen=True)
class JobOptions:
    """The validated keywords of the same names in `read_sequencing`."""

    columns: list[tuple[str, str | int]]
    start: Any
    horizon: Any
    unit: str | None
    dates: str | None
    times: str | None
    overnight: bool | None
    speed: float | None
    depot: str | Literal[False] | None
    skip: list[str] | None
    setups_unit: str | None
    setups_rows: str | None
    lines: int | None
    objective: Any
