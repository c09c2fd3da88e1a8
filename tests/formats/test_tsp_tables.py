import numpy as np
import pytest

from coinac.formats import FormatError, bundled, read_tsp
from coinac.problems.tsp.problem import MAX_CITIES

POINTS = [[1.5, 2200.25], [1300.5, 4], [7, 8.125], [-3, 12]]
NAMES = ("Zürich", "São Paulo", "Köln", "Oslo")
NUMBERS = ("1", "2", "3", "4")
NAMED = "Zürich,1.5,2200.25\nSão Paulo,1300.5,4\nKöln,7,8.125\nOslo,-3,12\n"
BARE = "1.5,2200.25\n1300.5,4\n7,8.125\n-3,12\n"
MATRIX = [[0, 5, 9, 4], [5, 0, 7, 8], [9, 7, 0, 2.5], [4, 8, 2.5, 0]]


def prepend_ids(text, first):
    return "".join(f"{number},{line}\n" for number, line in enumerate(text.splitlines(), first))


def to_german_format(text):
    return text.replace(",", ";").replace(".", ",")


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (BARE, NUMBERS),
        (BARE.replace(",", "  "), NUMBERS),
        (BARE.replace(",", " ").replace(".", ","), NUMBERS),
        (BARE.replace(",", ", "), NUMBERS),
        (to_german_format(BARE), NUMBERS),
        ("4\n" + BARE.replace(",", " "), NUMBERS),
        ("# x y\n" + BARE.replace(",", " ") + "EOF\n", NUMBERS),
        ("Week 3 of 2024\n\nx y\n" + BARE.replace(",", " "), NUMBERS),
        ("My depots\n" + BARE, NUMBERS),
        ("# made by hand\n" + BARE, NUMBERS),
        ("name,x,y,2023,2024\n" + NAMED.replace("\n", ",7,9\n"), NAMES),
        (prepend_ids(BARE, 1), NUMBERS),
        (",x,y\n" + prepend_ids(BARE, 0), ("0", "1", "2", "3")),
        (",0,1\n" + prepend_ids(BARE, 0), ("0", "1", "2", "3")),
        (('"x","y"\n' + prepend_ids(BARE, 1)).replace(",", " "), NUMBERS),
        ("ID,X,Y\n" + prepend_ids(BARE, 11), ("11", "12", "13", "14")),
        ("name,x,y\n," + BARE.replace("\n", "\n,"), NUMBERS),
        ("name,x,y,\n" + NAMED.replace(",4", ",4,call first"), NAMES),
        ("Year;2024;Week;12\n" + to_german_format("name,x,y\n" + NAMED), NAMES),
        (NAMED, NAMES),
        (prepend_ids(NAMED, 1), NAMES),
        (",city,x,y\n" + prepend_ids(NAMED, 0), NAMES),
        ("Name , X (km) , PosY \r\n" + NAMED.replace("\n", "\r\n"), NAMES),
        ("name,x,y\r" + NAMED.replace("\n", "\r"), NAMES),
        ("sep=;\n" + to_german_format("name,x,y\n" + NAMED), NAMES),
        (("name,x,y\n" + NAMED).replace(",", "\t").replace(".", ","), NAMES),
        ("Depots,,\nRows,4,\n,,\n,Place,\nname,x,y\n,km,km\n" + NAMED + ",,\n", NAMES),
        (
            "Depots\n,name,,x,y,\n,Zürich,,1.5,2200.25,\n,,,,,\n,São Paulo,,1300.5,4\n,Köln,,7,8.125\n,Oslo,,-3,12",
            NAMES,
        ),
        ("y,demand,x,town\n2200.25,1,1.5,Zürich\n4,2,1300.5,São Paulo\n8.125,,7,Köln\n12,4,-3,Oslo", NAMES),
        ('n,x,y\nZürich,"1,5","2.200,25"\nSão Paulo,"1.300,5",4\nKöln,7,"8,125"\nOslo,−3,12', NAMES),
        ('n,x,y\nZürich,1.5,"2,200.25"\n"São\nPaulo","1,300.5",4\nKöln,7,8.125\nOslo,-3,1.2E1', NAMES),
        ("n;x;y\nZürich;1,5;2\xa0200,25\nSão Paulo;1\xa0300,5;4\nKöln;7;8,125\nOslo;-3;12", NAMES),
        (NAMED.replace("São Paulo,", '"São Paulo" ,'), NAMES),
        ('Zürich 1.5 2200.25\n"São Paulo" 1300.5 4\nKöln\t7 8.125\n  Oslo -3 12 ', NAMES),
    ],
)
def test_read_tsp_accepts_point_list_layouts(write_input_file, text, names):
    problem = read_tsp(write_input_file(text))
    assert (problem.points.tolist(), problem.names, problem.metric) == (POINTS, names, None)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_read_tsp_accepts_excel_encodings(write_input_file, encoding):
    assert read_tsp(write_input_file("name,x,y\n" + NAMED, encoding=encoding)).names == NAMES


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("0 5 9 4\n5 0 7 8\n9 7 0 2.5\n4 8 2.5 0", NUMBERS),
        ("-,5,9,4\n5,-,7,8\n9,7,-,2.5\n4,8,2.5,-", NUMBERS),
        ("0\n5 0\n9 7 0\n4 8 2.5 0", NUMBERS),
        ("4\n999 5 9 4\n5 999 7 8\n9 7 999 2.5\n4 8 2.5 999", NUMBERS),
        ("0,1,2,3\n0,5,9,4\n5,0,7,8\n9,7,0,2.5\n4,8,2.5,0", ("0", "1", "2", "3")),
        (",1,2,3,4\n1,0,5,9,4\n2,5,0,7,8\n3,9,7,0,2.5\n4,4,8,2.5,0", NUMBERS),
        ("from,7,3,9,1\n7,0,5,9,4\n3,5,0,7,8\n9,9,7,0,2.5\n1,4,8,2.5,0", ("7", "3", "9", "1")),
        ("id,1,2,3,4\n1,,5,9,4\n2,5,,7,8\n3,9,7,,2.5\n4,4,8,2.5,", NUMBERS),
        ("1,2,3,4\n-,5,9,4\n5,-,7,8\n9,7,-,2.5\n4,8,2.5,-", NUMBERS),
        (",Hub,1,2,3\nHub,,5,9,4\n1,5,,7,8\n2,9,7,,2.5\n3,4,8,2.5,", ("Hub", "1", "2", "3")),
        ("A,B,C,D\n0,5,9,4\n5,0,7,8\n9,7,0,2.5\n4,8,2.5,0", "ABCD"),
        ("W,X,Y,Z\n0,5,9,4\n5,0,7,8\n9,7,0,2.5\n4,8,2.5,0", "WXYZ"),
        ("A,0,5,9,4\nB,5,0,7,8\nC,9,7,0,2.5\nD,4,8,2.5,0", "ABCD"),
        ("  A B C D\nA - 5 9 4\nB 5 - 7 8\nC 9 7 - 2.5\nD 4 8 2.5 -", "ABCD"),
        ("Distances\n\nkm;w;x;y;z\nW;;5;9;4\nX;5;;7;8\nY;9;7;;2,5\nZ;4;8;2,5;", "WXYZ"),
        (",D,C,B,A\nA,4,9,5,0\nB,8,7,0,5\nC,2.5,0,7,9\nD,0,2.5,8,4", "ABCD"),
        ("D,C,B,A,\n4,9,5,,A\n8,7,,5,B\n2.5,,7,9,C\n,2.5,8,4,D", "ABCD"),
        (",A,B,C,D\nA,,,,\nB,5,,,\nC,9,7,,\nD,4,8,2.5,", "ABCD"),
        (",A,B,C,D\nA,x,5,9,4\nB,,x,7,8\nC,,,x,2.5\nD,,,,x", "ABCD"),
    ],
)
def test_read_tsp_accepts_matrix_layouts(write_input_file, text, names):
    problem = read_tsp(write_input_file(text))
    assert (problem.matrix.tolist(), problem.names) == (MATRIX, tuple(names))


