"""Values that have been computed already, for `cache=True`."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

from coinac.core.batch import take_rows
from coinac.core.types import Batch, Recorder, Value

MAX_BYTES = 128 * 2**20
ENTRY_OVERHEAD_BYTES = 150  # for the dictionary's slot and the two objects

# Has the values of a batch computed, now or later, and given to the recorder under these row numbers.
type BatchEvaluation = Callable[[Batch, Sequence[int], Recorder], None]


class ValueCache:
    """Two dictionaries: when the recent one is full, it replaces the old one. Entries that are used again survive."""

    def __init__(self) -> None:
        self.clear()

    def __reduce__(self) -> tuple[Any, ...]:
        return ValueCache, ()  # not worth sending to another process

    def __len__(self) -> int:
        return len(self._recent_values) + len(self._old_values)

    def clear(self) -> None:
        self._recent_values: dict[Hashable, Value] = {}
        self._old_values: dict[Hashable, Value] = {}
        self._recent_bytes = 0

    def evaluate_rows(
        self, batch: Batch, keys: Sequence[Hashable], rows: Sequence[int], record: Recorder, evaluate: BatchEvaluation
    ) -> None:
        """Record the cached values at once, and pass each other distinct solution to `evaluate` once."""
        values = self._promote_entries(keys)
        indices_by_missing_key: dict[Hashable, list[int]] = {}
        for index, key in enumerate(keys):
            if key not in values:
                indices_by_missing_key.setdefault(key, []).append(index)
        if not indices_by_missing_key:
            record(rows, [values[key] for key in keys])
            return

        def record_cached(indices: list[int]) -> None:
            record([rows[index] for index in indices], [values[keys[index]] for index in indices])

        def store_values(indices: Sequence[int], new_values: list[Value]) -> None:
            values.update(zip(map(keys.__getitem__, indices), new_values, strict=True))
            record_cached([duplicate for index in indices for duplicate in indices_by_missing_key[keys[index]]])

        record_cached([index for index, key in enumerate(keys) if key in values])
        first_indices = [indices[0] for indices in indices_by_missing_key.values()]
        evaluate(take_rows(batch, first_indices), first_indices, store_values)

    def _promote_entries(self, keys: Sequence[Hashable]) -> dict[Hashable, Value]:
        """Return the recent dictionary, with any of `keys` that the old one has, and count the others' size."""
        if self._recent_bytes > MAX_BYTES // 2:
            self._old_values = self._recent_values
            self._recent_values = {}
            self._recent_bytes = 0
        recent = self._recent_values
        new_keys = [key for key in keys if key not in recent]
        self._recent_bytes += ENTRY_OVERHEAD_BYTES * len(new_keys)
        self._recent_bytes += sum(len(key) for key in new_keys if isinstance(key, bytes))
        if self._old_values:
            recent.update((key, self._old_values[key]) for key in new_keys if key in self._old_values)
        return recent
