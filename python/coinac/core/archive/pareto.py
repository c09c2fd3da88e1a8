"""The archive for several objectives: the Pareto front."""

import math
import operator
from collections.abc import Hashable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
lazy import moocore

from coinac.core.archive.base import Archive, ArchiveEntry
from coinac.core.problem import Problem
from coinac.core.selection import compute_crowding_distances
from coinac.core.types import Batch, Value
from coinac.core.values import get_objective_signs, to_exact_number
from coinac.runtime.types import Array, Floats
from coinac.runtime.validation import MAX_EXACT_INTEGER


class ParetoArchive(Archive):
    """Keeps every solution that no other dominates, including those that share a point.

    When it is full, solutions that repeat a point are removed first, and then the most crowded.

    Attributes:
        points: The costs of the entries, in their order.
    """

    def __init__(self, problem: Problem, max_solutions: int | None) -> None:
        super().__init__(problem, max_solutions)
        self.points = np.empty((0, problem.objective_count))
        self._signs = get_objective_signs(problem.maximize)

    @property
    def best_values(self) -> Value:
        if not self.entries:
            return (math.nan,) * self.problem.objective_count
        return tuple((self._signs * np.ascontiguousarray(self.points.T).min(axis=1)).tolist())

    def get_ranked_entries(self) -> list[ArchiveEntry]:
        signs = self._signs.tolist()
        return sorted(self.entries.values(), key=lambda entry: list(map(operator.mul, signs, entry.value, strict=True)))

    def add_solutions(self, batch: Batch, values: Sequence[Value], costs: Floats) -> bool:
        feasible_rows = np.flatnonzero(np.isfinite(costs[:, 0]))
        if not len(feasible_rows):
            return False
        old_count = len(self)
        had_room = not self.is_full
        # These three have a row for each entry, and then one for each feasible solution.
        points = np.vstack([self.points, costs[feasible_rows]])
        comparable_points = self._make_comparable(points, [values[row] for row in feasible_rows.tolist()])
        is_kept = moocore.is_nondominated(comparable_points, keep_weakly=True)
        candidate_indices = old_count + np.flatnonzero(is_kept[old_count:])
        if not len(candidate_indices):
            return False

        rows = feasible_rows[candidate_indices - old_count]
        solutions = self.problem.space.decode_solutions(batch[rows])
        keys = self.problem.compute_equivalence_keys(batch[rows])
        if self.problem.key is not None:
            keys = self._extend_keys(keys, comparable_points, candidate_indices, points[candidate_indices])
        candidate_values = [to_exact_number(values[row]) for row in rows.tolist()]
        if rejected := self._resolve_repeats(keys, candidate_values):
            costs = costs.copy()
            costs[rows[rejected]] = np.inf  # otherwise they would displace entries without being stored
        if rejected or len(self) < old_count:
            return self.add_solutions(batch, values, costs)

        for index, key, solution, value in zip(candidate_indices, keys, solutions, candidate_values, strict=True):
            if key in self.entries:
                is_kept[index] = False
            else:
                self._store_entry(key, solution, value)
        if len(self) == old_count:
            return False
        has_improved = not is_kept[:old_count].all()
        self._remove_entries(is_kept, old_count, comparable_points)
        self.points = points[is_kept]
        return has_improved or had_room

    def _make_comparable(self, points: Floats, new_values: list[Value]) -> Array:
        """Return `points`, or their ranks, in a form that compares exactly as their values do, with the tolerance."""
        has_fractions = any(type(part) is Fraction for part in to_exact_number(new_values[0]))
        if has_fractions or abs(points).max() >= MAX_EXACT_INTEGER:  # doubles would merge some
            values = [entry.value for entry in self.entries.values()] + list(map(to_exact_number, new_values))
            columns = (np.array(values, dtype=object) * self._signs.astype(object)).T
            exact_ranks = np.column_stack([np.unique(column, return_inverse=True)[1] for column in columns])
            is_float_column = [type(part) is float for part in values[0]]
            return np.where(is_float_column, self.tolerance.compute_ranks(points), exact_ranks)
        return points if (points == np.floor(points)).all() else self.tolerance.compute_ranks(points)

    def _extend_keys(
        self, keys: Sequence[Hashable], comparable_points: Array, indices: Array, costs: Floats
    ) -> list[Hashable]:
        """Pair each equivalence key with its point, since one key is kept once for each point that it can reach."""
        entry_keys: list[Any] = list(self.entries)
        entry_points = comparable_points[: len(entry_keys)]
        known_keys = {(key[0], point.tobytes()): key for key, point in zip(entry_keys, entry_points, strict=True)}
        return [
            known_keys.setdefault((key, point.tobytes()), (key, cost.tobytes()))
            for key, point, cost in zip(keys, comparable_points[indices], costs, strict=True)
        ]

    def _resolve_repeats(self, keys: Sequence[Hashable], values: list[Value]) -> list[int]:
        """Handle solutions that come again with other values, as under noise.

        If the new value dominates, the old entry is removed. Returns the indices of the other repeats.
        """
        rejected = []
        first_values: dict[Hashable, Value] = {}
        for index, (key, value) in enumerate(zip(keys, values, strict=True)):
            entry = self.entries.get(key)
            if first_values.setdefault(key, value if entry is None else entry.value) == value:
                continue
            if entry is not None and all(self._signs * np.subtract(value, entry.value, dtype=object) <= 0):
                self.points = np.delete(self.points, list(self.entries).index(key), axis=0)
                del self.entries[key]
                first_values[key] = value
            else:
                rejected.append(index)
        return rejected

    def _remove_entries(self, is_kept: Array, old_count: int, points: Array) -> None:
        """Remove the dominated entries, and those that do not fit, which are also cleared in `is_kept`."""
        keys = list(self.entries)
        entry_indices = np.concatenate([np.arange(old_count), old_count + np.flatnonzero(is_kept[old_count:])])
        kept_indices = np.flatnonzero(is_kept)
        if len(kept_indices) > self.capacity:
            distinct = np.unique(points[kept_indices], axis=0, return_index=True)[1]
            crowding = np.full(len(kept_indices), -1.0)
            front_ranks = np.zeros(len(distinct), dtype=np.int64)
            crowding[distinct] = compute_crowding_distances(points[kept_indices[distinct]], front_ranks)
            is_kept[kept_indices[np.argsort(-crowding, kind="stable")[self.capacity :]]] = False
        for index in np.flatnonzero(~is_kept[entry_indices]).tolist():
            del self.entries[keys[index]]
