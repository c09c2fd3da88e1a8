"""The candidate lists and time scales that the local searches for all weightings of one problem have in common."""

from functools import cached_property

import numpy as np

from coinac._kernels.schedule_candidates import find_candidates
from coinac.problems.sequencing.jobs import Jobs
from coinac.runtime.thread_pool import ThreadPool
from coinac.runtime.types import Array, Floats

MAX_CANDIDATES = 24
MAX_SAMPLED_ROWS = 100  # of the set-up matrix, for the typical set-up
MAX_SETUP_TO_MEDIAN = 4  # longer set-ups are clipped for the typical set-up
CHOSEN_SETUP_FRACTION = 0.25  # of a typical set-up: about what a good schedule spends between two jobs
TARGET_TIME_RANGE = 2  # in typical set-ups: the distance between the most and the least urgent job
FULL_RANGE_ITEM_COUNT = 1000  # with fewer items, that range shrinks in proportion
SECONDS_PER_PAIR = 5e-9


class CandidateLists:
    """The likeliest successors of each item.

    Attributes:
        successors: A row for each job and for the separator, or None until `build` has run. It has no columns if
            there are no set-ups.
        typical_setup: A robust mean of the nonzero set-ups that are allowed.
        typical_interval: The usual time between consecutive starts on a line.
    """

    def __init__(self, jobs: Jobs) -> None:
        self.jobs = jobs
        self.successors: Array | None = None
        sampled_rows = jobs.setups[:: 1 + jobs.count // MAX_SAMPLED_ROWS]
        setups = sampled_rows[(sampled_rows > 0) & (sampled_rows < jobs.forbidden_setup)]
        self.typical_setup = 0.0
        if setups.size:
            self.typical_setup = float(np.minimum(setups, MAX_SETUP_TO_MEDIAN * np.median(setups)).mean())
        mean_duration = jobs.table[:-1]["duration"].mean()
        self.typical_interval = float(mean_duration + CHOSEN_SETUP_FRACTION * self.typical_setup) or 1.0

    @cached_property
    def due_starts(self) -> Floats:
        """The latest start at which each job and its successors are neither late nor tardy, or inf if there is none."""
        table = self.jobs.table[:-1]
        window_ends: Floats = table["latest"]
        due_times: Floats = table["due"]
        durations: Floats = table["duration"]
        latest = np.minimum(window_ends, due_times - durations)
        return np.maximum(self.jobs.propagate_latest(latest), self.jobs.earliest_starts)

    def build(self, thread_pool: ThreadPool) -> None:
        """Compute `successors`, unless that has been done."""
        if self.successors is not None:
            return
        jobs = self.jobs
        item_count = jobs.count + 1
        candidate_count = min(MAX_CANDIDATES, jobs.count) if jobs.has_setups else 0
        successors = np.empty((item_count, candidate_count), dtype=np.int32)
        target_times = self._compute_target_times()
        excluded = self._compute_exclusions()

        def find_rows(start: int, stop: int) -> None:
            find_candidates(jobs.table, jobs.setups, target_times, excluded, start, successors[start:stop])

        if candidate_count:
            thread_pool.run_chunks(find_rows, item_count, item_count**2 * SECONDS_PER_PAIR)
        self.successors = successors

    def _compute_target_times(self) -> Floats:
        """Scale each item's rank by `due_starts`: among many jobs, those far apart in time are poor candidates."""
        item_count = self.jobs.count + 1
        ranks = np.append(np.sort(self.due_starts).searchsorted(self.due_starts), 0)
        size_factor = min(1, item_count / FULL_RANGE_ITEM_COUNT)
        target_times: Floats = ranks / item_count * self.typical_setup * TARGET_TIME_RANGE * size_factor
        return target_times

    def _compute_exclusions(self) -> Array:
        """Return a mask of the pairs (a, b) in which the precedence constraints keep b from directly following a."""
        jobs = self.jobs
        if not jobs.precedence:
            return np.zeros((0, 0), dtype=np.uint8)
        closure = np.pad(jobs.precedence.closure[: jobs.count, : jobs.count], (0, 1))
        excluded = np.ascontiguousarray(closure.T).view(np.uint8)
        if jobs.line_count == 1:  # a pair is also excluded if another job must come between the two
            predecessors, successors = jobs.precedence.reduction.T
            excluded |= closure
            excluded[predecessors, successors] = 0
            excluded[-1, successors] = 1
            excluded[predecessors, -1] = 1
        return excluded
