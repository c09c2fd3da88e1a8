"""Streaming the cells of an .xlsx workbook.

openpyxl's streaming mode does not report hidden rows, merged cells or formulas without a result, and it decodes
escaped characters ambiguously. So the parts are parsed here, and openpyxl converts formats, dates and references.
"""

import io
import posixpath
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from itertools import islice
from typing import Literal
lazy import zipfile
lazy from xml.etree import ElementTree

lazy from openpyxl.styles import numbers as number_formats
lazy from openpyxl.utils import cell as references
lazy from openpyxl.utils import datetime as serial_dates
lazy from openpyxl.utils import escape

from coinac.formats.errors import FormatError, join_items, quote_text
from coinac.formats.source import MAX_UNPACKED_BYTES, UNPACKED_SIZE_MESSAGE, InputSource
from coinac.formats.tabular import cells
from coinac.formats.tabular.cells import SAMPLE_SIZE, CellValue, UncalculatedFormula

type TimeFormat = Literal["date", "datetime", "elapsed"]

MAIN = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
RELATIONSHIP_ID = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"
STRICT_NAMESPACE = "{http://purl.oclc.org/ooxml/"
XML_TRUE = ("1", "true")
LOCALE_DATE_FORMAT_IDS = {*range(27, 37), *range(50, 59), *range(71, 82)}  # East Asian and Thai; openpyxl lacks them
THAI_ELAPSED_FORMAT_ID = 79
MAX_DURATION_DAYS = 366  # a smaller serial number would be a date in 1900, so it is a duration


@dataclass
class Sheet:
    """One worksheet. `hidden_lines` and `merged_ranges` are complete once all its records have been read."""

    title: str
    part_name: str
    is_visible: bool
    hidden_lines: set[int] = field(default_factory=set)
    merged_ranges: list[tuple[range, range]] = field(default_factory=list)  # line numbers and column indices


