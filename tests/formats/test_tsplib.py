import csv
import pickle
import tracemalloc

import numpy as np
import pytest

from coinac.formats import read_tours, read_tsp

MATRIX = [[0, 1, 2, 4], [1, 0, 3, 5], [2, 3, 0, 6], [4, 5, 6, 0]]
LAYOUTS = {
    "FULL_MATRIX": "9 1 2 4 1 9 3 5 2 3 9 6 4 5 6 9",
    "UPPER_ROW": "1 2 4 3 5 6",
    "LOWER_ROW": "1 2 3 4 5 6",
    "UPPER_COL": "1 2 3 4 5 6",
    "LOWER_COL": "1 2 4 3 5 6",
    "UPPER_DIAG_ROW": "0 1 2 4 0 3 5 0 6 0",
    "LOWER_DIAG_ROW": "0 1 0 2 3 0 4 5 6 0",
    "UPPER_DIAG_COL": "0 1 0 2 3 0 4 5 6 0",
    "LOWER_DIAG_COL": "0 1 2 4 0 3 5 0 6 0",
}
COORDINATES = "TYPE: TSP\nDIMENSION: 3\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n1 0 0\n2 3 0\n3 3 4\nEOF\n"


def build_explicit_instance(layout, weights, n=4):
    header = f"EDGE_WEIGHT_FORMAT : {layout}\nDIMENSION:{n}\nEDGE_WEIGHT_TYPE: EXPLICIT\nTYPE: TSP (remark)"
    return f"{header}\nEDGE_WEIGHT_SECTION\n{weights}\n"


def test_read_tsp_reproduces_published_lengths(data_directory):
    with (data_directory / "tsplib/index.csv").open() as index:
        rows = list(csv.DictReader(index))
    assert len(rows) == 38
    for row in rows:
        problem = read_tsp(data_directory / "tsplib" / row["file"])
        assert problem.names == tuple(str(k + 1) for k in range(int(row["n"])))
        if problem.fixed_edges:  # the tour 1..n lacks linhp318's fixed edge
            assert problem.fixed_edges == ((0, 213),)
            length = problem.matrix[range(problem.n), np.roll(range(problem.n), -1)].sum()
        else:
            length = problem(range(problem.n))
        assert length == int(row["canonical_tour_length_computed"]), row["name"]
        if row["opt_tour_length_computed"]:
            [tour] = read_tours(data_directory / "tsplib" / f"{row['name']}.opt.tour", problem)
            assert problem(tour) == int(row["optimum"]), row["name"]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("wraps", [0, 1, 3, 99])
def test_tsplib_accepts_every_weight_format(write_input_file, layout, wraps):
    problem = read_tsp(write_input_file(build_explicit_instance(layout, LAYOUTS[layout].replace(" ", "\n", wraps))))
    assert (problem.matrix.tolist(), problem.names) == (MATRIX, ("1", "2", "3", "4"))


@pytest.mark.parametrize(
    ("metric", "point", "distance"),
    [
        ("EUC_2D", "1.5 2", 3),
        ("CEIL_2D", "1 1", 2),
        ("MAN_2D", "1.3 2.3", 4),
        ("MAX_2D", "1.3 2.5", 3),
        ("ATT", "10 0", 4),
        ("GEO", "0.30 0", 56),
        ("EUC_3D", "1 2 2", 3),
        ("MAN_3D", "1 2 2", 5),
        ("MAX_3D", "1 2 7", 7),
    ],
)
def test_tsplib_accepts_every_weight_type(write_input_file, metric, point, distance):
    origin = " 0" * len(point.split())
    text = f"DIMENSION: 2\nEDGE_WEIGHT_TYPE: {metric}\nNODE_COORD_SECTION\n1{origin}\n2 {point}"
    assert read_tsp(write_input_file(text)).matrix[0, 1] == distance


@pytest.mark.parametrize(
    "text",
    [
        COORDINATES.lower(),
        COORDINATES.replace("\n", " \r\n\r\n  "),
        COORDINATES.replace(":", "").replace("EOF\n", ""),
        COORDINATES.replace(" ", "\t").replace("SECTION", "SECTION :"),
        COORDINATES.replace("1 0 0\n2 3 0", "0002 3e0 0\n0001 0 0"),
        "COMMENT: one\nCOMMENT: EOF\nNAME:\n" + COORDINATES + "Anything may follow.",
    ],
)
def test_tsplib_ignores_case_and_spacing(write_input_file, text):
    problem = read_tsp(write_input_file(text))
    assert (problem.points.tolist(), problem.names) == ([[0, 0], [3, 0], [3, 4]], ("1", "2", "3"))


