"""COIN's settings, and the choice of its strategy."""

from dataclasses import dataclass
from functools import partial
from typing import Self

from coinac.core.algorithm import MAX_POPULATION, Algorithm
from coinac.core.strategy import Context, SearchStrategy
from coinac.permutations.base import ORDERING_PROBLEM_DESCRIPTION, OrderingProblem
from coinac.permutations.coin.limits import MAX_EXHAUSTIVE_ITEMS
from coinac.permutations.coin.paper import MAX_PAPER_ITEMS, PAPER_POPULATION, PAPER_STEP, PaperCOIN
from coinac.permutations.enumeration import MAX_ENUMERATED_ITEMS, Enumeration
from coinac.permutations.learning import LearningParameters
from coinac.permutations.local_search import LocalSearchProblem
from coinac.runtime.validation import validate_bool, validate_choice, validate_float, validate_integer
lazy from coinac.permutations.coin.black_box import BlackBoxSearch
lazy from coinac.permutations.coin.decomposition import Decomposition
lazy from coinac.permutations.coin.exhaustive import ExhaustiveSearch
lazy from coinac.permutations.memetic.search import MemeticSearch

MAX_STEP = 1000


@dataclass(frozen=True)
class COIN(Algorithm):
    """The coincidence algorithm: it learns a matrix from its better and its worse solutions, and samples it.

    `COIN()` samples into parents and uses a built-in problem's local search. `COIN.paper()` is as published.
    On a black box with one objective, `COIN()` fits weights to costs: `step` scales their prior variance, and
    `selection` has no effect.

    >>> from coinac import COIN, PermutationProblem, solve
    >>> problem = PermutationProblem(10, lambda order: abs(order - range(10)).sum())
    >>> solve(problem, COIN(model="position"), seed=1, target=0).best.tolist()
    [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]

    Args:
        population: The number of solutions in a generation, at least 2; by default, what suits the problem.
        selection: The paper's C, in (0, 0.5]: the fraction of a generation in the better group, and in the worse.
        step: The paper's k, in [0, 1000]: how far a generation moves the matrix. With 0 it stays uniform.
        model: "edge" learns which item follows which, "position" which item goes where (node-based COIN), and "auto"
            whichever succeeds.
        negative: Learn from the worse group too.
        parents: Change a part of a parent, rather than draw each solution afresh.
        local_search: Improve each child, on a built-in problem. It requires `parents`.

    Raises:
        TypeError: If a setting has the wrong type.
        ValueError: If a setting is out of its range.
    """

    population: int | None = None
    selection: float = 0.25
    step: float | None = None
    model: str = "auto"
    negative: bool = True
    parents: bool = True
    local_search: bool = True

    def __post_init__(self) -> None:
        if self.population is not None:
            self._set_validated_fields(population=validate_integer("population", self.population, 2, MAX_POPULATION))
        if self.step is not None:
            self._set_validated_fields(step=validate_float("step", self.step, 0, MAX_STEP))
        self._set_validated_fields(
            selection=validate_float("selection", self.selection, 0, 0.5, ends="(]"),
            model=validate_choice("model", self.model, ("auto", "edge", "position")),
            negative=validate_bool("negative", self.negative),
            parents=validate_bool("parents", self.parents),
            local_search=validate_bool("local_search", self.local_search) and bool(self.parents),
        )

    @classmethod
    def paper(
        cls,
        *,
        population: int | None = PAPER_POPULATION,
        selection: float = 0.05,
        step: float | None = PAPER_STEP,
        model: str = "edge",
        negative: bool = True,
        parents: bool = False,
        local_search: bool = False,
    ) -> Self:
        """Return the published algorithm, whose settings are these defaults. The arguments are those of `COIN`.

        Raises:
            ValueError: If `local_search` is set without `parents`, or a setting is out of its range.
        """
        if local_search and not parents:
            raise ValueError("local_search=True requires parents=True, since it improves the children of parents")
        return cls(population, selection, step, model, negative, parents, local_search)

    def start(self, context: Context) -> SearchStrategy:
        problem = self._require_problem(context, OrderingProblem, ORDERING_PROBLEM_DESCRIPTION)
        learning = LearningParameters(self.selection, self.negative, self.step, self.model)
        if not self.parents:
            if problem.n <= MAX_ENUMERATED_ITEMS:
                return Enumeration(problem)
            self._require_problem(context, OrderingProblem, ORDERING_PROBLEM_DESCRIPTION, MAX_PAPER_ITEMS)
            return PaperCOIN(problem, context, learning, self.population)
        if problem.n <= MAX_EXHAUSTIVE_ITEMS:
            return ExhaustiveSearch(problem, context, learning, self.population, self.local_search)
        if problem.objective_count > 1:
            return Decomposition(problem, context, learning, self.population, self.local_search)
        if self.local_search and isinstance(problem, LocalSearchProblem):
            return MemeticSearch(
                problem, context, learning, self.population, partial(self._start_black_box, problem, learning)
            )
        return self._start_black_box(problem, learning, context)

    def _start_black_box(
        self, problem: OrderingProblem, learning: LearningParameters, context: Context
    ) -> SearchStrategy:
        return BlackBoxSearch(problem, context, learning, self.population)
