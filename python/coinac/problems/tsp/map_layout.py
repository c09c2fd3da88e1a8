"""Choosing the 2-D coordinates at which cities are drawn."""

import math
from typing import TYPE_CHECKING

import numpy as np

from coinac.core.presenter import MapLayout
from coinac.permutations.presenter import compute_circular_layout
from coinac.problems.tsp.distances import SPHERICAL_METRICS
from coinac.runtime.types import Floats

if TYPE_CHECKING:
    from coinac.problems.tsp.problem import TSP

MAX_GEOGRAPHIC_ASPECT = 5  # reached near the poles
MAX_EMBEDDED_CITIES = 1_500  # classical scaling takes cubic time
MIN_EIGENVALUE_RATIO = 1e-9  # of the second to the first; below this the cities are collinear
MIN_EXPLAINED_VARIANCE = 0.5


def compute_city_layout(problem: TSP) -> MapLayout:
    """Use the cities' points if they have any, or else an embedding of their distances, or else a circle."""
    if problem.points is not None and problem.metric in SPHERICAL_METRICS:
        mean_latitude = math.radians(problem.points[:, 0].mean())
        aspect = 1 / max(1 / MAX_GEOGRAPHIC_ASPECT, math.cos(mean_latitude))
        return MapLayout(problem.points[:, ::-1], "longitude (°)", "latitude (°)", aspect)
    if problem.points is not None:
        return MapLayout(problem.points[:, :2], "x", "y")
    if problem.n <= MAX_EMBEDDED_CITIES and (coordinates := _embed_distances(problem.matrix)) is not None:
        return MapLayout(coordinates, "x (estimated from the distances)", "y (estimated)")
    return compute_circular_layout(problem.n, "cities")


def _embed_distances(distances: Floats) -> Floats | None:
    """Return 2-D coordinates by classical multidimensional scaling, or None if they fit poorly or are collinear."""
    distances = np.array(distances[0] if distances.ndim == 3 else distances, dtype=float)
    np.fill_diagonal(distances, 0)
    scale = abs(distances).max()
    if len(distances) < 3 or not 0 < scale < math.inf:
        return None
    squared = ((distances + distances.T) / (2 * scale)) ** 2
    squared -= squared.mean(axis=0)
    gram_matrix = (squared.mean(axis=1, keepdims=True) - squared) / 2
    eigenvalues, eigenvectors = np.linalg.eigh(gram_matrix)  # in ascending order
    is_collinear = eigenvalues[-2] <= MIN_EIGENVALUE_RATIO * eigenvalues[-1]
    if is_collinear or eigenvalues[-2:].sum() < MIN_EXPLAINED_VARIANCE * eigenvalues.clip(0).sum():
        return None
    coordinates: Floats = eigenvectors[:, [-1, -2]] * np.sqrt(eigenvalues[[-1, -2]]) * scale
    return coordinates
