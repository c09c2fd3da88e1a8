"""`coinac bits`: benchmark functions of bit strings."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable

from coinac.cli import options
lazy from coinac.bits import OneMax, RoyalRoad, Trap

NAME = "bits"
SUMMARY = "benchmarks on very long bit strings"
OPERANDS = "FUNCTION N"
DESCRIPTION = """\
Maximise a benchmark function of N bits. The run ends at the optimum.

  onemax       the number of ones
  royal-road   BLOCK for each block that is all ones
  trap         the same, but in any other block each zero after the first pays 1

examples:
  coinac bits onemax 1e9
  coinac bits trap 1e6 --block 16 --paper --seed 1 --plot run.png"""

FUNCTIONS = ("onemax", "royal-road", "trap")
ALGORITHMS = {
    "edaac": "EDAAC",
    "run-length": "RunLengthEDA",
    "linkage": "LinkageEDA",
    "compact-ga": "CompactGA",
    "lzwga": "LZWGA",
}
DEFAULT_BLOCK_SIZE = 8


def add_arguments(parser: ArgumentParser) -> None:
    add_option = parser.add_argument_group("problem").add_argument
    add_option("function", metavar="FUNCTION", type=str.lower, choices=FUNCTIONS, help=", ".join(FUNCTIONS))
    add_option("n", metavar="N", type=options.number, help="how many bits, such as 1e9")
    block_help = f"bits in a block of royal-road or trap (default: {DEFAULT_BLOCK_SIZE})"
    add_option("--block", type=options.number, help=block_help)
    options.add_search_options(parser, ALGORITHMS)
    options.add_output_options(
        parser,
        out_help="a .csv or .xlsx file, as runs of equal bits",
        plot_help="the best string and the run",
        has_most_different=False,
    )


def read_problem(arguments: Namespace, explain: Callable[[str], object]) -> OneMax | RoyalRoad | Trap:
    if arguments.function == "onemax":
        if arguments.block is not None:
            raise ValueError("onemax has no blocks: --block applies to royal-road and trap")
        return OneMax(arguments.n)
    block_size = DEFAULT_BLOCK_SIZE if arguments.block is None else arguments.block
    problem_class = Trap if arguments.function == "trap" else RoyalRoad
    return problem_class(arguments.n, block_size)
