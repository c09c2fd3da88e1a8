"""Edge assembly on populations of tours. Most tests lower its size threshold, so that small instances use it."""

import numpy as np
import pytest

from coinac import COIN, TSP, Search, solve
from coinac.problems.tsp import local_search
from tests.helpers import get_reproducible_fields, get_search_state
from tests.timing import poll_after_each_kernel

POINTS = np.random.default_rng(5).random((150, 2)) * 1000
MATRIX = TSP.from_points(POINTS).matrix
PROBLEMS = {
    "points": TSP.from_points(POINTS, "EUC_2D"),
    "matrix": TSP(MATRIX),
    "path": TSP.from_points(POINTS, closed=False, start=3, end=4),
    "fixed edges": TSP.from_points(POINTS, fixed_edges=[(0, 1), (1, 2), (7, 9)]),
    "forbidden edges": TSP(np.where((np.add.outer(range(150), range(150)) % 5 == 0) & (MATRIX > 0), np.inf, MATRIX)),
}


@pytest.fixture
def force_edge_assembly(monkeypatch):
    monkeypatch.setattr(local_search, "MAX_CITIES_WITHOUT_EDGE_ASSEMBLY", 20)


@pytest.mark.parametrize("problem", PROBLEMS.values(), ids=PROBLEMS)
@pytest.mark.usefixtures("force_edge_assembly")
def test_edge_assembly_alone_matches_local_search(problem, monkeypatch):
    search = Search(problem, seed=1)
    while get_search_state(search).strategy.parent_generator.finished_population_count < 3:
        get_search_state(search).strategy.parent_generator.tasks_until_due = 0
        search.step()
    assert problem(search.result().best) == search.value
    monkeypatch.undo()
    assert search.value <= solve(problem, seed=1, max_generations=20).value * (1 + 1e-12)


@pytest.mark.usefixtures("force_edge_assembly")
def test_edge_assembly_is_independent_of_threads_and_resumes(tmp_path):
    problem = PROBLEMS["points"]
    uninterrupted = solve(problem, seed=1, max_generations=16, threads=1)
    for generations in range(2, 17):
        resumed = solve(problem, seed=1, max_generations=generations, threads=2, checkpoint=tmp_path / "run")
    assert get_reproducible_fields(resumed) == get_reproducible_fields(uninterrupted)


@pytest.mark.parametrize("budget", [9, 10, 30, 400, 2000])
@pytest.mark.usefixtures("force_edge_assembly")
def test_edge_assembly_uses_exact_evaluation_budget(budget):
    result = solve(PROBLEMS["path"], seed=1, max_evaluations=budget)
    assert (result.evaluations, PROBLEMS["path"](result.best)) == (budget, result.value)


@pytest.mark.parametrize("seconds", [0.005, 0.012, 0.03])
def test_edge_assembly_resumes_after_timeout_in_any_stage(seconds, tmp_path, clock, monkeypatch):
    clock.tick = 0.001
    poll_after_each_kernel(monkeypatch)
    problem = TSP.from_points(np.random.default_rng(1).random((3000, 2)))
    values = [solve(problem, seed=1, max_seconds=k * seconds, checkpoint=tmp_path / "run").value for k in (1, 2, 3)]
    assert values == sorted(values, reverse=True)


def test_edge_assembly_finds_shorter_tour_with_entropy_selection():
    problem = TSP.from_points(np.random.default_rng(1).random((1500, 2)))
    lengths = []
    for step in (None, 0):
        search = Search(problem, COIN(step=step), seed=1)
        while get_search_state(search).strategy.parent_generator.finished_population_count < 2:
            search.step()
        lengths.append(search.value)
    assert lengths[0] < lengths[1]


def test_edge_assembly_is_disabled_on_lattice():
    grid = TSP.from_points(np.indices((30, 30)).reshape(2, -1).T * 0.1)
    assert get_search_state(Search(grid)).strategy.parent_generator is None
    assert solve(grid, seed=1, target=90.0001, max_generations=30).stop_reason == "target"
