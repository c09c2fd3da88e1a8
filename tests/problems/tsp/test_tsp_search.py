"""Searches for tours, from tiny to very large instances."""

import csv
import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coinac import COIN, TSP, GreedyGA, Search, edge_shares, most_different, read_tsp, solve
from tests.helpers import canonicalise_permutation, compute_tour_length, enumerate_optima, make_random_tsp
from tests.problems.tsp.helpers import make_uniform_points

ALGORITHMS = [COIN(), COIN(local_search=False), COIN.paper(), GreedyGA()]
parametrize_algorithms = pytest.mark.parametrize("algorithm", ALGORITHMS, ids=str)
LINE = [(0, 0), (1, 0), (2, 0), (3, 0)]
FIVE_CITY_TOURS = [[0, 1, 2, 3, 4], [0, 1, 2, 4, 3], [0, 2, 4, 1, 3]]


@parametrize_algorithms
@pytest.mark.parametrize(
    ("problem", "value", "count"),
    [
        (TSP(np.full((3, 3), 0.5)), 1.5, 1),
        (TSP([[5]]), 0, 1),
        (TSP([[0, 2], [3, 0]]), 5, 1),
        (TSP([[0, 1, 10], [10, 0, 1], [1, 10, 0]]), 3, 1),
        (TSP(np.ones((4, 4))), 4, 3),
        (TSP([[0, 0, 1], [0, 0, 1], [1, 1, 0]]), 2, 1),
        (TSP.from_points(LINE), 6, 2),
        (TSP.from_points(LINE, closed=False, start=0), 3, 1),
        (TSP.from_points(LINE, closed=False, start=0, end=1), 5, 2),
        (TSP.from_points(LINE[:2], closed=False, start=1, end=0), 1, 1),
        (TSP.from_points(LINE[:2], fixed_edges=[(0, 1)]), 2, 1),
        (TSP.from_points(np.zeros((5, 2))), 0, 12),
    ],
)
def test_solve_finds_all_optima_of_tiny_tsp(problem, value, count, algorithm):
    result = solve(problem, algorithm, seed=1, patience=20)
    assert (result.value, len(result.solutions)) == (value, count)
    assert result.generations == 1 or problem.n > 3


@st.composite
def draw_small_instance(draw):
    n = draw(st.integers(4, 7))
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    matrix = rng.integers(draw(st.sampled_from([-3, 0, 1])), draw(st.sampled_from([4, 100])), (n, n))
    matrix = matrix * draw(st.sampled_from([1.0, 0.1]))
    if draw(st.booleans()):
        matrix[rng.random((n, n)) < 0.15] = np.inf
    if draw(st.booleans()):
        matrix = np.maximum(matrix, matrix.T)
    route = rng.permutation(n).tolist()  # satisfies all fixed edges and endpoints
    options = {"closed": draw(st.booleans())}
    if not options["closed"]:
        options |= {name: city for name, city in (("start", route[0]), ("end", route[-1])) if draw(st.booleans())}
    fixed_edge_probability = draw(st.sampled_from([0, 0, 0.4, 1]))
    options["fixed_edges"] = [edge for edge in itertools.pairwise(route) if rng.random() < fixed_edge_probability]
    return matrix, options


@pytest.mark.parametrize("algorithm", ALGORITHMS[:2], ids=str)
@given(draw_small_instance(), st.sampled_from([0, 0, 0.1]))
@settings(max_examples=80)
def test_solve_matches_brute_force_on_small_tsp(algorithm, instance, within):
    matrix, options = instance
    problem = TSP(matrix, **options)
    closed = options["closed"]
    is_undirected = (matrix == matrix.T).all()

    def compute_cost(tour):
        edges = set(itertools.pairwise([*tour, tour[0]] if closed else tour))
        edges |= {(b, a) for a, b in edges if is_undirected}
        endpoints = (options.get("start", tour[0]), options.get("end", tour[-1]))
        is_feasible = edges >= set(options["fixed_edges"]) and endpoints == (tour[0], tour[-1])
        return compute_tour_length(matrix_rows, tour, closed) if is_feasible else np.inf

    matrix_rows = matrix.tolist()
    symmetries = {"cyclic": closed, "symmetric": is_undirected and not {"start", "end"} & set(options)}
    min_length, tours = enumerate_optima(len(matrix), compute_cost, within=within * 1.0001, **symmetries)
    if not tours:
        with pytest.raises(ValueError, match="no feasible solution"):
            solve(problem, algorithm, seed=1)
        return
    result = solve(problem, algorithm, seed=1, within=within * 1.0001, threads=1)
    assert result.value == pytest.approx(min_length)
    assert sorted(canonicalise_permutation(tour, **symmetries) for tour in result.solutions) == sorted(tours)
    assert result.values.tolist() == pytest.approx([compute_cost(tour.tolist()) for tour in result.solutions])


