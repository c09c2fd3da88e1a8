"""The contract between COIN and a built-in problem's local search."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from coinac._kernels import paper
from coinac._kernels.trajectory import Trajectory
from coinac.core.archive.best import BestArchive
from coinac.permutations.base import OrderingProblem
from coinac.permutations.components import ParentGenerator, SolutionMerger
from coinac.runtime.thread_pool import ThreadPool
from coinac.runtime.types import Floats, Ints


@dataclass(frozen=True, slots=True)
class LocalSearchTask:
    """The input of one run of a local search. Its budget and its output are in a `Trajectory`.

    Attributes:
        donors: Orders that the search may recombine with.
        needs_construction: Start from a newly constructed order instead of `initial_order`.
        needs_descent: `initial_order` is not yet a local optimum, so it is improved before it is perturbed.
    """

    local_search: LocalSearch
    initial_order: Ints
    donors: Ints
    needs_construction: bool = False
    needs_descent: bool = False


class LocalSearch(ABC):
    """Minimises one objective, or one weighted sum. By default, COIN's matrix guides it by position and item.

    Attributes:
        n: The number of items in the orders that it searches.
        evaluations_per_task: Enough to amortise a kernel call, and to reach a local optimum.
        seconds_per_evaluation: A rough estimate.
        stagnation_limit, min_relative_improvement: As for a `SearchStrategy`.
        max_rounding_error: How far its incrementally updated cost may be from the true cost.
        initial_parent_count: The number of parents before the first restart.
        restart_tasks_per_parent: The parents restart after this many tasks each in which none improves.
    """

    n: int
    evaluations_per_task: int
    seconds_per_evaluation: float
    stagnation_limit: int
    min_relative_improvement = 0.0
    max_rounding_error = 0.0
    initial_parent_count = 4
    restart_tasks_per_parent: float = 2

    @abstractmethod
    def run_task(
        self, task: LocalSearchTask, trajectory: Trajectory, matrix: Floats, matrix_source: LocalSearch
    ) -> None:
        """Search until the budget of `trajectory` is spent. `matrix` has the layout that `matrix_source` gave it."""

    def construct_initial_orders(self) -> Ints:
        """Return good orders that take almost no time to construct, so that even the shortest run has a result."""
        return np.empty((0, self.n), dtype=np.int64)

    def prepare(self) -> None:  # noqa: B027 - most searches need no set-up
        """Do any slow set-up before `run_task` is called on other threads. The deadline may interrupt it."""

    def create_uniform_matrix(self) -> Floats:
        return np.full((self.n, self.n), 1 / self.n)

    def update_matrix(self, matrix: Floats, orders: Ints, better_rows: Ints, worse_rows: Ints, step: float) -> None:
        """Move `matrix` in place towards `orders[better_rows]`, and away from `orders[worse_rows]`."""
        paper.update_matrix(matrix, orders, better_rows, worse_rows, step, True)

    def get_model(self, matrix: Floats) -> object:
        """Return a copy of `matrix` in the form that users inspect."""
        return matrix.copy()


class LocalSearchProblem(OrderingProblem):
    """A built-in problem, whose data a compiled local search can read.

    Attributes:
        is_integral: Whether its data, and so its values, are integers.
    """

    is_integral: bool

    @abstractmethod
    def create_local_search(self, weights: Floats, thread_pool: ThreadPool) -> LocalSearch:
        """Return the local search for the sum of the objectives times `weights`."""

    def create_parent_generator(
        self, local_search: LocalSearch, archive: BestArchive, thread_pool: ThreadPool, *, is_guided: bool
    ) -> ParentGenerator | None:
        """Return the search that alternates with `local_search` on a single objective, if there is one.

        Args:
            local_search: From this problem's `create_local_search`.
            is_guided: False if the user has turned COIN's learning off.
        """
        return None

    def create_solution_merger(self, archive: BestArchive, thread_pool: ThreadPool) -> SolutionMerger | None:
        """Return the component that combines tied solutions of a single objective, if there is one."""
        return None
