"""Asynchronous evaluation with `in_flight`."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from coinac import EDAAC, BitProblem, PermutationProblem, solve
from tests.helpers import (
    RecordingFunction,
    compute_displacement,
    compute_rugged_cost,
    count_alternating_matches,
    make_permutation_problem,
)
from tests.timing import ShufflingExecutor


def compute_first_item_violation(order):
    return int(order[0] > 3)


def solve_with_shuffled_results(problem, algorithm=None, **options):
    return solve(problem, algorithm, **{"seed": 1, "executor": ShufflingExecutor(), "in_flight": 4, **options})


@pytest.mark.parametrize("constraints", [{}, {"violation": compute_first_item_violation}, {"before": [(0, 5)]}])
def test_in_flight_finds_optimum_within_budget(constraints):
    objective = RecordingFunction(compute_displacement)
    problem = PermutationProblem(12, objective, **constraints)
    result = solve_with_shuffled_results(problem, max_evaluations=1200, in_flight=8)
    assert (result.value, result.evaluations, objective.call_count) == (0, 1200, 1200)
    if "violation" in constraints:
        assert not any(map(compute_first_item_violation, objective.arguments))


def test_in_flight_continues_while_one_task_blocks():
    calls = []
    unblock = threading.Event()

    def block_in_one_call(order):
        calls.append(order)
        if len(calls) == 100:
            unblock.wait()
        return compute_displacement(order)

    with ThreadPoolExecutor(4) as executor:
        options = {"executor": executor, "in_flight": 4, "callback": lambda search: search.evaluations > 400}
        try:
            result = solve(PermutationProblem(30, block_in_one_call), seed=1, **options)
        finally:
            unblock.set()
    assert result.stop_reason == "callback"


def test_in_flight_resumes_noisy_bit_problem(tmp_path):
    rng = np.random.default_rng(1)
    problem = BitProblem(20, lambda bits: bits.count() + rng.normal(), maximize=True)
    executor = ShufflingExecutor()
    for budget in (500, 2000):
        result = solve_with_shuffled_results(
            problem, max_evaluations=budget, checkpoint=tmp_path / "run", executor=executor
        )
    assert result.evaluations == 2000
    assert result.best.count() >= 17
    assert result.standard_error < 0.5


def test_in_flight_error_carries_partial_result():
    def raise_near_optimum(order):
        cost = compute_displacement(order)
        if cost <= 4:
            raise ZeroDivisionError
        return cost

    with pytest.raises(ZeroDivisionError) as caught:
        solve_with_shuffled_results(PermutationProblem(12, raise_near_optimum))
    assert caught.value.result.value < 20


def test_in_flight_respects_max_violation_calls():
    problem = PermutationProblem(12, compute_displacement, violation=compute_first_item_violation)
    assert solve_with_shuffled_results(problem, max_violation_calls=300).violation_calls == 300


def test_in_flight_rejects_generational_algorithm():
    with pytest.raises(ValueError, match="takes whole batches"):
        solve_with_shuffled_results(BitProblem(20, count_alternating_matches, maximize=True), EDAAC())


def test_in_flight_requires_executor():
    with pytest.raises(ValueError, match="on an `executor`"):
        solve(make_permutation_problem(), in_flight=4)


def sort_argument_after_scoring(order):
    value = compute_rugged_cost(order)
    order.sort()
    return value


def test_in_flight_objective_may_modify_its_argument():
    problem = PermutationProblem(12, sort_argument_after_scoring)
    with ThreadPoolExecutor(2) as executor:
        result = solve(problem, seed=1, max_evaluations=300, executor=executor, in_flight=4)
    assert (result.value, result.standard_error) == (compute_rugged_cost(result.best), None)


def test_in_flight_objective_receives_canonical_orders():
    objective = RecordingFunction(compute_rugged_cost)
    problem = PermutationProblem(12, objective, cyclic=True)
    with ThreadPoolExecutor(2) as executor:
        solve(problem, seed=1, max_evaluations=300, executor=executor, in_flight=4)
    assert {order[0] for order in objective.arguments} == {0}


def test_in_flight_vectorized_bit_objective_receives_array():
    problem = BitProblem(30, lambda masks: masks.sum(axis=1), maximize=True, vectorized=True)
    with ThreadPoolExecutor(2) as executor:
        assert solve(problem, seed=1, target=30, executor=executor, in_flight=4).value == 30


def test_in_flight_uses_cache():
    objective = RecordingFunction(compute_rugged_cost)
    problem = PermutationProblem(5, objective, cache=True, noisy=False)
    solve(problem, seed=1)
    with ThreadPoolExecutor(2) as executor:
        assert solve(problem, seed=2, executor=executor, in_flight=4).complete
    assert objective.call_count == 120
