"""The options of `solve`, and what its objective may do."""

import numpy as np
import pytest

from coinac import solve
from tests.helpers import (
    assert_same_result,
    compute_rugged_cost,
    make_permutation_problem,
)


@pytest.mark.parametrize(
    ("option", "error_type"),
    [
        ({"max_generation": 3}, TypeError),
        ({"max_generations": 0}, ValueError),
        ({"max_evaluations": 2.5}, ValueError),
        ({"max_seconds": -1}, ValueError),
        ({"max_seconds": "1"}, TypeError),
        ({"target": np.nan}, ValueError),
        ({"seed": -1}, ValueError),
        ({"within": -0.1}, ValueError),
        ({"threads": 0}, ValueError),
        ({"executor": 4}, TypeError),
        ({"callback": 4}, TypeError),
        ({"max_solutions": 0}, ValueError),
    ],
)
def test_solve_rejects_invalid_option_by_name(option, error_type):
    [name] = option
    with pytest.raises(error_type, match=name):
        solve(make_permutation_problem(), **option)


def test_objective_may_modify_its_argument():
    def overwrite_argument(order):
        value = compute_rugged_cost(order)
        order[:] = -1
        return value

    options = {"seed": 1, "max_generations": 20}
    result = solve(make_permutation_problem(12, overwrite_argument), **options)
    assert_same_result(result, solve(make_permutation_problem(12), **options))


def test_objective_may_reuse_returned_array():
    buffer = np.zeros(2)

    def write_values_to_buffer(order):
        buffer[:] = order[:2]
        return buffer

    result = solve(
        make_permutation_problem(6, write_values_to_buffer, maximize=(False, False)), seed=1, max_generations=5
    )
    assert (result.values == result.solutions[:, :2]).all()
