"""The contract of a search space: everything that depends on what a solution is, and not on its value."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple
lazy from hashlib import blake2b

from coinac.core.types import Batch, Value
from coinac.runtime.types import Array


class SolutionTable(NamedTuple):
    """Solutions and their values as rows for a file.

    Attributes:
        texts: Every text that `rows` can hold, so that a writer can choose an encoding before it reads them.
    """

    header: list[str]
    rows: Iterable[list[Any]]
    texts: Iterable[str] = ()


class SearchSpace[Solution = Any](ABC):
    """A set of solutions. Constraints, noise, ask/tell, alternatives, proofs, checkpoints and output need no more.

    Solutions travel as a `Batch`, in whatever layout suits the space's kernels. `validate_batch` makes one from
    users' solutions, and `decode_solutions` is its inverse.

    Attributes:
        n: The number of variables.
        names: What the variables or items are called, if they have names.
        distance_unit: What `compute_distances` counts.
    """

    n: int
    names: tuple[str, ...] | None = None
    distance_unit = "changes"

    @abstractmethod
    def sample_solutions(self, count: int, seed: int) -> Batch:
        """Return `count` random solutions."""

    @abstractmethod
    def validate_batch(self, solutions: Any) -> Batch:
        """Return solutions, or a single one, as a batch. Each may be in users' form, or an element of a batch.

        Raises:
            TypeError, ValueError: If one is not in this space.
        """

    @abstractmethod
    def decode_solutions(self, batch: Batch) -> Any:
        """Return the solutions as users see them, in canonical form. Changing them must not affect `batch`."""

    @abstractmethod
    def hash_solutions(self, batch: Batch) -> list[int]:
        """Return a 64-bit hash of each solution: equal for all forms of a solution, and in every process."""

    @abstractmethod
    def count_solutions(self) -> float:
        """Return an upper bound on the number of solutions that `enumerate_solutions` gives, which may be inf."""

    @abstractmethod
    def enumerate_solutions(self) -> Iterator[Batch]:
        """Yield every solution once, in batches."""

    @abstractmethod
    def compute_distances(self, batch: Batch, other: Solution) -> Array:
        """Return how far each solution is from `other`."""

    @abstractmethod
    def to_arrays(self, solutions: Sequence[Solution]) -> dict[str, Array]:
        """Return solutions, decoded or elements of a batch, as plain arrays for a checkpoint."""

    @abstractmethod
    def from_arrays(self, arrays: dict[str, Array]) -> Any:
        """Return the solutions that `to_arrays` stored, in a form that `validate_batch` takes."""

    @abstractmethod
    def tabulate_solutions(
        self, batch: Batch, values: list[list[Value]], labels: Sequence[str], escape: Callable[[str], str]
    ) -> SolutionTable:
        """Return a table of the solutions.

        Args:
            values: For each solution, one for each objective.
            labels: The headings of those values.
            escape: Must be applied to any text in the rows, so that a spreadsheet does not take it for a formula.
        """

    @abstractmethod
    def get_fingerprint_parts(self) -> list[Any]:
        """Return the settings and arrays, besides `n`, that define this space, for a checkpoint to recognise it by."""

    def encode_arguments(self, batch: Batch, *, as_array: bool) -> Any:
        """Return the batch for a user's function: as one array if that is vectorised or compiled."""
        return self.decode_solutions(batch)

    def hash_solution_list(self, solutions: Sequence[Any]) -> list[int]:
        """Return `hash_solutions` of solutions that are not a batch, of which there may be none."""
        return self.hash_solutions(self.validate_batch(solutions)) if len(solutions) else []

    def get_archive_keys(self, batch: Batch) -> Sequence[Hashable]:
        """Return a key for each solution that is equal for all its forms. It need not be equal in other processes."""
        return self.hash_solutions(batch)

    def get_cache_keys(self, batch: Batch) -> Sequence[Hashable]:
        """Return keys like `get_archive_keys`. Override this if a hash collision is likely among a million of those."""
        return self.get_archive_keys(batch)

    def get_solution_bytes(self, solution: Solution) -> int:
        """Return about how much memory a decoded solution takes."""
        return 8 * self.n

    def collect_solutions(self, solutions: Sequence[Solution]) -> Any:
        """Return decoded solutions as `Result.solutions`."""
        return tuple(solutions)


def validate_names(names: Iterable[object] | None, count: int) -> tuple[str, ...] | None:
    """Return `names` as `count` texts, or None if there are none."""
    if names is None:
        return None
    texts = tuple(map(str, names))
    if len(texts) != count:
        raise ValueError(f"there are {len(texts)} names for {count} items")
    return texts


def hash_bytes(data: bytes) -> int:
    """Return a 64-bit hash that, unlike `hash`, is the same in every process."""
    return int.from_bytes(blake2b(data, digest_size=8).digest())
