"""Properties that hold for every algorithm, on every path by which values can enter a search."""

from typing import NamedTuple

import numpy as np
import pytest

from coinac import BitProblem, PermutationProblem
from tests.cases import BIT_ALGORITHMS, PERMUTATION_ALGORITHMS
from tests.contract.paths import ASYNCHRONOUS_PATHS, PATHS, SYNCHRONOUS_PATHS
from tests.helpers import (
    RecordingFunction,
    compute_rugged_cost,
    count_alternating_matches,
    get_reproducible_fields,
    list_values,
)

ALGORITHMS = PERMUTATION_ALGORITHMS | BIT_ALGORITHMS
GENERATIONAL_ALGORITHMS = ("EDAAC", "EDAAC.paper", "CompactGA", "LZWGA", "RunLengthEDA")


class PathCase(NamedTuple):
    algorithm_name: str
    path_name: str

    @property
    def objective(self):
        return count_alternating_matches if self.algorithm_name in BIT_ALGORITHMS else compute_rugged_cost

    def make_problem(self, objective, **options):
        """Return a problem that is small enough to enumerate only if the path is a proof."""
        is_proof = self.path_name == "prove"
        options = {"maximize": False, "noisy": False, **options}
        if self.algorithm_name in BIT_ALGORITHMS:
            return BitProblem(8 if is_proof else 40, objective, **options)
        return PermutationProblem(5 if is_proof else 12, objective, **options)

    def run_search(self, objective, **options):
        return PATHS[self.path_name](
            self.make_problem(objective, **options), ALGORITHMS[self.algorithm_name], objective
        )


def parametrize_paths(path_names):
    cases = [
        PathCase(algorithm_name, path_name)
        for algorithm_name in ALGORITHMS
        for path_name in path_names
        if algorithm_name not in GENERATIONAL_ALGORITHMS or path_name not in ASYNCHRONOUS_PATHS
    ]
    return pytest.mark.parametrize("case", cases, ids="-".join)


def convert_to_tuple(solution):
    return tuple(map(int, solution))


def compute_first_variable_violation(solution):
    return int(solution[0]) % 2


@parametrize_paths(name for name in SYNCHRONOUS_PATHS if name != "solve")
def test_synchronous_path_matches_solve(case):
    result = get_reproducible_fields(case.run_search(case.objective))
    expected = get_reproducible_fields(case._replace(path_name="solve").run_search(case.objective))
    assert (result.solutions, result.values, result.history) == (expected.solutions, expected.values, expected.history)
    assert result.counters[:-1] == expected.counters[:-1]  # A `Search` has no stop reason.


@parametrize_paths(PATHS)
def test_path_counts_each_call_and_returns_every_best_solution(case):
    objective = RecordingFunction(case.objective)
    result = case.run_search(objective)
    assert (result.evaluations, result.value) == (objective.call_count, min(objective.values))
    calls = zip(objective.arguments, objective.values, strict=True)
    expected = {convert_to_tuple(solution) for solution, value in calls if value == result.value}
    assert sorted(map(convert_to_tuple, result.solutions)) == sorted(expected)
    assert list(map(case.objective, result.solutions)) == list_values(result)


@parametrize_paths(PATHS)
def test_path_claims_optimum_only_after_proof(case):
    result = case.run_search(case.objective)
    is_proof = case.path_name == "prove"
    assert (result.optimal, result.complete) == (is_proof, is_proof)
    assert result.bound == (result.value if is_proof else None)


@parametrize_paths(PATHS)
def test_path_maximizes_like_minimizing_negated_objective(case):
    maximized = case.run_search(lambda solution: case.objective(solution) - 999, maximize=True)
    minimized = case.run_search(lambda solution: 999 - case.objective(solution))
    assert maximized.value == -minimized.value < 0
    assert get_reproducible_fields(maximized).solutions == get_reproducible_fields(minimized).solutions
    assert (maximized.history["mean"] == -minimized.history["mean"]).all()


@parametrize_paths(PATHS)
def test_path_keeps_huge_integers_exact(case):
    objective = RecordingFunction(lambda solution: 10**30 + case.objective(solution))
    result = case.run_search(objective)
    assert result.value == min(objective.values) == 10**30 + case.objective(result.best)


@parametrize_paths(PATHS)
def test_path_counts_failed_evaluations_and_never_returns_them(case):
    objective = RecordingFunction(lambda solution: np.nan if case.objective(solution) % 2 else case.objective(solution))
    result = case.run_search(objective)
    assert np.isnan(objective.values).any()
    assert (result.evaluations, result.value) == (objective.call_count, np.nanmin(objective.values))


@parametrize_paths(PATHS)
def test_path_evaluates_only_feasible_solutions(case):
    objective = RecordingFunction(case.objective)
    result = case.run_search(objective, violation=compute_first_variable_violation)
    assert not any(map(compute_first_variable_violation, objective.arguments))
    assert (result.evaluations, result.value) == (objective.call_count, min(objective.values))


@parametrize_paths(PATHS)
def test_path_returns_one_solution_per_equivalence_key(case):
    objective = RecordingFunction(lambda solution: 1)
    result = case.run_search(objective, key=lambda solution: int(solution[0]))
    expected_keys = {int(solution[0]) for solution in objective.arguments}
    assert sorted(int(solution[0]) for solution in result.solutions) == sorted(expected_keys)


@parametrize_paths(name for name in PATHS if name != "prove")
def test_path_reports_estimate_without_claims_under_noise(case):
    rng = np.random.default_rng(0)
    result = case.run_search(lambda solution: case.objective(solution) + rng.normal(0, 2), noisy=True)
    assert result.standard_error is not None
    assert (result.optimal, result.complete, result.best_count) == (False, False, None)
    assert abs(result.value - case.objective(result.best)) < 4 * 2


@parametrize_paths(PATHS)
def test_path_propagates_error_of_objective(case):
    @RecordingFunction
    def raise_after_30_calls(solution):
        if raise_after_30_calls.call_count >= 30:
            raise ZeroDivisionError
        return case.objective(solution)

    with pytest.raises(ZeroDivisionError):
        case.run_search(raise_after_30_calls)


@pytest.mark.parametrize("path_name", ASYNCHRONOUS_PATHS)
@pytest.mark.parametrize("algorithm_name", GENERATIONAL_ALGORITHMS)
def test_asynchronous_path_rejects_generational_algorithm(algorithm_name, path_name):
    objective = RecordingFunction(count_alternating_matches)
    with pytest.raises(ValueError, match="whole"):
        PathCase(algorithm_name, path_name).run_search(objective)
    assert objective.call_count == 0
