"""The content of a cell: a name, a heading, or a number with either decimal mark and perhaps grouped thousands."""

import math
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, timedelta
from itertools import filterfalse
from typing import NamedTuple, Self

import numpy as np

from coinac.runtime.types import Floats

SAMPLE_SIZE = 50  # the rows that decide the separator, the header and the type of each column
OTHER_MARK = {".": ",", ",": "."}
GROUP_SEPARATORS = "\xa0\u2009\u202f'’"
MISSING = re.compile(r"|[-–—?]+|n/?a|nan|null|none|#\S+[!?]|#n/a", re.IGNORECASE)
TIME = re.compile(
    r"(\d+ days?,? |\d+[-./]\d+[-./]\d+,?[ T])?\d+:\d\d[-+:.\d]*( ?[ap]m|z)?|\d+([-./])\d+\3\d+", re.IGNORECASE
)
NUMBER = {
    mark: re.compile(
        rf"[-+−]?(?:(?:(?:[1-9]\d{{0,2}}(?:[{other}{GROUP_SEPARATORS}]\d{{3}})+|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][-+]?\d+)?|(?ai:inf(?:inity)?)|∞)°?(?<!,)"
    )
    for mark, other in OTHER_MARK.items()
}
TO_PYTHON_SYNTAX = {
    mark: str.maketrans(f"{mark}−", ".-", f"{other}{GROUP_SEPARATORS}°") for mark, other in OTHER_MARK.items()
}


class UncalculatedFormula(NamedTuple):
    """A formula that was saved without its result, in the cell `reference`, such as "C3"."""

    reference: str


type CellValue = str | int | float | date | timedelta | UncalculatedFormula


class TypedCell(str):
    """A cell of a workbook or data frame that is not text.

    The string serves as a name, a heading or part of a message. The parsers use `value` and never the string.
    """

    __slots__ = ("value",)
    value: CellValue

    def __new__(cls, value: CellValue) -> Self:
        text = "#FORMULA!" if isinstance(value, UncalculatedFormula) else str(value).removesuffix(".0")
        cell = super().__new__(cls, text)
        cell.value = value
        return cell


def to_cell(value: CellValue) -> str:
    """Return text unchanged, and any other value as a `TypedCell`."""
    return value if isinstance(value, str) else TypedCell(value)


def parse_number(cell: str, decimal_mark: str) -> float:
    """Return the cell's number, or NaN if it holds none."""
    if isinstance(cell, TypedCell):
        return float(cell.value) if isinstance(cell.value, int | float) else math.nan
    if not NUMBER[decimal_mark].fullmatch(cell):
        return math.nan
    return float(cell.translate(TO_PYTHON_SYNTAX[decimal_mark]).replace("∞", "inf"))


def parse_numbers(texts: list[str], decimal_mark: str) -> Floats | list[float]:
    """Apply `parse_number` to text cells, with a fast path for numbers without grouping."""
    row = "\r".join([text or "nan" for text in texts] if "" in texts else texts)
    if OTHER_MARK[decimal_mark] in row or "_" in row:
        return [parse_number(text, decimal_mark) for text in texts]
    row = row.replace(",", ".")
    if len(texts) > SAMPLE_SIZE:
        with suppress(ValueError):
            return np.loadtxt([row.replace("\r", ",")], delimiter=",", comments=None)
    remaining = iter(row.split("\r"))
    values: list[float] = []
    while len(values) < len(texts):
        try:
            values.extend(map(float, remaining))
        except ValueError:
            values.append(parse_number(texts[len(values)], decimal_mark))
    return values


def is_number(cell: str) -> bool:
    """Return whether the cell is a number with either decimal mark."""
    return cell.replace(".", "", 1).isdecimal() or bool(NUMBER["."].fullmatch(cell) or NUMBER[","].fullmatch(cell))


def is_blank(cell: str) -> bool:
    """Return whether the cell states that there is no value. A spreadsheet error such as #REF! does not."""
    return bool(MISSING.fullmatch(cell)) and not cell.startswith(("#", "?"))


def is_mostly_text(cells: Sequence[str]) -> bool:
    """Return whether the cells hold text at least as often as numbers."""
    non_numbers = list(filterfalse(is_number, cells))
    text_count = sum(not MISSING.fullmatch(cell) for cell in non_numbers)
    return text_count >= max(1, len(cells) - len(non_numbers))


def is_counter(cells: list[str]) -> bool:
    """Return whether the cells are 0, 1, 2, … or 1, 2, 3, …"""
    return any(all(parse_number(cell, ".") == index for index, cell in enumerate(cells, first)) for first in (0, 1))


def could_be_ids(cells: list[str]) -> bool:
    """Return whether the cells are distinct non-negative integers."""
    return len(set(cells)) == len(cells) and all(re.fullmatch(r"\d{1,15}(\.0)?", cell) for cell in cells)


def normalize_name(name: str) -> str:
    """Return the name on one line, with spaces in place of control characters."""
    if name.isascii() and name.isprintable():
        return str(name)
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", unicodedata.normalize("NFC", name)).split())


def to_key(label: str) -> str:
    """Return the form in which labels are compared."""
    return normalize_name(label).casefold()


def make_default_names(count: int) -> list[str]:
    """Return "1", "2", … for items that their file does not name."""
    return [str(number) for number in range(1, count + 1)]
