"""Set-ups from a second table: a square one or a list of pairs, by job or by family."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from coinac.formats.errors import join_items, quote_text
from coinac.formats.sequencing import roles
from coinac.formats.sequencing.columns import JobColumns
from coinac.formats.sequencing.options import JobOptions
from coinac.formats.sequencing.rows import DEPOT_WORD
from coinac.formats.sequencing.times import MAX_AMBIGUOUS_DURATION, JobTimes
from coinac.formats.source import InputSource
from coinac.formats.tabular import cells, pairs, units
from coinac.formats.tabular.table import Table
from coinac.problems.sequencing.jobs import MAX_JOBS
from coinac.runtime.types import Floats

MAX_PAIRS = 1_000_000
INVALID_SETUP_MESSAGE = "is not a set-up time (to forbid a changeover, write inf)"
REVERSED_DIRECTION = re.compile(
    r"rows?\W+(are |is )?(the )?(to|next)\b|from (the |each )?column|^from\W*$", re.IGNORECASE
)
MIN_SETUP_IN_MINUTES = 5  # beside durations in hours or days, a set-up this large could be minutes


class SetupTable:
    """A table of set-ups, matched to the jobs by whichever of their columns its labels fit.

    Attributes:
        is_by_job: Whether its labels are jobs rather than families.
        distance_unit: The unit of distance that it states, if it holds distances rather than times.
    """

    def __init__(self, source: InputSource, columns: JobColumns, row_names: list[str], options: JobOptions) -> None:
        self._source = source
        self._columns = columns
        self._options = options
        self._row_names = row_names
        jobs = columns.table
        family = [columns.by_role["family"]] if "family" in columns.by_role else []
        candidates = [
            *family,
            *columns.labels,
            *(column for column in columns.get_unresolved() if column in jobs.text_columns),
        ]
        self._labels_by_column: dict[int | None, list[str]] = {column: jobs.get_column(column) for column in candidates}
        self._labels_by_column[None] = row_names
        self._known_keys = {cells.to_key(label) for labels in self._labels_by_column.values() for label in labels}
        self._table = table = Table(
            source, max_rows=MAX_PAIRS, max_columns=MAX_JOBS + 2, count_headings=self._count_headings
        )
        self._pair_columns = pairs.find_pair_columns(table.header)
        self._corner = table.header[table.columns[0]]
        self._captions = [*table.captions, *(row[0] for row in table.sample if not any(row[1:]))]
        self._captions += [table.sheet.title] if table.sheet else []
        self._captions.append(Path(source.path).stem if source.workbook == b"" else "")
        value_headings = [table.header[column] for column in self._pair_columns.others] if self._pair_columns else []
        distance = units.DISTANCE_UNIT.search(
            " ".join([self._corner, *value_headings, *self._captions]).replace("_", " ")
        )
        self.distance_unit = distance[0] if distance else None
        self.is_by_job = True
        self._unit: str | None = None
        self._value_columns: list[int] = []

    @property
    def has_time_unit(self) -> bool:
        """Whether the matrix that was read states a unit of time."""
        return self._unit is not None

    def read_matrix(self, job_rows: list[int], depot: int | None, times: JobTimes, durations: Floats) -> Floats:
        """Return the set-ups between the jobs, with a last row and column for the start and the end of a line."""
        table = self._table
        if not any(table.header) and len(table) == len(table.columns):
            return self._read_unlabelled(job_rows, depot, times, durations)
        row_labels, column_labels, values = self._read_labelled(times)
        row_indices = {cells.to_key(label): index for index, label in enumerate(row_labels)}
        column_indices = {cells.to_key(label): index for index, label in enumerate(column_labels)}
        keys = self._match_jobs(job_rows, row_indices.keys() & column_indices.keys())
        if len(row_indices) < len(row_labels) or len(column_indices) < len(column_labels):
            raise self._source.build_error("a label of the set-ups is given twice")
        used_keys = list(dict.fromkeys(keys))
        depot_keys = [key for key in self._list_depot_keys(depot) if key not in used_keys]
        start_keys = [key for key in (*depot_keys, "start") if key in row_indices and key not in used_keys]
        end_keys = [key for key in ("end", "start", *depot_keys) if key in column_indices and key not in used_keys]
        if not start_keys and self.is_by_job:
            self._raise_if_depot_unmatched(
                depot, [label for label in row_labels if cells.to_key(label) not in used_keys]
            )
        rows = [row_indices[key] for key in (*used_keys, *start_keys[:1])]
        columns = [column_indices[key] for key in (*used_keys, *end_keys[:1])]
        matrix = values[np.ix_(rows, columns)]
        self._clear_diagonal(matrix, used_keys)
        self._reject_invalid(matrix, [row_labels[row] for row in rows], [column_labels[column] for column in columns])
        self._raise_if_unit_ambiguous(matrix, times, durations)
        matrix = np.pad(matrix, [(0, len(used_keys) + 1 - size) for size in matrix.shape])
        direction = "from each column to each row" if self._is_transposed() else "from each row to each column"
        self._source.notes.append(
            f"set-ups by {'job' if self.is_by_job else 'family'}, {'as pairs' if self._pair_columns else direction}"
        )
        indices = {key: index for index, key in enumerate(used_keys)}
        order = [*(indices[key] for key in keys), len(used_keys)]
        return matrix[np.ix_(order, order)]

    def assign_family_column(self) -> None:
        """Give the role `family` to a column without a role whose values are the labels of the set-ups."""
        table = self._table
        label_columns = self._pair_columns[:2] if self._pair_columns else table.columns[:1]
        keys = {cells.to_key(cell) for column in label_columns for cell in table.get_column(column)}
        for column in self._columns.get_unresolved():
            values = {cells.to_key(cell) for cell in self._labels_by_column.get(column, ())} - {""}
            if values and 2 * len(values & keys) > len(values) and "family" not in self._columns.by_role:
                self._columns.assign_role("family", column)

    def _count_headings(self, row: list[str]) -> int:
        """Return how many cells are labels of jobs, if the row could be the header."""
        if pairs.find_pair_columns(row[:10]):
            return MAX_JOBS
        keys = [cells.to_key(cell) for cell in row]
        has_job_width = len(row) in (len(self._row_names), len(self._row_names) - 1)
        is_data = all(map(cells.is_number, row[:2])) and (has_job_width or not self._known_keys.issuperset(keys[1:]))
        return 0 if is_data else len(self._known_keys.intersection(keys) - {""})

    def _find_unit(self, heading: str) -> str | None:
        if self._options.setups_unit or self.distance_unit:
            return self._options.setups_unit
        stated = {units.find_time_unit(heading)} - {None} or units.find_caption_units(self._captions)
        if len(stated) > 1:
            choices = {f"for {unit}": {"setups_unit": unit} for unit in sorted(map(str, stated))}
            raise self._source.build_error("the set-ups state more than one unit", None, choices)
        return stated.pop() if stated else None

    def _parse_values(self, columns: list[int], heading: str, times: JobTimes) -> Floats:
        self._value_columns = columns
        self._unit = self._find_unit(heading)
        if self._unit:
            self._source.notes.append(f"set-ups in {self._unit}")
        return times.parse_durations(self._table, columns, "" if self.distance_unit else heading, self._unit)

    def _read_unlabelled(self, job_rows: list[int], depot: int | None, times: JobTimes, durations: Floats) -> Floats:
        table = self._table
        if len(table) not in (len(job_rows), len(self._row_names)):
            cause = f"set-ups without labels need a row for each of the {len(job_rows):,} jobs, not {len(table):,}"
            raise self._source.build_error(cause)
        if depot is not None and len(table) == len(job_rows):
            self._raise_if_depot_unmatched(depot, [])
        matrix = self._parse_values(table.columns, "", times)
        np.fill_diagonal(matrix, 0)
        table.reject_cells(~(matrix >= 0), table.columns, INVALID_SETUP_MESSAGE)
        self._raise_if_unit_ambiguous(matrix, times, durations)
        self._source.notes.append("set-ups by job, in the order of the jobs")
        if len(table) == len(job_rows):
            return np.pad(matrix, (0, 1))
        order: list[Any] = [*job_rows, depot]
        return matrix[np.ix_(order, order)]

    def _read_labelled(self, times: JobTimes) -> tuple[list[str], list[str], Floats]:
        """Return the labels of the predecessors, those of the successors, and the set-ups between them."""
        table = self._table
        if self._pair_columns:
            others = [column for column in self._pair_columns.others if not roles.is_descriptive(table.header[column])]
            if len(others) != 1:
                cause = "a list of set-ups needs three columns: from, to and the time"
                raise table.build_ambiguity_error(cause)
            values = self._parse_values(others, table.header[others[0]], times)
            origins, destinations = (table.get_column(column) for column in self._pair_columns[:2])
            is_diagonal = np.equal(origins, destinations)[:, None]
            table.reject_cells(~(values >= 0) & ~is_diagonal, others, INVALID_SETUP_MESSAGE)
            labels, matrix = pairs.build_matrix(table, self._pair_columns, values[:, 0], MAX_JOBS + 2)
            return labels, labels, matrix
        if len(table.columns) < 2:
            raise self._source.build_error("set-ups are a square table or a list of pairs, but this has one column")
        side = table.get_column(table.columns[0])
        top = [table.header[column] for column in table.columns[1:]]
        matrix = self._parse_values(table.columns[1:], self._corner, times)
        return (top, side, matrix.T) if self._is_transposed() else (side, top, matrix)

    def _is_transposed(self) -> bool:
        if self._pair_columns:
            return False
        role = self._options.setups_rows or pairs.find_row_role(self._corner)
        hints = [self._corner] if pairs.names_destination(self._corner) else []
        hints += [
            text for text in self._captions if REVERSED_DIRECTION.search(text) or pairs.find_row_role(text) == "to"
        ]
        if role is None and hints:
            choices = {
                "if a row is the job before": {"setups_rows": "from"},
                "if it is the job after": {"setups_rows": "to"},
            }
            cause = f"{quote_text(hints[0])} could mean that the set-ups are from each column to each row"
            raise self._source.build_error(cause, None, choices)
        return role == "to"

    def _match_jobs(self, job_rows: list[int], available_keys: set[str]) -> list[str]:
        """Return each job's key, from the column of the jobs that the set-ups cover best."""
        keys_by_column = {
            column: [cells.to_key(labels[row]) for row in job_rows] for column, labels in self._labels_by_column.items()
        }
        missing_fractions = {
            column: len(set(keys) - available_keys) / len(set(keys)) for column, keys in keys_by_column.items()
        }
        column = min(missing_fractions, key=missing_fractions.__getitem__)
        keys = keys_by_column[column]
        labels = self._labels_by_column[column]
        absent = dict.fromkeys(
            labels[row] for row, key in zip(job_rows, keys, strict=True) if key not in available_keys
        )
        if absent:
            layout = "set-ups are a square table with the jobs or families along the top and down the side"
            listing = join_items(map(quote_text, absent))
            raise self._source.build_error(f"{layout}, or a list headed from, to and time. This lacks {listing}")
        is_family = column is not None and column == self._columns.by_role.get("family")
        self.is_by_job = not is_family and len(set(keys)) == len(keys)
        return keys

    def _list_depot_keys(self, depot: int | None) -> list[str]:
        if depot is None:
            return [] if self._options.depot is False else [cells.to_key(self._options.depot or "depot")]
        keys = [cells.to_key(labels[depot]) for labels in self._labels_by_column.values()]
        return [*filter(None, keys), "depot"]

    def _raise_if_depot_unmatched(self, depot: int | None, unused_labels: list[str]) -> None:
        if depot is not None:
            raise self._source.build_error(
                f"the set-ups have no row for the depot, {quote_text(self._row_names[depot])}"
            )
        if self._options.depot:
            raise ValueError(f"depot must be a row of the jobs or of the set-ups, not {self._options.depot!r}")
        suspects = [label for label in unused_labels if len(unused_labels) == 1 or DEPOT_WORD.search(label)]
        if suspects and self._options.depot is None:
            choices: dict[str, dict[str, object]] = {
                "if it is": {"depot": suspects[0]},
                "to ignore it": {"depot": False},
            }
            raise self._source.build_error(
                f"{quote_text(suspects[0])} is not a job, so it could be the depot", None, choices
            )

    def _clear_diagonal(self, matrix: Floats, keys: list[str]) -> None:
        """Set to 0 the entries from a label to itself that are only a mark, and that from the start to the end."""
        for index in range(min(matrix.shape)):
            if (
                self.is_by_job
                or index == len(keys)
                or (not matrix[index, index] >= 0 and self._has_diagonal_mark(keys[index]))
            ):
                matrix[index, index] = 0

    def _has_diagonal_mark(self, key: str) -> bool:
        if self._pair_columns:
            return True
        table = self._table
        row = [cells.to_key(cell) for cell in table.get_column(table.columns[0])].index(key)
        cell = table.get_row(row)[[cells.to_key(heading) for heading in table.header].index(key, 1)]
        return cells.is_blank(cell) or cells.is_number(cell) or len(cell) == 1

    def _reject_invalid(self, matrix: Floats, row_labels: list[str], column_labels: list[str]) -> None:
        if self._pair_columns:  # a list need not give the way to the start, or on to the end
            matrix[:, [cells.to_key(label) == "start" for label in column_labels]] = 0
        if (matrix >= 0).all():
            return
        row, column = divmod(int((matrix >= 0).argmin()), matrix.shape[1])
        pair = (row_labels[row], column_labels[column])
        if self._pair_columns:
            raise self._source.build_error(
                f"no row gives the set-up from {quote_text(pair[0])} to {quote_text(pair[1])}"
            )
        side_label, top_label = reversed(pair) if self._is_transposed() else pair
        is_row = [label == side_label for label in self._table.get_column(self._table.columns[0])]
        self._table.reject_cells(is_row, [self._table.header.index(top_label, 1)], INVALID_SETUP_MESSAGE)

    def _raise_if_unit_ambiguous(self, matrix: Floats, times: JobTimes, durations: Floats) -> None:
        """Raise if plain set-ups state no unit, and that of the durations is not the only plausible one."""
        has_plain_numbers = any(
            cells.is_number(row[column]) and row[column] != "0"
            for row in self._table.sample
            for column in self._value_columns[: cells.SAMPLE_SIZE]
        )
        if self._unit or self._options.unit or self._options.speed or self.distance_unit or not has_plain_numbers:
            return
        finite = matrix[np.isfinite(matrix)]
        longest = finite.max(initial=0)
        if times.unit in ("hours", "days") and (
            longest >= MIN_SETUP_IN_MINUTES or longest > durations.max() or times.unit == "days"
        ):
            alternative = "hours" if times.unit == "days" else "minutes"
        elif (
            times.unit == "minutes"
            and longest <= MAX_AMBIGUOUS_DURATION
            and (finite % 1).any()
            and not (finite % 0.25).any()
        ):
            alternative = "hours"
        elif times.unit == "seconds" and 0 < 10 * longest < np.median(durations):
            alternative = "minutes"
        else:
            return
        choices = {f"for {unit}": {"setups_unit": unit} for unit in (alternative, times.unit)}
        raise self._source.build_error(
            f"the set-ups state no unit, and the durations are in {times.unit}", None, choices
        )
