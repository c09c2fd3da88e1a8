"""Stopping criteria, alone and through `solve`."""

import math
from concurrent.futures import ThreadPoolExecutor

import pytest

from coinac import COIN, solve
from coinac.engine import engine, stopping
from coinac.engine.limits import Limits
from coinac.engine.loop import SearchLoop
from tests.engine.states import make_state, record_generation, record_violations, start_partial_batch
from tests.helpers import (
    RecordingFunction,
    assert_same_result,
    make_permutation_problem,
    make_random_tsp,
)


def test_max_evaluations_truncates_last_batch():
    objective = RecordingFunction(lambda order: 0)
    result = solve(make_permutation_problem(8, objective), COIN(population=10), max_evaluations=25)
    assert (objective.call_count, result.evaluations, result.generations) == (25, 25, 3)


def test_max_seconds_includes_setup_time(monkeypatch, clock):
    monkeypatch.setattr(engine, "create_archive", clock.add_delay(engine.create_archive, 0.06))
    result = solve(make_random_tsp(50), max_seconds=0.05)
    assert (result.generations, result.stop_reason) == (1, "max_seconds")


def test_max_seconds_stops_between_objective_calls(clock):
    result = solve(make_permutation_problem(12, clock.add_delay(lambda order: 1, 0.06)), max_seconds=0.05)
    assert (result.evaluations, result.stop_reason) == (1, "max_seconds")


def test_stagnation_limit_resets_on_improvement():
    result = solve(make_permutation_problem(), seed=1, patience=7)
    assert (result.stop_reason, result.generations) == ("patience", result.last_found.generation + 7)


def test_solve_stops_on_stagnation_with_unreachable_target():
    assert solve(make_random_tsp(9), seed=1, target=-1).stop_reason == "patience"


@pytest.mark.parametrize("use_executor", [False, True])
def test_solve_evaluates_once_after_expired_deadline(use_executor, clock):
    clock.tick = 1
    with ThreadPoolExecutor(1) as executor:
        slow_problem = make_permutation_problem(12, clock.add_delay(lambda order: 1, 0.03))
        assert solve(slow_problem, max_seconds=0.001, executor=executor if use_executor else None).evaluations == 1


@pytest.mark.parametrize(
    ("maximize", "target", "expected"),
    [(False, 3, True), (False, 2.9, False), (False, 4, True), (True, 5, True), (True, 5.1, False), (True, 4, True)],
)
def test_target_respects_direction(maximize, target, expected):
    assert stopping.Target(target).should_stop(make_state([3, 5], maximize=maximize)) is expected


def test_target_tolerates_rounding_error():
    assert stopping.Target(0.3).should_stop(make_state([0.1 + 0.2]))


def test_target_is_not_met_without_feasible_solution():
    assert not stopping.Target(math.inf).should_stop(make_state([math.nan]))


def test_known_optimum_stops_at_exact_value():
    state = make_state([4])
    state.problem.optimum = 3
    assert not stopping.KnownOptimum().should_stop(state)
    record_generation(state, [3])
    assert stopping.KnownOptimum().should_stop(state)


def test_max_evaluations_counts_partial_batch():
    criterion = stopping.MaxEvaluations(4)
    state = make_state([1, 2, 3])
    assert (criterion.should_stop(state), criterion.estimate_completed_fraction(state)) == (False, 0.75)
    start_partial_batch(state, [4])
    assert criterion.should_stop(state)


def test_max_generations_ignores_partial_batch():
    criterion = stopping.MaxGenerations(2)
    state = make_state([1])
    start_partial_batch(state, [2])
    assert (criterion.should_stop(state), criterion.count_remaining_generations(state)) == (False, 1)
    assert criterion.should_stop(make_state([1], [2]))


def test_max_violation_calls_counts_violating_solutions():
    state = make_state()
    record_violations(state, [1, 2, 3])
    assert [stopping.MaxViolationCalls(limit).should_stop(state) for limit in (3, 4)] == [True, False]


def test_max_seconds_waits_for_first_generation(clock):
    criterion = stopping.MaxSeconds(10)
    state = make_state()
    clock.advance(5)
    assert criterion.estimate_completed_fraction(state) == 0.5
    clock.advance(5)
    assert not criterion.should_stop(state)
    record_generation(state, [1])
    assert criterion.should_stop(state)


@pytest.mark.parametrize(("last_value", "expected_remaining"), [(4, 2), (5, 2), (6, 0)], ids=["better", "tie", "worse"])
def test_stagnation_resets_on_better_or_tied_solution(last_value, expected_remaining):
    criterion = stopping.Stagnation(2)
    state = make_state([5], [9], [last_value])
    assert criterion.count_remaining_generations(state) == expected_remaining
    assert criterion.should_stop(state) == (expected_remaining == 0)


