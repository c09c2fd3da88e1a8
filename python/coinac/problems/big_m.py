"""Big-M costs: entries such as 1e9 or 1e30 that stand for "avoid this", and round all others away in a sum."""

import math
from collections.abc import Iterator

import numpy as np

from coinac.runtime.types import Floats, Ints

MANTISSA_BITS = 52  # of a double
EXPONENT_COUNT = 2**11
MIN_NORMAL_EXPONENT = -1022
BLOCK_ENTRIES = 2**18  # limits the size of temporary arrays
MAX_SHRUNK_RATIO = 1000  # of the largest big-M entry to the smallest, after shrinking


def find_gaps(matrix: Floats, min_ratio: float) -> Iterator[tuple[float, float]]:
    """Yield the gaps in the magnitudes of `matrix` that span a factor of over `min_ratio`, lowest first.

    Yields:
        The largest magnitude below the gap, and the smallest entry above it. A gap is skipped if a negative entry
        has a magnitude above it.
    """
    blocks = np.array_split(matrix, 1 + matrix.size // BLOCK_ENTRIES)
    exponents = _find_binary_exponents(blocks)
    is_below_gap = np.diff(exponents) > math.log2(min_ratio) + 1
    for exponent in exponents[:-1][is_below_gap].tolist():
        gap_start = 2.0 ** (exponent + 1)
        if matrix.min() > -gap_start:
            max_ordinary = max(abs(block).max(initial=0, where=block < gap_start) for block in blocks)
            min_big_m = matrix.min(initial=np.inf, where=matrix >= gap_start)
            yield float(max_ordinary), float(min_big_m)


def shrink_entries(matrix: Floats, min_big_m: float, new_min_big_m: float) -> Floats:
    """Return `matrix` for local search, with its finite entries from `min_big_m` up shifted down to `new_min_big_m`.

    `new_min_big_m` must still outweigh any sum of the other entries.
    """
    is_big_m = (matrix >= min_big_m) & (matrix < np.inf)
    shifted = np.minimum(matrix - min_big_m + new_min_big_m, MAX_SHRUNK_RATIO * new_min_big_m)
    return np.where(is_big_m, shifted, matrix)


def _find_binary_exponents(blocks: list[Floats]) -> Ints:
    """Return the distinct exponents of the entries in ascending order, without those of zeros and infinities."""
    counts = np.zeros(EXPONENT_COUNT, dtype=np.int64)
    for block in blocks:
        counts += np.bincount(abs(block).view(np.int64).ravel() >> MANTISSA_BITS, minlength=EXPONENT_COUNT)
    return np.flatnonzero(counts[1:-1]) + MIN_NORMAL_EXPONENT
