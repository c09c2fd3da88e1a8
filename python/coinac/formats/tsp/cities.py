"""The cities of a file, independent of its format."""

from typing import NamedTuple

from coinac.runtime.types import Floats

EUCLIDEAN = "EUCLIDEAN"  # the metric of a plane, unrounded
INVALID_DISTANCE_MESSAGE = "is not a distance (to forbid an edge, write inf)"


class Cities(NamedTuple):
    """Distances, or else points with their metric. Points beside distances are only for drawing."""

    names: list[str]
    points: Floats | None = None
    metric: str | None = None
    matrix: Floats | None = None
    fixed_edges: tuple[tuple[int, int], ...] = ()
