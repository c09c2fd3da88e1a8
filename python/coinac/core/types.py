"""Names for values and batches of solutions."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

# What an objective returned, kept exactly: an int, a float, a Fraction, or a tuple of them.
type Value = Any

# Whether to maximise: one direction, or one for each of several objectives.
type Directions = bool | tuple[bool, ...]

# Takes the row numbers and the values of some solutions of a batch, as soon as they are known.
type Recorder = Callable[[Sequence[int], list[Value]], None]


class Batch(Protocol):
    """Solutions in their search space's own layout. A slice or an index array gives another batch."""

    def __len__(self) -> int: ...
    def __getitem__(self, index: Any, /) -> Any: ...
    def __iter__(self) -> Iterator[Any]: ...
