"""Other headings, spellings and layouts of the columns that hold times and constraints."""

import math

import pytest

from coinac import FormatError, read_flowshop, read_sequencing, read_tsp, solve

FAMILY_JOBS = "job,duration (min),colour,due\na,30,red,30\nb,20,blue,60\nc,10,red,200\n"


def get_starts(problem):
    timetable = problem.timetable(solve(problem, seed=1).best)
    return dict(zip(timetable["name"], map(str, timetable["start"]), strict=True))


@pytest.mark.parametrize(
    ("late", "early", "options"),
    [
        ("13:00-15:00", "09:00-11:00", {}),
        ("1pm-3pm", "9am-11am", {}),
        ("1-3pm", "9-11am", {}),
        ("13:00 – 15:00", "9:00 to 11", {}),
        ("13-15", "9-11", {"times": "clock"}),
        ("1300-1500", "0900-1100", {"times": "clock"}),
    ],
)
def test_read_sequencing_splits_window_cell(write_input_file, capture_format_error, late, early, options):
    text = f"name,duration,Time window\na,30,{late}\nb,45,{early}\n"
    if options:
        assert options in capture_format_error(read_sequencing, text).choices.values()
    assert get_starts(read_sequencing(write_input_file(text), **options)) == {"b": "09:00", "a": "13:00"}


@pytest.mark.parametrize(("earliest", "form"), [("8.30", "clock"), ("830", "clock"), ("8.5", "hours")])
def test_read_sequencing_asks_about_numeric_times_of_day(write_input_file, capture_format_error, earliest, form):
    text = f"name,duration (min),earliest,due\na,30,{earliest},{'1100' if earliest == '830' else '11'}\n"
    assert next(iter(capture_format_error(read_sequencing, text).choices.values())) == {"times": form}
    assert get_starts(read_sequencing(write_input_file(text), times=form)) == {"a": "08:30"}


@pytest.mark.parametrize(
    "due", ["2027-01-25", "25.01.2027", "25 Jan 2027", '"Monday, January 25, 2027"', "25-Jan-27", "20270125"]
)
def test_read_sequencing_reads_due_date_as_end_of_day(write_input_file, due):
    problem = read_sequencing(write_input_file(f"job,hours,due\na,20,{due}\n"), start="2027-01-25 06:00")
    assert solve(problem).value == 2


@pytest.mark.parametrize(
    ("rows", "options", "starts"),
    [
        ("a,60,23:00,01:00\nb,60,01:30,02:00", {"start": "22:00"}, {"a": "23:00", "b": "25:30"}),
        ("a,60,21:00,23:00\nb,60,,", {"start": "22:00", "horizon": "00:00"}, None),
        ("a,60,06:00,16:00", {"start": "14:00"}, {"a": "14:00"}),
        ("a,60,06:00,", {"start": "14:00", "overnight": True}, {"a": "30:00"}),
    ],
)
def test_read_sequencing_moves_night_times_to_next_day(write_input_file, rows, options, starts):
    found = get_starts(read_sequencing(write_input_file(f"name,duration,earliest,latest\n{rows}"), **options))
    assert found == starts if starts else sorted(found.values()) == ["22:00", "23:00"]


@pytest.mark.parametrize(
    ("setups", "options"),
    [
        (",red,blue\nred,0,30\nblue,90,0", {}),
        (",red,blue\nred,0,0.5\nblue,1.5,0\n\nAll times in hours", {}),
        (",red,blue\nred,-1,0:30\nblue,1.5 h,x", {}),
        ("Next \\ Previous,red,blue\nred,0,90\nblue,30,0", {}),
        ("From → To ↓,red,blue\nred,0,90\nblue,30,0", {}),
        ("To,From,Time (h)\nblue,red,0.5\nred,blue,1.5", {}),
        (",red,blue\nred,0,0.5\nblue,1.5,0", {"setups_unit": "hours"}),
        ("Rows are the next job\n,red,blue\nred,0,90\nblue,30,0", {"setups_rows": "to"}),
        ("to,red,blue\nred,0,90\nblue,30,0", {"setups_rows": "to"}),
    ],
)
def test_read_sequencing_accepts_setup_layouts(write_input_file, capture_format_error, setups, options):
    path = write_input_file(setups, "changes.csv")
    if options:
        with pytest.raises(FormatError) as caught:
            read_sequencing(write_input_file(FAMILY_JOBS), path)
        assert options in caught.value.choices.values()
    problem = read_sequencing(write_input_file(FAMILY_JOBS), path, **options)
    assert problem.jobs.setups[:3, :3].tolist() == [[0, 30, 0], [90, 0, 90], [0, 30, 0]]


