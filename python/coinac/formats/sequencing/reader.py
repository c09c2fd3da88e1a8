"""Reading a sequencing problem from any of its formats."""

import os
import re
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any, Literal

from coinac.core.errors import NoSolution
from coinac.formats.choices import verify_choices
from coinac.formats.sequencing import instances, roles, sheets, solomon
from coinac.formats.sequencing.jobs import JobTableReader
from coinac.formats.sequencing.options import NUMBER_FORMS, SETUP_ROW_ROLES, JobOptions
from coinac.formats.source import LINE_RANGE, Frame, InputSource
from coinac.formats.tabular import cells, datetimes, units
from coinac.problems import Sequencing
from coinac.runtime.atomic_file import PathLike
from coinac.runtime.validation import validate_bool, validate_choice, validate_float

SHARED_OPTIONS = ("decimal", "encoding", "hidden", "explain")  # apply to the jobs and to the set-ups


@verify_choices
def read_sequencing(
    path: PathLike | Frame,
    setups: Any = None,
    *,
    start: Any = None,
    horizon: Any = None,
    unit: str | None = None,
    dates: str | None = None,
    times: str | None = None,
    overnight: bool | None = None,
    speed: float | None = None,
    depot: str | int | Literal[False] | None = None,
    columns: roles.ColumnRoles | None = None,
    rows: str | None = None,
    skip: Iterable[str] | str | None = None,
    sheet: str | None = None,
    unused_sheets: Iterable[str] | str | None = None,
    setups_sheet: str | None = None,
    setups_unit: str | None = None,
    setups_rows: str | None = None,
    **keywords: Any,
) -> Sequencing:
    """Read a table of jobs, or a public instance: TSPLIB's SOP, Solomon's, Cicirello's or a tour with time windows.

    >>> from coinac import bundled, read_sequencing
    >>> read_sequencing(bundled("bakery"), bundled("bakery-setups"), lines=2).lines
    2

    Args:
        path: A text file, a workbook or a data frame, with a row for each job and headings such as name, duration,
            earliest, latest, due, weight, after, family, machine, and x and y or lat and lon.
        setups: A table of set-ups by job or by family, or anything that `Sequencing` takes. By default, a workbook's
            sheet with a name such as "Changeovers".
        start, horizon: When the lines open, and when they must end, in the form of the table's times. The start is
            required unless every job has an earliest time or a predecessor, or the times are plain numbers.
        unit: Of plain durations and set-ups: "seconds", "minutes", "hours" or "days".
        dates: "dmy" or "mdy", for dates such as 04/01/2027.
        times: What plain numbers in earliest, latest and due are: "numbers" in the unit of the durations, "clock"
            (8.30 or 830), "hours" of the day (8.5), a spreadsheet's "serial" days, or "unix" seconds.
        overnight: Whether a time of day before the start is on the next day.
        speed: Converts distances to times: kilometres, or the distances' own unit, an hour.
        depot: The name or id of the row where every line begins and ends, or False for none. By default, "depot".
        columns: Roles for other headings, as {"due": "Deadline"} or ["due=Deadline", "unused=Colour"].
        rows: The lines of the file that hold the jobs, as "2-40" or "2-".
        skip: The statuses of the jobs to leave out. By default, those such as "Done" and "Cancelled".
        sheet, setups_sheet, unused_sheets: A workbook's sheet of jobs, that of set-ups, and those to ignore.
        setups_unit, setups_rows: The unit of the set-ups, and whether their rows are "from" or "to".
        keywords: Any of `Sequencing`'s, such as `lines` and `objective`; and `decimal`, `encoding`, `hidden` and
            `explain`, as for `read_tsp`.

    Returns:
        The problem, with the file's names and its time format.

    Raises:
        FormatError: With the file, the line, the cause, and any keywords that resolve it.
        NoSolution: If the constraints plainly contradict each other.
    """
    problem_options = {name: keywords[name] for name in ("lines", "objective") if keywords.get(name) is not None}
    Sequencing([0], **problem_options)  # an invalid option raises ValueError here, not FormatError below
    if rows is not None and not LINE_RANGE.fullmatch(str(rows)):
        raise ValueError(f"rows must be a range such as '2-40' or '2-', not {rows!r}")
    options = JobOptions(
        columns=roles.parse_column_roles(columns),
        start=start,
        horizon=horizon,
        unit=_validate_unit("unit", unit),
        dates=None if dates is None else validate_choice("dates", dates, datetimes.DATE_ORDERS),
        times=None if times is None else validate_choice("times", times, NUMBER_FORMS),
        overnight=None if overnight is None else validate_bool("overnight", overnight),
        speed=None if speed is None else validate_float("speed", speed, 0, ends="()"),
        depot=depot if depot is None or depot is False else str(depot),
        skip=None if skip is None else _to_list(skip),
        setups_unit=_validate_unit("setups_unit", setups_unit),
        setups_rows=None if setups_rows is None else validate_choice("setups_rows", setups_rows, SETUP_ROW_ROLES),
        lines=keywords.pop("lines", None),
        objective=keywords.pop("objective", None),
    )
    shared_options = {name: keywords.pop(name) for name in SHARED_OPTIONS if name in keywords}
    source = InputSource(path, lines=rows, sheet=sheet, **shared_options)
    source.option_aliases = {"lines": "rows"}
    if source.workbook:
        has_other_setups = setups is not None and not (
            isinstance(setups, str | os.PathLike) and os.fspath(setups) == source.path
        )
        own_sheet = None if has_other_setups else setups_sheet
        own_sheet = sheets.select_sheets(
            source, own_sheet, _to_list(unused_sheets or ()), has_other_setups=has_other_setups
        )
        setups_sheet = own_sheet or setups_sheet
    if setups is None and setups_sheet is not None:
        setups = path
    if isinstance(setups, str | os.PathLike | Frame):
        setups = InputSource(setups, sheet=setups_sheet, **shared_options)
        setups.option_aliases = {"sheet": "setups_sheet"}
    arguments = _read_instance(source, setups, options) or JobTableReader(source, setups, options).build_arguments()
    source.report_notes()
    if isinstance(setups, InputSource):
        setups.report_notes()
    with source.translate_value_errors(unless=NoSolution):
        return Sequencing(**arguments | problem_options | keywords)


