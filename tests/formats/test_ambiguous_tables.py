"""A table that allows several readings raises an error whose choices each give their own value."""

from pathlib import Path

import pytest

from coinac import solve
from coinac.formats import FormatError, read_flowshop, read_tsp

TABLES = Path(__file__).with_name("tables")
NORWAY = pytest.approx(2828.94, abs=0.01)
SURVEYED = pytest.approx(17.597, abs=1e-3)
UNAMBIGUOUS = {
    "shop_machine_called_label.csv": 36,
    "shop_machine_called_place.csv": 36,
    "shop_row_per_machine.csv": 36,
    "tour_multiline_headings.csv": 7.5,
    "tour_windows_1251.csv": 14,
    "tour_x_is_longitude.csv": NORWAY,
}
AMBIGUOUS = [
    ("shop_numeric_ids.csv", {"columns": ["cut", "weld", "paint"]}, 360),
    ("shop_square.txt", {"rows": "jobs"}, 34),
    ("shop_square.txt", {"rows": "machines"}, 33),
    ("shop_total_column.csv", {"columns": ["cut", "weld", "paint"]}, 36),
    ("shop_total_row.csv", {"lines": "2-7"}, 36),
    ("tour_bare_third_column.csv", {"columns": [1, 2], "metric": "GREAT_CIRCLE"}, NORWAY),
    ("tour_degree_signs.csv", {"columns": [2, 3], "metric": "GREAT_CIRCLE"}, NORWAY),
    ("tour_edge_list.csv", {"columns": ["km"]}, 1952),
    ("tour_unlabelled_coordinate_pairs.csv", {"metric": "GREAT_CIRCLE"}, NORWAY),
    ("tour_minus_one.csv", {"missing": -1}, 22),
    ("tour_square_by_chance.csv", {"columns": ["Rechtswert", "Hochwert"], "metric": "EUCLIDEAN"}, SURVEYED),
    ("tour_unknown_headings.csv", {"columns": ["Широта", "Долгота"], "metric": "GREAT_CIRCLE"}, NORWAY),
    ("tour_zero_lower_half.csv", {"missing": 0}, 24),
]
REJECTED = {
    "shop_long_form.csv": "several rows",
    "shop_mixed_units.csv": "different units",
    "tour_bare_edge_list.csv": "neither a square",
    "tour_hash_in_name.csv": "comment",
    "tour_hemisphere_columns.csv": "hemispheres",
    "tour_no_coordinates.csv": "3 'Postcode', 4 'Parcels'",
    "tour_numeric_ids.csv": "names='Customer'",
    "tour_odd_first_row.csv": "line 1: 'N59.9'",
}


def read_table(name, **options):
    return (read_flowshop if name.startswith("shop") else read_tsp)(TABLES / name, **options)


@pytest.mark.parametrize("name", UNAMBIGUOUS)
def test_readers_accept_unambiguous_table(name):
    assert solve(read_table(name), seed=1).value == UNAMBIGUOUS[name]


@pytest.mark.parametrize(("name", "options", "value"), AMBIGUOUS)
def test_readers_offer_option_for_ambiguous_table(name, options, value):
    with pytest.raises(FormatError) as caught:
        read_table(name)
    assert options in caught.value.choices.values()
    assert "--" not in str(caught.value)
    assert solve(read_table(name, **options), seed=1).value == value


@pytest.mark.parametrize("name", REJECTED)
def test_readers_name_cause_of_rejection(name):
    with pytest.raises(FormatError, match=REJECTED[name]):
        read_table(name)


