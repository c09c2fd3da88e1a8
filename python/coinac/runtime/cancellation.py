"""How long work learns that a deadline has passed or a signal has arrived."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

POLL_INTERVAL = 10e-3  # seconds


class DeadlineExceededError(Exception):
    """The deadline passed in the middle of a step."""


class CancellationToken:
    """Python code calls `poll`, and kernels on other threads read `flag[0]` and return early if it is set.

    Attributes:
        deadline: On the scale of `time.perf_counter`.
    """

    def __init__(self) -> None:
        self.flag = np.zeros(1, dtype=np.uint8)
        self.deadline = math.inf
        self._on_poll: Callable[[], None] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return CancellationToken, ()  # another process has another clock

    def poll(self) -> None:
        """Raise `DeadlineExceededError` if it is due. Call it every `POLL_INTERVAL`, on the search's own thread."""
        if time.perf_counter() >= self.deadline:
            raise DeadlineExceededError
        if self._on_poll:
            self._on_poll()

    @contextmanager
    def call_on_poll(self, function: Callable[[], None]) -> Iterator[None]:
        """Within the block, `poll` calls `function`. Afterwards there is no deadline."""
        self._on_poll = function
        try:
            yield
        finally:
            self._on_poll = None
            self.clear_deadline()

    def request_cancellation(self) -> None:
        self.deadline = -math.inf

    def set_deadline(self, deadline: float) -> None:
        self.deadline = deadline

    def clear_deadline(self) -> None:
        """Let the current step finish, so that the work that it has done is kept."""
        self.deadline = math.inf
