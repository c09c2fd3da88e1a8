"""Small problems to try: stand-ins for the five of the COIN paper, and a morning's work in an invented bakery."""

from pathlib import Path

from coinac.runtime.validation import validate_choice

NAMES = ("I", "II", "III", "IV", "V", "bakery", "bakery-setups")


def bundled(name: str) -> Path:
    """Return the path of a bundled file.

    >>> from coinac import bundled
    >>> bundled("III").name
    'III.csv'

    Args:
        name: "I" to "V", for `read_tsp`; or "bakery" and "bakery-setups", for `read_sequencing`.

    Returns:
        The path of a CSV file inside the package.

    Raises:
        ValueError: For any other name.
    """
    return Path(__file__).with_name(f"{validate_choice('name', name, NAMES)}.csv")
