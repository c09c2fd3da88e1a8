"""The examples' command-line options, and the known optima that score the COIN examples."""

import argparse
from pathlib import Path
from typing import NamedTuple

LENGTH_TOLERANCE = 1e-6


class Optimum(NamedTuple):
    length: float
    tour_count: int


# The exact optima of the bundled substitutes for the COIN paper's problems. They only score a run: no algorithm
# reads them.
OPTIMA = {
    "I": Optimum(9.414213562, 8),
    "II": Optimum(24.716970945, 24),
    "III": Optimum(15.071067812, 96),
    "IV": Optimum(18.650281540, 8),
    "V": Optimum(24.0, 10),
}


def parse_arguments(description):
    """Parse `--quick` and `--out`, and create the output directory."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--quick", action="store_true", help="a smaller run, of a second or two")
    parser.add_argument("--out", type=Path, default=Path("out"), help="the output directory for figures")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    return args


def count_optimal_tours(problem_name, result):
    """Return the number of tours in `result` if their length is optimal, and otherwise 0."""
    is_optimal = result.value < OPTIMA[problem_name].length + LENGTH_TOLERANCE
    return len(result.solutions) if is_optimal else 0
