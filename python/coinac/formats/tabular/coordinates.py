"""Finding and validating columns of coordinates."""

import re

import numpy as np

from coinac.formats.tabular import headings
from coinac.formats.tabular.table import Table
from coinac.runtime.types import Floats

AXIS_PATTERNS = {
    "lat": r".*\b(lat(itud\w*)?|breitengrad|breedtegraad)\b.*",
    "lon": r".*\b(lon|lng|long|longitud\w*|längengrad|laengengrad|lengtegraad)\b.*",
    "x": r"((pos|coord)\w* )?(x|easting)( ?(pos|coord)\w*)?( \(.*)?",
    "y": r"((pos|coord)\w* )?(y|northing)( ?(pos|coord)\w*)?( \(.*)?",
    "z": r"((pos|coord)\w* )?z( ?(pos|coord)\w*)?( \(.*)?",
}
GEOGRAPHIC_METRICS = ("GEO", "GREAT_CIRCLE")
MAX_DEGREES = (90, 360)  # latitude and longitude
COORDINATE_PAIR = re.compile(r"(?:POINT ?)?[(\[]? ?(-?\d+\.\d+)°?(?: ?[,;] ?| )(-?\d+\.\d+)°? ?[)\]]?", re.IGNORECASE)


def find_axis_candidates(table: Table) -> dict[str, list[int]]:
    """Return for each axis the columns whose headings name it, preferring numeric columns."""
    columns = table.selected_columns or table.columns
    phrases = {column: " ".join(headings.split_words(table.header[column])) for column in columns}
    candidates = {}
    for axis, pattern in AXIS_PATTERNS.items():
        matches = [column for column, phrase in phrases.items() if re.fullmatch(pattern, phrase)]
        candidates[axis] = [column for column in matches if column not in table.text_columns] or matches
    return candidates


def find_axis_columns(table: Table, metric: str | None) -> dict[str, int]:
    """Return the column of each axis if the headings name exactly one for each, or else an empty dict."""
    candidates = find_axis_candidates(table)
    cartesian_axes = ["x", "y", "z"] if candidates["z"] and "2D" not in (metric or "") else ["x", "y"]
    systems = [["lat", "lon"], cartesian_axes]
    if metric not in (None, *GEOGRAPHIC_METRICS):
        systems.reverse()
    axes = next((axes for axes in systems if all(candidates[axis] for axis in axes)), [])
    columns = [column for axis in axes for column in candidates[axis]]
    return dict(zip(axes, columns, strict=True)) if len(set(columns)) == len(columns) == len(axes) else {}


def holds_coordinate_pairs(table: Table, column: int) -> bool:
    """Return whether most cells of a column hold two coordinates, as "52.1, 5.12" does."""
    sample = table.get_column_sample(column)
    return 2 * sum(bool(COORDINATE_PAIR.fullmatch(cell)) for cell in sample) > len(sample)


def parse_coordinate_pairs(table: Table, column: int) -> Floats:
    """Return the two numbers of each cell, in the order written."""
    matches = [COORDINATE_PAIR.fullmatch(cell) for cell in table.get_column(column)]
    table.reject_cells([match is None for match in matches], [column], "is not a pair of coordinates")
    return np.array([match.groups() for match in matches if match], dtype=float)


def resemble_degrees(points: Floats) -> bool:
    """Return whether 2-D points have long fractions, and form a small cluster at some distance from 0, 0."""
    if points.shape[1] != 2 or len(points) < 2 or abs(points).max() > 180 or (abs(points).max(axis=0) > 90).all():
        return False
    has_long_fractions = (points.round(2) != points).mean() > 0.5
    return bool(has_long_fractions and abs(points).max(axis=1).min() > max(5, 2 * np.ptp(points, axis=0).max()))


def reject_failed_geocodes(table: Table, degrees: Floats) -> None:
    """Raise for a row at latitude 0 and longitude 0, which geocoders return on failure, far from the other rows."""
    is_origin = ~degrees.any(axis=1)
    others = degrees[~is_origin]
    if not is_origin.any() or not others.size:
        return
    distance = abs(others).max(axis=1).min()
    is_outlier = len(others) > 1 and distance > np.ptp(others, axis=0).max()
    if distance > 1 and (is_outlier or (others % 1).any()):
        row = int(is_origin.argmax())
        label = f"{table.get_row(row)[table.text_columns[0]]!r}" if table.text_columns else "this row"
        cause = f"{label} is at latitude 0 and longitude 0, which suggests failed geocoding: correct or delete the row"
        raise table.source.build_error(cause, table.lines[row])
