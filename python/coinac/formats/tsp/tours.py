"""TSPLIB's .tour files."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from coinac.core.result import Result
from coinac.formats.source import InputSource
from coinac.formats.tabular.cells import normalize_name
from coinac.formats.tabular.writer import open_text_output
from coinac.formats.tsp import tsplib
from coinac.permutations.base import OrderingProblem
from coinac.runtime.atomic_file import PathLike
from coinac.runtime.types import Ints


def write_tours(path: PathLike, problem: OrderingProblem, tours: Result | Any) -> None:
    """Write a TSPLIB .tour file, which has ids but no names.

    Args:
        path: The output file.
        problem: Its names are the ids if they are distinct positive integers. Otherwise the ids count from 1.
        tours: A `Result`, or any list of tours.

    Raises:
        ValueError: If a tour is not a solution of `problem`.
    """
    batch = problem.space.validate_batch(tours.solutions if isinstance(tours, Result) else tours)
    id_lines = np.array([f"{city_id}\n" for city_id in _get_city_ids(problem)], dtype=object)
    with open_text_output(path, "utf-8") as file:
        file.write(f"NAME : {normalize_name(Path(path).name)}\nTYPE : TOUR\nDIMENSION : {problem.n}\nTOUR_SECTION\n")
        for tour in batch:
            file.write("".join(id_lines[tour]) + "-1\n")
        file.write("-1\nEOF\n" if len(batch) > 1 else "EOF\n")


def read_tours(path: PathLike, problem: OrderingProblem, *, encoding: str | None = None) -> Ints:
    """Read a TSPLIB .tour file.

    Args:
        path: The file, which may be gzipped.
        problem: The problem whose ids the file uses.
        encoding: The encoding of its text. By default it is detected.

    Returns:
        A (k, n) array of 0-based cities.

    Raises:
        FormatError: If the file is invalid, or a tour does not visit each city once.
    """
    source = InputSource(path, encoding=encoding)
    block = tsplib.Document(source, ("TOUR",), ("TOUR_SECTION",))["TOUR_SECTION"]
    cities = tsplib.parse_cities(block, _get_city_ids(problem))
    terminators = np.flatnonzero(np.append(cities, -1) == -1).tolist()
    spans = [(previous + 1, stop) for previous, stop in pairwise([-1, *terminators]) if previous + 1 < stop]
    if not spans:
        raise source.build_error("TOUR_SECTION is empty")
    for start, stop in spans:
        if not np.array_equal(np.sort(cities[start:stop]), np.arange(problem.n)):
            raise block.build_error(f"this tour does not visit each of the {problem.n:,} cities once", start)
    return cities[cities >= 0].reshape(-1, problem.n)


def _get_city_ids(problem: OrderingProblem) -> list[int]:
    ids = [int(name) for name in problem.names or () if name.isdecimal() and len(name) < 16]
    return ids if len(set(ids) - {0}) == problem.n else list(range(1, problem.n + 1))
