"""Option groups that several subcommands share, and conversions between option values and text."""

import math
import re
import shlex
from argparse import ArgumentParser, BooleanOptionalAction, Namespace, _ArgumentGroup
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from coinac.formats.source import HIDDEN_ROW_MODES

PERMUTATION_ALGORITHMS = {"coin": "COIN", "greedy-ga": "GreedyGA"}
TABLE_SUFFIXES = (".csv", ".xlsx")
FIGURE_SUFFIXES = (".png", ".svg", ".pdf")
# Options that are passed on as keyword arguments of the same name: to a table reader, and to `solve`.
TABLE_OPTIONS = ("sheet", "hidden", "columns", "lines", "names", "layout", "ids", "decimal", "encoding")
SOLVE_OPTIONS = (
    *("seed", "max_generations", "max_evaluations", "max_seconds", "target", "patience"),
    *("max_solutions", "within", "alternatives", "prove", "threads", "checkpoint"),
)


def number(text: str) -> int | float:
    """Parse a finite number such as 1000000, 1_000_000, 1e6 or 10^6.

    Named like a type because argparse prints the name: "invalid number value".
    """
    try:
        return int(text)
    except ValueError:
        value = float(re.sub(r"^10(\^|\*\*)", "1e", text))
    if not math.isfinite(value):
        raise ValueError(f"expected a finite number, got {text!r}")
    return int(value) if value.is_integer() else value


def get_option_values(arguments: Namespace, names: Iterable[str]) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in names}


def format_flags(keyword_arguments: Mapping[str, object]) -> str:
    """Return a reader's keyword arguments as flags that can be pasted into a shell."""
    return " ".join(_format_flag(keyword, value) for keyword, value in keyword_arguments.items())


def _format_flag(keyword: str, value: object) -> str:
    name = keyword.replace("_", "-")
    if isinstance(value, bool):
        return f"--{name}" if value else f"--no-{name}"
    if keyword == "objective":
        value = str(value).replace("_", "-")
    text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
    separator = "=" if text.startswith("-") else " "
    return f"--{name}{separator}{_quote_for_shell(text)}"


def _quote_for_shell(text: str) -> str:
    if re.fullmatch(r"[\w.,:=-]+", text):
        return text
    if re.search(r'["$`!\\]', text):
        return shlex.quote(text)
    return f'"{text}"'  # unlike single quotes, these also work on Windows


def add_reader_group(parser: ArgumentParser) -> _ArgumentGroup:
    """Add and return the group for options that resolve ambiguous input files."""
    description = "If a file is ambiguous, the error message says which of these to pass."
    return parser.add_argument_group("reading the file", description)


def add_table_options(group: _ArgumentGroup, layouts: Collection[str], *, columns_help: str) -> None:
    """Add `TABLE_OPTIONS` to `group`."""
    add_option = group.add_argument
    add_option("--sheet", metavar="NAME", help="which sheet of a workbook")
    add_option(
        "--columns",
        type=lambda text: text.split(","),
        metavar="A,B",
        help=f"{columns_help}: headings, or numbers from 1",
    )
    add_option("--lines", metavar="A-B", help="the lines that hold the data, such as 2-40, or 2- for all from there")
    add_option("--names", metavar="COLUMN", help="the column of names")
    add_option("--layout", choices=layouts, help="what it holds")
    add_option("--ids", action=BooleanOptionalAction, help="whether a first column of numbers is ids")
    add_cell_options(group)


def add_cell_options(group: _ArgumentGroup) -> None:
    """Add the options that control how a file is decoded into cells."""
    add_option = group.add_argument
    add_option("--hidden", choices=HIDDEN_ROW_MODES, help="what to do with a workbook's hidden or filtered rows")
    add_option("--decimal", choices=(".", ","), metavar="MARK", help="its decimal mark: . or ,")
    add_encoding_option(group)


def add_encoding_option(group: _ArgumentGroup) -> None:
    help_text = "the encoding of its text, such as cp1250 (default: detected)"
    group.add_argument("--encoding", metavar="NAME", help=help_text)


def add_search_options(parser: ArgumentParser, algorithms: Mapping[str, str]) -> None:
    """Add `--algorithm`, `--paper` and `SOLVE_OPTIONS`.

    Args:
        parser: The subcommand's parser.
        algorithms: The name of a public algorithm class for each choice of `--algorithm`. The first is the default.
    """
    parser.set_defaults(algorithms=algorithms)
    default_name, *other_names = algorithms
    algorithm_help = f"{default_name} (the default), {', '.join(other_names)}"
    add_option = parser.add_argument_group("search").add_argument
    add_option("--algorithm", type=str.lower, choices=algorithms, metavar="NAME", help=algorithm_help)
    add_option("--paper", action="store_true", help="the algorithm exactly as published, which is weaker")
    add_option("--seed", type=number, metavar="N", help="repeat a run (default: a new seed, which is printed)")
    add_option("--threads", type=number, metavar="N", help="default: all usable cores")
    add_option("--checkpoint", metavar="FILE", help="save the run here as it goes, and resume it if the file exists")
    add_option("--max-solutions", type=number, metavar="N", help="how many solutions to keep (default: 10000)")
    add_option("--within", type=number, metavar="FRACTION", help="also keep solutions this near the best, such as 0.01")
    add_option("--alternatives", type=number, metavar="K", help="the best and K - 1 diverse solutions, all --within it")
    add_option("--prove", action="store_true", help="prove the best optimal and count its ties, or else give a bound")
    _add_stopping_options(parser)


def _add_stopping_options(parser: ArgumentParser) -> None:
    description = (
        "By default a run ends once it stagnates: no better or new solution.\n"
        "Ctrl-C ends it at any time, and still prints and saves the best so far."
    )
    add_option = parser.add_argument_group("stopping", description).add_argument
    add_option("--max-seconds", type=number, metavar="S", help="search for this long")
    add_option("--max-generations", type=number, metavar="N", help="or for this many generations")
    add_option("--max-evaluations", type=number, metavar="N", help="or for this many evaluations")
    add_option("--target", type=number, metavar="VALUE", help="end on reaching this value")
    add_option("--patience", type=number, metavar="N", help="end after N generations without progress")


def add_output_options(
    parser: ArgumentParser,
    *,
    out_help: str,
    plot_help: str,
    out_suffixes: Collection[str] = TABLE_SUFFIXES,
    has_most_different: bool = True,
) -> None:
    """Add the options that control what is printed and written.

    Args:
        parser: The subcommand's parser.
        out_help: Completes "save the solutions in ...".
        plot_help: Completes "draw ...".
        out_suffixes: The file name suffixes that `--out` accepts.
        has_most_different: Whether to add `--most-different`.
    """
    parser.set_defaults(out_suffixes=out_suffixes)
    add_option = parser.add_argument_group("output").add_argument
    add_option("--show", type=number, metavar="K", help="print K solutions (default: up to 10, fewer if long)")
    if has_most_different:
        add_option("--most-different", type=number, metavar="K", help="output only the K solutions that differ most")
    add_option("--json", action="store_true", help="print the whole result as JSON")
    add_option("--out", metavar="FILE", help=f"save the solutions in {out_help}")
    add_option("--plot", metavar="FILE", help=f"draw {plot_help} in a .png, .svg or .pdf file")
