"""Cities from a table of coordinates."""

import re

import numpy as np

from coinac.formats.errors import Choices
from coinac.formats.tabular import cells, constraints, coordinates, names, totals
from coinac.formats.tabular.coordinates import GEOGRAPHIC_METRICS, MAX_DEGREES
from coinac.formats.tabular.table import Table
from coinac.formats.tsp.cities import EUCLIDEAN, Cities
from coinac.runtime.types import Floats

SOUTH_OR_WEST = re.compile(r"\b([SW]|(?i:south|west))\b")
UNRECOGNISED_MESSAGE = "found neither a square of distances nor one pair of columns headed x, y or lat, lon"
OUT_OF_RANGE_MESSAGE = "is out of range: latitudes reach ±90, longitudes ±360"


def read_points(table: Table, metric: str | None, *, is_declared: bool) -> Cities:
    """Read a row for each city. `is_declared` says that the user declared the table a list of points."""
    axes = coordinates.find_axis_columns(table, metric)
    candidates = table.selected_columns or table.columns
    pair_columns = [column for column in candidates if coordinates.holds_coordinate_pairs(table, column)]
    if pair_columns and not axes:
        return _read_pair_column(table, pair_columns, metric)
    is_xy_in_degrees = metric == "GREAT_CIRCLE" and list(axes) == ["x", "y"]
    if is_xy_in_degrees and not table.selected_columns:
        choices = _propose_degree_orders(table, list(axes.values()))
        raise table.build_ambiguity_error("either of x and y could be the latitude", choices)
    if is_xy_in_degrees or len(axes) < len(table.selected_columns):
        columns = table.selected_columns
    else:
        columns = list(axes.values()) or _find_bare_columns(table, metric, is_declared)
    if len(columns) not in (2, 3):
        cause = "points need two or three columns" if table.selected_columns else UNRECOGNISED_MESSAGE
        raise table.build_ambiguity_error(cause, propose_columns(table))
    if metric is None and "lat" in axes:
        metric = "GREAT_CIRCLE"
    points = table.parse_numbers(columns, are_small=metric in GEOGRAPHIC_METRICS)
    totals.raise_if_summary_row(table, points, min_addends=3)  # fewer add up by chance on a grid
    table.reject_cells(~np.isfinite(points), columns, "is not a coordinate")
    if metric is None and _could_be_degrees(table, columns, points, has_axes=bool(axes)):
        choices = propose_columns(table, columns)
        if axes:
            choices = {**_propose_degree_orders(table, columns), "if they are plain": {"metric": EUCLIDEAN}}
        raise table.build_ambiguity_error("the coordinates could be degrees", choices)
    if metric == "GREAT_CIRCLE" and len(columns) == 2:
        table.reject_cells(abs(points) > MAX_DEGREES, columns, OUT_OF_RANGE_MESSAGE)
        coordinates.reject_failed_geocodes(table, points)
        if points.min() >= 0 and not (table.selected_columns and axes) and _has_hemispheres(table, columns):
            choices = {"if they are right as they are": {"columns": table.get_references(columns)}}
            cause = "the hemispheres seem to be given apart: write south and west as negative"
            raise table.build_ambiguity_error(cause, choices if axes else None)
    return _build_cities(table, columns, points, metric)


def propose_columns(table: Table, columns: list[int] | None = None) -> Choices:
    """Return choices for `columns`, or else for the columns that are most likely to hold coordinates."""
    candidates = coordinates.find_axis_candidates(table)
    for first_axis, second_axis in (("lat", "lon"), ("x", "y")):
        if not columns and len(candidates[first_axis]) == len(candidates[second_axis]) > 1:
            pairs = zip(candidates[first_axis], candidates[second_axis], strict=True)
            return {f"for {table.describe_columns(pair)}": {"columns": table.get_references(pair)} for pair in pairs}
    columns = columns or _find_likely_columns(table)
    if len(columns) not in (2, 3):
        return {}
    metrics = {"if those are latitude and longitude": "GREAT_CIRCLE"} if len(columns) == 2 else {}
    metrics["if those are plain coordinates"] = EUCLIDEAN
    return {
        meaning: {"columns": table.get_references(columns), "metric": metric} for meaning, metric in metrics.items()
    }