def test_read_tsp_reads_rows_as_origins_and_inf_as_forbidden(write_input_file):
    problem = read_tsp(write_input_file(",A,B,C\nA,,1,inf\nB,10,,1\nC,1,10,"))
    assert (problem([0, 1, 2]), problem([0, 2, 1])) == (3, np.inf)


@pytest.mark.parametrize("header", ["lon;lat", "Longitude (°);LATITUDE (°)", "stop_lng;stop_lat"])
def test_read_tsp_uses_great_circles_for_degrees(write_input_file, header):
    problem = read_tsp(write_input_file(f"{header}\n0.000;0.000\n90.000;0.000\n10.000;90.000\n"))
    assert problem([0, 1, 2]) == pytest.approx(3 * np.pi / 2 * 6371, rel=1e-5)


def test_read_tsp_rounds_only_with_metric(write_input_file):
    path = write_input_file("0 0\n1 1\n2 0\n")
    assert read_tsp(path)([0, 1, 2]) == pytest.approx(2 + 2 * 2**0.5)
    assert read_tsp(path, "euc_2d")([0, 1, 2]) == 4


def test_read_tsp_accepts_3d_points(write_input_file):
    assert read_tsp(write_input_file("x,y,z\n0,0,0\n1,2,2"))([0, 1]) == 6
    assert read_tsp(write_input_file("0.5 0 0\n1.5 2 2"), columns=[1, 2, 3])([0, 1]) == 6


