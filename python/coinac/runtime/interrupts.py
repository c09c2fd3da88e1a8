"""Handling of Ctrl-C, SIGTERM and SIGHUP that never leaves a search half updated."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

TERMINATION_SIGNALS = (signal.SIGTERM,) if sys.platform == "win32" else (signal.SIGTERM, signal.SIGHUP)

_received_signals: list[int] = []  # termination signals, within the outermost `unwind_on_termination`


class TerminationInterrupt(KeyboardInterrupt):
    """Raised on SIGTERM or SIGHUP. It unwinds the run as Ctrl-C does, and then the signal takes its default action."""


def _record_termination(number: int) -> bool:
    """Return whether to interrupt. A closing terminal sends SIGHUP twice, and the second must not abort the saving."""
    _received_signals.append(number)
    return number == signal.SIGTERM or len(_received_signals) == 1


def _raise_termination(number: int, _: object) -> None:
    if _record_termination(number):
        raise TerminationInterrupt


@contextmanager
def unwind_on_termination() -> Iterator[None]:
    """Let the block save its state before SIGTERM or SIGHUP ends the process.

    A signal that the program handles or ignores, as under `nohup`, is left alone.
    """
    numbers = [number for number in TERMINATION_SIGNALS if signal.getsignal(number) is signal.SIG_DFL]
    if not numbers or not _is_main_thread():
        yield
        return
    try:
        for number in numbers:
            signal.signal(number, _raise_termination)
        yield
    finally:  # not `except TerminationInterrupt`, which an error from printing to a closed terminal replaces
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
        if _received_signals:
            first_signal = _received_signals[0]
            _received_signals.clear()
            signal.raise_signal(first_signal)


class DeferredInterrupts:
    """A context manager that postpones signals until its block ends, while `install_handlers` is in force.

    A second Ctrl-C is not postponed, in case the block never ends.
    """

    def __init__(self, request_cancellation: Callable[[], None]) -> None:
        """`request_cancellation` is called when a signal is postponed, so that the block ends early."""
        self._request_cancellation = request_cancellation
        self._depth = 0
        self._pending: type[BaseException] | None = None

    def __enter__(self) -> None:
        self._depth += 1

    def __exit__(self, *_: object) -> None:
        self._depth -= 1
        if self._pending and not self._depth:
            interrupt = self._pending
            self._pending = None
            raise interrupt from None

    @contextmanager
    def install_handlers(self) -> Iterator[None]:
        """Handle the signals, unless they cannot reach this thread or the program has handlers of its own."""
        default_handlers: dict[int, Any] = dict.fromkeys(TERMINATION_SIGNALS, _raise_termination)
        default_handlers[signal.SIGINT] = signal.default_int_handler
        numbers = [number for number, handler in default_handlers.items() if signal.getsignal(number) is handler]
        if not _is_main_thread():
            numbers = []
        process_id = os.getpid()

        def handle_signal(number: int, _: object) -> None:
            if os.getpid() != process_id:  # a worker that was forked during the run
                signal.signal(number, default_handlers[number] if number == signal.SIGINT else signal.SIG_DFL)
                signal.raise_signal(number)
                return
            if number != signal.SIGINT and not _record_termination(number):
                return
            interrupt = KeyboardInterrupt if number == signal.SIGINT else TerminationInterrupt
            if not self._depth or self._pending is interrupt is KeyboardInterrupt:
                raise interrupt
            self._pending = interrupt
            self._request_cancellation()

        try:
            for number in numbers:
                signal.signal(number, handle_signal)
            yield
        finally:
            for number in numbers:
                signal.signal(number, default_handlers[number])


def _is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
