"""Seat twelve guests at three tables. An equivalence key identifies the permutations that give the same seating."""

import numpy as np
from _shared import parse_arguments

from coinac import PermutationProblem, solve

args = parse_arguments(__doc__)
GUESTS = "ABCDEFGHIJKL"
affinity = np.triu(np.random.default_rng(5).integers(-1, 2, (12, 12)), 1)
affinity += affinity.T


def compute_total_affinity(order):
    """Sum the affinities of all pairs of guests who share a table."""
    tables = order.reshape(3, 4)
    return affinity[tables[:, :, None], tables[:, None, :]].sum() // 2


def get_table_groups(order):
    """Return the sets of guests who share a table, ignoring the order of chairs and of tables."""
    return frozenset(map(frozenset, order.reshape(3, 4).tolist()))


problem = PermutationProblem(12, compute_total_affinity, maximize=True, key=get_table_groups)
result = solve(problem, seed=1, max_evaluations=5000 if args.quick else None)
print(result, end="\n\n")
for order in result.solutions:
    print("   ".join(sorted("".join(sorted(GUESTS[guest] for guest in table)) for table in get_table_groups(order))))
