"""Properties that hold for every algorithm, on every problem type that it supports."""

import copy
import itertools
import pickle
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import coinac
from coinac import Search, solve
from tests.cases import (
    ALL_CASES,
    BIT_ALGORITHMS,
    OBJECTIVE_CASES,
    PERMUTATION_ALGORITHMS,
    SINGLE_OBJECTIVE_CASES,
    make_bit_problem,
    parametrize_cases,
)
from tests.helpers import (
    RecordingFunction,
    assert_same_result,
    count_alternating_matches,
    get_reproducible_fields,
    list_values,
    make_permutation_problem,
)

ROOT = Path(__file__).parents[2]
RESUME_SCRIPT = """
import sys
from pathlib import Path
from tests.cases import ALL_CASES

for name, case in ALL_CASES.items():
    case.solve(max_generations=int(sys.argv[1]), checkpoint=Path(sys.argv[2], name))
"""
parametrize_algorithms = pytest.mark.parametrize(
    "algorithm", [*PERMUTATION_ALGORITHMS.values(), *BIT_ALGORITHMS.values()], ids=str
)


def get_global_random_state():
    return random.getstate(), pickle.dumps(np.random.get_state())  # noqa: NPY002


@parametrize_cases(ALL_CASES)
def test_solve_is_independent_of_thread_count(case):
    assert_same_result(case.solve(threads=3), case.solve(threads=1))


@parametrize_cases(ALL_CASES)
def test_result_seed_reproduces_unseeded_run(case):
    unseeded = case.solve(seed=None, max_generations=3)
    assert_same_result(case.solve(seed=unseeded.seed, max_generations=3), unseeded)


@parametrize_cases(ALL_CASES)
def test_solve_preserves_global_random_state(case):
    expected = get_global_random_state()
    case.solve(seed=None, max_generations=3)
    assert get_global_random_state() == expected


@parametrize_cases(ALL_CASES)
@pytest.mark.parametrize("budget", [1, 25, 777])
def test_solve_uses_exact_evaluation_budget_and_reports_correct_values(case, budget):
    result = case.solve(max_generations=None, max_evaluations=budget)
    assert (result.evaluations, result.stop_reason) == (budget, "max_evaluations")
    assert result.history["evaluations"][-1] == budget
    assert [case.problem(solution) for solution in result.solutions[:50]] == list_values(result)[:50]


@parametrize_cases(ALL_CASES)
@pytest.mark.parametrize(
    ("criterion", "limits"), [("max_generations", (4, 7, 10, 10)), ("max_evaluations", (9, 333, 1001, 1001))]
)
def test_resume_matches_uninterrupted_run(case, criterion, limits, tmp_path):
    for limit in limits:
        options = {"max_generations": None, criterion: limit}
        resumed = copy.deepcopy(case).solve(checkpoint=tmp_path / "run", **options)
    assert_same_result(resumed, case.solve(**options))


def test_resume_in_new_process_matches_uninterrupted_run(tmp_path):
    for max_generations in ("4", "7", "10"):
        subprocess.run([sys.executable, "-c", RESUME_SCRIPT, max_generations, tmp_path], check=True, cwd=ROOT)
    for name, case in ALL_CASES.items():
        resumed = case.solve(checkpoint=tmp_path / name)
        assert get_reproducible_fields(resumed) == get_reproducible_fields(case.solve()), name


@parametrize_cases(SINGLE_OBJECTIVE_CASES)
def test_target_stops_run_in_first_generation_that_reaches_it(case):
    history = case.solve().history
    target = history["best"][-1]
    result = case.solve(target=target)
    assert result.stop_reason == "target"
    assert result.generations == history["generation"][np.isclose(history["best"], target, 1e-9)][0]
    assert case.problem(result.best) == result.value


@parametrize_cases(ALL_CASES)
def test_search_remains_usable_after_invalid_calls(case):
    search = Search(*case, seed=1)
    with pytest.raises(RuntimeError, match=r"ask\(\)"):
        search.tell([1])
    with pytest.raises(ValueError, match="no result yet"):
        search.result()
    for generation in (1, 2, 3):
        values = [case.problem(solution) for solution in search.ask()]
        with pytest.raises(ValueError, match=f"{len(values)} values"):
            search.tell(values[1:])
        with pytest.raises(TypeError, match="real number"):
            search.tell([None] * len(values))
        search.tell(values)
        with pytest.raises(RuntimeError, match=r"ask\(\)"):
            search.tell(values)
        assert search.result().generations == generation
    search.step()
    assert search.result().generations == 4


@parametrize_cases(OBJECTIVE_CASES)
def test_ask_and_tell_match_solve(case):
    search = Search(case.make_problem(None, maximize=False), case.algorithm, seed=0)
    for _ in range(10):
        search.tell([case.objective(solution) for solution in search.ask()])
    assert_same_result(replace(search.result(), stop_reason="max_generations"), case.solve(case.objective))


