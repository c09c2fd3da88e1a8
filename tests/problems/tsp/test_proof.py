"""Counts and proofs against brute force, starting from deliberately poor searches."""

import itertools
import math
from functools import cache

import highspy
import numpy as np
import pytest

from coinac import COIN, QAP, TSP, FlowShop, GreedyGA, NoSolution, PermutationProblem, Sequencing, read_tsp, solve
from coinac.cli import main
from coinac.problems.tsp import proof
from coinac.problems.tsp.counting import find_shortest_tours
from coinac.problems.tsp.graph import TourGraph
from coinac.problems.tsp.highs import Programme
from coinac.runtime.thread_pool import ThreadPool
from coinac.spaces.orders import list_all_orders

N = 9
MATRIX_FACTORIES = {
    "few values": lambda rng: rng.integers(1, 4, (N, N)),
    "wide": lambda rng: rng.integers(0, 1000, (N, N)),
    "negative": lambda rng: rng.integers(-5, 5, (N, N)),
    "huge": lambda rng: 10**14 + rng.integers(0, 3, (N, N)),
    "huge steps": lambda rng: 10**13 * rng.integers(1, 4, (N, N)) + rng.integers(0, 2, (N, N)),
    "clusters": lambda rng: 10**12 * (np.arange(N) % 3 != np.arange(N)[:, None] % 3) + rng.integers(1, 6, (N, N)),
    "tenths": lambda rng: rng.integers(1, 5, (N, N)) / 10,
    "near ties": lambda rng: rng.integers(1, 3, (N, N)) + 1e-7 * rng.integers(0, 2, (N, N)),
    "tiny": lambda rng: rng.integers(1, 5, (N, N)) * 1e-12,
    "zero or one": lambda rng: 1 * (rng.random((N, N)) < 0.6),
    "zero or tenth": lambda rng: 0.1 * (rng.random((N, N)) < 0.7),
    "cancelling": lambda rng: rng.choice([-1, 0, 1], (N, N), p=[0.03, 0.3, 0.67]),
    "near underflow": lambda rng: rng.integers(0, 5, (N, N)) * 1e-300,
    "long fixed edge": lambda rng: rng.integers(1, 20, (N, N)) + 10**6 * (np.arange(N * N).reshape(N, N) == N + 2),
    "forbidden": lambda rng: np.where(rng.random((N, N)) < 0.35, np.inf, rng.integers(1, 5, (N, N))),
}
ROUTE_OPTIONS = [
    {},
    {"start": 3, "fixed_edges": [(1, 2), (5, 4)]},
    {"closed": False},
    {"closed": False, "start": 2, "end": 6},
    {"closed": False, "end": 0, "fixed_edges": [(3, 7)]},
]


def enumerate_optimal_hashes(problem):
    """Return the optimal value and the hashes of all optimal solutions, by evaluating every permutation."""
    orders = np.array(list_all_orders(problem.n)[: math.factorial(problem.n - problem.space.cyclic)])
    values = np.array(problem.compute_values(orders, ThreadPool(1)), dtype=float)
    min_value = values.min()
    return min_value, set(
        problem.space.hash_solutions(
            orders[values <= min_value + (0 if problem.is_integral else 1e-10 * abs(min_value))]
        )
    )


def make_grid_tsp(rows, columns):
    return TSP.from_points(list(itertools.product(range(rows), range(columns))))


@pytest.mark.parametrize("symmetric", [True, False])
@pytest.mark.parametrize("kind", MATRIX_FACTORIES)
def test_proof_matches_brute_force_from_one_random_tour(kind, symmetric):
    for seed, options in enumerate(ROUTE_OPTIONS):
        matrix = MATRIX_FACTORIES[kind](np.random.default_rng(seed))
        problem = TSP(np.triu(matrix) + np.triu(matrix, 1).T if symmetric else matrix, **options)
        min_value, hashes = enumerate_optimal_hashes(problem)
        if min_value == np.inf:
            with pytest.raises(NoSolution):
                solve(problem, GreedyGA(), seed=seed, max_evaluations=1, prove=True)
            continue
        result = solve(problem, GreedyGA(), seed=seed, max_evaluations=1, prove=True)
        assert (result.optimal, result.complete, result.evaluations) == (True, True, 1)
        assert result.bound == result.value == pytest.approx(min_value, rel=1e-15)
        assert (result.best_count, set(problem.space.hash_solutions(result.solutions))) == (len(hashes), hashes)


