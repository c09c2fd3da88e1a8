"""The arguments of `Sequencing` from a planner's table of jobs."""

from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from coinac.formats.errors import join_items, quote_text
from coinac.formats.sequencing import captions, machines, precedence, roles, rows, travel, weights
from coinac.formats.sequencing.columns import JobColumns
from coinac.formats.sequencing.options import JobOptions
from coinac.formats.sequencing.setups import MIN_SETUP_IN_MINUTES, SetupTable
from coinac.formats.sequencing.times import JobTimes
from coinac.formats.sequencing.windows import WindowResolver
from coinac.formats.source import InputSource
from coinac.formats.tabular import cells, units
from coinac.formats.tabular.table import Table
from coinac.problems import TSP
from coinac.problems.sequencing.jobs import MAX_JOBS, build_setup_matrix
from coinac.problems.sequencing.time_format import SECONDS_PER_UNIT
from coinac.problems.sequencing.travel import align_setups
from coinac.runtime.types import Floats

MAX_COLUMNS = 1000


class JobTableReader:
    """Reads one table of jobs. `setups` is another table, or anything that `Sequencing` takes, or None."""

    def __init__(self, source: InputSource, setups: InputSource | Any, options: JobOptions) -> None:
        self._options = options
        self._setups = setups
        count_headings = partial(roles.count_headings, requested=options.columns)
        self._table = Table(source, max_rows=MAX_JOBS, max_columns=MAX_COLUMNS, count_headings=count_headings)
        self._columns = JobColumns(self._table, options.columns)
        captions.raise_if_setting_unused(self._table, options)
        self._removed_keys = rows.remove_non_job_rows(self._columns, options.skip)
        self._row_names = rows.build_names(self._columns)
        self._locations = travel.read_locations(self._columns)
        self._setup_table = None
        if isinstance(setups, InputSource):
            self._setup_table = SetupTable(setups, self._columns, self._row_names, options)
            self._setup_table.assign_family_column()
        has_travel = self._locations is not None or self._setup_table is not None
        self._depot = rows.find_depot(self._columns, self._row_names, options.depot, has_travel=has_travel)
        if options.depot and self._depot is None and self._setup_table is None:
            listing = join_items(map(quote_text, self._row_names))
            raise ValueError(f"depot must be one of the table's rows ({listing}), not {options.depot!r}")
        self._job_rows = [row for row in range(len(self._table)) if row != self._depot]
        if not self._job_rows:
            raise source.build_error("the table has a depot, but no jobs")
        self._columns.raise_if_unresolved()
        self._times = JobTimes(self._columns, options)

    def build_arguments(self) -> dict[str, Any]:
        """Return the keywords of `Sequencing`."""
        columns = self._columns
        job_rows = self._job_rows
        names = [self._row_names[row] for row in job_rows]
        row_durations = self._read_durations()
        durations = row_durations[job_rows]
        chains = precedence.find_operation_chains(columns, job_rows)
        before = [pair for chain in chains for pair in pairwise(chain)]
        if "after" in columns.by_role:
            before += precedence.read_predecessors(columns, self._row_names, job_rows, self._removed_keys)
        arguments: dict[str, Any] = {"durations": durations, "names": names, "before": before}
        arguments["weights"] = self._read_weights()
        arguments["details"] = self._collect_details(names)

        matrix = self._build_setup_matrix(names, durations)
        if self._depot is not None and row_durations[self._depot]:
            matrix[-1, :-1] += row_durations[self._depot]
            self._table.source.notes.append("the depot's duration is spent before each line leaves it")
        if "machine" in columns.by_role:
            machine_indices = machines.read_machines(columns, job_rows, self._options.lines)
            matrix[:-1, :-1][machine_indices[:, None] != machine_indices] = np.inf
            arguments["lines"] = int(machine_indices.max()) + 1
        arguments |= self._build_setup_arguments(matrix)

        resolver = WindowResolver(self._table, self._times, self._options, job_rows, self._depot)
        mean_setup = float(matrix.mean(where=np.isfinite(matrix)))
        notes = self._table.source.notes
        notes += [*columns.describe_roles(), self._times.unit and f"durations in {self._times.unit}"]
        arguments |= resolver.resolve(arguments, matrix[-1, :-1], mean_setup)
        for chain in chains:
            _move_due_time_to_last_operation(arguments["due"], chain)
        return arguments

    def _read_time_column(self, role: str, unit: str | None = None) -> Floats:
        """Return a column of durations for all rows. A blank cell is 0 in a set-up, and in the depot's row."""
        table = self._table
        column = self._columns.by_role[role]
        values = self._times.parse_durations(table, [column], table.header[column], unit)[:, 0]
        for row, cell in enumerate(table.get_column(column)):
            if cells.is_blank(cell) and (role != "duration" or row == self._depot):
                values[row] = 0
        table.reject_cells(~((values >= 0) & (values < np.inf)), [column], "is not a duration")
        return values

    def _read_setup_column(self, role: str) -> Floats:
        """Return each job's own set-up. Raise if it states no unit, and looks like minutes beside hours or days."""
        unit = units.find_time_unit(self._columns.get_heading(role)) or self._options.setups_unit
        column = self._columns.by_role[role]
        could_be_minutes = (self._table.parse_numbers([column]) >= MIN_SETUP_IN_MINUTES).any()
        if could_be_minutes and self._times.unit in ("hours", "days") and not (unit or self._options.unit):
            choices = {f"for {name}": {"setups_unit": name} for name in ("minutes", self._times.unit)}
            cause = f"column {self._table.describe_column(column)} states no unit"
            raise self._table.source.build_error(cause, None, choices)
        return self._read_time_column(role, unit)[self._job_rows]

    def _read_durations(self) -> Floats:
        """Return the duration of every row."""
        table = self._table
        columns = self._columns
        if "duration" not in columns.by_role:
            return np.zeros(len(table))
        description = table.describe_column(columns.by_role["duration"])
        if columns.by_role["duration"] in table.merged_columns:
            raise table.source.build_error(
                f"a merged cell in column {description} could be the time of each job or their total: unmerge it"
            )
        durations = self._read_time_column("duration")
        if "unit" in columns.by_role:
            numbers = table.parse_numbers([columns.by_role["duration"]])[:, 0]
            seconds = np.array(
                [SECONDS_PER_UNIT.get(units.parse_time_unit(cell) or "", np.nan) for cell in columns.get_cells("unit")]
            )
            table.reject_cells(np.isnan(seconds) & (numbers > 0), [columns.by_role["unit"]], "is not a unit of time")
            durations = np.where(numbers > 0, numbers * seconds / SECONDS_PER_UNIT[self._times.unit], durations)
        units_per_duration = roles.get_units_per_duration(columns.get_heading("duration"))
        if "quantity" in columns.by_role:
            column = columns.by_role["quantity"]
            quantities = table.parse_numbers([column])[:, 0]
            if self._depot is not None:
                quantities[self._depot] = units_per_duration or 1
            table.reject_cells(~((quantities >= 0) & (quantities < np.inf)), [column], "is not a quantity")
            durations *= quantities / (units_per_duration or 1)
        elif units_per_duration and "duration" not in columns.requested_roles:
            choices = {
                "if it is the time of the whole job": columns.build_option("duration", [columns.by_role["duration"]])
            }
            raise table.build_ambiguity_error(
                f"column {description} is a time per unit, but no column is the quantity", choices
            )
        return durations

    def _read_weights(self) -> Floats | None:
        columns = self._columns
        role = next((role for role in ("rank", "weight") if role in columns.by_role), None)
        if role is None:
            return None
        read = weights.read_ranks if role == "rank" else weights.read_weights
        values = read(self._table, columns.by_role[role], columns.build_unused_choice(role))[self._job_rows]
        if "due" not in columns.by_role and self._options.objective is None and np.ptp(values) > 0:
            choices = {
                "to finish the important jobs first": {"objective": "flow_time"},
                **columns.build_unused_choice(role),
            }
            cause = f"column {self._table.describe_column(columns.by_role[role])} has no effect without due times"
            raise self._table.source.build_error(cause, None, choices)
        return values

    def _collect_details(self, names: list[str]) -> dict[str, list[str]]:
        """Return the columns that identify a job, except one that only repeats the names."""
        columns = self._columns
        detail_columns = {
            *columns.labels,
            *(columns.by_role[role] for role in ("operation", "machine") if role in columns.by_role),
        }
        details = {}
        for column in sorted(detail_columns):
            labels = self._table.get_column(column)
            values = [cells.normalize_name(labels[row]) for row in self._job_rows]
            heading = self._table.header[column]
            is_only_label = columns.labels == [column] and len(detail_columns) == 1
            if values != names and heading not in ("", "Unnamed: 0") and not is_only_label:
                details[heading] = values
        return details

    def _build_setup_matrix(self, names: list[str], durations: Floats) -> Floats:
        """Return the set-ups between the jobs, with a last row and column for the start and the end of a line."""
        columns = self._columns
        speed = self._options.speed
        setups = self._setup_table
        has_travel = False
        if setups is not None:
            matrix = setups.read_matrix(self._job_rows, self._depot, self._times, durations)
            has_travel = setups.is_by_job
            if setups.distance_unit or (speed and has_travel and not setups.has_time_unit):
                matrix *= travel.compute_pace(columns, self._times, speed, setups.distance_unit)
                speed = None
        else:
            aligned = align_setups(self._setups, len(names), names)
            matrix = build_setup_matrix(len(names), aligned.setups, aligned.first_setups, aligned.last_setups)
            has_travel = self._setups is not None
        if self._locations is not None and not has_travel:
            pace = travel.compute_pace(columns, self._times, speed, travel.get_coordinate_unit(columns))
            matrix += travel.select_distances(self._locations, self._job_rows, self._depot) * pace
        elif speed is not None:
            raise ValueError("speed is for coordinates or a table of distances, and the jobs have neither")
        if "setup" in columns.by_role:
            matrix[:, :-1] += self._read_setup_column("setup")
        if "changeover" in columns.by_role:
            if "family" not in columns.by_role:
                raise self._table.build_ambiguity_error("a column of changeovers needs a column of families")
            labels = columns.get_cells("family")
            families = np.array([cells.to_key(labels[row]) for row in self._job_rows])
            changes_family = np.vstack([families[:, None] != families, np.ones(len(families), dtype=bool)])
            matrix[:, :-1] += changes_family * self._read_setup_column("changeover")
        return matrix

    def _build_setup_arguments(self, matrix: Floats) -> dict[str, Any]:
        setups: Floats | TSP = matrix[:-1, :-1]
        is_unchanged = self._columns.by_role.keys().isdisjoint(("setup", "changeover", "machine"))
        if self._setup_table is None and self._setups is not None and is_unchanged:
            return {"setups": self._setups}  # a `TSP` keeps its own points
        if self._locations is not None:
            setups = travel.attach_locations(matrix, self._locations, self._job_rows, self._depot)
        return {"setups": setups, "first_setups": matrix[-1, :-1], "last_setups": matrix[:-1, -1]}


def _move_due_time_to_last_operation(due: Floats, chain: list[int]) -> None:
    """If the operations of an order share one due time, it is the order's, so that it counts once."""
    due_times = np.unique(due[chain][~np.isnan(due[chain])])
    if len(due_times) == 1:
        due[chain] = np.nan
        due[chain[-1]] = due_times[0]
