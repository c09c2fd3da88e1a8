"""Noise detection, and unbiased estimates of a noisy objective's value."""

import contextlib
from functools import partial

import numpy as np
import pytest

from coinac import COIN, BitProblem, GreedyGA, PermutationProblem, Search, solve
from tests.helpers import (
    RecordingFunction,
    assert_same_result,
    compute_displacement,
    compute_rugged_cost,
    compute_two_objectives,
)


def make_noisy_problem(objective, seed=0, deviation=5, n=12, **options):
    rng = np.random.default_rng(seed)

    def evaluate_with_noise(order):
        value = objective(order)
        return np.add(value, rng.normal(0, deviation, np.shape(value)))

    return PermutationProblem(n, evaluate_with_noise, **options)


def count_reevaluations(run_search, **problem_options):
    """Return the number of repeated calls that `run_search(problem)` makes of an exact objective, and its result."""
    objective = RecordingFunction(compute_rugged_cost)
    result = run_search(PermutationProblem(30, objective, **problem_options))
    assert result.evaluations == objective.call_count
    return objective.call_count - len(set(map(tuple, objective.arguments))), result


def solve_by_ask_and_tell(problem, min_evaluations=64, count=None):
    search = Search(problem, seed=1)
    while search.evaluations < min_evaluations:
        search.tell([problem(order) for order in search.ask(count)])
    return search.result()


def compute_estimation_error(result):
    return abs(result.value - compute_displacement(result.best))


def test_noise_detection_costs_three_evaluations_and_preserves_solutions():
    run_search = partial(solve, seed=1, max_generations=4)
    probe_count, probed = count_reevaluations(run_search, noisy=None)
    declared_count, declared = count_reevaluations(run_search, noisy=False)
    assert (probe_count, declared_count, probed.standard_error) == (3, 0, None)
    assert probed.solutions.tolist() == declared.solutions.tolist()
    assert probed.values.tolist() == declared.values.tolist()


@pytest.mark.parametrize(
    ("run_search", "expected_count"),
    [(partial(solve, algorithm=COIN.paper(population=20), seed=1, max_generations=4), 0), (solve_by_ask_and_tell, 1)],
    ids=["paper", "ask and tell"],
)
def test_noise_detection_is_limited_for_paper_settings_and_ask(run_search, expected_count):
    reevaluation_count, _ = count_reevaluations(run_search)
    assert reevaluation_count == expected_count


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_noise_detection_ignores_rounding_errors(dtype):
    rng = np.random.default_rng(0)
    weights = np.random.default_rng(1).random(30).astype(dtype)

    def sum_in_random_order(order):
        return rng.permutation(weights * order.astype(dtype)).cumsum()[-1]

    problem = PermutationProblem(30, sum_in_random_order)
    assert all(solve(problem, seed=seed, max_generations=3).standard_error is None for seed in range(9))


@pytest.mark.parametrize("maximize", [False, True])
def test_standard_error_is_calibrated(maximize):
    z_scores = []
    for seed in range(60):
        problem = make_noisy_problem(compute_displacement, seed, maximize=maximize)
        result = solve(problem, seed=seed, max_evaluations=300)
        assert (result.evaluations, len(result.solutions)) == (300, 1)
        z_scores.append((result.value - compute_displacement(result.best)) / result.standard_error)
    assert abs(np.mean(z_scores)) < 0.35
    assert np.mean(np.abs(z_scores) < 2) >= 0.88
    assert np.std(z_scores) > 0.75


@pytest.mark.parametrize("algorithm", [COIN(), COIN.paper(population=30), GreedyGA(20)], ids=str)
@pytest.mark.parametrize(
    "criterion", [{"max_generations": 30}, {"max_evaluations": 40}, {"patience": 9}, {"max_seconds": 0.2}]
)
def test_noisy_run_estimates_value_under_each_stopping_criterion(algorithm, criterion, clock):
    clock.tick = 1e-4
    result = solve(make_noisy_problem(compute_displacement, noisy=True, cache=True), algorithm, seed=1, **criterion)
    assert compute_estimation_error(result) < 5 * result.standard_error < 25
    assert result.generations == criterion.get("max_generations", result.generations)
    assert "standard error" in str(result)


@pytest.mark.parametrize("n", [2, 5])
def test_enumeration_does_not_claim_optimum_under_noise(n):
    result = solve(make_noisy_problem(compute_displacement, deviation=0.5, n=n), seed=1)
    assert (result.optimal, result.stop_reason, result.best.tolist()) == (False, "exhausted", list(range(n)))


def test_target_ignores_noisy_outlier():
    result = solve(make_noisy_problem(compute_displacement), seed=1, target=-6, max_evaluations=3000)
    assert result.stop_reason == "max_evaluations"


@pytest.mark.parametrize("count", [None, 1, 5])
def test_ask_resamples_solutions_of_declared_noisy_problem(count):
    result = solve_by_ask_and_tell(make_noisy_problem(compute_displacement, noisy=True), 600, count)
    assert compute_estimation_error(result) < 4 * result.standard_error
    assert result.standard_error < (5 if count == 1 else 2.5)  # With count=1, the run ends during a race.


