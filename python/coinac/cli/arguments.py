"""The top-level argument parser."""

import argparse
from collections.abc import Sequence
from typing import Any, NoReturn

from coinac import __version__
from coinac.cli.commands import COMMANDS

DESCRIPTION = """\
Search for the best orderings, and all that tie with them (COIN), or for the
best strings of billions of bits (EDAAC).

examples:
  coinac tsp bundled:III --plot tours.png     all 96 best tours of 13 cities
  coinac tsp depots.csv --max-seconds 10 --out routes.csv
  coinac sequence jobs.xlsx --lines 2 --out schedule.xlsx --plot schedule.png
  coinac flowshop jobs.csv --plot gantt.png
  coinac bits onemax 1e9

`coinac COMMAND --help` lists the options and the files that a command reads."""


class _ArgumentParser(argparse.ArgumentParser):
    """A parser that raises `ValueError` instead of exiting, so that `main` reports all errors in one format."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see {self.prog} --help)")


def parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    """Parse `argv`, or `sys.argv` if it is None. The namespace also holds the subcommand's `read_problem`."""
    parser = _ArgumentParser(prog="coinac", description=DESCRIPTION)
    parser.add_argument("--version", action="version", version=f"coinac {__version__}")
    parser.set_defaults(files=[], setups=None, initial=None, most_different=None)  # not defined by every subcommand
    subparsers = parser.add_subparsers(required=True, title="commands", metavar="COMMAND")
    for command in COMMANDS:
        usage = f"coinac {command.NAME} {command.OPERANDS} [options]"
        subparser = subparsers.add_parser(
            command.NAME, help=command.SUMMARY, description=command.DESCRIPTION, usage=usage
        )
        subparser.set_defaults(read_problem=command.read_problem)
        command.add_arguments(subparser)
    return parser.parse_args(argv)
