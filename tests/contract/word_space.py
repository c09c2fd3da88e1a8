"""A toy search space that the package knows nothing about. It implements only the abstract methods."""

import itertools

import numpy as np

from coinac.core.space import SearchSpace, SolutionTable, hash_bytes

ENUMERATION_BATCH_SIZE = 100


class WordSpace(SearchSpace[str]):
    """Strings of `n` letters from `alphabet`. Users see a `str`, and a batch has a row of letter indices for each."""

    distance_unit = "letters"

    def __init__(self, alphabet, n):
        self.alphabet = alphabet
        self.n = n

    def sample_solutions(self, count, seed):
        return np.random.default_rng(seed).integers(len(self.alphabet), size=(count, self.n))

    def validate_batch(self, solutions):
        if isinstance(solutions, str):
            solutions = [solutions]
        return np.array([self._encode_solution(solution) for solution in solutions], int).reshape(-1, self.n)

    def decode_solutions(self, batch):
        return ["".join(self.alphabet[index] for index in row) for row in batch]

    def hash_solutions(self, batch):
        return [hash_bytes(row.tobytes()) for row in batch]

    def count_solutions(self):
        return len(self.alphabet) ** self.n

    def enumerate_solutions(self):
        rows = itertools.product(range(len(self.alphabet)), repeat=self.n)
        return map(np.array, itertools.batched(rows, ENUMERATION_BATCH_SIZE, strict=False))

    def compute_distances(self, batch, other):
        return (batch != self._encode_solution(other)).sum(axis=1)

    def to_arrays(self, solutions):
        return {"letters": self.validate_batch(solutions)}

    def from_arrays(self, arrays):
        return arrays["letters"]

    def tabulate_solutions(self, batch, values, labels, escape):
        rows = [[*row, escape(word)] for row, word in zip(values, self.decode_solutions(batch), strict=True)]
        return SolutionTable([*labels, "word"], rows, [self.alphabet])

    def get_fingerprint_parts(self):
        return [self.alphabet]

    def _encode_solution(self, solution):
        if isinstance(solution, np.ndarray):  # A row of a batch.
            return solution
        if len(solution) != self.n or not set(solution) <= set(self.alphabet):
            raise ValueError(f"expected {self.n} letters from {self.alphabet!r}, got {solution!r}")
        return [self.alphabet.index(letter) for letter in solution]
