"""`coinac tsp`: tours and paths through cities."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable

from coinac.cli import options
from coinac.formats.tsp.reader import LAYOUTS, METRIC_NAMES, read_tsp
from coinac.problems import TSP

NAME = "tsp"
SUMMARY = "the shortest tours through cities"
OPERANDS = "FILE [FILE ...]"
DESCRIPTION = """\
Find the shortest tour, and every other as short. FILE is one of:

  a TSPLIB file (TSP or ATSP)
  a table of points: columns headed x, y or lat, lon, or two bare columns
  a table of distances, with or without names; inf forbids an edge
  a list of pairs: columns headed from, to and a distance
  bundled:I to bundled:V, small problems with many best tours

A table is an .xlsx workbook, CSV or typed text, and any file may be gzipped.
Several files over the same cities are several objectives, and give a Pareto
front.

examples:
  coinac tsp a280.tsp --max-seconds 5 --out best.tour
  coinac tsp towns.csv --start Oslo --end Bergen --plot route.png
  coinac tsp stops.xlsx --sheet Monday --columns East,North --out route.xlsx
  coinac tsp km.csv minutes.csv --out front.csv"""


def add_arguments(parser: ArgumentParser) -> None:
    add_option = parser.add_argument_group("problem").add_argument
    add_option("files", metavar="FILE", nargs="+", help="the cities")
    add_option(
        "--metric",
        type=str.upper,
        choices=METRIC_NAMES,
        metavar="NAME",
        help=f"the distance between points: {', '.join(METRIC_NAMES)} (default: that of a TSPLIB file, "
        "GREAT_CIRCLE kilometres for lat and lon, EUCLIDEAN for x and y)",
    )
    add_option("--open", action="store_true", help="a path, which does not return")
    add_option("--start", metavar="CITY", help="begin here: a name or id from the file")
    add_option("--end", metavar="CITY", help="end here; implies --open")
    add_option("--initial", metavar="FILE", help="start from the tours in this TSPLIB .tour file")

    reader_group = options.add_reader_group(parser)
    options.add_table_options(reader_group, LAYOUTS, columns_help="the coordinates")
    missing_help = "what stands for no distance, such as -1, or 0 in a whole half"
    reader_group.add_argument("--missing", type=float, metavar="NUMBER", help=missing_help)

    options.add_search_options(parser, options.PERMUTATION_ALGORITHMS)
    options.add_output_options(
        parser,
        out_help="a .csv, .xlsx or TSPLIB .tour file",
        plot_help="the best tours and the run",
        out_suffixes=(*options.TABLE_SUFFIXES, ".tour"),
    )


def read_problem(arguments: Namespace, explain: Callable[[str], object]) -> TSP:
    return read_tsp(
        arguments.files,
        arguments.metric,
        closed=not arguments.open and arguments.end is None,
        start=arguments.start,
        end=arguments.end,
        missing=arguments.missing,
        explain=explain,
        **options.get_option_values(arguments, options.TABLE_OPTIONS),
    )
