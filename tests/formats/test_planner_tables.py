"""Tables as planners make them, through the command: each gives the right result, or an error that names the cause."""

import json
import re
import shlex
from pathlib import Path

import openpyxl
import pytest

from coinac.cli import main

TABLES = Path(__file__).with_name("tables")
MONDAY = '--start "2027-01-11 06:00"'
TOTALS = {
    "one_due_time.csv --start 08:00": {"tardiness": 0, "setup": 48},
    f"no_job_late.csv --setups families.csv {MONDAY}": {"tardiness": 0, "setup": 10},
    "no_due_times.csv --lines 3": {"makespan": 120},
    f"due_date_only.csv {MONDAY}": {"tardiness": 0},
    "latest_date_only.csv": {"makespan": 8},
    "setup_unit_in_sheet_name.xlsx --objective makespan": {"makespan": 9.1667},
    "family_jobs.csv --setups setup_unit_in_title.csv": {"tardiness": 20},
    "month_names.csv": {"tardiness": 0.25},
    "night_shift.csv --start 22:00": {"tardiness": 0},
    "window_headings.csv --objective makespan": {"makespan": 80},
    "machine_column.csv --start 08:00": {"tardiness": 60, "makespan": 120},
    "machine_column.csv --start 08:00 --lines 2": {"tardiness": 60},
    "operation_rows.csv --objective makespan": {"makespan": 130},
    "operation_rows_with_due.csv": {"tardiness": 0},
    "status_column.csv --start 08:00": {"makespan": 50},
    "duration_per_unit.csv --start 08:00": {"makespan": 300},
    "setup_column.csv --start 08:00": {"tardiness": 45},
    "depot_in_id.csv": {"setup": 51.3045},
    "depot_by_id.csv --depot 0": {"setup": 51.3045},
    "depot_stops.csv --setups bare_travel_matrix.csv": {"setup": 19},
    "solomon.txt": {"setup": 78.4466},
    "family_jobs.csv --setups setup_pairs.csv": {"tardiness": 20},
    f"no_job_late.csv --setups setup_to_from_corner.csv {MONDAY}": {"setup": 10},
    "plain_jobs.csv --setups setup_diagonal_mark.csv": {"setup": 12},
    "merged_due_time.xlsx": {"tardiness": 15},
}
VALUES = {
    "tour_pairs.csv": 19,
    "tour_coordinates_in_one_cell.csv": 255.3299,
    "tour_german_headings.csv": 255.3299,
    "tour_constant_name_column.csv": 255.3299,
    "shop_repeated_product.csv": 245,
    "shop_jobs_across.csv": 23,
}
# The command, the offered options in the order of the questions, and the value that they give.
QUESTIONS = [
    ("guessed_start.csv --speed 30", ["--start 08:00"], 51.0324),
    ("hours_beside_dates.csv", ["--unit hours"], 6),
    ("clock_hours_as_numbers.csv", ["--times clock"], 0),
    ("serial_dates.csv", ["--times serial"], 0.25),
    ("filtered_rows.xlsx --start 08:00", ["--hidden skip"], 0),
    ("slot_column.csv --speed 30 --start 08:00", ["--columns unused=Slot"], 37.9365),
    ("weight_in_kilograms.csv", ['--columns "unused=weight (kg)"'], 25),
    ("priority_numbers.csv --start 08:00", ["--columns rank=Priority"], 60),
    ("depot_named_warehouse.csv --speed 30 --start 08:00", ["--depot Warehouse"], 111.1951),
    ("depot_by_id.csv", ["--depot Base"], 51.3045),
    ("machine_column.csv --start 08:00 --lines 3", ["--lines 2"], 60),
    (
        "solomon_headings.csv",
        ["--depot 0", "--columns latest=DUE_DATE", "--columns latest=DUE_DATE,unused=DEMAND"],
        78.4466,
    ),
    ("tour_footnote.csv", ["--lines 2-6"], 19),
    ("tour_two_coordinate_pairs.csv", ["--columns lat,lon"], 255.3299),
    ("shop_quantity_column.csv", ['--columns "Mix (min),Fill (min),Pack (min)"'], 570),
    ("shop_setup_columns.csv", ['--columns "Mix run,Fill run"'], 550),
    ("shop_machine_count_row.csv", ["--lines 3-"], 520),
    ("shop_due_date_section.txt", ["--lines 1-4"], 13),
]
CAUSES = {
    "failed_geocode.csv --speed 30": "line 4: 'B' is at latitude 0 and longitude 0",
    "window_before_depot_opens.csv": "the depot opens at 07:00",
    "formulas_without_values.xlsx": "cell C3 has no saved value",
    "jobs_in_columns.csv": "the jobs seem to be in columns",
    "no_headings.txt": "has no headings",
    "shop_due_date_section.txt": "the section 'Reldue'",
    "priority_numbers.csv --start 08:00": "if 1 (or A) is the highest",
}


