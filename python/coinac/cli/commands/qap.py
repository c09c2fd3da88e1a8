"""`coinac qap`: quadratic assignment."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable

from coinac.cli import options
from coinac.formats import read_qap
from coinac.problems import QAP

NAME = "qap"
SUMMARY = "the cheapest assignment of facilities to locations"
OPERANDS = "FILE"
DESCRIPTION = """\
Assign each facility a location, minimising the sum of flow times distance.
FILE is a QAPLIB .dat: n, then the two n x n matrices. A solution lists the
location of facility 1, of facility 2, and so on.

example:
  coinac qap nug30.dat --max-seconds 5"""


def add_arguments(parser: ArgumentParser) -> None:
    problem_group = parser.add_argument_group("problem")
    problem_group.add_argument("files", metavar="FILE", nargs=1, help="the instance")
    options.add_encoding_option(problem_group)
    options.add_search_options(parser, options.PERMUTATION_ALGORITHMS)
    options.add_output_options(
        parser, out_help="a .csv or .xlsx file", plot_help="the flows between locations and the run"
    )


def read_problem(arguments: Namespace, explain: Callable[[str], object]) -> QAP:
    return read_qap(arguments.files[0], encoding=arguments.encoding)
