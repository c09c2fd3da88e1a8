"""The default search does not spend its budget on moves that leave the cost unchanged."""

import numpy as np
import pytest

from coinac import PermutationProblem, Search, solve
from tests.helpers import get_reproducible_fields

WEIGHTS = np.random.default_rng(0).permutation(100)


def score_prefix(order):
    return WEIGHTS[order[:10]] @ np.arange(10, 0, -1)


def get_prefix(order):
    return tuple(order[:10].tolist())


def get_prefix_set(order):
    return frozenset(order[:10].tolist())


@pytest.mark.parametrize("key", [None, get_prefix, get_prefix_set])
@pytest.mark.parametrize("seed", range(3))
def test_coin_solves_objective_that_ignores_most_positions(key, seed):
    problem = PermutationProblem(100, score_prefix, key=key)
    assert solve(problem, seed=seed, max_evaluations=10_000, target=165).value == 165


def test_search_ask_solves_objective_that_ignores_most_positions():
    search = Search(PermutationProblem(100, key=get_prefix), seed=1)
    while search.evaluations < 4000:
        search.tell([score_prefix(order) for order in search.ask(8)])
    assert search.value <= 170


def test_coin_seldom_repeats_key_of_interchangeable_items():
    generator = np.random.default_rng(2)
    models = generator.integers(4, size=40)
    setups = generator.integers(20, size=(4, 4))
    keys = []

    def sum_setups(order):
        keys.append(models[order].tobytes())
        return setups[models[order[:-1]], models[order[1:]]] @ np.arange(1, 40)

    solve(PermutationProblem(40, sum_setups, key=lambda order: models[order].tobytes()), seed=1, max_evaluations=2000)
    assert len(set(keys)) > 0.8 * len(keys)


def test_checkpoint_restores_recent_keys(tmp_path):
    problem = PermutationProblem(100, score_prefix, key=lambda order: str(order[:10].tolist()))
    for budget in (333, 2222, 2500):
        resumed = solve(problem, seed=1, max_evaluations=budget, checkpoint=tmp_path / "run")
    assert get_reproducible_fields(resumed) == get_reproducible_fields(solve(problem, seed=1, max_evaluations=2500))


def test_coin_finds_front_of_objectives_that_ignore_most_positions():
    def score_first_items(order):
        return order[0] + order[1], abs(order[0] - 9) + abs(order[1] - 9)

    problem = PermutationProblem(100, score_first_items, maximize=(False, False))
    result = solve(problem, seed=1, max_evaluations=3000)
    assert {tuple(point) for point in result.values.tolist()} == {(total, 18 - total) for total in range(1, 18)}