@parametrize_algorithms
def test_solve_respects_fixed_edges_and_endpoints(algorithm):
    problem = make_random_tsp(60, closed=False, start=7, end=8, fixed_edges=[(1, 2), (2, 30), (7, 50), (40, 41)])
    path = solve(problem, algorithm, seed=1, max_generations=5).best.tolist()
    assert (path[:2], path[-1]) == ([7, 50], 8)
    assert all(abs(path.index(a) - path.index(b)) == 1 for a, b in problem.fixed_edges)


def test_solve_finds_all_optima_of_grid():
    result = solve(TSP.from_points(list(itertools.product(range(6), repeat=2))), seed=1)
    assert (result.value, len({canonicalise_permutation(tour, True, True) for tour in result.solutions})) == (36, 1072)


@pytest.mark.parametrize("index", [2, 7, 11, 14, 18, 22])
def test_solve_finds_all_published_mstsp_optima(data_directory, index):
    with (data_directory / "mstsp" / "index.csv").open() as file:
        path = data_directory / "mstsp" / list(csv.DictReader(file))[index]["name"]
    published_tours = np.loadtxt(path.with_suffix(".solution"), dtype=int)[:, 1:-1]
    result = solve(read_tsp(path.with_suffix(".tsp"), metric="EUC_2D"), seed=1)
    expected = {canonicalise_permutation(tour, True, True) for tour in published_tours}
    assert {canonicalise_permutation(tour, True, True) for tour in result.solutions} == expected


@pytest.mark.parametrize(
    ("name", "optimum"),
    [("a280.tsp", 2579), ("kro124p.atsp", 36230), ("linhp318.tsp", 45214), ("gr120.tsp", 6942)],
)
def test_solve_reaches_tsplib_optimum(data_directory, name, optimum):
    assert solve(read_tsp(data_directory / "tsplib" / name), seed=1, target=optimum).value == optimum


@pytest.mark.parametrize("metric", [None, "EUC_2D", "GREAT_CIRCLE"])
def test_solve_finds_optimal_ring_without_matrix(metric):
    angles = np.random.default_rng(0).permutation(1500) * 2 * np.pi / 1500
    radius = 50 if metric == "GREAT_CIRCLE" else 1e6
    problem = TSP.from_points(radius * np.column_stack([np.cos(angles), np.sin(angles)]), metric)
    assert solve(problem, seed=1, max_generations=2).value == problem(angles.argsort())


def test_solve_starts_from_initial_tour():
    problem = make_random_tsp(200)
    initial_result = solve(problem, seed=1, max_generations=6)
    for algorithm in ALGORITHMS:
        assert solve(problem, algorithm, initial=initial_result.best, max_evaluations=1).value == initial_result.value


@pytest.mark.parametrize("evaluation_budget", [np.inf, 500])
def test_search_ask_continues_from_best_tour_after_step(evaluation_budget):
    search = Search(make_random_tsp(40), seed=1)
    search.step()
    search.step(evaluation_budget)
    before = search.result()
    assert (search.ask()[0] == before.best).all()
    assert (search.value, search.evaluations) == (before.value, before.evaluations)


def test_edge_shares_returns_edge_frequencies():
    assert edge_shares(TSP(np.ones((5, 5))), FIVE_CITY_TOURS[:2]) == {
        **dict.fromkeys([(0, 1), (1, 2), (3, 4)], 1),
        **dict.fromkeys([(0, 3), (0, 4), (2, 3), (2, 4)], 0.5),
    }


def test_most_different_selects_tours_by_edge_distance():
    problem = TSP(np.ones((5, 5)))
    assert most_different(problem, FIVE_CITY_TOURS, 2).tolist() == [FIVE_CITY_TOURS[0], FIVE_CITY_TOURS[2]]
    assert sorted(most_different(problem, FIVE_CITY_TOURS, 9).tolist()) == FIVE_CITY_TOURS


@pytest.mark.parametrize("variant", ["points", "scattered", "matrix", "directed", "path"])
def test_solve_matches_site_tour_with_many_cities_per_site(variant):
    site_points = make_uniform_points(50)
    rng = np.random.default_rng(1)
    has_coordinates = variant in ("points", "scattered")
    site_by_city = rng.permutation(np.arange(50).repeat(40 if has_coordinates else 12))
    site_matrix = TSP.from_points(site_points).matrix
    asymmetry = rng.random((50, 50)) / 100
    if variant == "directed":
        site_matrix *= 1 + asymmetry
    options = {"closed": False, "start": 0} if variant == "path" else {}
    site_options = {"closed": False, "start": site_by_city[0]} if variant == "path" else {}
    expected_length = solve(TSP(site_matrix, **site_options), seed=1).value
    if has_coordinates:
        scatter = 1e-6 if variant == "scattered" else 0
        problem = TSP.from_points(site_points[site_by_city] + scatter * rng.random((len(site_by_city), 2)))
    else:
        problem = TSP(site_matrix[np.ix_(site_by_city, site_by_city)], **options)
    assert solve(problem, seed=1, max_generations=6).value <= expected_length * 1.0001
