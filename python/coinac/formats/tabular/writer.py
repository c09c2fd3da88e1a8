"""Writing rows to a CSV file or a workbook, atomically."""

import csv
import io
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any, TextIO

lazy import xlsxwriter  # type: ignore[import-untyped]

from coinac.formats.tabular import cells
from coinac.runtime.atomic_file import PathLike, check_writable, write_atomically

FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r")
MAX_SHEET_ROWS = 2**20
MAX_SHEET_COLUMNS = 2**14
MAX_CELL_LENGTH = 32_767
MAX_FITTED_WIDTH = 60  # characters


@contextmanager
def open_text_output(path: PathLike, encoding: str) -> Iterator[TextIO]:
    """Open a text file that replaces `path` only when it is complete."""
    check_writable(path)
    with write_atomically(path) as file:
        text = io.TextIOWrapper(file, encoding, errors="replace", newline="")
        yield text
        text.detach()


def escape_formula(text: str) -> str:
    """Prefix an apostrophe to CSV text that a spreadsheet would run as a formula."""
    return f"'{text}" if text.lstrip(" ").startswith(FORMULA_PREFIXES) and not cells.is_number(text) else text


def write_delimited(path: PathLike, rows: Iterable[list[Any]], *, is_ascii: bool) -> None:
    """Write CSV. Unless `is_ascii`, it gets the byte-order mark that Excel needs to recognise UTF-8."""
    with open_text_output(path, "utf-8" if is_ascii else "utf-8-sig") as file:
        csv.writer(file).writerows(rows)


def write_workbook(path: PathLike, rows: Iterable[list[Any]], *, is_large: bool) -> None:
    """Write one sheet whose first row is a frozen header. If `is_large`, the rows are streamed through a file."""
    check_writable(path)
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"constant_memory": is_large, "in_memory": not is_large}) as workbook:
        sheet = workbook.add_worksheet("Solutions")
        sheet.freeze_panes(1, 0)
        formats: dict[str, Any] = {}
        widths: dict[int, int] = {}
        for row_index, row in enumerate(rows):
            if row_index == MAX_SHEET_ROWS:
                raise ValueError(f"cannot write {path}: a sheet has a limit of {MAX_SHEET_ROWS:,} rows, so choose .csv")
            for column, value in enumerate(row):
                if row_index < cells.SAMPLE_SIZE:
                    widths[column] = max(widths.get(column, 0), len(str(value)))
                if isinstance(value, timedelta) or (isinstance(value, datetime) and value.tzinfo is None):
                    code = _get_time_format(value)
                    if code not in formats:
                        formats[code] = workbook.add_format({"num_format": code})
                    sheet.write_datetime(row_index, column, value, formats[code])
                elif isinstance(value, str | datetime) or not math.isfinite(value):  # a cell cannot hold a time zone
                    _write_text(sheet, row_index, column, str(value))
                else:
                    sheet.write_number(row_index, column, float(value))
        for column, width in widths.items():
            sheet.set_column(column, column, min(width, MAX_FITTED_WIDTH) + 3)
    with write_atomically(path) as file:
        file.write(content.getbuffer())


def _write_text(sheet: Any, row: int, column: int, text: str) -> None:
    if len(text) > MAX_CELL_LENGTH:
        raise ValueError(f"a name has {len(text):,} characters, past a cell's limit of {MAX_CELL_LENGTH:,}")
    if text.startswith("<r>") and text.endswith("</r>"):  # write_string would insert it as unescaped XML
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    elif text:
        sheet.write_string(row, column, text)


def _get_time_format(value: datetime | timedelta) -> str:
    if isinstance(value, datetime):
        return "yyyy-mm-dd hh:mm:ss" if value.second else "yyyy-mm-dd hh:mm"
    code = "[hh]:mm" if value.days else "hh:mm"
    return f"{code}:ss" if value.seconds % 60 else code
