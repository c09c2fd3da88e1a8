"""The complete set of optimal and near-optimal solutions, compared with brute force at every scale of the costs."""

import itertools
from fractions import Fraction
from functools import cache, partial

import numpy as np
import pytest

from coinac import COIN, QAP, TSP, FlowShop, PermutationProblem, Search, solve
from tests.helpers import (
    canonicalise_permutation,
    compute_rugged_cost,
    compute_two_objectives,
    make_permutation_problem,
    make_random_tsp,
)

TSP_KINDS = ["tour", "directed tour", "path"]
KINDS = [*TSP_KINDS, "makespan", "flow_time", "assignment"]
COST_PROFILES = {  # the exclusive upper bound of the integer data, an offset, and a scale
    "plain": (99, 0, 1),
    "tied": (4, 0, 1),
    "tenths": (9, 0, 0.1),
    "tiny": (9, 0, 1e-9 / 3),
    "huge": (9, 0, 10**12),
    "huge and real": (9, 0, np.pi * 1e9),
    "shifted": (9, 10**11, 1),
    "shifted and real": (9, 10**9, 0.1),
}


@cache
def enumerate_orders(n):
    return np.array(list(itertools.permutations(range(n))), dtype=np.int8)


def compute_all_tour_lengths(matrix, closed=True):
    orders = enumerate_orders(len(matrix))
    edge_costs = matrix[orders, np.roll(orders, -1, axis=1)]
    return (edge_costs if closed else edge_costs[:, :-1]).sum(axis=1)


def compute_all_schedule_costs(times, objective):
    machine_end_times = [0] * times.shape[1]
    flow_times = 0
    for jobs in enumerate_orders(len(times)).T:
        end_times = 0
        for machine in range(times.shape[1]):
            end_times = np.maximum(end_times, machine_end_times[machine]) + times[jobs, machine]
            machine_end_times[machine] = end_times
        flow_times = flow_times + end_times
    return flow_times if objective == "flow_time" else machine_end_times[-1]


def compute_all_assignment_costs(flow, distance):
    assignments = enumerate_orders(len(flow))
    return sum(flow[i, j] * distance[assignments[:, i], assignments[:, j]] for i, j in np.argwhere(flow))


def make_instance(kind, rng, n, upper_bound):
    """Return integer data, and two functions of such data: one builds the problem, one gives every order's cost."""
    matrix = rng.integers(1, upper_bound, (n, n))
    flow = rng.integers(0, 3, (n, n))
    np.fill_diagonal(flow, 0)
    times = rng.integers(1, upper_bound, (n, 6))
    match kind:
        case "tour":
            return matrix + matrix.T, TSP, compute_all_tour_lengths
        case "directed tour":
            return matrix, TSP, compute_all_tour_lengths
        case "path":
            return matrix + matrix.T, partial(TSP, closed=False), partial(compute_all_tour_lengths, closed=False)
        case "makespan" | "flow_time":
            return times, partial(FlowShop, objective=kind), partial(compute_all_schedule_costs, objective=kind)
        case "assignment":
            return matrix, partial(QAP, flow), partial(compute_all_assignment_costs, flow)


def canonicalise_solutions(problem, solutions):
    return {canonicalise_permutation(order, problem.space.cyclic, problem.space.symmetric) for order in solutions}


def select_near_optima(problem, costs, within):
    """Return the canonical orders whose integer `costs` are within the fraction `within` of the minimum."""
    min_cost = int(costs.min())
    max_cost = int(min_cost + Fraction(str(within)) * abs(min_cost))
    orders = enumerate_orders(problem.n)[costs <= max_cost]
    if problem.space.cyclic:
        orders = orders[orders[:, 0] == 0]
    return canonicalise_solutions(problem, orders)


