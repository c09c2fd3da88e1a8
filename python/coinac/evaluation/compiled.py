"""Functions in machine code, which are called on threads without the GIL."""

import ctypes
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NoReturn, Self

import numpy as np

from coinac._kernels import foreign_calls
from coinac.core.problem import UserFunction
from coinac.core.types import Recorder
from coinac.evaluation.backends import Backend
from coinac.runtime.thread_pool import MAX_BLOCKING_SECONDS, ThreadPool

C_TYPE_BY_DTYPE = {"int64": ctypes.c_int64, "uint8": ctypes.c_uint8}


def is_compiled(function: Any) -> bool:
    """Return whether `function` is a Numba `cfunc` or a ctypes function."""
    return hasattr(getattr(function, "ctypes", function), "restype")


@dataclass(frozen=True, kw_only=True)
class CompiledFunction(UserFunction):
    """`double f(dtype* solution, int64_t n)` at `address`. `function` keeps the machine code alive."""

    address: int
    dtype: str

    @classmethod
    def from_pointer(cls, function: Any, name: str, dtypes: tuple[str, ...]) -> Self:
        """Validate the signature of `function`, which may take a pointer to any of `dtypes`."""
        pointer = getattr(function, "ctypes", function)
        argument_types = tuple(pointer.argtypes or ())
        matches = [
            dtype for dtype in dtypes if argument_types == (ctypes.POINTER(C_TYPE_BY_DTYPE[dtype]), ctypes.c_int64)
        ]
        if pointer.restype is not ctypes.c_double or not matches:
            arguments = ", ".join(argument_type.__name__ for argument_type in argument_types)
            raise TypeError(
                f"a compiled {name} must be `double f({dtypes[0]}_t* solution, int64_t n)` (in Numba, "
                f"`float64(CPointer({dtypes[0]}), int64)`), but this one is "
                f"`{getattr(pointer.restype, '__name__', 'void')} f({arguments})`"
            )
        address = ctypes.cast(pointer, ctypes.c_void_p).value
        if not address:
            raise ValueError(f"the compiled {name} is a null pointer")
        return cls(function, name, address=address, dtype=matches[0])

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"a compiled {self.name}'s address means nothing in another process")


class CompiledBackend(Backend):
    takes_array = True

    def __init__(self, function: CompiledFunction, thread_pool: ThreadPool) -> None:
        self._function = function
        self._thread_pool = thread_pool
        self._seconds_per_call = 1.0  # until it is measured, assume that the function is costly

    def evaluate_rows(self, arguments: Any, rows: Sequence[int], record: Recorder, *, needs_result: bool) -> None:
        array = np.asarray(arguments, dtype=self._function.dtype)
        start = 0
        while start < len(rows):  # in short rounds, so that a cancellation loses little
            if start:
                self._thread_pool.cancellation.poll()
            calls_per_thread = max(1, int(MAX_BLOCKING_SECONDS / self._seconds_per_call))
            stop = start + self._thread_pool.thread_count * calls_per_thread
            self._evaluate_round(array[start:stop], rows[start:stop], record)
            start = stop

    def _evaluate_round(self, array: Any, rows: Sequence[int], record: Recorder) -> None:
        values = np.empty(len(array))
        finished_slices: list[slice] = []
        flag = self._thread_pool.cancellation.flag

        def evaluate_chunk(start: int, stop: int) -> None:
            start_time = time.perf_counter()
            row_bytes = array[start:stop].view(np.uint8)
            with _reraise_unraisable():
                count = foreign_calls.call_on_rows(
                    self._function.address, row_bytes, array.shape[1], values[start:stop], flag
                )
            finished_slices.append(slice(start, start + count))
            self._seconds_per_call = max(1e-9, (time.perf_counter() - start_time) / (stop - start))

        try:
            self._thread_pool.run_chunks(evaluate_chunk, len(array), self._seconds_per_call * len(array))
        finally:
            for finished in finished_slices:
                record(rows[finished], values[finished].tolist())


# Numba and ctypes cannot raise through C. They report to `sys.unraisablehook`, and return an arbitrary value.
_hook_lock = threading.Lock()
_errors_by_thread: dict[int, list[BaseException]] = {}
_previous_hook = sys.unraisablehook


def _record_unraisable(event: Any) -> None:
    errors = _errors_by_thread.get(threading.get_ident())
    if errors is None:
        _previous_hook(event)
    else:
        errors.append(event.exc_value)


@contextmanager
def _reraise_unraisable() -> Iterator[None]:
    global _previous_hook
    errors: list[BaseException] = []
    with _hook_lock:
        if not _errors_by_thread:
            _previous_hook = sys.unraisablehook
            sys.unraisablehook = _record_unraisable
        _errors_by_thread[threading.get_ident()] = errors
    try:
        yield
    finally:
        with _hook_lock:
            del _errors_by_thread[threading.get_ident()]
            if not _errors_by_thread:
                sys.unraisablehook = _previous_hook
    if errors:
        raise errors[0]
