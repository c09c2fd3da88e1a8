"""A reader's input: the text of a file, a workbook or a data frame, with the options for reading it."""

import gzip
import io
import os
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol, TypedDict, Unpack, runtime_checkable

import numpy as np
lazy import chardet

from coinac.formats.errors import Choices, FormatError
from coinac.runtime.atomic_file import PathLike
from coinac.runtime.validation import validate_bool, validate_choice

MAX_FILE_BYTES = 2**31
MAX_UNPACKED_BYTES = 2**28
UNPACKED_SIZE_MESSAGE = f"the file unpacks past the limit of {MAX_UNPACKED_BYTES // 2**20} MiB"
GZIP_MAGIC = b"\x1f\x8b"
WORKBOOK_MAGICS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx; .xls or an encrypted .xlsx
UNICODE_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
# One for each script, as more would garble Windows-1252. Turkish 1254 keeps French from being detected as Thai.
CODE_PAGES = ["cp1252", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp874", "cp932", "cp949", "gb18030"]
HIDDEN_ROW_MODES = ("skip", "include")
LINE_RANGE = re.compile(r"\d+-\d*")


@runtime_checkable
class Frame(Protocol):
    """A pandas or Polars data frame."""

    columns: Any


class ReadOptions(TypedDict, total=False):
    """The keywords that the readers of tables share. `read_tsp` documents them."""

    columns: Sequence[str | int] | None
    lines: str | None
    names: str | int | None
    ids: bool | None
    decimal: str | None
    sheet: str | None
    hidden: str | None
    encoding: str | None
    explain: Callable[[str], object] | None


class InputSource:
    """One input, which has exactly one of `text`, `workbook` and `frame`.

    Attributes:
        notes: How the input was interpreted, for `explain`.
        option_aliases: The reader's name for each of `ReadOptions` that it calls differently.
    """

    def __init__(self, data: PathLike | Frame, **options: Unpack[ReadOptions]) -> None:
        _validate_options(options)
        self.options = options
        self.option_aliases: dict[str, str] = {}
        self.notes: list[str] = []
        self.path = "data frame"
        self.text = ""
        self.workbook = b""
        self.frame: Any = None
        if isinstance(data, Frame):
            self.frame = data
            return
        self.path = os.fspath(data)
        content = self._read_bytes()
        if content.startswith(WORKBOOK_MAGICS):
            self.workbook = content
        else:
            self.text = self._decode_text(content, options.get("encoding"))

    def report_notes(self) -> None:
        """Pass the notes to the `explain` callback as one line, if there is one."""
        if explain := self.options.get("explain"):
            explain(f"{Path(self.path).name}: {'; '.join(filter(None, self.notes))}")

    def build_error(self, cause: str, line: int | None = None, choices: Choices | None = None) -> FormatError:
        """Return an error about this input."""
        return FormatError(self.path, line, cause, choices)

    def build_error_at(self, offset: int, cause: str, choices: Choices | None = None) -> FormatError:
        """Return an error about the line that contains `offset` in `text`."""
        return self.build_error(cause, self.text.count("\n", 0, offset) + 1, choices)

    def get_option_name(self, name: str) -> str:
        """Return the reader's name for one of `ReadOptions`."""
        return self.option_aliases.get(name, name)

    @contextmanager
    def translate_value_errors(self, unless: type[ValueError] = FormatError) -> Iterator[None]:
        """Raise a problem constructor's `ValueError` as a `FormatError`, except one of the type `unless`."""
        try:
            with np.errstate(over="ignore"):  # the constructors reject numbers that overflow
                yield
        except unless:
            raise
        except ValueError as error:
            raise self.build_error(str(error)) from error

    def _read_bytes(self) -> bytes:
        if Path(self.path).stat().st_size > MAX_FILE_BYTES:
            raise self.build_error(f"the file is past the limit of {MAX_FILE_BYTES // 2**30} GiB")
        content = Path(self.path).read_bytes()
        if not content.startswith(GZIP_MAGIC):
            return content
        try:
            # Seeking measures the unpacked size without holding the data in memory.
            if gzip.GzipFile(fileobj=io.BytesIO(content)).seek(MAX_UNPACKED_BYTES + 1) > MAX_UNPACKED_BYTES:
                raise self.build_error(UNPACKED_SIZE_MESSAGE)
            return gzip.decompress(content)
        except (OSError, EOFError, zlib.error) as error:
            raise self.build_error(f"the archive is damaged: {error}") from None

    def _decode_text(self, content: bytes, encoding: str | None) -> str:
        if encoding is None:
            encoding = chardet.detect(
                content,
                max_bytes=len(content) + 1,
                include_encodings=UNICODE_ENCODINGS + CODE_PAGES,
                compat_names=False,
            )["encoding"]
        if encoding is None:
            raise self.build_error("this does not look like text", None, {"if it is": {"encoding": "utf-8"}})
        try:
            text = content.decode(encoding).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        except (UnicodeError, LookupError) as error:
            raise self.build_error(f"the text cannot be read as {encoding}: {error}") from None
        if not text or text.isspace():
            raise self.build_error("the file is empty")
        if encoding not in UNICODE_ENCODINGS:
            self.notes.append(f"encoding {encoding}")
        return text


def _validate_options(options: ReadOptions) -> None:
    if unknown := options.keys() - ReadOptions.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    validate_choice("decimal", options.get("decimal") or ".", (".", ","))
    validate_choice("hidden", options.get("hidden") or "skip", HIDDEN_ROW_MODES)
    validate_bool("ids", options.get("ids") or False)
    if not LINE_RANGE.fullmatch(options.get("lines") or "1-"):
        raise ValueError(f"lines must be a range such as '2-40' or '2-', not {options['lines']!r}")
