"""Forbidden edges: finding a feasible tour, and reporting why none exists."""

import itertools

import numpy as np
import pytest

from coinac import TSP, Search, solve
from coinac._kernels.construction import CycleSearch
from tests.helpers import compute_tour_length, enumerate_optima


def make_planted_tour_matrix(n, extra_edge_count, seed, symmetric, forbidden=np.inf):
    rng = np.random.default_rng(seed)
    matrix = np.full((n, n), float(forbidden))
    tour = rng.permutation(n)
    matrix[tour, np.roll(tour, -1)] = rng.integers(1, 100, n)
    matrix[*rng.integers(n, size=(2, extra_edge_count))] = rng.integers(1, 100, extra_edge_count)
    return np.minimum(matrix, matrix.T) if symmetric else matrix, tour.tolist()


@pytest.mark.parametrize("forbidden", [np.inf, 1e9])
@pytest.mark.parametrize("symmetric", [True, False])
@pytest.mark.parametrize("extra_edge_count", [75, 300])
@pytest.mark.parametrize("seed", range(4))
def test_solve_finds_feasible_tour_in_sparse_graph(seed, extra_edge_count, symmetric, forbidden):
    matrix, tour = make_planted_tour_matrix(150, extra_edge_count, seed, symmetric, forbidden)
    options = [
        {},
        {"closed": False},
        {"closed": False, "start": tour[0], "end": tour[-1]},
        {"fixed_edges": [tour[3:5]]},
    ]
    assert solve(TSP(matrix, **options[seed]), seed=seed, max_generations=2).value < 150 * 100


def test_cycle_search_matches_brute_force():
    outcomes = set()
    for seed in range(60):
        rng = np.random.default_rng(seed)
        edges = rng.permutation(list(itertools.combinations(range(7), 2)))[: rng.integers(9, 14)].astype(np.int32)
        matrix = np.ones((7, 7))
        matrix[*edges.T] = matrix[*edges.T[::-1]] = 0
        min_length, _ = enumerate_optima(
            7, lambda tour, rows=matrix: compute_tour_length(rows, tour) if tour[0] == 0 else 1
        )
        exists = min_length == 0
        search = CycleSearch(7, edges, np.zeros(len(edges)), 0)
        cycle = search.find_cycle(seed, 10**6, np.zeros(1, np.uint8))
        assert (cycle is not None, search.is_infeasible) == (exists, not exists)
        assert cycle is None or np.bincount(cycle.ravel()).tolist() == [2] * 7
        outcomes.add(bool(exists))
    assert outcomes == {True, False}


def make_matrix_without(*cells, symmetric=True, value=np.inf):
    matrix = 1 + np.arange(144.0).reshape(12, 12) % 7
    if symmetric:
        matrix = matrix + matrix.T
    for cell in cells:
        matrix[cell] = value
    return np.maximum(matrix, matrix.T) if symmetric else matrix


@pytest.mark.parametrize(
    ("matrix", "options", "message"),
    [
        (make_matrix_without(3), {}, "city D has no allowed edge"),
        (make_matrix_without(3, value=1e30), {"closed": False}, "city D has no allowed edge"),
        ([make_matrix_without(), make_matrix_without(3)], {}, "city D has no allowed edge"),
        (make_matrix_without(np.s_[3, 1:]), {}, "only one allowed edge leads to city D"),
        (
            make_matrix_without(np.s_[3, 1:]),
            {"closed": False, "start": 4, "end": 5},
            "only one allowed edge leads to city D",
        ),
        (make_matrix_without(3, symmetric=False), {}, "no allowed edge leads out of city D"),
        (make_matrix_without(np.s_[:, 3:5], symmetric=False), {"closed": False}, "leads into city D or city E"),
        (make_matrix_without(np.s_[:6, 6:]), {}, "no allowed route joins city A and city G"),
        (make_matrix_without((1, 2)), {"fixed_edges": [(1, 2)]}, "fixed edge from city B to city C is forbidden"),
        (make_matrix_without(np.s_[:8, :10]), {}, "no tour can be made"),
    ],
)
def test_search_reports_infeasibility_reason_before_running(matrix, options, message):
    with pytest.raises(ValueError, match=f"no feasible solution exists: .*{message}"):
        Search(TSP(matrix, names="ABCDEFGHIJKL", **options))


def test_solve_ends_path_at_city_of_degree_one():
    assert 3 in solve(TSP(make_matrix_without(np.s_[3, 1:]), closed=False), seed=1).best[[0, -1]]
