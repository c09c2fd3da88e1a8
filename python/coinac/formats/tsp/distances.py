"""Cities from a square table of distances, or from a list of pairs."""

from itertools import compress

import numpy as np

from coinac.formats.errors import Choices, quote_text
from coinac.formats.tabular import cells, coordinates, names, pairs, totals
from coinac.formats.tabular.table import Table
from coinac.formats.tsp import points
from coinac.formats.tsp.cities import INVALID_DISTANCE_MESSAGE, Cities
from coinac.problems.tsp.problem import MAX_MATRIX_CITIES
from coinac.runtime.types import Floats


def find_matrix_columns(table: Table, metric: str | None, *, is_declared: bool) -> list[int]:
    """Return the columns of distances if the labels or the diagonal show a matrix, or if the user declared one."""
    n = len(table)
    columns = table.numeric_columns
    label_column = (table.text_columns or table.columns)[0]
    row_keys = set(map(cells.to_key, table.get_column(label_column))) - {""} if n < len(table.columns) + 2 else set()
    matched = {column for column in table.columns if cells.to_key(table.header[column]) in row_keys} - {label_column}
    if len(matched) >= max(2, n - 1):  # one row may hold totals
        filled = {column for column in columns if any(table.get_column_sample(column))} - {label_column}
        return table.selected_columns or sorted(matched | filled)
    if len(columns) == n + 1 > (2 if is_declared else 4) and _has_constant_diagonal(table, columns[1:]):
        columns = columns[1:]  # the first holds ids
    if is_declared:
        return table.selected_columns or columns or table.columns
    if len(columns) != n or n == 1 or table.selected_columns:
        return []
    has_diagonal = _has_constant_diagonal(table, columns)
    is_bare_matrix = has_diagonal and n == len(table.columns) > 3
    has_axes = bool(metric or coordinates.find_axis_columns(table, metric))
    if (has_axes and not is_bare_matrix) or (n == 2 < len(table.columns) and not has_diagonal):
        return []
    if has_diagonal and (n > 3 or table.has_headings or not cells.is_number(table.sample[0][columns[0]])):
        return columns
    point_choices = {"for points": {"layout": "points"}} if n < 4 else points.propose_columns(table)
    choices = {"for distances": {"layout": "matrix"}, **point_choices}
    raise table.build_ambiguity_error(f"these {n} × {n} numbers could be distances or points", choices)


def read_matrix(table: Table, columns: list[int], missing: float | None) -> Cities:
    """Read the square table in `columns`. `missing` is the number that stands for no distance."""
    matrix = table.parse_numbers(columns)
    totals.raise_if_summary_row(table, matrix)
    if len(table) != len(columns):
        choices = {"if only those are cities": {"columns": table.get_references(columns[: len(table)])}}
        cause = f"a distance matrix is square, but this has {len(table):,} rows of {len(columns):,}"
        raise table.build_ambiguity_error(cause, choices if len(columns) > len(table) else None)
    city_names = names.read_names(table, columns, "distances")
    column_keys = [cells.to_key(table.header[column]) for column in columns]
    row_keys = [cells.to_key(name) for name in city_names]
    if len(table.columns) == len(columns) == len(set(column_keys) - {""}):
        if table.has_headings or table.separator:
            city_names = [table.header[column] for column in columns]
    elif column_keys != row_keys and sorted(column_keys) == sorted(row_keys):
        order = np.argsort(column_keys)[np.argsort(row_keys).argsort()]
        matrix = matrix[:, order]
        columns = [columns[position] for position in order]
    elif column_keys != row_keys and set(column_keys) & set(row_keys) and not _has_constant_diagonal(table, columns):
        raise table.build_ambiguity_error("the names along the top of this matrix are not those down its side")
    is_mirrored = _mirror_triangle(table, matrix, columns, missing)
    if missing or (missing == 0 and not is_mirrored):
        matrix[matrix == missing] = np.inf
    np.fill_diagonal(matrix, 0)
    _reject_invalid_distances(table, matrix, columns, missing)
    if pairs.find_row_role(table.header[table.columns[0]]) == "to":
        table.source.notes.append("from each column to each row")
        matrix = matrix.T
    return Cities(city_names, matrix=matrix)


