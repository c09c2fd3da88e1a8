"""The default objective of `Sequencing`: tardiness, then set-ups, then makespan."""

import itertools

import numpy as np
import pytest

from coinac import COIN, GreedyGA, Sequencing, solve

CRITERIA = ("tardiness", "setup", "makespan")


def make_arguments(job_count, seed, *, due_factor=1.0, scale=1, **overrides):
    generator = np.random.default_rng(seed)
    arguments = {
        "durations": generator.integers(1, 6, job_count) * scale,
        "setups": generator.integers(0, 3, (job_count, job_count)) * scale,
        "due": np.round(generator.uniform(1, 4, job_count) * job_count * due_factor) * scale,
    }
    return arguments | overrides


def compute_criteria(problem, solution):
    totals = problem.compute_totals(solution)
    return tuple(round(totals[name], 9) for name in CRITERIA)


def convert_to_line_set(problem, solution):
    return frozenset(tuple(line.tolist()) for line in problem.split(solution))


def find_best_schedules(problem):
    criteria_by_lines = {
        convert_to_line_set(problem, order): compute_criteria(problem, order)
        for order in itertools.permutations(range(problem.n))
    }
    best = min(criteria_by_lines.values())
    return best, {lines for lines, criteria in criteria_by_lines.items() if criteria == best}


@pytest.mark.parametrize("scale", [1, 0.1])
@pytest.mark.parametrize(("line_count", "due_factor"), [(1, 0.6), (1, 2), (2, 0.3), (2, 2)])
def test_sequencing_default_matches_brute_force(line_count, due_factor, scale):
    problem = Sequencing(**make_arguments(7 - line_count, 3, due_factor=due_factor, scale=scale), lines=line_count)
    best, expected = find_best_schedules(problem)
    result = solve(problem, seed=1)
    assert result.value == pytest.approx(best[0])
    assert {convert_to_line_set(problem, solution) for solution in result.solutions} == expected
    assert (result.optimal, result.complete, result.best_count) == (True, True, len(expected))


@pytest.mark.parametrize("algorithm", [GreedyGA(30), COIN.paper(population=100), COIN(local_search=False)], ids=str)
def test_black_box_algorithm_is_guided_by_tie_breaking_criteria(algorithm):
    setups = np.random.default_rng(0).integers(1, 99, (15, 15))
    problem = Sequencing([5] * 15, setups=setups, due=10_000)
    result = solve(problem, algorithm, seed=1, max_evaluations=5000)
    expected = solve(Sequencing([5] * 15, setups=setups), algorithm, seed=1, max_evaluations=5000)
    assert problem.compute_totals(result.best)["setup"] <= 1.2 * expected.value


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("line_count", "due_factor", "scale"), [(1, 0.7, 1), (1, 2, 0.1), (2, 0.4, 0.1), (3, 2, 1)])
def test_sequencing_default_search_finds_proved_schedules(line_count, due_factor, scale, seed):
    problem = Sequencing(**make_arguments(10 - line_count, seed, due_factor=due_factor, scale=scale), lines=line_count)
    proved = solve(problem, seed=1, prove=True, max_generations=1)
    searched = solve(problem, seed=1)
    assert proved.complete
    assert sorted(searched.solutions.tolist()) == sorted(proved.solutions.tolist())


@pytest.mark.parametrize(
    ("arguments", "label", "value"),
    [
        ({"due": [1, 9, 9]}, "tardiness", 1),
        ({"setups": np.ones((3, 3))}, "set-up time", 2),
        ({"lines": 2}, "makespan", 5),
        ({"earliest": [5, 0, 0]}, "makespan", 9),
        ({}, "makespan", 9),
    ],
)
def test_sequencing_default_value_is_first_criterion_that_can_vary(arguments, label, value):
    problem = Sequencing([2, 3, 4], **arguments)
    assert (problem.labels, solve(problem).value) == ((label,), value)


def test_sequencing_named_objective_has_no_tie_breakers():
    arguments = make_arguments(5, 1, due=1000)
    assert len(solve(Sequencing(**arguments, objective="tardiness")).solutions) == 120
    assert len(solve(Sequencing(**arguments)).solutions) < 10


def test_sequencing_distant_due_time_does_not_lengthen_setups():
    setups = np.random.default_rng(0).integers(1, 99, (25, 25))
    without_due = solve(Sequencing([5] * 25, setups=setups), seed=1)
    problem = Sequencing([5] * 25, setups=setups, due=[10_000, *[None] * 24])
    assert compute_criteria(problem, solve(problem, seed=1).best)[:2] == (0, without_due.value)


@pytest.mark.parametrize("options", [{"max_solutions": 20}, {"alternatives": 4}])
def test_within_applies_to_first_nonzero_criterion(options):
    setups = np.random.default_rng(0).integers(10, 30, (14, 14))
    problem = Sequencing([5] * 14, setups=setups, due=10_000)
    result = solve(problem, seed=1, within=0.1, max_generations=300, **options)
    setup_totals = [problem.compute_totals(solution)["setup"] for solution in result.solutions]
    assert len(setup_totals) == next(iter(options.values()))
    assert min(setup_totals) == setup_totals[0] < max(setup_totals) <= 1.1 * setup_totals[0]
