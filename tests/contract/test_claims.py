"""`optimal`, `complete` and `bound` are never set wrongly, even if the objective is noisy, fails or changes."""

import itertools
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coinac import COIN, BitProblem, PermutationProblem, Search, solve
from tests.helpers import RecordingFunction

ORDERS = list(itertools.permutations(range(5)))
INTERFACES = ["solve", "prove", "in_flight", "ask", "ask(k)"]


def assert_no_claim(result):
    assert (result.optimal, result.complete, result.bound) == (False, False, None)


def make_cost_table(seed, level_count=1000):
    costs = np.random.default_rng(seed).integers(level_count, size=len(ORDERS))
    return dict(zip(ORDERS, costs.tolist(), strict=True))


def solve_with_interface(interface, problem, seed):
    if interface == "solve":
        return solve(problem, seed=seed)
    if interface == "prove":
        return solve(problem, seed=seed, prove=True, max_generations=2)
    if interface == "in_flight":
        with ThreadPoolExecutor(1) as executor:
            return solve(problem, seed=seed, executor=executor, in_flight=3)
    search = Search(problem, seed=seed)
    while search.evaluations < 300:
        solutions = search.ask(5 if interface == "ask(k)" else None)
        search.tell([problem(solution) for solution in solutions])
    return search.result()


@settings(max_examples=150)
@given(
    seed=st.integers(0, 10**6),
    interface=st.sampled_from(INTERFACES),
    level_count=st.sampled_from([1, 2, 5, 1000]),
    deviation=st.sampled_from([0, 0, 1e-3, 2]),
    floor=st.sampled_from([-np.inf, 0, 3]),
    offset=st.sampled_from([0, 10**9]),
    failure_rate=st.sampled_from([0, 0, 0.02, 0.3]),
    cache=st.booleans(),
)
def test_claim_agrees_with_every_value_that_objective_returned(
    seed, interface, level_count, deviation, floor, offset, failure_rate, cache
):
    cost_by_order = make_cost_table(seed, level_count)
    generator = np.random.default_rng(seed)
    calls = []

    def compute_unreliable_cost(order):
        value = offset + max(floor, cost_by_order[tuple(order)] + deviation * generator.normal())
        has_failed = generator.random() < failure_rate
        calls.append((tuple(order), None if has_failed else value))
        return np.nan if has_failed else value

    result = solve_with_interface(interface, PermutationProblem(5, compute_unreliable_cost, cache=cache), seed)
    if not (deviation or failure_rate):
        has_distinct_values = len({value for _, value in calls}) > 1
        assert (result.optimal, result.complete) == (has_distinct_values, has_distinct_values)
    if result.optimal or result.complete or result.bound is not None:
        values = [value for _, value in calls if value is not None]
        assert len(set(calls)) == len(ORDERS)  # Each order always returned the same value, or always failed.
        assert result.value == min(values)
        assert max(Counter(order for order, value in calls if value == result.value).values()) > 1
        assert result.best_count == len({order for order, value in calls if value == result.value})


@pytest.mark.parametrize("cache", [False, True])
def test_solve_detects_noise_above_floor(cache):
    durations = np.array([4, 1, 3, 7, 2, 6])
    due = np.array([14, 6, 12, 30, 9, 22])
    for seed in range(40):
        generator = np.random.default_rng(seed)

        def compute_tardiness(order, generator=generator):
            end_times = (durations[order] * generator.lognormal(0, 0.25, 6)).cumsum()
            return np.maximum(end_times - due[order], 0).sum()

        result = solve(PermutationProblem(6, compute_tardiness, cache=cache), seed=seed)
        assert_no_claim(result)
        assert result.standard_error is not None


@pytest.mark.parametrize("item_count", [6, 20])
def test_solve_detects_bernoulli_noise(item_count):
    for seed in range(20):
        generator = np.random.default_rng(seed)
        problem = PermutationProblem(item_count, lambda _, rng=generator: float(rng.random() < 0.03), maximize=True)
        result = solve(problem, seed=seed, max_evaluations=1000)
        assert_no_claim(result)
        assert result.value < 0.3
        assert result.standard_error > 0


def test_solve_detects_noise_in_bit_problem_with_cache():
    generator = np.random.default_rng(0)
    problem = BitProblem(7, lambda bits: 5 * bits.count() + generator.normal(), maximize=True, cache=True)
    result = solve(problem, seed=1, max_evaluations=1000)
    assert_no_claim(result)
    assert abs(result.value - 35) < 4 * result.standard_error


