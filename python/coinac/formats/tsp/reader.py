"""Reading a travelling salesman problem from any of its formats."""

import math
import os
from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np

from coinac.formats.choices import verify_choices
from coinac.formats.errors import join_items, quote_text
from coinac.formats.source import Frame, InputSource, ReadOptions
from coinac.formats.tabular import coordinates, pairs
from coinac.formats.tabular.cells import make_default_names, to_key
from coinac.formats.tabular.table import Table
from coinac.formats.tsp import distances, points, tsplib
from coinac.formats.tsp.cities import EUCLIDEAN, Cities
from coinac.problems import TSP
from coinac.problems.tsp.distances import METRICS
from coinac.problems.tsp.problem import MAX_CITIES, MAX_MATRIX_CITIES
from coinac.runtime.atomic_file import PathLike
from coinac.runtime.validation import validate_choice, validate_float, validate_integer

LAYOUTS = ("points", "matrix")
METRIC_NAMES = (EUCLIDEAN, *METRICS)


@verify_choices
def read_tsp(
    path: PathLike | Frame | Sequence[PathLike | Frame],
    metric: str | None = None,
    *,
    closed: bool = True,
    start: int | str | None = None,
    end: int | str | None = None,
    layout: str | None = None,
    missing: float | None = None,
    **options: Unpack[ReadOptions],
) -> TSP:
    """Read a TSPLIB file, a list of points, a distance matrix or a list of pairs.

    >>> from coinac import bundled, read_tsp
    >>> read_tsp(bundled("I"), closed=False, explain=print).n
    I.csv: coordinates from columns 'x', 'y', lines 2 to 10
    9

    Args:
        path: A text file, a workbook or a data frame; or several over the same cities, for an objective each.
        metric: How to measure between points: "EUCLIDEAN", "GREAT_CIRCLE" or a TSPLIB type such as "EUC_2D".
        closed, start, end: As for `TSP`. A string is a city's name or id in the file; an integer is 0-based.
        layout: Whether a table holds "points" or a "matrix".
        missing: The number that a matrix has in place of a distance: -1 for no edge, or 0 in a half to be mirrored.
        columns, names: The columns of coordinates, and that of names: by heading, or by number from 1.
        lines, ids: The lines that hold the data, as "2-40" or "2-"; whether the first column is ids.
        sheet, hidden: A workbook's sheet; whether to "skip" or "include" its hidden rows.
        decimal, encoding: The decimal mark, and the encoding of text.
        explain: Gets a line for each file that says how it was read. Try `print`.

    Returns:
        The problem, whose `names` are the file's.

    Raises:
        FormatError: With the file, the line, the cause, and any keywords that resolve it.
    """
    if metric is not None:
        metric = validate_choice("metric", metric.upper() if isinstance(metric, str) else metric, METRIC_NAMES)
    layout = None if layout is None else validate_choice("layout", layout, LAYOUTS)
    missing = None if missing is None else validate_float("missing", missing, -math.inf)
    paths = [path] if isinstance(path, str | os.PathLike | Frame) else path
    sources = [InputSource(input_path, **options) for input_path in paths]
    if not sources:
        raise ValueError("read_tsp needs at least one file")
    layers = [_read_cities(source, metric, layout, missing) for source in sources]
    for source in sources:
        source.report_notes()
    cities = layers[0] if len(layers) == 1 else _stack_layers(sources, layers)
    if metric and all(layer.matrix is not None for layer in layers):
        raise sources[0].build_error(f"the file gives its distances, so the metric {metric} does not apply")
    start_city = _find_city(cities.names, "start", start)
    end_city = _find_city(cities.names, "end", end)
    with sources[0].translate_value_errors():
        return _build_problem(cities, closed=closed, start=start_city, end=end_city)


def _read_cities(source: InputSource, metric: str | None, layout: str | None, missing: float | None) -> Cities:
    if tsplib.SIGNATURE.search(source.text, 0, 20_000):
        return tsplib.read_instance(source, metric)
    table = Table(source, max_rows=MAX_CITIES, max_columns=MAX_MATRIX_CITIES)
    table.raise_if_footnote()
    pair_columns = pairs.find_pair_columns(table.header)
    if layout is None and pair_columns and not coordinates.find_axis_columns(table, metric):
        return distances.read_pair_list(table, pair_columns, missing)
    if layout != "points" and (columns := distances.find_matrix_columns(table, metric, is_declared=layout == "matrix")):
        return distances.read_matrix(table, columns, missing)
    return points.read_points(table, metric, is_declared=layout == "points")


def _build_problem(cities: Cities, **keywords: Any) -> TSP:
    keywords |= {"fixed_edges": cities.fixed_edges, "names": cities.names}
    if cities.matrix is None:
        return TSP.from_points(cities.points, None if cities.metric == EUCLIDEAN else cities.metric, **keywords)
    return TSP(cities.matrix, points=cities.points, **keywords)


def _stack_layers(sources: list[InputSource], layers: list[Cities]) -> Cities:
    """Combine several files' distances. Cities are matched by name, or by position where a file names none."""
    first = layers[0]
    n = len(first.names)
    default_names = make_default_names(n)
    names = next((layer.names for layer in layers if layer.names != default_names), first.names)
    matrices = []
    fixed_edges = []
    for source, layer in zip(sources, layers, strict=True):
        if len(layer.names) != n:
            raise source.build_error(f"it has {len(layer.names):,} cities, but {sources[0].path} has {n:,}")
        indices = {name: city for city, name in enumerate(layer.names)}
        absent_names = [name for name in names if name not in indices]
        if absent_names and layer.names != default_names:
            raise source.build_error(f"it has no city {quote_text(absent_names[0])}, which another of the files has")
        order = np.arange(n) if absent_names else np.array([indices[name] for name in names])
        with source.translate_value_errors():
            matrices.append(_build_problem(layer).matrix[np.ix_(order, order)])
        new_indices = order.argsort().tolist()
        fixed_edges += [(new_indices[a], new_indices[b]) for a, b in layer.fixed_edges]
    display_points = first.points if first.names == names else None
    if display_points is not None and first.metric in coordinates.GEOGRAPHIC_METRICS:
        display_points = display_points[:, ::-1]  # longitude is the x axis
    return Cities(names, display_points, matrix=np.array(matrices), fixed_edges=tuple(fixed_edges))


def _find_city(names: list[str], parameter: str, city: int | str | None) -> int | None:
    if not isinstance(city, str):
        return None if city is None else validate_integer(parameter, city, 0, len(names) - 1)
    if city in names:
        return names.index(city)
    matches = [index for index, name in enumerate(names) if to_key(name) == to_key(city)]
    if len(matches) != 1:
        listing = join_items(map(quote_text, names))
        raise ValueError(f"{parameter} must be one of the file's cities ({listing}), not {city!r}")
    return matches[0]
