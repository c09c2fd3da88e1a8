"""Conversion of coordinates to the `Distances` that the kernels read."""

import numpy as np

from coinac._kernels.distances import Distances, Metric
from coinac.runtime.thread_pool import ThreadPool
from coinac.runtime.types import Floats

METRICS = {  # the number of coordinates per city, by metric name
    "EUC_2D": 2,
    "EUC_3D": 3,
    "CEIL_2D": 2,
    "MAN_2D": 2,
    "MAN_3D": 3,
    "MAX_2D": 2,
    "MAX_3D": 3,
    "ATT": 2,
    "GEO": 2,
    "GREAT_CIRCLE": 2,
}
SPHERICAL_METRICS = ("GEO", "GREAT_CIRCLE")
TSPLIB_PI = 3.141592


def convert_coordinates(points: Floats, metric_name: str | None) -> tuple[Metric, Floats]:
    """Return the kernels' metric, and `points` in the kernels' format: three columns, with angles in radians."""
    if metric_name == "GEO":  # DDD.MM: degrees and minutes
        degrees = np.trunc(points)
        points = TSPLIB_PI * (degrees + 5 * (points - degrees) / 3) / 180
    elif metric_name == "GREAT_CIRCLE":
        points = np.radians(points)
    metric = Metric[(metric_name or "EUCLIDEAN").removesuffix("_2D").removesuffix("_3D")]
    return metric, np.ascontiguousarray(np.pad(points, ((0, 0), (0, 3 - points.shape[1]))))


def tabulate_distances(distances: Distances, thread_pool: ThreadPool) -> Distances:
    """Return equal distances that are stored as a matrix."""
    if distances.metric == Metric.MATRIX:
        return distances
    matrix = np.empty((distances.n, distances.n))

    def fill_rows(start: int, stop: int) -> None:
        distances.fill_rows(start, matrix[start:stop])

    seconds_per_entry = 50e-9 if distances.is_spherical else 5e-9
    thread_pool.run_chunks(fill_rows, distances.n, estimated_seconds=matrix.size * seconds_per_entry)
    return distances.with_matrix(matrix)
