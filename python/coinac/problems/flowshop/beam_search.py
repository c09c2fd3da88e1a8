"""Iterative beam search for flow shops: beams of growing width, alternating with local search."""

import math

import numpy as np

from coinac._kernels.beam_search import BeamSearch
from coinac.core.archive.best import BestArchive
from coinac.core.batch import EvaluatedBatch
from coinac.core.problem import Problem
from coinac.core.strategy import State
from coinac.permutations.components import ParentGenerator
from coinac.runtime.cancellation import DeadlineExceededError
from coinac.runtime.thread_pool import ThreadPool
from coinac.runtime.types import Floats, Ints

MIN_JOBS = {"flow_time": 30, "makespan": 100}  # with fewer, local search alone does as well
WIDTH_GROWTH = {"flow_time": 3, "makespan": 2}
INITIAL_WIDTH = 8
INITIAL_TARGET_GAP = 0.006
MAX_CELLS = 3e10  # (job, machine) updates in one beam, which take about ten seconds
MAX_BYTES = 2**28  # of one beam
NODE_BYTES_PER_JOB = 10
NODE_BYTES_PER_MACHINE = 40
SECONDS_PER_CELL = 4e-10


class IterativeBeamSearch(ParentGenerator):
    """A beam that beats the best schedule is followed by another. After one that does not, local search runs.

    Attributes:
        width: Of the next beam.
        evaluations_until_due: How many evaluations local search gets before the next beam.
        target_gap: A beam for makespan aims this fraction below the best. That guides it more than its bounds do.
    """

    state_key = "seeding"

    def __init__(
        self,
        problem: Problem,
        times: Floats,
        criterion: str,
        evaluations_per_task: int,
        archive: BestArchive,
        thread_pool: ThreadPool,
    ) -> None:
        """`criterion` is "makespan" or "flow_time". `evaluations_per_task` is that of the local search."""
        job_count, machine_count = times.shape
        self.problem = problem
        self.archive = archive
        self.thread_pool = thread_pool
        self.width = INITIAL_WIDTH
        self.evaluations_until_due = 0
        self.target_gap = INITIAL_TARGET_GAP
        self._criterion = criterion
        self._by_makespan = criterion == "makespan"
        self._evaluations_per_task = evaluations_per_task
        self._time_unit = 2.0 ** math.frexp(times.max())[1]  # scales any times into the range of float32
        self._scaled_times = (times / self._time_unit).astype(np.float32)
        self._shortest_first_order = times.sum(axis=1).argsort(kind="stable")
        self._evaluations_per_width = job_count if self._by_makespan else job_count // 2  # makespan tries both ends
        self._max_width = 0.0
        if job_count >= MIN_JOBS[criterion]:
            node_bytes = NODE_BYTES_PER_JOB * job_count + NODE_BYTES_PER_MACHINE * machine_count
            self._max_width = min(MAX_CELLS / (self._evaluations_per_width * times.size), MAX_BYTES / node_bytes)
        self._previous_best_cost = math.inf  # before the latest beam

    @property
    def is_due(self) -> bool:
        return self.evaluations_until_due <= 0 and 0 < self.width <= self._max_width

    def get_state(self) -> State:
        return {"width": self.width, "wait": self.evaluations_until_due, "stride": self.target_gap}

    def set_state(self, state: State) -> None:
        self.width = state["width"]
        self.evaluations_until_due = state["wait"]
        self.target_gap = state["stride"]

    def run_generation(self, seed: int, max_evaluations: float) -> EvaluatedBatch:
        self._previous_best_cost = float(self.archive.min_cost)
        width = int(min(self.width, max_evaluations // self._evaluations_per_width))
        is_truncated = width < self.width
        order = np.arange(self.problem.n)
        is_cancelled = False
        if width:
            order = self._shortest_first_order.copy()  # completes the schedule if the beam is cancelled
            is_cancelled = not self._run_beam(order, width)
        if is_cancelled:
            evaluations = 1
        elif is_truncated:
            evaluations = int(max_evaluations)
        else:
            evaluations = width * self._evaluations_per_width
        values = self.problem.compute_values(order[None], ThreadPool(1))
        generation = EvaluatedBatch.from_values(order[None], values, evaluations)
        generation.is_truncated = is_truncated
        generation.is_cancelled = is_cancelled
        return generation

    def observe_generation(self, best_cost: float, best_parent_cost: float) -> bool:
        if self._by_makespan and best_cost < self._previous_best_cost * (1 - self.target_gap / 2):
            return True  # it came near its target, so the same width is tried with a lower one
        has_improved = best_cost < self._previous_best_cost
        self.evaluations_until_due = 0 if has_improved else self.width * self._evaluations_per_width // 2
        self.width *= WIDTH_GROWTH[self._criterion]
        self.target_gap /= 2
        return True

    def observe_local_search(self, task_count: int) -> None:
        self.evaluations_until_due -= task_count * self._evaluations_per_task

    def _run_beam(self, order: Ints, width: int) -> bool:
        """Overwrite `order` with the beam's best schedule. Return False if the deadline cancelled the beam."""
        target = self._previous_best_cost * (1 - self.target_gap) / self._time_unit
        beam = BeamSearch(self._scaled_times, self._by_makespan, width, target)
        cancellation_flag = self.thread_pool.cancellation.flag
        estimated_seconds = width * self._evaluations_per_width * self._scaled_times.size * SECONDS_PER_CELL
        try:
            self.thread_pool.run_chunks(lambda *_: beam.find_schedule(order, cancellation_flag), 1, estimated_seconds)
        except DeadlineExceededError:
            return False
        return True