def assert_complete_set(kind, cost_profile, *, n, seed, within):
    upper_bound, offset, scale = COST_PROFILES[cost_profile]
    if offset:
        within = 0  # any fraction of such large costs would include every order
    rng = np.random.default_rng([seed, n, KINDS.index(kind)])
    data, make_problem, compute_all_costs = make_instance(kind, rng, n, upper_bound)
    problem = make_problem((data + offset) * scale)
    result = solve(problem, seed=seed, within=within, threads=1, max_solutions=10**5)
    expected = select_near_optima(problem, compute_all_costs(data + offset), within)
    assert canonicalise_solutions(problem, result.solutions) == expected
    assert result.optimal == (n <= 8 or within > 0)


@pytest.mark.parametrize("cost_profile", COST_PROFILES)
@pytest.mark.parametrize("kind", KINDS)
def test_solve_finds_complete_set_at_every_cost_scale(kind, cost_profile):
    assert_complete_set(kind, cost_profile, n=6, seed=0, within=0.1)
    is_odd_profile = list(COST_PROFILES).index(cost_profile) % 2 == 1
    within = 0.02 if is_odd_profile and kind != "makespan" else 0
    assert_complete_set(kind, cost_profile, n=9, seed=0, within=within)


@pytest.mark.parametrize(("kind", "within"), list(zip(KINDS, [0.2, 0.5, 0.2, 0.02, 0.05, 0.1], strict=True)))
def test_within_finds_all_near_optimal_solutions(kind, within):
    assert_complete_set(kind, "plain", n=9, seed=1, within=within)


def test_within_finds_known_number_of_flowshop_orders():
    problem = FlowShop([[5, 58], [24, 14], [64, 39], [57, 35], [55, 31]], "flow_time")
    assert len(solve(problem, seed=1, within=0.2).solutions) == 39


@pytest.mark.parametrize("number_type", [int, float])
def test_within_includes_solution_exactly_at_threshold(number_type):
    problem = PermutationProblem(2, lambda order: number_type(100 + 29 * order[0]))
    assert solve(problem, within=0.29).values.tolist() == [100, 129]  # although 0.29 * 100 is 28.999999999999996


@pytest.mark.parametrize("big_m", [10**9, 1e13, 2**63 - 1, 1e30, 10**30, 1e308])
@pytest.mark.parametrize("scale", [1, 0.1])
@pytest.mark.parametrize("forbidden_fraction", [0.02, 0.6])
@pytest.mark.parametrize("kind", TSP_KINDS)
def test_tsp_treats_big_m_edge_as_forbidden(kind, forbidden_fraction, scale, big_m):
    rng = np.random.default_rng(2)
    matrix, make_problem, _ = make_instance(kind, rng, 14, 9)
    upper_mask = np.triu(rng.random(matrix.shape) < forbidden_fraction, 2)
    upper_mask[0, -1] = False  # the tour 0, 1, 2, ... stays feasible
    forbidden_mask = upper_mask | upper_mask.T

    def solve_with_forbidden_cost(cost):
        problem = make_problem(np.where(forbidden_mask, np.array(cost, object), matrix * scale).tolist())
        result = solve(problem, seed=1, threads=1)
        return repr(result.value), canonicalise_solutions(problem, result.solutions)

    assert solve_with_forbidden_cost(big_m) == solve_with_forbidden_cost(np.inf)


@pytest.mark.parametrize("big_m", [10**9, 1e15, 1e30])
@pytest.mark.parametrize("scale", [1, 0.1])
def test_qap_finds_all_optima_with_big_m_distance(scale, big_m):
    rng = np.random.default_rng(3)
    flow = rng.integers(0, 2, (9, 9)) * rng.integers(1, 4, (9, 9))
    distance = rng.integers(1, 9, (9, 9))
    distance[[0, 1], [1, 5]] = 10**6
    problem = QAP(flow, np.where(distance == 10**6, big_m, distance * scale))
    expected = select_near_optima(problem, compute_all_assignment_costs(flow, distance), within=0)
    assert canonicalise_solutions(problem, solve(problem, seed=1).solutions) == expected


def test_tsp_distinguishes_tours_despite_unavoidable_long_edge():
    clustered_points = np.random.default_rng(4).random((8, 2))
    problem = TSP.from_points([*clustered_points, (1e9, 0)])
    result = solve(problem, seed=1)
    assert result.value == pytest.approx(compute_all_tour_lengths(problem.matrix).min(), abs=1e-5)
    assert len(result.solutions) == 1