def test_tsplib_keeps_fractional_and_directed_weights(write_input_file):
    assert read_tsp(write_input_file(build_explicit_instance("UPPER_ROW", "0.5 0.5 0.5", 3)))([0, 1, 2]) == 1.5
    directed = build_explicit_instance("FULL_MATRIX", "inf 1 10\n10 inf 1\n1 10 inf", 3).replace("TSP", "ATSP")
    problem = read_tsp(write_input_file(directed))
    assert (problem([0, 1, 2]), problem([2, 1, 0])) == (3, 30)


def test_tsplib_uses_display_data_only_for_drawing(write_input_file):
    problem = read_tsp(
        write_input_file(build_explicit_instance("UPPER_ROW", "7", 2) + "DISPLAY_DATA_SECTION\n1 0 0\n2 3 4")
    )
    assert (problem.points.tolist(), problem([0, 1])) == ([[0, 0], [3, 4]], 14)


def test_tsplib_maps_fixed_edges_by_id(write_input_file):
    text = COORDINATES.replace("\n3 3 4\nEOF", "\n30 3 4\nFIXED_EDGES_SECTION\n30 1\n-1")
    problem = read_tsp(write_input_file(text))
    assert (problem.fixed_edges, problem.names) == (((0, 2),), ("1", "2", "30"))


def test_tsplib_metric_overrides_type_but_not_weights(write_input_file, capture_format_error):
    assert read_tsp(write_input_file(COORDINATES), "MAN_2D")([0, 1, 2]) == 14
    assert read_tsp(write_input_file(COORDINATES.replace("EUC_2D", "GEOM")), "MAN_2D")([0, 1, 2]) == 14
    assert read_tsp(write_input_file(COORDINATES.replace("3 3 4", "3 0 1")), "EUCLIDEAN")([0, 1, 2]) == pytest.approx(
        4 + 10**0.5
    )
    assert (
        "does not apply"
        in capture_format_error(read_tsp, build_explicit_instance("UPPER_ROW", "7", 2), metric="EUC_2D").cause
    )


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("EUC_2D", "GEOM", 3, "'GEOM' is not supported, only EXPLICIT, EUC_2D"),
        ("TYPE: TSP", "TYPE: CVRP", 1, "only TSP, ATSP"),
        ("EOF", "DEMAND_SECTION\n1 0", 8, "'DEMAND_SECTION' is not supported"),
        ("EOF", "EDGE_DATA_SECTION\n1 2\n-1", 8, "may change the problem"),
        ("EOF", "EDGE_WEIGHT_SECTION\n1 2 3", 8, "EXPLICIT"),
        ("EOF", "FIXED_EDGES_SECTION\n1 9\n-1", 9, "9 is not the id of a city"),
        ("EOF", "FIXED_EDGES_SECTION\n1 2 3\n-1", 8, "pairs"),
        ("EOF", "DIMENSION: 3", 8, "twice"),
        ("DIMENSION: 3\n", "", None, "DIMENSION is missing"),
        ("DIMENSION: 3", "DIMENSION: 0", 2, "above 0"),
        ("DIMENSION: 3", "DIMENSION: 100001", 2, "past the limit of 100,000"),
        ("DIMENSION: 3", "DIMENSION: 2", 7, "has 9 numbers"),
        ("3 3 4\nEOF\n", "3 3", 7, "cut off after 8 numbers"),
        ("2 3 0", "2 3,5 0", 6, "'3,5' is not a number"),
        ("2 3 0", "2 nan 0", 6, "not a finite number"),
        ("2 3 0", "1 3 0", 6, "earlier city"),
    ],
)
def test_tsplib_reports_cause_and_line(capture_format_error, old, new, line, cause):
    error = capture_format_error(read_tsp, COORDINATES.replace(old, new))
    assert (error.line, cause in error.cause) == (line, True), error
    assert str(pickle.loads(pickle.dumps(error))) == str(error)


@pytest.mark.parametrize(("n", "cause"), [(10_000, "cut off"), (10_001, "limit of 10,000")])
def test_tsplib_validates_dimension_before_allocating(capture_format_error, n, cause):
    tracemalloc.start()
    try:
        assert cause in capture_format_error(read_tsp, build_explicit_instance("FULL_MATRIX", "1 2 3", n)).cause
        assert tracemalloc.get_traced_memory()[1] < 20e6  # the matrix would take 800 MB
    finally:
        tracemalloc.stop()


def test_tsplib_reports_line_in_chunked_matrix(write_input_file, capture_format_error):
    matrix = np.random.default_rng(1).integers(10**6, 10**7, (400, 400)) * (1 - np.eye(400, dtype=int))
    text = build_explicit_instance("FULL_MATRIX", "\n".join(" ".join(map(str, row)) for row in matrix), 400)
    assert (read_tsp(write_input_file(text)).matrix == matrix).all()
    assert capture_format_error(read_tsp, text[:-2] + "?").line == 405