@parametrize_cases(OBJECTIVE_CASES)
def test_solve_calls_objective_once_per_evaluation_and_returns_minimum(case):
    objective = RecordingFunction(case.objective)
    result = case.solve(objective, max_generations=None, max_evaluations=425)
    assert (objective.call_count, result.value) == (425, min(objective.values))


@parametrize_cases(OBJECTIVE_CASES)
def test_solve_is_invariant_under_huge_integer_offset(case):
    expected = case.solve(case.objective)
    result = case.solve(lambda solution: 10**30 + case.objective(solution))
    assert result.value == 10**30 + expected.value
    assert get_reproducible_fields(result).solutions == get_reproducible_fields(expected).solutions


@parametrize_cases(OBJECTIVE_CASES)
@pytest.mark.parametrize(("maximize", "failure"), [(False, np.nan), (True, np.nan), (False, np.inf), (True, -np.inf)])
def test_solve_never_returns_nan_or_worst_infinity(case, maximize, failure):
    def fail_on_odd_value(solution):
        value = case.objective(solution)
        return failure if value % 2 else value

    result = case.solve(fail_on_odd_value, maximize)
    assert isinstance(result.value, int)
    assert result.value % 2 == 0
    with pytest.raises(ValueError, match="NaN or infinite"):
        case.solve(lambda solution: failure, maximize)


@parametrize_cases(OBJECTIVE_CASES)
@pytest.mark.parametrize(("maximize", "best_infinity"), [(False, -np.inf), (True, np.inf)])
def test_solve_rejects_best_infinity_and_keeps_other_values(case, maximize, best_infinity):
    call_numbers = itertools.count(1)
    objective = RecordingFunction(
        lambda solution: best_infinity if next(call_numbers) == 3 else case.objective(solution)
    )
    with pytest.raises(ValueError, match="return a finite number") as caught:
        case.solve(objective, maximize)
    assert caught.value.result.evaluations == objective.call_count - 1


@parametrize_cases(OBJECTIVE_CASES)
@pytest.mark.parametrize("wrap", [lambda value: (value,), lambda value: np.array([value]), lambda value: [[value]]])
def test_objective_may_return_one_element_sequence(case, wrap):
    expected = case.solve(case.objective, max_generations=3)
    assert_same_result(case.solve(lambda solution: wrap(case.objective(solution)), max_generations=3), expected)
    search = Search(case.make_problem(None, maximize=False), case.algorithm, seed=0)
    for _ in range(3):
        search.tell(np.array([[case.objective(solution)] for solution in search.ask()]))
    assert_same_result(replace(search.result(), stop_reason="max_generations"), expected)


@parametrize_cases(OBJECTIVE_CASES)
def test_solve_terminates_reproducibly_on_constant_objective(case):
    options = {"max_generations": None, "max_solutions": 50, "patience": 20}
    result = case.solve(lambda solution: 1, threads=1, **options)
    assert_same_result(case.solve(lambda solution: 1, threads=2, **options), result)
    assert (result.stop_reason, result.archive_full, len(result.solutions)) == ("patience", True, 50)


@parametrize_cases(OBJECTIVE_CASES)
def test_executor_matches_serial_run(case):
    with ThreadPoolExecutor(3) as executor:
        assert_same_result(case.solve(case.objective, executor=executor), case.solve(case.objective))


@parametrize_cases(OBJECTIVE_CASES)
@pytest.mark.parametrize("exception_type", [KeyboardInterrupt, ZeroDivisionError])
def test_resume_after_exception_in_batch_matches_uninterrupted_run(case, exception_type, tmp_path):
    expected = case.solve(case.objective)

    @RecordingFunction
    def raise_in_last_call(solution):
        if raise_in_last_call.call_count == expected.evaluations - 1:
            raise exception_type
        return case.objective(solution)

    with pytest.raises(exception_type) as caught:
        case.solve(raise_in_last_call, checkpoint=tmp_path / "run")
    if exception_type is KeyboardInterrupt:
        partial = caught.value.result
        values = raise_in_last_call.values
        assert (partial.value, partial.evaluations, partial.stop_reason) == (min(values), len(values), "interrupted")
    assert_same_result(case.solve(case.objective, checkpoint=tmp_path / "run"), expected)


@parametrize_algorithms
def test_algorithm_string_evaluates_to_equal_algorithm(algorithm):
    assert eval(str(algorithm), {name: getattr(coinac, name) for name in coinac.__all__}) == algorithm


@parametrize_algorithms
def test_algorithm_settings_are_validated_and_frozen(algorithm):
    with pytest.raises(TypeError, match="populaton"):
        type(algorithm)(populaton=10)
    for setting in list(vars(algorithm))[:1]:
        with pytest.raises(ValueError, match=setting):
            type(algorithm)(**{setting: 10**18})
    with pytest.raises(AttributeError):
        algorithm.population = 10


@parametrize_algorithms
def test_algorithm_rejects_unsupported_problem_type(algorithm):
    if algorithm in PERMUTATION_ALGORITHMS.values():
        problem = make_bit_problem(count_alternating_matches, maximize=True)
    else:
        problem = make_permutation_problem()
    with pytest.raises(TypeError, match="needs a"):
        solve(problem, algorithm)
