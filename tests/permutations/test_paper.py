"""The compiled `COIN.paper()` against the reference implementation in plain Python."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from coinac import COIN, PermutationProblem, Search, read_tsp, solve
from coinac._kernels import paper
from coinac.formats import bundled
from tests.helpers import make_random_tsp
from tests.reference import coin as reference

MIN_P_VALUE = 1e-3


def sample_orders(matrix, count, by_position=False):
    slots = np.empty_like(matrix, np.uint16)
    thresholds = np.empty_like(matrix, np.uint32)
    orders = np.empty((count, len(matrix)), np.int64)
    paper.build_alias_tables(matrix, slots, thresholds)
    paper.draw_orders(matrix, slots, thresholds, by_position, 7, 0, orders)
    return orders


def make_skewed_matrix(n, by_position, exponent):
    weights = np.random.default_rng(n).random((n, n)) ** exponent + 0.02
    if not by_position:
        np.fill_diagonal(weights, 0)
    return weights / weights.sum(axis=1, keepdims=True)


def test_paper_coin_initialises_matrix_as_table_1():
    assert Search(PermutationProblem(5), COIN.paper()).model.tolist() == reference.make_initial_matrix(5)


@given(
    n=st.integers(4, 12),
    step=st.sampled_from([0.01, 0.1, 3.0]),
    by_position=st.booleans(),
    negative=st.booleans(),
    seed=st.integers(0, 999),
)
def test_paper_coin_updates_matrix_as_equation_3(n, step, by_position, negative, seed):
    algorithm = COIN.paper(population=60, step=step, model="position" if by_position else "edge", negative=negative)
    search = Search(PermutationProblem(n, noisy=False), algorithm, seed=seed)  # random costs would look like noise
    expected = reference.make_initial_matrix(n, by_position)
    generator = np.random.default_rng(seed)
    for _ in range(4):
        batch = search.ask()
        costs = generator.permutation(60)
        search.tell(costs)
        ranked_orders = batch[costs.argsort()].tolist()
        worse_orders = ranked_orders[-3:] if negative else []
        expected = reference.update_matrix(expected, ranked_orders[:3], worse_orders, step, by_position)
        np.testing.assert_allclose(search.model, expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize("by_position", [False, True])
@pytest.mark.parametrize("n", [4, 6])  # at 6, both the alias tables and the roulette wheel are used
def test_sampler_follows_exact_distribution(n, by_position):
    matrix = make_skewed_matrix(n, by_position, exponent=1)
    sample_count = 300_000
    counts = Counter(map(tuple, sample_orders(matrix, sample_count, by_position).tolist()))
    probabilities = reference.compute_distribution(matrix.tolist(), by_position)
    observed = [counts[order] for order in probabilities]
    expected = [sample_count * probability for probability in probabilities.values()]
    assert chisquare(observed, expected).pvalue > MIN_P_VALUE


@pytest.mark.parametrize("position", [1, 10, 25, 37])
def test_sampler_follows_matrix_row_among_unused_items(position):
    matrix = make_skewed_matrix(40, by_position=False, exponent=8)
    orders = sample_orders(matrix, 40_000)
    unused_items = np.sort(orders[:, position:], axis=1)
    probabilities = np.take_along_axis(matrix[orders[:, position - 1]], unused_items, axis=1)
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    is_drawn = unused_items == orders[:, position, None]
    ranked_columns = probabilities.argsort(axis=1)
    observed = np.take_along_axis(is_drawn, ranked_columns, axis=1).sum(axis=0)
    expected = np.take_along_axis(probabilities, ranked_columns, axis=1).sum(axis=0)
    assert chisquare(observed, expected).pvalue > MIN_P_VALUE


def test_sampler_returns_permutations_when_unused_items_have_zero_weight():
    matrix = np.zeros((30, 30))
    matrix[1:, 0] = 1
    matrix[0, 1] = 1
    assert (np.sort(sample_orders(matrix, 100), axis=1) == np.arange(30)).all()


def test_paper_coin_finds_all_optima_of_small_problem():
    result = solve(read_tsp(bundled("II")), COIN.paper(), seed=1, max_generations=150)
    assert result.value == pytest.approx(24.716970945)
    assert len(result.solutions) == 24


def test_paper_coin_rejects_oversized_problem_and_population():
    with pytest.raises(ValueError, match="limit of n = 2,000"):
        solve(make_random_tsp(2001), COIN.paper())
    with pytest.raises(ValueError, match="population of 1,000,000 is past the limit"):
        solve(make_random_tsp(500), COIN.paper(population=10**6))


def test_paper_coin_rejects_local_search_without_parents():
    with pytest.raises(ValueError, match="parents=True"):
        COIN.paper(local_search=True)


def test_coin_str_round_trips_without_parents():
    assert eval(str(COIN(parents=False))) == COIN(parents=False)
