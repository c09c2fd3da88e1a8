"""Assigning a role to each column of a table of jobs, and asking about the columns that have none."""

import re
from collections.abc import Iterable, Mapping

import numpy as np

from coinac.formats.errors import Choices, FormatError, quote_text
from coinac.formats.sequencing import roles, suggestions, weights
from coinac.formats.sequencing.roles import AXES, LABEL_ROLES, UNUSED
from coinac.formats.sequencing.suggestions import FINISH_OR_START, MACHINE_MEANING, OPERATION_MEANING
from coinac.formats.tabular import cells, constraints, coordinates, datetimes, units
from coinac.formats.tabular.table import Table

PRIORITY_DIRECTIONS = {"rank": "if 1 (or A) is the highest priority", "weight": "if a higher number matters more"}
SETUP_TIMINGS = {"setup": "if every job needs it", "changeover": "if only a change of family does"}
EQUIPMENT_HEADING = r"(press?|oven|station|room|bay|cell|operator|crew|team|worker|engineer|van|truck)(id|no|name)?"
PHYSICAL_UNIT = re.compile(r"(?<![a-z])(kgs?|g|kilo\w*|grams?|lbs?|pounds?|oz|t|tons?|tonnes?)(?![a-z])", re.IGNORECASE)
RATE_HEADING = re.compile(r"rate|speed|(/|\bper )\s*(h|hr|hour|min|minute)\b", re.IGNORECASE)
# A role that is assigned excludes these from automatic assignment.
EXCLUDED_ROLES = {
    "window": ("earliest", "latest"),
    "earliest": ("window",),
    "latest": ("window",),
    "rank": ("weight",),
    "changeover": ("setup",),
}
CONSTRAINT_ROLES = ("earliest", "latest", "window", "after", "status")
MAX_TIME_PER_UNIT = 10  # beside a quantity, smaller run times could be for one unit


