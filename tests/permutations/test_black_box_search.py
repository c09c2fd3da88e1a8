"""`BlackBoxSearch`: its surrogate against brute force, and the search under constraints, noise and late results."""

import pickle

import numpy as np
import pytest

from coinac import COIN, TSP, PermutationProblem, Search, solve
from coinac._kernels import adaptation
from coinac.core.scores import Scores
from coinac.permutations.coin import pending
from tests.helpers import compute_displacement, get_search_state, make_random_tsp

ITEM_COUNT = 12
COST_TABLE = np.random.default_rng(0).random((ITEM_COUNT, ITEM_COUNT))
LINEAR_OBJECTIVES = {  # the features can express these exactly
    "tour": lambda order: (COST_TABLE + COST_TABLE.T)[order, np.roll(order, 1)].sum(),
    "directed tour": lambda order: COST_TABLE[order, np.roll(order, 1)].sum(),
    "path": lambda order: COST_TABLE[order[:-1], order[1:]].sum(),
    "pairs": lambda order: np.triu(COST_TABLE[np.ix_(order, order)], 1).sum(),
    "positions": lambda order: COST_TABLE[range(ITEM_COUNT), order].sum(),
}


def make_strategy(problem, algorithm=None, **options):
    return get_search_state(Search(problem, algorithm, seed=0, **options)).strategy


def evaluate_batch(objective, batch):
    return np.array([objective(order) for order in batch], dtype=float)


def run_generations(strategy, objective, generation_count, first_seed=0, noise_deviation=0.0):
    """Return all the orders that were evaluated, and their costs."""
    batches = []
    costs = []
    for seed in range(first_seed, first_seed + generation_count):
        batches.append(strategy.propose_solutions(None, seed))
        costs.append(evaluate_batch(objective, batches[-1]))
        strategy.observe_scores(batches[-1], Scores(costs[-1], None, noise_deviation), seed, is_generation=True)
    return np.vstack(batches), np.concatenate(costs)


def make_tour_objective(city_count):
    matrix = make_random_tsp(city_count).matrix
    return lambda order: matrix[order, np.roll(order, 1)].sum()