class Workbook:
    """The sheets of `source.workbook`."""

    def __init__(self, source: InputSource) -> None:
        self._source = source
        with self._translate_parse_errors():
            self._archive = zipfile.ZipFile(io.BytesIO(source.workbook))
            if sum(part.file_size for part in self._archive.infolist()) > MAX_UNPACKED_BYTES:
                raise source.build_error(UNPACKED_SIZE_MESSAGE)
            [main_part] = self._find_related_parts("", "officeDocument").values()
            root = self._parse_part(main_part)
            if root.tag.startswith(STRICT_NAMESPACE):
                raise source.build_error("the format is Strict Open XML: save it as an ordinary Excel workbook (.xlsx)")
            sheet_parts = self._find_related_parts(main_part, "worksheet")
            self.sheets = [
                Sheet(entry.attrib["name"], part_name, entry.get("state", "visible") == "visible")
                for entry in root.iter(f"{MAIN}sheet")
                if (part_name := sheet_parts.get(entry.attrib[RELATIONSHIP_ID]))
            ]
            if not self.sheets:
                raise source.build_error("the workbook has no worksheet")
            uses_1904 = any(entry.get("date1904") in XML_TRUE for entry in root.iter(f"{MAIN}workbookPr"))
            self._epoch = serial_dates.MAC_EPOCH if uses_1904 else serial_dates.WINDOWS_EPOCH
            self._is_uncalculated = any(entry.get("fullCalcOnLoad") in XML_TRUE for entry in root.iter(f"{MAIN}calcPr"))
            self._strings = list(self._read_shared_strings(main_part))
            self._time_formats = list(self._read_time_formats(main_part))

    def select_sheet(self) -> Sheet:
        """Return the sheet that the source's options name, or else the only visible one that holds a table."""
        if (title := self._source.options.get("sheet")) is not None:
            return self.get_sheet(title)
        candidates = [sheet for sheet in self.sheets if sheet.is_visible and self.holds_data(sheet)]
        if len(candidates) > 1:
            raise self.build_sheet_error("several sheets hold data", candidates)
        return (candidates or self.sheets)[0]

    def get_sheet(self, title: str) -> Sheet:
        """Return the sheet with this title, in any letter case."""
        for sheet in self.sheets:
            if sheet.title.casefold() == str(title).casefold():
                return sheet
        raise self.build_sheet_error(f"there is no sheet {title!r}, only these", self.sheets)

    def build_sheet_error(self, cause: str, sheets: list[Sheet]) -> FormatError:
        """Return an error that lists `sheets` and offers the first few."""
        option = self._source.get_option_name("sheet")
        choices = {f"to read {quote_text(sheet.title)}": {option: sheet.title} for sheet in sheets[:4]}
        titles = join_items(quote_text(sheet.title) for sheet in sheets)
        return self._source.build_error(f"{cause}: {titles}", None, choices)

    def read_sample(self, sheet: Sheet) -> list[list[str]]:
        """Return the top rows that are not blank."""
        rows = ([cells.to_cell(value) for value in record] for _, record in self.read_records(sheet) if record)
        return list(islice(rows, SAMPLE_SIZE))

    def holds_data(self, sheet: Sheet) -> bool:
        """Return whether the sheet has numbers, times or a table of text, unlike a cover sheet."""
        sample = self.read_sample(sheet)
        wide_row_count = sum(sum(map(bool, row)) > 1 for row in sample)
        return wide_row_count > 1 or any(cells.is_number(cell) for row in sample for cell in row)

    def read_records(self, sheet: Sheet) -> Iterator[tuple[int, list[CellValue]]]:
        """Yield the number and the values of each row."""
        line = 0
        with self._translate_parse_errors():
            for element in self._stream_elements(sheet.part_name, f"{MAIN}row", f"{MAIN}mergeCell"):
                if element.tag == f"{MAIN}mergeCell":
                    left, top, right, bottom = references.range_boundaries(element.attrib["ref"])
                    if left and top and right and bottom:
                        sheet.merged_ranges.append((range(top, bottom + 1), range(left - 1, right)))
                    continue
                line = int(float(element.get("r", line + 1)))
                if element.get("hidden") in XML_TRUE:
                    sheet.hidden_lines.add(line)
                yield line, self._parse_row(element, line)

    def _parse_row(self, row: ElementTree.Element, line: int) -> list[CellValue]:
        values: list[CellValue] = []
        column_number = 0
        for cell in row.findall(f"{MAIN}c"):
            letters = cell.get("r", "").rstrip("0123456789")
            column_number = references.column_index_from_string(letters) if letters else column_number + 1
            if self._lacks_result(cell):
                value: CellValue = UncalculatedFormula(f"{references.get_column_letter(column_number)}{line}")
            else:
                value = self._parse_value(cell)
            if value != "":
                values += [""] * (column_number - len(values))
                values[column_number - 1] = value
        return values

    def _lacks_result(self, cell: ElementTree.Element) -> bool:
        if cell.find(f"{MAIN}f") is None:
            return False
        result = cell.findtext(f"{MAIN}v")
        if not result:
            return cell.get("t") != "str"
        return result == "0" and self._is_uncalculated  # XlsxWriter stores 0 and requests a recalculation

    def _parse_value(self, cell: ElementTree.Element) -> CellValue:
        cell_type = cell.get("t", "n")
        if cell_type == "inlineStr":
            return "".join(map(_parse_string, cell.findall(f"{MAIN}is")))
        text = cell.findtext(f"{MAIN}v")
        if not text:
            return ""
        match cell_type:
            case "n":
                style = int(cell.get("s", 0))
                time_format = self._time_formats[style] if style < len(self._time_formats) else None
                if time_format:
                    return self._convert_serial_number(float(text), time_format)
                return int(text) if text.isdecimal() and len(text) < 30 else float(text)
            case "s":
                return self._strings[int(text)]
            case "b":
                return str(text in XML_TRUE)
            case "d":
                value = serial_dates.from_ISO8601(text)
                assert value is not None  # the text is not empty
                return datetime.combine(date.min, value) - datetime.min if isinstance(value, time) else value
            case _:
                return escape.unescape(text).strip()

    def _convert_serial_number(self, days: float, time_format: TimeFormat) -> CellValue:
        try:
            elapsed = timedelta(milliseconds=round(days * 86_400_000))
            if time_format == "elapsed" or days < MAX_DURATION_DAYS:
                return elapsed
            value: datetime = self._epoch + elapsed
        except OverflowError:
            return "#VALUE!"
        return value.date() if time_format == "date" and value.time() == time() else value

    def _read_shared_strings(self, main_part: str) -> Iterator[str]:
        for part_name in self._find_related_parts(main_part, "sharedStrings").values():
            yield from map(_parse_string, self._stream_elements(part_name, f"{MAIN}si"))

    def _read_time_formats(self, main_part: str) -> Iterator[TimeFormat | None]:
        """Yield the kind of time that each cell style shows."""
        for part_name in self._find_related_parts(main_part, "styles").values():
            root = self._parse_part(part_name)
            codes = dict(number_formats.BUILTIN_FORMATS)
            for entry in root.iterfind(f"{MAIN}numFmts/{MAIN}numFmt"):
                codes[int(entry.attrib["numFmtId"])] = entry.attrib["formatCode"]
            for style in root.iterfind(f"{MAIN}cellXfs/{MAIN}xf"):
                format_id = int(style.get("numFmtId", 0))
                yield _classify_format(format_id, codes.get(format_id))

    def _find_related_parts(self, part_name: str, relationship_type: str) -> dict[str, str]:
        directory, file_name = posixpath.split(part_name)
        relationships = self._parse_part(posixpath.join(directory, "_rels", f"{file_name}.rels"))
        return {
            entry.attrib["Id"]: posixpath.normpath(posixpath.join(directory, entry.attrib["Target"])).lstrip("/")
            for entry in relationships
            if entry.attrib["Type"].endswith(f"/{relationship_type}")
        }

    def _parse_part(self, part_name: str) -> ElementTree.Element:
        return ElementTree.fromstring(self._archive.read(part_name))

    def _stream_elements(self, part_name: str, *tags: str) -> Iterator[ElementTree.Element]:
        with self._archive.open(part_name) as file, closing(ElementTree.iterparse(file)) as events:
            for _, element in events:
                if element.tag in tags:
                    yield element
                    element.clear()

    @contextmanager
    def _translate_parse_errors(self) -> Iterator[None]:
        try:
            yield
        except FormatError, MemoryError:
            raise
        except Exception as error:  # a damaged archive raises errors of many unrelated types
            cause = (
                f"this is not a readable .xlsx workbook ({quote_text(str(error))}): save it as one, with no password"
            )
            raise self._source.build_error(cause) from error


def _parse_string(element: ElementTree.Element) -> str:
    """Return plain or rich text, without its phonetic guide."""
    runs = [*element.findall(f"{MAIN}t"), *element.findall(f"{MAIN}r/{MAIN}t")]
    return escape.unescape("".join(run.text or "" for run in runs)).strip()


def _classify_format(format_id: int, code: str | None) -> TimeFormat | None:
    if code is None:
        if format_id == THAI_ELAPSED_FORMAT_ID:
            return "elapsed"
        return "date" if format_id in LOCALE_DATE_FORMAT_IDS else None
    if number_formats.is_timedelta_format(code):
        return "elapsed"
    if not number_formats.is_date_format(code):
        return None
    return "datetime" if re.search(r"h+\W*m", code, re.IGNORECASE) else "date"
