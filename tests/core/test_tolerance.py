"""The tolerance within which values tie follows the dtype of the data and of the objective's values."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from coinac import QAP, TSP, BitProblem, FlowShop, PermutationProblem, Search, Sequencing, solve

GRID = np.array(list(itertools.product(range(4), range(4)))) * 0.1 + 0.3
TENTHS = np.random.default_rng(5).integers(1, 8, (3, 7, 7)) / 10

PROBLEM_FACTORIES = {
    "tsp-matrix": lambda convert: TSP(convert(TENTHS[0])),
    "tsp-points": lambda convert: TSP.from_points(convert(GRID)),
    "tsp-computed-matrix": lambda convert: TSP(np.linalg.norm(convert(GRID)[:, None] - convert(GRID), axis=2)),
    "tsp-frame": lambda convert: TSP(pd.DataFrame(convert(TENTHS[2]))),
    "makespan": lambda convert: FlowShop(convert(TENTHS[0, :, :3])),
    "flow-time": lambda convert: FlowShop(convert(TENTHS[1, :, :2]), "flow_time"),
    "qap": lambda convert: QAP(convert((TENTHS[0] > 0.6) / 10), convert(TENTHS[1])),
    "schedule": lambda convert: Sequencing(convert(TENTHS[0, 0]), lines=2, objective="makespan"),
    "schedule-deadline": lambda convert: Sequencing(convert(np.array([0.1, 0.3, 0.6, 0.1, 0.7])), lines=2, horizon=0.9),
}


@pytest.mark.parametrize("name", PROBLEM_FACTORIES)
def test_builtin_problem_has_same_ties_in_float32(name):
    make_problem = PROBLEM_FACTORIES[name]
    expected = solve(make_problem(np.float64), seed=1, prove=True)
    result = solve(make_problem(np.float32), seed=1, prove=True)
    assert (result.complete, result.best_count) == (True, expected.best_count)
    assert sorted(result.solutions.tolist()) == sorted(expected.solutions.tolist())


def make_tour_objective(dtype):
    distances = (TENTHS[0] + TENTHS[0].T).astype(dtype)
    return lambda tours: distances[tours, np.roll(tours, 1, axis=-1)].sum(axis=-1)


@pytest.mark.parametrize("interface", ["serial", "vectorized", "executor", "in_flight", "tell", "checkpoint"])
def test_float32_objective_has_same_ties_as_float64(interface, tmp_path):
    expected = solve(PermutationProblem(7, make_tour_objective(np.float64)), seed=1)
    compute_length = make_tour_objective(np.float32)
    problem = PermutationProblem(7, compute_length, vectorized=interface == "vectorized")
    if interface == "tell":
        search = Search(PermutationProblem(7), seed=1)
        while search.evaluations <= 5040:
            search.tell(compute_length(search.ask()))
        result = search.result()
    elif interface in ("executor", "in_flight"):
        with ThreadPoolExecutor(1) as executor:
            result = solve(problem, seed=1, executor=executor, in_flight=4 if interface == "in_flight" else None)
    else:
        result = solve(problem, seed=1, checkpoint=tmp_path / "run")
    assert result.complete
    if interface == "checkpoint":
        result = Search.open(tmp_path / "run", PermutationProblem(7, compute_length)).result()
    assert len(set(result.values.tolist())) > 1
    assert sorted(result.solutions.tolist()) == sorted(expected.solutions.tolist())


def test_float32_bit_objective_has_same_ties_as_float64():
    optimum_counts = []
    for dtype in (np.float64, np.float32):
        weights = (np.arange(1, 11) / 10).astype(dtype)
        problem = BitProblem(
            10,
            lambda bits, weights=weights: weights[bits].sum(),
            maximize=True,
            violation=lambda bits: max(0, bits @ range(1, 11) - 23),
        )
        optimum_counts.append(solve(problem, seed=1).best_count)
    assert optimum_counts[0] == optimum_counts[1] > 10
