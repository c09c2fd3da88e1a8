"""The results of indexing a `BitString`, which are Booleans in logic and indexing, and integers in arithmetic."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from coinac.runtime.types import Array

# On bits alone, these give the same 0s and 1s for Booleans as for integers. `invert` is the logical one.
BOOLEAN_UFUNCS = frozenset(
    {np.invert, np.bitwise_and, np.bitwise_or, np.bitwise_xor, np.multiply, np.minimum, np.maximum, np.absolute}
)
# On Booleans these saturate at True, drop a sign, or raise.
INTEGER_FUNCTIONS = frozenset(
    {
        *(np.dot, np.vdot, np.inner, np.tensordot, np.einsum, np.cross, np.convolve, np.correlate, np.polyval),
        *(np.linalg.multi_dot, np.linalg.matrix_power, np.diff, np.ediff1d, np.gradient, np.trapezoid, np.ptp),
        *(np.percentile, np.quantile, np.nanpercentile, np.nanquantile, np.histogram, np.round, np.around),
        *(np.full_like, np.pad, np.insert, np.apply_along_axis, np.polymul),
    }
)


class Bit(int):
    """The integer 0 or 1, for which `~` is logical negation."""

    __slots__ = ()

    def __invert__(self) -> Bit:
        return BITS[1 - self]


BITS = (Bit(0), Bit(1))


class BitArray(np.ndarray[Any, np.dtype[Any]]):
    """A Boolean array whose arithmetic is that of int64, so `weights[x]` selects and `x @ x` counts."""

    def __array_ufunc__(self, ufunc: np.ufunc, method: Any, /, *inputs: Any, **options: Any) -> Any:
        operands = [_view_as_ndarray(operand) for operand in inputs]
        is_boolean = ufunc in BOOLEAN_UFUNCS and all(np.asarray(operand).dtype == bool for operand in operands)
        if method == "at" and isinstance(inputs[0], BitArray) and not is_boolean:
            raise TypeError(f"{ufunc.__name__}.at cannot store integers in a slice of bits: use `.astype(int)`")
        if not is_boolean and method != "at":
            operands = [_convert_to_integers(operand) for operand in inputs]
        if "where" in options:
            options["where"] = _view_as_ndarray(options["where"])
        outputs = options.get("out", ())
        if outputs:
            options["out"] = tuple(_view_as_ndarray(output) for output in outputs)
        result = getattr(ufunc, method)(*operands, **options)
        if len(outputs) == 1:
            return outputs[0]
        return wrap_booleans(result) if is_boolean else result

    def __array_function__(self, function: Callable[..., Any], types: Any, arguments: Any, options: Any) -> Any:
        if function in INTEGER_FUNCTIONS:
            integer_options = {name: _convert_to_integers(value) for name, value in options.items()}
            return super().__array_function__(function, types, _convert_to_integers(arguments), integer_options)
        result = super().__array_function__(function, types, arguments, options)
        return wrap_booleans(result) if isinstance(result, np.ndarray) else result

    def __getitem__(self, index: Any) -> Any:
        return wrap_booleans(np.asarray(self)[index])

    def __setitem__(self, index: Any, value: Any) -> None:
        values = np.asarray(value)
        if self.dtype == bool and (values != values.astype(bool)).any():
            raise ValueError(f"a slice of bits holds only 0 and 1, got {value!r}: use `.astype(int)`")
        np.asarray(self)[index] = values

    def __iter__(self) -> Iterator[Any]:
        return iter(self.tolist()) if self.ndim == 1 else super().__iter__()

    def __reversed__(self) -> Iterator[Any]:
        reversed_view: BitArray = self[::-1]
        return iter(reversed_view)

    def astype(self, *arguments: Any, **options: Any) -> Any:
        return np.asarray(self).astype(*arguments, **options)

    def dot(self, *arguments: Any, **options: Any) -> Any:
        return np.dot(self, *arguments, **options)

    def sum(self, *arguments: Any, **options: Any) -> Any:
        """Bypasses `__array_ufunc__`, which costs more than a short sum."""
        return np.asarray(self).sum(*arguments, **options)


def wrap_booleans(value: Any) -> Any:
    """Return a Boolean array as a `BitArray`, a NumPy Boolean as a `Bit`, and any other value unchanged."""
    if type(value) is np.bool_:
        return BITS[bool(value)]
    if type(value) is np.ndarray and value.dtype == bool:
        return value.view(BitArray)
    return value


def _view_as_ndarray(value: Any) -> Any:
    return np.asarray(value) if isinstance(value, BitArray) else value


def _convert_to_integers(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(_convert_to_integers(item) for item in value)
    if not isinstance(value, BitArray):
        return value
    array: Array = np.asarray(value)
    return array.astype(np.int64) if array.dtype == bool else array
