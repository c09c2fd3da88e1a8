"""Evaluation on an `executor`, by whole batches."""

import multiprocessing
import os
import subprocess
import sys
import traceback
from concurrent.futures import InterpreterPoolExecutor, ProcessPoolExecutor
from functools import partial
from pathlib import Path

import pytest

from coinac import COIN, BitProblem, PermutationProblem, repeat, solve
from tests.helpers import (
    assert_same_result,
    compute_rugged_cost,
    compute_two_objectives,
    count_alternating_matches,
    get_reproducible_fields,
    make_permutation_problem,
    make_random_tsp,
)

OPTIONS = {"seed": 1, "max_generations": 6}


@pytest.fixture(scope="module")
def process_pool():
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as executor:
        yield executor


@pytest.mark.parametrize(
    "problem",
    [
        make_permutation_problem(),
        make_permutation_problem(cache=True),
        PermutationProblem(9, compute_two_objectives, maximize=(False, True)),
        BitProblem(200, count_alternating_matches, maximize=True),
    ],
    ids=repr,
)
def test_process_pool_matches_serial_run(problem, process_pool):
    assert_same_result(solve(problem, executor=process_pool, **OPTIONS), solve(problem, **OPTIONS))


@pytest.mark.parametrize("entry_point", [solve, repeat])
def test_process_pool_rejects_lambda_with_fix(entry_point, process_pool):
    with pytest.raises(TypeError, match="top level of a module"):
        entry_point(make_permutation_problem(12, lambda order: 1), executor=process_pool)


def test_process_pool_error_keeps_remote_traceback(process_pool):
    with pytest.raises(AttributeError) as caught:
        solve(make_permutation_problem(12, count_alternating_matches), executor=process_pool)
    assert "in count_alternating_matches" in "".join(traceback.format_exception(caught.value))


def test_repeat_on_process_pool_matches_default(process_pool):
    results = repeat(make_random_tsp(20), seeds=3, max_generations=3, executor=process_pool)
    expected = repeat(make_random_tsp(20), seeds=3, max_generations=3)
    assert list(map(get_reproducible_fields, results)) == list(map(get_reproducible_fields, expected))


def evaluate_or_exit(exit_flag_path, order):
    """Terminate the process that removes the file `exit_flag_path`. At most one worker can remove it."""
    try:
        Path(exit_flag_path).unlink()
    except FileNotFoundError:
        return compute_rugged_cost(order)
    os._exit(1)


def log_call_and_return_noise(log_path, order):
    with Path(log_path).open("ab") as file:
        file.write(b".")
    return os.urandom(1)[0]


def test_dask_executor_survives_worker_exit_and_evaluates_duplicates(tmp_path):
    distributed = pytest.importorskip("distributed")
    exit_flag_path = tmp_path / "exit"
    log_path = tmp_path / "calls"
    algorithm = COIN(population=8)
    problem = make_permutation_problem(12, partial(evaluate_or_exit, str(exit_flag_path)))
    noisy_problem = PermutationProblem(4, partial(log_call_and_return_noise, str(log_path)))

    def request_worker_exit(search):
        if search.generations == 2:
            exit_flag_path.touch()

    cluster = distributed.LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, distributed.Client(cluster) as client:
        executor = client.get_executor(pure=False)
        result = solve(problem, algorithm, executor=executor, callback=request_worker_exit, **OPTIONS)
        noisy = solve(noisy_problem, COIN.paper(population=64), executor=client.get_executor(), max_generations=1)
    assert log_path.stat().st_size == noisy.evaluations == 64  # The batch has at most 24 distinct orders.
    assert not exit_flag_path.exists()
    assert_same_result(result, solve(make_permutation_problem(), algorithm, **OPTIONS))


def test_interpreter_pool_is_rejected_with_fix():
    with InterpreterPoolExecutor(1) as executor, pytest.raises(TypeError, match="use a ProcessPoolExecutor"):
        solve(make_permutation_problem(), max_evaluations=20, executor=executor)


NOTEBOOK_CELL = """
from concurrent.futures import ProcessPoolExecutor
import loky
from coinac import PermutationProblem, repeat, solve

def get_first_item(order):
    return order[0]

problem = PermutationProblem(9, get_first_item)
with ProcessPoolExecutor(1) as executor:
    for entry_point in (solve, repeat):
        try:
            entry_point(problem, max_evaluations=50, executor=executor)
        except TypeError as error:
            print(error)
print(solve(problem, seed=1, max_evaluations=50, executor=loky.get_reusable_executor(1)).value)
"""


def test_process_pool_rejects_interactive_function_with_fix_that_works():
    output = subprocess.run([sys.executable, "-c", NOTEBOOK_CELL], capture_output=True, text=True, check=True).stdout
    assert output.count("loky.get_reusable_executor()") == 2
    assert output.endswith("\n0\n")