@pytest.mark.parametrize("separator", ",;\t")
def test_separator_detection_ignores_digits_and_spaces_in_cells(write_input_file, separator):
    text = "Week 3\n\nUnit 1 Road 5,1,2,2024-01-05\nUnit 2 Road 7,3,4,2024-01-06\n7 Elm Row,5,6,2024-01-07"
    problem = read_tsp(write_input_file(text.replace(",", separator)))
    assert problem.names == ("Unit 1 Road 5", "Unit 2 Road 7", "7 Elm Row")
    assert problem.points.tolist() == [[1, 2], [3, 4], [5, 6]]


def test_read_tsp_makes_names_distinct(write_input_file):
    names = read_tsp(write_input_file("name,x,y\nBath,0,0\nBath,1,1\n,2,2\nEly,3,3")).names
    assert names == ("Bath (line 2)", "Bath (line 3)", "(line 4)", "Ely")


@pytest.mark.parametrize(
    ("text", "option", "readings"),
    [
        ("0 3\n4 0", "layout", {"points": 10, "matrix": 7}),
        ("0 3 4\n0 0 0\n0 3 0", "layout", {"points": 12, "matrix": 3}),
        ("1 1 1\n2 4 1\n3 4 5", "layout", {"points": 12, "matrix": 5}),
        (",1,2,3\n1,,1,2\n2,1,,1\n3,2,1,", "ids", {True: 4, False: 6}),
        ("x;y\n0;0\n1.250;0", "decimal", {".": 2.5, ",": 2500}),
        ("x\ty\n850\t0\n1.250\t0", "decimal", {".": 1697.5, ",": 800}),
        ('x,y\n0,0\n"1,250",0', "decimal", {".": 2500, ",": 2.5}),
    ],
)
def test_read_tsp_offers_options_for_ambiguous_table(write_input_file, capture_format_error, text, option, readings):
    message = str(capture_format_error(read_tsp, text))
    for choice, length in readings.items():
        assert f"{option}={choice!r}" in message
        problem = read_tsp(write_input_file(text), **{option: choice})
        assert problem(range(problem.n)) == length


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("", None, "empty"),
        ("name,x,y\n", None, "no rows of numbers"),
        (b"PK\x03\x04\x14\x00", None, "not a readable .xlsx"),
        ("name,x,y\nA,n/a,n/a\n" + NAMED, 2, "'n/a' in column 'x'"),
        ("name,x,y\nA,unknown,unknown\n" + NAMED, 2, "'unknown' in column 'x'"),
        ("name,x,y\nA,,\n" + NAMED, 2, "the empty cell in column 'x'"),
        ("lat,lon\n52.5N,13.4E\n48.1,11.5", 2, "'52.5N' in column 'lat'"),
        ("".join(f"{k} 5 7 10\n" for k in range(1, 7)), None, "neither a square"),
        ("A,1O,2\n" + NAMED, 1, "'1O' in column 2"),
        ("A,n/a,n/a\n" + NAMED, 1, "'n/a' in column 2"),
        ("7\n" + BARE, 1, "the empty cell in column 2"),
        (BARE + "inf,3", 5, "'inf' in column 1 is not a coordinate"),
        (BARE + "ınf,3", 5, "'ınf'"),
        ("0 1e308 1e308 1e308\n1e308 0 1e308 1e308\n1e308 1e308 0 1e308\n1e308 1e308 1e308 0", None, "too large"),
        (BARE + "1_0,3", 5, "'1_0'"),
        (NAMED + "Total,1306,2224.375", None, "line 5 seems to hold totals"),
        ("x;y\n1.5;2\n2,5;3", 3, "decimal mark is '.'"),
        ("name,x,y\nA,1,5,2,5\nB,3,5,4,5", 2, "5 cells, against 3 in the header"),
        ("New York 1 2\nOslo 3 4\nRome 5 6", 1, "in quotes"),
        ('name,x,y\nA,0,0\n"B,1,1\nC,2,2\n"D",3,3', 3, "quotation mark"),
        ("lat,lon\n10,20\n120,30", 3, "'120' in column 'lat' is out of range"),
        ("lat,lomg\n10,20\n20,30\n5,5", None, "2 'lomg'"),
        ("x,y,x\n1,2,3\n4,5,6", None, "one pair of columns"),
        ("from,to,km\n1,2,5\n1,3,6\n2,3,7\n3,1,8", None, "no row gives the distance from '2' to '1'"),
        (",A,B,C,D\nA,0,1,2,3\nB,1,0,,5\nC,2,4,0,6\nD,3,5,6,0", 3, "write inf"),
        (",A,B,C,D\nA,0,1,2,3\nB,1,0,4,5\nC,2,4,0,7", None, "3 rows of 4"),
        (",A,B,C\nA,0,1,2\nB,1,0,4", None, "square"),
        ("5,,,\n9,5,,\n4,8,5,\n1,2,3,5", 1, "zeros on its diagonal"),
        (",A,B,C\nA,0,,far\nB,1,0,\nC,2,4,0", 2, "'far' is not a distance"),
        ("name,x,y\n" + NAMED * 9 + "A,1\x002,3", 38, "'1\\x002' in column 'x'"),
        ("name,x,y\n" + NAMED * 9 + "A,12\x00,3", 38, "'12\\x00' in column 'x'"),
    ],
)
def test_read_tsp_reports_cause_and_line(capture_format_error, text, line, cause):
    error = capture_format_error(read_tsp, text)
    assert (error.line, cause in error.cause) == (line, True), error


