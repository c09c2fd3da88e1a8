"""Splitting the text of a table into records."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from coinac.formats.errors import FormatError
from coinac.formats.source import InputSource
from coinac.formats.tabular.cells import SAMPLE_SIZE, TIME, is_number

SEPARATORS = "\t;, "  # in order of preference; the space stands for any run of spaces and tabs
MAX_LINE_LENGTH = 4_000_000
NON_DATA_LINE = re.compile(r"#+(?: .*)?$|```|EOF\s*$|sep=.\s*$")
COMMENTED_HEADER = re.compile(r"# (?=[^\d\n]*\b(?:x|lat\w*)\b.*\n *[-\d])", re.IGNORECASE)  # as NumPy writes one
BADLY_SPLIT_CELL = re.compile(r"\d[,;\t]-?\d|^[-\d.]+[\s,;][-\d\s.,;]*$")


def detect_separator(source: InputSource) -> str:
    """Return the first separator that splits the top rows cleanly at least half as often as any other."""
    clean_counts: Counter[str] = Counter()
    for separator in SEPARATORS:
        with suppress(FormatError):
            for _, record in islice(read_records(source, separator), 2 * SAMPLE_SIZE):
                clean_counts[separator] += _is_cleanly_split(record[:SAMPLE_SIZE])
    best_count = max(clean_counts.values(), default=0)
    if not best_count:  # no row has a plain number, so only the header's width can tell
        first_line = source.text.lstrip()[:MAX_LINE_LENGTH].partition("\n")[0]
        return max(",;\t", key=first_line.count)
    return next(separator for separator in SEPARATORS if 2 * clean_counts[separator] > best_count)


def read_records(source: InputSource, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and the cells of each row."""
    reader = csv.reader(_read_lines(source.text, separator), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for record in reader:
            if reader.line_num > line and any(_contains_rows(cell, separator) for cell in record):
                raise csv.Error("a quotation mark is not closed")
            content = "".join(record)
            has_white_space = " " in content or not content.isprintable()
            yield line, [cell.strip() for cell in record] if has_white_space else record
            line = reader.line_num + 1
    except csv.Error as error:
        raise source.build_error(f"the row cannot be split into cells: {error}", line) from None


def _is_cleanly_split(record: list[str]) -> bool:
    texts = [cell[:100] for cell in record if not (is_number(cell) or TIME.fullmatch(cell))]
    return len(record) > max(1, len(texts)) and not any(map(BADLY_SPLIT_CELL.search, texts))


def _read_lines(text: str, separator: str) -> Iterator[str]:
    """Yield every line, with comments blanked. A line that has the cells of a row is not a comment."""
    cell_pattern = re.compile(rf"{separator}(-?\d|.*{separator})")
    for match in re.compile(r".*\n?").finditer(text, 2 if COMMENTED_HEADER.match(text) else 0):
        if match.end() - match.start() > MAX_LINE_LENGTH:
            raise csv.Error(f"it is past the limit of {MAX_LINE_LENGTH:,} characters")
        line = match[0].replace("\t", " ") if separator == " " else match[0]
        is_comment = NON_DATA_LINE.match(line) and (separator == " " or not cell_pattern.search(line))
        yield "\n" if is_comment else line


def _contains_rows(cell: str, separator: str) -> bool:
    """Return whether a cell's line breaks come from rows that an unclosed quotation mark joined."""
    first_line, _, _ = cell.partition("\n")
    return first_line != cell and separator in first_line and is_number(first_line.split(separator)[-1].strip())
