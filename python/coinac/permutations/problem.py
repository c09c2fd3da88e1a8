"""The user-defined problem whose solutions are permutations of 0..n-1."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

from coinac.core.algorithm import Algorithm
from coinac.core.space import validate_names
from coinac.evaluation.user_problem import UserProblem
from coinac.permutations.base import OrderingProblem
from coinac.permutations.coin.settings import COIN
from coinac.runtime.types import Ints
from coinac.runtime.validation import validate_bool, validate_integer
from coinac.spaces.permutation import MAX_ITEMS, PermutationSpace
from coinac.spaces.precedence import Precedence, contains_integers


class PermutationProblem(UserProblem[Ints], OrderingProblem):
    """A user-defined objective over the permutations of n items.

    >>> from coinac import PermutationProblem, solve
    >>> queens = PermutationProblem(6, lambda rows: 12 - len(set(rows + range(6))) - len(set(rows - range(6))))
    >>> len(solve(queens, seed=1).solutions)
    4

    Args:
        n: The number of items.
        objective: Takes an integer array and returns its value, or `inf` if it is infeasible. It may be
            compiled: a Numba `cfunc` or ctypes function `double f(int64_t* order, int64_t n)`. Leave it out
            to use ask and tell.
        maximize: True or False; for several objectives, one for each.
        before: Pairs (a, b) of items or their names, each saying that a comes somewhere before b.
        violation: A constraint, in the same form as the objective: 0 for an order that satisfies it, and otherwise
            the amount of violation. The objective is never called on an order that violates `before` or this.
        key: Takes an order and returns a hashable equivalence key. Orders with equal keys count as one solution.
        vectorized: The objective and `violation` take a (k, n) array and return k values.
        cyclic, symmetric: Rotations, or reversals, of an order are the same solution.
        cache: Remember values and skip repeated calls, which still count as evaluations.
        noisy: Whether the same order may get different values. By default, repeated evaluations detect it.
        names: What the items are called, in files and figures.

    Raises:
        TypeError, ValueError: If an argument is invalid, or `before` has a cycle.
    """

    def __init__(
        self,
        n: int,
        objective: Callable[..., Any] | None = None,
        *,
        maximize: bool | Sequence[bool] = False,
        before: Iterable[tuple[int | str, int | str]] = (),
        violation: Callable[..., Any] | None = None,
        key: Callable[[Ints], Hashable] | None = None,
        vectorized: bool = False,
        cyclic: bool = False,
        symmetric: bool = False,
        cache: bool = False,
        noisy: bool | None = None,
        names: Iterable[object] | None = None,
    ) -> None:
        n = validate_integer("the number of items", n, 1, MAX_ITEMS)
        item_names = validate_names(names, n)
        space = PermutationSpace(
            n,
            cyclic=validate_bool("cyclic", cyclic),
            symmetric=validate_bool("symmetric", symmetric),
            precedence=Precedence.from_pairs(before, n, item_names, has_integer_names=contains_integers(names)),
            names=item_names,
        )
        super().__init__(
            space,
            objective,
            maximize=maximize,
            violation=violation,
            key=key,
            vectorized=vectorized,
            cache=cache,
            noisy=noisy,
        )

    def create_default_algorithm(self, *, has_initial: bool) -> Algorithm:
        return COIN()
