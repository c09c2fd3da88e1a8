"""Labelled arguments are aligned by label, and an infeasible timetable shows its violations."""

import math

import numpy as np
import pandas as pd
import pytest

from coinac import QAP, TSP, FlowShop, PermutationProblem, Sequencing, plot, write_csv

NAMES = ["a", "b", "c"]
SHUFFLED = ["c", "a", "b"]
SETUPS = pd.DataFrame([[0, 1, 2], [3, 0, 4], [5, 6, 0]], index=NAMES, columns=NAMES)
DURATIONS = pd.Series([10, 20, 30], index=NAMES)


@pytest.mark.parametrize(
    "setups",
    [
        SETUPS.loc[SHUFFLED, ["b", "c", "a"]],
        TSP(SETUPS.loc[SHUFFLED]),
        SETUPS.loc[SHUFFLED, SHUFFLED].reset_index(drop=True),
    ],
)
@pytest.mark.parametrize("arguments", [{"durations": DURATIONS}, {"durations": DURATIONS[SHUFFLED], "names": NAMES}])
def test_sequencing_aligns_setups_by_label(setups, arguments):
    problem = Sequencing(setups=setups, **arguments)
    assert (problem.job_names, problem.jobs.table["duration"][:3].tolist()) == (tuple(NAMES), [10, 20, 30])
    assert problem.jobs.setups[:3, :3].tolist() == SETUPS.to_numpy().tolist()


@pytest.mark.parametrize("parameter", ["earliest", "latest", "due", "weights", "first_setups", "last_setups"])
@pytest.mark.parametrize("index", [NAMES, [0, 1, 2], [7, 3, 5]])
def test_sequencing_aligns_series_by_label(parameter, index):
    durations = pd.Series([1, 2, 3], index=index)
    values = pd.Series([40, 50, 60], index=index)
    expected = Sequencing([1, 2, 3], **{parameter: [40, 50, 60]}).jobs
    jobs = Sequencing(durations, **{parameter: values.iloc[[2, 0, 1]]}).jobs
    assert (jobs.table.tolist(), jobs.setups.tolist()) == (expected.table.tolist(), expected.setups.tolist())


def test_sequencing_keeps_rows_of_sorted_frame_together():
    frame = pd.DataFrame({"id": [2, 0, 1], "duration": [30, 10, 20]}).sort_values("duration")
    problem = Sequencing(frame["duration"], names=frame["id"])
    assert (problem.job_names, problem.jobs.table["duration"][:3].tolist()) == (("0", "1", "2"), [10, 20, 30])


def test_sequencing_rejects_unmatched_labels():
    with pytest.raises(ValueError, match="only one has 'c'"):
        Sequencing(DURATIONS, due=pd.Series([1, 2, 3], index=["a", "b", "x"]))
    with pytest.raises(ValueError, match="'c' is not among them"):
        Sequencing(DURATIONS, setups=TSP(SETUPS.to_numpy(), names=["a", "b", "x"]))


def test_sequencing_offers_working_fixes_for_sorted_jobs_with_default_index_setups():
    durations = DURATIONS.reset_index(drop=True).sort_values(ascending=False)
    setups = pd.DataFrame(SETUPS.to_numpy())
    with pytest.raises(ValueError, match=r"setups.loc\[durations.index, durations.index\].*setups.to_numpy"):
        Sequencing(durations, setups=setups)
    assert Sequencing(durations, setups=setups.loc[durations.index, durations.index])([0, 1, 2]) == 6 + 3
    assert Sequencing(durations, setups=setups.to_numpy())([0, 1, 2]) == 1 + 4


@pytest.mark.parametrize(
    "setups",
    [
        SETUPS.rename(index=str.upper, columns=str.upper),
        pd.DataFrame(SETUPS.to_numpy(), index=list("xyz"), columns=list("xyz")),
        TSP(SETUPS.to_numpy(), names=["C", "B ", "A"]),
    ],
)
def test_sequencing_rejects_setups_with_other_labels_than_jobs(setups):
    with pytest.raises(ValueError, match="'a' is not among them"):
        Sequencing(DURATIONS, setups=setups)


def test_sequencing_matches_filtered_rows_to_labelled_setups_by_position():
    problem = Sequencing(pd.Series([10, 20, 30], index=[0, 4, 7]), setups=SETUPS)
    assert (problem.job_names, problem([0, 1, 2])) == (tuple(NAMES), 1 + 4)


@pytest.mark.parametrize(
    "make_problem",
    [
        lambda before: Sequencing([1, 1, 1], names=[1, 2, 3], before=before),
        lambda before: Sequencing([1, 1, 1], setups=pd.DataFrame(0, index=[1, 2, 3], columns=[1, 2, 3]), before=before),
        lambda before: PermutationProblem(3, names=np.arange(1, 4), before=before),
    ],
)
def test_before_rejects_integer_that_is_both_index_and_name(make_problem):
    with pytest.raises(ValueError, match="write '2' for the item of that name, or '3' for the item at index 2"):
        make_problem([(2, 1)])
    assert make_problem([("2", "1")]).space.precedence.pairs.tolist() == [[1, 0]]


@pytest.mark.parametrize("names", [range(3), ["1", "2", "3"], [101, 102, 103]])
def test_before_accepts_unambiguous_indices(names):
    assert Sequencing([1, 1, 1], names=names, before=[(2, 1)]).space.precedence.pairs.tolist() == [[2, 1]]


def test_sequencing_takes_unmatched_city_as_depot():
    cities = TSP.from_points([(3, 0), (0, 0), (1, 0)], names=["b", "yard", "a"])
    problem = Sequencing([5, 5], setups=cities, names=["a", "b"])
    assert problem.timetable([0, 1])["start"].tolist() == [1, 8]
    assert plot.tour(problem, [0, 1]).lines[0].get_xdata().tolist() == [0, 1, 3, 0]


def test_tsp_qap_and_flow_shop_align_frames_by_label():
    matrix = SETUPS.to_numpy().tolist()
    assert TSP(SETUPS.loc[SHUFFLED], names=NAMES).matrix.tolist() == matrix
    problem = QAP(SETUPS[SHUFFLED], SETUPS.loc[SHUFFLED], names=NAMES)
    assert (problem.flow.tolist(), problem.distance.tolist()) == (matrix, matrix)
    assert FlowShop(SETUPS.loc[SHUFFLED], names=NAMES).times.tolist() == matrix
    points = pd.DataFrame({"x": [3, 1, 2], "y": 0}, index=SHUFFLED)
    assert TSP.from_points(points, names=NAMES).points[:, 0].tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("constraint", "violations"),
    [
        ({"latest": [None, 4]}, ["", "starts 6 after its latest start"]),
        ({"horizon": 32, "setups": [[0, 5], [0, 0]]}, ["", "its line ends 3 after the horizon"]),
        ({"before": [("b", "a")]}, ["starts before b has finished", ""]),
        ({"setups": [[0, math.inf], [0, 0]]}, ["", "may not follow a"]),
    ],
)
def test_timetable_and_csv_show_violations(tmp_path, constraint, violations):
    problem = Sequencing([10, 20], names=["a", "b"], **constraint)
    assert problem.timetable([0, 1])["violation"].tolist() == violations
    assert np.max(problem.timetable([0, 1])["finish"]) <= 35
    assert "violation" not in problem.timetable([1, 0]).dtype.names
    write_csv(tmp_path / "out.csv", problem, [[1, 0], [0, 1]])
    assert pd.read_csv(tmp_path / "out.csv", keep_default_na=False)["violation"].tolist() == ["", "", *violations]
