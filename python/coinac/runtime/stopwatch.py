"""Elapsed time that survives pickling and checkpoints."""

import time
from typing import Any


class Stopwatch:
    def __init__(self, elapsed: float = 0.0) -> None:
        self.start_time = time.perf_counter() - elapsed

    def __reduce__(self) -> tuple[Any, ...]:
        return Stopwatch, (self.elapsed,)  # another process has another clock

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self.start_time

    def add_seconds(self, seconds: float) -> None:
        self.start_time -= seconds
