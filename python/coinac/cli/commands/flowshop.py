"""`coinac flowshop`: permutation flow shops."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable

from coinac.cli import options
from coinac.formats.flowshop.reader import LAYOUTS, ORIENTATIONS, read_flowshop
from coinac.problems import FlowShop

NAME = "flowshop"
SUMMARY = "the best orders of jobs on a line of machines"
OPERANDS = "FILE"
DESCRIPTION = """\
Order jobs that all pass through the same machines in turn. FILE is in one of
Taillard's layouts, or is a table of times with a row for each job and a column
for each machine, with or without names: an .xlsx workbook, CSV or typed text.

examples:
  coinac flowshop tai20_5.txt --index 0 --plot gantt.png
  coinac flowshop jobs.csv --objective both --out front.csv"""

OBJECTIVES: dict[str, str | tuple[str, ...]] = {
    "makespan": "makespan",
    "flow-time": "flow_time",
    "both": ("makespan", "flow_time"),
}


def add_arguments(parser: ArgumentParser) -> None:
    add_option = parser.add_argument_group("problem").add_argument
    add_option("files", metavar="FILE", nargs=1, help="the processing times")
    add_option("--index", type=options.number, metavar="K", help="which instance, from 0, where the file holds several")
    add_option(
        "--objective",
        type=lambda text: text.lower().replace("_", "-"),
        choices=OBJECTIVES,
        default="makespan",
        help="when the last job ends (the default), the sum of all jobs' ends, or the front of both",
    )

    reader_group = options.add_reader_group(parser)
    options.add_table_options(reader_group, LAYOUTS, columns_help="the machines, in the order visited")
    reader_group.add_argument("--rows", choices=ORIENTATIONS, help="what the rows are")

    options.add_search_options(parser, options.PERMUTATION_ALGORITHMS)
    options.add_output_options(parser, out_help="a .csv or .xlsx file", plot_help="a Gantt chart and the run")


def read_problem(arguments: Namespace, explain: Callable[[str], object]) -> FlowShop:
    return read_flowshop(
        arguments.files[0],
        arguments.index,
        objective=OBJECTIVES[arguments.objective],
        rows=arguments.rows,
        explain=explain,
        **options.get_option_values(arguments, options.TABLE_OPTIONS),
    )
