"""A table as people save or type it: its header, its rows of cells, and its columns as numbers."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import compress, count, islice
from typing import Any

import numpy as np

from coinac.formats.errors import Choices, FormatError, join_items, quote_text
from coinac.formats.source import InputSource
from coinac.formats.tabular import cells, delimited, frames, headings, units
from coinac.formats.tabular.cells import SAMPLE_SIZE, CellValue, UncalculatedFormula
from coinac.formats.tabular.workbook import Sheet, Workbook
from coinac.runtime.types import Array, Floats

# A row of a text file is its cells joined by \r, which none contains: a list would take ten times the memory.
type StoredRow = str | list[CellValue]
type HeadingCounter = Callable[[list[str]], int]

MAX_LINES = 2**20
MAX_CELLS = 101_000_000  # including blank cells


class Table:
    """The rows below any titles and header. A column is identified by its index in the file.

    Args:
        source: The input.
        max_rows, max_columns: Approximate limits. The problems validate their sizes exactly.
        count_headings: Counts the expected headings in a row. The first top row with the most is the header.

    Attributes:
        lines: The line number of each row.
        captions: The text of the rows above the header and below the data.
        sample: The top rows.
        columns: The columns that are not blank.
        text_columns, label_columns, numeric_columns: Those of text, those of text or ids, and the rest.
        selected_columns, name_column: The options `columns` and `names`.
        merged_columns: The columns in which a merged cell was copied to several rows.
    """

    def __init__(
        self, source: InputSource, *, max_rows: int, max_columns: int, count_headings: HeadingCounter | None = None
    ) -> None:
        self.source = source
        self.options = source.options
        self.decimal_mark = source.options.get("decimal") or "."
        self.separator = delimited.detect_separator(source) if source.text else ""
        self.sheet: Sheet | None = None
        self.lines: list[int] = []
        self.captions: list[str] = []
        self.merged_columns: set[int] = set()
        self._rows: list[StoredRow] = []
        self._read_rows(max_rows, max_columns)
        header = self._extract_header(count_headings)
        if self.sheet:
            self._fill_merged_cells(self.sheet)
            self._handle_hidden_rows(self.sheet)
        if not self._rows:
            raise source.build_error("there are no rows of data")
        self.header = self._align_header(header)
        self.sample = [self.get_row(index) for index in range(min(SAMPLE_SIZE, len(self)))]
        self._classify_columns()

    def __len__(self) -> int:
        return len(self._rows)

    def get_row(self, index: int) -> list[str]:
        """Return a row with a cell for each heading."""
        row = _to_cells(self._rows[index])
        return row + [""] * (len(self.header) - len(row))

    def get_column(self, column: int) -> list[str]:
        """Return all cells of a column."""
        return [_get_cell(row, column) for row in self._rows]

    def get_column_sample(self, column: int) -> list[str]:
        """Return the top cells of a column, which is far faster in a wide table."""
        return [row[column] for row in self.sample]

    def keep_rows(self, indices: list[int]) -> None:
        """Remove all other rows."""
        self._rows = [self._rows[index] for index in indices]
        self.lines = [self.lines[index] for index in indices]
        self.sample = [self.get_row(index) for index in range(min(SAMPLE_SIZE, len(self)))]

    def find_column(self, reference: str | int) -> int:
        """Return the column with this heading, or else with this number from 1."""
        key = cells.to_key(str(reference).strip())
        matches = [column for column in self.columns if cells.to_key(self.header[column]) == key]
        matches = matches or [column for column in self.columns if str(column + 1) == key]
        if len(matches) != 1:
            raise self.build_ambiguity_error(f"there is {'more than one' if matches else 'no'} column {reference!r}")
        return matches[0]

    def get_references(self, columns: Iterable[int]) -> list[str | int]:
        """Return for each column the heading or number that selects it in an option."""
        key_counts = Counter(cells.to_key(heading) for heading in self.header if heading and "," not in heading)
        return [
            self.header[column] if key_counts[cells.to_key(self.header[column])] == 1 else column + 1
            for column in columns
        ]

    def describe_column(self, column: int) -> str:
        """Return the quoted heading, or else the number from 1, for a message."""
        return quote_text(self.header[column]) if self.header[column] else str(column + 1)

    def describe_columns(self, columns: Iterable[int]) -> str:
        """Return a list of the columns for a message."""
        return join_items(map(self.describe_column, columns))

    def parse_numbers(self, columns: list[int], *, are_small: bool = False) -> Floats:
        """Return the columns, with NaN where a cell is no number. If `are_small`, no mark groups thousands."""
        if len({units.find_unit(self.header[column]) for column in columns} - {""}) > 1:
            raise self.build_ambiguity_error("the numbers are in different units: convert them to one")
        self.reject_uncalculated_formulas(columns)
        self.decimal_mark = self.options.get("decimal") or self._detect_decimal_mark(columns, are_small)
        values = np.empty((len(self), len(columns)))
        span = slice(columns[0], columns[-1] + 1)
        is_contiguous = columns == list(range(span.start, span.stop))
        for index, stored in enumerate(self._rows):
            row: list[Any] = stored.split("\r") if isinstance(stored, str) else stored
            row = row + [""] * (len(self.header) - len(row))
            selected = row[span] if is_contiguous else [row[column] for column in columns]
            if isinstance(stored, str):
                values[index] = cells.parse_numbers(selected, self.decimal_mark)
            else:
                is_numeric = set(map(type, selected)) <= {int, float}
                values[index] = selected if is_numeric else [_to_number(value, self.decimal_mark) for value in selected]
        return values

    def reject_uncalculated_formulas(self, columns: Iterable[int]) -> None:
        """Raise at the first formula in `columns` that was saved without its result."""
        if self.sheet:
            selected = set(columns)
            for line, row in zip(self.lines, self._rows, strict=True):
                self._reject_formulas(line, (value for column, value in enumerate(row) if column in selected))

    def reject_cells(self, invalid_mask: Any, columns: list[int], cause: str, choices: Choices | None = None) -> None:
        """Raise at the first cell that `invalid_mask` marks. The mask has a column for each of `columns`."""
        mask: Array = np.asarray(invalid_mask)
        if not mask.any():
            return
        index, position = divmod(int(mask.argmax()), len(columns))
        cell = self.get_row(index)[columns[position]]
        if cells.is_number(cell) and np.isnan(cells.parse_number(cell, self.decimal_mark)):
            cause = f"is not a number where the decimal mark is {self.decimal_mark!r}"
            choices = None if self.separator else {"for numbers kept as text": {"decimal": ","}}
        content = quote_text(cell) if cell else "the empty cell"
        message = f"{content} in column {self.describe_column(columns[position])} {cause}"
        raise self.source.build_error(message, self.lines[index], choices)

    def build_ambiguity_error(self, cause: str, choices: Choices | None = None) -> FormatError:
        """Return an error that lists the columns by their headings, or else by their first cells."""
        verb = "are" if any(self.header) else "begin"
        row = self.header if any(self.header) else self.sample[0]
        listing = join_items(f"{column + 1} {quote_text(row[column])}" for column in self.columns)
        return self.source.build_error(f"{cause}. The columns {verb} {listing}", None, choices)

    def raise_if_row_ambiguous(self, index: int, cause: str) -> None:
        """Raise for a row that may not be data, unless the option `lines` states where the data begins or ends."""
        line = self.lines[index]
        line_range = self.options.get("lines") or ""
        if index == 0 and not line_range:
            ranges = {"to begin below it": f"{line + 1}-", "if it is data": f"{line}-"}
        elif index > 0 and not line_range.partition("-")[2]:
            first_line = self.lines[0]
            ranges = {"to end above it": f"{first_line}-{line - 1}", "if it is data": f"{first_line}-{self.lines[-1]}"}
        else:
            return
        option = self.source.get_option_name("lines")
        choices = {meaning: {option: value} for meaning, value in ranges.items()}
        raise self.build_ambiguity_error(f"line {line} {cause}", choices)

    def raise_if_footnote(self) -> None:
        """Raise if the table ends with rows of one text cell that look like notes."""
        first_note = None
        for index in range(len(self) - 1, 0, -1):
            filled = [cell for cell in self.get_row(index) if cell]
            if len(filled) != 1 or len(self.columns) == 1 or cells.is_number(filled[0]):
                break
            is_set_apart = self.lines[index] > self.lines[index - 1] + 1 and " " in filled[0]
            if is_set_apart or re.match(r"[*†]|(notes?|source|units?)\b|(\S+ ){3}", filled[0], re.IGNORECASE):
                first_note = index
        if first_note is not None:
            self.raise_if_row_ambiguous(first_note, "seems to be a note")

    def _read_rows(self, max_rows: int, max_columns: int) -> None:
        source = self.source
        records: Any
        if source.workbook:
            workbook = Workbook(source)
            self.sheet = workbook.select_sheet()
            source.notes.append(f"sheet {quote_text(self.sheet.title)}")
            records = workbook.read_records(self.sheet)
        elif source.text:
            records = delimited.read_records(source, self.separator)
        else:
            records = frames.read_records(source.frame)
        max_width = 0
        for line, record in records:
            filled_count = len(record) - record.count("")
            if filled_count:
                self._rows.append("\r".join(record) if self.separator else record)
                self.lines.append(line)
            max_width = max(max_width, len(record))
            if len(self._rows) > max_rows + SAMPLE_SIZE or line > MAX_LINES:
                cause = f"the table is past the limit of {max_rows:,} rows or {MAX_LINES:,} lines"
                raise source.build_error(cause, line)
            if filled_count > max_columns + 1:  # one column may hold names
                raise source.build_error(f"the table is past the limit of {max_columns:,} columns", line)
            if max_width * len(self._rows) > MAX_CELLS:
                raise source.build_error(f"the table is past the limit of {MAX_CELLS:,} cells", line)
        source.text = ""  # frees a possibly large string that the rows now duplicate

    def _extract_header(self, count_headings: HeadingCounter | None) -> list[str]:
        """Keep only the data rows, and return their header."""
        sample = [_to_cells(row) for row in self._rows[:SAMPLE_SIZE]]
        heading_counts = [count_headings(row) for row in sample] if count_headings else []
        if self.lines[:1] == [0]:  # a data frame
            header = sample[0]
            detected_start = 1
        elif max(heading_counts, default=0) > 0:
            header, detected_start = headings.merge_unit_row(sample, heading_counts.index(max(heading_counts)))
        elif any(cells.is_number(cell) for row in sample for cell in row[:SAMPLE_SIZE]):
            header, detected_start = headings.detect_header(
                self.source, sample, self.lines, is_space_separated=self.separator == " "
            )
        elif len(sample) > 1 and any(re.search(r"\d\.\d+[,; ]+-?\d+\.\d", cell) for cell in sample[1]):
            header = sample[0]  # the only numbers are pairs of coordinates
            detected_start = 1
        else:
            for line, row in zip(self.lines, self._rows[:SAMPLE_SIZE], strict=False):
                self._reject_formulas(line, row)
            example = f"; the last cell is {quote_text(sample[-1][-1])}" if sample else ""
            raise self.source.build_error(f"no rows of numbers were found{example}")
        first_line, _, last_line = (self.options.get("lines") or "").partition("-")
        start = bisect_left(self.lines, int(first_line)) if first_line else detected_start
        stop = bisect_right(self.lines, int(last_line or MAX_LINES))
        if start < detected_start:
            header = []
        elif start > detected_start and not header:
            header = _to_cells(self._rows[start - 1])
        self._reject_formulas(None, (cell.value for cell in header if isinstance(cell, cells.TypedCell)))
        outer_rows = [
            *sample[: max(0, detected_start - bool(header))],
            *map(_to_cells, self._rows[stop:][:SAMPLE_SIZE]),
        ]
        self.captions = [" ".join(filter(None, row)) for row in outer_rows if row[:1] != header[:1] or not row[0]]
        self._rows = self._rows[start:stop]
        self.lines = self.lines[start:stop]
        return [cells.normalize_name(heading) for heading in header]

    def _reject_formulas(self, line: int | None, values: Iterable[CellValue]) -> None:
        for value in values:
            if isinstance(value, UncalculatedFormula):
                advice = "recalculate the workbook in a spreadsheet program and save it"
                raise self.source.build_error(
                    f"the formula in cell {value.reference} has no saved value: {advice}", line
                )

    def _fill_merged_cells(self, sheet: Sheet) -> None:
        """Copy the value of each merged cell to the data cells that it covers. Text without digits only goes down."""
        width = max(map(len, self._rows), default=0)
        for lines, columns in sheet.merged_ranges:
            start = bisect_left(self.lines, lines.start)
            rows = [row for row in self._rows[start : bisect_left(self.lines, lines.stop)] if isinstance(row, list)]
            if not rows or self.lines[start] != lines.start or len(rows[0]) <= columns.start:
                continue
            value = rows[0][columns.start]
            is_label = isinstance(value, str) and not re.match(r"\d", value)
            stop = columns.start + 1 if is_label else min(columns.stop, width)
            for row in rows:
                row += [""] * (stop - len(row))
                row[columns.start : stop] = [value] * (stop - columns.start)
            if len(rows) > 1:
                self.merged_columns.update(range(columns.start, stop))

    def _handle_hidden_rows(self, sheet: Sheet) -> None:
        hidden_lines = join_items(str(line) for line in self.lines if line in sheet.hidden_lines)
        if not hidden_lines:
            return
        mode = self.options.get("hidden")
        if mode is None:
            choices = {"to leave them out": {"hidden": "skip"}, "to read them": {"hidden": "include"}}
            raise self.source.build_error(f"these rows are hidden or filtered out: {hidden_lines}", None, choices)
        self.source.notes.append(f"hidden rows {'left out' if mode == 'skip' else 'included'}: {hidden_lines}")
        if mode == "skip":
            is_visible = [line not in sheet.hidden_lines for line in self.lines]
            self._rows = list(compress(self._rows, is_visible))
            self.lines = list(compress(self.lines, is_visible))

    def _align_header(self, header: list[str]) -> list[str]:
        """Return a heading, perhaps empty, for each column. Reject a row that has too many cells."""
        widths = [row.rstrip("\r").count("\r") + 1 if isinstance(row, str) else len(row) for row in self._rows]
        is_one_short = self.separator in (" ", "\t") and len(header) == min(widths) - 1 > 0
        if is_one_short and not cells.is_mostly_text(_to_cells(self._rows[0])[-1:]):
            header.insert(0, "")  # R and typed matrices give no heading to the row names
        allowed_width = len(header) if header and self.separator else max(widths)
        if not header and self.separator == " " and widths != sorted(set(widths)):  # a triangle may be ragged
            allowed_width = Counter(widths).most_common(1)[0][0]
        if max(widths) > allowed_width:
            hint = ": put names with spaces in quotes" if self.separator == " " else ""
            reference = "the header" if header else "others"
            cause = f"this row has {max(widths)} cells, against {allowed_width} in {reference}{hint}"
            raise self.source.build_error(cause, self.lines[widths.index(max(widths))])
        return header + [""] * (max(widths) - len(header))

    def _classify_columns(self) -> None:
        blank_columns = {column for column, heading in enumerate(self.header) if not heading}
        for row in self._rows:
            if blank_columns:
                blank_columns.difference_update(compress(count(), _to_cells(row)))
        self.columns = [column for column in range(len(self.header)) if column not in blank_columns]
        # The default headings of a data frame are a counter, which carries no information.
        self.has_headings = not cells.is_counter([name.removeprefix("column_") for name in self.header if name])
        references = self.options.get("columns") or ()
        if isinstance(references, str):
            references = references.split(",")
        self.selected_columns = [self.find_column(reference) for reference in references]
        if len(set(self.selected_columns)) < len(self.selected_columns):
            raise self.build_ambiguity_error("a column is listed twice")
        name_reference = self.options.get("names")
        self.name_column = None if name_reference is None else self.find_column(name_reference)
        self.text_columns = [column for column in self.columns if cells.is_mostly_text(self.get_column_sample(column))]
        self.label_columns = {*self.text_columns, *filter(self._holds_ids, self.columns)}
        self.numeric_columns = [column for column in self.columns if column not in self.label_columns]

    def _holds_ids(self, column: int) -> bool:
        """Return whether an option or the heading marks the column as ids."""
        ids = self.options.get("ids")
        is_first = column == self.columns[0]
        words = headings.split_words(self.header[column])
        is_index = is_first and any(self.header) and (headings.ID_WORDS.issuperset(words) or words[0] == "unnamed")
        has_id_heading = is_index or words[-1:] in (["id"], ["job"])
        return column == self.name_column or (is_first and bool(ids)) or (has_id_heading and ids is not False)

    def _detect_decimal_mark(self, columns: list[int], are_small: bool) -> str:
        """Return the mark that some text cell proves (1,5 does, but not 1,234), or else the separator's usual one."""
        marked_rows = (row for row in self._rows if not isinstance(row, str) or "." in row or "," in row)
        split_rows = (row.split("\r") if isinstance(row, str) else row for row in marked_rows)
        values = (row[column] for row in split_rows for column in columns if column < len(row))
        marked_texts = (value for value in values if isinstance(value, str) and ("." in value or "," in value))
        marked_numbers = list(islice(filter(cells.is_number, marked_texts), 1000))
        for cell in marked_numbers:
            valid_marks = [mark for mark in ".," if cells.NUMBER[mark].fullmatch(cell)]
            if len(valid_marks) == 1:
                return valid_marks[0]
        usual_mark = "," if self.separator == ";" else "."
        cell = min(marked_numbers, key=lambda cell: usual_mark in cell, default="")
        # Even the usual mark is ambiguous where 1.250 stands beside 850 in a spreadsheet's export.
        sampled_cells = (other for column in columns[:SAMPLE_SIZE] for other in self.get_column_sample(column))
        may_be_grouped = self.separator in (";", "\t") and any(re.fullmatch(r"\d{3}", other) for other in sampled_cells)
        if are_small or not cell or (usual_mark in cell and not may_be_grouped):
            return "," if "," in (cell or usual_mark) else "."
        choices = {f"for {cells.parse_number(cell, mark):g}": {"decimal": mark} for mark in ".,"}
        raise self.source.build_error(f"no cell shows whether the mark in {quote_text(cell)} is decimal", None, choices)


def _to_cells(row: StoredRow) -> list[str]:
    return row.split("\r") if isinstance(row, str) else [cells.to_cell(value) for value in row]


def _get_cell(row: StoredRow, column: int) -> str:
    values = row.split("\r", column + 1) if isinstance(row, str) else row
    return cells.to_cell(values[column]) if column < len(values) else ""


def _to_number(value: CellValue, decimal_mark: str) -> float:
    return value if isinstance(value, int | float) else cells.parse_number(cells.to_cell(value), decimal_mark)
