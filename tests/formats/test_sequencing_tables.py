"""From a planner's table to a schedule, and back."""

import json
from datetime import datetime, time

import numpy as np
import openpyxl
import pandas as pd
import pytest

from coinac import FormatError, NoSolution, bundled, plot, read_sequencing, solve, write_csv
from coinac.cli import main

CLEAN = "name,duration,earliest,latest,due,weight,after\n"
CLEAN += "cut,30,08:00,,08:20,2,\nweld,45,08:10,10:00,,,cut\npaint,90,,,11:00,1,cut; weld\n"
EQUIVALENT = {
    "semicolons": CLEAN.replace("; ", " + ").replace(",", ";"),
    "tabs and capitals": CLEAN.replace(",", "\t").upper().replace("CUT\n", "Cut\n"),
    "a title and gaps": "Plan for week 2\n\n" + CLEAN.replace("\n", "\n,,,,,,\n"),
    "other words": CLEAN.replace(
        "name,duration,earliest,latest,due,weight,after",
        "Job,Processing time (min),Release date,Latest start,Due date,Weight,Predecessors",
    ),
    "lengths": CLEAN.replace(",30,", ",0:30,").replace(",45,", ",45 min,").replace(",90,", ",1 h 30 min,"),
    "twelve hours": CLEAN.replace("08:00", "8 am").replace("11:00", "11:00 AM").replace(",,,", ",-,n/a,"),
    "remarks": CLEAN.replace("\n", ",fragile\n").replace("after,fragile", "after,colour"),
}


def solve_timetable(problem):
    return problem.timetable(solve(problem, seed=1).best)


@pytest.mark.parametrize("text", [CLEAN, *EQUIVALENT.values()], ids=["clean", *EQUIVALENT])
def test_read_sequencing_accepts_equivalent_spellings(write_input_file, text):
    problem = read_sequencing(write_input_file(text))
    expected = [("08:00", "08:30", 10), ("08:30", "09:15", 0), ("09:15", "10:45", 0)]
    assert solve_timetable(problem)[["start", "finish", "late"]].tolist() == expected
    assert solve(problem).value == 20


@pytest.mark.parametrize("day", ["2027-01-25 ", "2027-01-25T", "25.01.2027 ", "25/01/2027 ", "1/25/27 "])
def test_timetable_returns_dates_for_dated_input(write_input_file, day):
    table = solve_timetable(
        read_sequencing(
            write_input_file(f"job,duration (h),earliest\na,1.5,{day}23:00\nb,1,{day}23:30\n"), objective="makespan"
        )
    )
    assert table["finish"].tolist() == [datetime(2027, 1, 26, 0, 30), datetime(2027, 1, 26, 1, 30)]


def test_read_sequencing_accepts_typed_times(tmp_path):
    day = pd.Timestamp("2027-01-04 08:00")
    frame = pd.DataFrame({"name": ["a", "b"], "duration": pd.to_timedelta([30, 20], "min"), "earliest": [day, pd.NaT]})
    table = solve_timetable(read_sequencing(frame, objective="flow_time", start=day, horizon="2027-01-04 09:00"))
    assert table["start"].tolist() == [day, day + pd.Timedelta("20min")]
    book = openpyxl.Workbook()
    for row in [("name", "family", "duration", "earliest"), ("=a", 1, 30, time(8, 30)), ("b", 2, 20, time(9))]:
        book.active.append(row)
    book.active["A2"].data_type = "s"
    for row in [(None, 1, 2), (1, None, 5), (2, 60, None)]:
        (book["Changes"] if "Changes" in book else book.create_sheet("Changes")).append(row)
    book.save(tmp_path / "jobs.xlsx")
    problem = read_sequencing(tmp_path / "jobs.xlsx", sheet="Sheet", setups_sheet="changes")
    write_csv(tmp_path / "plan.xlsx", problem, solve(problem))
    sheet = openpyxl.load_workbook(tmp_path / "plan.xlsx").active
    assert list(sheet.values)[1:] == [(1, "=a", time(8, 30), time(9), 0, 0), (1, "b", time(9, 5), time(9, 25), 0, 0)]
    assert sheet["B2"].data_type == "s"


