"""A new search space gets every feature of the engine with no change to the package."""

import csv
import itertools
import pickle

import numpy as np
import pytest

from coinac import CheckpointError, NoSolution, Search, repeat, solve, write_csv
from coinac.evaluation.user_problem import UserProblem
from tests.contract.paths import PATHS
from tests.contract.word_space import WordSpace
from tests.helpers import RecordingFunction, assert_same_result, list_values

SPACE = WordSpace("abc", 5)
WORDS = ["".join(letters) for letters in itertools.product("abc", repeat=5)]


def count_repeated_neighbours(word):
    return sum(left == right for left, right in itertools.pairwise(word))


def count_letter_a(word):
    return word.count("a")


def compute_hamming_distance(first, second):
    return sum(left != right for left, right in zip(first, second, strict=True))


def make_problem(objective=count_repeated_neighbours, **options):
    return UserProblem(SPACE, objective, **options)


def make_noisy_problem():
    rng = np.random.default_rng(0)
    return make_problem(lambda word: 3 * count_letter_a(word) + rng.normal())


@pytest.mark.parametrize("path_name", PATHS)
def test_new_space_respects_constraint_on_every_path(path_name):
    objective = RecordingFunction(count_repeated_neighbours)
    problem = make_problem(objective, violation=lambda word: int(word[0] == "a"))
    result = PATHS[path_name](problem, None, objective)
    assert {word[0] for word in objective.arguments} == {"b", "c"}
    assert (result.evaluations, result.value) == (objective.call_count, 0)
    assert set(result.solutions) == {word for word in objective.arguments if count_repeated_neighbours(word) == 0}


def test_new_space_reports_least_violating_solution():
    with pytest.raises(NoSolution) as caught:
        solve(make_problem(violation=lambda word: 6 - count_letter_a(word)), seed=1, max_violation_calls=3000)
    assert (caught.value.solution, caught.value.violation) == ("aaaaa", 1)


def test_new_space_starts_from_initial_solution():
    result = solve(make_problem(), seed=1, initial="abcab", max_evaluations=1)
    assert (result.best, result.value) == ("abcab", 0)


def test_new_space_rejects_invalid_solution():
    with pytest.raises(ValueError, match="expected 5 letters"):
        Search(make_problem(), seed=1).tell([0], solutions=["abcde"])


def test_new_space_detects_noise_and_estimates_value():
    result = solve(make_noisy_problem(), seed=1, max_evaluations=1000)
    assert count_letter_a(result.best) == 0
    assert abs(result.value) < 4 * result.standard_error < 2
    assert not result.optimal


def test_new_space_proves_all_optima():
    result = solve(make_problem(), seed=1, max_generations=1, prove=True)
    assert (result.optimal, result.complete, result.best_count) == (True, True, 3 * 2**4)
    assert sorted(result.solutions) == [word for word in WORDS if count_repeated_neighbours(word) == 0]


def test_new_space_supports_equivalence_key():
    result = solve(make_problem(key=frozenset), seed=1, prove=True)
    assert sorted("".join(sorted(set(word))) for word in result.solutions) == ["ab", "abc", "ac", "bc"]


def test_new_space_supports_cache():
    objective = RecordingFunction(count_repeated_neighbours)
    result = solve(make_problem(objective, cache=True, noisy=False), seed=1, max_evaluations=2000)
    assert len(set(objective.arguments)) == objective.call_count < result.evaluations


def test_new_space_finds_pareto_front():
    problem = make_problem(lambda word: (count_letter_a(word), count_repeated_neighbours(word)), maximize=(True, False))
    result = solve(problem, seed=1, max_generations=1, prove=True)
    assert set(list_values(result)) == {(3, 0), (4, 2), (5, 4)}
    assert list(map(problem, result.solutions)) == list_values(result)


def test_new_space_finds_distant_alternatives():
    result = solve(make_problem(), seed=1, alternatives=3)
    assert list(map(count_repeated_neighbours, result.solutions)) == [0, 0, 0]
    assert min(itertools.starmap(compute_hamming_distance, itertools.combinations(result.solutions, 2))) >= 4


def test_new_space_supports_repeat():
    results = repeat(make_problem(), seeds=2, threads=1, max_generations=2)
    assert_same_result(results[1], solve(make_problem(), seed=1, max_generations=2))


@pytest.mark.parametrize("options", [{}, {"violation": count_letter_a}])
def test_new_space_resumes_inside_generation(options, tmp_path):
    problem = make_problem(**options)
    for budget in (5, 70, 150):
        resumed = solve(problem, seed=1, max_evaluations=budget, checkpoint=tmp_path / "run")
    assert_same_result(resumed, solve(problem, seed=1, max_evaluations=150))


def test_new_space_resumes_noisy_run(tmp_path):
    saved = solve(make_noisy_problem(), seed=1, max_evaluations=500, checkpoint=tmp_path / "run")
    opened = Search.open(tmp_path / "run", make_noisy_problem()).result()
    assert (opened.best, opened.value, opened.standard_error) == (saved.best, saved.value, saved.standard_error)


def test_new_space_rejects_checkpoint_of_different_space(tmp_path):
    solve(make_problem(), seed=1, max_generations=1, checkpoint=tmp_path / "run")
    with pytest.raises(CheckpointError, match="problem"):
        solve(UserProblem(WordSpace("xyz", 5), count_repeated_neighbours), checkpoint=tmp_path / "run")


@pytest.mark.parametrize("count", [None, 4])
def test_new_space_saves_and_pickles_between_ask_and_tell(count, tmp_path):
    problem = make_problem(None)
    search = Search(problem, seed=1)
    words = search.ask(count)
    search.save(tmp_path / "search")
    copies = [Search.open(tmp_path / "search", problem), pickle.loads(pickle.dumps(search))]
    values = list(map(count_repeated_neighbours, words))
    search.tell(values)
    for copy in copies:
        copy.tell(values)
        assert_same_result(copy.result(), search.result())


def test_new_space_writes_csv(tmp_path):
    problem = make_problem(count_letter_a, maximize=True)
    write_csv(tmp_path / "best.csv", problem, solve(problem, seed=1, prove=True))
    write_csv(tmp_path / "listed.csv", problem, ["abcab", "ccccc"])
    assert list(csv.reader((tmp_path / "best.csv").read_text().splitlines())) == [["value", "word"], ["5", "aaaaa"]]
    assert (tmp_path / "listed.csv").read_text().splitlines()[1:] == ["2,abcab", "0,ccccc"]


def test_new_space_resumes_with_alternatives_and_least_violating_solution_in_users_form(tmp_path):
    options = {"seed": 1, "alternatives": 3, "max_evaluations": 1000, "checkpoint": tmp_path / "alternatives"}
    expected = solve(make_problem(), **options)
    assert solve(make_problem(), **options).solutions == expected.solutions
    infeasible_problem = make_problem(violation=lambda word: 6 - count_letter_a(word))
    for _ in range(2):
        with pytest.raises(NoSolution) as caught:
            solve(infeasible_problem, seed=1, max_violation_calls=3000, checkpoint=tmp_path / "infeasible")
        assert caught.value.solution == "aaaaa"
