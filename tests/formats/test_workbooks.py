"""Cell types, formulas, merged cells, hidden rows and sheets of workbooks; and data frames."""

import io
import zipfile
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import openpyxl
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from coinac import TSP, FormatError, read_flowshop, read_sequencing, read_tsp, solve, write_csv

JOBS = [("name", "duration (min)", "family"), ("a", 30, "red"), ("b", 20, "blue")]
SETUPS = [(None, "red", "blue"), ("red", 0, 10), ("blue", 60, 0)]


@pytest.fixture
def write_workbook(tmp_path):
    """A function that writes sheets of rows. A cell given as (value, number format) gets that format."""

    def write(sheets, edit=None, **options):
        path = tmp_path / "input.xlsx"
        with xlsxwriter.Workbook(path, options) as workbook:
            for title, rows in (sheets if isinstance(sheets, dict) else {"Sheet1": sheets}).items():
                sheet = workbook.add_worksheet(title)
                for row, values in enumerate(rows):
                    for column, value in enumerate(values):
                        if isinstance(value, tuple):
                            sheet.write(row, column, value[0], workbook.add_format({"num_format": value[1]}))
                        else:
                            sheet.write(row, column, value)
            if edit:
                edit(sheet)
        return path

    return write


def rewrite_parts(path, old, new):
    content = io.BytesIO(path.read_bytes())
    with zipfile.ZipFile(content) as original, zipfile.ZipFile(path, "w") as archive:
        for name in original.namelist():
            archive.writestr(name, original.read(name).replace(old, new))


def get_field(problem, name):
    return problem.jobs.table[name][:-1].tolist()


@pytest.mark.parametrize("format_id", [14, 20, 22, *range(27, 37), *range(50, 59), *range(71, 79), 80, 81])
def test_workbook_reads_builtin_time_formats(write_workbook, format_id):
    path = write_workbook([("name", "duration", "earliest"), ("a", (0.0625, 21), (46398.25, 21))])
    rewrite_parts(path, b'numFmtId="21"', f'numFmtId="{format_id}"'.encode())
    problem = read_sequencing(path)
    assert (problem.time_format.start, get_field(problem, "duration")) == (datetime(2027, 1, 11, 6), [90])


@pytest.mark.parametrize("number_format", ["h:mm", "[h]:mm", "hh:mm:ss"])
def test_workbook_reads_durations_past_24_hours(write_workbook, number_format):
    path = write_workbook([("name", "duration (h)", "due"), ("a", (26 / 24, number_format), (30 / 24, number_format))])
    problem = read_sequencing(path, start="01:00")
    assert (get_field(problem, "duration"), get_field(problem, "due")) == ([26], [29])


@pytest.mark.parametrize("uses_1904", [False, True])
def test_workbook_reads_date_cell_as_whole_day(write_workbook, uses_1904):
    rows = [("name", "duration (h)", "due"), ("a", 4, (date(2027, 1, 11), "dd/mm/yyyy"))]
    rows.append(("b", 4, (datetime(2027, 1, 11, 12), "dd/mm/yyyy hh:mm")))
    problem = read_sequencing(write_workbook(rows, date_1904=uses_1904), start="2027-01-11 06:00")
    assert get_field(problem, "due") == [18, 6]


def test_workbook_keeps_fractional_ids(write_workbook):
    problem = read_sequencing(write_workbook([("id", "duration", "after"), (1.101, 1.234, None), (1.2, 850, 1.101)]))
    assert (problem.job_names, get_field(problem, "duration")) == (("1.101", "1.2"), [1.234, 850])
    assert solve(problem).best.tolist() == [0, 1]


def test_workbook_rejects_placeholder_result_but_accepts_stored_one(write_workbook):
    rows = [("name", "duration", "due"), ("a", 30, "=B2+10")]
    with pytest.raises(FormatError, match="cell C2 has no saved value"):
        read_sequencing(write_workbook(rows))
    path = write_workbook(rows, lambda sheet: sheet.write_formula("C2", "=B2+10", None, 40))
    assert get_field(read_sequencing(path), "due") == [40]
    path = write_workbook(rows)
    rewrite_parts(path, b' fullCalcOnLoad="1"', b"")
    assert get_field(read_sequencing(path), "due") == [0]


def test_workbook_copies_merged_cells_but_rejects_merged_duration(write_workbook):
    rows = [("name", "duration", "earliest", "latest"), ("a", 30, 50, None), ("b", 20, 5, 90)]
    path = write_workbook(rows, lambda sheet: sheet.merge_range("C2:D2", 50))
    assert get_field(read_sequencing(path), "latest") == [50, 90]
    with pytest.raises(FormatError, match="unmerge"):
        read_sequencing(write_workbook(rows, lambda sheet: sheet.merge_range("B2:B3", 30)))


