"""The error for an invalid or ambiguous file, and helpers for its message."""

from collections.abc import Callable, Iterable, Mapping

type Choices = Mapping[str, Mapping[str, object]]  # the reader's keywords for each interpretation of a file

MAX_QUOTED_LENGTH = 40
MAX_LISTED_ITEMS = 12


class FormatError(ValueError):
    """A file is invalid or ambiguous.

    Attributes:
        path: The file.
        line: The invalid line, from 1, or None if the error concerns no single line.
        cause: What is wrong.
        choices: For an ambiguous file, the reader's keywords for each interpretation.
    """

    def __init__(self, path: str, line: int | None, cause: str, choices: Choices | None = None) -> None:
        super().__init__(path, line, cause, choices)
        self.path = path
        self.line = line
        self.cause = cause
        self.choices = choices or {}

    def __str__(self) -> str:
        return self.format_message(_format_keywords)

    def format_message(self, format_options: Callable[[Mapping[str, object]], str]) -> str:
        """Return the whole message.

        Args:
            format_options: Formats the keywords of one choice, for example as command-line flags.
        """
        location = f"{self.path}, line {self.line}" if self.line else self.path
        advice = ", or ".join(f"{format_options(options)} {meaning}" for meaning, options in self.choices.items())
        return f"{location}: {self.cause}. Give {advice}" if advice else f"{location}: {self.cause}"


def quote_text(text: str) -> str:
    """Quote a file's text for a message, truncated and on one line."""
    return repr(text if len(text) <= MAX_QUOTED_LENGTH else text[:MAX_QUOTED_LENGTH] + "…")


def join_items(items: Iterable[str]) -> str:
    """Join items with commas, eliding the middle of a long list."""
    texts = list(items)
    return ", ".join(texts if len(texts) <= MAX_LISTED_ITEMS else [*texts[:6], "…", texts[-1]])


def _format_keywords(options: Mapping[str, object]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in options.items())
