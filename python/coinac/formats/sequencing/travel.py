"""Travel times from the coordinates in a table of jobs, or from a table of distances."""

import numpy as np

from coinac.formats.sequencing.columns import JobColumns
from coinac.formats.sequencing.roles import TIME_BOUNDS
from coinac.formats.sequencing.times import JobTimes
from coinac.formats.tabular import coordinates, units
from coinac.problems import TSP
from coinac.problems.sequencing.time_format import SECONDS_PER_UNIT
from coinac.runtime.types import Floats

MIN_METRES_PER_HOUR = 1000  # a lower speed beside coordinates in metres was meant in kilometres an hour


def read_locations(columns: JobColumns) -> TSP | None:
    """Return the locations of all rows, or None if the table has no coordinates."""
    table = columns.table
    is_geographic = "lat" in columns.by_role or "lon" in columns.by_role
    axes = ("lat", "lon") if is_geographic else ("x", "y")
    axis_columns = [columns.by_role[axis] for axis in axes if axis in columns.by_role]
    if not axis_columns:
        return None
    if len(axis_columns) < 2:
        raise table.build_ambiguity_error(f"coordinates need both {' and '.join(axes)}")
    points = table.parse_numbers(axis_columns, are_small=is_geographic)
    limits = coordinates.MAX_DEGREES if is_geographic else 1e99
    table.reject_cells(~(abs(points) <= limits), axis_columns, "is not a coordinate")
    if is_geographic:
        coordinates.reject_failed_geocodes(table, points)
    elif "x" not in columns.requested_roles and coordinates.resemble_degrees(points):
        x, y = table.get_references(axis_columns)
        requested = columns.build_option("unused", [])["columns"]
        choices = {
            "if y is the latitude": {"columns": [*requested, f"lat={y}", f"lon={x}"]},
            "if x is": {"columns": [*requested, f"lat={x}", f"lon={y}"]},
            "if they are plain": {"columns": [*requested, f"x={x}", f"y={y}"]},
        }
        raise table.build_ambiguity_error("the coordinates could be degrees", choices)
    return TSP.from_points(points, "GREAT_CIRCLE" if is_geographic else None)


def get_coordinate_unit(columns: JobColumns) -> str:
    """Return the unit of the distances between the coordinates, or an empty string."""
    return "km" if "lat" in columns.by_role else units.find_unit(columns.get_heading("x"))


def compute_pace(columns: JobColumns, times: JobTimes, speed: float | None, distance_unit: str | None) -> float:
    """Return the time for one unit of distance."""
    source = columns.table.source
    if speed is None:
        is_timed = times.origin is not None or not columns.by_role.keys().isdisjoint(
            ("duration", "window", *TIME_BOUNDS)
        )
        if distance_unit and is_timed:
            example = 40_000 if distance_unit == "m" else 40
            choices = {f"or another speed, in {distance_unit} an hour": {"speed": example}}
            raise source.build_error("travel times need a speed", None, choices)
        source.notes.append("distances are the travel times")
        return 1
    if distance_unit == "m" and speed < MIN_METRES_PER_HOUR:
        speed_choices = {f"for {speed:g} km an hour": {"speed": 1000 * speed}}
        raise source.build_error(
            "the coordinates are in metres, so the speed is in metres an hour", None, speed_choices
        )
    if not times.unit:
        unit_choices = {f"for {unit}": {"unit": unit} for unit in ("minutes", "hours")}
        raise source.build_error(
            "a speed is by the hour, and no heading gives the unit of the times", None, unit_choices
        )
    source.notes.append(f"travel at {speed:g} {distance_unit + ' ' if distance_unit else ''}an hour")
    return SECONDS_PER_UNIT["hours"] / SECONDS_PER_UNIT[times.unit] / speed


def select_distances(locations: TSP, job_rows: list[int], depot: int | None) -> Floats:
    """Return the distances between the jobs, with a last row and column for the depot, or of zeros."""
    if depot is None:
        return np.pad(locations.matrix[np.ix_(job_rows, job_rows)], (0, 1))
    order = [*job_rows, depot]
    distances: Floats = locations.matrix[np.ix_(order, order)]
    return distances


def attach_locations(matrix: Floats, locations: TSP, job_rows: list[int], depot: int | None) -> TSP:
    """Return the set-ups `matrix`, whose last row and column are the depot's, as a `TSP` that can be drawn on a map."""
    assert locations.points is not None
    if depot is None:
        travel = TSP(matrix[:-1, :-1], points=locations.points[job_rows])
    else:
        travel = TSP(matrix, points=locations.points[[*job_rows, depot]], start=len(job_rows))
    travel.metric = locations.metric
    return travel
