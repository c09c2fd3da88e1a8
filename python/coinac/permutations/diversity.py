"""Comparing many solutions: the edges that they have in common, and those solutions that differ most."""

from typing import Any

import numpy as np

from coinac.core.result import Result
from coinac.permutations.base import OrderingProblem
from coinac.runtime.types import Ints
from coinac.runtime.validation import validate_integer
from coinac.spaces.permutation import PermutationSpace


def edge_shares(problem: OrderingProblem, tours: Result | Any) -> dict[tuple[int, int], float]:
    """Return, for each edge in any of the tours, the fraction of them that use it.

    >>> from coinac import PermutationProblem, edge_shares
    >>> edge_shares(PermutationProblem(3), [[0, 1, 2], [2, 0, 1]])
    {(0, 1): 1.0, (1, 2): 0.5, (2, 0): 0.5}

    Args:
        problem: The problem that the tours solve.
        tours: A `Result`, or orders.

    Returns:
        The fractions by edge (a, b), highest first; 1 for an edge that every tour has. Where direction does not
        matter, a < b.

    Raises:
        TypeError: If `problem` is not a problem of orderings.
        ValueError: If a tour is not a solution of `problem`.
    """
    orders = _validate_orders(problem, tours)
    edge_codes, counts = np.unique(_encode_edges(problem.space, orders), return_counts=True)
    ranking = np.argsort(-counts, kind="stable")
    edges = [divmod(code, problem.n) for code in edge_codes[ranking].tolist()]
    return dict(zip(edges, (counts[ranking] / len(orders)).tolist(), strict=True))


def most_different(problem: OrderingProblem, solutions: Result | Any, k: int) -> Ints:
    """Choose up to `k` solutions greedily: the first, then each time the one furthest from all chosen so far.

    The distance is the one that `alternatives` uses: in edges for tours, and in positions for a `QAP`.

    >>> from coinac import PermutationProblem, most_different
    >>> most_different(PermutationProblem(4), [[0, 1, 2, 3], [0, 1, 3, 2], [1, 3, 0, 2]], 2).tolist()
    [[0, 1, 2, 3], [1, 3, 0, 2]]

    Args:
        problem: The problem that the solutions solve.
        solutions: A `Result`, or orders.
        k: The maximum number of solutions to return, at least 1.

    Returns:
        The chosen solutions, one a row, in the order of their choice.

    Raises:
        TypeError: If `problem` is not a problem of orderings.
        ValueError: If `k` is less than 1, or a solution is not one of `problem`.
    """
    orders = _validate_orders(problem, solutions)
    count = min(validate_integer("k", k, 1), len(orders))
    chosen_rows = [0]
    nearest_distances = np.full(len(orders), np.inf)
    while len(chosen_rows) < count:
        distances = problem.space.compute_distances(orders, orders[chosen_rows[-1]])
        nearest_distances = np.minimum(nearest_distances, distances)
        nearest_distances[chosen_rows[-1]] = -1
        chosen_rows.append(int(nearest_distances.argmax()))
    return orders[chosen_rows]


def _validate_orders(problem: OrderingProblem, solutions: Result | Any) -> Ints:
    if not isinstance(problem, OrderingProblem):
        raise TypeError(f"the first argument must be the permutation problem, not {type(problem).__name__}")
    return problem.space.validate_batch(solutions.solutions if isinstance(solutions, Result) else solutions)


def _encode_edges(space: PermutationSpace, orders: Ints) -> Ints:
    """Return each order's edges, numbered `tail * n + head`."""
    min_cycle_length = 3 if space.symmetric else 2  # a shorter cycle's closing edge is a loop or a repeat
    if space.cyclic and space.n >= min_cycle_length:
        orders = np.hstack([orders, orders[:, :1]])
    tails = orders[:, :-1]
    heads = orders[:, 1:]
    if space.symmetric:
        tails, heads = np.sort([tails, heads], axis=0)
    return tails * space.n + heads
