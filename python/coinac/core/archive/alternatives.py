"""The best solution and a few more, near it in value and as far as possible from it and from each other."""

import copy
from collections.abc import Hashable, Sequence

import numpy as np

from coinac.core.archive.base import ArchiveEntry
from coinac.core.archive.best import BestArchive
from coinac.core.types import Batch, Value
from coinac.core.values import convert_to_costs, get_objective_signs, to_exact_number
from coinac.runtime.types import Array, Floats

MAX_ALTERNATIVES = 100


class Alternatives:
    """Up to `count` entries. The first is a best one of `archive`; the others are admissible, but need not be in it."""

    def __init__(self, archive: BestArchive, count: int, entries: Sequence[ArchiveEntry] = ()) -> None:
        self.archive = archive
        self.count = count
        self.entries = list(entries)
        self._problem = archive.problem
        self._space = archive.problem.space
        self._sign: int = get_objective_signs(archive.problem.maximize)

    def get_ranked_entries(self) -> list[ArchiveEntry]:
        return [*self.entries[:1], *sorted(self.entries[1:], key=lambda entry: self._sign * entry.value)]

    def compute_mutual_distances(self) -> Floats:
        """Return the distances between the entries, with inf from each to itself."""
        distances = self._compute_distances(self._stack_solutions(self.entries))
        np.fill_diagonal(distances, np.inf)
        return distances

    def add_solutions(self, batch: Batch, values: Sequence[Value], costs: Floats) -> None:
        """Let each admissible solution replace an entry, if it is further from the rest. Update the archive first."""
        if not self.archive:
            return
        self._update_best()
        rows = self.archive.find_admissible_rows(batch, values, costs)
        if not rows or self.count == 1:
            return
        candidates = batch[rows]
        distances = self._compute_distances(candidates)
        keys = self._problem.compute_equivalence_keys(candidates)
        while (replacement := self._choose_replacement(distances, costs[rows], keys)) is not None:
            index, slot = replacement
            solution = copy.copy(self._space.decode_solutions(candidates[[index]])[0])
            self.entries[slot : slot + 1] = [ArchiveEntry(solution, to_exact_number(values[rows[index]]))]
            column = self._space.compute_distances(candidates, solution)
            distances = np.column_stack([distances[:, :slot], column, distances[:, slot + 1 :]])

    def add_archived_solutions(self) -> None:
        """Offer all that the archive holds again, since earlier choices were made among fewer solutions."""
        if entries := self.archive.get_ranked_entries():
            values = [entry.value for entry in entries]
            costs = convert_to_costs(values, self._problem.maximize)
            self.add_solutions(self._stack_solutions(entries), values, costs)

    def _stack_solutions(self, entries: list[ArchiveEntry]) -> Batch:
        return self._space.validate_batch([entry.solution for entry in entries])

    def _compute_distances(self, batch: Batch) -> Floats:
        """Return a row for each solution of `batch`, and a column for each entry."""
        columns = [self._space.compute_distances(batch, entry.solution) for entry in self.entries]
        return np.array(columns, dtype=float).T

    def _update_best(self) -> None:
        """Put a best solution first, and remove the entries that are no longer admissible."""
        if self.entries and self.archive.is_best(self.entries[0]):
            return
        best = next(filter(self.archive.is_best, self.archive.get_ranked_entries()))
        candidates = [best, *self.entries]
        batch = self._stack_solutions(candidates)
        values = [entry.value for entry in candidates]
        rows = self.archive.find_admissible_rows(batch, values, convert_to_costs(values, self._problem.maximize))
        keys = self._problem.compute_equivalence_keys(batch)
        self.entries = [best, *(candidates[row] for row in rows if keys[row] != keys[0])]
        if len(self.entries) > self.count:
            del self.entries[1 + int(self.compute_mutual_distances()[1:].min(axis=1).argmin())]

    def _choose_replacement(self, distances: Floats, costs: Floats, keys: Sequence[Hashable]) -> tuple[int, int] | None:
        """Return the index of a candidate and the slot for it, if that spreads the entries further."""
        entry_keys = set(self._problem.compute_equivalence_keys(self._stack_solutions(self.entries)))
        is_known = np.array([key in entry_keys for key in keys])
        if is_known.all():
            return None
        if len(self.entries) < self.count:
            return _find_most_isolated(distances, costs, is_known), len(self.entries)
        mutual_distances = self.compute_mutual_distances()
        for slot in (1 + mutual_distances[1:].min(axis=1).argsort(kind="stable")).tolist():
            # Row 0 is the slot's current entry, which the candidates compete with.
            slot_distances = np.delete(np.vstack([mutual_distances[slot], distances]), slot, axis=1)
            slot_costs = np.append(float(self._sign * self.entries[slot].value), costs)
            if row := _find_most_isolated(slot_distances, slot_costs, np.append(False, is_known)):
                return row - 1, slot
        return None


def _find_most_isolated(distances: Floats, costs: Floats, is_excluded: Array) -> int:
    """Return the row whose nearest entry is furthest, then its second nearest and so on, and then the cheapest."""
    negated_distances = -np.sort(distances, axis=1)[:, ::-1].T
    return int(np.lexsort((costs, *negated_distances, is_excluded))[0])
