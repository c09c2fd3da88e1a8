"""Which sheet of a workbook holds the jobs, which the set-ups, and which are left unused."""

import re

from coinac.formats.errors import join_items, quote_text
from coinac.formats.sequencing import roles
from coinac.formats.source import InputSource
from coinac.formats.tabular import cells, pairs
from coinac.formats.tabular.workbook import Sheet, Workbook

SETUPS_TITLE = re.compile(r"change[ -]?over|set[ -]?up|travel|distance", re.IGNORECASE)
JOBS_TITLE = re.compile(r"(orders|jobs|visits)\b.*", re.IGNORECASE)


def select_sheets(
    source: InputSource, setups_title: str | None, unused_titles: list[str], *, has_other_setups: bool
) -> str | None:
    """Store the sheet of jobs in the source's options, and return the title of the sheet of set-ups, if any.

    Args:
        source: The workbook.
        setups_title: The sheet of set-ups that the user named in this workbook.
        unused_titles: The sheets that the user chose to ignore.
        has_other_setups: Whether the set-ups come from elsewhere.

    Raises:
        FormatError: If several sheets could hold the jobs, or another sheet could change the schedule.
    """
    workbook = Workbook(source)
    excluded = {workbook.get_sheet(title).title for title in (*unused_titles, setups_title) if title is not None}
    sheets = [sheet for sheet in workbook.sheets if sheet.title not in excluded and workbook.holds_data(sheet)]
    job_sheets = [sheet for sheet in sheets if _holds_jobs(workbook.read_sample(sheet))]
    is_named = source.options.get("sheet") is not None
    jobs = workbook.select_sheet() if is_named else _find_job_sheet(workbook, job_sheets or sheets)
    source.options["sheet"] = jobs.title
    others = [sheet for sheet in sheets if sheet is not jobs and not (is_named and sheet in job_sheets)]
    needs_setups = setups_title is None and not has_other_setups
    titled_setups = [sheet for sheet in others if SETUPS_TITLE.search(sheet.title) and sheet not in job_sheets]
    if needs_setups and len(titled_setups) == 1:
        setups_title = titled_setups[0].title
        others.remove(titled_setups[0])
        needs_setups = False
    if others:
        titles = [sheet.title for sheet in others]
        choices: dict[str, dict[str, object]] = {
            f"if {quote_text(sheet.title)} holds the set-ups": {"setups_sheet": sheet.title}
            for sheet in others
            if needs_setups and _could_hold_setups(workbook.read_sample(sheet))
        }
        choices["to schedule without them"] = {"unused_sheets": [*unused_titles, *titles]}
        listing = join_items(map(quote_text, titles))
        cause = f"only jobs and set-ups are read, but these sheets could change the schedule: {listing}"
        raise source.build_error(cause, None, choices)
    if unused := [
        sheet.title
        for sheet in workbook.sheets
        if sheet.title.casefold() not in (jobs.title.casefold(), str(setups_title).casefold())
    ]:
        source.notes.append(f"sheets not used: {join_items(map(quote_text, unused))}")
    return setups_title


def _find_job_sheet(workbook: Workbook, candidates: list[Sheet]) -> Sheet:
    candidates = [sheet for sheet in candidates if sheet.is_visible] or candidates or workbook.sheets[:1]
    candidates = [sheet for sheet in candidates if not SETUPS_TITLE.search(sheet.title)] or candidates
    titled = [sheet for sheet in candidates if JOBS_TITLE.fullmatch(sheet.title)]
    if len(titled) == 1:
        return titled[0]
    if len(candidates) > 1:
        raise workbook.build_sheet_error("several sheets could hold the jobs", candidates)
    return candidates[0]


def _holds_jobs(sample: list[list[str]]) -> bool:
    for row in sample[:10]:
        has_duration = any(roles.find_role(cell) == "duration" for cell in row[1:] or row)
        has_coordinates = {"x", "lat", "latitude"} & {roles.normalize_heading(cell) for cell in row}
        if (has_duration or has_coordinates or roles.find_role(row[0]) == "duration") and not _could_hold_setups(
            sample
        ):
            return True
    return False


def _could_hold_setups(sample: list[list[str]]) -> bool:
    """Return whether a row has the headings from and to, or repeats the labels of the first column."""
    first_cells = {cells.to_key(next(filter(None, row))) for row in sample}
    for row in sample[:10]:
        labels = {cells.to_key(cell) for cell in row[1:] if cell}
        if pairs.find_pair_columns(row) or (
            len(labels & first_cells) > 1 and 2 * len(labels & first_cells) >= min(len(labels), len(sample))
        ):
            return not any(roles.find_role(cell) in ("name", "id", "due") for cell in row[1:])
    return False
