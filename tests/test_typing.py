"""The types that mypy infers for the public API."""

from pathlib import Path

import pytest

PROGRAM = """
from typing import assert_type

import numpy as np
from numpy.typing import NDArray

from coinac import COIN, TSP, BitString, FlowShop, OneMax, PermutationProblem, Result, Search, repeat, solve

IntArray = NDArray[np.int64]

assert_type(solve(TSP([[0]])).best, IntArray)
assert_type(solve(FlowShop([[1]])).solutions, IntArray)
assert_type(solve(OneMax(8)).best, BitString)
assert_type(solve(OneMax(8)).solutions, tuple[BitString, ...])
assert_type(solve(OneMax(8)).value, float)
assert_type(repeat(OneMax(8))[0].best, BitString)
assert_type(Search(PermutationProblem(8)).ask(), IntArray)
assert_type(Search(OneMax(8)).ask(), list[BitString])
assert_type(Search(OneMax(8)).result(), Result[BitString])
unparameterized: Result = solve(OneMax(8))
COIN.paper(population=3)
COIN.paper(populaton=3)  # type: ignore[call-arg]
"""


def test_result_type_follows_problem_type():
    api = pytest.importorskip("mypy.api")
    cache_directory = Path(__file__).parents[1] / ".mypy_cache"
    report, _, status = api.run(["--strict", "--config-file=", f"--cache-dir={cache_directory}", "-c", PROGRAM])
    assert status == 0, report
