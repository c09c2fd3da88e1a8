"""Resuming from a checkpoint: compatibility checks, strategy revisions and corrupt files."""

import subprocess
import sys
import threading
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import coinac
from coinac import COIN, CheckpointError, GreedyGA, solve
from coinac.permutations.coin.black_box import BlackBoxSearch
from tests.cases import ALL_CASES, parametrize_cases
from tests.checkpoints.editing import modify_checkpoint, read_header
from tests.helpers import (
    RecordingFunction,
    assert_same_result,
    compute_rugged_cost,
    make_permutation_problem,
    make_random_tsp,
    raise_zero_division,
)

ROOT = Path(__file__).parents[2]
PROBLEM = make_permutation_problem()
ABRUPT_EXIT_SCRIPT = """
import os, sys
from coinac import solve
from tests.helpers import make_random_tsp

def exit_in_generation_4(search):
    if search.generations == 4:
        os._exit(9)

solve(make_random_tsp(60), seed=1, checkpoint=sys.argv[1], callback=exit_in_generation_4)
"""


def compute_shifted_cost(order):
    return compute_rugged_cost(order) + 1


@pytest.mark.parametrize(
    ("problem", "options", "message"),
    [
        (make_permutation_problem(13), {}, "another problem"),
        (make_permutation_problem(cyclic=True), {}, "another problem"),
        (make_permutation_problem(maximize=True), {}, "another problem"),
        (PROBLEM, {"algorithm": COIN(step=1)}, "another algorithm"),
        (PROBLEM, {"seed": 2}, "another seed"),
        (PROBLEM, {"initial": np.arange(12)}, "another initial"),
        (PROBLEM, {"within": 0.1}, "another within"),
        (PROBLEM, {"max_solutions": 1}, "another max_solutions"),
        (make_permutation_problem(12, compute_shifted_cost), {}, "another objective.*noisy=True"),
    ],
)
def test_resume_rejects_and_preserves_checkpoint_of_different_run(checkpoint_path, problem, options, message):
    original_bytes = checkpoint_path.read_bytes()
    with pytest.raises(CheckpointError, match=message):
        solve(problem, max_generations=9, checkpoint=checkpoint_path, **options)
    assert checkpoint_path.read_bytes() == original_bytes


def test_resume_rejects_different_coordinates(tmp_path):
    solve(make_random_tsp(9, seed=1), max_generations=2, checkpoint=tmp_path / "run")
    with pytest.raises(CheckpointError, match="another problem"):
        solve(make_random_tsp(9, seed=2), checkpoint=tmp_path / "run")


def test_resume_accepts_changed_values_of_noisy_objective_and_reads_seed(checkpoint_path):
    problem = make_permutation_problem(12, compute_shifted_cost, noisy=True)
    result = solve(problem, max_generations=9, checkpoint=checkpoint_path)
    assert (result.generations, result.seed) == (9, 1)


def test_resume_verifies_objective_with_five_uncounted_calls(tmp_path):
    options = {"seed": 1, "max_generations": 5, "within": 1, "checkpoint": tmp_path / "run"}
    saved = solve(PROBLEM, **options)
    objective = RecordingFunction(compute_rugged_cost)
    resumed = solve(make_permutation_problem(12, objective), **options)
    assert (objective.call_count, resumed.evaluations) == (5, saved.evaluations)
    assert objective.arguments[0].tolist() == saved.best.tolist()


@pytest.mark.parametrize("changed_index", range(5))
@pytest.mark.parametrize("cache", [False, True])
def test_resume_detects_changed_value_of_any_of_five_tied_solutions(changed_index, cache, tmp_path):
    changed_values = {}
    problem = make_permutation_problem(12, lambda order: changed_values.get(order.tobytes(), 1), cache=cache)
    options = {"seed": 1, "max_generations": 3, "max_solutions": 5, "checkpoint": tmp_path / "run"}
    solution = solve(problem, **options).solutions[changed_index]
    changed_values[solution.tobytes()] = 2
    with pytest.raises(CheckpointError, match="another objective"):
        solve(problem, **options)


def test_header_records_format_and_library_versions(checkpoint_path):
    header = read_header(checkpoint_path)
    assert (header["version"], header["written_by"]) == (3, {"coinac": coinac.__version__, "numpy": np.__version__})


def test_resume_uses_saved_algorithm_by_default(tmp_path):
    solve(PROBLEM, GreedyGA(20), seed=1, max_generations=3, checkpoint=tmp_path / "run")
    resumed = solve(PROBLEM, max_generations=9, checkpoint=tmp_path / "run")
    assert_same_result(resumed, solve(PROBLEM, GreedyGA(20), seed=1, max_generations=9))


@pytest.mark.parametrize("algorithm", [None, COIN()])
def test_resume_uses_default_for_missing_setting(checkpoint_path, algorithm):
    modify_checkpoint(checkpoint_path, header={"algorithm": {"name": "COIN", "negative": True}})
    resumed = solve(PROBLEM, algorithm, max_generations=9, checkpoint=checkpoint_path)
    assert_same_result(resumed, solve(PROBLEM, seed=1, max_generations=9))


@parametrize_cases(ALL_CASES)
@pytest.mark.parametrize("budget", [7, 777])
def test_resume_with_unknown_strategy_continues_from_saved_solutions(case, budget, tmp_path):
    options = {"max_generations": None, "checkpoint": tmp_path / "run"}
    saved = case.solve(max_evaluations=budget, **options)
    modify_checkpoint(tmp_path / "run", header={"strategy": {"name": "Removed", "revision": 0}}, drop_prefix="state.")
    assert_same_result(case.solve(max_evaluations=budget, **options), saved)
    continued = case.solve(max_evaluations=budget + 500, **options)
    assert continued.evaluations == budget + 500
    field = saved.history.dtype.names[2]
    np.testing.assert_array_equal(continued.history[field][: len(saved.history)], saved.history[field])


