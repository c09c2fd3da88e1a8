"""When two values count as equal."""

import math
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from coinac.core.types import Value
from coinac.runtime.types import Floats

ULP = sys.float_info.epsilon
MAX_TERMS = 10_000  # rounding errors mostly cancel, so a longer sum has no larger error
MAX_LOW_PRECISION_ULPS = 100
DATA_ERROR = 1e-9  # relative, in numbers that were themselves computed, as distances are from coordinates
SAMPLE_SIZE = 10_000
MAX_INSPECTED_ITEMS = 8  # of a list, for their dtype
MAX_CANCELLING_TERMS = 100
MAX_ROUNDED_RESOLUTION = 2.0**-30  # relative; a value with a coarser resolution, such as 1e9 or 0.25, is exact


class Tolerance(NamedTuple):
    """Floats tie if they differ by no more than rounding. Integers and fractions are compared exactly."""

    relative: float = 0.0
    absolute: float = 0.0  # where terms of both signs can cancel
    max_data_error: float = 0.0  # the most that `relative_data_error` may add
    relative_data_error: float = DATA_ERROR
    typical_resolution: float = 0.0  # of a user's values, which shows the size of the terms that cancel in them
    cancelling_term_count: int = 0

    @classmethod
    def from_sum(cls, term_count: int) -> Self:
        """Return the tolerance for a sum of `term_count` doubles, taken in any order."""
        return cls(min(term_count, MAX_TERMS) * ULP)

    @classmethod
    def from_data(cls, term_count: int, spread: float, min_term: float = 0.0) -> Self:
        """Return the tolerance for a built-in problem's sum.

        Args:
            spread: From `estimate_spread`. It caps the data error, so that a large term that all solutions share
                does not make them all tie.
            min_term: The least term. If it is negative, terms can cancel.
        """
        relative = cls.from_sum(2 * term_count).relative
        return cls(relative, relative * term_count * max(0.0, -min_term), DATA_ERROR * term_count * spread)

    def widen_for_values(self, epsilon: float, term_count: int) -> Self:
        """Return the tolerance for a sum of `term_count` numbers that is computed with machine `epsilon`."""
        ulp_count = min(term_count, 2 + math.sqrt(term_count), MAX_LOW_PRECISION_ULPS)
        return self._replace(relative=max(self.relative, epsilon * ulp_count))

    def widen_for_cancellation(self, resolution: float, term_count: int) -> Self:
        """Return the tolerance for values that are sums of `term_count` terms of either sign with this `resolution`."""
        return self._replace(
            typical_resolution=max(self.typical_resolution, resolution),
            cancelling_term_count=min(term_count, MAX_CANCELLING_TERMS),
        )

    def widen_for_data(self, epsilon: float, term_count: int, entries: Floats) -> Self:
        """Return the tolerance for a sum of `term_count` of `entries`, which were stored with machine `epsilon`."""
        if epsilon <= ULP:
            return self
        sample = abs(_sample_nonzero_entries(entries))
        data_error = 4 * epsilon * math.sqrt(term_count) * float(np.median(sample)) if len(sample) else 0.0
        return self._replace(max_data_error=max(self.max_data_error, data_error), relative_data_error=4 * epsilon)

    def get_margin(self, value: Value) -> Value:
        """Return how far another value may be from `value` and tie with it. Two whole numbers never tie."""
        if type(value) is not float:
            return 0
        margin = self.get_max_margin(value)
        if margin > 0.5 and value.is_integer():
            return 0.5 if abs(value) < 2**52 else 0.0
        return margin

    def get_max_margin(self, value: float) -> float:
        """Return the margin without the exception for whole numbers."""
        data_error = min(self.relative_data_error * abs(value), self.max_data_error)
        rounding_error = self.relative * abs(value)
        if self.typical_resolution:
            # What is left after cancellation has the resolution of the terms. A product as small has a finer one.
            resolution = min(self.typical_resolution, compute_resolution(value))
            rounding_error = max(rounding_error, 2 * self.cancelling_term_count * resolution)
        return rounding_error + self.absolute + data_error

    def is_tied(self, cost: Value, best_cost: Value) -> bool:
        """Return whether `cost` is no worse than `best_cost`."""
        return bool(cost <= best_cost + self.get_margin(best_cost))

    def compute_ranks(self, values: Floats) -> Floats:
        """Return each value's rank within its column, with one rank for those that tie."""
        order = values.argsort(axis=0)
        ascending = np.take_along_axis(values, order, axis=0)
        steps = np.diff(ascending, axis=0, prepend=ascending[:1])
        magnitudes = abs(ascending)
        data_errors = np.minimum(self.relative_data_error * magnitudes, self.max_data_error)
        is_new_rank = steps > self.relative * magnitudes + self.absolute + data_errors
        is_new_rank |= (steps >= 1) & (steps == np.floor(steps)) & (ascending == np.floor(ascending))
        ranks = np.empty_like(values)
        np.put_along_axis(ranks, order, is_new_rank.cumsum(axis=0), axis=0)
        return ranks


def get_epsilon(data: Any) -> float:
    """Return the machine epsilon of a number, an array or a data frame: a double's, unless its dtype is coarser."""
    if type(data) in (int, float):
        return ULP
    if isinstance(data, list | tuple):
        return max(map(get_epsilon, data[:MAX_INSPECTED_ITEMS]), default=ULP)
    if not hasattr(data, "__array__"):
        return ULP
    dtype = np.asarray(data).dtype
    return float(np.finfo(dtype).eps) if dtype.kind == "f" and dtype.itemsize < 8 else ULP


def compute_resolution(value: float) -> float:
    """Return the largest power of two of which `value` is a multiple: inf for 0, and for a value that is not finite."""
    if not value or not math.isfinite(value):
        return math.inf
    numerator, denominator = float(value).as_integer_ratio()
    return (numerator & -numerator) / denominator


def estimate_resolution(values: Sequence[Value]) -> float:
    """Return the median resolution of those `values` that are rounded fractions, or 0 if there are none."""
    resolutions = [
        resolution
        for value in values
        if isinstance(value, float)
        and math.isfinite(value)
        and (resolution := compute_resolution(value)) < min(1, MAX_ROUNDED_RESOLUTION * abs(value))
    ]
    return sorted(resolutions)[len(resolutions) // 2] if resolutions else 0.0


def estimate_spread(entries: Floats) -> float:
    """Estimate how far the smaller of `entries` lie above the least. Many of the larger may be big-M costs."""
    sample = np.sort(_sample_nonzero_entries(entries))
    minimum = sample[:1]
    excesses = sample[sample > minimum + DATA_ERROR * abs(minimum)] - minimum
    return float(excesses[math.isqrt(len(excesses)) // 2]) if len(excesses) else 0.0


def _sample_nonzero_entries(entries: Floats) -> Floats:
    sample = entries.flat[:: 1 + 2 * (entries.size // (2 * SAMPLE_SIZE))]
    nonzero_entries: Floats = sample[np.isfinite(sample) & (sample != 0)]
    return nonzero_entries
