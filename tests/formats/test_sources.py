"""Encodings, archives, workbooks and data frames."""

import gzip
import io
import os
import subprocess
import sys
import zipfile

import openpyxl
import pytest

from coinac.formats import FormatError, read_flowshop, read_qap, read_tsp

TOWNS = [("name", "x", "y"), ("007", 1.234, 0), ("Köln", 850, 2.5), ("Oslo", -3, 12)]
POINTS = [[1.234, 0], [850, 2.5], [-3, 12]]
NAMES = ("007", "Köln", "Oslo")


def build_workbook(far_cell=None, **sheets):
    book = openpyxl.Workbook()
    file = io.BytesIO()
    book.active["A1"] = "A cover sheet"
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    if far_cell:
        sheet[far_cell] = "stray"
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", "Évry Créteil Orléans Béziers"),
        ("cp1252", "Cádiz Vigo Málaga Madrid"),
        ("cp1252", "Tromsø Bodø Ålesund Oslo"),
        ("cp1253", "Αθήνα Πάτρα Βόλος Λάρισα"),
        ("cp932", "東京 大阪 名古屋 さいたま"),
        ("gb18030", "北京 上海 广州 深圳"),
        ("cp949", "서울 부산 대구 인천"),
    ],
)
def test_input_source_detects_code_page(write_input_file, encoding, names):
    text = "name;x;y\n" + "".join(f"{name};{k};7\n" for k, name in enumerate(names.split()))
    assert read_tsp(write_input_file(text, encoding=encoding)).names == tuple(names.split())


def test_input_source_accepts_explicit_encoding(write_input_file, capture_format_error):
    data = "Łódź,0,0\nGdańsk,3,4\nKraków,5,5".encode("cp1250")
    assert read_tsp(write_input_file(data), encoding="cp1250").names == ("Łódź", "Gdańsk", "Kraków")
    for wrong in ("utf-8", "klingon"):
        assert f"cannot be read as {wrong}" in capture_format_error(read_tsp, data, encoding=wrong).cause


def test_input_source_accepts_gzip(write_input_file, capture_format_error):
    data = gzip.compress(b"DIMENSION: 2\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n1 0 0\n2 3 4")
    assert read_tsp(write_input_file(data, "a.tsp.gz"))([0, 1]) == 10
    assert read_qap(write_input_file(gzip.compress(b"1\n2\n3")))([0]) == 6
    assert "damaged" in capture_format_error(read_tsp, data[:-12]).cause


def test_workbook_selects_only_data_sheet(write_input_file):
    problem = read_tsp(write_input_file(build_workbook(Towns=[["Week 3"], [], *([None, *row] for row in TOWNS)])))
    assert (problem.points.tolist(), problem.names) == (POINTS, NAMES)


def test_workbook_requires_sheet_option_for_several_tables(write_input_file, capture_format_error):
    data = build_workbook(Towns=TOWNS, Jobs=[("job", 1, 2), (101, 5, 9), (104, 8, 3)])
    assert "'Towns', 'Jobs'. Give sheet='Towns'" in str(capture_format_error(read_tsp, data))
    assert "no sheet 'Tues'" in capture_format_error(read_tsp, data, sheet="Tues").cause
    problem = read_flowshop(write_input_file(data), sheet="jobs")
    assert (problem.times.tolist(), problem.names) == ([[5, 9], [8, 3]], ("101", "104"))


def test_workbook_keeps_typed_numbers_beside_text_numbers(write_input_file):
    data = build_workbook(Towns=[*TOWNS[:2], ("Köln", 850, "2,5"), TOWNS[3]])
    assert read_tsp(write_input_file(data)).points.tolist() == POINTS
    assert read_tsp(write_input_file(data), decimal=",").points.tolist() == POINTS


def test_workbook_rejects_formula_without_value(capture_format_error):
    data = build_workbook(Jobs=[("job", "M1", "M2"), ("A", 5, "=B2*2"), ("B", 8, "=B3*2")])
    assert "cell C2 has no saved value" in capture_format_error(read_flowshop, data).cause


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_readers_accept_data_frames(library):
    frame = pytest.importorskip(library).DataFrame
    problem = read_tsp(frame({"y": [0.0, 2.5, 12.0], "x": [1.234, 850.0, -3.0], "name": NAMES}))
    assert (problem.points.tolist(), problem.names) == (POINTS, NAMES)
    assert read_flowshop(frame({"job": [7, 9], "cut": [5, 8], "weld": [9, 3]})).times.tolist() == [[5, 9], [8, 3]]
    assert read_tsp(frame(problem.points)).points.tolist() == POINTS
    with pytest.raises(FormatError, match="data frame, line 2: the empty cell in column 'y'"):
        read_tsp(frame({"x": [1.0, 2.0], "y": [1.0, None]}))


def test_read_tsp_takes_names_from_pandas_index():
    frame = pytest.importorskip("pandas").DataFrame
    km = frame([[4, 0, 3], [0, 4, 5], [5, 3, 0]], index=[*"ABC"], columns=[*"BAC"])
    problem = read_tsp([km, frame({"x": [0, 0, 6], "y": [0, 8, 0]}, index=[*"ABC"])])
    assert (problem.names, problem([0, 1, 2])) == (tuple("ABC"), (12, 24))
    assert read_tsp(frame({"x": [0, 1, 6], "y": [0, 8, 0]}).iloc[1:]).names == ("1", "2")


MEMORY_LIMITED_SCRIPT = """
import resource, sys, chardet, openpyxl
from coinac import FormatError, read_tsp

with open("/proc/self/statm") as file:
    used = int(file.read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**27, used + 2**27))
for path in sys.argv[1:]:
    try:
        read_tsp(path)
    except FormatError as error:
        print(error.cause)
"""


@pytest.mark.skipif(sys.platform != "linux" or "COINAC_CHECKED" in os.environ, reason="needs Linux, unsanitized")
def test_readers_reject_oversized_input_within_memory_limit(write_input_file):
    bomb = io.BytesIO(build_workbook(Towns=TOWNS))
    with zipfile.ZipFile(bomb, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/padding.xml", bytes(2**28))
    files = {
        gzip.compress(b"1,2\n" * 2**20) * 1000: "limit of 256 MiB",
        bomb.getvalue(): "limit of 256 MiB",
        build_workbook("XFD1048576", Towns=TOWNS): "is not a coordinate",
        gzip.compress(b"1," * 2**23): "limit of 4,000,000 characters",
        b"x,y" + b",z" * 9000 + b"\n1,2" * 20_000: "limit of 101,000,000 cells",
    }
    paths = [write_input_file(data, f"{index}.bin") for index, data in enumerate(files)]
    process = subprocess.run([sys.executable, "-c", MEMORY_LIMITED_SCRIPT, *paths], capture_output=True, text=True)
    assert process.stderr == ""
    for cause, line in zip(files.values(), process.stdout.splitlines(), strict=True):
        assert cause in line
