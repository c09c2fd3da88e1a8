"""`PermutationProblem` with user-defined objectives: plain, vectorised and compiled."""

import ctypes
import sys
import traceback

import numpy as np
import pytest

from coinac import COIN, PermutationProblem, Search, solve
from coinac.evaluation import cache
from tests.helpers import (
    canonicalise_permutation,
    compute_displacement,
    compute_rugged_cost,
    enumerate_optima,
    get_reproducible_fields,
    make_permutation_problem,
    make_random_tsp,
)

CompiledObjective = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.POINTER(ctypes.c_int64), ctypes.c_int64)


def solve_briefly(problem, algorithm=None):
    return solve(problem, algorithm, seed=1, max_generations=30)


def raise_key_error(*arguments):
    raise KeyError("raised by the objective")


def test_coin_finds_all_92_queens_solutions_before_default_stop():
    i, j = np.triu_indices(8, 1)

    def count_attacks(orders):
        return (abs(orders[:, i] - orders[:, j]) == j - i).sum(axis=1)

    result = solve(PermutationProblem(8, count_attacks, vectorized=True), seed=1)
    assert (result.value, len(result.solutions)) == (0, 92)


def test_coin_finds_all_8_magic_squares():
    lines = [[0, 1, 2], [3, 4, 5], [6, 7, 8], [0, 3, 6], [1, 4, 7], [2, 5, 8], [0, 4, 8], [2, 4, 6]]

    def sum_line_errors(squares):
        return abs(squares[:, lines].sum(axis=2) - 12).sum(axis=1)

    result = solve(PermutationProblem(9, sum_line_errors, vectorized=True), seed=1, max_evaluations=50_000)
    assert (result.value, len(result.solutions)) == (0, 8)


@pytest.mark.parametrize("cyclic", [False, True])
@pytest.mark.parametrize("symmetric", [False, True])
@pytest.mark.parametrize("n", [1, 2, 3, 4, 6])
def test_solve_identifies_rotations_and_reversals_where_declared(n, cyclic, symmetric):
    def compute_cost(order):
        return int((np.multiply(order, np.roll(order, 1)) % 3).sum())

    min_cost, expected_orders = enumerate_optima(n, compute_cost, cyclic=cyclic, symmetric=symmetric)
    result = solve(PermutationProblem(n, compute_cost, cyclic=cyclic, symmetric=symmetric), seed=1)
    assert result.value == min_cost
    orders = [canonicalise_permutation(order, cyclic, symmetric) for order in result.solutions]
    assert sorted(orders) == sorted(expected_orders)


def test_coin_learns_short_edges_and_favours_reversals_on_tour():
    matrix = make_random_tsp(60).matrix

    def compute_lengths(tours):
        return matrix[tours, np.roll(tours, 1, axis=1)].sum(axis=1)

    problem = PermutationProblem(60, compute_lengths, vectorized=True)
    guided = solve(problem, COIN(), seed=1, max_evaluations=3000)
    unguided = solve(problem, COIN(step=0), seed=1, max_evaluations=3000)
    assert guided.value < unguided.value

    models = [solve(problem, seed=seed, max_evaluations=1000).model for seed in range(8)]
    assert sum(model.moves["reversal"] for model in models) > sum(model.moves["swap"] for model in models)

    likeliest_successors = guided.model.edge.argmax(axis=1)
    assert matrix[range(60), likeliest_successors].mean() < matrix.mean() / 3
    np.testing.assert_allclose([guided.model.edge.sum(axis=1), guided.model.position.sum(axis=1)], 1)


@pytest.mark.parametrize(("model", "unused_move"), [("edge", "swap"), ("position", "reversal")])
def test_coin_model_option_restricts_moves(model, unused_move):
    result = solve(make_permutation_problem(15, compute_displacement), COIN(model=model), seed=1, target=0)
    assert result.value == 0
    assert result.model.moves[unused_move] == 0


def test_coin_gives_same_result_without_avx2(monkeypatch):
    expected = get_reproducible_fields(solve_briefly(make_permutation_problem(50)))
    monkeypatch.setenv("COINAC_NO_AVX2", "1")
    assert get_reproducible_fields(solve_briefly(make_permutation_problem(50))) == expected