def list_neighbours(order):
    """Return the reversal and two rotations of every segment of `order`."""
    neighbours = []
    for start, stop in zip(*np.triu_indices(len(order) + 1, 2), strict=True):
        segment = order[start:stop]
        for changed_segment in (segment[::-1], np.roll(segment, 1), np.roll(segment, len(segment) // 2)):
            neighbours.append(np.concatenate([order[:start], changed_segment, order[stop:]]))
    return neighbours


@pytest.mark.parametrize("objective", LINEAR_OBJECTIVES.values(), ids=list(LINEAR_OBJECTIVES))
def test_surrogate_predicts_changes_of_linear_objective(objective):
    strategy = make_strategy(PermutationProblem(ITEM_COUNT))
    run_generations(strategy, objective, 150)
    model = strategy.screening.cost_surrogate.create_kernel()
    order = strategy.parents.solutions[0]
    neighbours = list_neighbours(order)
    expected = evaluate_batch(objective, neighbours) - objective(order)
    predicted = np.array([model.predict_change(order, neighbour) for neighbour in neighbours])
    assert np.mean((predicted - expected) ** 2) < 0.05 * np.mean(expected**2)
    assert model.predict_change(order, order) is None


def test_surrogate_saves_over_half_of_evaluations():
    problem = PermutationProblem(40, make_tour_objective(40))
    guided = solve(problem, seed=1, max_evaluations=2500)
    unguided = solve(problem, COIN(step=0), seed=1, max_evaluations=5000)
    assert guided.value < unguided.value


def test_surrogate_stays_uniform_with_step_zero():
    problem = PermutationProblem(ITEM_COUNT, compute_displacement)
    model = solve(problem, COIN(step=0), seed=1, max_evaluations=500).model
    np.testing.assert_allclose(model.position, 1 / ITEM_COUNT)
    np.testing.assert_allclose(model.edge, (1 - np.eye(ITEM_COUNT)) / (ITEM_COUNT - 1))


def test_surrogate_ignores_rounding_error_when_choosing_cost_unit():
    strategy = make_strategy(PermutationProblem(ITEM_COUNT))
    run_generations(strategy, lambda order: 0.3, 1)
    run_generations(strategy, lambda order: 0.1 + 0.2, 1, first_seed=1)
    assert strategy.screening.cost_surrogate.fit["cost_unit"] == 0


def test_black_box_search_continues_identically_after_pickling():
    objective = LINEAR_OBJECTIVES["tour"]
    strategy = make_strategy(PermutationProblem(ITEM_COUNT))
    run_generations(strategy, objective, 20)
    copy = pickle.loads(pickle.dumps(strategy))
    expected_orders, _ = run_generations(strategy, objective, 20, first_seed=20)
    orders, _ = run_generations(copy, objective, 20, first_seed=20)
    assert (orders == expected_orders).all()
    assert pickle.dumps(copy.screening.cost_surrogate.weights) == pickle.dumps(
        strategy.screening.cost_surrogate.weights
    )


def test_black_box_search_samples_without_modifying_state():
    strategy = make_strategy(PermutationProblem(ITEM_COUNT))
    run_generations(strategy, LINEAR_OBJECTIVES["pairs"], 20)
    expected_state = pickle.dumps(strategy.get_state())
    batch = strategy.propose_solutions(None, 99)
    assert (strategy.propose_solutions(None, 99) == batch).all()
    assert pickle.dumps(strategy.get_state()) == expected_state


def test_black_box_search_satisfies_precedence_without_repair(monkeypatch):
    pairs = np.argwhere(np.triu(np.random.default_rng(1).random((30, 30)) < 0.1, 1))
    problem = PermutationProblem(30, before=pairs.tolist())
    strategy = make_strategy(problem)
    objective = make_tour_objective(30)
    _, initial_costs = run_generations(strategy, objective, 1)
    monkeypatch.setattr(problem.space, "repair_solutions", lambda batch: batch)
    orders, costs = run_generations(strategy, objective, 100, first_seed=1)
    problem.space.precedence.validate_orders(orders)
    assert len(np.unique(orders, axis=0)) >= 0.99 * len(orders)
    assert costs.min() < 0.7 * initial_costs.min()


def test_black_box_search_keeps_fixed_edges_without_stalling():
    problem = TSP(make_random_tsp(20).matrix, fixed_edges=[(0, 7), (3, 11)])
    orders, costs = run_generations(make_strategy(problem, COIN(local_search=False)), problem, 150)
    assert (problem.space.repair_solutions(orders) == orders).all()
    assert costs.min() <= 1.02 * solve(problem, seed=1, max_generations=5).value


def test_black_box_search_reaches_feasibility_and_learns_to_avoid_violations():
    tour_objective = make_tour_objective(30)

    def measure_infeasible_fraction(algorithm):
        strategy = make_strategy(PermutationProblem(30), algorithm)
        costs = []
        for seed in range(300):
            batch = strategy.propose_solutions(None, seed)
            violations = np.maximum(abs(batch - np.arange(30)) - 5, 0).sum(axis=1).astype(float)
            scores = Scores(np.where(violations > 0, np.inf, evaluate_batch(tour_objective, batch)), violations)
            strategy.observe_scores(batch, scores, seed, is_generation=True)
            costs.extend(scores.costs)
        is_feasible = np.isfinite(costs)
        feasible_costs = np.array(costs)[is_feasible]
        assert feasible_costs.min() < 0.8 * feasible_costs[0]
        assert strategy.cooling.temperature < feasible_costs[0]
        first_feasible = is_feasible.argmax()
        return np.mean(~is_feasible[first_feasible : first_feasible + 1000])

    assert measure_infeasible_fraction(COIN()) < measure_infeasible_fraction(COIN(step=0))


def test_black_box_search_reevaluates_parent_under_noise():
    generator = np.random.default_rng(0)
    strategy = make_strategy(PermutationProblem(20))

    def compute_noisy_cost(order):
        return compute_displacement(order) + generator.normal(0, 3)

    run_generations(strategy, compute_noisy_cost, 1)
    strategy.parents.costs[:] = -1000
    run_generations(strategy, compute_noisy_cost, 200, first_seed=1, noise_deviation=3.0)
    assert compute_displacement(strategy.parents.solutions[0]) <= 12


@pytest.mark.parametrize("count", [1, 5, 40])
def test_black_box_search_proposes_distinct_orders_and_learns_from_late_partial_results(count):
    problem = PermutationProblem(20, cyclic=True, symmetric=True)
    objective = make_tour_objective(20)
    strategy = make_strategy(problem)
    generator = np.random.default_rng(0)
    outstanding = np.empty((0, 20), dtype=np.int64)
    hashes = []
    min_cost = np.inf
    for seed in range(0, 4000 // count, 2):
        batch = strategy.propose_solutions(count, seed)
        assert batch.shape == (count, 20)
        hashes += problem.space.hash_solutions(batch)
        will_return = generator.random(count) < 0.9
        outstanding = generator.permutation(np.vstack([outstanding, batch[will_return]]))
        returned = problem.space.decode_solutions(outstanding[8:])
        outstanding = outstanding[:8]
        if len(returned):
            costs = evaluate_batch(objective, returned)
            min_cost = min(min_cost, costs.min())
            strategy.observe_scores(returned, Scores(costs), seed + 1, is_generation=False)
    assert len(set(hashes)) >= 0.99 * len(hashes)
    assert min_cost <= 1.03 * solve(make_random_tsp(20), seed=1, max_generations=5).value


def test_black_box_search_evicts_old_proposals_and_accepts_unproposed_orders():
    identity = np.arange(ITEM_COUNT)
    strategy = make_strategy(PermutationProblem(ITEM_COUNT), initial=[identity[::-1]])
    assert (strategy.propose_solutions(1, 0) == identity[::-1]).all()
    run_generations(strategy, compute_displacement, 2, first_seed=1)
    assert len(np.unique(strategy.propose_solutions(2 * pending.CAPACITY, 3), axis=0)) == 2 * pending.CAPACITY
    assert len(strategy.pending.records) == pending.CAPACITY
    batch = strategy.propose_solutions(None, 4)
    strategy.observe_scores(identity[None], Scores(np.zeros(1)), 5, is_generation=False)
    strategy.observe_scores(batch, Scores(evaluate_batch(compute_displacement, batch)), 4, is_generation=True)
    assert (strategy.parents.solutions == identity).all()


def test_black_box_search_fills_proposal_when_one_order_is_feasible():
    chain = [(item, item + 1) for item in range(ITEM_COUNT - 1)]
    strategy = make_strategy(PermutationProblem(ITEM_COUNT, before=chain))
    run_generations(strategy, compute_displacement, 2)
    assert (strategy.propose_solutions(3, 2) == np.tile(np.arange(ITEM_COUNT), (3, 1))).all()


def test_black_box_search_restores_pending_orders():
    objective = LINEAR_OBJECTIVES["tour"]
    problem = PermutationProblem(ITEM_COUNT, cyclic=True)
    original = make_strategy(problem)
    restored = make_strategy(problem)
    run_generations(original, objective, 5)
    batch = problem.space.decode_solutions(original.propose_solutions(9, 5))
    restored.set_state(pickle.loads(pickle.dumps(original.get_state())))
    for strategy in (original, restored):
        strategy.observe_scores(batch[:4], Scores(evaluate_batch(objective, batch[:4])), 6, is_generation=False)
    assert len(restored.pending.records) == 5
    assert (restored.propose_solutions(9, 7) == original.propose_solutions(9, 7)).all()


def test_population_annealing_resumes_exactly_from_checkpoint(tmp_path):
    def compute_costs(orders):
        return COST_TABLE[range(ITEM_COUNT), orders].sum(axis=1)

    problem = PermutationProblem(ITEM_COUNT, compute_costs, vectorized=True)
    search = Search(problem, seed=1)
    while get_search_state(search).strategy.population_annealing.parent_count < 2:
        search.step()
    solve(problem, seed=1, max_evaluations=search.evaluations + 1005, checkpoint=tmp_path / "run")
    budget = search.evaluations + 5000
    resumed = solve(problem, max_evaluations=budget, checkpoint=tmp_path / "run")
    assert np.array_equal(resumed.history, solve(problem, seed=1, max_evaluations=budget).history)


def test_select_accepted_rows_ranks_accepted_worse_child_before_tie():
    rows, _ = adaptation.select_accepted_rows(np.array([0.0, 1.0, -1.0]), 1e9, 0)
    assert rows == [2, 1, 0]
