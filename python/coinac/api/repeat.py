"""The same run over many seeds, and its summary."""

import math
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any
lazy import multiprocessing
lazy from concurrent.futures import Executor, Future, ThreadPoolExecutor

import numpy as np

from coinac.api.solve import solve
from coinac.core.algorithm import Algorithm
from coinac.core.problem import Problem
from coinac.core.result import Result, format_summary
from coinac.core.values import format_value
from coinac.engine.callbacks import create_progress_bar
from coinac.evaluation.executors import check_sendable
from coinac.runtime.thread_pool import ThreadPool
from coinac.runtime.types import Floats
from coinac.runtime.validation import validate_integer
lazy from coinac.runtime.process_pool import borrow_process_pool

MAX_CURVE_POINTS = 10_000


@dataclass(frozen=True, repr=False)
class Runs[Solution = Any]:
    """The results of `repeat`, in the order of their seeds. It prints as a short summary."""

    results: Sequence[Result[Solution]]

    def __len__(self) -> int:
        return len(self.results)

    def __iter__(self) -> Iterator[Result[Solution]]:
        return iter(self.results)

    def __getitem__(self, index: int) -> Result[Solution]:
        return self.results[index]

    def __repr__(self) -> str:
        lines = {"Runs": f"{len(self)}"}
        if self.successes:
            lines["Successes"] = f"{len(self.successes)} ({self.success_rate:.0%})"
        if self.results and self[0].values.ndim == 1:
            values = [result.value for result in self]
            mean, low, high = map(format_value, (self.mean("value"), min(values), max(values)))
            lines["Mean value"] = f"{mean}, from {low} to {high}"
        lines["Mean effort"] = (
            f"{self.mean('generations'):,.1f} generations, {self.mean('evaluations'):,.0f} evaluations, "
            f"{self.mean('seconds'):.3g} s"
        )
        return format_summary(lines)

    @property
    def successes(self) -> Runs[Solution]:
        """The runs that reached the target or the known optimum."""
        return Runs([result for result in self if result.stop_reason in ("optimum", "target")])

    @property
    def success_rate(self) -> float:
        return len(self.successes) / len(self)

    def mean(self, field: str) -> float:
        """Average a field of the results.

        Args:
            field: Such as "value", "generations" or "seconds".

        Returns:
            The mean, or NaN if there are no runs.
        """
        return float(np.mean([getattr(result, field) for result in self])) if self.results else math.nan

    def curves(self, y: str = "best", x: str = "generation") -> tuple[Floats, Floats]:
        """Put a field of the runs' histories on one grid. A run that has ended keeps its last value.

        Args:
            y: "best", "mean" or "solutions".
            x: "generation" or "evaluations".

        Returns:
            The grid of `x`, and an array of `y` with a row for each run.
        """
        grid = np.unique(np.concatenate([result.history[x] for result in self]))
        grid = grid[np.unique(np.linspace(0, len(grid) - 1, MAX_CURVE_POINTS).astype(int))]
        rows = []
        for result in self:
            latest = np.searchsorted(result.history[x], grid, side="right") - 1
            recorded: Floats = result.history[y].astype(float)
            rows.append(np.where(latest >= 0, recorded[latest], np.nan))
        return grid.astype(float), np.array(rows)


def repeat[Solution](
    problem: Problem[Solution],
    algorithm: Algorithm | None = None,
    *,
    seeds: int | Iterable[int] = 30,
    threads: int | None = None,
    executor: Executor | None = None,
    progress: bool = False,
    **options: Any,
) -> Runs[Solution]:
    """Run `solve` once for each seed, in parallel.

    >>> from coinac import EDAAC, OneMax, repeat
    >>> repeat(OneMax(1000), EDAAC(), seeds=3, threads=1).success_rate
    1.0

    Args:
        problem, algorithm, options: As for `solve`.
        seeds: A count, which starts from seed 0, or the seeds themselves.
        threads: How many runs go at once, without an executor. By default that is one for each CPU, but only one if
            there is a user-defined objective or a callback, which may not be thread-safe.
        executor: Takes whole runs.
        progress: Show a bar of runs on stderr.

    Returns:
        The results, in the order of their seeds.

    Raises:
        TypeError: If `options` has `seed` or `checkpoint`.
    """
    seed_list = list(seeds if isinstance(seeds, Iterable) else range(validate_integer("seeds", seeds, 1)))
    if not seed_list:
        raise ValueError("seeds is empty")
    for name in {"seed", "checkpoint"} & set(options):
        raise TypeError(f"repeat() takes no `{name}`: that belongs to a single run")
    has_user_code = problem.objective is not None or "callback" in options
    worker_count = min(ThreadPool(1 if has_user_code and threads is None else threads).thread_count, len(seed_list))
    run = partial(solve, problem, algorithm, threads=1, **options)
    futures: list[Future[Result[Solution]]] = []
    with ExitStack() as cleanup:
        if executor is not None:
            check_sendable(run, executor)
            cleanup.callback(lambda: [future.cancel() for future in futures])
        elif worker_count > 1 and (has_user_code or multiprocessing.current_process().daemon):  # which has no children
            executor = ThreadPoolExecutor(worker_count)
            cleanup.callback(executor.shutdown, cancel_futures=True)
            run = partial(run, callback=_make_cancellable(options.get("callback"), cleanup))
        elif worker_count > 1:  # short generations are mostly Python, so threads would gain little
            executor = cleanup.enter_context(borrow_process_pool(worker_count))
        results: Iterable[Result[Solution]]
        if executor is None:
            results = (run(seed=seed) for seed in seed_list)
        else:
            futures.extend(executor.submit(run, seed=seed) for seed in seed_list)
            results = (future.result() for future in futures)
        if progress:
            results = create_progress_bar(results, repr(problem), len(seed_list), unit="run")
        return Runs(list(results))


def _make_cancellable(callback: Callable[[Any], Any] | None, cleanup: ExitStack) -> Callable[[Any], bool]:
    """Return a callback that also ends its run once `cleanup` has closed, as after Ctrl-C."""
    cancelled = threading.Event()
    cleanup.callback(cancelled.set)
    return lambda search: cancelled.is_set() or bool(callback and callback(search))
