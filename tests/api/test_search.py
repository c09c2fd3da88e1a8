"""`Search`: `ask(k)`, `tell` with explicit solutions, saving and copying."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from coinac import (
    COIN,
    BitProblem,
    CheckpointError,
    FlowShop,
    GreedyGA,
    NoSolution,
    OneMax,
    PermutationProblem,
    Search,
    solve,
)
from tests.cases import ALL_CASES, Case, compute_position_violation, parametrize_cases
from tests.helpers import (
    assert_same_result,
    compute_displacement,
    compute_rugged_cost,
    compute_two_objectives,
    count_alternating_matches,
    make_permutation_problem,
    make_random_tsp,
)

PROBLEM = make_permutation_problem()
MATRIX = np.random.default_rng(0).integers(1, 99, (300, 300))

CASES = {
    "COIN": Case(make_permutation_problem(12, compute_displacement), COIN()),
    "few items": Case(make_permutation_problem(7, compute_displacement), COIN()),
    "paper": Case(
        make_permutation_problem(12, compute_displacement), COIN.paper(population=30, model="position", step=1)
    ),
    "GreedyGA": Case(make_random_tsp(12), GreedyGA(20)),
    "tour": Case(make_random_tsp(12), COIN()),
    "front": Case(make_permutation_problem(12, compute_two_objectives, maximize=(False, False)), COIN()),
}


def evaluate_batch(function, solutions):
    return [function(solution) for solution in solutions]


@parametrize_cases(CASES)
def test_ask_returns_distinct_solutions_while_others_are_pending(case):
    search = Search(*case, seed=1)
    search.tell(evaluate_batch(case.problem, search.ask(40)))
    batches = [search.ask(count) for count in (1, 5, 30, 1, 2)]
    assert list(map(len, batches)) == [1, 5, 30, 1, 2]
    assert len(set(case.problem.space.hash_solutions(np.vstack(batches)))) == 39
    assert search.evaluations == 40


@parametrize_cases(CASES)
def test_search_improves_with_delayed_shuffled_and_lost_results(case):
    search = Search(*case, seed=1)
    rng = np.random.default_rng(0)
    pending = []
    told_values = []
    while len(told_values) < 900:
        pending.extend(search.ask(3))
        rng.shuffle(pending)
        if len(pending) > 8:
            completed = pending[1:4]  # The result of pending[0] is lost.
            del pending[:4]
            values = evaluate_batch(case.problem, completed)
            search.tell(values, solutions=completed)
            told_values += values
    result = search.result()
    assert (result.evaluations, np.min(result.values)) == (len(told_values), np.min(told_values))
    assert np.mean(told_values[-450:]) < np.mean(told_values[:30]) or np.min(told_values) == 0


@parametrize_cases(CASES)
def test_tell_accepts_solution_that_was_not_asked(case):
    search = Search(*case, seed=1)
    solution = np.append(np.arange(0, case.problem.n, 2), np.arange(1, case.problem.n, 2))
    search.tell([case.problem(solution)], solutions=[solution])
    assert search.result().solutions.tolist() == [solution.tolist()]
    pending = search.ask()
    search.tell([case.problem(solution)], solutions=[solution])
    search.tell(evaluate_batch(case.problem, pending))
    assert search.evaluations == 2 + len(pending)


@parametrize_cases(CASES)
def test_tell_of_whole_batch_is_independent_of_order(case):
    in_order = Search(*case, seed=1)
    in_reverse = Search(*case, seed=1)
    for _ in range(5):
        in_order.tell(evaluate_batch(case.problem, in_order.ask()))
        solutions = in_reverse.ask()[::-1]
        in_reverse.tell(evaluate_batch(case.problem, solutions), solutions=solutions)
    assert_same_result(in_reverse.result(), in_order.result())


@parametrize_cases(CASES)
def test_ask_returns_new_batch_after_one_lost_result(case):
    search = Search(*case, seed=1)
    completed = search.ask()[1:]
    search.tell(evaluate_batch(case.problem, completed), solutions=completed)
    assert len(search.ask()) > 1


@parametrize_cases(CASES)
@pytest.mark.parametrize("count", [None, 4])
def test_tell_with_invalid_arguments_preserves_state(case, count):
    search = Search(*case, seed=1)
    search.tell(evaluate_batch(case.problem, search.ask()))
    solutions = search.ask(count)
    values = evaluate_batch(case.problem, solutions)
    reference = pickle.loads(pickle.dumps(search))
    for arguments in [
        {"values": values[1:], "solutions": solutions},
        {"values": [*values[1:], "7"]},
        {"values": dict(enumerate(values))},
        {"values": [*values[1:], -np.inf]},
        {"values": values, "solutions": solutions * 0},
        {"values": values, "violations": [0]},
        {"values": values, "violations": [-1] * len(values)},
    ]:
        with pytest.raises((TypeError, ValueError)):
            search.tell(**arguments)
    search.tell(values)
    reference.tell(values)
    assert_same_result(search.result(), reference.result())
    assert search.ask(3).tolist() == reference.ask(3).tolist()


@parametrize_cases(CASES)
@pytest.mark.parametrize("count", [None, 5])
def test_save_and_open_between_ask_and_tell_preserve_run(case, count, tmp_path):
    path = tmp_path / "search"
    reference = Search(*case, seed=1, max_solutions=9)
    search = Search(*case, seed=1, max_solutions=9)
    for _ in range(6):
        reference.tell(evaluate_batch(case.problem, reference.ask(count)))
        solutions = search.ask(count)
        search.save(path)
        search = Search.open(path, case.problem)
        search.tell(evaluate_batch(case.problem, solutions))
    assert_same_result(search.result(), reference.result())
    search.save(path)
    assert solve(case.problem, checkpoint=path, max_solutions=9, max_generations=9).generations == 9


def test_open_rejects_missing_file(tmp_path):
    with pytest.raises(FileNotFoundError):
        Search.open(tmp_path / "search", make_permutation_problem())


def test_save_rejects_file_of_different_or_later_run(tmp_path):
    path = tmp_path / "search"
    problem = make_permutation_problem()
    Search(problem, seed=1).save(path)
    with pytest.raises(CheckpointError, match="another seed"):
        Search(problem, seed=2).save(path)
    solve(problem, max_generations=1, checkpoint=path)
    with pytest.raises(CheckpointError, match="further along"):
        Search(problem, seed=1).save(path)


@pytest.mark.parametrize("count", [None, 6])
def test_ask_returns_only_feasible_solutions(count):
    search = Search(PermutationProblem(12, violation=compute_position_violation), seed=1)
    for _ in range(10):
        solutions = search.ask(count)
        assert not any(map(compute_position_violation, solutions))
        search.tell(evaluate_batch(compute_displacement, solutions))
    search.tell([-1], solutions=[range(12)])  # The identity permutation is infeasible.
    assert search.result().value > 0


@pytest.mark.parametrize("count", [None, 6])
def test_result_raises_with_least_violating_told_solution(count):
    search = Search(PermutationProblem(12), seed=1)
    solutions = search.ask(count)
    search.tell([None] * len(solutions), violations=np.arange(len(solutions)) + 2)
    with pytest.raises(NoSolution) as caught:
        search.result()
    assert (caught.value.solution.tolist(), caught.value.violation) == (solutions[0].tolist(), 2)


@pytest.mark.parametrize("count", [None, 6])
def test_told_violations_guide_search_to_feasible_solutions(count):
    search = Search(PermutationProblem(12), seed=1)
    told_count = 0
    while search.evaluations < 100:
        solutions = search.ask(count)
        violations = evaluate_batch(compute_position_violation, solutions)
        search.tell(evaluate_batch(compute_displacement, solutions), violations=violations)
        told_count += len(solutions)
    assert compute_position_violation(search.result().best) == 0
    assert told_count < 2000


def test_generational_algorithm_rejects_partial_batches():
    search = Search(OneMax(64), seed=1)
    solutions = search.ask()
    with pytest.raises(ValueError, match="a whole batch at a time"):
        search.ask(3)
    with pytest.raises(ValueError, match="a whole batch at a time"):
        search.tell([1], solutions=solutions[:1])
    search.tell([bits.count() for bits in solutions])
    assert search.evaluations == len(solutions)


@pytest.mark.parametrize("values", [(5, 7), (5, 5)])
def test_save_rejects_file_with_results_that_search_lacks(values, tmp_path):
    path = tmp_path / "search"
    problem = PermutationProblem(12)
    search = Search(problem, seed=1)
    solutions = search.ask(3)
    search.save(path)
    first = Search.open(path, problem)
    second = Search.open(path, problem)
    first.tell([values[0]], solutions=solutions[:1])
    second.tell([values[1], 9], solutions=solutions[1:])
    first.save(path)
    with pytest.raises(CheckpointError, match="has results that this search lacks"):
        second.save(path)
    assert Search.open(path, problem).result().best.tolist() == solutions[0].tolist()


def test_save_replaces_earlier_state_of_same_search(tmp_path):
    problem = PermutationProblem(12)
    for _ in range(2):  # Two runs of the same script.
        search = Search(problem, seed=1)
        search.tell(evaluate_batch(compute_rugged_cost, search.ask()))
        search.save(tmp_path / "backup")
    search.tell(evaluate_batch(compute_rugged_cost, search.ask()))
    search.save(tmp_path / "latest")
    Search.open(tmp_path / "latest", problem).save(tmp_path / "backup")
    assert Search.open(tmp_path / "backup", problem).evaluations == search.evaluations


@pytest.mark.parametrize(
    ("item_count", "algorithm"), [(5, COIN()), (9, COIN()), (5, COIN.paper(population=50)), (6, GreedyGA(20))], ids=str
)
def test_ask_repeats_solutions_when_few_are_feasible(item_count, algorithm):
    def count_misplaced(order):
        return int((order[3:] != np.arange(3, item_count)).sum())

    search = Search(PermutationProblem(item_count, violation=count_misplaced), algorithm, seed=1)
    for _ in range(3):
        solutions = search.ask(8)
        assert evaluate_batch(count_misplaced, solutions) == [0] * 8
    search.tell(evaluate_batch(compute_rugged_cost, solutions))
    assert not any(map(count_misplaced, [*search.ask(8), *search.ask()]))


def test_ask_repeats_bit_strings_when_few_are_feasible():
    search = Search(BitProblem(20, maximize=True, violation=lambda bits: int(bits[2:].sum())), seed=1)
    for _ in range(2):
        assert [int(bits[2:].sum()) for bits in search.ask(8)] == [0] * 8


def copy_by_pickling(search):
    return pickle.loads(pickle.dumps(search))


@pytest.mark.parametrize(
    ("problem", "within"),
    [
        (make_random_tsp(30), 0.5),
        (FlowShop(MATRIX[:9, :3]), 0.5),
        (FlowShop(MATRIX[:9, :3], ("makespan", "flow_time")), 0.0),
    ],
)
def test_ask_after_step_returns_one_population(problem, within):
    search = Search(problem, COIN(population=16), seed=1, within=within)
    for _ in range(4):
        search.step()
    assert len(search.ask()) == 16


@parametrize_cases(
    ALL_CASES
    | {"threads": Case(make_random_tsp(300), COIN()), "cache": Case(make_permutation_problem(cache=True), COIN())}
)
@pytest.mark.parametrize("copy_search", [copy.deepcopy, copy_by_pickling])
def test_search_copy_continues_like_original(case, copy_search):
    with ThreadPoolExecutor(1) as executor:
        original = Search(*case, seed=1, threads=2, executor=executor)
        for budget in (np.inf, np.inf, 1):
            original.step(budget)
        duplicate = copy_search(original)
        assert 0 < duplicate.seconds <= original.seconds
        for search in (original, duplicate):
            search.step()
            search.step()
    assert_same_result(duplicate.result(), original.result())


@pytest.mark.parametrize(
    ("problem", "algorithm"),
    [(PROBLEM, COIN()), (PROBLEM, GreedyGA(9)), (BitProblem(99, count_alternating_matches, maximize=True), None)],
)
def test_search_can_be_pickled_between_ask_and_tell(problem, algorithm):
    original = Search(problem, algorithm, seed=1)
    for _ in range(3):
        values = list(map(problem, original.ask()))
        duplicate = copy_by_pickling(original)
        original.tell(values)
        duplicate.tell(values)
        assert np.array_equal(duplicate.ask(), original.ask())
