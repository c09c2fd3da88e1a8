import csv

import numpy as np
import pytest

from coinac.formats import read_flowshop

TIMES = [[5, 9], [8, 3], [4, 7]]
CAPTION = "number of jobs, number of machines, initial seed, upper bound and lower bound :\n"
TAILLARD = CAPTION + "  3  2  1234  24  20\nprocessing times :\n 5 8 4\n 9 3 7\n"


def generate_times(seed, jobs, machines):
    """Taillard's generator."""
    times = []
    for _ in range(jobs * machines):
        seed = 16807 * seed % (2**31 - 1)
        times.append(1 + 99 * seed // (2**31 - 1))
    return np.reshape(times, (machines, jobs)).T


def test_read_flowshop_matches_taillard_generator(data_directory):
    with (data_directory / "taillard/best_known.csv").open() as index:
        rows = list(csv.DictReader(index))
    assert len(rows) == 60
    for row in rows:
        problem = read_flowshop(data_directory / "taillard" / row["file"], int(row["index_in_file"]))
        assert np.array_equal(problem.times, generate_times(*(int(row[k]) for k in ("seed", "jobs", "machines"))))
    for name in ("ta001_single.txt", "ta001_pairs.txt"):
        assert np.array_equal(read_flowshop(data_directory / "taillard" / name).times, generate_times(873654221, 20, 5))


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (TAILLARD, "123"),
        (TAILLARD.upper().replace("\n", "\r\n"), "123"),
        ("3 2 1234 24 20\n5 8 4\n9 3 7", "123"),
        ("3 2\n5 8 4\n9 3 7", "123"),
        ("3 2\n0 5 1 9\n0 8 1 3\n0 4 1 7", "123"),
        ("Plant 7\n3\t2\n1 5 2 9\n1 8 2 3\n1 4 2 7", "123"),
        ("5 9\n8 3\n4 7", "123"),
        ("5,9\n8,3\n4,7", "123"),
        ("cut;weld\n5,0;9\n8;3\n4;7", "123"),
        ("job,cut,weld\n7,5,9\n8,8,3\n9,4,7", "789"),
        (",0,1\n0,5,9\n1,8,3\n2,4,7", "012"),
        ("\t1\t2\n1\t5\t9\n2\t8\t3\n3\t4\t7", "123"),
        ("Job,1,2\nA,5,9\nB,8,3\nC,4,7", "ABC"),
        ("M2,M1,job\n9,5,A\n3,8,B\n7,4,C", "ABC"),
        ("job,id,cut,weld\nA,17,5,9\nB,4,8,3\nC,23,4,7", "ABC"),
        ("A 5 9\nB 8 3\nC 4 7", "ABC"),
        ("Week 12,,\n\npart,cut,weld,remark\n,min,min\nA,5,9,rush\nB,8,3,\nC,4,7,", "ABC"),
        ("machine,A,B,C\ncut,5,8,4\nweld,9,3,7", "ABC"),
        (",A,B,C\nM1,5,8,4\nM2,9,3,7", "ABC"),
    ],
)
def test_read_flowshop_accepts_layouts(write_input_file, text, names):
    problem = read_flowshop(write_input_file(text))
    assert (problem.times.tolist(), problem.names) == (TIMES, tuple(names))


def test_read_flowshop_requires_index_for_several_instances(write_input_file, capture_format_error):
    text = TAILLARD + TAILLARD.replace("5 8 4", "1 8 4")
    problem = read_flowshop(write_input_file(text), 1, objective=("makespan", "flow_time"))
    assert problem([0, 1, 2]) == (20, 43)
    for index in (None, 2):
        assert "from 0 to 1. Give index=0" in str(capture_format_error(read_flowshop, text, index=index))


@pytest.mark.parametrize(
    ("text", "option", "shapes"),
    [
        ("3 2\n5 9\n8 3\n4 7", "layout", {"taillard": (3, 2), "table": (4, 2)}),
        ("Auftrag;Saw;Drill\n4711;3;4\n5280;5;6\n17;1;1", "ids", {True: (3, 2)}),
        ("1,5,9\n2,8,3\n3,4,7", "ids", {True: (3, 2), False: (3, 3)}),
    ],
)
def test_read_flowshop_resolves_ambiguity_with_layout_and_ids(
    write_input_file, capture_format_error, text, option, shapes
):
    assert capture_format_error(read_flowshop, text).choices
    for choice, shape in shapes.items():
        assert read_flowshop(write_input_file(text), **{option: choice}).times.shape == shape


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (TAILLARD[:-3], 5, "cut off after 5 numbers"),
        (TAILLARD.replace("9 3", "9 x"), 5, "'x' is not a number"),
        (TAILLARD.replace("5 8", "5 x"), 4, "'x' is not a number"),
        (TAILLARD.replace("9 3", "9 -3"), 5, "-3 is not a processing time"),
        (TAILLARD.replace("9 3", "9 3 3"), 5, "has 7 numbers"),
        (TAILLARD + "1 1 1\n", 6, "cut off"),
        ("2001 5\n1 2 3", 1, "past the limit of 2,000"),
        ("2000 1000\n1 2 3", 2, "cut off"),
        ("2 2\n0 5 1 9\n1 8 0 3", 3, "out of turn"),
        ("job,cut,weld\nA,5,\nB,8,3", 2, "the empty cell in column 'weld'"),
        ("job,cut,weld\nA,5,?\nB,8,soon\nC,1,2", 2, "'?' in column 'weld'"),
        ("job,cut,weld,Due date\nA,5,9,20\nB,8,3,30", None, "'Due date' may not be a machine"),
        ("1,1\n" * 2001, None, "limit of 2,000"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_read_flowshop_reports_cause_and_line(capture_format_error, text, line, cause):
    error = capture_format_error(read_flowshop, text)
    assert (error.line, cause in error.cause) == (line, True), error
