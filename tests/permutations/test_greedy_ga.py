from dataclasses import replace

import numpy as np
import pytest

from coinac import TSP, GreedyGA, PermutationProblem, Search, solve
from tests.helpers import (
    canonicalise_permutation,
    compute_tour_length,
    enumerate_optima,
    get_reproducible_fields,
    get_search_state,
    make_random_tsp,
)


def get_edges(tour):
    return {frozenset(edge) for edge in zip(tour.tolist(), np.roll(tour, 1).tolist(), strict=True)}


@pytest.mark.parametrize("seed", range(20))
def test_greedy_ga_children_keep_common_edges_of_best_two_and_replace_worst_two(seed):
    rng = np.random.default_rng(seed)
    first_parent = np.arange(20)
    second_parent = np.concatenate([first_parent[:4], first_parent[4:11][::-1], rng.permutation(first_parent[11:])])
    initial_solutions = [first_parent, second_parent, *(rng.permutation(20) for _ in range(3))]
    search = Search(PermutationProblem(20), GreedyGA(5, mutation=0), seed=seed, initial=initial_solutions)
    search.ask()
    search.tell([1, 2, 3, 4, 5])
    children = search.ask()
    search.tell([6, 7])
    for child in children:
        assert sorted(child) == list(range(20))
        assert get_edges(first_parent) & get_edges(second_parent) <= get_edges(child)
        assert len(get_edges(child) - get_edges(first_parent) - get_edges(second_parent)) <= 5
    assert sorted(get_search_state(search).strategy.population.costs) == [1, 2, 3, 6, 7]
    assert search.evaluations == 7


@pytest.mark.parametrize(
    "problem",
    [make_random_tsp(12), make_random_tsp(12, metric=None), TSP(np.arange(81).reshape(9, 9) ** 3 % 5)],
    ids=["integer", "real", "directed"],
)
@pytest.mark.parametrize("options", [{}, {"within": 0.1, "max_solutions": 9}])
def test_greedy_ga_kernel_loop_matches_single_steps(problem, options):
    search = Search(problem, GreedyGA(40), seed=1, **options)
    for _ in range(1500):
        search.step()
    stepped_result = replace(search.result(), stop_reason="max_generations")
    kernel_result = solve(problem, GreedyGA(40), seed=1, max_generations=1500, **options)
    assert get_reproducible_fields(kernel_result)[:3] == get_reproducible_fields(stepped_result)[:3]
    np.testing.assert_allclose(kernel_result.history["mean"], stepped_result.history["mean"])


def test_greedy_ga_finds_all_optimal_tours_of_small_tsp():
    problem = make_random_tsp(8)
    matrix = problem.matrix.tolist()
    min_length, optimal_tours = enumerate_optima(
        8, lambda tour: compute_tour_length(matrix, tour), cyclic=True, symmetric=True
    )
    result = solve(problem, GreedyGA(), seed=1)
    assert result.value == min_length
    assert {canonicalise_permutation(tour, cyclic=True, symmetric=True) for tour in result.solutions} == optimal_tours
