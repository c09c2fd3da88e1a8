"""Units in headings, titles and sheet names."""

import re
import unicodedata
from collections.abc import Iterable

UNIT = re.compile(r"°|deg(rees)?|[kcm]?m|mi(les)?|ft|s|sec(ond)?s?|min(ute)?s?|h|hrs?|hours?|days?", re.IGNORECASE)
TIME_UNITS = {
    "seconds": r"s|sec(ond)?s?|sek(unden)?",
    "minutes": r"m|min(ute|uto)?s?|minuten",
    "hours": r"h|hrs?|hours?|std|stunden|heures|horas",
    "days": r"d|days?|tage|jours",
}
DISTANCE_UNIT = re.compile(r"\b(km|kilomet(re|er)s?|miles?|mi|met(re|er)s?)\b", re.IGNORECASE)
FINAL_WORD = re.compile(r"\w[\s_(\[/]+(?<! (?=[A-Z]$))([^\W_]+)\W*$")  # a lone capital, as in "Oven S", is no unit
# In free text, a unit counts only in brackets, after "in" or "unit", or at the end: "Day 3" states none.
UNIT_IN_CAPTION = re.compile(r"(?:[(\[]|\bin |\ben |\bunits?\W+)\s*([^\W\d]+)\b|(?<!\d )\b([^\W\d]{3,}s|min)\W*$")


def parse_time_unit(word: str) -> str | None:
    """Return the key of `TIME_UNITS` that `word` spells, or None."""
    return next((unit for unit, pattern in TIME_UNITS.items() if re.fullmatch(pattern, word.lower())), None)


def find_unit(heading: str) -> str:
    """Return the unit that ends a heading, as in "cut (min)" or "cut_min", or an empty string."""
    match = FINAL_WORD.search(heading)
    return match[1].lower() if match and UNIT.fullmatch(match[1]) else ""


def find_time_unit(heading: str) -> str | None:
    """Return the time unit of a heading such as "Run (h)", "RunHours", "min/unit" or "Minutes", or None."""
    heading = unicodedata.normalize("NFKC", heading)
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading))
    spelled_out = (parse_time_unit(word) for word in words if len(word) > 1)
    bracketed = re.search(r"[(\[]\s*(\w)\s*(?:[)\]/]|per\b)", heading)
    return parse_time_unit(bracketed[1] if bracketed else find_unit(heading)) or next(filter(None, spelled_out), None)


def find_caption_units(captions: Iterable[str]) -> set[str]:
    """Return the time units that titles, footnotes or sheet names state."""
    matches = (match for text in captions for match in UNIT_IN_CAPTION.finditer(text.lower().replace("_", " ")))
    return set(filter(None, (parse_time_unit(match[1] or match[2]) for match in matches)))
