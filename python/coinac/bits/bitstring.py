"""An immutable bit string in compressed form, which is expanded only on request."""

import operator
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from numbers import Number
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike

from coinac._kernels import bit_forms
from coinac.bits.bit_array import BITS, BitArray, wrap_booleans
from coinac.runtime.types import Array, Ints
from coinac.runtime.validation import reject_invalid_entries, validate_integer

MAX_BITS = 10**15  # below 2**53, so that doubles represent every position and count exactly
MAX_ARRAY_BITS = 2 * 10**9
MAX_ARRAY_BYTES = 2 * 10**9
MAX_LISTED_RUNS = 10**7
CHUNK_BITS = 2**20
MAX_SHORT_BITS = 2000  # up to this length, the overhead of NumPy's calls exceeds the work of unpacking
MAX_REPR_DIGITS = 80
MAX_REPR_SWITCHES = 6
REPR_PREFIX_DIGITS = 32
MEMORY_ATTRIBUTES = frozenset({"base", "ctypes", "data", "resize", "setflags"})  # of an array; a string has no buffer


def count_words(bit_count: int) -> int:
    return (bit_count + 63) // 64


def _delegate_operator(operation: Callable[..., Any]) -> Callable[..., Any]:
    """Return a method that applies `operation` to the string's Boolean array and any other operand."""

    def apply_operation(string: BitString, /, *operands: Any) -> Any:
        return operation(string.to_array(bool), *operands)

    return apply_operation


