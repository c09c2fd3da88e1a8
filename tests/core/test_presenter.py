import json
from datetime import timedelta

import numpy as np
import openpyxl
import pytest

from coinac import QAP, BitProblem, FlowShop, PermutationProblem, Sequencing, plot, read_sequencing, solve, write_csv
from coinac.cli import report
from coinac.cli.figure import save_figure
from coinac.evaluation.user_problem import UserProblem
from tests.contract.word_space import WordSpace


@pytest.fixture
def word_problem():
    return UserProblem(WordSpace("ab", 3), lambda word: word.count("a"), noisy=False)


def test_default_presenter_formats_text_and_json(word_problem):
    result = solve(word_problem, seed=1)
    assert report.format_header(word_problem, []) == "Problem:     UserProblem(3)"
    assert list(report.format_solutions(word_problem, result, None)) == ["", "0:  bbb"]
    assert json.loads(report.format_json(word_problem, result, []))["solutions"] == ["bbb"]


def test_default_presenter_draws_history(word_problem, tmp_path):
    save_figure(tmp_path / "figure.svg", word_problem, solve(word_problem, seed=1), compare_solutions=False)
    assert "<!-- best value -->" in (tmp_path / "figure.svg").read_text("utf-8")


def test_default_presenter_labels_and_highlights_differences(word_problem):
    ax = plot.differences(word_problem, ["aab", "abb"])
    red, _, blue = np.moveaxis(ax.images[0].get_array(), 2, 0)
    assert "".join(text.get_text() for text in ax.texts) == "aababb"
    assert (red > blue).tolist() == [[False, False, False], [False, True, False]]


@pytest.mark.parametrize(
    ("problem", "solutions", "expected_changes"),
    [
        (PermutationProblem(4), [[0, 1, 2, 3], [1, 0, 2, 3]], [1, 1, 0, 0]),
        (PermutationProblem(4, cyclic=True), [[0, 1, 2, 3], [1, 2, 3, 0]], [0, 0, 0, 0]),
        (QAP(np.ones((3, 3)), np.ones((3, 3))), [[0, 1, 2], [0, 2, 1]], [0, 1, 1]),
        (FlowShop(np.ones((5, 2))), [[0, 1, 2, 3, 4], [4, 0, 1, 2, 3]], [1, 0.5, 0.5, 0.5, 0.5]),
        (Sequencing([1, 1, 1], lines=2), [[0, 1, 3, 2], [0, 3, 2, 1]], [0, 0, 0, 1]),
        (BitProblem(3, maximize=True), ["011", "110"], [1, 0, 1]),
    ],
)
def test_compare_solutions_marks_changes_from_first_solution(problem, solutions, expected_changes):
    comparison = problem.create_presenter().compare_solutions(problem.space.validate_batch(solutions))
    assert comparison.changes.tolist() == [[0] * problem.n, expected_changes]


def test_schedule_presenter_writes_typed_times_past_midnight(tmp_path):
    (tmp_path / "jobs.csv").write_text("name,duration (min)\nA,90.5")
    write_csv(tmp_path / "out.xlsx", read_sequencing(tmp_path / "jobs.csv", start="23:00"), [[0]])
    header, row = openpyxl.load_workbook(tmp_path / "out.xlsx").active.values
    assert row[header.index("finish")] == timedelta(hours=24, minutes=30, seconds=30)