def test_readers_keep_names_from_file():
    assert read_table("tour_windows_1251.csv").names == ("Москва", "Казань", "Самара", "Пермь")
    assert read_table("tour_numeric_ids.csv", names="customer").names == tuple("531264")
    assert read_table("tour_hash_in_name.csv", names=1).names[:2] == ("# 1 Depot", "Oslo")
    assert read_table("shop_row_per_machine.csv").names == tuple("ABCDEF")
    for options in ({"names": "Work order"}, {"ids": True}, {"columns": [2, 3, 4]}):
        assert read_table("shop_numeric_ids.csv", **options).names == ("101", "104", "107", "112", "115", "120")


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Auftrag;Sägen;Bohren\n17;5;9\n4;8;3\n23;4;7", {"columns": ["Sägen", "Bohren"]}),
        ("Teil,Nummer,Sägen,Bohren\nA,4711,5,9\nB,815,8,3\nC,1234,4,7", {"columns": ["Sägen", "Bohren"]}),
        ("job,M1,M2,Termin\nA,5,9,20\nB,8,3,20\nC,4,7,9", {"columns": ["M1", "M2"]}),
        ("Teil,Sägen,Bohren,Frist\nA,5,9,480\nB,8,3,480\nC,4,7,960", {"columns": ["Sägen", "Bohren"]}),
        ("job,合計,cut,weld\nA,14,5,9\nB,11,8,3\nC,11,4,7", {"columns": ["cut", "weld"]}),
        ("job,cut,weld,Σ\nA,5,9,14\nB,8,3,11\nC,4,7,11", {"columns": ["cut", "weld"]}),
        ("job,cut,weld,Priorität\nA,5,9,2\nB,8,3,1\nC,4,7,2", {"columns": ["cut", "weld"]}),
        ("job,cut,Rang,weld\nA,5,3,9\nB,8,1,3\nC,4,2,7", {"columns": ["cut", "weld"]}),
        ("job,cut,weld,Ø\nA,5,9,7\nB,8,3,5.5\nC,4,7,5.5", {"columns": ["cut", "weld"]}),
        ("job,cut,weld\nA,5,9\nB,8,3\nC,4,7\nMittel,5.67,6.33", {"lines": "2-4"}),
        ("job,cut,weld\nA,5,9\nB,8,3\nC,4,7\n平均,6,6\n合計,17,19", {"lines": "2-4"}),
        ("job,cut,weld\nИтого,17,19\nA,5,9\nB,8,3\nC,4,7", {"lines": "3-"}),
        ("Станок,A,B,C\nПила,5,8,4\nПресс,9,3,7", {"rows": "machines"}),
        ("job,M2,M1\nA,9,5\nB,3,8\nC,7,4", {"columns": ["M1", "M2"]}),
        ("weld,cut,job\n9,5,A\n3,8,B\n7,4,C", {"columns": ["cut", "weld"]}),
        ("Auftrag,1,2\nA,5,9\nB,8,3\nC,4,7", {"lines": "2-"}),
        ("job,1st coat,2nd coat\nA,5,9\nB,8,3\nC,4,7", {"lines": "2-"}),
    ],
)
def test_read_flowshop_offers_option_for_unfamiliar_headings(write_input_file, capture_format_error, text, options):
    assert options in capture_format_error(read_flowshop, text).choices.values()
    assert read_flowshop(write_input_file(text), **options).times.tolist() == [[5, 9], [8, 3], [4, 7]]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Ort,Ost,Nord\nA,3,1\nB,3,5\nC,6,1", {"columns": ["Ost", "Nord"], "metric": "EUCLIDEAN"}),
        ("name,x,y\nA,3,1\nB,3,5\nC,6,1\nYhteensä,12,7", {"lines": "2-4"}),
        ("name,x,y\nA,3,1\nB,3,5\nC,6,1\nKeskiarvo,4,2.3", {"lines": "2-4"}),
        (",A,B,C,Σ\nA,0,4,3,7\nB,4,0,5,9\nC,3,5,0,8", {"columns": ["A", "B", "C"]}),
        (",A,B,C\nA,0,4,3\nB,4,0,5\nC,3,5,0\nΣ,7,9,8", {"lines": "2-4"}),
        (",A,B,C,load\nA,0,4,3,1\nB,4,0,5,1\nC,3,5,0,2", {"columns": ["A", "B", "C"]}),
        (",A,B,C\nA,0,0,0\nB,4,0,0\nC,3,5,0", {"missing": 0}),
    ],
)
def test_read_tsp_offers_option_for_unfamiliar_headings(write_input_file, capture_format_error, text, options):
    assert options in capture_format_error(read_tsp, text).choices.values()
    assert read_tsp(write_input_file(text), **options).matrix.tolist() == [[0, 4, 3], [4, 0, 5], [3, 5, 0]]


