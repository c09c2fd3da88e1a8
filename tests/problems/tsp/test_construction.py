"""Greedy initial tours."""

import itertools

import numpy as np
import pytest

from coinac import TSP, solve
from coinac.problems.tsp.construction import build_greedy_tour
from tests.helpers import make_random_tsp
from tests.problems.tsp.helpers import make_uniform_points


@pytest.mark.parametrize(
    "make_problem",
    [
        lambda: TSP.from_points(make_uniform_points(100_000)),
        lambda: TSP.from_points(make_uniform_points(20_000), closed=False, start=5, end=9, fixed_edges=[(1, 2)]),
        lambda: TSP(TSP.from_points(make_uniform_points(1500)).matrix),
        lambda: TSP(TSP.from_points(make_uniform_points(1500)).matrix * (1 + np.tri(1500) / 100)),
        lambda: TSP([TSP.from_points(make_uniform_points(1500)).matrix] * 2),
    ],
)
def test_solve_returns_tour_within_30_percent_at_immediate_timeout(make_problem, clock):
    clock.tick = 1
    problem = make_problem()
    result = solve(problem, seed=1, max_seconds=1e-6)
    assert result.evaluations == 1
    assert result.values.max() < 1.3 * 0.7124 * problem.n**0.5  # 0.7124 √n estimates the optimum


@pytest.mark.parametrize("seed", range(5))
def test_greedy_tour_adds_shortest_feasible_edges(seed):
    problem = make_random_tsp(6, seed, metric=None)  # so few that every edge is a candidate
    paths = {city: [city] for city in range(6)}  # keyed by both endpoints
    for a, b in sorted(itertools.combinations(range(6), 2), key=problem.matrix.__getitem__):
        if a in paths and b in paths and paths[a] is not paths[b]:
            first = paths.pop(a)
            second = paths.pop(b)
            joined = (first if first[-1] == a else first[::-1]) + (second if second[0] == b else second[::-1])
            paths[joined[0]] = paths[joined[-1]] = joined
    assert problem(build_greedy_tour(problem.distances[0], 1)) == problem(joined)
