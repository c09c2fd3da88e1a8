import numpy as np
import pytest
from scipy import stats

from coinac import Search, solve
from coinac.bits import BitProblem, BitString, CompactGA, HiddenTarget, Trap
from tests.helpers import get_search_state


def make_random_target(n):
    return HiddenTarget(np.random.default_rng(n).integers(0, 2, n))


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize("n", [1, 63, 64, 65, 10_000])
def test_compact_ga_finds_random_target(n):
    problem = make_random_target(n)
    assert solve(problem, CompactGA(), seed=1).best == problem.target


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize(("n", "pairs"), [(70, 1), (4200, 3)])
def test_compact_ga_moves_probabilities_towards_winners(n, pairs):
    problem = make_random_target(n)
    search = Search(BitProblem(n, maximize=True, noisy=False), CompactGA(population=8, pairs=pairs), seed=1)
    expected = np.full(n, 0.5)
    for _ in range(200):
        strings = search.ask()
        search.tell([problem(string) for string in strings])
        for first, second in np.array(strings, dtype=int).reshape(pairs, 2, n):
            expected = (expected + np.sign(problem(first) - problem(second)) * (first - second) / 8).clip(0, 1)
        assert search.model.tolist() == expected.tolist()
    assert {0, 1} <= set(expected)


@pytest.mark.usefixtures("instruction_set")
def test_compact_ga_samples_follow_probabilities():
    n = 4500
    sample_count = 1000
    search = Search(make_random_target(n), CompactGA(population=16, pairs=1), seed=1)
    for _ in range(40):
        search.step()
    samples = np.array(
        [string for seed in range(sample_count // 2) for string in get_search_state(search).strategy.sample(seed)]
    )
    one_counts = samples.sum(axis=0)
    probabilities = search.model
    expected_counts = sample_count * probabilities
    variances = probabilities * (1 - probabilities)
    is_unsaturated = (probabilities > 0) & (probabilities < 1)
    assert len(set(probabilities)) == 17
    chi_square_terms = (one_counts - expected_counts)[is_unsaturated] ** 2 / (sample_count * variances)[is_unsaturated]
    assert 0.001 < stats.chi2.sf(chi_square_terms.sum(), is_unsaturated.sum()) < 0.999
    # The positions are independent, so the variance of a string's number of ones is the sum of their variances.
    assert samples.sum(axis=1).var() == pytest.approx(variances.sum(), rel=0.15)
    # Half of the samples have one flip.
    flip_count = np.abs(one_counts - expected_counts)[~is_unsaturated].sum()
    assert flip_count == pytest.approx(sample_count / 2 * (~is_unsaturated).mean(), rel=0.5)


def test_compact_ga_default_pairs_match_single_pair_evaluations():
    def measure_evaluations(algorithm):
        return np.median([solve(make_random_target(200), algorithm, seed=seed).evaluations for seed in range(15)])

    assert measure_evaluations(CompactGA()) == pytest.approx(measure_evaluations(CompactGA(pairs=1)), rel=0.25)


def test_compact_ga_samples_are_independent_of_thread_count():
    problem = make_random_target(100_000)
    serial = Search(problem, CompactGA(), seed=1, threads=1).ask()
    parallel = Search(problem, CompactGA(), seed=1, threads=2).ask()
    assert serial == parallel
    assert len(set(serial)) == len(serial) > 2


def test_compact_ga_doubles_population_after_stagnation():
    search = Search(Trap(40, 5), CompactGA(population=4), seed=1)
    while search.generations < 100 or (search.model != 0.5).any():
        search.step()
        assert search.generations < 5000
    while (search.model == 0.5).all():
        search.step()
    assert set(search.model) <= {3 / 8, 4 / 8, 5 / 8}


def test_solve_minimises_bit_problem_with_default_stopping():
    result = solve(BitProblem(30, lambda bits: bits.count() - 5 * bits[3], maximize=False), seed=1)
    assert result.best == BitString("0001" + "0" * 26)
