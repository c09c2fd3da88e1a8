"""A distance matrix that may contain forbidden edges and big-M costs."""

import math
from typing import NamedTuple, Self

import numpy as np

from coinac.problems import big_m
from coinac.problems.tsp.feasibility import find_reachable_cities
from coinac.runtime.types import Array, Floats
from coinac.runtime.validation import MAX_EXACT_INTEGER

MIN_GAP_RATIO_PER_CITY = 100  # between a big-M cost and the largest ordinary entry
MIN_SENTINEL = 1e18  # just below sys.maxsize. Such an entry is a big-M cost even if every tour needs one,
MIN_SENTINEL_RATIO = 1e12  # provided that it is also this many times the largest ordinary entry
SEARCH_COST_PER_CITY = 4  # local search's lowest big-M cost, in multiples of the largest ordinary entry


class EdgeWeights(NamedTuple):
    """One objective's matrix, in the forms for evaluation and for local search.

    Attributes:
        matrix: Has `inf` for each big-M cost that is too large for exact sums.
        search_matrix: Also has the other big-M costs reduced, to values that still exceed any ordinary tour.
        is_ordinary: The edges that are neither forbidden nor big-M, or None if all are.
        max_magnitude, max_search_magnitude: The largest finite absolute value in each matrix.
    """

    matrix: Floats
    search_matrix: Floats
    is_ordinary: Array | None
    max_magnitude: float
    max_search_magnitude: float

    @classmethod
    def from_matrix(cls, raw_matrix: Floats) -> Self:
        n = len(raw_matrix)
        matrix = raw_matrix
        search_matrix = raw_matrix
        min_big_m = math.inf
        for max_ordinary, min_large in big_m.find_gaps(raw_matrix, MIN_GAP_RATIO_PER_CITY * n):
            is_sentinel = min_large >= max(MIN_SENTINEL, MIN_SENTINEL_RATIO * max_ordinary)
            # Long edges that every tour needs, as between distant clusters, are ordinary distances.
            if is_sentinel or find_reachable_cities(np.minimum(raw_matrix, raw_matrix.T) < min_large).all():
                min_big_m = min_large
                matrix = np.where(raw_matrix >= max(min_big_m, MAX_EXACT_INTEGER / n), np.inf, raw_matrix)
                search_matrix = big_m.shrink_entries(matrix, min_big_m, SEARCH_COST_PER_CITY * n * max_ordinary)
                break
        is_ordinary = raw_matrix < min_big_m
        return cls(
            matrix,
            search_matrix,
            None if is_ordinary.all() else is_ordinary,
            _find_max_magnitude(matrix),
            _find_max_magnitude(search_matrix),
        )


def _find_max_magnitude(matrix: Floats) -> float:
    return float(max(matrix.max(initial=0, where=matrix < np.inf), -matrix.min()))
