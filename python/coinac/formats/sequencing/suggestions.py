"""The roles that a column with an unknown heading could have, judged by its cells."""

import re
from collections.abc import Mapping

from coinac.formats.sequencing import weights
from coinac.formats.tabular import cells, constraints, coordinates, datetimes
from coinac.formats.tabular.table import Table

FINISH_OR_START = {"due": "if it is a finish that may be missed", "latest": "if it is the last start"}
MACHINE_MEANING = {"machine": "if it is the line that must do the job"}
OPERATION_MEANING = {"operation": "if the rows of one order are operations that follow each other"}
LOAD_HEADING = re.compile(r"demand|load|volume|parcel|pallet|capacity", re.IGNORECASE)
FLAG_SETS = ({"y", "n"}, {"yes", "no"}, {"true", "false"}, {"x", "✓", "✔"})


def suggest_roles(table: Table, column: int, label_columns: list[int]) -> Mapping[str, str]:
    """Return the roles that fit a column's cells, each with its meaning for a message."""
    values = [cell for cell in table.get_column(column) if not cells.is_blank(cell)][: cells.SAMPLE_SIZE]
    if coordinates.holds_coordinate_pairs(table, column):
        return {}
    if all(map(datetimes.split_interval, values)):
        return {"window": "if it is the window for the start"}
    if all(map(_is_time, values)):
        return {"earliest": "if it is the first start", **FINISH_OR_START}
    if all(map(cells.is_number, values)):
        if LOAD_HEADING.search(table.header[column]):
            return {}
        meanings = {"duration": "if it is the duration", "due": FINISH_OR_START["due"]}
        return meanings | MACHINE_MEANING if set(values) <= set("123456789") else meanings
    job_keys = {cells.to_key(cell) for label in label_columns for cell in table.get_column(label)}
    if all(cells.to_key(re.split("[,;|]", cell)[0]) in job_keys for cell in values):
        return {"after": "if those jobs must be finished first"}
    is_flag = any(flags.issuperset(map(cells.to_key, values)) for flags in FLAG_SETS)
    if is_flag or any(map(constraints.CLOSED_STATUS.fullmatch, values)):
        return {"status": "if it says which jobs to leave out"}
    if weights.holds_priority_words(values):
        return {"weight": "if it is the priority"}
    if constraints.find_constraint_remark(table, column):
        return {}
    has_repeated_names = any(len(set(table.get_column(label))) < len(table) for label in label_columns[:1])
    return MACHINE_MEANING | OPERATION_MEANING if has_repeated_names else MACHINE_MEANING


def _is_time(cell: str) -> bool:
    is_date = any(datetimes.parse_date(cell, order) for order in datetimes.DATE_ORDERS)
    return is_date or datetimes.parse_time_of_day(cell) is not None
