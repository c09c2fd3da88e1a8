import itertools
import random
import statistics

import numpy as np
import pytest

from coinac import solve
from coinac.bits import BitProblem, BitString, HiddenTarget, RunLengthEDA


def make_random_runs(n, switch_count, seed):
    boundaries = [0, *sorted(random.Random(seed).sample(range(1, n), switch_count)), n]
    return BitString.from_runs(((seed + i) % 2, b - a) for i, (a, b) in enumerate(itertools.pairwise(boundaries)))


@pytest.mark.parametrize(
    ("n", "switch_count", "budget"),
    [(10**6, 20, 8000), (10**9, 20, 35_000), (10**15, 20, 35_000), (10**6, 200, 50_000)],
)
def test_run_length_eda_finds_target_within_budget(n, switch_count, budget):
    targets = [make_random_runs(n, switch_count, seed) for seed in range(5)]
    results = [solve(HiddenTarget(target), RunLengthEDA(), seed=1) for target in targets]
    assert [result.best for result in results] == targets
    assert statistics.median(result.evaluations for result in results) < budget


@pytest.mark.parametrize("bits", ["0", "1", "10", "01", "010", "1011"])
def test_run_length_eda_finds_short_targets(bits):
    assert solve(HiddenTarget(bits), RunLengthEDA(), seed=1).best == BitString(bits)


def test_run_length_eda_finds_isolated_bits_in_long_string():
    target = BitString.from_runs([(1, 1), (0, 777_777_777_777), (1, 1), (0, 10**11), (1, 1)])
    assert solve(HiddenTarget(target), RunLengthEDA(), seed=1).best == target


def test_run_length_eda_solves_nonlinear_objective():
    """The cost is the square root of a weighted Hamming distance plus a penalty per switch."""
    n = 5000
    target = make_random_runs(n, 8, 3).to_array()
    weights = np.random.default_rng(1).uniform(0.2, 5, n)

    def compute_cost(bits):
        return np.sqrt(weights[bits.to_array() != target].sum() + 0.01 * len(bits.switches))

    assert solve(BitProblem(n, compute_cost, maximize=False), RunLengthEDA(), seed=1).best == BitString(target)


def test_run_length_eda_recovers_from_infeasible_merge():
    def count_ones_up_to_limit(bits):
        return bits.count() if bits.count() <= 123_456 else -np.inf

    problem = BitProblem(10**6, count_ones_up_to_limit, maximize=True)
    for seed in range(5):
        assert solve(problem, RunLengthEDA(), seed=seed, target=123_456).value == 123_456


def test_run_length_eda_stops_adding_runs_at_max_switches():
    problem = BitProblem(10**6, lambda bits: len(bits.switches), maximize=True)
    assert 50 <= solve(problem, RunLengthEDA(max_switches=50), seed=1, max_generations=200).value < 90
