"""Writing the solutions of any problem as CSV or as a workbook."""

from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from coinac.core.problem import Problem
from coinac.core.result import Result
from coinac.formats.tabular import writer
from coinac.runtime.atomic_file import PathLike

UNSUPPORTED_SUFFIXES = (".xls", ".xlsm", ".xlsb", ".ods", ".numbers", ".gz", ".zip")
MAX_BUFFERED_CELLS = 1_000_000


def write_csv(path: PathLike, problem: Problem, result: Result | Any) -> None:
    """Write solutions with their values. An existing file is replaced only once the new one is complete.

    A permutation takes one row: its values, then its items by name. A bit string takes a row for each run, or one
    row if its bits have names. A schedule takes a row for each job, with a `violation` column if it is infeasible.

    >>> import tempfile
    >>> from pathlib import Path
    >>> from coinac import FlowShop, write_csv
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     path = Path(directory, "best.csv")
    ...     write_csv(path, FlowShop([[1, 9], [2, 1]], names=["A", "B"]), [[0, 1]])
    ...     path.read_text().split()
    ['makespan,1,2', '11,A,B']

    Args:
        path: The output file: a workbook if the name ends in .xlsx, and otherwise CSV.
        problem: The problem that was solved.
        result: A `Result`, or any list of solutions.

    Raises:
        ValueError: If the suffix is that of another format, or the table does not fit in a sheet.
    """
    validate_output_path(path, problem)
    is_workbook = Path(path).suffix.lower() == ".xlsx"
    escape: Callable[[str], str] = str if is_workbook else writer.escape_formula
    batch = problem.space.validate_batch(result.solutions if isinstance(result, Result) else result)
    if isinstance(result, Result):
        values = result.values
    else:
        values = np.array([problem(solution) for solution in problem.space.decode_solutions(batch)])
    header, rows, texts = problem.create_presenter().tabulate_solutions(
        batch, values.reshape(len(values), -1).tolist(), escape, has_typed_cells=is_workbook
    )
    table = chain([[escape(heading) for heading in header]], rows)
    if is_workbook:
        _validate_column_count(path, len(header))
        writer.write_workbook(path, table, is_large=len(batch) * problem.n > MAX_BUFFERED_CELLS)
    else:
        writer.write_delimited(path, table, is_ascii=all(text.isascii() for text in chain(header, texts)))


def validate_output_path(path: PathLike, problem: Problem) -> None:
    """Raise `ValueError` if `write_csv` cannot write this problem's solutions in the format that `path` names."""
    suffix = Path(path).suffix.lower()
    if suffix in UNSUPPORTED_SUFFIXES:
        raise ValueError(f"cannot write {path}: choose a name that ends in .csv or .xlsx")
    if suffix == ".xlsx":
        _validate_column_count(path, problem.objective_count + problem.create_presenter().count_item_columns())


def _validate_column_count(path: PathLike, column_count: int) -> None:
    if column_count > writer.MAX_SHEET_COLUMNS:
        limit = f"{writer.MAX_SHEET_COLUMNS:,} columns"
        raise ValueError(f"cannot write {path}: a sheet has a limit of {limit}, so choose .csv")
