import itertools

import numpy as np
import pytest

from coinac import QAP
from coinac._kernels.tabu_search import TabuSearch
from tests.problems.helpers import make_local_search, make_trajectory


@pytest.mark.parametrize("seed", range(6))
def test_tabu_search_keeps_cost_and_swap_deltas_exact(seed, instruction_set):
    rng = np.random.default_rng(seed)
    problem = QAP(*rng.integers(-5, 20, (2, 7, 7)))
    search = make_local_search(problem)
    trajectory = make_trajectory(rng.permutation(7), seed, evaluation_budget=8 + 50 * seed)
    state = TabuSearch(*search.tables, trajectory)
    state.improve_assignment(search.create_uniform_matrix(), needs_construction=False, needs_descent=False)
    locations, deltas = state.compute_swap_deltas()
    assert state.cost == problem(locations)
    for i, j in itertools.combinations(range(7), 2):
        swapped = locations.copy()
        swapped[[i, j]] = locations[[j, i]]
        assert deltas[i][j] == problem(swapped) - problem(locations)