@pytest.mark.parametrize("options", [{"target": -50}, {"max_evaluations": 3000}, {"patience": 100}])
def test_solve_detects_rare_outliers(options):
    generator = np.random.default_rng(3)

    def compute_cost_with_outliers(order):
        cost = abs(np.diff(order)).sum()
        return cost - 500 if generator.random() < 0.005 else cost

    problem = PermutationProblem(20, compute_cost_with_outliers)
    assert solve(problem, seed=1, **{"max_evaluations": 5000} | options).standard_error is not None


@pytest.mark.parametrize("failure", [np.nan, np.inf])
@pytest.mark.parametrize("prove", [False, True])
def test_solve_retries_failures_before_claiming(failure, prove):
    cost_by_order = make_cost_table(0, 10**6)
    options = {"prove": True, "max_generations": 1} if prove else {}
    for seed in range(15):
        generator = np.random.default_rng(seed)

        def fail_at_random(order, generator=generator):
            return failure if generator.random() < 0.1 else cost_by_order[tuple(order)]

        result = solve(PermutationProblem(5, fail_at_random), seed=seed, **options)
        assert_no_claim(result)
        assert result.standard_error is None
    problem = PermutationProblem(5, lambda order: failure if order[0] else cost_by_order[tuple(order)])
    assert solve(problem, seed=1, **options).complete


def test_paper_settings_claim_nothing_without_repeats():
    assert_no_claim(solve(PermutationProblem(3, lambda order: order[0]), COIN.paper(), seed=1))


@pytest.mark.parametrize("item_count", [2, 9])
@pytest.mark.parametrize("reopen", [False, True])
def test_tell_of_different_values_makes_run_noisy(item_count, reopen, tmp_path):
    problem = PermutationProblem(item_count, maximize=True)
    outlier = np.arange(item_count)
    search = Search(problem, seed=1)
    for value, solution in [(0.95, outlier), (0.80, outlier[::-1]), (0.40, outlier), (0.45, outlier)]:
        search.tell([value], solutions=[solution])
        if reopen:
            search.save(tmp_path / "search")
            search = Search.open(tmp_path / "search", problem)
    result = search.result()
    assert (result.value, result.best.tolist()) == (0.80, outlier[::-1].tolist())
    assert_no_claim(result)


def test_tell_of_bit_string_twice_makes_run_noisy():
    search = Search(BitProblem(100, maximize=True), seed=1)
    search.tell([0.95, 0.80, 0.40], solutions=["1" * 100, "0" * 100, "1" * 100])
    assert search.result().value == 0.80


def test_tell_of_every_order_claims_only_once_best_is_reproduced():
    cost_by_order = make_cost_table(0, 10**6)
    search = Search(PermutationProblem(5), seed=1)
    search.tell(list(cost_by_order.values()), solutions=ORDERS)
    assert_no_claim(search.result())
    [best] = search.ask()
    search.tell([cost_by_order[tuple(best)]])
    assert (search.result().optimal, search.result().value) == (True, min(cost_by_order.values()))


def test_declared_exact_objective_loses_claim_when_contradicted():
    search = Search(PermutationProblem(2, noisy=False), seed=1)
    search.tell([1, 2], solutions=[[0, 1], [1, 0]])
    assert search.result().optimal
    search.tell([3], solutions=[[0, 1]])
    assert_no_claim(search.result())


@pytest.mark.parametrize("first_budget", [60, None])
@pytest.mark.parametrize("noisy", [None, False])
def test_resume_carries_no_claim_over_changed_data(first_budget, noisy, tmp_path):
    cost_by_order = make_cost_table(0, 10**6)
    objective = RecordingFunction(lambda order: cost_by_order[tuple(order)])
    problem = PermutationProblem(5, objective, noisy=noisy)
    path = tmp_path / "run"
    first = solve(problem, seed=1, checkpoint=path, max_evaluations=first_budget)
    assert first.optimal == (first_budget is None)
    first_batch = sorted(map(tuple, objective.arguments[:16]), key=cost_by_order.get)
    cost_by_order[first_batch[5]] = -30  # Evaluated already, but not among the best.
    assert_no_claim(solve(problem, checkpoint=path))
    assert_no_claim(Search.open(path, problem).result())
    proved = solve(problem, checkpoint=path, prove=True)
    assert (proved.value, proved.optimal, proved.best_count) == (-30, True, 1)