class JobColumns:
    """The columns of a table of jobs.

    Attributes:
        by_role: The column of each role that the table has.
        labels: The columns that identify a job, such as an order number and a customer.
        time_of_day_columns: For a bound whose column has only dates, the column with its times of day.
        requested: The option `columns`.
        requested_roles: The roles that it assigns.
    """

    def __init__(self, table: Table, requested: list[tuple[str, str | int]]) -> None:
        self.table = table
        self.requested = requested
        assignments = [(role, table.find_column(reference)) for role, reference in requested]
        self.by_role = {role: column for role, column in assignments if role != UNUSED}
        self.requested_roles = set(self.by_role)
        assigned_columns = {column for _, column in assignments}
        free_columns = [column for column in table.columns if column not in assigned_columns]
        self._unresolved = [column for column in free_columns if any(table.get_column(column))]
        self._heading_roles = {column: self._find_role(column) for column in table.columns}
        self.time_of_day_columns: dict[str, int] = {}
        self.labels = [self.by_role[role] for role in LABEL_ROLES if role in self.by_role]
        if not requested:
            self._raise_if_not_one_job_per_row()
        if self.by_role.keys().isdisjoint(AXES):
            for axis, column in coordinates.find_axis_columns(table, "2D").items():
                if column in self._unresolved:
                    self.assign_role(axis, column)
        self._assign_labels()
        self._assign_by_heading()
        if "duration" not in self.by_role and self.by_role.keys().isdisjoint(AXES):
            raise self._build_duration_error()
        table.reject_uncalculated_formulas([*self.by_role.values(), *self.labels])

    def assign_role(self, role: str, column: int) -> None:
        """Record that a column is used in this role."""
        self.by_role[role] = column
        if column in self._unresolved:
            self._unresolved.remove(column)

    def get_cells(self, role: str) -> list[str]:
        """Return the cells of the column that has this role."""
        return self.table.get_column(self.by_role[role])

    def get_heading(self, role: str) -> str:
        """Return the heading of the column that has this role, or an empty string if there is none."""
        return self.table.header[self.by_role[role]] if role in self.by_role else ""

    def get_unresolved(self) -> list[int]:
        """Return the columns that have no role so far."""
        return list(self._unresolved)

    def build_option(self, role: str, columns: Iterable[int]) -> dict[str, list[str]]:
        """Return the option `columns`, extended to give these columns this role."""
        columns = list(columns)
        pairs = [pair for pair in self.requested if role != UNUSED or self.table.find_column(pair[1]) not in columns]
        pairs += [(role, reference) for reference in self.table.get_references(columns)]
        return {"columns": [f"{name}={reference}" for name, reference in pairs]}

    def build_unused_choice(self, role: str) -> Choices:
        """Return the choice to ignore the column that has this role."""
        column = self.by_role[role]
        return {f"to ignore column {self.table.describe_column(column)}": self.build_option(UNUSED, [column])}

    def raise_if_unresolved(self) -> None:
        """Raise if a column without a role could change the schedule."""
        suspects = [column for column in self._unresolved if self._could_change_schedule(column)]
        if not suspects:
            return
        self.table.reject_uncalculated_formulas(suspects)
        # A column that seems to hold a constraint gets a question of its own, so that it is not dropped with others.
        for column in suspects:
            suggests_constraint = not self._suggest_roles(column).keys().isdisjoint(CONSTRAINT_ROLES)
            if suggests_constraint or self._find_ambiguous_meanings(column):
                suspects = [column]
                break
        first = suspects[0]
        choices = {
            meaning: self.build_option(role, [first])
            for role, meaning in self._suggest_roles(first).items()
            if role not in self.requested_roles and (role not in self.by_role or self._heading_roles[first] == role)
        }
        choices[f"to schedule without {'it' if len(suspects) == 1 else 'them'}"] = self.build_option(UNUSED, suspects)
        cause = f"it is not clear what {self.table.describe_columns(suspects)} should mean for the schedule"
        if remark := constraints.find_constraint_remark(self.table, first):
            cause += f" (one cell is {quote_text(remark)})"
        if coordinates.holds_coordinate_pairs(self.table, first):
            cause += " (to use it as coordinates, split it into columns lat and lon)"
        raise self.table.build_ambiguity_error(cause, choices)

    def describe_roles(self) -> list[str]:
        """Return notes on the columns that are used, and on those that are not."""
        table = self.table
        descriptions = [
            role if cells.to_key(table.header[column]) == role else f"{role} from {table.describe_column(column)}"
            for role, column in self.by_role.items()
        ]
        unused = sorted(set(table.columns) - {*self.by_role.values(), *self.labels, *self.time_of_day_columns.values()})
        notes = [f"{', '.join(descriptions)}; lines {table.lines[0]} to {table.lines[-1]}"]
        return [*notes, f"not used: {table.describe_columns(unused)}"] if unused else notes

    def _find_role(self, column: int) -> str | None:
        """Return the role that a column's heading names, unless its cells contradict that."""
        table = self.table
        role = roles.find_role(table.header[column])
        values = [cell for cell in table.get_column_sample(column) if cell]
        if role == "quantity" and column in table.text_columns:
            role = None
        holds_time_units = all(cell.lower() not in "smd" and units.parse_time_unit(cell) for cell in values)
        return "unit" if role is None and values and holds_time_units else role

    def _raise_if_not_one_job_per_row(self) -> None:
        table = self.table
        first_cells = [table.header[table.columns[0]], *table.get_column_sample(table.columns[0])]
        fields = {roles.find_role(cell) for cell in first_cells} & {"duration", *roles.TIME_BOUNDS, "weight"}
        other_roles = {self._heading_roles[column] for column in table.columns[1:]} - {None}
        has_numeric_header = any(cells.is_number(table.header[column]) for column in table.columns[1:])
        has_field_rows = len(fields) > 1 or has_numeric_header or self._heading_roles[table.columns[0]] != "duration"
        if "duration" in fields and not other_roles and has_field_rows:
            cause = "the jobs seem to be in columns: transpose the table, so that each job has a row"
            raise table.source.build_error(cause)
        if not any(table.header) and len(table.numeric_columns) > 1:
            cause = "the table has no headings: add a first row that names the columns, such as name, duration, due"
            raise table.source.build_error(cause)

    def _assign_labels(self) -> None:
        table = self.table
        for role in LABEL_ROLES:
            matches = [column for column in self._unresolved if self._heading_roles[column] == role]
            matches = [column for column in matches if not coordinates.holds_coordinate_pairs(table, column)]
            if len(matches) > 1 and len(set(table.get_column(matches[0]))) < len(table):  # tasks of a repeated order
                matches = [column for column in matches if roles.normalize_heading(table.header[column]) != "task"]
            if matches and role not in self.by_role:
                self.by_role[role] = min(matches, key=lambda column: len(set(table.get_column(column))) < len(table))
            self.labels += matches
            self._unresolved = [column for column in self._unresolved if column not in matches]
        first = table.columns[0]
        if first in self._unresolved and self._heading_roles[first] is None:
            values = table.get_column(first)
            is_row_index = any(table.header) and not table.header[first] and all(map(str.isdecimal, values))
            is_text = first in table.text_columns and not any(map(cells.TIME.fullmatch, values))
            is_name = is_text and (not table.header[first] or len(set(values)) > len(values) / 2)
            if not self.labels and (is_row_index or is_name or cells.is_counter(values)):
                self.assign_role("name", first)
                self.labels.append(first)
            elif is_row_index:
                self._unresolved.remove(first)
        self.labels.sort()

    def _assign_by_heading(self) -> None:
        table = self.table
        for role in roles.ROLE_PATTERNS:
            if role in self.by_role or any(role in EXCLUDED_ROLES.get(other, ()) for other in self.by_role):
                continue
            matches = [column for column in self._unresolved if self._heading_roles[column] == role]
            matches = [column for column in matches if not self._find_ambiguous_meanings(column)]
            if role == "quantity" and not roles.get_units_per_duration(self.get_heading("duration")):
                continue
            if role == "operation" and len(matches) > 1:  # a number and a description
                matches.sort(key=lambda column: column in table.text_columns)
                self.labels += matches[1:]
                self._unresolved = [column for column in self._unresolved if column not in matches[1:]]
            elif role in roles.TIME_BOUNDS and (pair := self._find_date_and_time(matches)):
                matches = [pair[0]]
                self.time_of_day_columns[role] = pair[1]
                self._unresolved.remove(pair[1])
            elif len(matches) > 1:
                choices = {
                    f"for {table.describe_column(column)}": self.build_option(role, [column]) for column in matches
                }
                raise table.build_ambiguity_error(f"more than one column could be the {role}", choices)
            if matches:
                self.assign_role(role, matches[0])
        for column in self.get_unresolved():
            is_priority = re.fullmatch(weights.PRIORITY_HEADING, roles.normalize_heading(table.header[column]))
            has_weights = "weight" in self.by_role or "rank" in self.by_role
            if is_priority and not has_weights and weights.holds_priority_words(table.get_column(column)):
                self.assign_role("weight", column)

    def _find_date_and_time(self, columns: list[int]) -> tuple[int, int] | None:
        """Return the column of dates and that of times of day, if these are two such columns."""
        holds_times = [
            all(not cell or datetimes.parse_time_of_day(cell) is not None for cell in self.table.get_column(column))
            for column in columns
        ]
        if sorted(holds_times) != [False, True]:
            return None
        return columns[holds_times.index(False)], columns[holds_times.index(True)]

    def _find_ambiguous_meanings(self, column: int) -> Mapping[str, str]:
        """Return the roles that a familiar heading could have, if it has more than one meaning here."""
        heading = self.table.header[column]
        key = roles.normalize_heading(heading)
        role = self._heading_roles[column]
        if re.fullmatch(r"(deadline|latest(finish|end))(date)?(time)?", key):
            return FINISH_OR_START
        if re.fullmatch(weights.PRIORITY_HEADING, key):
            return PRIORITY_DIRECTIONS
        if role == "weight" and PHYSICAL_UNIT.search(heading):
            return {"weight": "if it measures how much a late job matters"}
        if role == "due" and self._is_solomon_layout():
            return FINISH_OR_START
        if role == "setup" and "family" in self.by_role:
            return SETUP_TIMINGS
        if (key == "line" and column not in self.table.text_columns) or re.fullmatch(EQUIPMENT_HEADING, key):
            return MACHINE_MEANING
        if key == "task" and column not in self.labels:
            return OPERATION_MEANING | {"id": "if they are independent"}
        return {}

    def _is_solomon_layout(self) -> bool:
        """Return whether the headings are those of routing benchmarks, where the due date is the latest start."""
        keys = [roles.normalize_heading(heading) for heading in self.table.header]
        return "x" in self.by_role and "latest" not in self.by_role and any(key.startswith("ready") for key in keys)

    def _build_duration_error(self) -> FormatError:
        table = self.table
        candidates = [
            column
            for column in self._unresolved
            if not RATE_HEADING.search(table.header[column])
            and self._heading_roles[column] is None
            and any(
                cells.is_number(cell) or datetimes.parse_duration(cell, ".") >= 0 for cell in table.get_column(column)
            )
        ]
        choices = {
            f"if {table.describe_column(column)} does": self.build_option("duration", [column])
            for column in candidates[:4]
        }
        cause = "no heading says which column holds the durations"
        if any(map(RATE_HEADING.search, table.header)):
            cause += " (a rate is not read: give the time per unit, or that of the job)"
        return table.build_ambiguity_error(cause, choices)

    def _could_change_schedule(self, column: int) -> bool:
        table = self.table
        values = [cell for cell in table.get_column(column) if not cells.is_blank(cell)]
        if not values or (not table.header[column] and cells.is_counter(values)):
            return False
        role = self._heading_roles[column]
        if role == "quantity":
            return self._could_be_time_per_unit()
        if role or self._find_ambiguous_meanings(column) or constraints.find_constraint_remark(table, column):
            return True
        if roles.is_descriptive(table.header[column]):
            return False
        is_constant = len(values) == len(table) > 1 and len(set(values)) == 1
        return not is_constant or any(character.isdecimal() for character in values[0])

    def _could_be_time_per_unit(self) -> bool:
        if "duration" not in self.by_role or re.search("total|service", self.get_heading("duration").lower()):
            return False
        durations = np.array([cells.parse_number(cell.replace(",", "."), ".") for cell in self.get_cells("duration")])
        is_job_duration = "duration" in self.get_heading("duration").lower()
        return not is_job_duration and 2 * int((durations < MAX_TIME_PER_UNIT).sum()) >= len(durations)

    def _suggest_roles(self, column: int) -> Mapping[str, str]:
        """Return the roles that fit a column's heading or cells, each with its meaning."""
        if meanings := self._find_ambiguous_meanings(column):
            return meanings
        role = self._heading_roles[column]
        if role and role not in LABEL_ROLES:
            return {role: "if the durations are for one unit" if role == "quantity" else f"if it is the {role}"}
        return suggestions.suggest_roles(self.table, column, self.labels)
