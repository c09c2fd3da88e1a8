"""Verification of the options that a `FormatError` offers."""

import math
import os
from collections.abc import Callable, Mapping
from functools import wraps
from inspect import signature
from pathlib import Path
from typing import Any

from coinac.formats.errors import FormatError

MAX_TRIALS = 60
MAX_VERIFIED_SIZE = 1_000_000  # bytes of a file or cells of a data frame; each trial parses the input again


def verify_choices[**P, R](reader: Callable[P, R]) -> Callable[P, R]:
    """Decorate a reader so that its errors offer only options that lead to a valid problem.

    Each choice is tried, through any further questions. If all fail, the error that they lead to is raised instead,
    since the user must fix that one first.
    """

    @wraps(reader)
    def read_with_verified_choices(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            return reader(*args, **kwargs)
        except FormatError as error:
            keywords = dict(zip(signature(reader).parameters, args, strict=False)) | kwargs
            if not error.choices or not all(_can_reread(keywords.get(name)) for name in ("path", "setups")):
                raise
            raise _ChoiceVerifier(reader).remove_failing_choices(error, keywords | {"explain": None}) from None

    return read_with_verified_choices


class _ChoiceVerifier:
    def __init__(self, reader: Callable[..., object]) -> None:
        self._reader = reader
        self._trial_count = 0

    def remove_failing_choices(self, error: FormatError, keywords: Mapping[str, Any]) -> ValueError:
        failures = {meaning: self._find_failure(keywords, options) for meaning, options in error.choices.items()}
        valid_choices = {meaning: error.choices[meaning] for meaning in failures if failures[meaning] is None}
        if valid_choices:
            return FormatError(error.path, error.line, error.cause, valid_choices)
        failure = next(filter(None, failures.values()))
        if isinstance(failure, FormatError) and failure.line not in (None, error.line):
            return failure
        cause = failure.cause if isinstance(failure, FormatError) else str(failure)
        if cause == error.cause:
            return FormatError(error.path, error.line, cause)
        return FormatError(error.path, error.line, f"{error.cause}. No option resolves this, because {cause}")

    def _find_failure(self, keywords: Mapping[str, Any], options: Mapping[str, object]) -> ValueError | None:
        """Return the error that `options` lead to, or None if some answers to further questions succeed."""
        self._trial_count += 1
        if self._trial_count > MAX_TRIALS:
            return None
        keywords = {**keywords, **options}
        try:
            self._reader(**keywords)
        except FormatError as error:
            first_failure = None
            for further_options in error.choices.values():
                if _is_progress(keywords, options, further_options):
                    failure = self._find_failure(keywords, further_options)
                    if failure is None:
                        return None
                    first_failure = first_failure or failure
            return first_failure or FormatError(error.path, error.line, error.cause)
        except ValueError as error:
            return error
        return None


def _is_progress(keywords: Mapping[str, Any], answer: Mapping[str, object], next_answer: Mapping[str, object]) -> bool:
    """Return whether `next_answer` changes a keyword without retracting an item of a list in `answer`."""
    for name, value in next_answer.items():
        previous = answer.get(name)
        if isinstance(previous, list) and isinstance(value, list) and not set(previous) <= set(value):
            return False
    return any(keywords.get(name) != value for name, value in next_answer.items())


def _can_reread(data: Any) -> bool:
    """Return False for a pipe, which can be read only once, and for a large input."""
    if isinstance(data, str | os.PathLike):
        return Path(data).is_file() and Path(data).stat().st_size <= MAX_VERIFIED_SIZE
    if isinstance(data, list | tuple):
        return all(map(_can_reread, data))
    return bool(math.prod(getattr(data, "shape", ())) <= MAX_VERIFIED_SIZE)
