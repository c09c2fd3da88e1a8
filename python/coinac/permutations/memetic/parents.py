"""The parents of the memetic search: whose task is next, and when they restart."""

import numpy as np

from coinac.core.population import Population
from coinac.core.strategy import State
from coinac.permutations.local_search import LocalSearch, LocalSearchProblem, LocalSearchTask
from coinac.permutations.sampling import make_empty_population
from coinac.runtime.types import Floats, Ints

MAX_PARENTS = 64


class ParentPool:
    """Parents that are improved round-robin, and are each other's donors. On stagnation, twice as many restart.

    Attributes:
        min_costs: The lowest cost that local search has given each parent since the last restart.
        constructed_count: How many of the first parents need no construction in their first task.
        finished_task_count: Since the last restart. It determines the next parent.
        stagnant_task_count: Tasks since any parent improved.
    """

    population: Population
    min_costs: Floats
    constructed_count: int
    finished_task_count: int
    stagnant_task_count: int

    def __init__(self, problem: LocalSearchProblem, local_search: LocalSearch) -> None:
        self.tolerance = problem.tolerance
        self.local_search = local_search
        self.restart_from(make_empty_population(problem), constructed_count=0)

    def __len__(self) -> int:
        return len(self.population)

    @property
    def best_cost(self) -> float:
        return float(self.population.costs.min())

    def get_state(self) -> State:
        return {
            "parents": self.population,
            "lowest": self.min_costs,
            "constructed": self.constructed_count,
            "turn": self.finished_task_count,
            "idle": self.stagnant_task_count,
        }

    def set_state(self, state: State) -> None:
        if len(state["lowest"]) != len(state["parents"]):
            raise ValueError(f"lowest must have the shape ({len(state['parents'])},), got {state['lowest'].shape}")
        self.population = state["parents"]
        self.min_costs = state["lowest"]
        self.constructed_count = state["constructed"]
        self.finished_task_count = state["turn"]
        self.stagnant_task_count = state["idle"]

    def restart_from(self, population: Population, constructed_count: int) -> None:
        """Make `population` the parents. Those after the first `constructed_count` get a newly constructed order."""
        self.population = population
        self.min_costs = np.full(len(population), np.inf)
        self.constructed_count = constructed_count
        self.finished_task_count = 0
        self.stagnant_task_count = 0

    def replace_if_better(self, candidates: Population) -> None:
        """Fill the pool with copies of `candidates`, if one of them beats every parent."""
        if candidates.costs.min() < self.best_cost:
            self.restart_from(_resize_population(candidates, len(self)), constructed_count=len(self))

    def create_tasks(self, max_count: int) -> list[LocalSearchTask]:
        """Return the next tasks, at most one for each parent."""
        orders = self.population.solutions
        tasks = []
        for offset in range(min(len(self), max_count)):
            round_index, row = divmod(self.finished_task_count + offset, len(self))
            is_first_round = round_index == 0
            # One donor in each round: parents that all recombine with all others converge prematurely.
            donor_rows = [] if is_first_round else [(row + round_index) % len(self)]
            task = LocalSearchTask(
                self.local_search,
                orders[row],
                orders[donor_rows],
                needs_construction=is_first_round and row >= self.constructed_count,
                needs_descent=is_first_round,
            )
            tasks.append(task)
        return tasks

    def draw_donors(self, count: int, rng: np.random.Generator) -> Ints:
        """Return `count` random parents among those that local search has improved, or else the first parent."""
        improved_orders: Ints = self.population.solutions[: max(1, self.finished_task_count)]
        return improved_orders[rng.integers(len(improved_orders), size=count)]

    def record_cancelled_tasks(self, orders: Ints, costs: Floats) -> None:
        """Store where the next `len(costs)` tasks stopped, so that they are repeated from there."""
        self._store_orders(orders, costs)
        started_count = min(self.finished_task_count + len(costs), len(self))
        self.constructed_count = max(self.constructed_count, started_count)

    def record_finished_tasks(self, orders: Ints, costs: Floats) -> None:
        """Store the results of the next `len(costs)` tasks, and restart if the parents have stagnated."""
        rows = self._store_orders(orders, costs)
        has_improved = any(
            cost + self.tolerance.get_margin(cost) < min_cost
            for cost, min_cost in zip(costs.tolist(), self.min_costs[rows], strict=True)
        )
        self.min_costs[rows] = np.minimum(costs, self.min_costs[rows])
        self.finished_task_count += len(rows)
        self.stagnant_task_count = 0 if has_improved else self.stagnant_task_count + len(rows)
        if self.stagnant_task_count >= self.local_search.restart_tasks_per_parent * len(self):
            parent_count = min(MAX_PARENTS, 2 * len(self))
            self.restart_from(_resize_population(self.population, parent_count), constructed_count=0)

    def _store_orders(self, orders: Ints, costs: Floats) -> list[int]:
        """Overwrite the parents of the next `len(costs)` tasks, and return their rows."""
        rows = [(self.finished_task_count + offset) % len(self) for offset in range(len(costs))]
        self.population.solutions[rows] = orders
        self.population.costs[rows] = costs
        return rows


def _resize_population(population: Population, size: int) -> Population:
    """Return `size` rows of `population`, repeating it as often as needed."""
    return population[np.arange(size) % len(population)]
