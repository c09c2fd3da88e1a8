import numpy as np
import pytest

from coinac import QAP, Search, solve
from coinac.core.batch import EvaluatedBatch
from coinac.core.population import Population
from coinac.permutations.components import ParentGenerator
from coinac.permutations.memetic.parents import ParentPool
from coinac.runtime.thread_pool import ThreadPool
from tests.helpers import get_search_state
from tests.problems.helpers import make_local_search

FLOW, DISTANCE = np.random.default_rng(0).integers(0, 20, (2, 15, 15))


class FixedOrderGenerator(ParentGenerator):
    """Offers one order, once."""

    state_key = "fixed_order"

    def __init__(self, problem, order):
        self.problem = problem
        self.orders = order[None]
        self.is_finished = False
        self.observed_task_count = 0

    @property
    def is_due(self):
        return not self.is_finished

    def get_state(self):
        return {"finished": self.is_finished}

    def set_state(self, state):
        self.is_finished = state["finished"]

    def run_generation(self, seed, max_evaluations):
        return EvaluatedBatch.from_values(self.orders, self.problem.compute_values(self.orders, ThreadPool(1)), 1)

    def observe_generation(self, best_cost, best_parent_cost):
        self.is_finished = True
        return True

    def observe_local_search(self, task_count):
        self.observed_task_count += task_count


def make_parent_pool(constructed_count=0):
    problem = QAP(FLOW, DISTANCE)
    pool = ParentPool(problem, make_local_search(problem))
    pool.restart_from(Population(problem.space.sample_solutions(3, 0), np.array([7.0, 8.0, 9.0])), constructed_count)
    return pool


def finish_round(pool):
    pool.record_finished_tasks(pool.population.solutions.copy(), pool.population.costs.copy())


def test_memetic_search_alternates_with_parent_generator_of_any_problem():
    good_order = solve(QAP(FLOW, DISTANCE), seed=1, max_generations=2).best

    class SeededQAP(QAP):
        def create_parent_generator(self, local_search, archive, thread_pool, *, is_guided):
            return FixedOrderGenerator(self, good_order)

    search = Search(SeededQAP(FLOW, DISTANCE), seed=2)
    search.step()
    search.step()
    strategy = get_search_state(search).strategy
    assert (strategy.parents.population.solutions == good_order).all()
    assert strategy.get_state()["fixed_order"] == {"finished": True}
    search.step()
    assert strategy.parent_generator.observed_task_count == len(strategy.parents)


def test_parent_pool_constructs_in_first_round_and_recombines_afterwards():
    pool = make_parent_pool(constructed_count=1)
    first_tasks = pool.create_tasks(8)
    assert [task.needs_construction for task in first_tasks] == [False, True, True]
    assert all(task.needs_descent and not len(task.donors) for task in first_tasks)
    finish_round(pool)
    second_tasks = pool.create_tasks(8)
    assert not any(task.needs_construction or task.needs_descent for task in second_tasks)
    assert np.array_equal([task.donors[0] for task in second_tasks], pool.population.solutions[[1, 2, 0]])


def test_parent_pool_doubles_after_stagnation():
    pool = make_parent_pool()
    sizes = []
    for _ in range(3):
        finish_round(pool)
        sizes.append(len(pool))
    assert sizes == [3, 3, 6]
    assert all(task.needs_construction for task in pool.create_tasks(8))


def test_parent_pool_repeats_cancelled_task_from_where_it_stopped():
    pool = make_parent_pool()
    pool.record_cancelled_tasks(np.arange(15)[None], np.array([5.0]))
    tasks = pool.create_tasks(8)
    assert tasks[0].initial_order.tolist() == list(range(15))
    assert [task.needs_construction for task in tasks] == [False, True, True]


@pytest.mark.parametrize(("cost", "expected_costs"), [(7.0, [7, 8, 9]), (6.0, [6, 6, 6])])
def test_parent_pool_is_replaced_only_by_better_candidate(cost, expected_costs):
    pool = make_parent_pool()
    pool.replace_if_better(Population(np.arange(15)[None], np.array([cost])))
    assert pool.population.costs.tolist() == expected_costs