def read_pair_list(table: Table, pair_columns: pairs.PairColumns, missing: float | None) -> Cities:
    """Read a row for each pair of cities. If no pair is listed in both directions, distances are symmetric."""
    value_columns = table.selected_columns or [
        column for column in pair_columns.others if column in table.numeric_columns
    ]
    if len(value_columns) != 1:
        choices = {
            f"for {table.describe_column(column)}": {"columns": table.get_references([column])}
            for column in value_columns
        }
        raise table.build_ambiguity_error("a list of pairs needs exactly one column of distances", choices)
    other_columns = [column for column in pair_columns.others if column not in value_columns]
    if not table.selected_columns and any(any(table.get_column(column)) for column in other_columns):
        cause = f"it is not clear what {table.describe_columns(other_columns)} should mean for the tour"
        raise table.build_ambiguity_error(cause, {"to ignore that": {"columns": table.get_references(value_columns)}})
    values = table.parse_numbers(value_columns)
    if missing is not None:
        values[values == missing] = np.inf
    _reject_invalid_distances(table, values, value_columns, missing)
    city_names, matrix = pairs.build_matrix(table, pair_columns, values[:, 0], MAX_MATRIX_CITIES)
    np.fill_diagonal(matrix, np.nan)
    table.source.notes.append(f"distances of pairs from column {table.describe_column(value_columns[0])}")
    if np.isnan(matrix + matrix.T).all():
        matrix = np.fmin(matrix, matrix.T)
        table.source.notes.append("the same in both directions")
    np.fill_diagonal(matrix, 0)
    is_absent = np.isnan(matrix)
    if is_absent.any() and missing is None:
        origin, destination = (quote_text(city_names[city]) for city in divmod(int(is_absent.argmax()), len(matrix)))
        choices_for_absent = {"if pairs that are not listed have no edge": {"missing": np.inf}}
        raise table.source.build_error(
            f"no row gives the distance from {origin} to {destination}", None, choices_for_absent
        )
    matrix[is_absent] = np.inf
    return Cities(city_names, matrix=matrix)


def _reject_invalid_distances(table: Table, values: Floats, columns: list[int], missing: float | None) -> None:
    table.reject_cells(~(values > -np.inf), columns, INVALID_DISTANCE_MESSAGE)
    minimum = float(values.min())
    if missing != np.inf and minimum < 0:
        choices = {"if it marks a missing edge": {"missing": minimum}, "if it is a gain": {"missing": np.inf}}
        table.reject_cells(values == minimum, columns, INVALID_DISTANCE_MESSAGE, choices)


def _mirror_triangle(table: Table, matrix: Floats, columns: list[int], missing: float | None) -> bool:
    """Fill a triangle that is blank, or all zeros if `missing` is 0, from the other. Return whether one was filled."""
    lower = np.tri(len(matrix), k=-1, dtype=bool)
    is_filled = (matrix > 0) | (matrix < 0)
    empty_triangles = [triangle for triangle in (lower, lower.T) if not (is_filled & triangle).any()]
    if len(empty_triangles) != 1:
        return False
    [triangle] = empty_triangles
    has_zeros = (triangle & (matrix == 0)).any()
    if has_zeros and missing not in (0, np.inf):
        choices: Choices = {"if it mirrors the other": {"missing": 0}, "if those edges are free": {"missing": np.inf}}
        raise table.build_ambiguity_error("one half of the matrix holds only zeros", choices)
    if has_zeros and missing != 0:
        return False
    if len(table.columns) == len(matrix) and not any(table.header) and is_filled.diagonal().any():  # may lack a city
        raise table.source.build_error("half a matrix needs names, or zeros on its diagonal", table.lines[0])
    for index, row_mask in enumerate(triangle):
        texts = set(compress(map(table.get_row(index).__getitem__, columns), row_mask.tolist()))
        if words := [cell for cell in texts if not (cells.MISSING.fullmatch(cell) or cells.is_number(cell))]:
            raise table.source.build_error(f"{quote_text(min(words))} {INVALID_DISTANCE_MESSAGE}", table.lines[index])
    np.copyto(matrix, matrix.T, where=triangle)
    table.source.notes.append("one half mirrored")
    return True


def _has_constant_diagonal(table: Table, columns: list[int]) -> bool:
    """Return whether the diagonal holds one number throughout, or no numbers."""
    diagonal = [row[column] for row, column in zip(table.sample, columns, strict=False)]
    return len({cell.rstrip("0.,") if cells.is_number(cell) else None for cell in diagonal}) == 1
