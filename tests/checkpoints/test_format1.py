"""Checkpoints in format 1, written by a released version, open without loss and can be continued."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from coinac import CheckpointError, solve
from tests.checkpoints.editing import read_header
from tests.checkpoints.format1_runs import CASES, FIXTURES, solve_case, summarize_result
from tests.helpers import compute_rugged_cost, list_values, make_permutation_problem

FIXTURE_DIRECTORY = Path(__file__).with_name("format1")
EXPECTED = json.loads((FIXTURE_DIRECTORY / "expected.json").read_text())
# The version that wrote format 1 accepted -inf for an infeasible solution. The upgrade step is to return inf.
UPGRADED_PROBLEMS = {
    "infeasible-values": make_permutation_problem(
        12, lambda order: compute_rugged_cost(order) if order[0] % 2 else np.inf
    )
}


def copy_fixture(fixture, directory):
    return Path(shutil.copy(FIXTURE_DIRECTORY / f"{fixture}.npz", directory))


@pytest.mark.parametrize("fixture", FIXTURES)
def test_solve_opens_and_continues_format_1_run(fixture, tmp_path):
    name, budget = FIXTURES[fixture]
    path = copy_fixture(fixture, tmp_path)
    problem, algorithm, options, _ = CASES[name]
    problem = UPGRADED_PROBLEMS.get(name, problem)
    for _ in range(2):  # The second pass reads the file that the first saved in the current format.
        opened = solve(problem, checkpoint=path, **options, **budget)
        assert summarize_result(opened) == EXPECTED[fixture]
    assert read_header(path)["version"] > 1
    continued = solve(problem, algorithm, checkpoint=path, max_evaluations=opened.evaluations + 200, **options)
    assert continued.evaluations == opened.evaluations + 200 or continued.stop_reason in ("exhausted", "optimum")
    assert [problem(solution) for solution in continued.solutions] == list_values(continued)


@pytest.mark.parametrize("fixture", [name for name in FIXTURES if "paper" in name or "node-based" in name])
def test_paper_settings_resume_format_1_as_uninterrupted_run(fixture, tmp_path):
    name, _ = FIXTURES[fixture]
    resumed = solve_case(name, checkpoint=copy_fixture(fixture, tmp_path), max_generations=9)
    assert summarize_result(resumed) == summarize_result(solve_case(name, max_generations=9))


@pytest.mark.parametrize(
    "fixture", ["black-box-9-evaluations", "tour-5-evaluations", "EDAAC.paper-350-evaluations", "LZWGA-41-evaluations"]
)
def test_format_1_partial_batch_is_rejected_when_random_stream_changes(fixture, tmp_path, monkeypatch):
    name, _ = FIXTURES[fixture]
    path = copy_fixture(fixture, tmp_path)
    default_rng = np.random.default_rng
    monkeypatch.setattr(np.random, "default_rng", lambda seed: default_rng(seed + 1))
    with pytest.raises(CheckpointError, match="NumPy"):
        solve_case(name, checkpoint=path, max_generations=3)
    assert path.read_bytes() == (FIXTURE_DIRECTORY / path.name).read_bytes()
