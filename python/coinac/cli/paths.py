"""Resolving the command's input paths and validating its output paths."""

from argparse import Namespace
from collections.abc import Collection
from itertools import combinations
from pathlib import Path

from coinac.cli.options import FIGURE_SUFFIXES
from coinac.formats import bundled
from coinac.runtime.atomic_file import check_writable

BUNDLED_PREFIX = "bundled:"
MAX_NUMERAL_LENGTH = 3  # bundled instances have upper-case Roman numerals or lower-case words as names


def resolve_input_path(path: str) -> str:
    """Return the file of the bundled instance for "bundled:NAME", in any letter case, and any other path unchanged."""
    if not path.startswith(BUNDLED_PREFIX):
        return path
    name = path.removeprefix(BUNDLED_PREFIX)
    return str(bundled(name.upper() if len(name) <= MAX_NUMERAL_LENGTH else name.lower()))


def validate_output_paths(arguments: Namespace) -> None:
    """Raise before the search if an output could not be written after it, or would overwrite another file in use."""
    if arguments.out is not None:
        _validate_output_path("--out", arguments.out, arguments.out_suffixes)
    if arguments.plot is not None:
        _validate_output_path("--plot", arguments.plot, FIGURE_SUFFIXES)

    outputs = {"--out": arguments.out, "--plot": arguments.plot, "--checkpoint": arguments.checkpoint}
    inputs = [("the input", path) for path in (*arguments.files, arguments.setups, arguments.initial)]
    for (role, path), (other_role, other_path) in combinations([*outputs.items(), *inputs], 2):
        if role in outputs and path and other_path and _is_same_file(Path(path), Path(other_path)):
            raise ValueError(f"{role} would overwrite {other_role} {other_path}: choose another name")


def _validate_output_path(flag: str, path: str, suffixes: Collection[str]) -> None:
    check_writable(path)
    if Path(path).suffix.lower() not in suffixes:
        raise ValueError(f"{flag} requires a file name that ends in {' or '.join(suffixes)}, got {path}")


def _is_same_file(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.samefile(second)
    return first.resolve() == second.resolve()
