import numpy as np
import pandas as pd
import polars as pl
import pytest

from coinac import FlowShop, read_flowshop, solve
from tests.helpers import compute_flowshop_costs, enumerate_optima, get_reproducible_fields

parametrize_objective = pytest.mark.parametrize("objective", ["makespan", "flow_time"])


@pytest.mark.parametrize("scale", [1, 10**4, 10**9, 0.1])  # covers int16, int32 and double lanes
@pytest.mark.parametrize(("cost_index", "objective"), [(0, "makespan"), (1, "flow_time")])
@pytest.mark.parametrize("shape", [(2, 2), (4, 1), (6, 4), (7, 5)])
def test_flowshop_solve_finds_all_optimal_schedules(shape, cost_index, objective, scale, instruction_set):
    times = (np.random.default_rng(shape).integers(0, 12, shape) * scale).tolist()
    min_cost, optima = enumerate_optima(shape[0], lambda order: compute_flowshop_costs(times, order)[cost_index])
    result = solve(FlowShop(times, objective), seed=1, threads=1)
    assert result.value == pytest.approx(min_cost)
    assert set(map(tuple, result.solutions.tolist())) == optima


@pytest.mark.parametrize(("objective", "job_count"), [("makespan", 40), ("flow_time", 9)])
def test_flowshop_result_is_independent_of_instruction_set(objective, job_count, monkeypatch):
    table = np.random.default_rng(0).random((job_count, 40))
    times = (table[:, :5] * 99).astype(int) if objective == "makespan" else table
    problem = FlowShop(times, objective)
    expected = get_reproducible_fields(solve(problem, seed=1, max_generations=2))
    monkeypatch.setenv("COINAC_NO_AVX2", "1")
    assert get_reproducible_fields(solve(problem, seed=1, max_generations=2)) == expected


def test_flowshop_schedule_is_indexed_by_job():
    start_times, finish_times = FlowShop([[3, 2], [1, 4]]).schedule([1, 0])
    assert start_times.tolist() == [[1, 5], [0, 1]]
    assert finish_times.tolist() == [[4, 7], [1, 5]]


@pytest.mark.parametrize(("objective", "optimum"), [("makespan", 1278), ("flow_time", 14033)])
def test_flowshop_solve_reaches_published_optimum(objective, optimum, data_directory):
    problem = read_flowshop(data_directory / "taillard" / "tai20_5.txt", 0, objective=objective)
    assert solve(problem, seed=1, target=optimum).value == optimum


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([],), "a row for each job"),
        (([[1, -1]],), r"times\[0, 1\] is negative"),
        (([[1, np.nan]],), "finite"),
        (([[1]], "tardiness"), "makespan, flow_time"),
        ((np.broadcast_to(1, (10**7, 5)),), "limit"),
    ],
)
def test_flowshop_rejects_invalid_input(arguments, message):
    with pytest.raises(ValueError, match=message):
        FlowShop(*arguments)


def test_flowshop_schedule_rejects_non_permutation():
    with pytest.raises(ValueError, match="permutation"):
        FlowShop([[1], [2]]).schedule([0, 2])


@parametrize_objective
def test_flowshop_solve_beats_random_orders_after_immediate_timeout(objective, clock):
    clock.tick = 1
    rng = np.random.default_rng(0)
    problem = FlowShop(rng.integers(1, 99, (200, 10)), objective)
    best_random_cost = min(problem(rng.permutation(200)) for _ in range(100))
    assert solve(problem, seed=1, max_seconds=1e-6).value < best_random_cost


@pytest.mark.parametrize("frame_type", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("heading", ["job", "ID", "Job No.", "order_id", "Unnamed: 0"])
@pytest.mark.parametrize("job_ids", [[1, 2, 3], ["a", "b", "c"]])
def test_flowshop_takes_names_from_id_column(frame_type, heading, job_ids):
    problem = FlowShop(frame_type({heading: job_ids, "cut": [5, 8, 2], "weld": [9, 3, 4]}))
    assert problem.times.tolist() == [[5, 9], [8, 3], [2, 4]]
    assert problem.names == tuple(map(str, job_ids))
    assert solve(problem).value == 19


@pytest.mark.parametrize("frame_type", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize(("names", "expected"), [("cab", [[2], [5], [8]]), ("xyz", [[5], [8], [2]])])
def test_flowshop_orders_rows_by_names_only_if_they_are_the_ids(frame_type, names, expected):
    problem = FlowShop(frame_type({"cut": [5, 8, 2], "job": ["a", "b", "c"]}), names=iter(names))
    assert problem.times.tolist() == expected
    assert problem.names == tuple(names)


def test_flowshop_keeps_columns_with_other_headings():
    frame = pd.DataFrame({"job 1": [1, 2, 3], "grid": [5, 8, 2], 0: [9, 3, 4]})
    assert FlowShop(frame).times.tolist() == frame.to_numpy().tolist()


def test_flowshop_rejects_repeated_job_id():
    with pytest.raises(ValueError, match="column 'job' has '1' more than once"):
        FlowShop(pd.DataFrame({"job": [1, 1, 2, 2], "time": [5, 9, 8, 3]}))
