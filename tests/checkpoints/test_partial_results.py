"""No result is lost when a run ends by a timeout, a signal or an error."""

import errno
import itertools
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from coinac import COIN, QAP, CheckpointError, FlowShop, PermutationProblem, Search, solve
from coinac.checkpoint import store
from coinac.engine import reruns
from coinac.problems.flowshop import beam_search
from tests.checkpoints.editing import read_header
from tests.helpers import (
    RecordingFunction,
    assert_same_result,
    compute_rugged_cost,
    make_permutation_problem,
    make_random_tsp,
    wrap_as_c_function,
)
from tests.timing import poll_after_each_kernel

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and pipes")
ROOT = Path(__file__).parents[2]
PROBLEM = make_permutation_problem()
MATRIX = np.random.default_rng(0).integers(1, 99, (300, 300))
LARGE_PROBLEMS = {
    "flow time": FlowShop(MATRIX[:, :20], "flow_time"),
    "front": FlowShop(MATRIX[:150, :20], ("makespan", "flow_time")),
    "assignment": QAP(MATRIX, MATRIX.T),
    "tour": make_random_tsp(4000),
}
SIGNAL_IN_BATCH_SCRIPT = """
import itertools, signal, sys, time
from coinac import COIN, solve
from coinac.checkpoint import store
from tests.helpers import compute_rugged_cost, make_permutation_problem
from tests.timing import FakeClock

path, signal_name, save_interval = sys.argv[1:]
time.perf_counter = clock = FakeClock()
signal.signal(signal.SIGHUP, signal.SIG_DFL)
store.SAVE_INTERVAL_SECONDS = int(save_interval)
store.MAX_SAVING_FRACTION = float("inf")
call_numbers = itertools.count(1)

def raise_signal_in_call_14(order):
    clock.advance(0.012)
    if next(call_numbers) == 14:
        signal.raise_signal(signal.Signals[signal_name])
    return compute_rugged_cost(order)

solve(make_permutation_problem(12, raise_signal_in_call_14), COIN(population=16), seed=1, checkpoint=path)
"""
CONCURRENT_RUN_SCRIPT = """
import sys
from coinac import CheckpointError, solve
from tests.helpers import make_permutation_problem

try:
    solve(make_permutation_problem(), checkpoint=sys.argv[1])
except CheckpointError as error:
    print(error)
"""


def run_script(script, *arguments):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True)


def disable_beam_search(monkeypatch):
    """Make generation 2 of a flow time problem run local search."""
    monkeypatch.setitem(beam_search.MIN_JOBS, "flow_time", np.inf)


@pytest.mark.parametrize("problem", LARGE_PROBLEMS.values(), ids=LARGE_PROBLEMS)
def test_resume_with_larger_max_seconds_never_worsens_result(problem, tmp_path, clock, monkeypatch):
    clock.tick = 0.01
    poll_after_each_kernel(monkeypatch)
    results = [solve(problem, seed=1, max_seconds=limit, checkpoint=tmp_path / "run") for limit in (0.1, 0.15, 0.17)]
    for earlier, later in itertools.pairwise(results):
        assert np.all(later.values.min(axis=0) <= earlier.values.min(axis=0))
        assert later.evaluations >= earlier.evaluations
        assert later.generations >= earlier.generations


@pytest.mark.parametrize("problem", [FlowShop(MATRIX[:40, :5], "flow_time"), QAP(MATRIX[:20, :20], MATRIX[1:21, :20])])
def test_resume_with_larger_max_evaluations_never_worsens_result(problem, tmp_path):
    path = tmp_path / "run"
    values = [solve(problem, seed=1, max_evaluations=budget, checkpoint=path).value for budget in range(3, 400, 9)]
    assert values == sorted(values, reverse=True)


@posix_only
def test_sigint_keeps_local_search_result_and_resume_is_reproducible(tmp_path, monkeypatch):
    monkeypatch.setattr(reruns, "MAX_RERUN_SECONDS", np.inf)
    disable_beam_search(monkeypatch)
    problem = FlowShop(MATRIX[:100, :20], "flow_time")
    options = {"seed": 1, "max_generations": 2}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt) as caught:

        def interrupt_next_kernel(search):
            poll_after_each_kernel(patch, lambda: signal.raise_signal(signal.SIGINT))

        solve(problem, checkpoint=tmp_path / "run", callback=interrupt_next_kernel, **options)
    assert caught.value.result.value < caught.value.result.history["best"][0]
    assert_same_result(solve(problem, checkpoint=tmp_path / "run", **options), solve(problem, **options))


@posix_only
@pytest.mark.parametrize(("signal_name", "save_interval"), [("SIGTERM", 60), ("SIGHUP", 60), ("SIGKILL", 0)])
def test_checkpoint_holds_partial_batch_after_signal(signal_name, save_interval, tmp_path):
    path = tmp_path / "run"
    process = run_script(SIGNAL_IN_BATCH_SCRIPT, path, signal_name, save_interval)
    assert process.returncode == -signal.Signals[signal_name]
    assert read_header(path)["unfinished"]["evaluations"] == 13
    resumed = solve(PROBLEM, max_generations=4, checkpoint=path)
    assert_same_result(resumed, solve(PROBLEM, COIN(population=16), seed=1, max_generations=4))
    assert list(tmp_path.iterdir()) == [path]