@pytest.mark.parametrize("seed", range(4))
def test_tour_diagram_counts_tours_of_sparse_graph(seed):
    rng = np.random.default_rng(seed)
    allowed = np.triu(rng.random((N, N)) < 0.6, 1) | np.eye(N, k=1, dtype=bool) | np.eye(N, k=N - 1, dtype=bool)
    problem = TSP(np.where(allowed | allowed.T, 1, np.inf))
    graph = TourGraph(problem.distances[0])
    _, hashes = enumerate_optimal_hashes(problem)
    shortest = find_shortest_tours(graph, np.arange(N), np.flatnonzero(allowed), 0, 10**6, ThreadPool(1))
    assert (shortest.tour_count, set(problem.space.hash_solutions(shortest.sample_tours(10**6)))) == (
        len(hashes),
        hashes,
    )
    assert len(set(problem.space.hash_solutions(shortest.sample_tours(7))) & hashes) == min(7, len(hashes))
    assert find_shortest_tours(graph, np.arange(N), np.flatnonzero(allowed), 0, 16, ThreadPool(1)) is None


def test_proof_counts_exactly_beyond_64_bits():
    result = solve(make_grid_tsp(4, 60), seed=1, prove=True, max_solutions=50)
    counts = [0, 1, 2, 6]  # of the tours of 4 × 1, 4 × 2, ..., by their published recurrence
    while len(counts) < 60:
        counts.append(2 * counts[-1] + 2 * counts[-2] - 2 * counts[-3] + counts[-4])
    assert counts[-1] > 2**64
    assert (result.best_count, result.complete, len(result.solutions)) == (counts[-1], True, 50)


def test_solve_counts_beyond_archive_without_claiming_proof():
    result = solve(make_grid_tsp(6, 6), seed=1, max_solutions=200)
    assert (result.best_count, result.optimal, result.complete, result.bound) == (1072, False, False, None)
    assert "Best found:  36.0\nSolutions:   200 of at least 1,072" in str(result).replace("36\n", "36.0\n")


def test_proof_is_incomplete_if_diagram_exceeds_node_limit(monkeypatch):
    monkeypatch.setattr(proof, "MAX_NODES", 16)
    problem = TSP(np.random.default_rng(1).integers(1, 3, (N, N)))
    result = solve(problem, GreedyGA(), seed=1, max_evaluations=1, prove=True)
    assert (result.value, result.optimal, result.complete) == (enumerate_optimal_hashes(problem)[0], True, False)


def test_proof_reports_valid_bound_at_timeout(clock, monkeypatch):
    solve_programme = Programme.solve
    monkeypatch.setattr(Programme, "solve", lambda programme: clock.advance(1000) or solve_programme(programme))
    problem = TSP.from_points(np.random.default_rng(0).integers(0, 10**4, (600, 2)), "EUC_2D")
    result = solve(problem, seed=1, prove=True, max_generations=3, max_seconds=5000)
    assert (result.optimal, result.complete, result.seconds) == (False, False, 5000)
    assert result.bound <= result.value
    assert "% of optimal" in str(result)


def test_proof_matches_published_counts(data_directory):
    for name, count in [("kroA100", 1), ("eil101", 96)]:
        result = solve(read_tsp(next(data_directory.glob(f"*/{name}.tsp"))), seed=1, prove=True)
        assert (result.best_count, result.complete) == (count, True)


@cache
def make_small_problems():
    rng = np.random.default_rng(0)
    return [
        FlowShop(rng.integers(1, 5, (N, 2))),
        QAP(rng.integers(0, 2, (N, N)), rng.integers(0, 2, (N, N))),
        Sequencing(rng.integers(1, 4, N - 1), before=[(0, 1)], latest=7, lines=2, objective="makespan"),
    ]


@pytest.mark.parametrize("index", range(3))
def test_proof_enumerates_other_permutation_problems(index):
    problem = make_small_problems()[index]
    min_value, hashes = enumerate_optimal_hashes(problem)
    result = solve(problem, COIN.paper(), seed=1, max_generations=1, max_solutions=3, prove=True)
    assert (result.value, result.best_count, result.optimal, result.complete) == (min_value, len(hashes), True, True)


