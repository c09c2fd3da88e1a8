"""TSPLIB files: keywords, then sections of numbers."""

import re
from collections.abc import Collection
from itertools import pairwise

import numpy as np

from coinac.formats.blocks import NumberBlock
from coinac.formats.errors import quote_text
from coinac.formats.source import InputSource
from coinac.formats.tsp.cities import INVALID_DISTANCE_MESSAGE, Cities
from coinac.problems.tsp.distances import METRICS
from coinac.problems.tsp.problem import MAX_CITIES, MAX_MATRIX_CITIES
from coinac.runtime.types import Floats, Ints

KEYWORD = re.compile(r"NAME|COMMENT|DIMENSION|EDGE_WEIGHT_FORMAT|(EDGE_WEIGHT_|NODE_COORD_|DISPLAY_DATA_)?TYPE")
SECTIONS = {"NODE_COORD_SECTION", "EDGE_WEIGHT_SECTION", "DISPLAY_DATA_SECTION", "FIXED_EDGES_SECTION"}
TRIANGLES = [f"{half}_{way}" for half in ("LOWER", "UPPER") for way in ("ROW", "DIAG_ROW", "COL", "DIAG_COL")]
ENTRY = re.compile(r"\n[^\S\n]*(?!(?i:inf|infinity|nan)\b)([A-Za-z]\w*)[^\S\n]*:?[^\S\n]*(.*)")
SIGNATURE = re.compile(
    r"(?im)^[ \t]*((TYPE|DIMENSION) *: *(A?TSP\b|\d+ *$)|EDGE_WEIGHT_[A-Z]+\b|[A-Z_]+_SECTION[ :]*$)"
)


class Document(dict[str, NumberBlock]):
    """The keywords and sections of a TSPLIB file, whose order and letter case are free."""

    def __init__(self, source: InputSource, types: Collection[str], sections: Collection[str]) -> None:
        self.source = source
        # With a line break put first, offsets are one too high.
        for entry, following in pairwise(ENTRY.finditer(f"\n{source.text}\nEOF")):
            key = entry[1].upper()
            start = entry.start(2) - 1
            if key == "EOF":
                break
            if key in self and key != "COMMENT":
                raise source.build_error_at(start, f"{key} is given twice")
            if key not in sections and not KEYWORD.fullmatch(key):
                raise source.build_error_at(
                    start, f"{quote_text(entry[1])} is not supported, and may change the problem"
                )
            self[key] = NumberBlock(source, key, start, (following.start() if key in sections else entry.end()) - 1)
            if key == "TYPE":  # validated first, since an unsupported type explains any later error
                self.parse_choice(key, types)

    def __missing__(self, key: str) -> NumberBlock:
        raise self.source.build_error(f"{key} is missing")

    def get_word(self, key: str) -> str:
        """Return the first word of a keyword's value in upper case, or an empty string if it is absent."""
        return self[key].get_text().upper().partition(" ")[0] if key in self else ""  # a remark may follow

    def parse_choice(self, key: str, choices: Collection[str]) -> str:
        """Return a keyword's value, which must be one of `choices`."""
        if self.get_word(key) not in choices:
            raise self[key].build_error(
                f"{key} {quote_text(self.get_word(key))} is not supported, only {', '.join(choices)}"
            )
        return self.get_word(key)


