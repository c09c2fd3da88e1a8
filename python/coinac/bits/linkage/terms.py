"""The exactly known part of an objective, as a sparse polynomial in the bits flipped from a reference string."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from coinac._kernels.polynomial import evaluate_strings
from coinac.core.strategy import State
from coinac.runtime.types import Array, Floats

MAX_ORDER = 8  # bits in a term
ROW_WIDTH = MAX_ORDER + 1  # the kernels need at least one entry of padding
INITIAL_CAPACITY = 16

type Term = tuple[int, ...]  # ascending bit indices


class SparsePolynomial:
    """Each coefficient makes the polynomial exact at the string in which only the bits of that term are flipped.

    Attributes:
        term_bits: A row for each term, padded with n. Rows from `term_count` on are spare capacity.
        measured_deltas: For each term, the change in cost that was measured when its bits were flipped.
    """

    def __init__(self, n: int) -> None:
        self.n = n
        self.term_count = 0
        self.term_bits = np.full((INITIAL_CAPACITY, ROW_WIDTH), n, dtype=np.int32)
        self.measured_deltas = np.zeros(INITIAL_CAPACITY)
        self.coefficients = np.zeros(INITIAL_CAPACITY)
        self._rebuild_indices()

    def predict_deltas(self, flips: Array) -> Floats:
        """Return the change in cost for each row of the Boolean array `flips`."""
        count = self.term_count
        return evaluate_strings(self.term_bits[:count], self.coefficients[:count], flips.view(np.uint8))

    def add_term(self, term: Term, measured_delta: float) -> None:
        if term in self.row_by_term:
            return
        if self.term_count == len(self.term_bits):
            self.term_bits = np.vstack([self.term_bits, np.full_like(self.term_bits, self.n)])
            self.measured_deltas = np.tile(self.measured_deltas, 2)
            self.coefficients = np.tile(self.coefficients, 2)
        # Cancellation can hide a term while a superset is found, whose coefficient then includes this one's.
        supersets = set.intersection(*(self._terms_by_bit[bit] for bit in term))
        self.term_bits[self.term_count, : len(term)] = term
        self.measured_deltas[self.term_count] = measured_delta
        self._index_term(term, self.term_count)
        self.term_count += 1
        self._fit_coefficient(term)
        for superset in sorted(supersets, key=lambda superset: (len(superset), superset)):
            self._fit_coefficient(superset)

    def find_extensions(self, term: Term) -> Iterator[Term]:
        """Yield each new set of `term` and one more bit, all of whose subsets of the size of `term` are terms."""
        if not 1 < len(term) < MAX_ORDER:
            return
        for extra_bit in sorted(set.intersection(*(self._paired_bits[bit] for bit in term))):
            extension = tuple(sorted((*term, extra_bit)))
            subsets = (extension[:i] + extension[i + 1 :] for i in range(len(extension)))
            if extension not in self.row_by_term and all(subset in self.row_by_term for subset in subsets):
                yield extension

    def get_state(self) -> State:
        return {
            "bits": self.term_bits,
            "changes": self.measured_deltas,
            "coefficients": self.coefficients,
            "count": self.term_count,
        }

    def set_state(self, state: State) -> None:
        self.term_bits = state["bits"]
        self.measured_deltas = state["changes"]
        self.coefficients = state["coefficients"]
        self.term_count = state["count"]
        capacity = len(self.term_bits)
        if not (capacity and 0 <= self.term_count <= capacity == len(self.measured_deltas) == len(self.coefficients)):
            raise ValueError(f"the polynomial's arrays must have one non-zero length of at least {self.term_count}")
        is_ascending = (np.diff(self.term_bits, axis=1, prepend=0) >= 0).all()
        if not (is_ascending and (self.term_bits[:, -1] == self.n).all()):
            raise ValueError(f"the polynomial's terms must be ascending bit indices, padded with n={self.n}")
        self._rebuild_indices()

    def _fit_coefficient(self, term: Term) -> None:
        row = self.row_by_term[term]
        flips = np.zeros((1, self.n), dtype=bool)
        flips[0, term] = True
        self.coefficients[row] = 0
        self.coefficients[row] = self.measured_deltas[row] - self.predict_deltas(flips)[0]

    def _rebuild_indices(self) -> None:
        self.row_by_term: dict[Term, int] = {}
        self._terms_by_bit: defaultdict[int, set[Term]] = defaultdict(set)
        self._paired_bits: defaultdict[int, set[int]] = defaultdict(set)  # those that form a term of order 2 with a bit
        for row, padded_bits in enumerate(self.term_bits[: self.term_count].tolist()):
            self._index_term(tuple(bit for bit in padded_bits if bit < self.n), row)

    def _index_term(self, term: Term, row: int) -> None:
        self.row_by_term[term] = row
        for bit in term:
            self._terms_by_bit[bit].add(term)
        if len(term) == 2:
            self._paired_bits[term[0]].add(term[1])
            self._paired_bits[term[1]].add(term[0])
