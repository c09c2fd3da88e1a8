"""Public formats of sequencing problems, each as the arguments of `Sequencing`."""

import re
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from coinac.formats.blocks import NumberBlock
from coinac.formats.source import InputSource
from coinac.formats.tsp import tsplib
from coinac.problems.sequencing.jobs import MAX_JOBS

WTSDS_SECTIONS = ("Process Times:", "Weights:", "Duedates:", "Setup Times:", "End Problem Specification")


def read_sequential_ordering(source: InputSource) -> dict[str, Any]:
    """Read TSPLIB's SOP: a path from the first node to the last, where -1 at [i, j] puts j before i."""
    document = tsplib.Document(source, ("SOP",), ("EDGE_WEIGHT_SECTION",))
    size = document["DIMENSION"].parse_size(MAX_JOBS + 2)
    block = document["EDGE_WEIGHT_SECTION"]
    values = block.parse_numbers()
    if not (len(values) == size**2 + 1 and values[0] == size):  # the dimension is usually given again
        values = block.parse_exactly(size**2, f"{size} nodes")
    block.reject_values(~((values >= 0) | (values == -1)), values, "is neither a cost nor the -1 of a precedence")
    matrix = values[-(size**2) :].reshape(size, size)
    if size < 3 or (matrix[0, 1:] < 0).any() or (matrix[:-1, -1] < 0).any():
        raise block.build_error("the path must lead from the first node to the last, with at least one between")
    costs = matrix.clip(0)
    inner = slice(1, -1)
    return {
        "durations": np.zeros(size - 2),
        "setups": costs[inner, inner],
        "first_setups": costs[0, inner],
        "last_setups": costs[inner, -1],
        "before": np.argwhere((matrix[inner, inner].T < 0) & ~np.eye(size - 2, dtype=bool)),
        "names": [str(node) for node in range(2, size)],  # texts, since `before` holds indices
    }


def read_time_windows(source: InputSource) -> dict[str, Any]:
    """Read the number of nodes, their travel times, and a window for each. Node 0 is the depot."""
    source.text = re.sub(r"#.*", "", source.text)
    first = re.compile(r"\s*(\S*)").match(source.text)
    assert first is not None
    size = NumberBlock(source, "the number of nodes", *first.span(1)).parse_size(MAX_JOBS + 1)
    block = NumberBlock(source, "the file", first.end(), len(source.text))
    if (number_count := len(block.parse_numbers())) != size * (size + 2) and number_count % size == 0:
        cause = (
            "the file has no headings: add a first row that names the columns, such as name, duration, due. "
            f"As a tour with time windows, it would need {size * (size + 2):,} numbers, not {number_count:,}"
        )
        raise source.build_error(cause)
    values = block.parse_exactly(size * (size + 2), f"the travel times and windows of {size} nodes")
    block.reject_values(~(values >= 0), values, "is not a time")
    matrix = values[: size**2].reshape(size, size)
    windows = values[size**2 :].reshape(size, 2)
    return {
        "durations": np.zeros(size - 1),
        "setups": matrix[1:, 1:],
        "first_setups": matrix[0, 1:],
        "last_setups": matrix[1:, 0],
        "earliest": windows[1:, 0],
        "latest": windows[1:, 1],
        "horizon": float(windows[0, 1]),
        "names": range(1, size),
    }


def read_weighted_tardiness(source: InputSource) -> dict[str, Any]:
    """Read Cicirello's format: three lists, then lines of `from to set-up`, where -1 is the start."""
    section_titles: list[re.Match[str]] = []
    for name in WTSDS_SECTIONS:
        if not (
            title := re.compile(name, re.IGNORECASE).search(
                source.text, section_titles[-1].end() if section_titles else 0
            )
        ):
            raise source.build_error(f"{name!r} is missing")
        section_titles.append(title)
    *lists, block = (
        NumberBlock(source, title[0].rstrip(":"), title.end(), following.start())
        for title, following in pairwise(section_titles)
    )
    n = len(lists[0].parse_numbers())
    if not 0 < n <= MAX_JOBS:
        raise lists[0].build_error(f"there are {n:,} jobs, and the limit is from 1 to {MAX_JOBS:,}")
    durations, weights, due = (section.parse_exactly(n, f"{n} jobs") for section in lists)
    triples = block.parse_exactly(3 * n * n, f"the set-ups of {n} jobs").reshape(-1, 3)
    is_job = (triples == triples.round()) & (triples >= (-1, 0, 0)) & (triples < n)
    block.reject_values(~is_job & [True, True, False], triples, "is not the number of a job")
    setups = np.full((n + 1, n), np.nan)
    np.fill_diagonal(setups, 0)
    setups[triples[:, 0].astype(int), triples[:, 1].astype(int)] = triples[:, 2]
    if np.isnan(setups).any():
        a, b = np.argwhere(np.isnan(setups))[0]
        raise block.build_error(f"the set-up from {a if a < n else -1} to {b} is missing")
    arguments = {"durations": durations, "weights": weights, "due": due, "names": range(n)}
    return arguments | {"setups": setups[:n], "first_setups": setups[n]}


FORMATS: dict[
    str, tuple[str, Callable[[InputSource], dict[str, Any]]]
] = {  # with the pattern that distinguishes each from a table
    "TSPLIB's sequential ordering": (r"(?im)^[ \t]*(TYPE *: *SOP\b|EDGE_WEIGHT_SECTION)", read_sequential_ordering),
    "weighted tardiness with set-ups": (r"(?im)^[ \t]*Process Times:\s*\n[ \t]*\d+\s*\n", read_weighted_tardiness),
    "a tour with time windows": (r"\A(\s*#.*\n)*\s*\d+[ \t]*\n\s*[\d.]+[ \t]+[\d.]", read_time_windows),
}
