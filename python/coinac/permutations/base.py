"""What the algorithms for orderings need from a problem."""

from coinac.core.diversification import DiversificationStrategy
from coinac.core.problem import Problem
from coinac.runtime.types import Ints
from coinac.spaces.permutation import PermutationSpace
lazy from coinac._kernels.distances import Distances
lazy from coinac.permutations.presenter import PermutationPresenter

ORDERING_PROBLEM_DESCRIPTION = "a PermutationProblem or another problem of orderings"
MAX_DIVERSIFIED_ITEMS = 5000


class OrderingProblem(Problem[Ints]):
    """A problem whose solutions are permutations."""

    space: PermutationSpace

    def create_presenter(self) -> PermutationPresenter:
        return PermutationPresenter(self)

    def get_tour_distances(self) -> Distances | None:
        """Return the distances if every order is a valid closed tour whose value is its length, and else None."""
        return None

    def get_diversification_type(self) -> type[DiversificationStrategy] | None:
        if self.n > MAX_DIVERSIFIED_ITEMS:
            raise ValueError(f"`alternatives` has a limit of {MAX_DIVERSIFIED_ITEMS:,} items, and this has {self.n:,}")
        return None
