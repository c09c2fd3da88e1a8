import numpy as np
import pytest

from coinac import FlowShop
from coinac._kernels import insertion
from coinac.runtime.thread_pool import ThreadPool
from tests.helpers import compute_flowshop_costs
from tests.problems.helpers import make_trajectory


@pytest.mark.parametrize("scale", [1, 10**4, 0.25])  # covers int16, int32 and double lanes
@pytest.mark.parametrize("weights", [(1, 0), (0, 1), (3, 2)])
def test_insertion_neighbourhood_finds_best_position_of_each_job(weights, scale, instruction_set):
    rng = np.random.default_rng(1)
    times = rng.integers(0, 20, (9, 4)) * scale
    order = rng.permutation(9)
    search = FlowShop(times, ("makespan", "flow_time")).create_local_search(np.array(weights), ThreadPool(1))
    neighbourhood = insertion.InsertionNeighbourhood(
        search.times, *weights, search.relative_tolerance, make_trajectory(order)
    )
    source_positions = [lane % 9 for lane in range(insertion.LANES)]
    best_positions, best_costs = neighbourhood.find_best_insertions(order, source_positions)
    for source_position, best_position, best_cost in zip(source_positions, best_positions, best_costs, strict=True):
        remaining_jobs = np.delete(order, source_position)
        neighbours = [np.insert(remaining_jobs, position, order[source_position]) for position in range(9)]
        costs = [np.dot(weights, compute_flowshop_costs(times, neighbour)) for neighbour in neighbours]
        assert best_cost == costs[best_position] == min(costs)
