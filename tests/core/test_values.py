"""How objective values are validated and ranked."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

from coinac import COIN, PermutationProblem, Search, solve
from coinac.core.selection import argsort_costs
from tests.helpers import (
    make_permutation_problem,
)


@pytest.mark.parametrize(("maximize", "expected"), [(False, 1), (True, 3)])
def test_tell_ranks_nan_last(maximize, expected):
    search = Search(PermutationProblem(9, maximize=maximize), COIN(population=3), seed=1)
    batch = search.ask()
    search.tell([3, np.nan, 1])
    assert search.result().value == expected
    assert (search.result().best == batch[0 if maximize else 2]).all()
    assert search.result().history["mean"].tolist() == [2]


@pytest.mark.parametrize(
    "values",
    [
        [2**53 + 1, 2**53, np.inf],
        [2**63 + 1, 2**63, 2**64],
        [0.3 + 1e-14, 0.3, 1],
        [1e12 + 1, 1e12, 1e13],
        [4e15 + 1, 4e15, 4e15 + 2],
        [2.0**70 + 2**18, 2.0**70, np.nan],
        [Fraction(1, 3) + Fraction(1, 10**40), Fraction(1, 3), 1],
        [Decimal("1.00000000000000000001"), Decimal(1), np.float32(2)],
    ],
)
def test_tell_compares_values_exactly(values):
    search = Search(PermutationProblem(9), COIN(population=3), seed=1)
    search.ask()
    search.tell(values)
    assert search.result().values.tolist() == [values[1]]


def test_solve_rejects_value_beyond_float_range():
    with pytest.raises(ValueError, match="limit of 1e308"):
        solve(make_permutation_problem(6, lambda order: 10**400))


def test_solve_rejects_multiple_values_for_single_objective():
    with pytest.raises(ValueError, match="give `maximize`"):
        solve(make_permutation_problem(6, lambda order: (1, 2)))


def test_ranking_orders_by_front_then_crowding_distance():
    costs = np.array([[5, 5], [0, 9], [1, 8], [9, 0], [4, 4], [np.inf, np.inf]])
    assert argsort_costs(costs).tolist() == [1, 3, 4, 2, 0, 5]