def test_read_tsp_accepts_header_longer_than_sample(write_input_file):
    names = [f'"Warehouse number {k}, by the north gate"' for k in range(120)]
    matrix = np.random.default_rng(1).integers(1, 999, (120, 120)) * (1 - np.eye(120, dtype=int))
    rows = [["", *names], *([name, *map(str, row)] for name, row in zip(names, matrix, strict=True))]
    assert (read_tsp(write_input_file("\n".join(map(",".join, rows)))).matrix == matrix).all()


def test_read_tsp_rejects_oversized_table(capture_format_error):
    assert "limit of 100,000" in capture_format_error(read_tsp, "1,2\n" * (MAX_CITIES + 1)).cause
    assert "limit of 10,000 columns" in capture_format_error(read_tsp, "1," * 10_002).cause


def test_read_tsp_finds_endpoints_by_name_or_index(write_input_file):
    problem = read_tsp(write_input_file(NAMED), closed=False, start="köln", end=0)
    assert (problem.closed, problem.start, problem.end) == (False, 2, 0)
    with pytest.raises(ValueError, match=r"start must be one of .*'Zürich'.*not 'Bern'"):
        read_tsp(write_input_file(NAMED), start="Bern")


def test_read_tsp_matches_files_by_city_name(write_input_file):
    km = write_input_file(",A,B,C\nA,0,1,2\nB,1,0,3\nC,2,3,0", "km.csv")
    minutes = write_input_file(",C,A,B\nC,0,20,30\nA,20,0,10\nB,30,10,0", "minutes.csv")
    problem = read_tsp([km, minutes, write_input_file("0 0\n3 0\n0 4", "bare.txt")])
    assert problem.names == ("A", "B", "C")
    assert problem.matrix[:, 0].tolist() == [[0, 1, 2], [0, 10, 20], [0, 3, 4]]
    with pytest.raises(FormatError, match="has no city 'C'"):
        read_tsp([km, write_input_file("A,0,0\nB,1,1\nD,2,2")])
    with pytest.raises(FormatError, match="it has 4 cities"):
        read_tsp([km, write_input_file(BARE)])


def test_bundled_returns_readable_instances():
    assert [read_tsp(bundled(name)).n for name in ("I", "II", "III", "IV", "V")] == [9, 13, 13, 17, 24]
    with pytest.raises(ValueError, match="I, II, III, IV, V"):
        bundled("VI")


def test_read_tsp_reproduces_mstsp_lengths(data_directory):
    paths = sorted(data_directory.glob("mstsp/*.tsp"))
    assert len(paths) == 25
    for path in paths:
        problem = read_tsp(path, "EUC_2D")
        for length, *tour in np.loadtxt(path.with_suffix(".solution"), dtype=int):
            assert problem(tour[:-1]) == length
