"""Constraints (`before` and `violation`), with every algorithm and interface."""

import contextlib
import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from coinac import COIN, CheckpointError, GreedyGA, NoSolution, PermutationProblem, Search, solve
from tests.cases import compute_position_violation
from tests.helpers import (
    RecordingFunction,
    compute_displacement,
    compute_rugged_cost,
    compute_two_objectives,
    enumerate_optima,
    get_reproducible_fields,
    make_permutation_problem,
    raise_zero_division,
    wrap_as_c_function,
)

PRECEDENCES = [(2, 0), (2, 1), (1, 0)]
parametrize_algorithms = pytest.mark.parametrize(
    "algorithm", [COIN(), COIN.paper(population=40, step=1), GreedyGA(20)], ids=str
)


def satisfies_precedences(order, precedences):
    positions = np.argsort(order)
    return all(positions[predecessor] < positions[successor] for predecessor, successor in precedences)


@parametrize_algorithms
@pytest.mark.parametrize("n", [3, 7, 30])
def test_before_holds_for_every_evaluated_order(algorithm, n):
    precedences = PRECEDENCES + [(item + 1, item) for item in range(3, n - 1, 2)]
    objective = RecordingFunction(compute_displacement)
    result = solve(make_permutation_problem(n, objective, before=precedences), algorithm, seed=1, max_evaluations=600)
    assert all(satisfies_precedences(order, precedences) for order in [result.best, *objective.arguments])


def test_enumeration_evaluates_each_order_that_satisfies_before_once():
    def compute_constrained_cost(order):
        return compute_rugged_cost(np.array(order)) if satisfies_precedences(order, PRECEDENCES) else np.inf

    min_cost, optima = enumerate_optima(6, compute_constrained_cost)
    result = solve(make_permutation_problem(6, before=PRECEDENCES), seed=1)
    assert (result.evaluations, result.value) == (120, min_cost)
    assert set(map(tuple, result.solutions.tolist())) == optima