def test_read_sequencing_adds_family_setups_to_travel(write_input_file):
    jobs = write_input_file("name,x,y,duration,family\na,0,0,5,red\nb,3,4,5,blue\n")
    assert solve(read_sequencing(jobs, write_input_file(",red,blue\nred,0,30\nblue,90,0", "changes.csv"))).value == 35


def test_read_sequencing_converts_distance_table_with_speed(write_input_file):
    jobs = write_input_file("name,duration (min)\nYard,\na,15\n")
    distances = write_input_file("km,Yard,a\nYard,0,10\na,10,0", "roads.csv")
    with pytest.raises(FormatError, match="need a speed"):
        read_sequencing(jobs, distances, depot="yard")
    assert solve(read_sequencing(jobs, distances, depot="yard", speed=30)).value == 40


def test_read_sequencing_orders_operations_by_number_and_counts_due_time_once(write_input_file):
    text = "Work order,Op,Resource,Minutes,Due\nA,20,Booth,60,80\nA,10,Saw,30,80\n"
    problem = read_sequencing(write_input_file(text))
    assert (get_starts(problem), solve(problem).value) == ({"A 10": "0", "A 20": "30"}, 10)


def test_read_sequencing_keeps_many_jobs_on_their_machines(write_input_file):
    rows = "".join(f"J{job},{5 + job * 7 % 23},{job * 37 % 300},M{job * job % 7}\n" for job in range(80))
    problem = read_sequencing(write_input_file(f"job,duration,due,machine\n{rows}"))
    timetable = problem.timetable(solve(problem, seed=1, max_generations=3).best)
    assert len(set(timetable[["line", "machine"]].tolist())) == problem.lines == 4


def test_read_sequencing_joins_date_and_time_columns(write_input_file):
    text = "job,duration (min),due date,due time\na,90,2027-01-11,07:00\nb,60,2027-01-11,\n"
    assert read_sequencing(write_input_file(text), start="2027-01-11 06:00").jobs.table["due"][:2].tolist() == [
        60,
        1080,
    ]


def test_read_sequencing_applies_column_of_units(write_input_file):
    problem = read_sequencing(write_input_file("job,duration,unit\na,2,hours\nb,30,min\n"))
    assert (solve(problem).value, problem.time_format.unit) == (2.5, "hours")


@pytest.mark.parametrize("options", [{}, {"metric": "GREAT_CIRCLE"}])
def test_read_tsp_asks_whether_x_or_y_is_latitude(write_input_file, capture_format_error, options):
    text = "x,y\n5.121,52.101\n5.121,52.201"
    answer = next(iter(capture_format_error(read_tsp, text, **options).choices.values()))
    assert read_tsp(write_input_file(text), **answer).matrix[0, 1] == pytest.approx(11.12, abs=0.01)


def test_read_sequencing_handles_placeholder_dates(write_input_file, capture_format_error):
    text = "job,hours,due\na,4,2027-01-11\nb,4,9999-12-31\n"
    problem = read_sequencing(write_input_file(text), start="2027-01-11 06:00")
    assert problem.jobs.table["due"][:2].tolist() == [18, math.inf]
    assert capture_format_error(read_sequencing, text.replace("9999-12-31", "0001-01-01")).line == 3


def test_read_flowshop_prefers_distinct_ids_to_repeated_products(write_input_file):
    text = "Mix,Fill,Product,Batch\n60,30,Ketchup,B1\n60,40,Ketchup,B2\n70,20,Mayo,B3\n45,35,Mayo,B4"
    assert read_flowshop(write_input_file(text)).names == ("B1", "B2", "B3", "B4")


def test_read_sequencing_drops_precedence_on_finished_job(write_input_file):
    problem = read_sequencing(write_input_file("job,duration,after,state\na,5,,Completed\nb,6,a,\n"))
    assert get_starts(problem) == {"b": "0"}


