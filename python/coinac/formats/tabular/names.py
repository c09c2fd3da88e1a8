"""The names of a table's rows."""

from collections import Counter

from coinac.formats.errors import Choices, quote_text
from coinac.formats.tabular import cells, headings
from coinac.formats.tabular.table import Table


def read_names(table: Table, data_columns: list[int], content: str) -> list[str]:
    """Return a distinct name for each row, and note that `data_columns` hold `content`."""
    column = find_name_column(table, data_columns) if table.name_column is None else table.name_column
    notes = table.source.notes
    line_range = f"lines {table.lines[0]} to {table.lines[-1]}"
    notes.append(f"{content} from columns {table.describe_columns(data_columns)}, {line_range}")
    if column is not None:
        notes.append(f"names from column {table.describe_column(column)}")
    if unused_columns := sorted(set(table.columns) - {*data_columns, column}):
        notes.append(f"not used: {table.describe_columns(unused_columns)}")
    if column is None:
        return cells.make_default_names(len(table))
    table.reject_uncalculated_formulas([column])
    names = [cells.normalize_name(cell) for cell in table.get_column(column)]
    for name, line in zip(names, table.lines, strict=True):
        if name.startswith("# ") and table.separator and table.name_column is None:
            cause = f"{quote_text(name)} could begin a comment: if so, delete the line"
            raise table.source.build_error(cause, line, {"if it is a name": {"names": column + 1}})
    return make_distinct(names, table.lines)


def make_distinct(names: list[str], lines: list[int]) -> list[str]:
    """Append the line number to each name that is blank or repeated."""
    counts = Counter(names)
    return [
        name if name and counts[name] == 1 else f"{name} (line {line})".lstrip()
        for name, line in zip(names, lines, strict=True)
    ]


def find_name_column(table: Table, data_columns: list[int]) -> int | None:
    """Return the best column of labels, or else a first column of ids, or None."""
    first = table.columns[0]
    scores = {}
    for column in sorted(table.label_columns - set(data_columns)):
        sample = table.get_column_sample(column)
        is_text = column in table.text_columns
        words = headings.split_words(table.header[column])
        has_name_heading = is_text and not headings.NAME_WORDS.isdisjoint(words)
        has_id_heading = not headings.ID_WORDS.isdisjoint(words)
        is_distinct = len(set(sample) - {""}) == len(sample)
        is_leading = column < min(data_columns)
        if any(sample) and (has_name_heading or is_distinct or column == first):  # remarks repeat
            identifies_rows = is_distinct and is_text and (has_id_heading or is_leading)
            scores[column] = (identifies_rows, has_name_heading, is_distinct, is_leading, is_text)
    if scores:
        return max(scores, key=scores.__getitem__)
    ids = table.get_column(first)
    if first in data_columns or table.options.get("ids") is False or not cells.could_be_ids(ids):
        return None
    if table.header[first] and not (table.selected_columns or cells.is_counter(ids) or set(ids) <= set(table.header)):
        choices: Choices = {"if it does": {"names": table.header[first]}, "to count the rows": {"ids": False}}
        raise table.build_ambiguity_error(f"column {table.describe_column(first)} may hold the names", choices)
    return first