@pytest.mark.parametrize(
    ("improving_generations", "factor", "expected_end"),
    [(1, 1, 9), (1, 2, 17), (12, 1, 24), (20, 1, 32), (40, 1, 42)],
    ids=["limit", "factor", "twice the last improvement", "cap", "past the cap"],
)
def test_default_stagnation_scales_with_last_improvement(improving_generations, factor, expected_end):
    state = make_state(*([100 - generation] for generation in range(improving_generations)))
    state.strategy.stagnation_limit = 8
    criterion = stopping.DefaultStagnation(factor)
    while not criterion.should_stop(state):
        record_generation(state, [1000])
    assert state.generations == expected_end


@pytest.mark.parametrize(
    ("criterion", "attribute"), [(stopping.Exhaustion(), "is_exhausted"), (stopping.Convergence(), "has_converged")]
)
def test_criterion_follows_flag_of_strategy(criterion, attribute):
    state = make_state([1])
    assert not criterion.should_stop(state)
    setattr(state.strategy, attribute, True)
    assert criterion.should_stop(state)


def test_stopping_criteria_report_first_criterion_that_is_met():
    criteria = stopping.StoppingCriteria([stopping.Target(0), stopping.MaxEvaluations(2), stopping.MaxGenerations(1)])
    assert criteria.find_met_criterion(make_state()) is None
    assert criteria.find_met_criterion(make_state([1])).reason == "max_generations"
    assert criteria.find_met_criterion(make_state([1, 2])).reason == "max_evaluations"
    assert criteria.find_met_criterion(make_state([0, 2])).reason == "target"


def test_stopping_criteria_stop_inside_generation_only_for_budget():
    state = make_state()
    start_partial_batch(state, [0])
    assert stopping.StoppingCriteria([stopping.Target(0), stopping.MaxEvaluations(2)]).find_met_criterion(state) is None
    assert stopping.StoppingCriteria([stopping.MaxEvaluations(1)]).find_met_criterion(state).reason == "max_evaluations"


def test_stopping_criteria_estimate_by_nearest_limit():
    state = make_state([1, 2], [3, 4])
    criteria = stopping.StoppingCriteria(
        [stopping.MaxEvaluations(5), stopping.MaxGenerations(10), stopping.Stagnation(5)]
    )
    assert (criteria.estimate_completed_fraction(state), criteria.count_remaining_generations(state)) == (0.8, 4)


@pytest.mark.parametrize(("limits", "expected"), [(Limits(), "patience"), (Limits(evaluations=100), None)])
def test_limits_apply_default_stagnation_only_without_budget(limits, expected):
    state = make_state([1], [2], [3], [4])
    state.strategy.stagnation_limit = 2
    assert getattr(limits.build_criteria(state).find_met_criterion(state), "reason", None) == expected


def test_search_loop_accepts_new_criterion():
    class MinArchiveSize(stopping.StoppingCriterion):
        reason = "archive_size"

        def should_stop(self, state):
            return len(state.archive) >= 50

    limits = Limits(stagnation_criteria=(MinArchiveSize(),))
    search_engine = engine.SearchEngine(make_permutation_problem(12, lambda order: 0), COIN(population=16), seed=1)
    assert SearchLoop(search_engine, limits, []).run_until_stop() == "archive_size"
    assert 50 <= len(search_engine.state.archive) < 50 + 16


def test_max_violation_calls_keeps_default_stop_without_constraints():
    problem = make_random_tsp(12)
    assert_same_result(solve(problem, seed=1, max_violation_calls=100), solve(problem, seed=1))


@pytest.mark.parametrize("options", [{"prove": True}, {"alternatives": 3}])
@pytest.mark.parametrize("limit", [{"target": 1e9}, {"max_generations": 1}])
def test_callback_ends_all_phases_when_criterion_is_met_too(options, limit):
    result = solve(make_permutation_problem(7), seed=1, callback=lambda _: True, **limit, **options)
    assert (result.generations, result.optimal) == (1, False)


def test_callback_stop_does_not_report_unconfirmed_target():
    result = solve(make_permutation_problem(), seed=1, target=1e9, callback=lambda _: True)
    assert result.stop_reason == "callback"


def test_proof_keeps_to_max_violation_calls():
    problem = make_permutation_problem(7, violation=lambda order: order[0] > 3)
    with pytest.raises(ValueError, match="max_violation_calls must be at least 5,060"):
        solve(problem, prove=True, max_violation_calls=100)
    result = solve(problem, seed=1, prove=True, max_violation_calls=5200)
    assert result.optimal
    assert result.violation_calls <= 5200