def test_repair_changes_only_orders_that_violate_before():
    precedences = [*PRECEDENCES, (3, 1)]
    problem = make_permutation_problem(5, before=precedences)
    orders = np.array(list(itertools.permutations(range(5))))
    for order, repaired in zip(orders, problem.space.repair_solutions(orders), strict=True):
        assert sorted(repaired) == list(range(5))
        assert satisfies_precedences(repaired, precedences)
        assert np.array_equal(order, repaired) == satisfies_precedences(order, precedences)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"before": [("a", "b"), ("b", "c"), ("c", "a")]}, "cycle: b before c before a before b"),
        ({"before": [(1, 1)]}, "cycle: b before b"),
        ({"before": [(0, 4)]}, "an item in `before`"),
        ({"before": [("a", "z")]}, "'z'"),
        ({"before": (0, 1)}, "a pair"),
        ({"before": [(0, 1)], "cyclic": True}, "rotations"),
        ({"violation": lambda order: -1}, r"max\(0"),
        ({"violation": lambda order: (1, 2)}, "add up"),
        ({"violation": 3}, "violation must be a function"),
        ({"key": lambda order: order[:2]}, "hashable"),
    ],
)
def test_solve_rejects_invalid_constraint_or_key(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        solve(make_permutation_problem(4, names="abcd", **options))


def test_solve_rejects_initial_order_that_violates_before():
    with pytest.raises(ValueError, match="must have 2 before 1"):
        solve(make_permutation_problem(3, before=[(2, 1)]), initial=[0, 1, 2])


@parametrize_algorithms
def test_violation_guides_search_and_is_counted_separately(algorithm):
    objective = RecordingFunction(compute_rugged_cost)
    violation = RecordingFunction(compute_position_violation)
    problem = make_permutation_problem(12, objective, violation=violation)
    result = solve(problem, algorithm, seed=1, max_evaluations=300)
    assert (result.evaluations, objective.call_count, result.violation_calls) == (300, 300, violation.call_count)
    assert 300 < violation.call_count < 8000  # One random order in 55 is feasible.
    assert (problem(result.best), problem(np.arange(12))) == (result.value, np.inf)
    assert not any(map(compute_position_violation, objective.arguments))


def test_front_satisfies_before_and_violation():
    objective = RecordingFunction(compute_two_objectives)
    problem = make_permutation_problem(
        12, objective, maximize=(False, True), violation=compute_position_violation, before=PRECEDENCES
    )
    result = solve(problem, seed=1, max_evaluations=500)
    assert not any(map(compute_position_violation, objective.arguments))
    assert all(satisfies_precedences(order, PRECEDENCES) for order in result.solutions)
    assert result.violation_calls < 3000


@parametrize_algorithms
def test_constrained_run_is_identical_across_function_forms_executor_and_resume(algorithm, tmp_path):
    def summarize_run(problem, **options):
        result = solve(problem, algorithm, **{"seed": 1, "max_evaluations": 150, **options})
        return get_reproducible_fields(result), result.violation_calls

    scalar_problem = make_permutation_problem(violation=compute_position_violation)
    vectorized_problem = make_permutation_problem(
        12,
        lambda batch: list(map(compute_rugged_cost, batch)),
        violation=lambda batch: list(map(compute_position_violation, batch)),
        vectorized=True,
    )
    compiled_problem = make_permutation_problem(
        12, wrap_as_c_function(compute_rugged_cost), violation=wrap_as_c_function(compute_position_violation)
    )
    expected = summarize_run(scalar_problem)
    assert summarize_run(vectorized_problem) == expected
    assert summarize_run(compiled_problem) == expected
    with ThreadPoolExecutor(2) as executor:
        assert summarize_run(scalar_problem, executor=executor) == expected
    for budget in (1, 2, 33, 150):
        resumed = summarize_run(scalar_problem, max_evaluations=budget, checkpoint=tmp_path / "run")
    assert resumed == expected


@parametrize_algorithms
def test_no_solution_error_carries_least_violating_order(algorithm, tmp_path):
    violation = RecordingFunction(lambda order: 1 + compute_rugged_cost(order))
    problem = make_permutation_problem(12, raise_zero_division, violation=violation)
    for resume_count, limit in enumerate((100, 300, 300, 501)):
        with pytest.raises(NoSolution, match=f"{limit} were tried") as caught:
            solve(problem, algorithm, seed=1, max_violation_calls=limit, checkpoint=tmp_path / "run")
        assert caught.value.violation == 1 + compute_rugged_cost(caught.value.solution) == min(violation.values)
        assert violation.call_count == limit + resume_count  # Each resume verifies the constraint with one call.


def test_solve_without_budget_terminates_on_unsatisfiable_constraint():
    with pytest.raises(NoSolution, match="least violation was 1"):
        solve(make_permutation_problem(5, violation=lambda order: 1 + order[0]), seed=1)


@pytest.mark.parametrize(("parameter", "replacement"), [("violation", lambda order: 1), ("key", lambda order: 0)])
def test_resume_rejects_changed_violation_or_key(parameter, replacement, tmp_path):
    functions = {"violation": compute_position_violation, "key": tuple}
    options = {"seed": 1, "within": 1, "checkpoint": tmp_path / "run"}
    solve(make_permutation_problem(**functions), max_evaluations=30, **options)
    functions[parameter] = replacement
    with pytest.raises(CheckpointError, match=parameter):
        solve(make_permutation_problem(**functions), max_evaluations=60, **options)


@pytest.mark.parametrize(
    ("saved_options", "relaxed_options"),
    [
        ({"violation": lambda order: order[0]}, {"violation": lambda order: 0}),
        ({"violation": lambda order: 1}, {"violation": lambda order: 0}),
        ({"function": lambda order: np.nan}, {}),
    ],
)
def test_resume_rejects_relaxed_constraint(saved_options, relaxed_options, tmp_path):
    with contextlib.suppress(NoSolution):
        solve(make_permutation_problem(4, **saved_options), seed=1, checkpoint=tmp_path / "run")
    with pytest.raises(CheckpointError, match="made with another"):
        solve(make_permutation_problem(4, **relaxed_options), checkpoint=tmp_path / "run")


def test_max_seconds_stops_slow_violation_without_repeating_calls(clock):
    violation = RecordingFunction(clock.add_delay(lambda order: 0, 0.03))
    result = solve(make_permutation_problem(violation=violation), seed=1, max_seconds=0.02)
    assert (result.evaluations, result.violation_calls, violation.call_count) == (1, 1, 1)


def test_checkpoint_keeps_all_evaluations_after_error_in_key(tmp_path):
    objective = RecordingFunction(compute_rugged_cost)

    def compute_key_or_raise(order):
        if objective.call_count >= 40:
            raise ZeroDivisionError
        return bytes(order)

    options = {"seed": 1, "within": 9, "checkpoint": tmp_path / "run"}
    with pytest.raises(ZeroDivisionError):
        solve(make_permutation_problem(12, objective, key=compute_key_or_raise), max_evaluations=99, **options)
    assert solve(make_permutation_problem(key=bytes), max_evaluations=1, **options).evaluations == objective.call_count


@pytest.mark.parametrize("count", [None, 1])
def test_ask_raises_when_no_order_is_feasible(count):
    with pytest.raises(NoSolution, match="least violation"):
        Search(PermutationProblem(5, violation=lambda order: 1)).ask(count)
