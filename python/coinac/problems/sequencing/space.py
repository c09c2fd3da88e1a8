"""The search space of schedules: orders of the jobs and of the separators that end a line."""

from typing import Any

import numpy as np

from coinac._kernels import orders as kernel
from coinac.problems.sequencing.encoding import canonicalise_schedules, resolve_deadlocks
from coinac.problems.sequencing.jobs import Jobs
from coinac.problems.sequencing.objective import LATENESS
from coinac.runtime.types import Array, Ints
from coinac.spaces.permutation import PermutationSpace


class ScheduleSpace(PermutationSpace):
    distance_unit = "changeovers"

    def __init__(self, jobs: Jobs, job_names: tuple[str, ...] | None) -> None:
        names = job_names and (*job_names, *["|"] * (jobs.line_count - 1))
        # On several lines, a predecessor may come later in the order.
        precedence = jobs.precedence if jobs.line_count == 1 else None
        super().__init__(jobs.count + jobs.line_count - 1, precedence=precedence, names=names)
        self._jobs = jobs

    def validate_batch(self, solutions: Any) -> Ints:
        """A schedule that violates the precedence is valid but infeasible, like one that is late."""
        return self.validate_permutations(solutions)

    def repair_solutions(self, batch: Ints) -> Ints:
        jobs = self._jobs
        if jobs.line_count == 1 or not jobs.precedence:
            return super().repair_solutions(batch)
        is_deadlocked = jobs.compute_totals(batch)[:, LATENESS] == np.inf
        if is_deadlocked.any():
            batch = batch.copy()
            batch[is_deadlocked] = resolve_deadlocks(batch[is_deadlocked], jobs.count, jobs.precedence)
        return batch

    def decode_solutions(self, batch: Any) -> Ints:
        return canonicalise_schedules(batch, self._jobs.count) if self._jobs.line_count > 1 else np.array(batch)

    def hash_solutions(self, batch: Any) -> list[int]:
        return kernel.hash_orders(np.where(batch < self._jobs.count, batch, self.n), False, False)

    def compute_distances(self, batch: Any, other: Ints) -> Array:
        """Count the jobs that follow another job than they do in `other`, or that begin a line in only one of them."""
        job_count = self._jobs.count
        orders = np.minimum(np.vstack([other, batch]), job_count)
        shifted_orders = np.pad(orders[:, :-1], ((0, 0), (1, 0)), constant_values=job_count)
        previous = np.empty((len(orders), job_count + 1), dtype=np.int64)
        np.put_along_axis(previous, orders, shifted_orders, axis=1)
        counts: Array = (previous[1:, :job_count] != previous[0, :job_count]).sum(axis=1)
        return counts