def _delegate_reflected_operator(operation: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    return _delegate_operator(lambda mask, left_operand: operation(left_operand, mask))


class BitString:
    """An immutable string of bits, stored as its runs, or as packed words if those are smaller.

    It is a proxy for a read-only Boolean array: operators, and attributes such as `sum` and `reshape`, expand it and
    return that array's results.

    >>> from coinac import BitString
    >>> bits = BitString.from_runs([(1, 10**9), (0, 5)])
    >>> len(bits), bits.count(), bits[-1]
    (1000000005, 1000000000, 0)
    >>> BitString("0011").runs
    ((0, 2), (1, 2))

    Args:
        bits: A `str`, a sequence or a one-dimensional array of 0s and 1s.

    Raises:
        TypeError: If `bits` is none of those.
        ValueError: If `bits` is empty, is longer than 2 × 10**9, or has another value.
    """

    # `_data` is the canonical form: the switches if they are fewer than the words, and otherwise the words. So its
    # size identifies the representation, and equal strings have equal bytes.
    __slots__ = ("_data", "_n")
    _data: bytes
    _n: int

    def __init__(self, bits: Any) -> None:
        if isinstance(bits, BitString):
            self._n = bits._n
            self._data = bits._data
            return
        mask = _validate_bits(bits)
        packed_bytes = np.packbits(mask, bitorder="little")
        words = np.zeros((1, count_words(len(mask))), dtype=np.uint64)
        words.view(np.uint8)[0, : len(packed_bytes)] = packed_bytes
        self._n = len(mask)
        [self._data] = bit_forms.canonicalise_words(words, self._n)

    @classmethod
    def from_runs(cls, pairs: Iterable[tuple[int, int]]) -> BitString:
        """Return the string that consists of the given runs.

        Args:
            pairs: The bit and the length of each run. Runs may be empty, and adjacent runs may have the same bit.

        Raises:
            TypeError: If a run is not a pair of numbers.
            ValueError: If a bit is not 0 or 1, a length is negative, or the total length is not in [1, 10**15].
        """
        switches: list[int] = []
        n = 0
        for pair in pairs:
            try:
                bit, length = pair
            except TypeError, ValueError:
                raise TypeError(f"a run must be a pair of bit and length, not {pair!r}") from None
            bit = int(bit) if isinstance(bit, bool | np.bool_) else validate_integer("a run's bit", bit, 0, 1)
            length = validate_integer("a run's length", length, 0)
            if length and bit != len(switches) % 2:
                switches.append(n)
            n += length
        n = validate_integer("the number of bits", n, 1, MAX_BITS)
        [data] = bit_forms.canonicalise_switches(np.array([[*switches, n]]), n)
        return from_canonical(n, data)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """Makes `isinstance(string, np.ndarray)` true, as for any proxy.

        pandas takes only such objects and lists for masks, and casts anything else to integer positions. A real
        subclass of `ndarray` would need a byte for each bit.
        """
        return np.ndarray

    if TYPE_CHECKING:  # see `_add_array_attributes`

        def __getattr__(self, name: str) -> Any: ...

    @property
    def dtype(self) -> np.dtype[np.bool_]:
        return np.dtype(bool)

    @property
    def shape(self) -> tuple[int]:
        return (self._n,)

    @property
    def ndim(self) -> int:
        return 1

    @property
    def size(self) -> int:
        return self._n

    def __len__(self) -> int:
        return self._n

    def __bool__(self) -> bool:
        if self._n > 1:
            raise ValueError(
                f"the truth value of a BitString of {self._n:,} bits is ambiguous: "
                "use `bits.any()`, `bits.all()` or `bits is not None`"
            )
        return bool(self.count())

    def count(self) -> int:
        """Return the number of ones."""
        if self.packed:
            return int(np.bitwise_count(self.to_words()).sum())
        switches = self.switches
        one_count = int(switches[1::2].sum() - switches[::2].sum())
        return one_count + self._n if len(switches) % 2 else one_count  # an odd count leaves the last run open

    @property
    def packed(self) -> bool:
        """Whether the string has so many runs that it is stored as words."""
        return len(self._data) == 8 * count_words(self._n)

    @property
    def nbytes(self) -> int:
        """The size of the stored form."""
        return len(self._data)

    @property
    def switches(self) -> Ints:
        """A read-only array of the positions where the bit differs from the previous one, or is an initial 1."""
        data = bit_forms.find_switches(self.to_words(), self._n) if self.packed else self._data
        return np.frombuffer(data, dtype=np.int64)

    @property
    def runs(self) -> tuple[tuple[int, int], ...]:
        """The maximal runs, as pairs of bit and length.

        Raises:
            ValueError: If the string has more than 10**7 switches.
        """
        switches = self.switches
        if len(switches) > MAX_LISTED_RUNS:
            raise ValueError(
                f"this string has {len(switches):,} switches, past the limit of {MAX_LISTED_RUNS:,} for "
                "`runs`: read `switches` or `chunks()`"
            )
        boundaries = [0, *switches.tolist(), self._n]
        lengths = map(operator.sub, boundaries[1:], boundaries, strict=False)
        return tuple((index % 2, length) for index, length in enumerate(lengths) if length)

    def chunks(self, size: int = CHUNK_BITS, dtype: DTypeLike = np.int64) -> Iterator[Array]:
        """Return an iterator over consecutive parts of the string, as new arrays of 0s and 1s.

        Args:
            size: The number of bits in each array. The last may have fewer.
            dtype: As for `to_array`.

        Raises:
            ValueError: If `size` is not in [1, 2 × 10**9].
        """
        size = validate_integer("size", size, 1, MAX_ARRAY_BITS)
        return (self._expand_range(start, min(start + size, self._n), dtype) for start in range(0, self._n, size))

    def to_array(self, dtype: DTypeLike = np.int64) -> Array:
        """Return a new array of 0s and 1s.

        Args:
            dtype: `bool` and `np.uint8` take only one byte per bit, but arithmetic on them overflows.

        Raises:
            ValueError: If the array would take more than 2 × 10**9 bytes.
        """
        if (
            self._n <= MAX_SHORT_BITS and self.packed
        ):  # the fast path, which a typical objective takes once per evaluation
            return np.frombuffer(bit_forms.unpack_bytes(self._data, self._n), bool).astype(dtype, copy=False)
        return self._expand_range(0, self._n, dtype)

    def to_words(self) -> Array:
        """Return a read-only array of 64-bit words, in which the first bit is the least significant.

        Raises:
            ValueError: If the string is stored as runs and has more than 2 × 10**9 bits.
        """
        if self.packed:
            return np.frombuffer(self._data, dtype=np.uint64)
        _validate_array_length(self._n)
        words = np.empty(count_words(self._n), dtype=np.uint64)
        bit_forms.pack_switches(self.switches, self._n, words)
        words.flags.writeable = False
        return words

    def __getitem__(self, index: Any) -> Any:
        """Return one bit as 0 or 1, and several as a `BitArray`. An integer or a slice expands only that range."""
        if isinstance(index, slice):
            return self._expand_slice(index).view(BitArray)
        if not isinstance(index, int | np.integer):
            return wrap_booleans(self.to_array(bool)[index])
        position = operator.index(index)
        if not -self._n <= position < self._n:
            raise IndexError(f"index {position:,} is out of range for a string of {self._n:,} bits")
        position %= self._n
        if self.packed:
            return BITS[(self._data[position // 8] >> (position % 8)) & 1]
        return BITS[self.switches.searchsorted(position, side="right") % 2]

    def __iter__(self) -> Iterator[bool]:
        for chunk in self.chunks(dtype=bool):
            yield from chunk.tolist()

    def __reversed__(self) -> Iterator[bool]:
        for stop in range(self._n, 0, -CHUNK_BITS):
            yield from self._expand_range(max(0, stop - CHUNK_BITS), stop, bool)[::-1].tolist()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        """Return a Boolean mask by default, so that `features[:, bits]` selects columns."""
        if copy is False:
            raise ValueError("copy=False is impossible, since a BitString does not store an array")
        return self.to_array(bool if dtype is None else dtype)

    def __eq__(self, other: object) -> Any:
        """Compare two strings as wholes, and a string with a number, a sequence or an array bit by bit."""
        if isinstance(other, BitString):
            return self._n == other._n and self._data == other._data
        return self.to_array(bool) == other if _is_array_operand(other) else NotImplemented

    def __ne__(self, other: object) -> Any:
        if isinstance(other, BitString):
            return self._n != other._n or self._data != other._data
        return self.to_array(bool) != other if _is_array_operand(other) else NotImplemented

    __invert__ = _delegate_operator(operator.invert)
    __neg__ = _delegate_operator(operator.neg)
    __pos__ = _delegate_operator(operator.pos)
    __abs__ = _delegate_operator(operator.abs)
    __lt__ = _delegate_operator(operator.lt)
    __le__ = _delegate_operator(operator.le)
    __gt__ = _delegate_operator(operator.gt)
    __ge__ = _delegate_operator(operator.ge)
    __and__ = _delegate_operator(operator.and_)
    __rand__ = _delegate_reflected_operator(operator.and_)
    __or__ = _delegate_operator(operator.or_)
    __ror__ = _delegate_reflected_operator(operator.or_)
    __xor__ = _delegate_operator(operator.xor)
    __rxor__ = _delegate_reflected_operator(operator.xor)
    __add__ = _delegate_operator(operator.add)
    __radd__ = _delegate_reflected_operator(operator.add)
    __sub__ = _delegate_operator(operator.sub)
    __rsub__ = _delegate_reflected_operator(operator.sub)
    __mul__ = _delegate_operator(operator.mul)
    __rmul__ = _delegate_reflected_operator(operator.mul)
    __matmul__ = _delegate_operator(operator.matmul)
    __rmatmul__ = _delegate_reflected_operator(operator.matmul)
    __truediv__ = _delegate_operator(operator.truediv)
    __rtruediv__ = _delegate_reflected_operator(operator.truediv)
    __floordiv__ = _delegate_operator(operator.floordiv)
    __rfloordiv__ = _delegate_reflected_operator(operator.floordiv)
    __mod__ = _delegate_operator(operator.mod)
    __rmod__ = _delegate_reflected_operator(operator.mod)
    __pow__ = _delegate_operator(operator.pow)
    __rpow__ = _delegate_reflected_operator(operator.pow)
    __lshift__ = _delegate_operator(operator.lshift)
    __rlshift__ = _delegate_reflected_operator(operator.lshift)
    __rshift__ = _delegate_operator(operator.rshift)
    __rrshift__ = _delegate_reflected_operator(operator.rshift)

    def __hash__(self) -> int:
        return hash(self._data)

    def __copy__(self) -> BitString:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return from_canonical, (self._n, self._data)

    def __repr__(self) -> str:
        if self._n <= MAX_REPR_DIGITS:
            return f"BitString('{self._format_digits(self._n)}')"
        if self.nbytes <= 8 * MAX_REPR_SWITCHES and len(self.switches) <= MAX_REPR_SWITCHES:
            return f"BitString.from_runs({list(self.runs)})"
        return f"<BitString of {self._n:,} bits, {self.count():,} ones: {self._format_digits(REPR_PREFIX_DIGITS)}...>"

    def _format_digits(self, count: int) -> str:
        return "".join(map(str, self._expand_range(0, count).tolist()))

    def _expand_slice(self, index: slice) -> Array:
        if self._n <= MAX_SHORT_BITS and self.packed:
            return self.to_array(bool)[index]
        positions = range(self._n)[index]
        if not positions:
            return np.empty(0, dtype=bool)
        low, high = sorted((positions[0], positions[-1]))
        return self._expand_range(low, high + 1, bool)[:: positions.step]

    def _expand_range(self, start: int, stop: int, dtype: DTypeLike = np.int64) -> Array:
        _validate_array_length(stop - start)
        if (stop - start) * np.dtype(dtype).itemsize > MAX_ARRAY_BYTES:
            raise ValueError(
                f"{stop - start:,} bits as {np.dtype(dtype)} are past the limit of {MAX_ARRAY_BYTES:,} bytes for one "
                "array: use `to_array(dtype=bool)`, or read `runs` or `chunks()`"
            )
        if self.packed:
            packed_bytes = np.frombuffer(self._data, dtype=np.uint8)[start // 8 : (stop + 7) // 8]
            bits = np.unpackbits(packed_bytes, bitorder="little")
            return bits[start % 8 :][: stop - start].astype(dtype, copy=False)
        switches = self.switches
        first, last = switches.searchsorted((start, stop)).tolist()
        boundaries = np.concatenate(([start], switches[first:last], [stop]))
        run_bits = np.arange(first, last + 1) % 2
        return run_bits.astype(dtype).repeat(boundaries[1:] - boundaries[:-1])


def _get_array_attribute(name: str, string: BitString) -> Any:
    mask = string.to_array(bool)
    mask.flags.writeable = False  # so that `sort` and `fill` raise, and do not change a temporary copy
    return getattr(mask, name)


def _add_array_attributes() -> None:
    """Delegate by properties, since `__getattr__` would slow down each of NumPy's probes for a protocol."""
    for name in set(dir(np.ndarray)) - set(dir(BitString)) - MEMORY_ATTRIBUTES:
        if not name.startswith("_"):
            setattr(BitString, name, property(partial(_get_array_attribute, name), doc=f"As `ndarray.{name}`."))


_add_array_attributes()


def from_canonical(n: int, data: bytes) -> BitString:
    """Return the string with the canonical form `data`, unvalidated. Pickles refer to this function by name."""
    string = object.__new__(BitString)
    string._n = n
    string._data = data
    return string


def get_canonical_bytes(string: BitString) -> bytes:
    return string._data


def _is_array_operand(value: object) -> bool:
    return isinstance(value, Number | list | tuple | range) or hasattr(value, "__array__")


def _validate_array_length(bit_count: int) -> None:
    if bit_count > MAX_ARRAY_BITS:
        raise ValueError(
            f"{bit_count:,} bits are past the limit of {MAX_ARRAY_BITS:,} for one array: read `runs` or `chunks()`"
        )


def _validate_bits(bits: Any) -> Array:
    """Return `bits` as a Boolean array."""
    if isinstance(bits, str):
        bits = np.frombuffer(bits.encode(), dtype=np.uint8) - np.uint8(ord("0"))
    try:
        array = np.asarray(bits)
    except ValueError:  # a ragged sequence
        array = None
    if array is None or array.ndim != 1 or array.dtype.kind not in "biuf":
        raise TypeError(f"bits must be a str or a flat sequence of 0s and 1s, not this {type(bits).__name__}")
    validate_integer("the number of bits", len(array), 1, MAX_ARRAY_BITS)
    mask: Array = array == 1
    reject_invalid_entries("bits", ~mask & (array != 0), "is neither 0 nor 1")
    return mask