@pytest.fixture
def run_command(capsys, monkeypatch):
    """A function that runs the command for a table, and returns the exit status and the output."""
    monkeypatch.chdir(TABLES)

    def run(arguments):
        command = {"tour": "tsp", "shop": "flowshop"}.get(arguments[:4], "sequence")
        status = main([command, *shlex.split(arguments), "--seed", "1"])
        output = capsys.readouterr()
        return status, output.err if status else output.out

    return run


@pytest.fixture
def solve_to_json(run_command):
    def solve(arguments):
        status, output = run_command(f"{arguments} --json")
        assert status == 0, output
        return json.loads(output)

    return solve


def extract_offered_options(message):
    """Return each offer of an error message, as a user would copy it."""
    return re.findall(r'(?:\. Give |, or )((?:--[\w-]+(?:[ =](?:"[^"]*"|(?!if |to |for )[^\s"]+))? )+)', message)


@pytest.mark.parametrize("arguments", TOTALS)
def test_sequence_command_gives_expected_totals(solve_to_json, arguments):
    totals = solve_to_json(arguments)["totals"]
    assert {name: totals[name] for name in TOTALS[arguments]} == pytest.approx(TOTALS[arguments], abs=1e-4)


@pytest.mark.parametrize("arguments", VALUES)
def test_command_gives_expected_value(solve_to_json, arguments):
    assert solve_to_json(arguments)["value"] == pytest.approx(VALUES[arguments], abs=1e-4)


@pytest.mark.parametrize(("arguments", "options", "value"), QUESTIONS)
def test_command_offers_option_that_gives_expected_value(run_command, solve_to_json, arguments, options, value):
    for option in options:
        status, message = run_command(arguments)
        assert status == 2
        assert f"{option} " in extract_offered_options(message)
        arguments += f" {option}"
    assert solve_to_json(arguments)["value"] == pytest.approx(value, abs=1e-4)


@pytest.mark.parametrize("arguments", CAUSES)
def test_command_names_cause_of_rejection(run_command, arguments):
    status, message = run_command(arguments)
    assert status == 2
    assert CAUSES[arguments] in message


@pytest.mark.parametrize(
    "arguments",
    sorted({*(path.name for path in TABLES.iterdir()), *(question[0] for question in QUESTIONS)}),
)
def test_command_succeeds_with_every_offered_option(run_command, arguments):
    def follow_offers(arguments, depth):
        status, output = run_command(f"{arguments} --max-generations 3")
        offers = extract_offered_options(output) if status else []
        assert status == 0 or offers or (depth == 0 and ". Give " not in output), (arguments, output)
        assert depth < 6, arguments
        for offer in offers:
            follow_offers(f"{arguments} {offer}", depth + 1)

    follow_offers(arguments, 0)


@pytest.mark.parametrize(
    ("arguments", "starts"),
    [
        ("window_in_one_cell.csv", {"sink": 480, "boiler": 600, "door": 780}),
        ("utc_offsets.csv", {"friday": "2027-03-26 09:00:00+01:00", "monday": "2027-03-29 09:00:00+02:00"}),
        ("priority_words.csv", {"b": 0, "a": 30}),
        ("status_column.csv --start 08:00", {"A": "08:00"}),
        ("priority_numbers.csv --start 08:00 --columns rank=Priority", {"Top one": "08:00", "Low one": "09:00"}),
    ],
)
def test_sequence_command_gives_expected_starts(solve_to_json, arguments, starts):
    assert {row["name"]: row["start"] for row in solve_to_json(arguments)["timetable"]} == starts


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        ("one_due_time.csv --start 08:00", "tardiness 0, travel and set-up time 48, makespan 78, total flow time"),
        ("one_due_time.csv --start 08:00", "tardiness, then set-up time"),
        ("utc_offsets.csv", "monday  2027-03-29 09:00+02:00"),
        ("status_column.csv --start 08:00", "left out: B (Cancelled), C (Done)"),
        ("tour_constant_name_column.csv", "3 Alby Road > "),
        ("shop_jobs_across.csv", "5 jobs on 2 machines"),
    ],
)
def test_command_prints_expected_text(run_command, arguments, text):
    assert text in run_command(arguments)[1]


def test_sequence_command_keeps_unix_times_to_the_second(run_command, solve_to_json):
    first = solve_to_json("unix_timestamps.csv")["timetable"][0]
    assert (first["start"], first["wait"]) in [(1_800_000_014, 0), (1_800_000_016, 0)]
    assert str(first["start"]) in run_command("unix_timestamps.csv")[1]


@pytest.mark.parametrize(
    ("name", "texts"), [("id_and_customer.csv", ["WO-1", "North Foods"]), ("utc_offsets.csv", ["+02:00"])]
)
def test_sequence_command_keeps_labels_and_zones_in_every_output(run_command, tmp_path, name, texts):
    outputs = [run_command(f"{name} --out {tmp_path}/a.csv --plot {tmp_path}/a.svg")[1]]
    outputs.append(run_command(f"{name} --out {tmp_path}/a.xlsx --json")[1])
    outputs += [(tmp_path / file).read_text("utf-8") for file in ("a.csv", "a.svg")]
    outputs.append(str(list(openpyxl.load_workbook(tmp_path / "a.xlsx").active.values)))
    assert [(text, output) for output in outputs for text in texts if text not in output] == []
