"""Sequencing against its definition and brute force."""

import itertools
import math
import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest

from coinac import COIN, TSP, GreedyGA, NoSolution, Search, Sequencing, most_different, solve
from tests.reference import sequencing as reference

OBJECTIVES = ["setup", "makespan", "tardiness", "flow_time", {"setup": 2, "tardiness": 1, "makespan": 3}]
LARGE_SIZES = [(7, 3), (6, 4)]  # job and line counts that are too large for COIN to enumerate


def make_arguments(job_count, line_count, seed, *, use_all=False):
    """Return the arguments of a feasible `Sequencing`, with a random subset of the optional ones unless `use_all`."""
    generator = np.random.default_rng(seed)
    arguments = {
        "durations": generator.integers(0, 9, job_count),
        "lines": line_count,
        "due": generator.integers(0, 8 * job_count // line_count, job_count),
    }
    optional = {
        "setups": generator.integers(0, 9, (job_count, job_count)),
        "first_setups": generator.integers(0, 5, job_count),
        "last_setups": generator.integers(0, 5, job_count),
        "earliest": generator.integers(0, 4 * job_count // line_count, job_count),
        "weights": generator.integers(0, 4, job_count),
    }
    arguments |= {name: value for name, value in optional.items() if use_all or generator.random() < 0.75}
    order = generator.permutation(job_count)
    if use_all or generator.random() < 0.6:
        position_pairs = [np.sort(generator.choice(job_count, 2, replace=False)) for _ in range(job_count // 2)]
        arguments["before"] = [tuple(order[positions]) for positions in position_pairs]
    planted = reference.simulate_schedule(arguments, [order[line::line_count] for line in range(line_count)])
    if use_all or generator.random() < 0.6:
        has_deadline = generator.random(job_count) < 0.6
        arguments["latest"] = np.where(has_deadline, planted.starts + generator.integers(0, 20, job_count), np.inf)
    if use_all or generator.random() < 0.4:
        arguments["horizon"] = planted.totals["makespan"] + 2
    return arguments


@cache
def make_enumerated_instance(job_count, line_count, seed):
    arguments = make_arguments(job_count, line_count, seed, use_all=seed == 0)
    return arguments, reference.compute_feasible_totals(arguments)


def compute_value(totals, objective):
    weights = objective if isinstance(objective, dict) else {objective: 1}
    return sum(weight * totals[name] for name, weight in weights.items())


def convert_to_line_sets(problem, solutions):
    return [frozenset(tuple(line.tolist()) for line in problem.split(solution) if len(line)) for solution in solutions]


@pytest.mark.parametrize("seed", range(12))
def test_sequencing_values_and_timetables_match_reference(seed):
    arguments = make_arguments(9, 1 + seed % 3, seed)
    problems = [Sequencing(**arguments, objective=objective) for objective in OBJECTIVES]
    generator = np.random.default_rng(seed)
    solutions = [solve(problems[0], seed=1, max_generations=3).best]
    solutions += [generator.permutation(problems[0].n) for _ in range(30)]
    for solution in solutions:
        simulation = reference.simulate_schedule(arguments, problems[0].split(solution))
        expected = [math.inf] * len(OBJECTIVES)
        if simulation and simulation.is_feasible:
            expected = [compute_value(simulation.totals, objective) for objective in OBJECTIVES]
        assert [problem(solution) for problem in problems] == expected
        timetable = problems[0].timetable(solution)
        if simulation is None:
            assert any("has finished" in violation for violation in timetable["violation"])
        else:
            assert np.sort(timetable, order="item")["start"].tolist() == simulation.starts


def test_timetable_matches_worked_example():
    problem = Sequencing(
        [3, 2, 4],
        setups=np.ones((3, 3)),
        earliest=[2, None, 0],
        due=[4, 9, None],
        before=[("cut", "weld")],
        lines=2,
        names=["cut", "weld", "paint"],
    )
    assert pd.DataFrame(problem.timetable([0, 2, 3, 1])).to_dict("list") == {
        "item": [0, 2, 1],
        "name": ["cut", "paint", "weld"],
        "line": [0, 0, 1],
        "start": [2, 6, 5],
        "finish": [5, 10, 7],
        "wait": [2, 0, 5],
        "late": [1, 0, 0],
    }


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("job_count", "line_count"), [(5, 2), *LARGE_SIZES])
def test_solve_finds_every_optimal_schedule_once(job_count, line_count, seed):
    arguments, feasible_totals = make_enumerated_instance(job_count, line_count, seed)
    for objective in OBJECTIVES:
        problem = Sequencing(**arguments, objective=objective)
        result = solve(problem, seed=seed)
        values = {schedule: compute_value(totals, objective) for schedule, totals in feasible_totals.items()}
        optimum = min(values.values())
        found = convert_to_line_sets(problem, result.solutions)
        assert result.value == optimum
        assert len(set(found)) == len(found)
        assert set(found) == {schedule for schedule, value in values.items() if value == optimum}


@pytest.mark.parametrize(("job_count", "line_count"), LARGE_SIZES)
def test_solve_finds_every_schedule_within_tolerance(job_count, line_count):
    arguments, feasible_totals = make_enumerated_instance(job_count, line_count, 0)
    problem = Sequencing(**arguments, objective="flow_time")
    result = solve(problem, seed=1, within=0.1)
    expected = {
        schedule for schedule, totals in feasible_totals.items() if 10 * totals["flow_time"] <= 11 * result.value
    }
    assert set(convert_to_line_sets(problem, result.solutions)) == expected


@pytest.mark.parametrize(("job_count", "line_count"), LARGE_SIZES)
def test_solve_finds_whole_pareto_front_of_schedules(job_count, line_count):
    arguments, feasible_totals = make_enumerated_instance(job_count, line_count, 0)
    points = {(totals["setup"], totals["tardiness"]) for totals in feasible_totals.values()}
    expected = {
        point
        for point in points
        if not any(other != point and other[0] <= point[0] and other[1] <= point[1] for other in points)
    }
    result = solve(Sequencing(**arguments, objective=("setup", "tardiness")), seed=1, max_generations=200)
    assert set(map(tuple, result.values.tolist())) == expected


def test_solve_finds_same_schedules_when_times_are_scaled():
    arguments, _ = make_enumerated_instance(7, 3, 0)
    time_names = arguments.keys() - {"lines", "before", "weights"}
    scaled_arguments = arguments | {name: np.divide(arguments[name], 10) for name in time_names}
    for objective in OBJECTIVES:
        problem = Sequencing(**arguments, objective=objective)
        scaled_problem = Sequencing(**scaled_arguments, objective=objective)
        result = solve(problem, seed=1)
        scaled_result = solve(scaled_problem, seed=1)
        assert scaled_problem(scaled_result.best) == scaled_result.value == pytest.approx(result.value / 10)
        expected = set(convert_to_line_sets(problem, result.solutions))
        assert set(convert_to_line_sets(scaled_problem, scaled_result.solutions)) == expected


@pytest.mark.parametrize("line_count", [1, 3])
@pytest.mark.parametrize("algorithm", [COIN(), COIN.paper(), COIN(local_search=False), GreedyGA()], ids=str)
def test_solve_returns_feasible_schedules_and_resumes(algorithm, line_count, tmp_path):
    arguments = make_arguments(11, line_count, 5, use_all=True)
    problem = Sequencing(**arguments)
    budget = 600_000 if algorithm == COIN() else 300
    result = solve(problem, algorithm, seed=1, max_evaluations=budget, threads=2)
    for solution, value in zip(result.solutions[:20], result.values, strict=False):
        simulation = reference.simulate_schedule(arguments, problem.split(solution))
        assert simulation.is_feasible
        assert simulation.totals["tardiness"] == value
    for evaluations in (budget // 3, budget):
        resumed = solve(problem, algorithm, seed=1, max_evaluations=evaluations, threads=1, checkpoint=tmp_path / "run")
    assert np.array_equal(resumed.solutions, result.solutions)


@pytest.mark.parametrize("line_count", [1, 3])
def test_search_asks_for_and_returns_only_feasible_schedules(line_count):
    problem = Sequencing(**make_arguments(11, line_count, 5, use_all=True))
    search = Search(problem, seed=1)
    for count in (None, 5, None):
        values = [problem(solution) for solution in search.ask(count)]
        assert max(values) < math.inf
        search.tell(values)
    orders = np.random.default_rng(0).permuted([range(problem.n)] * 9, axis=1)
    infeasible = next(order for order in orders if problem(order) == math.inf)
    search.tell([-1], solutions=[infeasible])
    assert pickle.loads(pickle.dumps(search)).result().value >= 0


@pytest.mark.parametrize("line_count", [1, 4])
def test_solve_keeps_good_initial_schedule_and_repairs_infeasible_one(line_count):
    problem = Sequencing(**make_arguments(40, line_count, 2, use_all=True))
    result = solve(problem, seed=1, max_generations=6)
    assert solve(problem, initial=result.best, max_generations=1).value == result.value
    infeasible = result.best[::-1]
    assert problem(infeasible) == math.inf
    assert solve(problem, initial=[infeasible] * 4, seed=1, max_generations=8).value < math.inf


def test_sequencing_takes_travel_times_and_depot_from_tsp():
    tour = TSP.from_points(np.random.default_rng(0).integers(0, 1000, (40, 2)), "EUC_2D", start=7, names=range(40))
    problem = Sequencing(np.zeros(39), setups=tour)
    assert "7" not in problem.job_names
    assert solve(problem, seed=1, max_generations=20).value == solve(tour, seed=1).value


def test_sequencing_aligns_labelled_setups_by_name():
    frame = pd.DataFrame([[0, 1], [7, 0]], index=["a", "b"], columns=["a", "b"])
    assert Sequencing([1, 1], setups=frame, names=["b", "a"])([0, 1]) == 7


@pytest.mark.parametrize("forbidden", [np.inf, 1e30])
def test_solve_avoids_forbidden_changeovers(forbidden):
    generator = np.random.default_rng(0)
    setups = np.where(generator.random((30, 30)) < 0.1, 1, forbidden)
    order = generator.permutation(30)
    setups[order[:-1], order[1:]] = 1
    assert solve(Sequencing(np.ones(30), setups=setups, objective="makespan"), seed=1, target=59).value == 59
    with pytest.raises(NoSolution, match="which is forbidden"):
        solve(Sequencing([1, 1, 1], setups=np.full((3, 3), forbidden), lines=2))


@pytest.mark.parametrize(
    ("constraint", "message"),
    [({"setups": [[0, np.inf], [1, 0]]}, "job 1 follows job 0"), ({"before": [(1, 0)]}, "wait for each other")],
)
def test_compute_totals_rejects_schedule_without_finite_times(constraint, message):
    with pytest.raises(ValueError, match=message):
        Sequencing([1, 1], **constraint).compute_totals([0, 1])


def test_sequencing_treats_masked_entries_as_missing():
    values = np.ma.array([1, 2, 3], mask=[False, True, False])
    assert Sequencing([1, 2, 3], due=values)([0, 1, 2]) == 3
    with pytest.raises(ValueError, match=r"durations\[1\] is not a finite number"):
        Sequencing(values)


def test_most_different_ignores_order_of_lines():
    problem = Sequencing(np.ones(4), lines=2)
    solutions = [[0, 1, 4, 2, 3], [2, 3, 4, 0, 1], [0, 1, 4, 3, 2]]
    assert most_different(problem, solutions, 2).tolist() == [solutions[0], solutions[2]]


@pytest.mark.parametrize(
    ("constraints", "message"),
    [
        ({"before": [("a", "b"), ("b", "c"), ("c", "a")], "lines": 2}, "cycle: . before . before . before"),
        ({"earliest": [0, 7, 0], "latest": [9, 6, 9]}, "b has an empty window"),
        ({"latest": [None, 3, 4]}, r"b \(to start by 3\) and c \(to start by 4\) cannot both"),
        ({"latest": [99, 6, 6], "setups": np.full((3, 3), 2)}, "b .* and c .* cannot both"),
        ({"before": [(0, 1), (1, 2)], "latest": 9, "lines": 3}, "c cannot start before 10, after a and then b"),
        ({"first_setups": 4, "latest": [9, 3, 9], "lines": 3}, "b cannot start before 4"),
        ({"earliest": [0, 8, 0], "horizon": 12, "lines": 3}, "b cannot finish before 13"),
        ({"horizon": 7, "lines": 2}, "the jobs take 15 in all"),
    ],
)
def test_sequencing_rejects_contradictory_constraints_naming_jobs(constraints, message):
    with pytest.raises(ValueError, match=message):
        Sequencing([5, 5, 5], names="abc", **constraints)


def test_sequencing_accepts_setups_that_violate_triangle_inequality():
    setups = [[0, 50, 0], [50, 0, 50], [50, 0, 0]]
    problem = Sequencing([1, 1, 1], setups=setups, first_setups=[0, 50, 50], latest=[5, 5, 5])
    assert solve(problem).solutions.tolist() == [[0, 2, 1]]


@pytest.mark.parametrize("job_count", [3, 14])
@pytest.mark.parametrize("objective", ["makespan", ("setup", "flow_time")])
def test_no_solution_error_carries_least_late_schedule(job_count, objective):
    durations = [4, 5, 6] + [1] * (job_count - 3)
    latest = [0] * 3 + [99] * (job_count - 3)
    problem = Sequencing(durations, latest=latest, lines=2, objective=objective)
    with pytest.raises(NoSolution, match=r"job [12] starts 4 too late$") as caught:
        solve(problem, seed=1, max_generations=40)
    assert caught.value.violation == 4
    assert sorted(problem.timetable(caught.value.solution)[["item", "start"]].tolist())[0] == (0, 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"durations": []}, "at least one job"),
        ({"durations": [1, -1]}, r"durations\[1\] is negative"),
        ({"durations": np.ones(5001)}, "past the limit of 5,000"),
        ({"due": [1, 2, 3]}, "one for each of 2 jobs"),
        ({"setups": np.ones((3, 2))}, "TSP.from_points"),
        ({"setups": [[0, np.nan], [1, 0]]}, r"setups\[0, 1\]"),
        ({"objective": "cost"}, "objective must be one of"),
        ({"objective": {"setup": 0}}, "weight above 0"),
        ({"lines": 0}, "lines must be at least 1"),
        ({"before": [(0, 2)], "lines": 2}, "past the limit of 1"),
        ({"before": [("a", 1)], "names": "aa"}, "more than once"),
    ],
)
def test_sequencing_rejects_invalid_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        Sequencing(**{"durations": [1, 2]} | arguments)


@pytest.mark.parametrize(("job_count", "line_count"), [(1, 1), (1, 12), (2, 9), (10, 1), (12, 30)])
def test_solve_minimises_flow_time_on_any_number_of_lines(job_count, line_count):
    problem = Sequencing(np.arange(job_count) + 1, lines=line_count, objective="flow_time")
    # Shortest-first is optimal. There, the job of each descending rank delays rank // line_count others.
    expected = sum((job_count - rank) * (rank // line_count + 1) for rank in range(job_count))
    assert solve(problem, seed=1, max_solutions=5).value == expected


def make_planted_problem(seed, job_count=25, lines=3):
    """Return a problem with tight windows and half its set-ups forbidden, which a hidden schedule satisfies."""
    generator = np.random.default_rng(seed)
    durations = generator.integers(5, 30, job_count)
    setups = generator.integers(1, 15, (job_count, job_count)).astype(float)
    is_forbidden = generator.random((job_count, job_count)) < 0.5
    starts = np.zeros(job_count)
    for line in np.array_split(generator.permutation(job_count), lines):
        for previous, job in itertools.pairwise(line):
            starts[job] = starts[previous] + durations[previous] + setups[previous, job]
            is_forbidden[previous, job] = False
    setups[is_forbidden] = np.inf
    earliest = np.maximum(0, starts - generator.integers(0, 30, job_count))
    latest = starts + generator.integers(0, 30, job_count)
    return Sequencing(durations, setups=setups, earliest=earliest, latest=latest, lines=lines)


def test_default_stop_waits_longer_while_nothing_is_feasible():
    problem = make_planted_problem(9)
    with pytest.raises(NoSolution, match="max_seconds"):
        solve(problem, seed=1, patience=50)
    assert solve(problem, seed=1).value < math.inf