def test_resume_with_new_revision_starts_from_archive_then_population(checkpoint_path, monkeypatch):
    with np.load(checkpoint_path) as file:
        saved_orders = [*file["archive.orders"].tolist(), *file["population.orders"].tolist()]
    monkeypatch.setattr(BlackBoxSearch, "revision", 99)
    objective = RecordingFunction(compute_rugged_cost)
    solve(make_permutation_problem(12, objective), max_generations=6, checkpoint=checkpoint_path)
    last_batch = [order.tolist() for order in objective.arguments[-16:]]
    assert last_batch[: len(saved_orders)] == saved_orders


def test_resume_keeps_values_with_their_solutions_when_random_stream_changes(tmp_path, monkeypatch):
    options = {"seed": 1, "within": 5, "checkpoint": tmp_path / "run"}
    saved = solve(PROBLEM, max_evaluations=9, **options)
    default_rng = np.random.default_rng
    monkeypatch.setattr(np.random, "default_rng", lambda seed: default_rng(seed + 1))
    resumed = solve(PROBLEM, max_evaluations=40, **options)
    assert resumed.values.tolist() == list(map(compute_rugged_cost, resumed.solutions))
    assert set(map(tuple, resumed.solutions.tolist())) > set(map(tuple, saved.solutions.tolist()))


def test_resume_after_bit_flip_raises_or_gives_same_result(checkpoint_path):
    original_bytes = checkpoint_path.read_bytes()
    size = len(original_bytes)
    expected = solve(PROBLEM, seed=1, max_generations=6)
    rng = np.random.default_rng(0)
    for offset in [*rng.integers(3000, size=15), *rng.integers(size - 1500, size, size=15)]:
        corrupt_bytes = bytearray(original_bytes)
        corrupt_bytes[offset] ^= 0x10
        checkpoint_path.write_bytes(corrupt_bytes)
        try:
            assert_same_result(solve(PROBLEM, max_generations=6, checkpoint=checkpoint_path), expected)
        except CheckpointError as error:
            assert "damaged" in str(error)


def test_resume_rejects_and_preserves_empty_unrelated_or_truncated_file(checkpoint_path):
    original_bytes = checkpoint_path.read_bytes()
    for content in (b"", b"my notes", original_bytes[: len(original_bytes) // 2]):
        checkpoint_path.write_bytes(content)
        with pytest.raises(CheckpointError, match="damaged"):
            solve(PROBLEM, checkpoint=checkpoint_path)
        assert checkpoint_path.read_bytes() == content


@pytest.mark.parametrize(
    ("modification", "message"),
    [
        ({"header": {"version": 99}}, "format version 99"),
        ({"population.orders": np.full((2, 12), 10**9)}, "damaged"),
        ({"state.move_history.seen": np.zeros(3, np.uint16)}, "damaged"),
        ({"state.screening.neighbours": np.full((12, 6), 12, np.int32)}, "damaged"),
        ({"state.trial.order": np.zeros(12, np.int64)}, "damaged"),
        ({"population.costs": np.zeros(99)}, "damaged"),
        *(({"header": {name: "?"}}, "damaged") for name in ("version", "seed", "algorithm", "finished", "unfinished")),
        *(({"header": {name: [None]}}, "damaged") for name in ("values", "seconds", "last_found", "origin")),
        ({"history": np.array([print], dtype=object)}, "damaged"),  # A pickle is never loaded.
    ],
)
def test_resume_rejects_and_preserves_file_with_invalid_member(checkpoint_path, modification, message):
    modify_checkpoint(checkpoint_path, **modification)
    original_bytes = checkpoint_path.read_bytes()
    with pytest.raises(CheckpointError, match=message):
        solve(PROBLEM, checkpoint=checkpoint_path)
    assert checkpoint_path.read_bytes() == original_bytes


def test_checkpoint_supports_unpicklable_objective_and_fractions(tmp_path):
    lock = threading.Lock()

    def compute_fraction_under_lock(order):
        with lock:
            return Fraction(compute_rugged_cost(order), 3)

    problem = make_permutation_problem(12, compute_fraction_under_lock)
    for max_generations in (3, 6):
        result = solve(problem, seed=1, max_generations=max_generations, checkpoint=tmp_path / "run")
    assert_same_result(result, solve(problem, seed=1, max_generations=6))
    assert isinstance(result.value, Fraction)


def test_checkpoint_in_missing_directory_is_rejected_before_evaluation(tmp_path):
    with pytest.raises(FileNotFoundError, match="directory"):
        solve(make_permutation_problem(12, raise_zero_division), checkpoint=tmp_path / "absent" / "run")


def test_max_seconds_accumulates_across_resumes(checkpoint_path, clock):
    modify_checkpoint(checkpoint_path, header={"seconds": 100})
    result = solve(PROBLEM, max_seconds=60, checkpoint=checkpoint_path)
    assert (result.generations, result.stop_reason) == (5, "max_seconds")


def test_resume_after_abrupt_exit_matches_uninterrupted_run(tmp_path):
    path = tmp_path / "run"
    assert subprocess.run([sys.executable, "-c", ABRUPT_EXIT_SCRIPT, path], cwd=ROOT).returncode == 9
    assert path.exists()
    resumed = solve(make_random_tsp(60), max_generations=8, checkpoint=path)
    assert_same_result(resumed, solve(make_random_tsp(60), seed=1, max_generations=8))
