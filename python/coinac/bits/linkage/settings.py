"""The settings of `LinkageEDA`."""

from dataclasses import dataclass

from coinac.bits.space import BIT_PROBLEM_DESCRIPTION, BitStringProblem
from coinac.core.algorithm import Algorithm
from coinac.core.strategy import Context, SearchStrategy
lazy from coinac.bits.linkage.portfolio import Portfolio

MAX_BITS = 100_000


@dataclass(frozen=True)
class LinkageEDA(Algorithm):
    """Learns which bits interact, from the objective's values alone. It has no settings.

    If the objective is a sum of functions of a few bits each, it learns those exactly and optimises the model.
    Otherwise it runs linkage-tree mixing, a compact GA and a guided local search, and the one with the best cost gets
    most of the evaluations. It supports every option of `BitProblem`, as well as `initial` and `ask(k)`.

    >>> from coinac import BitProblem, LinkageEDA, solve
    >>> problem = BitProblem(20, lambda bits: len(bits.runs), maximize=True)
    >>> solve(problem, LinkageEDA(), seed=1, target=20).value
    20
    """

    def start(self, context: Context) -> SearchStrategy:
        problem = self._require_problem(context, BitStringProblem, BIT_PROBLEM_DESCRIPTION, MAX_BITS)
        return Portfolio(problem, context)