@pytest.mark.parametrize("reader", [read_tsp, read_flowshop])
def test_readers_ask_about_hidden_rows(write_workbook, reader):
    header = ("name", "x", "y") if reader is read_tsp else ("job", "cut", "weld")
    rows = [header, ("a", 5, 9), ("b", 8, 3), ("c", 4, 7)]
    path = write_workbook(rows, lambda sheet: sheet.set_row(2, None, None, {"hidden": True}))
    with pytest.raises(FormatError, match="hidden") as caught:
        reader(path)
    assert [reader(path, **options).names for options in caught.value.choices.values()] == [("a", "c"), tuple("abc")]


def test_read_sequencing_asks_about_unsupported_sheet(write_workbook):
    shifts = [("Days", "From", "To"), ("Mon-Fri", "06:00", "14:00")]
    path = write_workbook({"Cover": [("Week plan",)], "Week 2": JOBS, "Set-ups": SETUPS, "Shifts": shifts})
    for options in ({}, {"sheet": "Week 2"}):
        with pytest.raises(FormatError, match="'Shifts'") as caught:
            read_sequencing(path, **options)
        assert list(caught.value.choices.values()) == [{"unused_sheets": ["Shifts"]}]
    assert solve(read_sequencing(path, unused_sheets="Shifts")).value == 10


def test_read_sequencing_offers_untitled_matrix_as_setups(write_workbook):
    path = write_workbook({"Sheet1": JOBS, "Sheet2": SETUPS})
    with pytest.raises(FormatError) as caught:
        read_sequencing(path)
    assert [solve(read_sequencing(path, **options)).value for options in caught.value.choices.values()] == [10, 50]


def test_workbook_names_strict_format(write_workbook):
    path = write_workbook(JOBS)
    rewrite_parts(path, b"schemas.openxmlformats.org/spreadsheetml/2006", b"purl.oclc.org/ooxml/spreadsheetml")
    rewrite_parts(path, b"schemas.openxmlformats.org/officeDocument/2006", b"purl.oclc.org/ooxml/officeDocument")
    with pytest.raises(FormatError, match="Strict Open XML"):
        read_sequencing(path)


def test_workbook_round_trips_unusual_names(write_workbook, tmp_path):
    names = ("a_x000D_b", "x005F_", "end\uffff", "=1+1", "http://example.com", "<r>&</r>", "{=A1}", "007")
    problem = read_sequencing(write_workbook([("name", "duration"), ("line\rbreak", 1), (names[0], 1)]))
    assert problem.job_names == ("line break", names[0])
    problem = read_sequencing(pd.DataFrame({"name": names, "duration": 1}))
    write_csv(tmp_path / "out.xlsx", problem, [range(len(names))])
    assert (
        read_sequencing(tmp_path / "out.xlsx", columns="duration=finish,unused=1,unused=3,unused=5,unused=6").job_names
        == names
    )
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert {(cell.data_type, cell.hyperlink) for cell in sheet["B"]} == {("s", None)}


def test_write_csv_streams_large_workbook(tmp_path, monkeypatch):
    monkeypatch.setattr("coinac.formats.solutions.MAX_BUFFERED_CELLS", 1)
    write_csv(tmp_path / "out.xlsx", TSP([[0, 1], [2, 0]], names=["=a", "b"]), [[0, 1]])
    assert list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values)[1] == (3, "=a", "b")


@pytest.mark.parametrize(
    "transform",
    [
        lambda frame: frame[frame["duration"] < 40],
        lambda frame: frame.sort_values("duration").iloc[:2],
        lambda frame: frame.iloc[[0, 2]].set_index("name"),
        lambda frame: pd.concat([frame.iloc[:1], frame.iloc[2:].reset_index(drop=True)]),
        lambda frame: frame.iloc[[0, 2]].convert_dtypes(),
        lambda frame: pl.LazyFrame(frame.to_dict("list")).filter(pl.col("duration") < 40),
    ],
)
def test_read_sequencing_accepts_derived_frames(transform):
    frame = pd.DataFrame({"name": ["a", "b", "c"], "duration": [30, 50, 20], "due": [30, 60, 25]})
    problem = read_sequencing(transform(frame))
    assert (sorted(problem.job_names), solve(problem).value) == (["a", "c"], 20)


@pytest.mark.parametrize("library", [pd, pl])
def test_read_sequencing_keeps_frame_types(library):
    zone = ZoneInfo("Europe/Berlin")
    times = [datetime(2027, 3, 26, 9, tzinfo=zone), datetime(2027, 3, 29, 9, tzinfo=zone)]
    durations = [timedelta(milliseconds=250), timedelta(seconds=90)]
    problem = read_sequencing(library.DataFrame({"duration": durations, "earliest": times}), unit="seconds")
    assert (get_field(problem, "duration"), get_field(problem, "earliest")) == ([0.25, 90], [0, 71 * 3600])
    assert [start.isoformat() for start in problem.timetable([0, 1])["start"]] == [time.isoformat() for time in times]


def test_read_sequencing_reads_midnight_timestamps_as_whole_days():
    frame = pd.DataFrame({"duration (h)": [4, 4], "due": pd.to_datetime(["2027-01-11", "2027-01-12"])})
    assert get_field(read_sequencing(frame, start="2027-01-11 06:00"), "due") == [18, 42]
