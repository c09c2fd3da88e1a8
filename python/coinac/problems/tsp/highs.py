"""Linear and integer programmes, solved by HiGHS subject to the run's deadline and to Ctrl-C."""

import math
import time
from typing import Any

import highspy
import numpy as np

from coinac.runtime.cancellation import DeadlineExceededError
from coinac.runtime.thread_pool import MAX_BLOCKING_SECONDS, ThreadPool
from coinac.runtime.types import Array, Floats

Status = highspy.HighsModelStatus


class Programme:
    """A minimisation whose variables are at most 1 and whose constraint coefficients are 0 or 1."""

    def __init__(self, thread_pool: ThreadPool, **options: float | str | bool) -> None:
        self._thread_pool = thread_pool
        self.highs: Any = highspy.Highs()  # type: ignore[no-untyped-call]
        for name, value in {"output_flag": False, "threads": 1, **options}.items():
            if self.highs.setOptionValue(name, value) != highspy.HighsStatus.kOk:
                raise RuntimeError(f"this version of HiGHS rejects the option {name}={value!r}")
        cancellation_flag = thread_pool.cancellation.flag

        def interrupt_if_cancelled(event: Any) -> None:
            event.interrupt(bool(cancellation_flag[0]))

        self.highs.cbSimplexInterrupt.subscribe(interrupt_if_cancelled)
        self.highs.cbIpmInterrupt.subscribe(interrupt_if_cancelled)
        self.highs.cbMipInterrupt.subscribe(interrupt_if_cancelled)

    def add_columns(self, costs: Floats, lower_bounds: Array, row_masks: Array) -> None:
        """Add variables. Variable i has a coefficient of 1 in the rows where `row_masks[i]` is set."""
        if not np.isfinite(costs).all():  # HiGHS would loop for ever, ignoring its time limit and its interrupts
            raise FloatingPointError(f"costs must be finite, got {costs[~np.isfinite(costs)][0]}")
        upper_bounds = np.ones(len(costs))
        self.highs.addCols(len(costs), costs, lower_bounds.astype(float), upper_bounds, *_compress_rows(row_masks))

    def add_rows(self, column_masks: Array, lower: float | Floats, upper: float | Floats = math.inf) -> None:
        """Bound the sum of the variables in each row of `column_masks` by `lower` and `upper`."""
        row_count = len(column_masks)
        lower_bounds = np.full(row_count, lower, dtype=float)
        upper_bounds = np.full(row_count, upper, dtype=float)
        self.highs.addRows(row_count, lower_bounds, upper_bounds, *_compress_rows(column_masks))

    def add_degree_rows(self, vertex_count: int, tails: Array, heads: Array) -> None:
        """Require a degree of 2 at every vertex. Variable i is the edge between `tails[i]` and `heads[i]`."""
        vertices = np.append(tails, heads)
        order = vertices.argsort(kind="stable")
        starts = vertices[order].searchsorted(np.arange(vertex_count))
        columns = order % max(1, len(tails))
        degrees = np.full(vertex_count, 2.0)
        self.highs.addRows(vertex_count, degrees, degrees, len(columns), starts, columns, np.ones(len(columns)))

    def require_integers(self) -> None:
        """Make all existing variables integer."""
        count = self.highs.getNumCol()
        self.highs.changeColsIntegrality(count, np.arange(count), np.full(count, highspy.HighsVarType.kInteger))

    def solve(self) -> Any:
        """Run the solver on a worker thread, and return its status.

        HiGHS keeps a scheduler for each calling thread, and then rejects any other value of `threads` there. So it
        must never run on the caller's thread, where the user may solve models too.

        Raises:
            DeadlineExceededError: If the deadline passes.
        """
        cancellation = self._thread_pool.cancellation
        cancellation.poll()
        remaining_seconds = max(cancellation.deadline - time.perf_counter(), 0)
        self.highs.setOptionValue("time_limit", self.highs.getRunTime() + remaining_seconds)
        self._thread_pool.run_chunks(lambda *_: self.highs.run(), 1, MAX_BLOCKING_SECONDS)
        status = self.highs.getModelStatus()
        if status == Status.kTimeLimit:
            raise DeadlineExceededError
        return status


def _compress_rows(mask: Array) -> tuple[int, Array, Array, Floats]:
    """Return `mask` in HiGHS's sparse format: the entry count, the row starts, the column indices and the values."""
    rows, columns = np.nonzero(mask)
    return len(columns), rows.searchsorted(np.arange(len(mask))), columns, np.ones(len(columns))
