"""Reading a flow shop from any of its formats."""

from collections.abc import Sequence
from typing import Unpack

from coinac.formats.choices import verify_choices
from coinac.formats.flowshop import processing_times, taillard
from coinac.formats.source import Frame, InputSource, ReadOptions
from coinac.formats.tabular.cells import make_default_names
from coinac.formats.tabular.table import Table
from coinac.problems import FlowShop
from coinac.problems.flowshop.problem import MAX_JOBS
from coinac.runtime.atomic_file import PathLike
from coinac.runtime.validation import validate_choice, validate_integer

LAYOUTS = ("taillard", "table")
ORIENTATIONS = ("jobs", "machines")


@verify_choices
def read_flowshop(
    path: PathLike | Frame,
    index: int | None = None,
    *,
    objective: str | Sequence[str] = "makespan",
    layout: str | None = None,
    rows: str | None = None,
    **options: Unpack[ReadOptions],
) -> FlowShop:
    """Read one of Taillard's layouts, or a table with a row for each job and a column for each machine.

    >>> import tempfile
    >>> from pathlib import Path
    >>> from coinac import read_flowshop
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     path = Path(directory, "jobs.csv")
    ...     _ = path.write_text("job,cut,weld\\nA,1,9\\nB,2,1")
    ...     read_flowshop(path, objective="flow_time").names
    ('A', 'B')

    Args:
        path: A text file, a workbook or a data frame.
        index: Which instance, from 0, where the file holds several.
        objective: As for `FlowShop`.
        layout, rows: Whether the file is "taillard" or a "table", and whether its rows are "jobs" or "machines".
        columns: The machines, in the order visited.
        lines, names, ids, decimal, sheet, hidden, encoding, explain: As for `read_tsp`.

    Returns:
        The problem, whose `names` are the file's.

    Raises:
        FormatError: With the file, the line, the cause, and any keywords that resolve it.
    """
    FlowShop([[0]], objective)  # an invalid objective raises ValueError here, not FormatError below
    index = None if index is None else validate_integer("index", index, 0)
    layout = None if layout is None else validate_choice("layout", layout, LAYOUTS)
    rows = None if rows is None else validate_choice("rows", rows, ORIENTATIONS)
    source = InputSource(path, **options)
    if layout == "taillard" or (layout is None and taillard.is_taillard_file(source)):
        instances = [(times, make_default_names(len(times))) for times in taillard.read_instances(source, rows)]
        source.notes.append("Taillard's layout")
    else:
        instances = [processing_times.read_times(Table(source, max_rows=MAX_JOBS, max_columns=MAX_JOBS), rows)]
    count = len(instances)
    if (index is None and count > 1) or (index or 0) >= count:
        content = f"{count} instances, numbered from 0 to {count - 1}" if count > 1 else "one instance"
        raise source.build_error(f"the file holds {content}", None, {"for the first": {"index": 0}})
    source.report_notes()
    times, names = instances[index or 0]
    with source.translate_value_errors():
        validate_integer("the number of jobs", len(times), 1, MAX_JOBS)
        return FlowShop(times, objective, names=names)
