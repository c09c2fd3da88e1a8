"""Pareto fronts of permutation problems, against brute force and published points."""

import numpy as np
import pytest

from coinac import COIN, TSP, FlowShop, GreedyGA, PermutationProblem, Search, read_tsp, solve
from tests.helpers import (
    canonicalise_permutation,
    compute_flowshop_costs,
    compute_tour_length,
    compute_two_objectives,
    enumerate_pareto_set,
)


def get_points_by_order(result, **symmetries):
    """Return a mapping from each canonical solution of `result` to its values, and assert that none repeats."""
    points_by_order = {
        canonicalise_permutation(order, **symmetries): tuple(point)
        for order, point in zip(result.solutions, result.values.tolist(), strict=True)
    }
    assert len(points_by_order) == len(result.solutions)
    return points_by_order


@pytest.mark.parametrize(
    ("objective_count", "n", "symmetric"), [(2, 8, True), (2, 7, False), (3, 7, True), (2, 3, False)]
)
@pytest.mark.parametrize("scale", [1, 0.1])
def test_solve_finds_exact_front_of_tsp(objective_count, n, symmetric, scale):
    distances = np.random.default_rng(n).integers(1, 6, (objective_count, n, n))
    if symmetric:
        distances = distances + distances.transpose(0, 2, 1)
    matrices = distances.tolist()

    def compute_lengths(tour):
        return tuple(compute_tour_length(matrix, tour) for matrix in matrices)

    expected = enumerate_pareto_set(n, compute_lengths, cyclic=True, symmetric=symmetric)
    result = solve(TSP(distances * scale), seed=1)
    assert set(get_points_by_order(result, cyclic=True, symmetric=symmetric)) == set(expected)


@pytest.mark.parametrize("seed", range(3))
def test_solve_finds_exact_front_of_flowshop(seed):
    processing_times = np.random.default_rng(seed).integers(1, 20, (7, 4)).tolist()
    expected = enumerate_pareto_set(7, lambda order: compute_flowshop_costs(processing_times, order))
    result = solve(FlowShop(processing_times, ("makespan", "flow_time")), seed=1)
    assert get_points_by_order(result) == expected


@pytest.mark.parametrize("offset", [0, 10**30])
def test_solve_finds_exact_front_of_black_box_with_mixed_directions(offset):
    def compute_values(order):
        minimised, maximised = compute_two_objectives(np.array(order))
        return np.inf if order[0] == 3 else (offset + minimised, maximised)

    def compute_costs(order):
        if order[0] == 3:
            return np.inf, np.inf
        minimised, maximised = compute_values(order)
        return minimised, -maximised

    expected = {order: compute_values(order) for order in enumerate_pareto_set(6, compute_costs)}
    result = solve(PermutationProblem(6, compute_values, maximize=(False, True)), seed=1, max_evaluations=6000)
    assert get_points_by_order(result) == expected
    assert result.values[:, 0].tolist() == sorted(result.values[:, 0])


def test_pareto_archive_evicts_repeated_points_before_crowded_ones():
    search = Search(PermutationProblem(12, maximize=(False, False)), COIN(population=6), seed=1, max_solutions=4)
    search.ask()
    search.tell([(0, 100), (0, 100), (1, 99), (2, 98), (50, 50), (100, 0)])
    assert search.result().values.tolist() == [[0, 100], [2, 98], [50, 50], [100, 0]]
    assert search.result().archive_full


def test_solve_excludes_edges_forbidden_in_any_objective():
    distances = np.random.default_rng(0).integers(1, 9, (2, 7, 7)).astype(float)
    distances[0, 0, 1:4] = np.inf
    distances[1, 2, 3:6] = np.inf
    matrices = distances.tolist()

    def compute_lengths(tour):
        lengths = tuple(compute_tour_length(matrix, tour) for matrix in matrices)
        return lengths if max(lengths) < np.inf else (np.inf, np.inf)

    expected = enumerate_pareto_set(7, compute_lengths, cyclic=True)
    assert get_points_by_order(solve(TSP(distances), seed=1), cyclic=True) == expected


def test_solve_approaches_exact_points_of_kroab100(data_directory):
    matrices = [read_tsp(data_directory / "tsplib" / f"kro{name}100.tsp").matrix for name in "AB"]
    points_path = data_directory / "biobjective" / "kroAB100_points.csv"
    exact_points = np.loadtxt(points_path, delimiter=",", skiprows=1, usecols=(0, 1))
    points = solve(TSP(matrices), seed=1, max_generations=1200).values
    worst_ratios = (points / exact_points[:, None]).max(axis=2)  # by exact point, then by found point
    assert worst_ratios.min(axis=1).max() < 1.01


def test_front_result_has_no_single_best():
    result = solve(PermutationProblem(6, compute_two_objectives, maximize=(False, False)), max_generations=2)
    assert str(result).startswith("Front found")
    for name in ("best", "value"):
        with pytest.raises(ValueError, match=f"no single `{name}`"):
            getattr(result, name)


@pytest.mark.parametrize("options", [{"target": 1}, {"within": 0.1}, {"algorithm": GreedyGA()}])
def test_solve_rejects_single_objective_option_on_front(options):
    with pytest.raises(ValueError, match="objective"):
        solve(PermutationProblem(6, compute_two_objectives, maximize=(False, False)), **options)


def test_solve_rejects_scalar_value_on_front():
    with pytest.raises(ValueError, match="needs 2 values"):
        solve(PermutationProblem(6, lambda order: 1, maximize=(False, False)))
