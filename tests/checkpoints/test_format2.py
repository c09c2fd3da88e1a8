"""Checkpoints in format 2, written by commit 63d0d9f, open without loss and can be continued."""

import gzip
import json
import re
import shutil
from pathlib import Path
from unittest.mock import ANY

import numpy as np
import pytest

from coinac import Search, solve
from tests.checkpoints import format2_runs as runs
from tests.checkpoints.format2_runs import serialize_solutions, summarize_run

FIXTURE_DIRECTORY = Path(__file__).with_name("format2")
EXPECTED = json.loads(gzip.decompress((FIXTURE_DIRECTORY / "expected.json.gz").read_bytes()))
CASE_BY_FIXTURE = {fixture: name for fixture, (name, _) in runs.SOLVE_FIXTURES.items()}
CASE_BY_FIXTURE |= runs.RACING_FIXTURES | {runs.IN_FLIGHT_FIXTURE: "black-box"}


def copy_fixture(fixture, directory):
    return Path(shutil.copy(FIXTURE_DIRECTORY / f"{fixture}.npz", directory))


def mask_standard_errors(summary):
    """Keep only whether each standard error is finite. Format 2's writer did not pool those of small samples."""
    return summary | {"standard_error": re.sub(r"\d+\.\d+", "finite", summary.get("standard_error", ""))}


def has_default_schedule_objective(fixture):
    return fixture.startswith(("schedule-default", "schedule-file"))


@pytest.mark.parametrize("fixture", [name for name in runs.SOLVE_FIXTURES if has_default_schedule_objective(name)])
def test_solve_ranks_format_2_schedules_by_lexicographic_default(fixture, tmp_path):
    name, budget = runs.SOLVE_FIXTURES[fixture]
    problem = runs.SOLVE_CASES[name].make_problem()
    path = copy_fixture(fixture, tmp_path)
    expected = EXPECTED[fixture]
    for _ in range(2):
        search = Search.open(path, problem)
        result = search.result()
        saved_orders = [json.loads(text.partition(" ")[2]) for text in expected["solutions"]]
        assert sorted(result.solutions.tolist()) == sorted(saved_orders)
        assert [problem(solution) for solution in result.solutions] == result.values.tolist()
        assert [result.generations, result.evaluations] == expected["counters"][:2]
        assert result.history["evaluations"].tolist() == json.loads(expected["history"][1])
        search.save(path)
    assert runs.solve_case(name, checkpoint=path, **budget).value == result.value


@pytest.mark.parametrize("fixture", [name for name in runs.SOLVE_FIXTURES if not has_default_schedule_objective(name)])
def test_solve_opens_format_2_losslessly(fixture, tmp_path):
    name, budget = runs.SOLVE_FIXTURES[fixture]
    path = copy_fixture(fixture, tmp_path)
    expected = EXPECTED[fixture]
    if fixture == "noise-18-evaluations":  # Saved before noise was detected. Verification on resume detects it.
        expected = expected | {"standard_error": "nan", "solutions": ANY}  # The value is then a mean.
    for _ in range(2):  # The second pass reads the file that the first saved.
        summary = summarize_run(lambda: runs.solve_case(name, checkpoint=path, **budget))
        assert mask_standard_errors(summary) == mask_standard_errors(expected)


@pytest.mark.parametrize("fixture", [*runs.RACING_FIXTURES, runs.IN_FLIGHT_FIXTURE])
def test_search_opens_interrupted_format_2_run_losslessly(fixture, tmp_path):
    problem = runs.SOLVE_CASES[CASE_BY_FIXTURE[fixture]].make_problem()
    assert summarize_run(Search.open(copy_fixture(fixture, tmp_path), problem).result) == EXPECTED[fixture]


@pytest.mark.parametrize("fixture", [fixture for fixture in CASE_BY_FIXTURE if "counters" in EXPECTED[fixture]])
def test_solve_continues_format_2_run(fixture, tmp_path):
    case = runs.SOLVE_CASES[CASE_BY_FIXTURE[fixture]]
    problem = case.make_problem()
    budget = EXPECTED[fixture]["counters"][1] + 200
    result = solve(problem, checkpoint=copy_fixture(fixture, tmp_path), max_evaluations=budget, **case.options)
    assert result.evaluations == budget or result.stop_reason in ("exhausted", "optimum", "proved")
    if result.standard_error is None:
        assert np.array_equal([problem(solution) for solution in result.solutions], result.values)


@pytest.mark.parametrize("fixture", runs.SEARCH_FIXTURES)
def test_search_opens_format_2_losslessly_and_accepts_pending_solutions(fixture, tmp_path):
    name, state = runs.SEARCH_FIXTURES[fixture]
    case = runs.SEARCH_CASES[name]
    path = copy_fixture(fixture, tmp_path)
    expected = dict(EXPECTED[fixture])
    pending = expected.pop("pending")
    for _ in range(2):
        search = Search.open(path, case.make_problem())
        summary = summarize_run(search.result)
        if name == "noise":  # A candidate in the unfinished race may be significantly better than the last winner.
            assert search.result().value <= float(expected["solutions"][0].split()[0])
            summary |= {"solutions": expected["solutions"], "standard_error": expected["standard_error"]}
        assert summary == expected
        search.save(path)

    solutions = case.make_problem().space.validate_batch(pending) if pending else search.ask()
    if state == "solutions-pending":
        assert not any(solution in pending for solution in serialize_solutions(search.ask(3)))
    values = [case.objective(solution) for solution in solutions]
    search.tell(values, solutions=solutions if state == "solutions-pending" else None)
    assert search.evaluations == expected["counters"][1] + len(solutions)
    assert len(search.ask())


@pytest.mark.parametrize("fixture", [name for name in runs.SOLVE_FIXTURES if "paper" in name or "node-based" in name])
def test_paper_settings_resume_format_2_as_uninterrupted_run(fixture, tmp_path):
    name = CASE_BY_FIXTURE[fixture]
    path = copy_fixture(fixture, tmp_path)
    resumed = summarize_run(lambda: runs.solve_case(name, checkpoint=path, max_generations=9))
    assert resumed == summarize_run(lambda: runs.solve_case(name, max_generations=9))
