"""Replacements for the clock and for races, so that no test depends on the speed of the machine."""

import random
import time
from concurrent.futures import Executor, Future

from coinac.runtime import thread_pool


class FakeClock:
    """Replaces `time.perf_counter`. It moves only by `advance`, and by `tick` seconds at each reading."""

    def __init__(self):
        self.now = 0.0
        self.tick = 0.0

    def __call__(self):
        self.now += self.tick
        return self.now

    def advance(self, seconds):
        self.now += seconds

    def add_delay(self, function, seconds):
        """Return a wrapper of `function` that advances the clock by `seconds` in each call."""

        def call_with_delay(*arguments):
            self.advance(seconds)
            return function(*arguments)

        return call_with_delay


class ShuffledFuture(Future):
    """Its hash fixes its position in the set that `concurrent.futures.wait` returns."""

    def __init__(self, hash_value):
        super().__init__()
        self.hash_value = hash_value

    def __hash__(self):
        return self.hash_value


class ShufflingExecutor(Executor):
    """Runs each task at once, and delivers the results in a pseudorandom order that is the same in every run."""

    def __init__(self):
        self.rng = random.Random(0)

    def submit(self, function, /, *arguments):
        future = ShuffledFuture(self.rng.getrandbits(32))
        try:
            future.set_result(function(*arguments))
        except Exception as error:
            future.set_exception(error)
        return future


def poll_after_each_kernel(monkeypatch, before_poll=lambda: None):
    """Make the search poll exactly once in each threaded kernel: when its work is done, but not yet collected."""
    polled_futures = set()

    def finishes_soon(future):
        future.exception()
        if future in polled_futures:
            return True
        polled_futures.add(future)
        before_poll()
        return False

    monkeypatch.setattr(thread_pool, "wait_until_next_poll", finishes_soon)


def wait_until(condition):
    """Wait for another process, with no timeout."""
    while not condition():
        time.sleep(0.01)