@pytest.mark.parametrize(
    ("reader", "text", "cause"),
    [
        (read_flowshop, "1,1,5\n1,2,9\n2,1,8\n2,2,3\n3,1,4\n3,2,7", "several rows"),
        (read_flowshop, "Teil,Platz,Zeit\nA,Säge,5\nA,Presse,9\nB,Säge,8\nB,Presse,3", "several rows"),
        (read_flowshop, "Teil,Sägen [Min.],Bohren [Std.]\nA,5,9\nB,8,3", "units"),
        (read_flowshop, "job,cut_min,weld_h\nA,5,9\nB,8,3", "units"),
        (read_flowshop, "job,cut,weld\n,min,h\nA,5,9\nB,8,3", "units"),
        (read_flowshop, "job,cut,weld\nA,5,1:30\nB,8,0:45", "'1:30'"),
        (read_flowshop, "job,cut,weld\nA,5,9\nB,8,3\nearly,13,12\nC,4,7", "subtotals"),
        (read_flowshop, "job,cut,weld\nA,5,#REF!\nB,8,#REF!", "'#REF!'"),
        (read_flowshop, "job,cut,weld\nA,tbd,unknown\nB,8,3\nC,4,7", "'tbd'"),
        (read_flowshop, "id,job,machine,time\n1,A,1,5\n2,A,2,9\n3,B,1,8\n4,B,2,3", "several rows"),
        (read_flowshop, "Anlage,A,B\nPresse 1,5,9\nPresse 2,8,3", "a job or a machine"),
        (read_tsp, "A,B,463,420\nA,C,1200,900\nB,C,1400,1000", "neither a square"),
        (read_flowshop, "A,tbd,tbd\nB,8,3\nC,4,7", "'tbd'"),
        (read_tsp, "name,lat,С/Ю,lon,В/З\nA,51.5,С,0.1,З\nB,33.9,Ю,151.2,В\nC,35.7,С,139.7,В", "hemispheres"),
        (read_tsp, "name,lat (N),lon (W)\nA,40.7,74.0\nB,41.9,87.6", "hemispheres"),
        (read_tsp, "name,x (km),y (m)\nA,1,2000\nB,3,4000", "units"),
        (read_tsp, "A,59.91,10.75\nB,60.39,5.32\nC,63.43,10.4", "degrees"),
        (read_tsp, "name,x (°),y (°)\nA,10,59\nB,5,60\nC,10,63", "degrees"),
        (read_tsp, "from_lat,from_lon,to_lat,to_lon\n1,2,3,4\n5,6,7,8", "one pair"),
    ],
)
def test_readers_reject_unsupported_layouts(capture_format_error, reader, text, cause):
    assert cause in capture_format_error(reader, text).cause


@pytest.mark.parametrize("rows", ["0,0 1,0 0,1 1,1", "0,0 1,1 2,2 3,3", "1,0 -1,0 0,1 0,-1 0,0"])
def test_read_tsp_does_not_mistake_grid_for_totals(write_input_file, rows):
    assert read_tsp(write_input_file("x,y\n" + rows.replace(" ", "\n"))).n == len(rows.split())


def test_columns_option_orders_machines_but_not_degrees(write_input_file):
    assert read_flowshop(write_input_file("job,cut,weld\nA,5,9\nB,8,3"), columns=["WELD", 2]).times.tolist() == [
        [9, 5],
        [3, 8],
    ]
    assert read_tsp(write_input_file("lon,lat\n10,59\n5,60"), columns=["lon", "lat"]).points.tolist() == [
        [59, 10],
        [60, 5],
    ]


def test_readers_ask_about_each_ambiguity_in_turn(write_input_file, capture_format_error):
    shop = "Auftrag,1,2,3\nA,5,9,14\nB,8,3,11\nC,4,7,11\nΣ,17,19,36"
    assert {"lines": "2-"} in capture_format_error(read_flowshop, shop).choices.values()
    assert {"columns": ["1", "2"]} in capture_format_error(read_flowshop, shop, lines="2-").choices.values()
    assert {"lines": "2-4"} in capture_format_error(
        read_flowshop, shop, lines="2-", columns=["1", "2"]
    ).choices.values()
    assert read_flowshop(write_input_file(shop), lines="2-4", columns=["1", "2"]).times.tolist() == [
        [5, 9],
        [8, 3],
        [4, 7],
    ]
    half = ",A,B,C\nA,0,-1,9\nB,0,0,4\nC,0,0,0"
    assert "write inf" in capture_format_error(read_tsp, half, missing=0).cause
    assert "only zeros" in capture_format_error(read_tsp, half, missing=-1).cause


def test_read_tsp_keeps_zero_distances_in_mirrored_matrix(write_input_file):
    problem = read_tsp(write_input_file(",A,B,C\nA,0,0,9\nB,0,0,4\nC,0,0,0"), missing=0)
    assert problem.matrix.tolist() == [[0, 0, 9], [0, 0, 4], [9, 4, 0]]


def test_readers_reject_invalid_options(write_input_file, capture_format_error):
    assert (
        "no column 'z'. The columns are 1 'x', 2 'y'"
        in capture_format_error(read_tsp, "x,y\n1,2", columns=["x", "z"]).cause
    )
    assert "twice" in capture_format_error(read_tsp, "x,y\n1,2", columns=["x", 1]).cause
    assert "no rows" in capture_format_error(read_tsp, "x,y\n1,2", lines="7-9").cause
    with pytest.raises(ValueError, match="lines must be a range"):
        read_tsp(write_input_file("x,y\n1,2"), lines="2:9")
    with pytest.raises(TypeError, match="colums"):
        read_tsp(write_input_file("x,y\n1,2"), colums=[1, 2])
