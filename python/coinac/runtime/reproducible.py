"""Array operations whose results do not depend on the processor's instruction set.

NumPy's transcendental functions and unstable sorts, and the BLAS behind `@`, choose their code at run time. A search
that a last bit or a tie steers would then differ between machines. `np.float_power` always calls the C library.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from coinac.runtime.types import Floats, Ints


def apply_elementwise(function: Callable[[float], float], values: Floats) -> Floats:
    """Apply a function of the `math` module to a vector."""
    return np.fromiter(map(function, values.tolist()), float, len(values))


def argsort_vector(values: Floats) -> Ints:
    """Return a stable argsort. Where no values tie, the faster unstable one gives it."""
    order = values.argsort()
    ascending = values[order]
    return order if (ascending[:-1] < ascending[1:]).all() else values.argsort(kind="stable")


def multiply_matrices(left: Any, right: Any) -> Any:
    """Return `left @ right` for vectors and matrices, without BLAS."""
    return np.einsum("...j,j->..." if np.ndim(right) == 1 else "...j,jk->...k", left, right)
