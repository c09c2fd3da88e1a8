import csv

import numpy as np
import pytest

from coinac.formats import read_qap


def test_read_qap_reproduces_published_costs(data_directory):
    with (data_directory / "qaplib/index.csv").open() as index:
        rows = list(csv.DictReader(index))
    assert len(rows) == 16
    for row in rows:
        path = data_directory / "qaplib" / f"{row['name']}.dat"
        problem = read_qap(path)
        listed = np.array(path.with_suffix(".sln").read_text().split()[2:], dtype=int) - 1
        costs = problem(listed), problem(listed.argsort())
        assert costs == (int(row["computed_as_listed"]), int(row["computed_inverse"]))
        assert int(row["sln_value"]) in costs


@pytest.mark.parametrize(
    "text",
    [
        "2\n\n0 1\n2 0\n\n0 3\n4 0\n",
        " 2 0 1 2 0 0 3 4 0",
        "2 0 1\r\n2 0 0 3 4 0",
        "2 10\n0 1 2 0\n0 3 4 0",
        "2\n0 1\n2 0\n0 3\n4 0\n\n10\n",
        "2 10\n0 1 2 0\n0 3 4 0\n10",
    ],
)
def test_read_qap_accepts_wrapping_and_optimum(write_input_file, text):
    problem = read_qap(write_input_file(text))
    assert (problem([0, 1]), problem([1, 0]), problem.names) == (11, 10, ("1", "2"))


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("nug12\n2", 1, "whole number"),
        ("\n1001\n1 2", 2, "past the limit of 1,000"),
        ("1000\n1 2", 2, "cut off"),
        ("1\n1\n2 3", 3, "has 3 numbers"),
        ("1\n1\n2\n3\n4", 4, "has 4 numbers"),
        ("1\n" + " " * 99 + "1\n2\x003", 3, "is not a number"),
        ("1\n" + " " * 99 + "1\n2\x00", 3, "is not a number"),
        ("1\n1\ninf", 3, "not a finite number"),
        ("1\n1\nx", 3, "'x' is not a number"),
    ],
)
def test_read_qap_reports_cause_and_line(capture_format_error, text, line, cause):
    error = capture_format_error(read_qap, text)
    assert (error.line, cause in error.cause) == (line, True), error