@pytest.mark.parametrize(
    ("setups", "value"),
    [
        ("from,red,blue\nred,1,10\nblue,20,2\n", 11),
        ("Changeovers\n\n;BLUE;green;Red\nred;10;99;1\ngreen;99;;99\nblue;2;99;20\n", 11),
        (",red,blue,end\nred,1,10,0\nblue,20,2,300\nstart,0,4000,\n", 311),
        ("hours (h),red,blue\nred,1,10\nblue,20,2\n", 660),
        (",a,b,c\na,,3,4\nb,5,-,6\nc,7,8,x\n", 9),
        ("0,3,4\n5,0,6\n7,8,0\n", 9),
    ],
)
def test_read_sequencing_matches_setups_by_family_or_job(write_input_file, setups, value):
    jobs = write_input_file("name,family,duration (min)\na,red,10\nb,red,10\nc,blue,10\n")
    assert read_sequencing(jobs, write_input_file(setups, "setups.csv"))([0, 1, 2]) == value


def test_read_sequencing_combines_numbered_families_depot_and_start(write_input_file):
    jobs = write_input_file("id,duration,family\n1,10,2\n2,20,2\n3,5,1\ndepot,,\n")
    setups = write_input_file(",1,2,3,end\n1,0,50,60,1\n2,70,0,80,1\n3,90,95,0,1\nstart,2,2,2,\n", "setups.csv")
    problem = read_sequencing(jobs, setups, start="08:00")
    assert solve(problem).value == 53
    assert solve_timetable(problem)["start"][0] == "08:02"


def test_read_sequencing_derives_travel_from_coordinates(write_input_file):
    text = "name,x (km),y (km),duration,earliest,latest\nA,0,10,15,,\nDepot,0,0,,07:00,08:10\nB,0,-10,15,07:30,\n"
    problem = read_sequencing(write_input_file(text), speed=30, lines=2)
    assert solve_timetable(problem)[["line", "start"]].tolist() == [(0, "07:20"), (1, "07:30")]
    assert [line.get_label() for line in plot.tour(problem, [0, 2, 1]).get_legend().legend_handles] == [
        "line 1",
        "line 2",
        "depot",
    ]
    with pytest.raises(NoSolution, match=r"A .to start by 07:55. and B .* cannot both be on time"):
        solve(read_sequencing(write_input_file(text), speed=30))


@pytest.mark.parametrize(
    ("text", "cause", "options"),
    [
        ("name,duration,deadline\na,5,9\nb,6,9\n", "what 'deadline' should mean", {"columns": ["due=deadline"]}),
        ("name,duration,Bis\na,50,09:00\nb,60,10:00\n", "what 'Bis' should mean", {"columns": ["unused=Bis"]}),
        ("name,duration,before\na,5,b\nb,6,\n", "what 'before' should mean", {"columns": ["unused=before"]}),
        ("name,Dauer\na,5\nb,6\n", "holds the durations", {"columns": ["duration=Dauer"]}),
        ("name,duration,earliest\na,2,08:00\nb,1.5,09:00\n", "unit", {"unit": "hours"}),
        ("name,duration,due\na,20,08:00\nb,15,09:00\n", "when the work begins", {"start": "08:00"}),
        ("name,duration (min),earliest\na,20,04/01/2027 08:00\n", "day or the month", {"dates": "mdy"}),
        ("name,duration (min),lat,lon\na,20,50.1,8\nb,15,50,8.2\n", "need a speed", {"speed": 40}),
        ("name,duration,earliest,latest\na,30,14:00,\nb,20,,10:00\n", "when the work begins", {"start": "08:00"}),
        ("name,duration,due (h)\na,45,2\nb,90,3\n", "unit", {"unit": "minutes"}),
        ("name,duration,requires\na,5,b;c\nb,6,\nc,6,\n", "what 'requires'", {"columns": ["unused=requires"]}),
        ("name,duration,Termin\na,5,4 Jan 2027\n", "what 'Termin'", {"columns": ["unused=Termin"]}),
        ("name,duration,latest (finish)\na,5,9\n", "what 'latest", {"columns": ["due=latest (finish)"]}),
        ("name,duration\na,5\nb,6\nTotal,11\n", "totals", {"rows": "2-3"}),
    ],
)
def test_read_sequencing_suggests_option_for_ambiguous_table(write_input_file, text, cause, options):
    with pytest.raises(FormatError, match=cause) as caught:
        read_sequencing(write_input_file(text))
    assert options in caught.value.choices.values()
    assert solve(read_sequencing(write_input_file(text), **options)).value >= 0


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("10:00", "ten", "line 3: 'ten' in column 'latest' is not a number, a time"),
        ("10:00", "#REF!", "line 3: '#REF!'"),
        ("10:00", "0930", "'0930' in column 'latest' is not a time of day"),
        ("duration", "duration (weeks)", "must be in seconds"),
        ("10:00", "600", "line 3: '600' in column 'latest' is not a time of day"),
        (",45,", ",,", "line 3: the empty cell in column 'duration'"),
        ("cut; weld", "cut; wled", "line 4: .* names 'wled', which is no job"),
        ("10:00", "08:05", "weld has an empty window: its earliest start is 08:10, and its latest is 08:05"),
        ("08:20,2,", "08:20,2,paint", "cycle: .*paint"),
    ],
)
def test_read_sequencing_reports_invalid_cells(write_input_file, old, new, message):
    with pytest.raises(ValueError, match=message):
        read_sequencing(write_input_file(CLEAN.replace(old, new)))