def test_checkpoint_is_saved_during_local_search(tmp_path, monkeypatch, clock):
    poll_after_each_kernel(monkeypatch)
    monkeypatch.setattr(store, "SAVE_INTERVAL_SECONDS", 0)
    disable_beam_search(monkeypatch)
    problem = FlowShop(MATRIX[:200, :20], "flow_time")
    path = tmp_path / "run"
    snapshot_path = tmp_path / "snapshot"
    save = store.CheckpointStore.save_run

    def save_and_interrupt(*arguments):
        save(*arguments)
        if read_header(path)["unfinished"]:
            path.rename(snapshot_path)  # The file that a SIGKILL at this point would leave.
            monkeypatch.undo()
            raise KeyboardInterrupt

    monkeypatch.setattr(store.CheckpointStore, "save_run", save_and_interrupt)
    with pytest.raises(KeyboardInterrupt):
        solve(problem, seed=1, max_generations=2, checkpoint=path)
    result = solve(problem, max_evaluations=1, checkpoint=snapshot_path)
    assert problem(result.best) == result.value < result.history["best"][0]


@pytest.mark.parametrize("cache", [False, True])
@pytest.mark.parametrize("failure", ["timeout", "error"])
def test_executor_keeps_completed_tasks_when_earlier_task_fails(failure, cache, tmp_path, clock):
    algorithm = COIN(population=16)
    unblock = threading.Event()
    completed_tasks = threading.Semaphore(0)
    first_solution = Search(PROBLEM, algorithm, seed=1).ask()[0]

    class CountingExecutor(ThreadPoolExecutor):
        def submit(self, *arguments):
            future = super().submit(*arguments)
            future.add_done_callback(lambda _: completed_tasks.release())
            return future

    def fail_on_first_solution(order):
        if np.array_equal(order, first_solution):
            for _ in range(15):
                completed_tasks.acquire()
            if failure == "error":
                raise ZeroDivisionError
            clock.advance(1)
            unblock.wait()
        return compute_rugged_cost(order)

    problem = make_permutation_problem(12, fail_on_first_solution, cache=cache)
    with CountingExecutor(4) as executor:
        try:
            result = solve(problem, algorithm, seed=1, max_seconds=0.5, executor=executor, checkpoint=tmp_path / "run")
        except ZeroDivisionError as error:
            result = error.result
        finally:
            unblock.set()
    assert (result.evaluations, result.value) == (15, compute_rugged_cost(result.best))
    resumed = solve(PROBLEM, max_generations=4, checkpoint=tmp_path / "run")
    assert_same_result(resumed, solve(PROBLEM, algorithm, seed=1, max_generations=4))


def test_timeout_counts_every_call_of_compiled_objective(clock):
    objective = RecordingFunction(clock.add_delay(lambda order: order[0], 0.07))
    result = solve(PermutationProblem(12, wrap_as_c_function(objective)), seed=1, max_seconds=0.1, threads=2)
    assert result.evaluations == objective.call_count


def test_checkpoint_write_error_preserves_result_and_previous_file(checkpoint_path, monkeypatch):
    original_bytes = checkpoint_path.read_bytes()

    def write_until_disk_is_full(file, **arrays):
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(np, "savez", write_until_disk_is_full)
    with pytest.raises(OSError, match="No space") as caught:
        solve(PROBLEM, max_generations=9, checkpoint=checkpoint_path)
    assert caught.value.filename == str(checkpoint_path)
    assert caught.value.result.value == solve(PROBLEM, seed=1, max_generations=9).value
    assert checkpoint_path.read_bytes() == original_bytes
    assert list(checkpoint_path.parent.iterdir()) == [checkpoint_path]


@pytest.mark.parametrize("in_subprocess", [False, True])
def test_checkpoint_rejects_concurrent_run(in_subprocess, checkpoint_path):
    def start_concurrent_run(search):
        if in_subprocess:
            assert "in use" in run_script(CONCURRENT_RUN_SCRIPT, checkpoint_path).stdout
        else:
            with pytest.raises(CheckpointError, match="in use"):
                solve(PROBLEM, checkpoint=checkpoint_path.parent / "." / checkpoint_path.name)

    solve(PROBLEM, max_generations=6, checkpoint=checkpoint_path, callback=start_concurrent_run)
    assert solve(PROBLEM, max_generations=7, checkpoint=checkpoint_path).generations == 7


def test_interrupt_in_nested_run_carries_outer_result():
    def interrupt_after_20_outer_calls(order):
        if solve_nested_problem.call_count == 20:
            raise KeyboardInterrupt
        return 0

    @RecordingFunction
    def solve_nested_problem(order):
        solve(make_permutation_problem(2, interrupt_after_20_outer_calls))
        return compute_rugged_cost(order)

    with pytest.raises(KeyboardInterrupt) as caught:
        solve(make_permutation_problem(12, solve_nested_problem), seed=1)
    assert (caught.value.result.evaluations, len(caught.value.result.best)) == (20, 12)


def test_timeout_before_first_result_does_not_resubmit_tasks(clock):
    objective = RecordingFunction(clock.add_delay(lambda order: 1, 0.05))
    with ThreadPoolExecutor(1) as executor:
        solve(make_permutation_problem(12, objective), seed=1, max_seconds=0.02, executor=executor)
    assert len(set(map(tuple, objective.arguments))) == objective.call_count