@pytest.mark.numba
def test_solve_gives_same_result_for_plain_vectorised_and_compiled_objectives():
    import numba

    @numba.cfunc("float64(CPointer(int64), int64)")
    def compute_numba_displacement(order, n):
        return sum([abs(order[i] - i) for i in range(n)])

    problems = [
        PermutationProblem(30, lambda orders: abs(orders - np.arange(30)).sum(axis=1), vectorized=True),
        PermutationProblem(30, compute_numba_displacement),
        PermutationProblem(30, CompiledObjective(lambda order, n: compute_displacement(np.array(order[:n])))),
    ]
    expected = get_reproducible_fields(solve_briefly(PermutationProblem(30, compute_displacement)))
    for problem in problems:
        assert get_reproducible_fields(solve_briefly(problem)) == expected


def test_permutation_problem_rejects_invalid_compiled_objective():
    with pytest.raises(TypeError, match=r"double f\(int64_t\* solution, int64_t n\)"):
        PermutationProblem(5, ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int)(abs))
    with pytest.raises(ValueError, match="null"):
        PermutationProblem(5, CompiledObjective())


@pytest.mark.parametrize(
    ("objective", "vectorized"),
    [(raise_key_error, False), (raise_key_error, True), (CompiledObjective(raise_key_error), False)],
)
def test_solve_propagates_objective_exception_with_traceback(objective, vectorized):
    expected_hook = sys.unraisablehook
    with pytest.raises(KeyError, match="raised by the objective") as caught:
        solve(PermutationProblem(6, objective, vectorized=vectorized))
    assert "in raise_key_error" in "".join(traceback.format_exception(caught.value))
    assert sys.unraisablehook is expected_hook


@pytest.mark.numba
def test_solve_propagates_numba_exception():
    import numba

    @numba.cfunc("float64(CPointer(int64), int64)")
    def invert_first_item(order, n):
        return 1 / order[0]

    with pytest.raises(ZeroDivisionError):
        solve(PermutationProblem(6, invert_first_item), seed=1)


def test_solve_rejects_scalar_from_vectorised_objective():
    with pytest.raises(ValueError, match="16 values, one a solution"):
        solve(PermutationProblem(6, lambda orders: orders.sum(), vectorized=True))


def test_solve_suggests_ask_and_tell_without_objective():
    with pytest.raises(ValueError, match="ask and tell"):
        solve(PermutationProblem(6))


def test_cache_skips_repeated_calls_but_counts_them():
    calls = []

    def record_and_evaluate(order):
        calls.append(tuple(order))
        return compute_rugged_cost(order)

    algorithm = COIN.paper(population=40)
    cached = solve_briefly(make_permutation_problem(5, record_and_evaluate, cache=True), algorithm)
    uncached = solve_briefly(make_permutation_problem(5), algorithm)
    assert len(calls) == len(set(calls)) < cached.evaluations
    assert get_reproducible_fields(cached) == get_reproducible_fields(uncached)


def test_cache_size_is_bounded(monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 10_000)
    problem = make_permutation_problem(cache=True)
    expected = get_reproducible_fields(solve_briefly(make_permutation_problem()))
    assert get_reproducible_fields(solve_briefly(problem)) == expected
    assert len(problem.cache) < 400


def test_coin_finds_optimum_among_mostly_infeasible_solutions():
    def compute_cost(order):
        is_feasible = order[0] == 9 and order[1] == 8
        return compute_displacement(order) if is_feasible else np.inf

    assert solve(make_permutation_problem(10, compute_cost), seed=1, max_evaluations=20_000).value == 32


def test_search_asks_for_initial_solutions_first():
    initial_solutions = [np.arange(30)[::-1], np.arange(30)]
    assert (Search(PermutationProblem(30), initial=initial_solutions).ask()[:2] == initial_solutions).all()


def test_solve_rejects_initial_solution_that_is_no_permutation():
    with pytest.raises(ValueError, match="permutation"):
        solve(make_permutation_problem(4), initial=[[0, 1, 2, 2]])


def test_coin_rejects_oversized_black_box():
    with pytest.raises(ValueError, match="limit of n = 5,000"):
        solve(make_permutation_problem(5001))
