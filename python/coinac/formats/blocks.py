"""The blocks of numbers in TSPLIB, Taillard and QAPLIB files."""

import re
from itertools import islice
from typing import NamedTuple

import numpy as np

from coinac.formats.errors import FormatError, quote_text
from coinac.formats.source import InputSource
from coinac.runtime.types import Array, Floats

NUMBER = re.compile(r"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|inf(inity)?|nan)", re.IGNORECASE | re.ASCII)
CHUNK = re.compile(r".{1,1000000}\S*", re.DOTALL)  # bounds the memory that parsing takes
TOKEN = re.compile(r"\S+")


class NumberBlock(NamedTuple):
    """The numbers in `source.text[start:stop]`, with line breaks anywhere. Messages call the block `name`."""

    source: InputSource
    name: str
    start: int
    stop: int

    def get_text(self) -> str:
        """Return the block's text without trailing white space."""
        return self.source.text[self.start : self.stop].rstrip()

    def parse_size(self, limit: int) -> int:
        """Parse a count from 1 to `limit`, so that it is validated before anything of that size is allocated."""
        text = self.get_text()
        size = int(float(text)) if re.fullmatch(r"\+?[0-9]{1,99}(\.0*)?", text) else 0
        if not size:
            raise self.build_error(f"{self.name} must be a whole number above 0, not {quote_text(text)}")
        if size > limit:
            raise self.build_error(f"{self.name} is {size:,}, past the limit of {limit:,}")
        return size

    def parse_numbers(self) -> Floats:
        """Parse all numbers, and reject any other token."""
        arrays = [np.empty(0)]
        for chunk in CHUNK.finditer(self.source.text, self.start, self.stop):
            line = chunk[0].replace("−", "-").replace("\n", " ").strip()
            if not line:
                continue
            try:
                arrays.append(np.loadtxt([line], comments=None, ndmin=1))
            except ValueError:
                tokens = line.split()
                index = next(index for index, token in enumerate(tokens) if not NUMBER.fullmatch(token))
                cause = f"{quote_text(tokens[index])} is not a number"
                raise self._replace(start=chunk.start()).build_error(cause, index) from None
        return np.concatenate(arrays)

    def parse_exactly(self, count: int, reason: str) -> Floats:
        """Parse exactly `count` numbers. `reason` tells the user why that many are expected."""
        expectation = f"{count:,} numbers are needed for {reason}"
        if 2 * count - 1 > self.stop - self.start > 10**6:  # too few characters, so skip the slow parse
            raise self.build_error(f"{self.name} is cut off: {expectation}")
        values = self.parse_numbers()
        if len(values) < count:
            cause = f"{self.name} is cut off after {len(values):,} numbers: {expectation}"
            raise self.build_error(cause, len(values) - 1)
        if len(values) > count:
            raise self.build_error(f"{self.name} has {len(values):,} numbers, but only {expectation}", count)
        return values

    def reject_values(self, invalid_mask: Array, values: Floats, cause: str) -> None:
        """Raise at the first of the block's `values` that `invalid_mask` marks."""
        if invalid_mask.any():
            index = int(invalid_mask.argmax())
            raise self.build_error(f"{values.flat[index]:.15g} {cause}", index)

    def build_error(self, cause: str, index: int = -1) -> FormatError:
        """Return an error at the number with this index, or by default at the start of the block."""
        tokens = TOKEN.finditer(self.source.text, self.start, self.stop)
        offset = self.start if index < 0 else next(islice(tokens, index, None)).start()
        return self.source.build_error_at(offset, cause)