def _propose_degree_orders(table: Table, xy_columns: list[int]) -> Choices:
    return {
        f"if {table.describe_column(columns[0])} is the latitude": {
            "columns": table.get_references(columns),
            "metric": "GREAT_CIRCLE",
        }
        for columns in (xy_columns[::-1], xy_columns)
    }


def _find_likely_columns(table: Table) -> list[int]:
    """Return the only two columns with long fractions, or with any fractions, or the numbers of a narrow table."""
    for fraction in (r"[.,]\d{3}", r"[.,]\d"):
        columns = [
            column
            for column in table.numeric_columns
            if any(re.search(fraction, cell) for cell in table.get_column_sample(column))
        ]
        if len(columns) == 2:
            return columns
    return columns if len(table.columns) > 3 else table.numeric_columns


def _read_pair_column(table: Table, columns: list[int], metric: str | None) -> Cities:
    """Read cells that hold both coordinates."""
    if len(columns) > 1:
        choices = {
            f"for {table.describe_column(column)}": {"columns": table.get_references([column])} for column in columns
        }
        raise table.build_ambiguity_error("several columns hold coordinates", choices)
    [column] = columns
    points = coordinates.parse_coordinate_pairs(table, column)
    axes = re.findall(r"lat|lon|lng", table.header[column].lower())
    if metric is None and len(axes) < 2:
        metrics = {"if they are degrees": {"metric": "GREAT_CIRCLE"}, "if they are plain": {"metric": EUCLIDEAN}}
        cause = f"the coordinates in column {table.describe_column(column)} could be latitudes and longitudes"
        raise table.build_ambiguity_error(cause, metrics)
    metric = metric or "GREAT_CIRCLE"
    if metric in GEOGRAPHIC_METRICS:
        is_well_known_text = table.sample[0][column].upper().startswith("POINT")
        if is_well_known_text or axes[:1] in (["lon"], ["lng"]):
            points = points[:, ::-1]
        table.reject_cells((abs(points) > MAX_DEGREES).any(axis=1), columns, OUT_OF_RANGE_MESSAGE)
        coordinates.reject_failed_geocodes(table, points)
    return _build_cities(table, columns, points, metric)


def _build_cities(table: Table, columns: list[int], points: Floats, metric: str | None) -> Cities:
    content = "latitude and longitude" if metric in GEOGRAPHIC_METRICS else "coordinates"
    city_names = names.read_names(table, columns, content)
    constraints.raise_if_constraints_unused(table, columns, "a tour")
    return Cities(city_names, points, metric)


def _could_be_degrees(table: Table, columns: list[int], points: Floats, *, has_axes: bool) -> bool:
    if len(columns) != 2:
        return False
    if any(re.search(r"°|\bdeg", table.header[column] + table.sample[0][column]) for column in columns):
        return True
    if coordinates.resemble_degrees(points):
        return True
    is_plane = has_axes or not (table.selected_columns or table.text_columns or table.has_headings)
    is_in_range = (abs(points).max(axis=0) <= 90).any() and abs(points).max() <= 360
    return bool(not is_plane and is_in_range and (points % 0.5).any())


def _find_bare_columns(table: Table, metric: str | None, is_declared: bool) -> list[int]:
    """Return the numeric columns if the table's shape or the options show that they are coordinates."""
    columns = table.numeric_columns
    is_3d = "3D" in (metric or "") or table.options.get("ids") is False
    if len(columns) == 3 and not is_3d:
        first_cells = table.get_column(columns[0])
        if not cells.is_counter(first_cells):
            return columns if is_declared and not cells.could_be_ids(first_cells) else []
        columns = columns[1:]
    is_edge_list = sum(column < min(columns, default=0) for column in table.text_columns) > 1
    return columns if is_declared or not (table.has_headings or is_edge_list) else []


def _has_hemispheres(table: Table, columns: list[int]) -> bool:
    """Return whether the signs seem to be in a heading, or in columns of two marks such as N and S."""
    marks_by_column = {
        column: set(table.get_column(column))
        for column in table.text_columns
        if len(set(table.get_column_sample(column))) < min(3, len(table))
    }
    if any(SOUTH_OR_WEST.fullmatch(mark.upper()) for marks in marks_by_column.values() for mark in marks):
        return True
    has_adjacent_marks = all(marks_by_column.get(column + 1, set()) - {"N", "E"} for column in columns)  # any language
    return has_adjacent_marks or any(SOUTH_OR_WEST.search(table.header[column]) for column in columns)
