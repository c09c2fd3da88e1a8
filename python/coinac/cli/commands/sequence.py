"""`coinac sequence`: schedules with set-ups, time windows and precedence constraints."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Callable

from coinac.cli import options
from coinac.formats import read_sequencing
from coinac.formats.sequencing.options import NUMBER_FORMS, SETUP_ROW_ROLES
from coinac.formats.tabular.datetimes import DATE_ORDERS
from coinac.problems import Sequencing
from coinac.problems.sequencing.time_format import SECONDS_PER_UNIT

NAME = "sequence"
SUMMARY = "timetables for jobs with set-ups, windows and deadlines"
OPERANDS = "FILE"
DESCRIPTION = """\
Schedule jobs or visits on one line or several. FILE is a table (.xlsx, CSV or
typed text) with a row for each job, and any of these headings:

  name, duration     what it is called, and how long it takes
  earliest, latest   when it may start: hard constraints; or one time window
  due, weight        when it should be finished, and how much that matters
  after              the jobs that must be finished first
  family, setup      its label in the table of --setups; or its set-up time
  machine, operation the line that must do it; its step in an order
  status             jobs that are done or cancelled are left out
  x, y or lat, lon   where it is; a row named depot is where the lines begin

Times are numbers, times of day such as 08:30, or dates. FILE may also be a
TSPLIB .sop, a tour with time windows, or a Solomon or wtsds instance.

examples:
  coinac sequence bundled:bakery --setups bundled:bakery-setups --lines 2
  coinac sequence jobs.xlsx --lines 2 --out schedule.xlsx --plot schedule.png
  coinac sequence visits.csv --lines 3 --speed 40 --horizon 17:00
  coinac sequence jobs.csv --objective setup,tardiness --plot front.png"""

READER_OPTIONS = (
    *("lines", "objective", "start", "horizon", "speed", "depot", "sheet", "unused_sheets", "hidden"),
    *("columns", "rows", "skip", "unit", "dates", "times", "overnight", "decimal", "encoding"),
    *("setups_sheet", "setups_unit", "setups_rows"),
)


def add_arguments(parser: ArgumentParser) -> None:
    _add_problem_options(parser)
    _add_reader_options(parser)
    options.add_search_options(parser, options.PERMUTATION_ALGORITHMS)
    options.add_output_options(
        parser,
        out_help="a .csv or .xlsx file, as the timetables that are printed",
        plot_help="a Gantt chart and any routes",
    )


def read_problem(arguments: Namespace, explain: Callable[[str], object]) -> Sequencing:
    reader_options = options.get_option_values(arguments, READER_OPTIONS)
    return read_sequencing(arguments.files[0], arguments.setups, explain=explain, **reader_options)


def parse_objective(text: str) -> list[dict[str, float]]:
    """Return the weight of each criterion in each objective of a text such as "setup,tardiness+0.5*makespan"."""
    objectives = []
    for objective in text.lower().replace("set-up", "setup").replace("flow-time", "flow_time").split(","):
        terms = (term.rpartition("*") for term in objective.split("+"))
        objectives.append({name.strip(): float(weight or 1) for weight, _, name in terms})
    return objectives


def _add_problem_options(parser: ArgumentParser) -> None:
    add_option = parser.add_argument_group("problem").add_argument
    add_option("files", metavar="FILE", nargs=1, help="the jobs")
    add_option("--setups", metavar="FILE", help="changeover times, from each row's job or family to each column's")
    add_option(
        "--lines",
        type=options.number,
        metavar="N",
        help="how many machines or drivers (default: 1, or as the file says)",
    )
    add_option(
        "--objective",
        type=parse_objective,
        metavar="WHAT",
        help="setup, makespan, tardiness or flow-time; a sum such as tardiness+0.5*setup; or several with commas, for "
        "a front (default: tardiness, then among equals setup, then makespan)",
    )
    add_option("--start", metavar="TIME", help="when the lines open (needed unless every job has an earliest time)")
    add_option("--horizon", metavar="TIME", help="when every line must have ended")
    add_option("--speed", type=options.number, metavar="KM/H", help="turns distances between coordinates into times")
    add_option("--depot", metavar="NAME", help="the row where every line begins and ends")
    add_option("--no-depot", dest="depot", action="store_const", const=False, help="every row is a job")


def _add_reader_options(parser: ArgumentParser) -> None:
    reader_group = options.add_reader_group(parser)
    add_option = reader_group.add_argument
    add_option("--sheet", metavar="NAME", help="which sheet of a workbook has the jobs")
    add_option("--unused-sheets", metavar="A,B", help="which sheets to ignore")
    add_option(
        "--setups-sheet", metavar="NAME", help="which has the set-ups (default: one named Changeovers or the like)"
    )
    add_option("--setups-unit", metavar="UNIT", help="of the set-ups")
    add_option(
        "--setups-rows", choices=SETUP_ROW_ROLES, help="whether a row of set-ups is the job before or the job after"
    )
    add_option("--columns", metavar="ROLE=HEADING,...", help="other headings, such as due=Deadline,unused=Colour")
    add_option("--rows", metavar="A-B", help="the lines of the file that hold the jobs, such as 2-40")
    add_option("--skip", metavar="STATUS,...", help="leave out the jobs with these statuses")
    add_option("--unit", metavar="UNIT", help=f"of plain durations: {', '.join(SECONDS_PER_UNIT)}")
    add_option("--dates", choices=DATE_ORDERS, help="whether the day or the month comes first")
    add_option(
        "--times", choices=NUMBER_FORMS, help="what plain times are: 830 is clock, 8.5 hours, and 46461.25 serial"
    )
    add_option("--overnight", action=BooleanOptionalAction, help="whether a time before --start is on the next day")
    options.add_cell_options(reader_group)