def _validate_unit(name: str, unit: str | None) -> str | None:
    return None if unit is None else validate_choice(name, units.parse_time_unit(str(unit)) or unit, units.TIME_UNITS)


def _to_list(items: Iterable[str] | str) -> list[str]:
    return [str(item).strip() for item in (items.split(",") if isinstance(items, str) else items)]


def _read_instance(source: InputSource, setups: Any, options: JobOptions) -> dict[str, Any] | None:
    """Return the arguments of `Sequencing` if the source is in a public format, and otherwise None."""
    table_options = asdict(options) | {"setups": setups is not None, "horizon": None, "lines": None, "objective": None}
    if header := solomon.SIGNATURE.search(source.text, 0, 2_000):
        ignore_demand = [(role, str(heading).lower()) for role, heading in options.columns] == [("unused", "demand")]
        _reject_table_options(source, "Solomon's format", table_options | ({"columns": None} if ignore_demand else {}))
        arguments = solomon.read_instance(source, header, ignore_demand=ignore_demand)
    else:
        for name, (signature, read) in instances.FORMATS.items():
            if re.compile(signature).search(source.text, 0, 200_000):
                _reject_table_options(source, name, table_options)
                source.notes.append(name)
                arguments = read(source)
                break
        else:
            return None
    if options.horizon is not None:
        arguments["horizon"] = validate_float("horizon", cells.parse_number(str(options.horizon), "."), 0)
    return arguments


def _reject_table_options(source: InputSource, format_name: str, table_options: dict[str, Any]) -> None:
    for option, value in table_options.items():
        if value:
            raise source.build_error(
                f"the file is {format_name}, so {option} does not apply: that is for a table of jobs"
            )
