"""QAPLIB's .dat files: the size n, then two n × n matrices."""

import re

import numpy as np

from coinac.formats.blocks import NumberBlock
from coinac.formats.source import InputSource
from coinac.formats.tabular.cells import make_default_names
from coinac.problems import QAP
from coinac.problems.qap.problem import MAX_FACILITIES
from coinac.runtime.atomic_file import PathLike

FIRST_LINE = re.compile(r"\s*(\S+)((?:[^\S\n]+\S+){1,2}[^\S\n]*\n|)")


def read_qap(path: PathLike, *, encoding: str | None = None) -> QAP:
    """Read a QAPLIB instance.

    Args:
        path: The file, which may be gzipped.
        encoding: The encoding of its text. By default it is detected.

    Returns:
        The problem, with locations named from 1.

    Raises:
        FormatError: With the file, the line and the cause.
    """
    source = InputSource(path, encoding=encoding)
    first_line = FIRST_LINE.match(source.text)
    if first_line is None:
        raise source.build_error("a QAP is read from QAPLIB's text, not from a workbook")
    n = NumberBlock(source, "the number of facilities", *first_line.span(1)).parse_size(MAX_FACILITIES)
    block = NumberBlock(source, "the file", first_line.end(1), len(source.text))
    # Some files add the optimum, either on the line of n or on a last line of its own.
    extra_count = len(block.parse_numbers()) - 2 * n * n
    first_line_extra_count = len(first_line[2].split())
    if extra_count >= first_line_extra_count:
        block = block._replace(start=first_line.end())
        extra_count -= first_line_extra_count
    body, _, last_line = source.text.rstrip().rpartition("\n")
    if extra_count == len(last_line.split()) == 1:
        block = block._replace(stop=len(body))
    values = block.parse_exactly(2 * n * n, f"two {n} × {n} matrices")
    block.reject_values(~np.isfinite(values), values, "is not a finite number")
    with source.translate_value_errors():
        return QAP(*values.reshape(2, n, n), names=make_default_names(n))
