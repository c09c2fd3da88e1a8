"""The direction of a square table, and lists with a row for each pair: from, to and a value."""

import re
from typing import NamedTuple

import numpy as np

from coinac.formats.errors import quote_text
from coinac.formats.tabular import cells, headings
from coinac.formats.tabular.table import Table
from coinac.runtime.types import Floats

ORIGIN_WORDS = {"from", "origin", "source", "src", "previou", "prev", "preceding", "current", "von"}
DESTINATION_WORDS = {"to", "destination", "dest", "dst", "target", "next", "following", "nach"}


class PairColumns(NamedTuple):
    """The columns of a list of pairs."""

    origin: int
    destination: int
    others: list[int]


def find_pair_columns(header: list[str]) -> PairColumns | None:
    """Return the columns if exactly one heading names the origin, another the destination, and there are more."""
    origins = []
    destinations = []
    for column, heading in enumerate(header):
        words = set(headings.split_words(heading))
        if words & ORIGIN_WORDS and not words & DESTINATION_WORDS:
            origins.append(column)
        elif words & DESTINATION_WORDS and not words & ORIGIN_WORDS:
            destinations.append(column)
    others = [column for column, heading in enumerate(header) if heading and column not in origins + destinations]
    if len(origins) == len(destinations) == 1 and others:
        return PairColumns(origins[0], destinations[0], others)
    return None


def build_matrix(table: Table, columns: PairColumns, values: Floats, max_labels: int) -> tuple[list[str], Floats]:
    """Return the labels and the square matrix of a list with these `values`. An absent pair is NaN."""
    labels: dict[str, str] = {}
    ends = [table.get_column(columns.origin), table.get_column(columns.destination)]
    pairs = list(zip(*ends, strict=True))
    table.reject_cells([[not end for end in pair] for pair in pairs], list(columns[:2]), "must name one end of a pair")
    for pair in pairs:
        for label in pair:
            labels.setdefault(cells.to_key(label), cells.normalize_name(label))
    if len(labels) > max_labels:
        raise table.source.build_error(f"the pairs have {len(labels):,} labels, past the limit of {max_labels:,}")
    indices = {key: index for index, key in enumerate(labels)}
    matrix = np.full((len(labels), len(labels)), np.nan)
    for (origin, destination), value, line in zip(pairs, values.tolist(), table.lines, strict=True):
        entry = indices[cells.to_key(origin)], indices[cells.to_key(destination)]
        if not np.isnan(matrix[entry]) and matrix[entry] != value:
            cause = f"the pair from {quote_text(origin)} to {quote_text(destination)} already has another value"
            raise table.source.build_error(cause, line)
        matrix[entry] = value
    return list(labels.values()), matrix


def find_row_role(corner: str) -> str | None:
    """Return "from" or "to" if a corner cell such as "To \\ From" or "From → To ↓" says what the rows are."""
    roles = []
    for word, arrow in re.findall(r"([^\W_]+)\s*(↓?)", corner):
        stems = set(headings.split_words(word))
        if stems & (ORIGIN_WORDS | DESTINATION_WORDS):
            roles.append("from" if stems & ORIGIN_WORDS else "to")
            if arrow:
                return roles[-1]
    return roles[0] if len(set(roles)) == 2 or roles == ["from"] else None


def names_destination(text: str) -> bool:
    """Return whether the text has a word such as "to" or "next"."""
    return not DESTINATION_WORDS.isdisjoint(headings.split_words(text))
