"""`NoiseResampler` alone: its pool of candidates, its races and its estimates."""

import json
import math
from collections import Counter

import numpy as np
import pytest

from coinac import PermutationProblem
from coinac.engine.engine import create_archive
from coinac.engine.resampling import FIRST_RACE_START, POOL_SIZE, NoiseResampler
from tests.engine.states import ITEM_COUNT, SOLUTIONS, make_state

CANDIDATE_COUNT = 8
FINAL_RACE_START = 2000


def record_costs(resampler, solutions, costs, evaluations=0, *, are_repeats=False):
    batch = resampler.problem.space.validate_batch(solutions)
    resampler.record_costs(batch, np.array(costs, float), len(batch) if are_repeats else 0, evaluations)


def make_resampler(costs=range(CANDIDATE_COUNT), **options):
    """Return a resampler that has seen `costs[k]` for `SOLUTIONS[k]`."""
    resampler = NoiseResampler(make_state(**options).archive)
    record_costs(resampler, SOLUTIONS[: len(costs)], costs)
    return resampler


def start_final_race(resampler):
    resampler.start_race_if_due(FINAL_RACE_START, math.inf, 0, list, is_final=True)


def get_index(solution):
    return SOLUTIONS.index(list(solution))


def run_round(resampler, true_costs, rng):
    """Evaluate the pending solutions with noise of deviation 1, and return their indices."""
    indices = list(map(get_index, resampler.pending))
    costs = [true_costs[index] + rng.normal() for index in indices]
    record_costs(resampler, resampler.pending, costs, FINAL_RACE_START, are_repeats=True)
    return indices


def finish_race(resampler, true_costs):
    """Return the indices of the solutions that each remaining round evaluated."""
    rng = np.random.default_rng(0)
    rounds = []
    while resampler.racing:
        rounds.append(run_round(resampler, true_costs, rng))
    return rounds


def estimate_best(resampler):
    entries, standard_error = resampler.estimate_best([], [], FINAL_RACE_START)
    return get_index(entries[0].solution), entries[0].value, standard_error


def test_pool_keeps_lowest_finite_costs():
    resampler = make_resampler([math.inf, *range(2 * POOL_SIZE, 0, -1)])
    assert sorted(candidate.searched for candidate in resampler.pool.values()) == [
        [cost] for cost in range(1, POOL_SIZE + 1)
    ]


def test_estimate_before_first_race_is_mean_with_unknown_error():
    resampler = make_resampler([0, 5, 9])
    record_costs(resampler, SOLUTIONS[:1], [4])
    index, value, standard_error = estimate_best(resampler)
    assert (index, value) == (0, 2)
    assert math.isnan(standard_error)
    assert math.isnan(resampler.measured_value)


@pytest.mark.parametrize(("evaluations", "is_due"), [(FIRST_RACE_START - 1, False), (FIRST_RACE_START, True)])
def test_first_race_waits_for_enough_evaluations(evaluations, is_due):
    resampler = make_resampler()
    resampler.start_race_if_due(evaluations, math.inf, 16, list, is_final=False)
    assert bool(resampler.pending) == is_due


def test_race_halves_candidates_in_each_round():
    resampler = make_resampler()
    start_final_race(resampler)
    rounds = finish_race(resampler, 10 * np.arange(CANDIDATE_COUNT))
    assert [set(indices) for indices in rounds] == [set(range(count)) for count in (8, 4, 2, 1)]
    assert all(np.ptp(list(Counter(indices).values())) <= 1 for indices in rounds)


@pytest.mark.parametrize("remaining", [10, 40, 140])
def test_final_race_fits_remaining_budget(remaining):
    resampler = make_resampler()
    resampler.start_race_if_due(1000 - remaining, 1000, 16, list, is_final=False)
    assert 0.8 * remaining <= sum(map(len, finish_race(resampler, range(CANDIDATE_COUNT)))) <= remaining


def test_race_replaces_lucky_candidate_and_reports_held_out_mean():
    resampler = make_resampler()
    start_final_race(resampler)
    finish_race(resampler, [30, 30, 30, 30, 30, 20, 30, 30])
    [winner] = resampler.winners
    index, value, standard_error = estimate_best(resampler)
    assert index == 5
    assert value == resampler.measured_value == pytest.approx(np.mean(winner.held_out))
    assert standard_error == pytest.approx(np.std(winner.held_out, ddof=1) / len(winner.held_out) ** 0.5, rel=0.2)
    assert abs(value - 20) < 3 * standard_error


def test_race_eliminates_candidate_that_fails():
    resampler = make_resampler()
    start_final_race(resampler)
    finish_race(resampler, [math.inf, 10, 20, 20, 20, 20, 20, 20])
    assert estimate_best(resampler)[0] == 1


@pytest.mark.parametrize(("challenger_cost", "expected_index"), [(-2, 0), (-50, CANDIDATE_COUNT)])
def test_challenger_displaces_winner_only_beyond_selection_bias(challenger_cost, expected_index):
    resampler = make_resampler()
    start_final_race(resampler)
    finish_race(resampler, range(CANDIDATE_COUNT))
    record_costs(resampler, [SOLUTIONS[CANDIDATE_COUNT]], [challenger_cost], FINAL_RACE_START)
    assert estimate_best(resampler)[0] == expected_index


@pytest.mark.parametrize(("difference", "expected"), [(2.0, math.sqrt(2)), (1e-6, 0)])
def test_significant_deviation_ignores_negligible_noise(difference, expected):
    resampler = make_resampler()
    assert resampler.significant_deviation == 0
    resampler.record_differences([np.array(difference)])
    assert resampler.significant_deviation == pytest.approx(expected)


def test_state_round_trip_during_race_preserves_outcome():
    true_costs = 0.3 * np.arange(CANDIDATE_COUNT)
    original = make_resampler()
    start_final_race(original)
    run_round(original, true_costs, np.random.default_rng(1))
    state, solutions = original.get_state()
    restored = NoiseResampler(original.archive)
    restored.set_state(json.loads(json.dumps(state)), solutions)
    assert finish_race(restored, true_costs) == finish_race(original, true_costs)
    assert estimate_best(restored) == estimate_best(original)


def test_race_reports_winning_parent_in_users_form():
    problem = PermutationProblem(ITEM_COUNT, cyclic=True, noisy=True)
    resampler = NoiseResampler(create_archive(problem, None, 0))
    record_costs(resampler, SOLUTIONS[:1], [0])
    parent = np.roll(SOLUTIONS[1], 1)
    resampler.start_race_if_due(FINAL_RACE_START, math.inf, 0, lambda: [parent], is_final=True)
    finish_race(resampler, [50] + [0] * (len(SOLUTIONS) - 1))
    assert estimate_best(resampler)[0] == 1
