"""The archive for a lexicographic objective, whose later criteria break ties in the value."""

import heapq
import math
from collections.abc import Hashable, Sequence
from typing import Self

import numpy as np

from coinac.core.archive.base import ArchiveEntry
from coinac.core.archive.best import BestArchive
from coinac.core.problem import Problem
from coinac.core.tolerance import ULP
from coinac.core.types import Batch, Value
from coinac.core.values import to_exact_number
from coinac.runtime.types import Array, Floats, Ints

type Point = tuple[float, ...]  # a solution's cost, followed by its tie-breaking criteria


class LexicographicArchive(BestArchive):
    """Keeps the solutions that tie with the best in every criterion.

    `within` applies to the first criterion whose best is not 0, and later criteria then only order the solutions.
    `best_cost`, `max_admissible_cost` and `entry_threshold` are weighted sums of the criteria, as are the costs that
    strategies see.
    """

    def __init__(self, problem: Problem, max_solutions: int | None, within: float) -> None:
        super().__init__(problem, max_solutions, within)
        self._weights = np.append(1.0, problem.tie_break_weights)
        self._points: dict[Hashable, Point] = {}
        self._best_point: Floats = np.full(len(self._weights), math.inf)
        self._limits = self._best_point  # the largest admissible value of each criterion

    @property
    def best_cost(self) -> float:
        return float(self._best_point @ self._weights)

    @property
    def max_admissible_cost(self) -> float:
        return (self.best_cost + self.tolerance.get_max_margin(self.best_cost)) * (1 + self.within + 4 * ULP)

    @property
    def entry_threshold(self) -> float:
        if not self.is_full:
            return self.max_admissible_cost if self.entries else math.inf
        worst_cost = float(max(self._points.values()) @ self._weights)
        return math.nextafter(worst_cost * (1 - 4 * ULP), -math.inf)

    def __copy__(self) -> Self:
        duplicate = super().__copy__()
        duplicate._points = dict(self._points)
        return duplicate

    def get_ranked_entries(self) -> list[ArchiveEntry]:
        if not self.entries:
            return []
        entries = list(self.entries.values())
        ranks = self.tolerance.compute_ranks(self._stack_points())
        return [entries[row] for row in np.lexsort(ranks.T[::-1]).tolist()]

    def get_best_entries(self) -> list[ArchiveEntry]:
        if not self.entries:
            return []
        return self.get_ranked_entries()[: np.count_nonzero(self._is_tied(self._stack_points()))]

    def is_best(self, entry: ArchiveEntry) -> bool:
        points = self._compute_points(
            self.problem.space.validate_batch([entry.solution]), np.array([float(entry.value)])
        )
        return bool(self._is_tied(points)[0])

    def find_admissible_rows(self, batch: Batch, values: Sequence[Value], costs: Floats) -> list[int]:
        rows = np.flatnonzero(costs <= self._limits[0])
        if not len(rows):
            return []
        points = self._compute_points(batch[rows], costs[rows])
        admissible_rows: list[int] = rows[(points <= self._limits).all(axis=1)].tolist()
        return admissible_rows

    def add_solutions(self, batch: Batch, values: Sequence[Value], costs: Floats) -> bool:
        min_cost = min(float(costs.min()), float(self._best_point[0]))
        if min_cost == math.inf:
            return False
        margin = self.within * abs(min_cost) * (1 + 2 * ULP) + self.tolerance.get_max_margin(min_cost)
        rows = np.flatnonzero(costs <= min_cost + margin)
        if not len(rows):
            return False
        points = self._compute_points(batch[rows], costs[rows])
        had_room = not self.is_full
        has_improved = self._update_best(points, [values[row] for row in rows.tolist()])
        is_admissible = (points <= self._limits).all(axis=1)
        if self.is_full:
            is_admissible &= points @ self._weights <= self.entry_threshold
        has_new_entry = self._insert_rows(batch, values, rows[is_admissible], points[is_admissible])
        return has_improved or (has_new_entry and had_room)

    def restore_solutions(self, batch: Batch, values: Sequence[Value], costs: Floats) -> None:
        """Keep every saved solution, even those that were saved when only the first criterion was ranked."""
        points = self._compute_points(batch, costs)
        self._update_best(points, values)
        self._insert_rows(batch, values, np.arange(len(batch)), points)

    def _stack_points(self) -> Floats:
        return np.array(list(self._points.values()))

    def _compute_points(self, batch: Batch, costs: Floats) -> Floats:
        return np.column_stack([costs, self.problem.compute_tie_breakers(batch)])

    def _get_margins(self, point: Floats) -> Floats:
        return np.array([self.tolerance.get_max_margin(criterion) for criterion in point.tolist()])

    def _is_tied(self, points: Floats) -> Array:
        is_tied: Array = (points <= self._best_point + self._get_margins(self._best_point)).all(axis=1)
        return is_tied

    def _update_best(self, points: Floats, values: Sequence[Value]) -> bool:
        """Return whether one of `points` beats the best. If so, remove the entries that are no longer admissible."""
        candidates = np.vstack([self._best_point, points])
        rows = np.arange(len(candidates))
        for column in candidates.T:
            minimum = column[rows].min()
            rows = rows[column[rows] <= minimum + self.tolerance.get_max_margin(minimum)]
        if rows[0] == 0:
            return False
        self.min_cost = to_exact_number(values[int(rows[0]) - 1])
        self._best_point = candidates[rows[0]]
        margins = self._get_margins(self._best_point)
        self._limits = self._best_point + margins
        if self.within and len(nonzero := np.flatnonzero(abs(self._best_point) > margins)):
            self._limits[nonzero[0]] += self.within * abs(self._best_point[nonzero[0]]) * (1 + 2 * ULP)
            self._limits[nonzero[0] + 1 :] = math.inf
        if self.entries:
            is_admissible = (self._stack_points() <= self._limits).all(axis=1).tolist()
            self._remove_entries(
                [key for key, admissible in zip(self._points, is_admissible, strict=True) if not admissible]
            )
        return True

    def _insert_rows(self, batch: Batch, values: Sequence[Value], rows: Ints, points: Floats) -> bool:
        """Store `batch[rows]`, whose criteria are `points`. Return whether any of them is new."""
        if not len(rows):
            return False
        size_before = len(self)
        solutions = self.problem.space.decode_solutions(batch[rows])
        keys = self.problem.compute_equivalence_keys(batch[rows])
        for key, solution, row, point in zip(keys, solutions, rows, points, strict=True):
            if key not in self.entries:
                self._store_entry(key, solution, to_exact_number(values[row]))
                self._points[key] = tuple(point.tolist())
        has_new_entry = len(self) > size_before
        if (excess := len(self) - self.capacity) > 0:  # of equal points, the newest go first
            self._remove_entries(heapq.nlargest(excess, reversed(self._points), key=self._points.__getitem__))
        return has_new_entry

    def _remove_entries(self, keys: list[Hashable]) -> None:
        for key in keys:
            del self.entries[key], self._points[key]