@pytest.mark.parametrize(
    ("text", "options", "value"),
    [
        ("job,duration,status\na,5,Open\nb,6,On hold\nc,7,Done", {"skip": ["Done", "On hold"]}, 5),
        ("job,duration,Anlage\na,5,X\nb,6,Y", {"columns": ["machine=Anlage"]}, 6),
        ("job,duration,notes\na,5,must run before b\nb,6,", {"columns": ["unused=notes"]}, 11),
        ("job,qty,run time\na,10,2\nb,5,3", {"columns": ["quantity=qty"]}, 35),
        ("job,duration,family,setup\na,5,x,10\nb,6,x,10", {"columns": ["changeover=setup"]}, 10),
        ("job,duration,priority\na,5,low\nb,6,high", {"objective": "flow_time"}, 35),
        ("job,duration,due,prio\na,30,30,P2\nb,30,35,P1", {"columns": ["rank=prio"]}, 30),
        ("job,machine,duration\na,X,5\na,Y,6", {"columns": ["name=job"]}, 6),
        ("job,machine,duration\na,X,5\na,Y,6", {"columns": ["operation=machine", "machine=machine"]}, 11),
        ("job,duration,machine\na,5,X\nb,6,", {"columns": ["unused=machine"]}, 11),
        ("job,task,duration\na,cut,5\na,weld,6", {"columns": ["operation=task"]}, 11),
        ("job,setup,duration (h)\na,30,1\nb,45,1", {"setups_unit": "minutes"}, 1.25),
        ("Machines: 2\njob,duration\na,5\nb,6", {"lines": 2}, 6),
        ("job,duration,due,weight\na,30,30,0.5 kg\nb,30,35,40 kg", {"columns": ["unused=weight"]}, 25),
        ("name,x,y,duration\nLeeds DC,0,0,10\na,3,4,20", {"depot": "Leeds DC"}, 20),
        ("name,x,y\na,5.121,52.101\nb,5.121,52.201", {"columns": ["lat=y", "lon=x"]}, pytest.approx(11.12, abs=0.01)),
        ("name,x,y\nHome,0,0\na,3,4", {"depot": "Home"}, 10),
        ("name,duration,earliest\na,60,23:00\nb,60,01:00", {"start": "22:00"}, 240),
        ("name,duration,earliest\na,1800,08:00\nb,900,08:00", {"unit": "seconds"}, 2700),
        (
            "T\nVEHICLE\nNUMBER CAPACITY\n2 5\nCUSTOMER\nCUST NO.\n0 0 0 0 0 99 0\n1 3 4 9 0 50 1",
            {"columns": ["unused=DEMAND"]},
            10,
        ),
    ],
)
def test_read_sequencing_offers_only_working_options(write_input_file, capture_format_error, text, options, value):
    choices = list(capture_format_error(read_sequencing, text).choices.values())
    assert options in choices
    assert solve(read_sequencing(write_input_file(text), **options)).value == value
    for choice in choices:
        assert math.isfinite(solve(read_sequencing(write_input_file(text), **choice)).value)


def test_read_sequencing_reports_invalid_cell_instead_of_futile_question(capture_format_error):
    error = capture_format_error(read_sequencing, "job,duration,Termin\na,5,9\nb,soon,9")
    assert (error.line, error.choices) == (3, {})


@pytest.mark.parametrize(
    ("reader", "text", "cause"),
    [
        (read_flowshop, "job,cut,profit,weld\nA,5,12,9\nB,8,7,3", "'profit'"),
        (read_flowshop, "job,cut,weld,pallets\nA,5,9,6\nB,8,3,4", "'pallets'"),
        (read_flowshop, "job,cut,weld,status\nA,5,9,open\nB,8,3,cancelled", "'status'"),
        (read_flowshop, "job,cut,weld\nA,5,9\nB,8,3\nNo. of machines,2,1", "describe the machines"),
        (read_flowshop, "job,A,B,C\nM1,5,8,4\nM2,9,3,7\nDue,20,25,18", "'Due'"),
        (read_flowshop, "job,cut,weld,oven temp\nA,5,9,180\nB,8,3,60", "'oven temp'"),
        (read_flowshop, "job,cut,weld,packs\nA,5,9,6\nB,8,3,4", "'packs'"),
        (read_flowshop, "job,cut,weld,age (days)\nA,5,9,6\nB,8,3,4", "'age (days)'"),
        (read_sequencing, "job,duration,oven\na,5,big\nb,6,big", "'oven'"),
        (read_tsp, "name,x,y,time window\nA,0,0,9-11\nB,3,4,8-9", "'time window'"),
        (read_tsp, "name,lat,lon\nA,53.8,-1.5\nB,0,0\nC,53.9,-1.4", "'B' is at latitude 0"),
        (read_sequencing, "name,x,y\ndepot,0,0\nDepot,1,1\na,3,4", "only one"),
        (read_sequencing, "job,a,b\nduration,4,2", "in columns"),
        (read_sequencing, "4,7,2\n9,4,10\n5,22,12", "no headings"),
    ],
)
def test_readers_do_not_ignore_constraints(capture_format_error, reader, text, cause):
    assert cause in capture_format_error(reader, text).cause
