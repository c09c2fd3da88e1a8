"""Settings that the titles above a table of jobs state."""

import re

from coinac.formats.errors import quote_text
from coinac.formats.sequencing.options import JobOptions
from coinac.formats.tabular import cells
from coinac.formats.tabular.table import Table

START_CAPTION = re.compile(r"(?:(?:shift|work|day|schedule) )?(?:start|begin)s?(?: time| at)?[:= ]+(.+)", re.IGNORECASE)
SETTING_CAPTIONS = {
    "lines": r"(?:(?:number|no\.?) of )?(?:lines|machines|drivers|vehicles|technicians)[:= ]+(\d{1,4})",
    "speed": r"(?:average )?speed(?: \(km/h\))?[:= ]+(\d{1,4})(?: ?km/h)?",
    "horizon": r"(?:(?:shift|work|day) ends?|end time|horizon)(?: at)?[:= ]+(\d.*)",
}


def find_start(table: Table) -> str | None:
    """Return the time in a title such as "Start: 06:00"."""
    values = (match[1] for caption in table.captions if (match := START_CAPTION.fullmatch(caption)))
    return next(filter(cells.TIME.fullmatch, values), None)


def raise_if_setting_unused(table: Table, options: JobOptions) -> None:
    """Raise if a title such as "Machines: 3" states an option that the user did not give, unless `rows` is given."""
    for option, pattern in SETTING_CAPTIONS.items():
        for caption in table.captions:
            match = re.fullmatch(pattern, caption, re.IGNORECASE)
            if match and getattr(options, option) is None and not table.options.get("lines"):
                choices: dict[str, dict[str, object]] = {
                    "to use it": {option: match[1] if option == "horizon" else int(match[1])},
                    "to ignore the titles": {"rows": f"{table.lines[0]}-"},
                }
                raise table.source.build_error(f"the title {quote_text(caption)} may be a setting", None, choices)
