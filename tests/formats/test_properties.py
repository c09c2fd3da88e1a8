"""A table in any style is read correctly or rejected, and a damaged file raises only `FormatError`."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coinac import NoSolution
from coinac.formats import FormatError, read_flowshop, read_qap, read_sequencing, read_tsp

NAMES = [
    "Stop 1",
    "Stop 2",
    "Oslo",
    "São Paulo",
    "Washington, D.C.",
    "=SUM(A1)",
    "$5 Store",
    "Köln; Süd",
    'The "Hub"',
    "Gate 7",
]

styles = st.fixed_dictionaries(
    {
        "separator": st.sampled_from(",;\t"),
        "decimal": st.sampled_from(".,"),
        "header": st.booleans(),
        "labels": st.sampled_from([None, "names", "ids"]),
        "title": st.booleans(),
        "margin": st.booleans(),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "line_end": st.sampled_from(["\n", "\r\n"]),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
        "scale": st.sampled_from([1, 0.25]),
        "seed": st.integers(0, 10**6),
    }
)


def make_labels(style, n):
    return NAMES[:n] if style["labels"] == "names" else [str(k + 1) for k in range(n)]


def render_table(values, headings, style):
    rows = [["" if np.isnan(v) else f"{v:g}".replace(".", style["decimal"]) for v in row] for row in values]
    if style["labels"]:
        rows = [[label, *row] for label, row in zip(make_labels(style, len(rows)), rows, strict=True)]
        headings = ["", *headings]
    if style["header"]:
        rows.insert(0, headings)
    if style["title"]:
        rows[:0] = [["Plan for week 12, 2024", ""], ["", ""]]
    if style["margin"]:
        rows = [["", *row, ""] for row in rows]
    text = io.StringIO()
    dialect = {
        "delimiter": style["separator"],
        "lineterminator": style["line_end"],
        "quoting": style["quoting"],
    }
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue().encode(style["encoding"])


def draw_values(style, *shape):
    return np.random.default_rng(style["seed"]).integers(10, 2000, shape) * style["scale"]


def read_unless_ambiguous(reader, path):
    try:
        return reader(path)
    except FormatError as error:
        assert error.choices, (error, path.read_bytes())
        return None


@settings(max_examples=150)
@given(styles, st.integers(2, 8))
def test_read_tsp_reads_points_in_any_style(write_input_file, style, n):
    points = draw_values(style, n, 2)
    problem = read_unless_ambiguous(read_tsp, write_input_file(render_table(points, ["x", "y"], style)))
    assert problem or (n <= 3 and not style["header"])
    if problem:
        assert (problem.points.tolist(), list(problem.names)) == (points.tolist(), make_labels(style, n))


@settings(max_examples=150)
@given(styles, st.integers(4, 8), st.sampled_from([0, np.nan]), st.booleans())
def test_read_tsp_reads_matrix_in_any_style(write_input_file, style, n, diagonal, symmetric):
    matrix = 1.0 * draw_values(style, n, n)
    matrix = matrix + matrix.T * symmetric
    np.fill_diagonal(matrix, diagonal)
    style["header"] &= bool(style["labels"])
    problem = read_unless_ambiguous(read_tsp, write_input_file(render_table(matrix, make_labels(style, n), style)))
    assert problem or (np.isnan(diagonal) and style["labels"] != "names")
    if problem:
        assert problem.matrix.tolist() == np.nan_to_num(matrix).tolist()
        assert list(problem.names) == make_labels(style, n)


@settings(max_examples=150)
@given(styles, st.integers(2, 8), st.integers(2, 6))
def test_read_flowshop_reads_table_in_any_style(write_input_file, style, jobs, machines):
    times = draw_values(style, jobs, machines)
    path = write_input_file(render_table(times, [f"M{k + 1}" for k in range(machines)], style))
    problem = read_unless_ambiguous(read_flowshop, path)
    assert problem or not style["header"]
    if problem:
        assert (problem.times.tolist(), list(problem.names)) == (times.tolist(), make_labels(style, jobs))


SAMPLES = [
    (
        read_tsp,
        "DIMENSION: 3\nEDGE_WEIGHT_TYPE: GEO\nFIXED_EDGES_SECTION\n1 2\n-1\nNODE_COORD_SECTION\n1 0 0\n2 3 0\n3 3 4",
    ),
    (
        read_tsp,
        "DIMENSION: 3\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: UPPER_ROW\nEDGE_WEIGHT_SECTION\n1 2 3",
    ),
    (read_tsp, "Title\nname;lat;lon\nA;1,5;2\nB;3;4\nC;5;6"),
    (read_tsp, ",1,2,3\n1,,7,8\n2,7,,9\n3,8,9,"),
    (read_flowshop, "3 2\n0 5 1 9\n0 8 1 3\n0 4 1 7"),
    (read_flowshop, "job,cut,weld\nA,5,9\nB,8,3"),
    (read_tsp, "from,to,km\nA,B,1\nA,C,2\nB,C,3"),
    (read_sequencing, "id,name,duration,time window,due,status\n1,a,20,8:00-11:00,9:00,open\n2,b,30,9am-1pm,,done"),
    (read_sequencing, "job,step,machine,duration (h),release\nA,1,X,4,1 Mar 2027\nA,2,Y,5,2027-03-02 08:00"),
    (read_sequencing, "name,x,y,duration,due,priority,setup\ndepot,0,0,,,,\na,1,2,30,45,high,5\nb,3,4,20,50,low,"),
    (read_qap, "2\n0 1\n2 0\n0 3\n4 0"),
]
FRAGMENTS = [
    "",
    "\n",
    ",",
    ";",
    "\t",
    " ",
    '"',
    "-",
    ".",
    "0",
    "1",
    "x",
    "inf",
    "nan",
    "1e308",
    "9" * 30,
    "²",
    "\0",
]


@pytest.mark.parametrize(("reader", "text"), SAMPLES, ids=range(len(SAMPLES)))
@settings(max_examples=80)
@given(edits=st.lists(st.tuples(st.integers(0, 110), st.integers(0, 6), st.sampled_from(FRAGMENTS)), max_size=4))
def test_readers_raise_only_format_error_for_damaged_input(write_input_file, reader, text, edits):
    for offset, length, fragment in edits:
        offset %= len(text) + 1
        text = text[:offset] + fragment + text[offset + length :]
    try:
        problem = reader(write_input_file(text))
    except FormatError as error:
        assert error.line is None or 1 <= error.line <= text.count("\n") + 1
    except NoSolution:
        assert reader is read_sequencing
    else:
        assert len(set(problem.names) - {"|"}) == problem.n - problem.names.count("|")
        assert not np.isnan(problem(range(problem.n)))
