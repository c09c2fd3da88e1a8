"""All the ways to place n queens, from a vectorised objective that counts attacks."""

import numpy as np
from _shared import parse_arguments

from coinac import PermutationProblem, solve

args = parse_arguments(__doc__)
n = 6 if args.quick else 8
left_columns, right_columns = np.triu_indices(n, 1)


def count_attacks(boards):
    """Count each board's attacking pairs. A board lists each column's row, so queens can attack only diagonally."""
    row_distances = abs(boards[:, left_columns] - boards[:, right_columns])
    return (row_distances == right_columns - left_columns).sum(axis=1)


result = solve(PermutationProblem(n, count_attacks, vectorized=True), seed=1)
print(result, end="\n\n")
for row in range(n):
    print("   ".join(" ".join("Q" if queen == row else "." for queen in board) for board in result.solutions[:4]))