def read_instance(source: InputSource, metric: str | None) -> Cities:
    """Read a TSP or ATSP. `metric` overrides the EDGE_WEIGHT_TYPE of coordinates."""
    document = Document(source, ("TSP", "ATSP"), SECTIONS)
    source.notes.append("TSPLIB")
    weight_type = document.get_word("EDGE_WEIGHT_TYPE")
    matrix = None
    points = None
    if weight_type == "EXPLICIT":
        metric = None
        matrix = _parse_matrix(document)
        nodes = document.get("DISPLAY_DATA_SECTION") or document.get("NODE_COORD_SECTION")
        is_3d = document.get_word("NODE_COORD_TYPE") == "THREED_COORDS" and "DISPLAY_DATA_SECTION" not in document
        ids = list(range(1, len(matrix) + 1))
        if nodes:
            ids, points = _parse_nodes(nodes, len(matrix), 3 if is_3d else 2)
    else:
        metric = metric or document.parse_choice("EDGE_WEIGHT_TYPE", ["EXPLICIT", *METRICS])
        if "EDGE_WEIGHT_SECTION" in document:
            raise document["EDGE_WEIGHT_SECTION"].build_error("these weights need EDGE_WEIGHT_TYPE: EXPLICIT")
        n = document["DIMENSION"].parse_size(MAX_CITIES)
        dimensions = METRICS.get(metric, METRICS.get(weight_type, 2))
        ids, points = _parse_nodes(document["NODE_COORD_SECTION"], n, dimensions)
    fixed = document.get("FIXED_EDGES_SECTION")
    return Cities([*map(str, ids)], points, metric, matrix, _parse_edges(fixed, ids) if fixed else ())


def parse_cities(block: NumberBlock, ids: list[int]) -> Ints:
    """Return the 0-based city of each id in the block. The -1 that ends a list stays -1."""
    numbers = block.parse_numbers()
    indices = {city_id: city for city, city_id in enumerate(ids)} | {-1: -1}
    cities = np.array([indices.get(number, -2) for number in numbers.tolist()], dtype=np.int64)
    block.reject_values(cities == -2, numbers, "is not the id of a city")
    return cities


def _parse_matrix(document: Document) -> Floats:
    n = document["DIMENSION"].parse_size(MAX_MATRIX_CITIES)
    layout = document.parse_choice("EDGE_WEIGHT_FORMAT", ["FULL_MATRIX", *TRIANGLES])
    block = document["EDGE_WEIGHT_SECTION"]
    has_diagonal = "DIAG" in layout
    count = n * n if layout == "FULL_MATRIX" else n * (n - 1) // 2 + has_diagonal * n
    weights = block.parse_exactly(count, f"{layout} with DIMENSION {n}")
    if layout == "FULL_MATRIX":
        weights[:: n + 1] = 0
    block.reject_values(~(weights > -np.inf), weights, INVALID_DISTANCE_MESSAGE)
    if layout == "FULL_MATRIX":
        return weights.reshape(n, n)
    lower = np.tri(n, k=0 if has_diagonal else -1, dtype=bool)
    matrix = np.zeros((n, n))
    # A column of one triangle is a row of the other.
    triangle = lower if ("LOWER" in layout) == ("ROW" in layout) else lower.T
    matrix[triangle] = weights
    matrix.T[triangle] = weights
    return matrix


def _parse_nodes(block: NumberBlock, n: int, dimensions: int) -> tuple[list[int], Floats]:
    """Return the ids and the points, in the order of the ids."""
    row_content = f"an id and {dimensions} coordinates"
    rows = block.parse_exactly(n * (1 + dimensions), f"{n:,} cities with {row_content} each").reshape(n, -1)
    block.reject_values(~np.isfinite(rows), rows, "is not a finite number")
    is_id = np.arange(1 + dimensions) == 0
    ids, order = np.unique(rows[:, 0], return_index=True)
    block.reject_values(
        is_id & (rows != rows.round().clip(0, 1e15)), rows, f"is not an id: each city needs {row_content}"
    )
    block.reject_values(np.outer(~np.isin(np.arange(n), order), is_id), rows, "is the id of an earlier city too")
    return [*map(int, ids)], rows[order, 1:]


def _parse_edges(block: NumberBlock, ids: list[int]) -> tuple[tuple[int, int], ...]:
    ends = parse_cities(block, ids).tolist()
    ends = ends[:-1] if ends[-1:] == [-1] else ends
    if len(ends) % 2 or -1 in ends:
        raise block.build_error(f"{block.name} must hold pairs of ids, and end with -1")
    return tuple(zip(ends[::2], ends[1::2], strict=True))