def test_proof_enumerates_user_function_within_constraints_and_budget():
    batch_sizes = []

    def get_first_items(orders):
        batch_sizes.append(len(orders))
        return orders[:, 0]

    problem = PermutationProblem(
        N, get_first_items, vectorized=True, maximize=True, before=[(7, 8)], violation=lambda orders: orders[:, 0] == 7
    )
    result = solve(problem, seed=1, prove=True, max_evaluations=400_000)
    assert (result.value, result.best_count, result.complete) == (6, math.factorial(N - 1) // 2, True)
    assert result.evaluations == sum(batch_sizes) <= 400_000


@pytest.mark.parametrize(
    ("problem", "options", "message"),
    [
        (FlowShop(np.ones((12, 2))), {}, "11 items"),
        (PermutationProblem(11, sum), {}, "10 items"),
        (PermutationProblem(5, sum, noisy=True), {}, "noisy"),
        (PermutationProblem(9, sum), {"max_evaluations": 1000}, "at least 362,900"),
        (TSP.from_points(np.arange(10_002).reshape(-1, 2)), {}, "5,000 cities"),
    ],
)
def test_proof_rejects_unsupported_problem_before_search(problem, options, message):
    with pytest.raises(ValueError, match=message):
        solve(problem, prove=True, callback=pytest.fail, **options)


def test_cli_reports_proved_count(capsys):
    assert main(["tsp", "bundled:III", "--prove", "--show", "0"]) == 0
    assert "Solutions:   96 (proved to be all)" in capsys.readouterr().out


def test_proof_distinguishes_tours_that_share_long_edges():
    long_length = 1e9
    result = solve(
        TSP(
            [[0, 0.25, 0.5, long_length], [0.25, 0, 0.25, long_length], [0.5, 0.25, 0, long_length], [long_length] * 4]
        ),
        prove=True,
    )
    assert (result.value, result.best_count) == (2 * long_length + 0.5, 1)


def make_knight_matrix(rows, columns):
    squares = np.array(list(itertools.product(range(rows), range(columns))))
    return 1.0 * (abs(squares[:, None] - squares).prod(axis=2) != 2)


@pytest.mark.parametrize("scale", [1, 0.1, 1e9, 1e-300])
@pytest.mark.parametrize("offset", [0, -1])
def test_proof_counts_closed_knight_tours(scale, offset):
    result = solve(TSP((make_knight_matrix(5, 6) + offset) * scale), seed=1, prove=True)
    assert result.value == pytest.approx(30 * offset * scale, rel=1e-12, abs=0)
    assert (result.best_count, result.optimal, result.complete) == (8, True, True)


def test_proof_exceeds_relaxation_bound_of_zero():
    result = solve(TSP(make_knight_matrix(5, 5)), seed=1, prove=True)
    assert (result.value, result.best_count, result.complete) == (1, 864, True)  # the open tours, closed


@pytest.mark.parametrize("length", [0, 1, 0.1, -0.1, 1e-310])
def test_proof_accepts_equal_lengths(length):
    result = solve(TSP(np.full((40, 40), length)), seed=1, prove=True, max_generations=2, max_solutions=50)
    assert (result.optimal, result.bound) == (True, result.value)


@pytest.mark.parametrize("symmetric", [True, False])
@pytest.mark.parametrize("length", [1e4, 1e6, 1e13, -1e6])
def test_proof_effort_ignores_length_of_fixed_edge(length, symmetric, monkeypatch):
    matrix = np.random.default_rng(0).integers(1, 20, (14, 14)).astype(float)
    matrix = np.minimum(matrix, matrix.T) if symmetric else matrix
    programmes = []
    solve_programme = Programme.solve

    def count_and_solve(programme):
        programmes.append(programme)
        assert len(programmes) < 50
        return solve_programme(programme)

    monkeypatch.setattr(Programme, "solve", count_and_solve)
    results = []
    for fixed_length in (0, length):
        matrix[0, 1] = matrix[1, 0] = fixed_length
        results.append(solve(TSP(matrix, fixed_edges=[(0, 1)]), seed=1, prove=True))
    expected, result = results
    assert (result.value - length, result.best_count, result.complete) == (expected.value, expected.best_count, True)


def test_programme_rejects_non_finite_costs():
    with pytest.raises(FloatingPointError, match="must be finite, got nan"):
        Programme(ThreadPool(1)).add_columns(np.array([np.nan]), np.zeros(1), np.empty((1, 0)))


def test_proof_leaves_highs_scheduler_of_caller_unset():
    def solve_user_model():
        model = highspy.Highs()
        model.silent()
        model.setOptionValue("threads", 4)
        model.maximize(model.addVariable(0, 3))
        return model.getModelStatus()

    highspy.Highs.resetGlobalScheduler(True)
    try:
        for _ in range(2):  # the user's model runs after a proof, and before one
            assert solve(make_grid_tsp(4, 4), seed=1, prove=True, threads=1).complete
            assert solve_user_model() == highspy.HighsModelStatus.kOptimal
    finally:
        highspy.Highs.resetGlobalScheduler(True)
