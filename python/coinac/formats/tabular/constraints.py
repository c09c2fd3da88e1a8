"""Detecting constraints in columns that a reader would otherwise leave unused."""

import re

from coinac.formats.tabular import cells, headings
from coinac.formats.tabular.table import Table

CLOSED_STATUS = re.compile(
    r"cancell?ed|done|finished|completed?|closed|shipped|delivered|invoiced|void(ed)?|deleted|rejected", re.IGNORECASE
)
CONSTRAINT_HEADING = re.compile(
    r"\b(due|deadline|earliest|latest|window|slot|appointment|release|ready|after|before|predecessor|depend"
    r"|priority|prio|urgent|rush|statu|skip|exclude|include|active|driver|vehicle)\b"
)
CONSTRAINT_REMARK = re.compile(
    r"\d:\d\d|\d ?[ap]m\b|^[ap]m$|\b(must|before|after|until|only|urgent|asap|on hold|cancell?ed|do not|morning"
    r"|afternoon|(do|run|go|visit) (first|last))\b",
    re.IGNORECASE,
)


def find_constraint_remark(table: Table, column: int) -> str | None:
    """Return the first text cell of a column that seems to state a constraint or a closed status."""
    for cell in table.get_column(column):
        if CLOSED_STATUS.fullmatch(cell) or (CONSTRAINT_REMARK.search(cell) and not cells.TIME.fullmatch(cell)):
            return cell
    return None


def raise_if_constraints_unused(table: Table, data_columns: list[int], problem_name: str) -> None:
    """Raise if another column seems to hold constraints, unless the option `columns` selected the data."""
    if table.selected_columns:
        return
    suspects = [
        column
        for column in sorted(set(table.columns) - {*data_columns, table.name_column, table.columns[0]})
        if any(table.get_column_sample(column)) and _holds_constraints(table, column)
    ]
    if suspects:
        cause = (
            f"{table.describe_columns(suspects)} may hold constraints, which {problem_name} does not have"
            " (a sequencing problem does)"
        )
        raise table.build_ambiguity_error(cause, {"to ignore them": {"columns": table.get_references(data_columns)}})


def _holds_constraints(table: Table, column: int) -> bool:
    if CONSTRAINT_HEADING.search(" ".join(headings.split_words(table.header[column]))):
        return True
    return column not in table.numeric_columns and find_constraint_remark(table, column) is not None
