"""Worker processes that are started without `fork`, need no `__main__` guard, and end with their parent."""

import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager, suppress
from functools import cache
from multiprocessing.connection import Connection, Pipe

import loky

IDLE_TIMEOUT = 10  # seconds for which workers wait for another call, since starting them imports NumPy

# Not `loky.get_reusable_executor`, which would shut down a pool that the user has from it.
_idle_pools: dict[tuple[int, int], loky.ProcessPoolExecutor] = {}


@contextmanager
def borrow_process_pool(worker_count: int) -> Iterator[Executor]:
    """Yield a pool that later calls reuse. An exception in the block, such as Ctrl-C, kills its workers."""
    key = (os.getpid(), worker_count)  # a forked child cannot use its parent's pools
    pool = _idle_pools.pop(key, None) or _create_pool(worker_count)
    try:
        yield pool
    except BaseException:
        pool.shutdown(kill_workers=True)
        raise
    _idle_pools[key] = pool


def _create_pool(worker_count: int) -> loky.ProcessPoolExecutor:
    parent_pipe, _ = _create_parent_pipe()
    return loky.ProcessPoolExecutor(
        worker_count, timeout=IDLE_TIMEOUT, initializer=_initialize_worker, initargs=(parent_pipe,)
    )


@cache
def _create_parent_pipe() -> tuple[Connection, Connection]:
    """Return both ends. Only this process holds the writing end, so a read returns once it has ended."""
    return Pipe(duplex=False)


def _initialize_worker(parent_pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent receives Ctrl-C too, and kills the workers
    threading.Thread(target=_exit_with_parent, args=(parent_pipe,), daemon=True).start()


def _exit_with_parent(parent_pipe: Connection) -> None:
    with suppress(EOFError, OSError):
        parent_pipe.recv_bytes()
    os._exit(1)
