"""Running `nogil` kernels on Python threads."""

import os
from collections.abc import Callable
from typing import Any
lazy from concurrent.futures import Future, ThreadPoolExecutor

from coinac.runtime.cancellation import POLL_INTERVAL, CancellationToken
from coinac.runtime.cpu_count import count_usable_cpus
from coinac.runtime.validation import validate_integer

MAX_THREADS = 1024
MIN_SECONDS_PER_CHUNK = 150e-6  # less work does not repay waking a thread
MAX_BLOCKING_SECONDS = 20e-3  # longer work runs on other threads, so that the calling one can handle signals
CHUNKS_PER_THREAD = 4


class ThreadPool:
    """Threads that start on first use, and the token that cancels their work."""

    def __init__(self, thread_count: int | None = None, cancellation: CancellationToken | None = None) -> None:
        """By default there is a thread for each usable CPU."""
        if thread_count is None:
            thread_count = count_usable_cpus()
        self.thread_count = validate_integer("threads", thread_count, 1, MAX_THREADS)
        self.cancellation = cancellation or CancellationToken()
        self._executor: ThreadPoolExecutor | None = None
        self._executor_process_id = 0

    def __reduce__(self) -> tuple[Any, ...]:
        return ThreadPool, (self.thread_count, self.cancellation)

    def run_chunks(self, run_chunk: Callable[[int, int], object], count: int, estimated_seconds: float) -> None:
        """Cover `range(count)` with calls `run_chunk(start, stop)`.

        Args:
            estimated_seconds: Of all the work on one thread. It decides how the work is split, and never a result.

        Raises:
            DeadlineExceededError: If the deadline passes. All threads have returned by then.
        """
        is_brief = estimated_seconds < MAX_BLOCKING_SECONDS
        chunk_count = max(1, min(count, int(estimated_seconds / MIN_SECONDS_PER_CHUNK)))
        thread_count = min(self.thread_count, chunk_count)
        if is_brief and thread_count == 1:
            run_chunk(0, count)
            return
        max_chunk_count = CHUNKS_PER_THREAD * thread_count
        if not is_brief:
            max_chunk_count = max(max_chunk_count, int(estimated_seconds / POLL_INTERVAL))
        chunk_count = min(chunk_count, max_chunk_count)
        chunk_indices = iter(range(chunk_count))

        def run_remaining_chunks() -> None:
            for index in chunk_indices:
                if not self.cancellation.flag[0]:
                    run_chunk(count * index // chunk_count, count * (index + 1) // chunk_count)

        self._run_on_threads(run_remaining_chunks, thread_count, uses_calling_thread=is_brief)

    def close(self) -> None:
        if self._executor is not None:
            self._executor.shutdown()
            self._executor = None

    def _run_on_threads(self, run: Callable[[], None], thread_count: int, *, uses_calling_thread: bool) -> None:
        executor = self._get_executor()
        futures: list[Future[None]] = []
        try:
            for _ in range(thread_count - 1 if uses_calling_thread else thread_count):
                futures.append(executor.submit(run))
            if uses_calling_thread:
                run()
            for future in futures:
                if uses_calling_thread and future.cancel():  # its thread never woke, and all chunks are done
                    continue
                while not wait_until_next_poll(future):
                    self.cancellation.poll()
                future.result()
        except BaseException:
            self.cancellation.flag[0] = 1
            for future in futures:
                if not future.cancel():
                    future.exception()
            self.cancellation.flag[0] = 0
            raise

    def _get_executor(self) -> ThreadPoolExecutor:
        if self._executor is None or self._executor_process_id != os.getpid():  # threads do not survive a fork
            self._executor = ThreadPoolExecutor(self.thread_count, "coinac")
            self._executor_process_id = os.getpid()
        return self._executor


def wait_until_next_poll(future: Future[Any]) -> bool:
    """Wait for `future` for up to `POLL_INTERVAL`, and return whether it has finished."""
    try:
        future.exception(POLL_INTERVAL)
    except TimeoutError:
        return False
    return True
