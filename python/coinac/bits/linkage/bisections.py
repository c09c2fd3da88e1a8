"""Binary searches, each for one unknown term among the flipped bits of a mispredicted string."""

import numpy as np

from coinac.bits.linkage.sub_strategy import BATCH_SIZE
from coinac.core.strategy import State
from coinac.runtime.types import Array, Floats, Ints

# The columns of `bounds`.
CONFIRMED = 0
LOW = 1
HIGH = 2


class Bisections:
    """Up to `BATCH_SIZE` concurrent bisections, a row each.

    Attributes:
        bit_orders: A permutation of the bits, which begins with the candidates for the term.
        bounds: Lengths of prefixes of that order. The first `CONFIRMED` bits are in the term. The model predicts the
            flip of the first `LOW` bits correctly, and mispredicts that of the first `HIGH`. The term is isolated
            when `CONFIRMED` equals `HIGH`.
        high_deltas: The change in cost that was measured when the first `HIGH` bits were flipped.
    """

    def __init__(self, n: int) -> None:
        self.n = n
        self.bit_orders = np.empty((0, n), dtype=np.int32)
        self.bounds: Ints = np.empty((0, 3), dtype=np.int64)
        self.high_deltas = np.empty(0)

    def __len__(self) -> int:
        return len(self.bounds)

    def add_rows(self, flips: Array, deltas: Floats, rng: np.random.Generator) -> int:
        """Start a bisection for each row of mispredicted `flips`, up to the capacity. Return the number started."""
        flips = flips[flips.any(axis=1)][: BATCH_SIZE - len(self)]
        if len(flips):
            bit_orders = (rng.random(flips.shape) - flips).argsort(axis=1)  # the flipped bits first, shuffled
            bounds = np.zeros((len(flips), 3), dtype=np.int64)
            bounds[:, HIGH] = flips.sum(axis=1)
            self.bit_orders = np.vstack([self.bit_orders, bit_orders.astype(np.int32)])
            self.bounds = np.vstack([self.bounds, bounds])
            self.high_deltas = np.append(self.high_deltas, deltas[: len(flips)])
        return len(flips)

    def retain_rows(self, mask: Array) -> None:
        self.bit_orders = self.bit_orders[mask]
        self.bounds = self.bounds[mask]
        self.high_deltas = self.high_deltas[mask]

    def build_trial_flips(self) -> Array:
        """Return the flips that each bisection evaluates next."""
        return self._build_prefix_flips(self._compute_trial_lengths())

    def build_high_flips(self) -> Array:
        """Return the flips that gave `high_deltas`."""
        return self._build_prefix_flips(self.bounds[:, HIGH])

    def narrow_bounds(self, is_mispredicted: Array, deltas: Floats) -> None:
        """Record the outcome of `build_trial_flips`."""
        self.bounds[np.arange(len(self)), np.where(is_mispredicted, HIGH, LOW)] = self._compute_trial_lengths()
        self.high_deltas = np.where(is_mispredicted, deltas, self.high_deltas)

    def confirm_bits(self) -> None:
        """Where the bounds are adjacent, move the bit between them to the confirmed prefix, and search for the next."""
        for row, (confirmed, low, high) in enumerate(self.bounds.tolist()):
            if low >= confirmed and high == low + 1:
                bit_order = self.bit_orders[row]
                bit_order[[confirmed, low]] = bit_order[[low, confirmed]]
                self.bounds[row, CONFIRMED] = confirmed + 1
                # With `LOW` below `CONFIRMED`, the confirmed bits are tried alone next. A single bit is already known.
                self.bounds[row, LOW] = min(max(confirmed, 1), high - 1)

    def get_state(self) -> State:
        return {"suspects": self.bit_orders, "bounds": self.bounds, "high_changes": self.high_deltas}

    def set_state(self, state: State) -> None:
        self.bit_orders = state["suspects"]
        self.bounds = state["bounds"]
        self.high_deltas = state["high_changes"]
        if not len(self.bit_orders) == len(self.bounds) == len(self.high_deltas):
            raise ValueError("suspects, bounds and high_changes must have the same length")
        if ((self.bit_orders < 0) | (self.bit_orders >= self.n)).any():
            raise ValueError(f"suspects must be in [0, {self.n})")

    def _compute_trial_lengths(self) -> Ints:
        confirmed, low, high = self.bounds.T
        lengths: Ints = np.where(low < confirmed, confirmed, (low + high) // 2)
        return lengths

    def _build_prefix_flips(self, lengths: Ints) -> Array:
        flips = np.empty(self.bit_orders.shape, dtype=bool)
        np.put_along_axis(flips, self.bit_orders, np.arange(self.n) < lengths[:, None], axis=1)
        return flips
