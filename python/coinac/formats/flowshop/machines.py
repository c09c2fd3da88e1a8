"""Whether a label names a machine of a flow shop."""

import re
from collections import Counter

from coinac.formats.tabular import headings, units

NON_MACHINE_WORDS = {
    *("total", "sum", "due", "deadline", "release", "ready", "arrival", "weight", "priority", "quantity", "qty", "id"),
    *("setup", "set", "changeover", "wait", "waiting", "delay", "lag", "lead", "slack", "start", "end"),
    *("profit", "cost", "price", "value", "revenue", "margin", "size", "count", "capacity", "speed", "rate", "shelf"),
}
EQUIPMENT = r"machine|maschine|station|stage|step|op|operation|proces|process|work ?cent(?:er|re)|cell|line"
OPERATION = re.compile(
    rf"({EQUIPMENT}|assembl|assembly|bak|bend|bind|blast|blend|bor|bottl|box|cap|cast|check|clean|cnc|coat|cook|cool|cur"
    r"|cut|deburr|drill|dry|dye|etch|fill|finish|fold|forg|form|furnac|glu|grind|heat|inspect|iron|kiln|label|laser"
    r"|lath|machin|mill|mix|mou?ld|oven|pack|packag|paint|plac|plan|plat|polish|prep|pres|press|prim|print|punch|qa|qc"
    r"|rins|roll|sand|saw|seal|sew|shap|solder|sort|spray|stamp|stitch|test|trim|turn|wash|weld|wrap)"
    r"(e|[a-z]?ing|[a-z]?er|ion)?\d*"
)
NUMBERED_MACHINE = re.compile(r"(?:m|machine)[ _]?(\d{1,9})\b.*", re.IGNORECASE)
NUMBERED_JOB = re.compile(r"(?:j|job)[ _]?(\d{1,9})\b.*", re.IGNORECASE)
LABELLED_EQUIPMENT = re.compile(rf"(?:{EQUIPMENT})[ _-]*\w{{1,3}}|m[ _]?\d+\b.*|machine\b.+", re.IGNORECASE)
MACHINE_PROPERTY = re.compile(
    r"((no|nr|number|count|#)\W*(of )?|parallel )?(machine|station|operator|worker|unit|server)s( .*)?"
    r"|(machine |station )?(count|capacity|speed|rate|availab\w+|efficiency|set-?up|changeover|buffer)\b.*",
    re.IGNORECASE,
)


def names_other_quantity(label: str) -> bool:
    """Return whether the label names something that is no processing time, such as a due time or a set-up."""
    return not NON_MACHINE_WORDS.isdisjoint(headings.split_words(label.replace("(", " ").replace(")", " ")))


def find_unrecognised_labels(labels: list[str]) -> list[int]:
    """Return the indices of the labels that give no evidence of naming a machine.

    If most labels state a time unit, that is the evidence. Otherwise it is the name of an operation or of equipment,
    or membership of a series such as A, B, C.
    """
    stems = [re.sub(r"\d+|\b[A-Za-z]\b", "#", label) for label in labels]
    stem_counts = Counter(stems)
    has_unit = [bool(units.find_time_unit(label)) for label in labels]
    most_have_units = 2 * sum(has_unit) > len(labels)
    unrecognised = []
    for index, (label, stem) in enumerate(zip(labels, stems, strict=True)):
        is_in_series = "#" in stem and (stem_counts[stem] > 1 or len(labels) == 1)
        has_evidence = has_unit[index] if most_have_units else is_in_series or names_operation(label) or not any(labels)
        if not has_evidence or names_other_quantity(label):
            unrecognised.append(index)
    return unrecognised


def names_operation(label: str) -> bool:
    """Return whether the label is an operation or equipment, as "Spot weld" and "Oven 2" are, but not "Oven temp"."""
    words = re.findall(r"[^\W\d_]{2,}", re.sub(r"[(\[].*", "", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label)).lower())
    words = [word for word in words if word not in ("time", "run", "duration") and not units.parse_time_unit(word)]
    return bool(OPERATION.fullmatch(words[-1])) if words else bool(re.search("time|duration", label.lower()))