def test_noisy_front_reports_held_out_values():
    result = solve(make_noisy_problem(compute_two_objectives, maximize=(False, False)), seed=1, max_evaluations=3000)
    z_scores = (result.values - list(map(compute_two_objectives, result.solutions))) / result.standard_error
    assert len(z_scores) > 1
    assert abs(z_scores).max() < 4


def test_resume_during_race_matches_uninterrupted_run(tmp_path):
    noisy_objective = make_noisy_problem(compute_rugged_cost)
    failing_calls = set(range(60, 500, 13))

    @RecordingFunction
    def fail_periodically(order):
        if fail_periodically.call_count in failing_calls:
            failing_calls.remove(fail_periodically.call_count)
            raise ZeroDivisionError
        return noisy_objective(order)

    options = {"seed": 1, "max_evaluations": 500}
    result = None
    while result is None:
        with contextlib.suppress(ZeroDivisionError):
            result = solve(PermutationProblem(12, fail_periodically), checkpoint=tmp_path / "run", **options)
    expected = solve(PermutationProblem(12, RecordingFunction(make_noisy_problem(compute_rugged_cost))), **options)
    assert_same_result(result, expected)
    assert result.standard_error == expected.standard_error


@pytest.mark.parametrize("n", [6, 12])
@pytest.mark.parametrize("seed", range(4))
def test_noisy_run_tolerates_random_failures(n, seed):
    noisy_objective = make_noisy_problem(compute_displacement, seed, deviation=1, n=n)
    rng = np.random.default_rng(seed)
    problem = PermutationProblem(n, lambda order: np.nan if rng.random() < 0.1 else noisy_objective(order))
    result = solve(problem, seed=seed, max_evaluations=2000)
    assert compute_estimation_error(result) < 4 * result.standard_error
    assert compute_displacement(result.best) <= 6


@pytest.mark.parametrize(("n", "algorithm"), [(12, COIN()), (3, GreedyGA())])
@pytest.mark.parametrize("criteria", [{"target": -3, "max_evaluations": 300}, {"max_generations": 1}])
def test_noise_is_detected_when_first_batch_meets_stopping_criterion(n, algorithm, criteria):
    result = solve(make_noisy_problem(lambda order: 5, deviation=20, n=n), algorithm, seed=1, **criteria)
    assert abs(result.value - 5) < 4 * result.standard_error
    assert not result.optimal


def test_noisy_run_respects_max_solutions():
    result = solve(make_noisy_problem(compute_rugged_cost), seed=1, max_evaluations=2000, within=0.5, max_solutions=3)
    assert len(result.solutions) == 3


def test_resume_accepts_checkpoint_saved_before_noise_detection(tmp_path):
    problem = make_noisy_problem(compute_rugged_cost)
    solve(problem, seed=1, max_evaluations=10, checkpoint=tmp_path / "run")
    assert solve(problem, max_evaluations=200, checkpoint=tmp_path / "run").standard_error > 0


@pytest.mark.parametrize("interrupt_at", [700, 3000, 4000])
def test_interrupted_noisy_run_returns_near_best_evaluated_solution(interrupt_at):
    points = np.random.default_rng(0).random((30, 2)) * 50
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    generator = np.random.default_rng(1)
    lengths = []

    def measure_path(order):
        if len(lengths) == interrupt_at:
            raise KeyboardInterrupt
        lengths.append(distances[order[:-1], order[1:]].sum())
        return lengths[-1] + generator.normal(0, 2)

    with pytest.raises(KeyboardInterrupt) as interrupt:
        solve(PermutationProblem(30, measure_path), seed=1, max_evaluations=20_000)
    best = interrupt.value.result.best
    assert distances[best[:-1], best[1:]].sum() < min(lengths) + 4 * 2


@pytest.mark.parametrize("declared", [None, True])
@pytest.mark.parametrize("seed", range(5))
def test_negligible_noise_costs_few_evaluations(seed, declared):
    generator = np.random.default_rng(seed)
    weights = np.arange(1, 61)
    problem = BitProblem(
        60, lambda bits: weights[bits].sum() + generator.normal(0, 0.01), maximize=True, noisy=declared
    )
    result = solve(problem, seed=seed, max_evaluations=200)
    assert weights[result.best].sum() == 1830
    assert result.value == pytest.approx(1830, abs=0.05)


def test_alternatives_reject_detected_noise_and_keep_result():
    with pytest.raises(ValueError, match="`alternatives` needs an objective without noise") as error:
        solve(make_noisy_problem(compute_rugged_cost), seed=1, max_evaluations=2000, within=0.2, alternatives=4)
    assert error.value.result.evaluations < 50


@pytest.mark.parametrize("evaluations", [25, 38, 60, 600])
def test_noisy_front_lists_each_key_once(evaluations):
    problem = make_noisy_problem(
        compute_two_objectives, n=4, maximize=(False, False), key=lambda order: tuple(order[:2]), noisy=True
    )
    search = Search(problem, COIN.paper(population=12), seed=1)
    while search.evaluations < evaluations:
        search.step(evaluations - search.evaluations)
    keys = [tuple(order[:2]) for order in search.result().solutions]
    assert len(keys) == len(set(keys))