@pytest.mark.parametrize("objective_count", [1, 2])
@pytest.mark.parametrize("algorithm", [COIN(), COIN.paper(population=60)], ids=str)
def test_solve_ties_values_that_differ_only_by_summation_order(algorithm, objective_count):
    weights = [12.1, 14.3, 15.7, 0.1, 1e3 / 7]

    def compute_value(order):
        value = np.take(weights, order).cumsum()[-1]  # the built-in `sum` would compensate for rounding
        is_rotation = (np.diff(order) % 5 == 1).all()
        if not is_rotation:
            value += 50
        return value if objective_count == 1 else (value, value)

    assert len({compute_value(np.roll(range(5), shift)) for shift in range(5)}) > 1
    problem = PermutationProblem(5, compute_value, maximize=False if objective_count == 1 else (False, False))
    assert len(solve(problem, algorithm, seed=1, max_generations=30).solutions) == 5


@pytest.mark.parametrize(
    ("n", "options", "solution_count"),
    [(1, {}, 1), (3, {}, 6), (5, {}, 120), (8, {}, 40320), (8, {"cyclic": True, "symmetric": True}, 2520)],
)
def test_exhaustive_search_evaluates_each_solution_once(n, options, solution_count):
    evaluated_orders = []

    def record_orders(orders):
        evaluated_orders.extend(map(bytes, orders))
        return orders[:, 0]

    problem = PermutationProblem(n, record_orders, vectorized=True, noisy=False, **options)
    result = solve(problem, seed=1, initial=[range(n), range(n)])
    assert len(evaluated_orders) == len(set(evaluated_orders)) == result.evaluations == solution_count
    assert result.stop_reason == "exhausted"
    assert result.optimal
    if solution_count > 1:
        assert not solve(problem, seed=1, max_evaluations=solution_count - 1).optimal


@pytest.mark.parametrize(
    ("problem", "solution_count"),
    [
        (make_random_tsp(8), 2520),
        (make_random_tsp(8, closed=False, start=2, fixed_edges=[(0, 1)]), 1440),
        (FlowShop(np.arange(18).reshape(6, 3), ("makespan", "flow_time")), 720),
        (make_permutation_problem(6, compute_two_objectives, maximize=(True, False)), 720),
    ],
)
def test_exhaustive_search_covers_built_in_and_multi_objective_problems(problem, solution_count):
    result = solve(problem, seed=1)
    assert result.evaluations == solution_count
    assert result.stop_reason == "exhausted"
    assert result.optimal


@pytest.mark.parametrize("kind", ["path", "makespan", "flow_time"])
def test_exhaustive_search_evaluates_promising_solutions_first(kind):
    data, make_problem, compute_all_costs = make_instance(kind, np.random.default_rng(5), 8, 99)
    problem = make_problem(data)
    min_cost = int(compute_all_costs(data).min())
    assert np.median([solve(problem, seed=seed, target=min_cost).evaluations for seed in range(5)]) < 1000


def test_exhaustive_search_finds_single_feasible_order():
    feasible_order = [3, 1, 5, 0, 2, 4]
    problem = make_permutation_problem(
        6, lambda orders: np.where((orders == feasible_order).all(axis=1), 1, np.inf), vectorized=True
    )
    for seed in range(40):
        result = solve(problem, seed=seed)
        assert result.best.tolist() == feasible_order
        assert result.evaluations == 720


def test_ask_continues_after_search_space_is_exhausted():
    search = Search(PermutationProblem(4), seed=1)
    while search.evaluations < 100:
        search.tell(list(map(compute_rugged_cost, search.ask())))
    assert search.result().value == min(map(compute_rugged_cost, enumerate_orders(4)))


@pytest.mark.parametrize("n", [3, 4])
def test_solve_never_reports_noisy_objective_as_optimal(n):
    assert not solve(make_permutation_problem(n, noisy=True), seed=1, max_generations=50).optimal
