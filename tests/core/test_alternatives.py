"""`alternatives=k`: near-optimal solutions with a large pairwise distance."""

import itertools

import numpy as np
import pytest

from coinac import QAP, TSP, FlowShop, PermutationProblem, Sequencing, most_different, plot, solve
from coinac.cli import main
from tests.helpers import make_permutation_problem

RNG = np.random.default_rng(0)
MATRIX = RNG.integers(1, 100, (20, 20))
PROBLEMS = {
    "tour": TSP.from_points(RNG.random((40, 2))),
    "directed path": TSP(MATRIX + 50, closed=False, start=3, fixed_edges=[(1, 2)]),
    "flow shop": FlowShop(MATRIX[:, :5]),
    "assignment": QAP(10 * np.eye(20, k=1) + (MATRIX > 50), abs(np.arange(20) - np.arange(20)[:, None] - 0.25)),
    "schedule": Sequencing(MATRIX[0], setups=MATRIX + 100, lines=2, before=[(0, 1)], objective="makespan"),
    "user-defined": PermutationProblem(
        20, lambda batch: MATRIX[range(20), batch].sum(1), maximize=True, vectorized=True
    ),
}


def compute_min_distance(problem, solutions):
    return min(
        problem.space.compute_distances(first[None], second)[0]
        for first, second in itertools.combinations(solutions, 2)
    )


@pytest.mark.parametrize("problem", PROBLEMS.values(), ids=PROBLEMS)
def test_alternatives_are_near_optimal_and_more_diverse_than_archive(problem):
    options = {"seed": 1, "within": 0.08, "max_solutions": 500}
    baseline = solve(problem, max_generations=300 if problem.objective else 6, **options)
    result = solve(problem, alternatives=4, **options)
    assert [problem(solution) for solution in result.solutions] == result.values.tolist()
    gaps = abs(result.values / result.value - 1).tolist()
    assert len(gaps) == 4
    assert gaps == sorted(gaps)
    assert max(gaps) <= 0.08
    baseline_distance = compute_min_distance(problem, most_different(problem, baseline, 4))
    assert compute_min_distance(problem, result.solutions) > baseline_distance
    assert plot.differences(problem, result).get_title().startswith("4 solutions")


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        (TSP(np.ones((6, 6))), [0, 0, 2]),
        (TSP(np.triu(np.ones((6, 6))), closed=False), [1, 5, 3]),
        (FlowShop(np.ones((6, 6))), [5, 9, 1]),
        (QAP(np.ones((6, 6)), np.ones((6, 6))), [6, 6, 2]),
        (PermutationProblem(6), [1, 1, 2]),
        (Sequencing(np.ones(5), lines=2), [1, 5, 3]),
    ],
)
def test_distance_of_rotation_reversal_and_swap_from_identity(problem, expected):
    permutations = np.array([[1, 2, 3, 4, 5, 0], [5, 4, 3, 2, 1, 0], [0, 2, 1, 3, 4, 5]])
    assert problem.space.compute_distances(permutations, np.arange(6)).tolist() == expected


@pytest.mark.parametrize("item_count", [4, 12])
def test_alternatives_return_all_solutions_when_fewer_exist(item_count):
    problem = PermutationProblem(item_count, lambda order: order[0] // 2, key=lambda order: int(order[0]))
    result = solve(problem, seed=1, alternatives=5, max_evaluations=3000)
    assert sorted(result.solutions[:, 0]) == [0, 1]


@pytest.mark.parametrize("name", ["tour", "user-defined"])
def test_alternatives_respect_budget_and_reproduce_across_threads_and_resume(name, tmp_path):
    problem = PROBLEMS[name]
    options = {"seed": 1, "within": 0.05, "alternatives": 3, "max_evaluations": 20_001}
    expected = solve(problem, threads=1, checkpoint=tmp_path / "run", **options)
    assert expected.evaluations == 20_001
    assert np.array_equal(solve(problem, threads=2, **options).solutions, expected.solutions)
    assert np.array_equal(solve(problem, checkpoint=tmp_path / "run", **options).solutions, expected.solutions)


def test_alternatives_accept_prove(capsys, tmp_path):
    assert main(["tsp", "bundled:III", "--prove", "--alternatives", "3", "--plot", str(tmp_path / "a.png")]) == 0
    assert "Solutions:   3 of exactly 96" in capsys.readouterr().out


def test_alternatives_reject_multiple_objectives():
    with pytest.raises(ValueError, match="single objective"):
        solve(FlowShop(MATRIX, ("makespan", "flow_time")), alternatives=3)


@pytest.mark.parametrize("resumed_options", [{}, {"alternatives": 2}])
def test_resume_with_fewer_alternatives_keeps_saved_ones(resumed_options, tmp_path):
    problem = make_permutation_problem()
    options = {"seed": 1, "within": 0.8, "max_solutions": 5, "max_evaluations": 3000, "checkpoint": tmp_path / "run"}
    expected = solve(problem, alternatives=4, **options)
    solve(problem, **options, **resumed_options)
    assert solve(problem, alternatives=4, **options).solutions.tolist() == expected.solutions.tolist()
