"""Taillard's flow shops: a line that begins `jobs machines`, then the times. A file may hold several."""

import re
from collections.abc import Iterator

import numpy as np

from coinac.formats.blocks import NumberBlock
from coinac.formats.errors import FormatError, quote_text
from coinac.formats.source import InputSource
from coinac.formats.tabular import cells
from coinac.problems.flowshop.problem import MAX_JOBS, MAX_MACHINES
from coinac.runtime.types import Floats

NUMBERS_LINE = re.compile(r"^[ \t]*[-+]?\.?\d[-+.\deE \t]*$", re.MULTILINE)
DIGIT_LINE = re.compile(r"^[ \t]*[-+]?\.?\d.*", re.MULTILINE)
SIZES = re.compile(r"[ \t]*(\d+)[ \t]+(\d+)((?:[ \t]+\S+){0,3})[ \t]*")
CAPTION = re.compile(r"number\s+of\s+jobs\W+number\s+of\s+machines", re.IGNORECASE)
ORIENTATION_CHOICES = {"if a row is a job": {"rows": "jobs"}, "if it is a machine": {"rows": "machines"}}


def is_taillard_file(source: InputSource) -> bool:
    """Return whether the first line of numbers gives sizes, rather than the first job's times."""
    if CAPTION.search(source.text, 0, 2_000):
        return True
    sizes, next_row = map(str.split, [*NUMBERS_LINE.findall(source.text, 0, 100_000), "", ""][:2])
    if not (2 <= len(sizes) <= 5 and all(map(str.isdecimal, sizes))):
        return False
    if next_row and len(next_row) != len(sizes):
        is_table_header = cells.is_counter(sizes) and len(next_row) == len(sizes) + 1
        return not is_table_header
    try:  # the next line is as wide as a table's would be, so only the counts can distinguish them
        read_instances(source, "jobs")
    except FormatError:
        if source.text.split() != sizes or len(sizes) in (3, 4):  # a table, not a truncated file
            return False
    choices = {"for their numbers": {"layout": "taillard"}, "for times": {"layout": "table"}}
    raise source.build_error("the first numbers could be those of jobs and machines, or a job's times", None, choices)


def read_instances(source: InputSource, rows: str | None) -> list[Floats]:
    """Return the times of each instance, as jobs × machines. `rows` gives the orientation of a square one."""
    last_line = (source.options.get("lines") or "").partition("-")[2]
    if last_line:
        source.text = "\n".join(source.text.split("\n")[: int(last_line)])
    lines = NUMBERS_LINE.finditer(source.text)
    instances: list[Floats] = []
    for size_line in lines:
        try:
            instances.append(_read_instance(source, size_line, lines, rows))  # consumes the instance's lines
        except FormatError as error:
            if instances and not error.choices:
                _raise_if_section(source, size_line.start())
            raise
    if not instances:
        raise source.build_error("no line gives the numbers of jobs and machines")
    return instances


def _raise_if_section(source: InputSource, offset: int) -> None:
    """Raise if the numbers at `offset` follow a title that does not introduce another instance."""
    preceding_text, _, title = source.text[:offset].rstrip().rpartition("\n")
    if not NUMBERS_LINE.fullmatch(title) and not CAPTION.search(title):
        line = preceding_text.count("\n") + 2
        cause = f"the section {quote_text(title.strip())} is not supported: a flow shop has only processing times"
        raise source.build_error(cause, line, {"to ignore it": {"lines": f"1-{line - 1}"}})


def _read_instance(
    source: InputSource, size_line: re.Match[str], lines: Iterator[re.Match[str]], rows: str | None
) -> Floats:
    sizes = SIZES.fullmatch(source.text, *size_line.span())
    if not sizes:
        cause = f"expected the numbers of jobs and machines, not {quote_text(size_line[0])}"
        raise source.build_error_at(size_line.start(), cause)
    job_count = NumberBlock(source, "the number of jobs", *sizes.span(1)).parse_size(MAX_JOBS)
    machine_count = NumberBlock(source, "the number of machines", *sizes.span(2)).parse_size(MAX_MACHINES)
    first_line = DIGIT_LINE.search(source.text, size_line.end())  # even a damaged line, so that it is reported
    if first_line is None:
        raise source.build_error_at(size_line.start(), "the file is cut off: no times follow this line")
    first_row = first_line[0].split()
    could_be_pairs = len(first_row) == 2 * machine_count and cells.is_counter(first_row[::2])
    has_pairs = could_be_pairs and (job_count != len(first_row) or first_row[0] == "0")
    expected_count = job_count * machine_count * (2 if has_pairs else 1)
    stop = len(source.text)
    number_count = 0
    for line in lines:
        number_count += len(line[0].split())
        if number_count >= expected_count:
            stop = line.end()
            break
    block = NumberBlock(source, "the instance", first_line.start(), stop)
    times = block.parse_exactly(expected_count, f"{job_count} jobs on {machine_count} machines")
    block.reject_values(~np.isfinite(times) | (times < 0), times, "is not a processing time")
    if has_pairs:
        pairs = times.reshape(job_count, machine_count, 2)
        is_out_of_order = (pairs != pairs[0]) & (True, False)
        cause = "is out of turn: in a flow shop, all jobs take the machines in one order"
        block.reject_values(is_out_of_order, pairs, cause)
        return pairs[:, :, 1]
    has_seed = bool(sizes[3])  # only Taillard's own files have one, and their rows are machines
    if job_count == machine_count > 1 and not (rows or has_seed):
        cause = "there are as many jobs as machines, so a row could be either"
        raise source.build_error_at(size_line.start(), cause, ORIENTATION_CHOICES)
    rows_are_jobs = rows == "jobs" if job_count == machine_count else len(first_row) == machine_count
    return times.reshape(job_count, machine_count) if rows_are_jobs else times.reshape(machine_count, job_count).T