@pytest.mark.parametrize(
    ("text", "value", "names"),
    [
        ("3\n9 5 7\n5 9 1\n7 2 9\n0 99\n9 20\n0 8\n# the end\n", 14, ["2", "1"]),
        (
            "TYPE: SOP\nDIMENSION: 4\nEDGE_WEIGHT_SECTION\n4\n0 1 5 99\n-1 0 -1 3\n-1 4 0 1\n-1 -1 -1 0\nEOF",
            12,
            ["3", "2"],
        ),
        (
            "Problem Size: 2\nProcess Times:\n4\n3\nWeights:\n1\n2\nDuedates:\n5\n4\nSetup Times:\n"
            "-1 0 1\n-1 1 2\n0 1 3\n1 0 1\nEnd Problem Specification\n",
            7,
            ["1", "0"],
        ),
    ],
)
def test_read_sequencing_accepts_public_formats(write_input_file, text, value, names):
    problem = read_sequencing(write_input_file(text))
    assert solve(problem).value == value
    assert solve_timetable(problem)["name"].tolist() == names
    with pytest.raises(FormatError):
        read_sequencing(write_input_file(text[: len(text) * 3 // 5]))


@pytest.mark.parametrize(
    "instance", ["tsptw/rc_207.2.txt", "tsptw/n60w100.001.txt", "sop/ft53.3.sop", "wtsds/wt_sds_38.instance"]
)
def test_public_instances_reach_published_values(data_directory, instance):
    index = pd.read_csv((data_directory / instance).with_name("index.csv"), index_col="name")
    best = index["best_known"][instance.partition("/")[2]]
    result = solve(read_sequencing(data_directory / instance), seed=1, target=best + 0.006, max_generations=500)
    assert result.value == pytest.approx(best, abs=0.006)


def test_sequence_command_prints_writes_and_plots_same_timetable(tmp_path, capsys):
    command = ["sequence", "bundled:bakery", "--setups", "bundled:bakery-setups", "--lines", "2", "--seed", "1"]
    assert main([*command, "--out", str(tmp_path / "plan.csv"), "--plot", str(tmp_path / "plan.png")]) == 0
    printed = capsys.readouterr().out
    written = pd.read_csv(tmp_path / "plan.csv")
    assert "12 jobs on 2 lines" in printed
    assert all(f"{row.start}   {row.finish}" in printed for row in written.itertuples())
    assert (tmp_path / "plan.png").read_bytes().startswith(b"\x89PNG")
    assert main([*command, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["timetable"] == written.to_dict("records")
    assert main([*command, "--objective", "setup,tardiness+0.5*makespan", "--max-generations", "20"]) == 0
    assert "set-up time and 0.5 × makespan + tardiness" in capsys.readouterr().out


def test_gantt_matches_timetable():
    problem = read_sequencing(bundled("bakery"), bundled("bakery-setups"), lines=2)
    solution = solve(problem, seed=1, max_generations=3).best
    ax = plot.gantt(problem, solution)
    assert [label.get_text() for label in ax.get_yticklabels()] == problem.timetable(solution)["name"].tolist()
    [bars] = [collection for collection in ax.collections if collection.get_label() == "job"]
    starts = np.array([path.vertices[0, 0] for path in bars.get_paths()])
    assert problem.time_format.format_times(starts) == problem.timetable(solution)["start"].tolist()
    assert "06:00" in [label.get_text() for label in ax.get_xticklabels()]
