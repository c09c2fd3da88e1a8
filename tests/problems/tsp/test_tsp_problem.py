"""Validation and evaluation in `TSP`."""

import numpy as np
import pytest

from coinac import TSP, solve
from tests.helpers import compute_tour_length

LINE = [(0, 0), (1, 0), (2, 0), (3, 0)]


def test_tsp_evaluates_directed_tour_in_its_direction():
    assert TSP([[0, 1, 10], [10, 0, 1], [1, 10, 0]])([2, 1, 0]) == 30


@pytest.mark.parametrize(
    ("invalid_call", "message"),
    [
        (lambda: TSP([]), "at least one city"),
        (lambda: TSP.from_points(np.empty((0, 2))), "at least one city"),
        (lambda: TSP([[0, 1], [1]]), "ragged"),
        (lambda: TSP(np.ones((2, 3))), "square"),
        (lambda: TSP([[0, np.nan], [1, 0]]), r"matrix\[0, 1\] is NaN"),
        (lambda: TSP([[0, -np.inf], [1, 0]]), "-inf"),
        (lambda: TSP([["0", "1"], ["1", "0"]]), "real numbers"),
        (lambda: TSP(np.full((3, 3), 2**52)), "too large"),
        (lambda: TSP(np.broadcast_to(1.0, (10**6, 10**6))), "limit of 10,000"),
        (lambda: TSP.from_points(np.broadcast_to(1.0, (10**9, 2))), "limit of 100,000"),
        (lambda: TSP.from_points([[0, 0], [1, np.inf]]), r"points\[1, 1\]"),
        (lambda: TSP.from_points(LINE, "GEOM"), "EUC_2D"),
        (lambda: TSP.from_points(LINE, "EUC_3D"), "3 coordinates"),
        (lambda: TSP.from_points([[120, 30]], "GREAT_CIRCLE"), "latitude"),
        (lambda: TSP.from_points(LINE, end=1), "closed=False"),
        (lambda: TSP.from_points(LINE, closed=False, start=4), "start"),
        (lambda: TSP.from_points(LINE, fixed_edges=[(0, 1), (0, 2), (0, 3)]), "too many"),
        (lambda: TSP.from_points(LINE, fixed_edges=[(0, 1), (1, 2), (2, 0)]), "loop"),
        (lambda: TSP.from_points(LINE, closed=False, start=0, end=1, fixed_edges=[(0, 1)]), "loop"),
        (lambda: TSP(np.arange(16).reshape(4, 4), fixed_edges=[(0, 1), (1, 0)]), "loop"),
        (lambda: TSP(np.arange(16).reshape(4, 4), fixed_edges=[(0, 1), (2, 1)]), "same city"),
        (lambda: TSP.from_points(LINE)([0, 1, 1, 3]), "lacks 2"),
        (lambda: TSP.from_points(LINE)([0, 1, 2, -(10**9)]), "lacks 3"),
        (lambda: TSP.from_points(LINE)([0, 1, 2]), "4 items"),
        (lambda: TSP.from_points(LINE)([0.0, 1.0, 2.0, 3.0]), "integers"),
    ],
)
def test_tsp_rejects_invalid_input(invalid_call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        invalid_call()


@pytest.mark.parametrize("dtype", ["u1", ">i4", "f4", "f8"])
def test_tsp_reads_strided_arrays_without_modifying_them(dtype):
    matrix = np.asfortranarray(np.arange(144).reshape(12, 12) % 17 + 1).astype(dtype)[::-2, ::2]
    original = matrix.copy()
    order = np.arange(12, dtype=">u2")[10::-2] // 2
    matrix.flags.writeable = False
    order.flags.writeable = False
    problem = TSP(matrix)
    assert problem(order) == compute_tour_length(matrix.tolist(), order.tolist())
    assert solve(problem, seed=1, initial=order).value == solve(TSP(matrix.tolist()), seed=1).value
    assert (matrix == original).all()


@pytest.mark.parametrize("point", [(1000, 10), (10, 1000), (-91, 0)])
def test_from_points_rejects_geo_coordinates_out_of_range(point):
    with pytest.raises(ValueError, match="out of range"):
        TSP.from_points([(0, 0), point], "GEO")


def test_tsp_resolves_cities_by_name():
    problem = TSP.from_points(LINE, names=[1, 2, 3, 4], closed=False, start="1", end="4", fixed_edges=[("3", "2")])
    assert (problem.start, problem.end, problem.fixed_edges) == (0, 3, ((1, 2),))


@pytest.mark.parametrize(("names", "start"), [("1234", 1), (range(4), 1), ([10, 20, 30, 40], 1), ([1, 2, 3, 4], 0)])
def test_tsp_accepts_unambiguous_index(names, start):
    assert TSP.from_points(LINE, names=names, start=start).start == start


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": 1}, "start is 1.*write '1' for the city so named, or '2' for the city at that index"),
        ({"end": 4}, "end is 4.*write '4' for the city so named$"),
        ({"fixed_edges": [(0, 2)]}, "fixed_edges is 2"),
        ({"start": "5"}, "start must name exactly one city, but '5' names 0"),
    ],
)
def test_tsp_rejects_ambiguous_or_unknown_city(options, message):
    with pytest.raises(ValueError, match=message):
        TSP.from_points(LINE, names=np.arange(1, 5), closed=False, **options)
