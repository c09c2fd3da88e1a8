"""What a run infers from a user's values: noise under ask and tell, flat objectives, and cancellation."""

import itertools

import numpy as np
import pytest

from coinac import PermutationProblem, Search, solve


@pytest.mark.parametrize("count", [None, 1, 4])
@pytest.mark.parametrize("seed", range(3))
def test_search_detects_noise_in_told_values(seed, count):
    generator = np.random.default_rng(seed)
    matrix = generator.integers(1, 99, (12, 12))
    search = Search(PermutationProblem(12), seed=seed)
    while search.evaluations < 400:
        search.tell([matrix[order[:-1], order[1:]].sum() + generator.normal(0, 60) for order in search.ask(count)])
    result = search.result()
    assert abs(result.value - matrix[result.best[:-1], result.best[1:]].sum()) < 4 * result.standard_error


def test_search_asks_for_few_repeats_of_exact_values():
    matrix = np.random.default_rng(0).integers(1, 99, (30, 30))
    search = Search(PermutationProblem(30), seed=0)
    asked_orders = []
    for _ in range(100):
        orders = search.ask(4)
        asked_orders += map(tuple, orders)
        search.tell([matrix[order[:-1], order[1:]].sum() for order in orders])
    assert 3 <= len(asked_orders) - len(set(asked_orders)) <= 8
    assert search.result().standard_error is None


@pytest.mark.parametrize("seed", range(20))
def test_solve_makes_no_claim_on_rare_random_wins(seed):
    generator = np.random.default_rng(seed)

    def run_trial(order):
        return float(generator.random() < (0.1 if order[0] == 0 else 0.005))

    assert not solve(PermutationProblem(4, run_trial, maximize=True), seed=seed, max_evaluations=500).optimal


def test_solve_counts_feasible_solutions_of_constant_objective():
    result = solve(PermutationProblem(4, lambda _: 0, violation=lambda order: order[0]), seed=1)
    assert (result.best_count, result.complete) == (6, True)


@pytest.mark.parametrize("offset", [0, 1000])
@pytest.mark.parametrize("tenths", [(1, 2, 3, 3, 2, 1), (1, 2, 3, 3, 2, 2), (7, 11, 13, 17, 19, 5)])
def test_solve_counts_ties_when_terms_cancel(tenths, offset):
    def compute_imbalance(weights, order):
        return abs(weights[order[:3]].sum() - weights[order[3:]].sum())

    exact = [compute_imbalance(np.array(tenths), list(order)) for order in itertools.permutations(range(6))]
    weights = np.array(tenths) / 10 + offset
    result = solve(PermutationProblem(6, lambda order: compute_imbalance(weights, order)), seed=1)
    assert (result.best_count, result.complete) == (exact.count(min(exact)), True)


@pytest.mark.parametrize("base", [0.5, 0.3])
def test_solve_distinguishes_tiny_products(base):
    problem = PermutationProblem(6, lambda order: base ** (20 * int((order == np.arange(6)).sum())))
    assert solve(problem, seed=1).solutions.tolist() == [[0, 1, 2, 3, 4, 5]]
