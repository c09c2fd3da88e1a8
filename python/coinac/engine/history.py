"""A few scalars for each generation, thinned evenly as a run grows."""

from typing import Any

import numpy as np

from coinac.runtime.types import Array, Floats

MAX_ROWS = 10_000

type HistoryRow = tuple[int, int, Any, Any, int]  # the generation, evaluations, best value, mean value, archive size


class History:
    """Keeps generations 1, 1 + stride, 1 + 2·stride and so on, and the latest."""

    def __init__(self, objective_count: int) -> None:
        shape = () if objective_count == 1 else (objective_count,)
        self._dtype = np.dtype(
            [
                ("generation", np.int64),
                ("evaluations", np.int64),
                ("best", np.float64, shape),
                ("mean", np.float64, shape),
                ("solutions", np.int64),
            ]
        )
        self._rows: list[HistoryRow] = []
        self._latest_row: HistoryRow | None = None
        self._stride = 1

    def record_row(self, row: HistoryRow) -> None:
        self._latest_row = row
        if (row[0] - 1) % self._stride == 0:
            self._rows.append(row)
            if len(self._rows) >= MAX_ROWS - 1:  # leaves room for the latest, and for an unfinished one
                self._rows = self._rows[::2]
                self._stride *= 2

    def record_skipped(self, means: Floats, generation_size: int) -> None:
        """Record consecutive generations that changed nothing in the archive."""
        assert self._latest_row is not None
        generation, evaluations, best, _, archive_size = self._latest_row
        count = 0
        while count < len(means):
            distance_to_kept_row = 1 + -(generation + count) % self._stride
            count = min(len(means), count + distance_to_kept_row)
            self.record_row(
                (generation + count, evaluations + count * generation_size, best, means[count - 1], archive_size)
            )

    def to_array(self, *extra_rows: HistoryRow) -> Array:
        rows = list(self._rows)
        if self._latest_row is not None and self._latest_row is not rows[-1]:
            rows.append(self._latest_row)
        return np.array([*rows, *extra_rows], dtype=self._dtype)

    def restore_rows(self, array: Array) -> None:
        rows = array.tolist()
        self._stride = rows[1][0] - rows[0][0] if len(rows) > 1 else 1
        for row in rows:
            self.record_row(row)
