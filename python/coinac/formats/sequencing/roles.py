"""The roles of the columns in a table of jobs, and the headings that identify them."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

from coinac.formats.tabular import cells, coordinates, headings, units

type ColumnRoles = Mapping[str, str | int] | Iterable[str] | str  # a heading for each role, or "role=heading"

ENTITY = r"(job|task|workorder|order|wo|visit|customer|cust|client|stop|site|batch|lot|part|product|item)"
# The patterns match the result of `normalize_heading`, which has no spaces and no final s.
# No heading names the roles whose pattern is (?!): they come from an option or from the cells.
ROLE_PATTERNS = {
    "duration": r"(job|task|visit|service|total|estimated|est)?duration|(process?|processing|service|run|cycle)time"
    r"|(est|estimated|total|run)?(second|minute|hour)|service|run",
    "earliest": r"earliest(start|arrival)?|release|ready|notbefore|(timewindow|window|tw)(start|open|from|begin)"
    r"|open(ing)?|availablefrom",
    "latest": r"latest(start|arrival)?|startby|notafter|(timewindow|window|tw)(end|close|to|until)|close|closing",
    "window": r"(time|delivery|arrival|start|service)?window|tw",
    "due": r"due(by)?|finishby",
    "weight": r"(tardiness?)?weight",
    "rank": r"(?!)",
    "after": r"after|predecessor|depends?on|follow|(must)?comes?after",
    "family": r"(product|job|setup)?family",
    "setup": r"(setup|changeover)(duration)?",
    "unit": r"(?!)",
    "changeover": r"(?!)",
    "quantity": r"(order)?(qty|quantity)|piece|unit|pc",
    "machine": r"(assigned)?(machine|resource|workcent(er|re)|workstation|technician|driver|vehicle)(id|no|name)?"
    r"|assignedto|(production)?line",
    "operation": r"(operation|op|step|stage|process?)(no|nr|number|name|seq)?",
    "status": r"(job|order|task)?(status?|state)",
    "name": rf"{ENTITY}?name|customer|client|visit|workorder|batch|lot|{'|'.join(sorted(headings.NAME_WORDS))}",
    "id": rf"{ENTITY}?(id|no|nr|number|code|ref)|wo|sku|#|index|unnamed0",
}
AXES = ("x", "y", "lat", "lon")
TIME_BOUNDS = ("earliest", "latest", "due")
LABEL_ROLES = ("name", "id")
UNUSED = "unused"
ALL_ROLES = (*ROLE_PATTERNS, *AXES, UNUSED)
DESCRIPTIVE_HEADING = re.compile(
    rf"{ENTITY}?(description|desc|note|comment|remark|addres|address|street|zip|zipcode|postcode|postalcode|country"
    r"|phone|telephone|tel|mobile|email|contact|price|value|url)(no|number|\d)?"
)
PER_UNIT = re.compile(
    r"(?:/|(?<![a-z])per(?![a-z]))[ _]*(?!(?:job|order|task|visit|stop|batch)\b)(?P<count>\d*) ?(?P<item>[^\W\d_]*)"
    r"|\beach\b",
    re.IGNORECASE,
)


def parse_column_roles(columns: ColumnRoles | None) -> list[tuple[str, str | int]]:
    """Return the option `columns` as pairs of a role and a column reference."""
    if isinstance(columns, Mapping):
        pairs = list(columns.items())
    else:
        items = columns.split(",") if isinstance(columns, str) else columns or ()
        pairs = [(role, heading) for role, _, heading in (str(item).partition("=") for item in items)]
    pairs = [(role.strip().lower(), heading) for role, heading in pairs]
    for role, heading in pairs:
        if role not in ALL_ROLES or heading == "":
            listing = ", ".join(ALL_ROLES)
            raise ValueError(f"columns must be pairs such as duration=Minutes, whose roles are {listing}, not {role!r}")
    return pairs


def normalize_heading(heading: str) -> str:
    """Return the heading's words joined, without units and without remarks other than start, finish or end."""
    text = unicodedata.normalize("NFKC", heading)
    text = re.sub(r"[(\[](start|finish|end)[)\]]", r" \1", text, flags=re.IGNORECASE)
    text = PER_UNIT.sub("", re.sub(r"[(\[].*", "", text))
    words = headings.split_words(re.sub(r"(?<=\w)\s*#", " no", text))
    return "".join(words[:-1] if words[1:] and words[-1] == "in" else words)  # "Duration in minutes"


def find_role(heading: str) -> str | None:
    """Return the role that a heading names, or None."""
    key = normalize_heading(heading)
    if key in ("time", "min", "unittime") and get_units_per_duration(heading):
        return "duration"
    for role, pattern in ROLE_PATTERNS.items():
        suffix = (
            "" if role in (*LABEL_ROLES, "machine", "operation", "status", "quantity") else "(date)?(time)?(at|from)?"
        )
        if re.fullmatch(f"({pattern}){suffix}", key):
            return role
    return None


def is_descriptive(heading: str) -> bool:
    """Return whether a heading names information for people, such as notes or an address."""
    return bool(DESCRIPTIVE_HEADING.fullmatch(normalize_heading(heading)))


def get_units_per_duration(heading: str) -> int | None:
    """Return 1 for a heading such as "min/unit" or "Cycle time", 100 for "h per 100", and None for a job's total."""
    for match in PER_UNIT.finditer(heading):
        if not units.parse_time_unit(match["item"] or ""):  # "Duration/min" only states a unit
            return int(match["count"] or 1) or 1
    return 1 if re.match(r"cycle|unittime", normalize_heading(heading)) else None


def count_headings(row: list[str], requested: list[tuple[str, str | int]]) -> int:
    """Return how many cells of a row are known headings, or headings that the option `columns` names."""
    requested_keys = {cells.to_key(str(heading)) for _, heading in requested if not cells.is_number(str(heading))}
    axis_pattern = "|".join(coordinates.AXIS_PATTERNS.values())
    return sum(
        bool(find_role(cell) or re.fullmatch(axis_pattern, normalize_heading(cell)))
        or cells.to_key(cell) in requested_keys
        for cell in row
        if not cell[:1].isdecimal() or requested_keys
    )
