"""Assembly of a `Result`, or of `NoSolution`, from a search state."""

import math

import pytest

from coinac import NoSolution, Trap, solve
from coinac.engine.results import build_result
from tests.engine.states import SOLUTIONS, make_state, record_generation, record_violations, start_partial_batch
from tests.helpers import (
    compute_displacement,
    make_permutation_problem,
)


def test_result_string_says_optimum_only_when_known():
    assert str(solve(make_permutation_problem(9, compute_displacement), seed=1, target=0)).startswith("Best found:  0")
    assert str(solve(make_permutation_problem(5, compute_displacement), seed=1)).startswith("Optimum:     0")
    assert str(solve(Trap(64, 4), seed=1)).startswith("Optimum:     64")


def build_test_result(state, stop_reason=None):
    return build_result(state, "Test()", stop_reason)


def test_build_result_reports_ranked_solutions_and_counters(clock):
    state = make_state([12, 30], [11, 10], [40], within=0.1)
    clock.advance(2)
    result = build_test_result(state, "patience")
    assert result.values.tolist() == [10, 11]
    assert result.solutions.tolist() == [SOLUTIONS[3], SOLUTIONS[2]]
    assert (result.generations, result.evaluations, result.seconds, result.seed) == (3, 5, 2, 1)
    assert (result.algorithm, result.stop_reason, result.last_found[:2]) == ("Test()", "patience", (2, 4))
    assert result.history["best"].tolist() == [12, 10, 10]
    assert (result.optimal, result.complete, result.bound, result.best_count) == (False, False, None, 1)


def test_build_result_includes_partial_batch_without_recording_it():
    state = make_state([5, 6])
    start_partial_batch(state, [4])
    result = build_test_result(state)
    assert (result.value, result.generations, result.evaluations) == (4, 2, 3)
    assert result.history["best"].tolist() == [5, 4]
    state.set_partial_batch(None)
    assert build_test_result(state).history["best"].tolist() == [5]
    assert build_test_result(state).value == 5


def test_build_result_claims_known_optimum_without_completeness():
    state = make_state([3, 4])
    state.problem.optimum = 3
    result = build_test_result(state)
    assert (result.optimal, result.complete, result.bound) == (True, False, 3)


@pytest.mark.parametrize(("max_solutions", "is_complete"), [(2, False), (4, True)])
def test_build_result_claims_completeness_only_if_archive_holds_all_ties(max_solutions, is_complete):
    state = make_state([1, 1, 1], max_solutions=max_solutions)
    state.strategy.is_exhausted = True
    result = build_test_result(state)
    assert (result.optimal, result.complete, result.archive_full) == (True, is_complete, not is_complete)


def test_build_result_takes_optimum_count_from_proof():
    state = make_state([1, 1, 1], max_solutions=2)
    state.proof.mark_optimal(1, 96)
    result = build_test_result(state)
    assert (result.complete, result.best_count, len(result.solutions)) == (True, 96, 2)


def test_build_result_discards_tie_count_of_superseded_value():
    state = make_state([5])
    state.proof.record_tie_count(5, 96)
    assert build_test_result(state).best_count == 96
    record_generation(state, [4])
    assert build_test_result(state).best_count == 1


def test_build_result_reports_bound_of_unfinished_proof():
    state = make_state([10])
    state.proof.raise_bound(8)
    result = build_test_result(state)
    assert (result.optimal, result.bound) == (False, 8)


def test_build_result_counts_pareto_front():
    result = build_test_result(make_state([(1, 3), (3, 1), (3, 3)], maximize=(False, False)))
    assert (result.values.tolist(), result.best_count, result.bound) == ([[1, 3], [3, 1]], 2, None)


@pytest.mark.parametrize(("generations", "message"), [([], "no result yet"), ([[math.nan, math.inf]], "all 2 values")])
def test_build_result_raises_without_finite_value(generations, message):
    with pytest.raises(NoSolution, match=message):
        build_test_result(make_state(*generations))


@pytest.mark.parametrize(("stop_reason", "has_advice"), [("max_seconds", True), ("exhausted", False)])
def test_build_result_raises_with_least_violating_solution(stop_reason, has_advice):
    state = make_state()
    record_violations(state, [3, 0.5, 2])
    with pytest.raises(NoSolution) as caught:
        build_test_result(state, stop_reason)
    assert (caught.value.solution.tolist(), caught.value.violation) == (SOLUTIONS[1], 0.5)
    assert ("max_seconds" in str(caught.value)) == has_advice
