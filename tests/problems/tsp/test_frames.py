"""Data frames that are passed to `TSP`."""

import numpy as np
import pytest

from coinac import TSP

TOWNS = {"lat": [59.91, 60.39, 63.43, 58.97], "lon": [10.75, 5.32, 10.40, 5.73]}


@pytest.mark.parametrize("library", ["pandas", "polars"])
@pytest.mark.parametrize("metric", ["GREAT_CIRCLE", None, "GEO"])
@pytest.mark.parametrize("labels", [("lat", "lon"), ("Latitude (°)", "LNG"), ("stopLat", "stop_long")])
def test_from_points_selects_latitude_and_longitude_by_label(library, metric, labels):
    frame = pytest.importorskip(library).DataFrame({labels[1]: TOWNS["lon"], labels[0]: TOWNS["lat"]})
    expected = TSP.from_points(np.transpose([TOWNS["lat"], TOWNS["lon"]]), metric or "GREAT_CIRCLE")
    assert (TSP.from_points(frame, metric).matrix == expected.matrix).all()


def test_from_points_reads_x_as_longitude_for_great_circles():
    pandas = pytest.importorskip("pandas")
    expected = TSP.from_points(pandas.DataFrame(TOWNS)).matrix
    frame = pandas.DataFrame({"x": TOWNS["lon"], "y": TOWNS["lat"]})
    assert (TSP.from_points(frame, "GREAT_CIRCLE").matrix == expected).all()


def test_from_points_ignores_other_columns():
    frame = pytest.importorskip("pandas").DataFrame({"id": [7, 9], "y": [0, 4], "x": [0, 3]})
    assert TSP.from_points(frame).matrix[0, 1] == 5


def test_from_points_rejects_latitude_without_longitude():
    frame = pytest.importorskip("pandas").DataFrame({"east": [1, 2], "lat": [3, 4]})
    with pytest.raises(ValueError, match="latitude and longitude"):
        TSP.from_points(frame)


def test_tsp_aligns_matrix_columns_with_row_labels():
    pandas = pytest.importorskip("pandas")
    expected = TSP.from_points(pandas.DataFrame(TOWNS)).matrix
    problem = TSP(pandas.DataFrame(expected, list("abcd"), list("abcd"))[list("dbca")])
    assert (problem.names, problem.matrix.tolist()) == (tuple("abcd"), expected.tolist())


@pytest.mark.parametrize("library", ["pandas", "polars"])
@pytest.mark.parametrize("id_label", ["id", "Stop ID", "nodeNo", "city"])
def test_from_points_excludes_id_column(library, id_label):
    columns = {id_label: [100, 200, 300, 400], "east": [0, 1, 1, 0], "north": [0, 0, 1, 1]}
    assert TSP.from_points(pytest.importorskip(library).DataFrame(columns))([0, 1, 2, 3]) == 4


def test_from_points_keeps_third_coordinate():
    frame = pytest.importorskip("pandas").DataFrame({"east": [0, 2], "north": [0, 3], "height": [0, 6]})
    assert TSP.from_points(frame).matrix[0, 1] == 7


def make_directed_frame(labels):
    return pytest.importorskip("pandas").DataFrame([[0, 1, 9], [9, 0, 1], [1, 9, 0]], index=labels, columns=labels)


@pytest.mark.parametrize(("names", "expected_names"), [(None, "abc"), ("bca", "bca")])
def test_tsp_aligns_list_of_matrices_by_label(names, expected_names):
    frame = make_directed_frame(list("abc"))
    problem = TSP([frame, frame.loc[list("acb"), list("acb")]], names=names)
    assert (problem([0, 1, 2]), problem.names) == ((3, 3), tuple(expected_names))


@pytest.mark.parametrize("step", [1, -1])
def test_tsp_aligns_permuted_matrix_with_default_index(step):
    frame = make_directed_frame(range(3))
    assert TSP([frame, frame.loc[[0, 2, 1], [0, 2, 1]]][::step])([0, 1, 2]) == (3, 3)


def test_tsp_rejects_matrices_with_different_labels():
    with pytest.raises(ValueError, match=r"matrix\[1\] must have the labels.*'c', 'd'"):
        TSP([make_directed_frame(list("abc")), make_directed_frame(list("abd"))])


def test_tsp_rejects_start_that_is_integer_label_of_other_city():
    with pytest.raises(ValueError, match="start is 1, which is both an index and a name"):
        TSP(make_directed_frame([1, 2, 3]), start=1)
