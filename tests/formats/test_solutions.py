import csv
import dataclasses

import openpyxl
import pytest

from coinac import most_different, solve
from coinac.bits import BitString, OneMax
from coinac.formats import read_tours, write_csv, write_tours
from coinac.problems import TSP, FlowShop

SQUARE = [[0, 0], [0, 1], [1, 1], [1, 0]]


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_write_csv_escapes_formulas(tmp_path):
    problem = TSP.from_points(SQUARE, "EUC_2D", names=["=1+1", "Köln, Süd", "-3", "@home"])
    result = solve(problem, seed=1, max_generations=5)
    write_csv(tmp_path / "out.csv", problem, result)
    header, *rows = read_rows(tmp_path / "out.csv")
    written = ["'=1+1", "Köln, Süd", "-3", "'@home"]
    assert header == ["length", "1", "2", "3", "4"]
    assert rows == [["4", *(written[city] for city in tour)] for tour in result.solutions]
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbf")


def test_write_csv_keeps_cell_types_in_workbook(tmp_path):
    names = ["=1+1", "007", "#N/A", "Köln"]
    write_csv(tmp_path / "plan.XLSX", TSP.from_points(SQUARE, names=names), [[0, 1, 2, 3]])
    _, row = openpyxl.load_workbook(tmp_path / "plan.XLSX").active.rows
    assert [(cell.value, cell.data_type) for cell in row] == [(4, "n"), *((name, "s") for name in names)]


@pytest.mark.parametrize(("name", "n"), [("plan.xls", 4), ("plan.ods", 4), ("plan.csv.gz", 4), ("plan.xlsx", 2**14)])
def test_write_csv_rejects_unsupported_output(tmp_path, name, n):
    with pytest.raises(ValueError, match=r"choose .*\.csv"):
        write_csv(tmp_path / name, TSP.from_points([[k, 0] for k in range(n)]), [range(n)])
    assert not [*tmp_path.iterdir()]


def test_write_csv_evaluates_listed_solutions(tmp_path):
    problem = TSP.from_points(SQUARE, "MAN_2D")
    write_csv(tmp_path / "two.csv", problem, most_different(problem, [[0, 1, 2, 3], [1, 2, 3, 0], [0, 2, 1, 3]], 2))
    assert read_rows(tmp_path / "two.csv")[1:] == [list("40123"), list("60213")]


def test_write_csv_writes_column_per_objective(tmp_path):
    problem = FlowShop([[1, 9], [2, 1]], ("makespan", "flow_time"))
    write_csv(tmp_path / "front.csv", problem, solve(problem, seed=1, max_generations=5))
    assert (tmp_path / "front.csv").read_text() == "makespan,total flow time,1,2\n11,21,0,1\n12,15,1,0\n"


def test_write_csv_writes_bitstring_runs(tmp_path):
    result = solve(OneMax(8), seed=1)
    long = dataclasses.replace(result, solutions=(BitString.from_runs([(1, 8), (0, 10**12)]),))
    write_csv(tmp_path / "bits.csv", OneMax(10**12 + 8), long)
    assert read_rows(tmp_path / "bits.csv")[1:] == [
        ["1", "8", "0", "8", "1"],
        ["1", "8", "8", str(10**12), "0"],
    ]


@pytest.mark.parametrize(
    ("names", "ids"),
    [(None, "1 3 2 4"), ([10, 20, 30, 40], "10 30 20 40"), ("ABCD", "1 3 2 4"), ("0123", "1 3 2 4")],
)
def test_write_tours_uses_ids_or_positions(tmp_path, names, ids):
    problem = TSP.from_points(SQUARE, names=names)
    tours = [[0, 2, 1, 3], [0, 1, 2, 3]]
    path = tmp_path / "a.tour"
    write_tours(path, problem, tours)
    assert f"DIMENSION : 4 TOUR_SECTION {ids} -1" in path.read_text().replace("\n", " ")
    assert read_tours(path, problem).tolist() == tours


@pytest.mark.parametrize(
    ("section", "cause"),
    [("1 2 3 -1", "each of the 4"), ("1 2 3 3", "once"), ("1 2 3 5", "5 is not"), ("-1", "empty")],
)
def test_read_tours_rejects_invalid_tour(capture_format_error, section, cause):
    assert cause in capture_format_error(read_tours, f"TOUR_SECTION\n{section}", problem=TSP.from_points(SQUARE)).cause


def test_write_csv_preserves_file_on_failure(tmp_path):
    path = tmp_path / "kept.csv"
    path.write_text("precious")
    broken = dataclasses.replace(solve(OneMax(8), seed=1), solutions=(BitString("01"), BitString("11")))
    with pytest.raises(ValueError, match="8 bits"):
        write_csv(path, OneMax(8), broken)
    assert ([*tmp_path.iterdir()], path.read_text()) == ([path], "precious")
