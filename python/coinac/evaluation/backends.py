"""The ways to call a Python function on a batch: in this thread, or on an executor."""

import math
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any
lazy from concurrent.futures import Executor, Future

import numpy as np

from coinac.core.problem import UserFunction
from coinac.core.tolerance import ULP, get_epsilon
from coinac.core.types import Recorder, Value
from coinac.core.values import to_exact_number, validate_value_count
from coinac.runtime.cancellation import POLL_INTERVAL, CancellationToken
from coinac.runtime.cpu_count import count_usable_cpus
from coinac.runtime.thread_pool import wait_until_next_poll

type Task = Future[tuple[list[Value], float, float]]  # values, their machine epsilon, and the seconds that they took

MIN_TASK_SECONDS = 5e-3
MIN_REMOTE_TASK_SECONDS = 0.2  # through a scheduler, such as Dask's
VECTORIZED_TASKS_PER_CPU = 4  # few, since a vectorised function gains from large batches


class Backend(ABC):
    """Calls one function.

    Attributes:
        takes_array: The function takes solutions in `SearchSpace.encode_arguments`' array form.
        epsilon: The machine epsilon of the coarsest dtype that the function has returned.
    """

    takes_array = False
    epsilon = ULP

    @abstractmethod
    def evaluate_rows(self, arguments: Any, rows: Sequence[int], record: Recorder, *, needs_result: bool) -> None:
        """Record the value of each solution under its number in `rows`. An exception loses no computed value.

        Args:
            needs_result: The run has no value yet, so the deadline must wait for one.
        """


class SerialBackend(Backend):
    def __init__(self, function: UserFunction, cancellation: CancellationToken) -> None:
        self.takes_array = function.is_vectorized
        self._function = function
        self._cancellation = cancellation

    def evaluate_rows(self, arguments: Any, rows: Sequence[int], record: Recorder, *, needs_result: bool) -> None:
        if self.takes_array:
            record(rows, self.compute_values(arguments))
            return
        # This loop is the overhead of each evaluation, so it reads only local names.
        function = self._function.function
        convert_value = self._convert_value
        read_clock = time.perf_counter
        solutions = iter(arguments)
        done_count = 0
        while True:
            values: list[Value] = []
            next_poll = min(read_clock() + POLL_INTERVAL, self._cancellation.deadline)
            try:
                for solution in solutions:
                    values.append(convert_value(function(solution)))
                    if read_clock() >= next_poll:
                        break
            finally:
                record(rows[done_count : done_count + len(values)], values)
            done_count += len(values)
            if done_count == len(rows):
                return
            self._cancellation.poll()

    def compute_values(self, arguments: Any) -> list[Value]:
        function = self._function
        if not function.is_vectorized:
            return [self._convert_value(function.function(solution)) for solution in arguments]
        returned = function.function(arguments)
        values = validate_value_count(returned, len(arguments), f"a vectorised {function.name} must return")
        self.epsilon = max(self.epsilon, get_epsilon(returned))
        return values

    def _convert_value(self, value: Any) -> Value:
        """Return the exact number, which also copies an array that the function will use again."""
        value_type = type(value)
        if value_type is float or value_type is int:
            return value
        if value_type is np.float64:
            return float(value)
        if value_type is np.int64:
            return int(value)
        number = to_exact_number(value)
        self.epsilon = max(self.epsilon, get_epsilon(value))
        return number


class ExecutorBackend(Backend):
    def __init__(self, function: UserFunction, executor: Executor, cancellation: CancellationToken) -> None:
        self.takes_array = function.is_vectorized
        self._function = function
        self._executor = executor
        self._cancellation = cancellation
        self._seconds_per_call = 1.0  # until it is measured, assume that the function is costly

    def evaluate_rows(self, arguments: Any, rows: Sequence[int], record: Recorder, *, needs_result: bool) -> None:
        task_size = self._choose_task_size(len(rows))
        rows_by_task: dict[Task, Sequence[int]] = {}

        def record_tasks(tasks: Iterable[Task]) -> None:
            for task in tasks:
                values = self.get_task_values(task)
                record(rows_by_task.pop(task), values)

        try:
            for start in range(0, len(rows), task_size):
                task = self.submit_task(arguments[start : start + task_size])
                rows_by_task[task] = rows[start : start + task_size]
            task_count = len(rows_by_task)
            while rows_by_task:
                oldest = next(iter(rows_by_task))
                record_tasks([oldest] if wait_until_next_poll(oldest) else select_succeeded(rows_by_task))
                if rows_by_task and not (needs_result and len(rows_by_task) == task_count):
                    self._cancellation.poll()
        finally:
            for task in rows_by_task:
                task.cancel()
            record_tasks(select_succeeded(rows_by_task))

    def submit_task(self, arguments: Any) -> Task:
        return self._executor.submit(_run_task, self._function, arguments, os.urandom(8))

    def get_task_values(self, task: Task) -> list[Value]:
        values, epsilon, seconds = task.result()
        self.epsilon = max(self.epsilon, epsilon)
        self._seconds_per_call = max(1e-9, seconds / len(values))
        return values

    def choose_remote_task_size(self, max_size: int) -> int:
        """Return how many solutions repay sending a task through a scheduler, or 1 if the executor has none."""
        if type(self._executor).__module__.startswith(("concurrent.", "loky.")):
            return 1
        return max(1, min(int(MIN_REMOTE_TASK_SECONDS / self._seconds_per_call), max_size))

    def _choose_task_size(self, count: int) -> int:
        """The number of workers is unknown, so tasks are as small as still repays sending them."""
        cpu_count = count_usable_cpus()
        size = max(
            math.ceil(MIN_TASK_SECONDS / self._seconds_per_call), self.choose_remote_task_size(count // cpu_count)
        )
        if self._function.is_vectorized:
            return max(size, math.ceil(count / (VECTORIZED_TASKS_PER_CPU * cpu_count)))
        return size


def select_succeeded(tasks: Iterable[Task]) -> list[Task]:
    return [task for task in tasks if task.done() and not task.cancelled() and not task.exception()]


def _run_task(function: UserFunction, arguments: Any, nonce: bytes) -> tuple[list[Value], float, float]:
    """Run on a worker. `nonce` makes each task unique, since Dask would answer equal ones with a single call."""
    start_time = time.perf_counter()
    backend = SerialBackend(function, CancellationToken())
    values = backend.compute_values(arguments)
    return values, backend.epsilon, time.perf_counter() - start_time
