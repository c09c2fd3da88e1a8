import random

import numpy as np
import pytest
from scipy import stats

from coinac import Search, repeat, solve
from coinac.bits import EDAAC, HiddenTarget, OneMax, RoyalRoad, Trap, decode
from coinac.bits.edaac import NormalModel
from tests.helpers import get_search_state
from tests.reference import edaac as reference


def test_normal_model_fit_matches_reference():
    p, noise = np.random.default_rng(1).random((2, 100))
    selected = np.column_stack([p * 1e-7, (p + noise) / 2])
    assert NormalModel.from_genomes(selected)[:5] == pytest.approx(
        reference.fit_model(selected.tolist()), rel=1e-12, abs=0
    )


def test_normal_model_repeats_genome_of_converged_population():
    model = NormalModel.from_genomes(np.tile([0.1, 0.7], (100, 1)))
    assert model[:5] == (0.1, 0.7, 0, 0, 0)
    assert model.sample_genomes(3, np.random.default_rng(1)).tolist() == [[0.1, 0.7]] * 3


def test_normal_model_samples_match_reference_distribution():
    parameters = (0.05, 0.8, 0.1, 0.2, -0.6)
    rng = random.Random(1)
    actual = NormalModel(*parameters, best=(0, 0)).sample_genomes(5000, np.random.default_rng(1))
    expected = np.array([reference.sample_offspring(*parameters, rng) for _ in range(5000)])
    for weights in ([1, 0], [0, 1], [2, 1], [2, -1]):
        assert stats.ks_2samp(actual @ weights, expected @ weights).pvalue > 0.001


def test_normal_model_clips_samples_after_max_attempts():
    genomes = NormalModel(-5, 7, 0.01, 0.01, 0, best=(0, 0)).sample_genomes(4, np.random.default_rng(1))
    assert genomes.shape == (4, 2)
    assert ((genomes >= 0) & (genomes < 1)).all()


def test_edaac_generation_counts_match_reference():
    expected = [len(reference.run_edaac(sum, 3000, random.Random(seed))) for seed in range(20)]
    actual = [run.generations for run in repeat(OneMax(3000), EDAAC.paper(), seeds=100)]
    assert stats.ttest_ind(actual, expected).pvalue > 0.01


@pytest.mark.parametrize(
    ("problem", "published_generations"),
    [(OneMax(10**6), 12.4), (RoyalRoad(10**6, 8), 13.0), (RoyalRoad(10**6, 64), 15.1)],
)
def test_edaac_generation_counts_match_paper(problem, published_generations):
    runs = repeat(problem, EDAAC.paper(), seeds=30)
    assert runs.success_rate == 1
    assert runs.mean("generations") == pytest.approx(published_generations, rel=0.2)


def test_edaac_solves_billion_bit_one_max():
    result = solve(OneMax(10**9), EDAAC(), seed=1)
    assert result.best.runs == ((1, 10**9),)
    assert decode(*result.model.best, 10**9) == result.best


def test_edaac_evaluates_only_offspring():
    search = Search(OneMax(10**6), EDAAC.paper(), seed=1)
    for _ in range(3):
        search.step()
    assert search.result().history["evaluations"].tolist() == [200, 300, 400]


def test_edaac_restarts_escape_trap():
    problem = Trap(10**6, 32)
    assert repeat(problem, EDAAC.paper(), seeds=5, max_generations=60).success_rate < 1
    assert repeat(problem, EDAAC(), seeds=5).success_rate == 1


def test_edaac_scouts_widen_converged_model():
    def measure_log_range_of_p(algorithm):
        strategy = get_search_state(Search(OneMax(100), algorithm)).strategy
        strategy.selected = np.tile([1e-8, 0.4], (100, 1))
        return np.ptp(np.log10(strategy.sample(1).genomes[:, 0]))

    assert measure_log_range_of_p(EDAAC.paper()) == 0
    assert measure_log_range_of_p(EDAAC()) > 1


def test_edaac_cannot_find_random_target():
    target = np.random.default_rng(1).integers(0, 2, 10**5)
    result = solve(HiddenTarget(target), EDAAC.paper(), seed=1)
    assert (result.generations, result.stop_reason) == (500, "max_generations")
    assert result.value < 0.51 * len(target)
