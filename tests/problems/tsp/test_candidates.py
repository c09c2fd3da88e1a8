"""Nearest neighbours and α-nearness, compared with brute force."""

import itertools

import numpy as np
import pytest

from coinac import TSP
from coinac._kernels import candidates
from coinac.problems.tsp.candidates import find_nearest_neighbours, find_neighbours, select_alpha_nearest
from coinac.runtime.thread_pool import ThreadPool
from tests.helpers import compute_tour_length, enumerate_optima, make_random_tsp
from tests.problems.tsp.helpers import make_matrix_tsp, make_uniform_points

parametrize_seed = pytest.mark.parametrize("seed", range(6))


def test_neighbours_start_with_nearest_cities():
    problem = make_random_tsp(1300, metric=None)
    nearest = find_neighbours(problem.distances[0], 8, 4, ThreadPool(2))[:, :8]
    assert (nearest == problem.matrix.argsort(axis=1)[:, 1:9]).all()


@pytest.mark.parametrize(
    "points", [np.zeros((1300, 2)), make_uniform_points(1300).round(1), make_uniform_points(1950).reshape(-1, 3)]
)
def test_kd_tree_finds_nearest_neighbours_of_duplicate_and_3d_points(points):
    problem = TSP.from_points(points)
    matrix = problem.matrix + np.diag(np.full(1300, np.inf))
    nearest = find_nearest_neighbours(problem.distances[0], 9, ThreadPool(2))
    assert (np.take_along_axis(matrix, nearest, axis=1) == np.sort(matrix, axis=1)[:, :9]).all()


def enumerate_one_trees(n):
    """Yield every spanning tree on cities 1 to n - 1, with every pair of edges at city 0."""
    city_pairs = list(itertools.combinations(range(1, n), 2))
    for tree in itertools.combinations(city_pairs, n - 2):
        reached_cities = {1}
        for _ in tree:
            reached_cities.update(*(edge for edge in tree if reached_cities.intersection(edge)))
        if len(reached_cities) == n - 1:
            yield from ({*tree, (0, first), (0, second)} for first, second in city_pairs)


def compute_reference_alphas(matrix):
    """Return the minimum 1-tree's cost and edges, and for each edge the extra cost of the cheapest 1-tree with it."""
    costs_and_trees = [(sum(matrix[edge] for edge in tree), tree) for tree in enumerate_one_trees(len(matrix))]
    min_cost, min_tree = min(costs_and_trees, key=lambda cost_and_tree: cost_and_tree[0])
    alphas = {
        edge: min(cost for cost, tree in costs_and_trees if edge in tree) - min_cost
        for edge in itertools.combinations(range(len(matrix)), 2)
    }
    return min_cost, min_tree, alphas


@parametrize_seed
def test_one_tree_matches_reference_degrees_and_alphas(seed):
    matrix = np.random.default_rng(seed).random((6, 6))
    _, expected_tree, expected_alphas = compute_reference_alphas(matrix)
    edges = np.array(list(expected_alphas), dtype=np.int32)
    costs = matrix[*edges.T]
    degrees = np.empty(6)
    alphas = np.empty(len(edges))
    candidates.compute_one_tree(edges, costs, costs.argsort(), degrees, alphas)
    assert degrees.tolist() == np.bincount(np.ravel(list(expected_tree))).tolist()
    assert alphas == pytest.approx(list(expected_alphas.values()))


@parametrize_seed
def test_alpha_nearest_raises_lower_bound_and_sorts_candidates_by_alpha(seed):
    matrix = make_matrix_tsp(6, seed).matrix
    neighbours = np.array([np.delete(np.arange(6), city) for city in range(6)], dtype=np.int32)
    candidate_lists = select_alpha_nearest(neighbours, np.take_along_axis(matrix, neighbours, axis=1), 5, ThreadPool(1))
    penalties = candidate_lists.pi
    initial_bound, _, _ = compute_reference_alphas(matrix)
    penalised_cost, _, alphas = compute_reference_alphas(matrix + penalties + penalties[:, None])
    min_length, _ = enumerate_optima(6, lambda tour: compute_tour_length(matrix, tour))
    assert initial_bound - 1e-6 <= penalised_cost - 2 * penalties.sum() <= min_length + 1e-6
    assert (candidate_lists.costs == np.take_along_axis(matrix, candidate_lists.cities, axis=1)).all()
    for city, row in enumerate(candidate_lists.cities.tolist()):
        assert sorted(row) == neighbours[city].tolist()
        assert np.diff([alphas[min(city, other), max(city, other)] for other in row]).min() > -1e-3
