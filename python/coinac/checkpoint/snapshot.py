"""The checkpoint file: a NumPy `.npz` of plain arrays, one of which is a JSON header."""

import io
import json
import zipfile
from collections.abc import Sequence
from typing import IO, Any, NamedTuple, Self

import numpy as np

from coinac.core.space import SearchSpace
from coinac.core.types import Batch
from coinac.runtime.types import Array

FORMAT = "coinac checkpoint"
VERSION = 3


class Snapshot(NamedTuple):
    """A section is the arrays whose names begin with the section's name and a dot."""

    header: dict[str, Any]
    arrays: dict[str, Array]

    @classmethod
    def from_file(cls, file: IO[bytes]) -> Self:
        arrays = {}
        with zipfile.ZipFile(file) as archive:
            for name in archive.namelist():
                # Reading a member whole makes zipfile check its CRC before NumPy parses any of it.
                arrays[name.removesuffix(".npy")] = np.lib.format.read_array(io.BytesIO(archive.read(name)))
        header = json.loads(arrays.pop("header").tobytes())
        if header["format"] != FORMAT or not isinstance(header["version"], int):
            raise ValueError("it has another format")
        return cls(header, arrays)

    def write_file(self, file: IO[bytes]) -> None:
        header = np.frombuffer(json.dumps(self.header, default=str).encode(), dtype=np.uint8)
        arrays: dict[str, Any] = {"header": header, **self.arrays}
        np.savez(file, **arrays)

    def get_section(self, section: str) -> dict[str, Array]:
        prefix = f"{section}."
        return {name.removeprefix(prefix): array for name, array in self.arrays.items() if name.startswith(prefix)}

    def set_section(self, section: str, arrays: dict[str, Any]) -> None:
        self.arrays.update({f"{section}.{name}": np.asarray(array) for name, array in arrays.items()})

    def get_batch(self, section: str, space: SearchSpace, value_count: int | None = None) -> Batch:
        """Return a section's solutions. If `value_count` is given, there must be as many."""
        arrays = self.get_section(section)
        batch = space.validate_batch(space.from_arrays(arrays)) if arrays and value_count != 0 else ()
        if value_count not in (None, len(batch)):
            raise ValueError(f"its {section} has {len(batch):,} solutions and {value_count:,} values")
        return batch

    def get_decoded_solutions(self, section: str, space: SearchSpace) -> list[Any]:
        batch = self.get_batch(section, space)
        return list(space.decode_solutions(batch)) if len(batch) else []

    def set_solutions(self, section: str, space: SearchSpace, solutions: Sequence[Any]) -> None:
        if len(solutions):
            self.set_section(section, space.to_arrays(solutions))
