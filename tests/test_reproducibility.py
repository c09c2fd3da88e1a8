"""One seed gives one run, whichever instructions NumPy and BLAS choose."""

import itertools
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from coinac import TSP, BitProblem, BitString, FlowShop, HiddenTarget, RunLengthEDA, Sequencing, solve
from coinac.runtime.reproducible import argsort_vector, multiply_matrices
from tests.helpers import get_reproducible_fields, make_permutation_problem, make_random_tsp


def print_outcomes():
    rng = np.random.default_rng(0)
    grid = np.array(list(itertools.product(range(12), repeat=2)))
    weights = rng.random((2, 40))
    switches = BitString.from_runs((index % 2, length) for index, length in enumerate(rng.integers(1, 10**13, 6)))
    cases = [
        (TSP.from_points(grid), {"max_generations": 6}),
        (TSP.from_points(np.tile(grid[:60], (2, 1))), {"max_generations": 3}),
        (TSP.from_points(grid, "GREAT_CIRCLE"), {"max_generations": 3}),
        (TSP(rng.integers(1, 9, (20, 20))), {"max_generations": 1, "prove": True, "max_solutions": 9}),
        (TSP(rng.random((2, 20, 20))), {"max_generations": 4}),
        (make_random_tsp(40), {"max_generations": 10, "within": 0.05, "alternatives": 4}),
        (FlowShop(rng.integers(1, 9, (15, 4)), ("makespan", "flow_time")), {"max_generations": 4}),
        (Sequencing(rng.integers(1, 3, 90), due=rng.integers(1, 99, 90), lines=2), {"max_evaluations": 3000}),
        (make_permutation_problem(20), {"max_evaluations": 1500, "within": 0.3, "alternatives": 3}),
        (BitProblem(40, lambda bits: weights[:, bits].sum(axis=1), maximize=(True, False)), {"max_evaluations": 900}),
        (HiddenTarget(switches), {"algorithm": RunLengthEDA(), "max_generations": 60}),
    ]
    for problem, options in cases:
        print(repr(problem), get_reproducible_fields(solve(problem, seed=1, **options)))


def test_solve_ignores_cpu_dispatch(capsys):
    features = np.show_config(mode="dicts")["SIMD Extensions"].get("found", [])
    if not features:
        pytest.skip("NumPy has only its baseline on this processor")
    environment = {**os.environ, "NPY_DISABLE_CPU_FEATURES": " ".join(features), "OPENBLAS_CORETYPE": "Nehalem"}
    command = [sys.executable, "-c", "from tests.test_reproducibility import print_outcomes; print_outcomes()"]
    expected = subprocess.check_output(command, env=environment, cwd=Path(__file__).parents[1], text=True)
    print_outcomes()
    assert capsys.readouterr().out.splitlines() == expected.splitlines()


@pytest.mark.parametrize("value_count", [5, 10**15])
def test_argsort_vector_is_stable(value_count):
    values = np.random.default_rng(0).integers(value_count, size=1000).astype(float)
    assert argsort_vector(values).tolist() == values.argsort(kind="stable").tolist()


@pytest.mark.parametrize("left_shape", [(3,), (4, 3)])
@pytest.mark.parametrize("right_shape", [(3,), (3, 2)])
def test_multiply_matrices_matches_matmul(left_shape, right_shape):
    rng = np.random.default_rng(0)
    left = rng.random(left_shape)
    right = rng.random(right_shape)
    np.testing.assert_allclose(multiply_matrices(left, right), left @ right, strict=True)
