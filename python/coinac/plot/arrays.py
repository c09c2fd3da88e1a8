"""Matrices and bit strings."""

from typing import Any

import numpy as np
lazy from matplotlib.axes import Axes

from coinac.bits import BitString
from coinac.core.result import Result
from coinac.permutations.learning import Matrices
from coinac.plot.arguments import validate_argument_type
from coinac.problems.tsp.local_search import CandidateMatrix
from coinac.runtime.drawing import prepare_axes, set_integer_ticks
from coinac.runtime.types import Array, Floats
from coinac.runtime.validation import validate_array, validate_integer

MAX_BIN_COUNT = 1_000
MAX_MATRIX_SIZE = 10_000  # rows or columns


def matrix(
    matrix: Any,
    *,
    ax: Axes | None = None,
    xlabel: str = "next city",
    ylabel: str = "city",
    label: str | None = "probability",
    vmax: float | None = None,
    first: int = 0,
) -> Axes:
    """Plot a matrix as a heat map, in which larger entries are darker.

    >>> from coinac import plot
    >>> plot.matrix([[0, 1], [2, 3]], first=1).get_xlim() == (0.5, 2.5)
    True

    Args:
        matrix: A 2-D array, or COIN's `result.model`. Of a model with two matrices, `edge` is drawn.
        ax: The axes to draw on. By default those of a new figure.
        xlabel: The label of the columns.
        ylabel: The label of the rows.
        label: The label of the colour bar. None omits the colour bar.
        vmax: The value that is drawn black. By default the largest entry.
        first: The number of the first row and column.

    Returns:
        The axes.

    Raises:
        TypeError: If `matrix` is None, a `Result`, or the model of another algorithm.
        ValueError: If `matrix` is empty, is not 2-D, or has more than 10,000 rows or columns.
    """
    entries = _convert_to_dense_matrix(matrix)
    row_count, column_count = entries.shape
    ax = prepare_axes(ax, xlabel, ylabel)
    origin = first - 0.5
    extent = (origin, origin + column_count, origin + row_count, origin)
    vmin = entries[np.isfinite(entries)].min(initial=0)
    image = ax.imshow(entries, "Greys", vmin=vmin, vmax=vmax, extent=extent)
    set_integer_ticks(ax.xaxis)
    set_integer_ticks(ax.yaxis)
    if label is not None:
        ax.figure.colorbar(image, ax=ax, shrink=0.85).set_label(label, parse_math=False)
    return ax


def _convert_to_dense_matrix(matrix: Any) -> Floats:
    if isinstance(matrix, Matrices):
        matrix = matrix.edge
    elif isinstance(matrix, CandidateMatrix):
        city_count = validate_integer("the number of cities in plot.matrix", len(matrix.columns), 1, MAX_MATRIX_SIZE)
        dense = np.zeros((city_count, city_count))
        np.add.at(dense, (np.arange(city_count)[:, None], matrix.columns), matrix.probabilities)
        matrix = dense
    elif matrix is None or isinstance(matrix, Result) or hasattr(matrix, "_fields"):
        raise TypeError(f"plot.matrix draws a 2-D array or COIN's result.model, got {type(matrix).__name__}")
    entries = validate_array("matrix", matrix, MAX_MATRIX_SIZE)
    if entries.ndim != 2 or not entries.size:
        raise ValueError(f"matrix must have rows and columns, got shape {entries.shape}")
    return entries


def bits(bitstring: BitString, *, ax: Axes | None = None) -> Axes:
    """Plot the fraction of ones in each of up to 1,000 equal bins of a bit string.

    >>> from coinac import BitString, plot
    >>> plot.bits(BitString("0110")).get_title()
    '2 ones in 4 bits'

    Args:
        bitstring: The bit string.
        ax: The axes to draw on. By default those of a new figure.

    Returns:
        The axes.

    Raises:
        TypeError: If `bitstring` is not a `BitString`.
    """
    validate_argument_type("bits", bitstring, BitString)
    length = len(bitstring)
    bin_size = (length + MAX_BIN_COUNT - 1) // MAX_BIN_COUNT
    bin_edges = np.append(np.arange(0, length, bin_size), length)
    one_counts = _count_ones_by_bin(bitstring, bin_size, bin_edges)
    ax = prepare_axes(ax, "position", "bit" if bin_size == 1 else f"fraction of ones in {bin_size:,} bits")
    ax.stairs(one_counts / np.diff(bin_edges), bin_edges, fill=True, color="0.35")
    ax.set(xlim=(0, length), ylim=(0, 1.05), title=f"{bitstring.count():,} ones in {length:,} bits")
    set_integer_ticks(ax.xaxis)
    return ax


def _count_ones_by_bin(bitstring: BitString, bin_size: int, bin_edges: Array) -> Array:
    if bitstring.packed:
        return np.array([np.count_nonzero(chunk) for chunk in bitstring.chunks(bin_size, bool)])
    run_ends = np.append(bitstring.switches, len(bitstring))
    ones_by_run = np.diff(run_ends, prepend=0)
    ones_by_run[::2] = 0  # runs alternate, starting with a run of zeros that may be empty
    one_counts: Array = np.diff(np.interp(bin_edges, run_ends, ones_by_run.cumsum()))
    return one_counts
