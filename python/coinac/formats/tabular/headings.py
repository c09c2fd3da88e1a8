"""Detecting the header row of a table, and splitting headings into words."""

import re
import unicodedata
from itertools import zip_longest

from coinac.formats.source import InputSource
from coinac.formats.tabular import cells
from coinac.formats.tabular.cells import SAMPLE_SIZE
from coinac.formats.tabular.units import UNIT

NAME_WORDS = {"name", "city", "town", "location", "stop", "site", "job", "task", "order", "part", "product", "item"}
ID_WORDS = {"id", "index", "idx", "no", "nr", "number", "node", "point", "batch", "machine", "#", *NAME_WORDS}
NOT_A_HEADING = re.compile(rf"^\W*\d|\d[.,]\d|^({cells.MISSING.pattern}|[-+]?inf|∞)$", re.IGNORECASE)


def detect_header(
    source: InputSource, sample: list[list[str]], lines: list[int], *, is_space_separated: bool
) -> tuple[list[str], int]:
    """Return the headings and the index of the first data row.

    The header is the row with the most words above the numeric columns. A row that might be damaged data counts as
    data, so that it is reported and never lost.

    Args:
        source: The input, for its options and errors.
        sample: The top rows.
        lines: The line numbers of all rows.
        is_space_separated: Whether spaces separate the cells, and so also split any title.
    """
    number_counts = [sum(map(cells.is_number, row[:SAMPLE_SIZE])) for row in sample]
    numeric_rows = [index for index, count in enumerate(number_counts) if count >= min(2, max(number_counts))]
    columns = zip_longest(*(sample[index][:SAMPLE_SIZE] for index in numeric_rows), fillvalue="")
    numeric_columns = [
        index for index, column in enumerate(columns) if any(column) and not cells.is_mostly_text(column)
    ]
    words_by_row = [
        {row[column] for column in numeric_columns if column < len(row) and not NOT_A_HEADING.search(row[column])}
        for row in sample
    ]
    first_data_row = next((index for index in numeric_rows if not words_by_row[index]), numeric_rows[0])
    max_width = max(map(len, sample[first_data_row:] if is_space_separated else sample))
    min_word_count = max(1, min(2, len(numeric_columns) - is_space_separated))  # a typed header may lack its corner
    candidates = [
        index
        for index in range(first_data_row)
        if len(words_by_row[index]) >= min_word_count and len(numeric_columns) - 1 <= len(sample[index]) <= max_width
    ]
    if candidates:
        if is_space_separated:
            candidates.reverse()
        best = max(candidates, key=lambda index: (not _is_unit_row(sample[index]), len(words_by_row[index])))
        return merge_unit_row(sample, best)
    for index, row in enumerate(sample[:first_data_row]):
        is_title = next(filter(None, row)) in words_by_row[index] or lines[index + 1] > lines[index] + 1
        is_row_count = "".join(row) == str(len(lines) - index - 1)
        if (number_counts[index] or not is_title) and not is_row_count:
            first_data_row = min(first_data_row, index)
    if _has_numeric_header(source, sample[first_data_row:], len(lines) - first_data_row):
        return sample[first_data_row], first_data_row + 1
    return [], first_data_row


def merge_unit_row(sample: list[list[str]], header_index: int) -> tuple[list[str], int]:
    """Return the headings joined with any row of units below them, and the index of the first data row."""
    units = next(filter(_is_unit_row, sample[header_index + 1 : header_index + 2]), [])
    pairs = zip_longest(sample[header_index], units, fillvalue="")
    headings = [f"{name} ({unit})" if unit.strip("-–") else name for name, unit in pairs]
    return headings, header_index + (2 if units else 1)


def split_words(heading: str) -> list[str]:
    """Return the words in lower case and singular. A remark in brackets is one: "PosX (km)" gives pos, x, (km)."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", heading).replace("[", "("))
    words = [re.sub(r"(?<=...)s$", "", word) for word in re.findall(r"[^\W_]+|^#$|\(.*", spaced.casefold())]
    return words[:-1] if len(words) > 1 and UNIT.fullmatch(words[-1]) else words


def _is_unit_row(row: list[str]) -> bool:
    filled = [cell for cell in row if cell]
    if len(filled) == 1:
        return not row[0] and bool(UNIT.fullmatch(filled[0].strip("()[]")))
    return bool(filled) and all(cell in "-–" or cell[0] in "([" or UNIT.fullmatch(cell) for cell in filled)


def _has_numeric_header(source: InputSource, sample: list[list[str]], row_count: int) -> bool:
    """Return whether the first row is a header although it holds numbers, as in `job,1,2,3` or a matrix with ids."""
    columns = [column for column in zip_longest(*sample, fillvalue="") if any(column)]
    if len(columns) < 2 or row_count < 2:
        return False
    corner, *row_labels = columns[0]
    column_labels = [column[0] for column in columns[1:]]
    subdiagonal = [column[row] for row, column in enumerate(columns[: len(row_labels)], 1)]
    is_diagonal = all(cell in ("0", "0.0") or not cells.is_number(cell) for cell in subdiagonal)
    if row_count - 1 == len(columns) > 3 and is_diagonal:  # the other rows are a whole matrix
        return cells.could_be_ids([corner, *column_labels])
    if len(row_labels) < 2 or not set(row_labels) <= set(column_labels):
        if not corner:
            return len(column_labels) > 1 and cells.is_counter(column_labels)
        return set() < set(split_words(corner)) <= ID_WORDS and cells.could_be_ids(column_labels)
    if not cells.is_number(corner) and (corner != columns[1][1] or cells.is_mostly_text(row_labels[:1])):
        return True
    ids = source.options.get("ids")
    if ids is None and not corner and cells.could_be_ids(row_labels):  # a symmetric matrix looks the same
        choices = {"for ids": {"ids": True}, "for distances": {"ids": False}}
        raise source.build_error("the first row and column could be ids or distances", None, choices)
    return bool(ids)
