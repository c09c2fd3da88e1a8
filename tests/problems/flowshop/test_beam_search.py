import numpy as np
import pytest

from coinac import FlowShop, solve
from coinac._kernels.beam_search import BeamSearch

parametrize_objective = pytest.mark.parametrize("objective", ["makespan", "flow_time"])


@parametrize_objective
def test_beam_search_is_exact_at_full_width(objective, instruction_set):
    problem = FlowShop(np.random.default_rng(3).integers(1, 50, (6, 4)), objective)
    order = np.arange(6)
    beam = BeamSearch(problem.times.astype(np.float32), objective == "makespan", width=720, target=1e9)
    beam.find_schedule(order, np.zeros(1, np.uint8))
    assert problem(order) == solve(problem).value


@parametrize_objective
def test_beam_search_improves_large_flowshop_and_resumes_after_truncation(objective, tmp_path):
    problem = FlowShop(np.random.default_rng(3).integers(1, 99, (100, 10)), objective)
    uninterrupted = solve(problem, seed=1, max_evaluations=30_000)
    assert uninterrupted.history["best"][1] < 0.97 * uninterrupted.history["best"][0]
    values = []
    for budget in (20, 700, 5000, 30_000):
        resumed = solve(problem, seed=1, max_evaluations=budget, checkpoint=tmp_path / "run")
        assert resumed.evaluations == budget
        values.append(resumed.value)
    assert values == sorted(values, reverse=True)
    assert resumed.value < 1.01 * uninterrupted.value


@pytest.mark.parametrize("by_makespan", [False, True])
@pytest.mark.parametrize(("job_count", "keeps_order"), [(50, False), (2000, True)])
def test_beam_search_finishes_greedily_after_cancellation_only_if_small(job_count, keeps_order, by_makespan):
    rng = np.random.default_rng(0)
    times = rng.random((job_count, 1000), dtype=np.float32)
    initial_order = rng.permutation(job_count)
    order = initial_order.copy()
    cancellation_flag = np.ones(1, np.uint8)
    BeamSearch(times, by_makespan, width=8, target=1e9).find_schedule(order, cancellation_flag)
    assert sorted(order) == list(range(job_count))
    assert np.array_equal(order, initial_order) == keeps_order
