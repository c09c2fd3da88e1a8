"""Reading the data frames that are passed to `TSP` by their labels."""

import re
from typing import Any

from coinac.problems.labels import align_matrix, get_row_labels, is_default_index
from coinac.problems.tsp.distances import SPHERICAL_METRICS

LATITUDE_PATTERN = r"lat(itud\w*)?"
LONGITUDE_PATTERN = r"lon(g(itud\w*)?)?|lng"
ID_PATTERN = r"(.* )?(id|index|idx|no|nr|number|name)|city|stop|node|point|site"  # of a label's words


def select_coordinates(points: Any, metric: str | None) -> tuple[Any, str | None]:
    """Return a data frame's coordinate columns, latitude first, and their metric. Other objects are unchanged.

    Raises:
        ValueError: If the labels suggest geographic coordinates, but not exactly one latitude and one longitude.
    """
    labels = list(getattr(points, "columns", ()))
    latitude = _find_labels(labels, LATITUDE_PATTERN)
    longitude = _find_labels(labels, LONGITUDE_PATTERN)
    x = _find_labels(labels, "x")
    y = _find_labels(labels, "y")
    is_spherical = metric in SPHERICAL_METRICS
    may_be_spherical = is_spherical or metric is None
    if may_be_spherical and len(latitude) == len(longitude) == 1:
        return points[latitude + longitude], metric or "GREAT_CIRCLE"
    if len(x) == len(y) == 1:
        axes = y + x if is_spherical else x + y + _find_labels(labels, "z")
        return points[axes], metric
    if may_be_spherical and (latitude or longitude):
        raise ValueError(f"cannot identify the latitude and longitude among the columns {labels}: pass an array")
    axes = [label for label in labels if not re.fullmatch(ID_PATTERN, " ".join(_split_words(label)))]
    return points if axes == labels else points[axes], metric


def align_matrices(matrices: Any, names: list[object] | None) -> tuple[Any, list[str] | None]:
    """Apply `align_matrix` to one matrix or to a list of them, so that all have their cities in the same order.

    Raises:
        ValueError: If two data frames have different labels.
    """
    if not (isinstance(matrices, list | tuple) and any(hasattr(matrix, "columns") for matrix in matrices)):
        return align_matrix(matrices, names)
    row_labels = filter(None, map(get_row_labels, matrices))
    default_labels = next(filter(is_default_index, row_labels), None)  # such a frame cannot be reordered
    common_labels = None
    aligned_matrices = []
    for index, matrix in enumerate(matrices):
        aligned_matrix, labels = align_matrix(matrix, common_labels or names or default_labels)
        if common_labels and labels and labels != common_labels:
            unmatched = sorted(set(labels) ^ set(common_labels))
            raise ValueError(f"matrix[{index}] must have the labels of the earlier matrices, but {unmatched} differ")
        common_labels = common_labels or labels
        aligned_matrices.append(aligned_matrix)
    return aligned_matrices, common_labels


def list_raw_labels(matrices: Any) -> list[object]:
    """Return the row labels of a pandas frame, or of all those in a list, without converting them to strings."""
    frames = matrices if isinstance(matrices, list | tuple) else [matrices]
    return [label for frame in frames if hasattr(frame, "iloc") for label in frame.index]


def _find_labels(labels: list[Any], pattern: str) -> list[Any]:
    """Return the labels that contain a word matching `pattern`."""
    return [label for label in labels if any(re.fullmatch(pattern, word) for word in _split_words(label))]


def _split_words(label: Any) -> list[str]:
    """Return the lower-case words of a label such as "stopLat" or "STOP_LAT"."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", str(label))]
