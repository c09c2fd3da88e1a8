"""Signals during a run."""

import os
import signal
import subprocess
import sys
import threading

import pytest

from coinac import COIN, solve
from coinac.permutations.coin.paper import PaperCOIN
from tests.helpers import (
    assert_same_result,
    make_random_tsp,
)
from tests.timing import poll_after_each_kernel

SIGHUP_SCRIPT = """
import signal
from coinac.runtime.interrupts import unwind_on_termination

signal.signal(signal.SIGHUP, signal.{disposition})
with unwind_on_termination():
    try:
        signal.raise_signal(signal.SIGHUP)
    finally:
        signal.raise_signal(signal.SIGHUP)
        print("saved", flush=True)
"""


def test_sigint_is_deferred_during_model_update(monkeypatch, tmp_path):
    problem = make_random_tsp(10)
    options = {"algorithm": COIN.paper(), "seed": 1, "max_generations": 6}
    expected = solve(problem, **options)
    observe_scores = PaperCOIN.observe_scores

    def interrupt_and_observe(*arguments, **keywords):
        signal.raise_signal(signal.SIGINT)
        return observe_scores(*arguments, **keywords)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt) as caught:
        patch.setattr(PaperCOIN, "observe_scores", interrupt_and_observe)
        solve(problem, checkpoint=tmp_path / "run", **options)
    assert caught.value.result.generations == 1
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    assert_same_result(solve(problem, checkpoint=tmp_path / "run", **options), expected)


def test_sigint_cancels_local_search(monkeypatch):
    problem = make_random_tsp(5000)

    def interrupt_next_kernel(search):
        poll_after_each_kernel(monkeypatch, lambda: signal.raise_signal(signal.SIGINT))

    with pytest.raises(KeyboardInterrupt) as caught:
        solve(problem, seed=1, max_generations=9, callback=interrupt_next_kernel)
    assert problem(caught.value.result.best) == caught.value.result.value
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("coinac")]


@pytest.mark.skipif(os.name != "posix", reason="needs SIGHUP")
@pytest.mark.parametrize(("disposition", "is_terminated"), [("SIG_DFL", True), ("SIG_IGN", False)])
def test_sighup_allows_saving_and_respects_nohup(disposition, is_terminated):
    command = [sys.executable, "-c", SIGHUP_SCRIPT.format(disposition=disposition)]
    process = subprocess.run(command, capture_output=True, text=True)
    assert (process.stdout, process.returncode) == ("saved\n", -signal.SIGHUP if is_terminated else 0)
