"""`repeat` and its worker processes."""

import os
import signal
import subprocess
import sys

import numpy as np
import pytest

from coinac import COIN, OneMax, repeat, solve
from tests.helpers import (
    get_reproducible_fields,
    make_random_tsp,
)

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and fork")

BLOCKING_REPEAT_SCRIPT = """
import signal, threading
from coinac import TSP, GreedyGA, repeat

class BlockingAlgorithm(GreedyGA):
    def start(self, context):
        print("started", flush=True)
        threading.Event().wait()

signal.signal(signal.SIGINT, signal.default_int_handler)
repeat(TSP([[0]]), BlockingAlgorithm(), seeds=8, threads=2)
"""


@posix_only
def test_repeat_does_not_fork(monkeypatch):
    monkeypatch.setattr(os, "fork", lambda: pytest.fail("the process forked"))
    problem = make_random_tsp(12)
    assert solve(problem, seed=1, prove=True).optimal
    runs = repeat(problem, seeds=5, threads=3, max_generations=2)
    assert list(map(get_reproducible_fields, runs)) == [
        get_reproducible_fields(solve(problem, seed=seed, max_generations=2)) for seed in range(5)
    ]


def test_repeat_recovers_after_error_in_worker():
    with pytest.raises(ValueError, match="max_generations"):
        repeat(OneMax(100), seeds=20, threads=2, max_generations=-1)
    assert repeat(OneMax(100), seeds=2, threads=2).success_rate == 1


def test_repeat_runs_in_script_without_main_guard(tmp_path):
    script = tmp_path / "script.py"
    script.write_text("from coinac import *\nprint('start')\nprint(len(repeat(OneMax(99), seeds=4, threads=2)))")
    process = subprocess.run([sys.executable, "-W", "error", script], capture_output=True, text=True)
    assert (process.returncode, process.stdout, process.stderr) == (0, "start\n4\n", "")


@posix_only
@pytest.mark.parametrize("signal_name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_repeat_workers_exit_with_parent(signal_name):
    signal_number = signal.Signals[signal_name]
    command = [sys.executable, "-c", BLOCKING_REPEAT_SCRIPT]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert "started" in process.stdout.readline()
        assert process.stdout.readline()  # Both workers are running.
        process.send_signal(signal_number)
        process.communicate()  # Returns only when the workers, which inherit the pipes, have exited.
    assert process.returncode == -signal_number


def test_repeat_matches_solve_for_each_seed_and_aggregates_results():
    problem = make_random_tsp(9)
    options = {"max_generations": 3, "algorithm": COIN.paper(population=20)}
    expected_results = [solve(problem, seed=seed, **options) for seed in range(6)]
    target = sorted(result.value for result in expected_results)[2]
    runs = repeat(problem, seeds=6, **options)
    assert list(map(get_reproducible_fields, runs)) == list(map(get_reproducible_fields, expected_results))
    assert runs.mean("value") == pytest.approx(np.mean([result.value for result in expected_results]))

    targeted_runs = repeat(problem, seeds=range(6), target=target, **options)
    assert targeted_runs.success_rate == np.mean([result.value <= target for result in expected_results])
    generations, curves = targeted_runs.curves()
    assert generations.tolist() == [1, 2, 3]
    assert curves[:, -1].tolist() == [result.value for result in targeted_runs]
    assert "Successes:" in str(targeted_runs)
