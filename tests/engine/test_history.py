"""The history of a run."""

import numpy as np
import pytest

from coinac import GreedyGA, solve
from coinac.engine.history import History
from tests.helpers import (
    make_random_tsp,
)


def test_history_is_downsampled_evenly():
    result = solve(make_random_tsp(10), GreedyGA(), seed=1, max_generations=100_000)
    generations = result.history["generation"]
    assert 5000 <= len(generations) <= 10_000
    assert (generations[0], generations[-1]) == (1, 100_000)
    assert len(set(np.diff(generations[:-1]))) == 1


@pytest.mark.parametrize("length", [1, 2, 9998, 9999, 10_000, 10_001, 19_998, 19_999, 20_001])
def test_history_resumes_at_any_length(length):
    uninterrupted = History(1)
    resumed = History(1)
    for generation in range(1, 21_000):
        if generation == length + 1:
            saved_table = resumed.to_array()
            resumed = History(1)
            resumed.restore_rows(saved_table)
        for history in (uninterrupted, resumed):
            history.record_row((generation, generation, 0, 0, 1))
    assert resumed.to_array().tolist() == uninterrupted.to_array().tolist()
