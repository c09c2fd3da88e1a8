"""The runs whose format 2 checkpoints are fixtures.

`python -m tests.checkpoints.format2_runs DIRECTORY`, run with commit 63d0d9f installed, writes the checkpoints there,
and beside them `expected.json.gz`: the results that this commit returned.
"""

import gzip
import json
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

import numpy as np

from coinac import (
    COIN,
    EDAAC,
    QAP,
    TSP,
    BitProblem,
    FlowShop,
    GreedyGA,
    LinkageEDA,
    NoSolution,
    PermutationProblem,
    Search,
    Sequencing,
    bundled,
    read_sequencing,
    solve,
)
from tests.checkpoints import format1_runs
from tests.checkpoints.format1_runs import KEEP_ALL, POINTS, make_array
from tests.helpers import (
    compute_rugged_cost,
    compute_two_objectives,
    count_alternating_matches,
    make_permutation_problem,
)

GRID = [(x, y) for x in range(5) for y in range(4)]
JOBS = {"durations": make_array(10), "setups": make_array(10, 10), "due": 12 * make_array(11)[1:]}


def add_noise(objective, deviation=2.0):
    generator = np.random.default_rng(0)
    return lambda solution: objective(solution) + generator.normal(0, deviation, np.shape(objective(solution)))


def count_fixed_points(order):
    return int((order % 3 == np.arange(len(order)) % 3).sum())


def count_adjacent_ones(bits):
    array = bits.to_array()
    return int((array[1:] & array[:-1]).sum())


def score_two_objectives(bits):
    return count_alternating_matches(bits), bits.count()


def get_first_items(order):
    return tuple(order[:4].tolist())


def make_bit_problem(n=40, objective=count_alternating_matches, **options):
    return BitProblem(n, objective, **{"maximize": True, **options})


@dataclass(frozen=True)
class SolveCase:
    """A call of `solve`. It is saved after three generations, and after each of `evaluation_budgets`."""

    make_problem: Callable
    evaluation_budgets: list[int]
    algorithm: object = None
    options: dict = field(default_factory=dict)


SOLVE_CASES = {
    name: SolveCase(lambda problem=problem: problem, budgets, algorithm, options)
    for name, (problem, algorithm, options, budgets) in format1_runs.CASES.items()
    if name != "infeasible-values"
} | {
    "enumeration": SolveCase(lambda: make_permutation_problem(3), [4], COIN.paper(), KEEP_ALL),
    "exhausted": SolveCase(lambda: PermutationProblem(5, compute_rugged_cost), [17, 500]),
    "probes": SolveCase(lambda: PermutationProblem(12, compute_rugged_cost), [10, 18, 60], options=KEEP_ALL),
    "failures": SolveCase(
        lambda: make_permutation_problem(12, lambda order: compute_rugged_cost(order) if order[0] % 2 else np.nan), [45]
    ),
    "cache": SolveCase(lambda: PermutationProblem(12, compute_rugged_cost, cache=True), [45], options=KEEP_ALL),
    "float32": SolveCase(
        lambda: make_permutation_problem(12, lambda order: np.float32(compute_rugged_cost(order) / 7)), [45]
    ),
    "float32-tour": SolveCase(lambda: TSP((make_array(12, 12) / 10).astype(np.float32)), [5000]),
    "population-annealing": SolveCase(lambda: make_permutation_problem(9), [30_011]),
    "key": SolveCase(lambda: make_permutation_problem(key=get_first_items), [157], options=KEEP_ALL),
    "precedence": SolveCase(lambda: make_permutation_problem(before=[(7, 2), (2, 0)]), [157], options=KEEP_ALL),
    "constraint": SolveCase(lambda: make_permutation_problem(violation=count_fixed_points), [7, 157], options=KEEP_ALL),
    "constraint-few-items": SolveCase(
        lambda: make_permutation_problem(6, violation=count_fixed_points), [7], options=KEEP_ALL
    ),
    "constraint-never-met": SolveCase(lambda: make_permutation_problem(violation=compute_rugged_cost), []),
    "constraint-front": SolveCase(
        lambda: make_permutation_problem(
            10, compute_two_objectives, maximize=(False, True), violation=count_fixed_points
        ),
        [93],
    ),
    "constraint-paper": SolveCase(
        lambda: make_permutation_problem(7, violation=count_fixed_points), [9], COIN.paper(population=40)
    ),
    "constraint-greedy": SolveCase(
        lambda: make_permutation_problem(7, violation=count_fixed_points), [9], GreedyGA(20)
    ),
    "noise": SolveCase(lambda: PermutationProblem(12, add_noise(compute_rugged_cost)), [18, 41, 300, 2000]),
    "noise-declared": SolveCase(
        lambda: make_permutation_problem(12, add_noise(compute_rugged_cost), noisy=True),
        [1000],
        options={"within": 0.2},
    ),
    "noise-few-items": SolveCase(lambda: PermutationProblem(5, add_noise(compute_rugged_cost)), [100]),
    "noise-front": SolveCase(
        lambda: PermutationProblem(10, add_noise(compute_two_objectives), maximize=(False, True)), [41, 700]
    ),
    "noise-bits": SolveCase(lambda: make_bit_problem(objective=add_noise(count_alternating_matches)), [30, 500]),
    "alternatives": SolveCase(make_permutation_problem, [157, 1001], options={"within": 0.5, "alternatives": 3}),
    "alternatives-tour": SolveCase(
        lambda: TSP.from_points(POINTS[:20]), [50_001], options={"within": 0.2, "alternatives": 4}
    ),
    "alternatives-bits": SolveCase(make_bit_problem, [1001], options={"within": 0.3, "alternatives": 3}),
    "merged-tours": SolveCase(lambda: TSP.from_points(GRID), [40_000], options={"max_solutions": 5}),
    "proved-tour": SolveCase(lambda: TSP.from_points(GRID), [40_000], options={"prove": True}),
    "edge-assembly": SolveCase(
        lambda: TSP.from_points(np.random.default_rng(0).integers(10**4, size=(1100, 2)), "EUC_2D"),
        [30_000, 300_000],
        options={"max_solutions": 3},
    ),
    "beam-search": SolveCase(
        lambda: FlowShop(make_array(32, 4), "flow_time"), [100, 9000], options={"max_solutions": 9}
    ),
    "neighbourhoods": SolveCase(
        lambda: QAP(make_array(9, 9), make_array(10, 9)[1:]), [60_000], options={"within": 0.02}
    ),
    "schedule-default": SolveCase(lambda: Sequencing(**JOBS), [3, 9000], options={"max_solutions": 50}),
    "schedule-default-no-due": SolveCase(
        lambda: Sequencing(make_array(10), lines=3), [9000], options={"max_solutions": 50}
    ),
    "schedule-default-few-jobs": SolveCase(lambda: Sequencing(make_array(6), setups=make_array(6, 6), due=60), [100]),
    "schedule-lines": SolveCase(
        lambda: Sequencing(**JOBS, lines=2, latest=70, before=[(4, 1)], objective="makespan"), [9000]
    ),
    "schedule-front": SolveCase(lambda: Sequencing(**JOBS, objective=("setup", "tardiness")), [9000]),
    "schedule-file": SolveCase(
        lambda: read_sequencing(bundled("bakery"), setups=bundled("bakery-setups"), lines=2),
        [9000],
        options={"max_solutions": 50},
    ),
    "LinkageEDA": SolveCase(make_bit_problem, [5, 333, 3001], options={"within": 0.1, "max_solutions": 50}),
    "LinkageEDA-ones": SolveCase(lambda: make_bit_problem(ones=(3, 9)), [333], options={"initial": "0" * 36 + "1111"}),
    "LinkageEDA-constraint": SolveCase(lambda: make_bit_problem(violation=count_adjacent_ones), [33]),
    "LinkageEDA-front": SolveCase(lambda: make_bit_problem(20, score_two_objectives, maximize=(True, False)), [333]),
    "LinkageEDA-few-bits": SolveCase(lambda: make_bit_problem(6), [21, 500]),
}
SOLVE_FIXTURES = format1_runs.build_fixture_index({name: case.evaluation_budgets for name, case in SOLVE_CASES.items()})
# A callback ends these runs while a race is under way, which a budget never does.
RACING_FIXTURES = {f"{name}-racing": name for name in ("noise", "noise-front", "noise-bits")}


@dataclass(frozen=True)
class SearchCase:
    """A `Search` that is driven by ask and tell. It is saved in each of `SEARCH_STATES` that it supports."""

    make_problem: Callable
    objective: Callable
    algorithm: object = None
    options: dict = field(default_factory=dict)
    whole_batches_only: bool = False


SEARCH_CASES = {
    "black-box": SearchCase(lambda: PermutationProblem(12), compute_rugged_cost, options=KEEP_ALL),
    "few-items": SearchCase(lambda: PermutationProblem(6), compute_rugged_cost, options=KEEP_ALL),
    "fractions": SearchCase(
        lambda: PermutationProblem(12, maximize=True), lambda order: Fraction(compute_rugged_cost(order), 7)
    ),
    "constraint": SearchCase(
        lambda: PermutationProblem(12, violation=count_fixed_points), compute_rugged_cost, options=KEEP_ALL
    ),
    "noise": SearchCase(lambda: PermutationProblem(12, noisy=True), add_noise(compute_rugged_cost)),
    "front": SearchCase(lambda: PermutationProblem(10, maximize=(False, True)), compute_two_objectives),
    "tour": SearchCase(lambda: TSP(make_array(12, 12)), TSP(make_array(12, 12)), options=KEEP_ALL),
    "paper": SearchCase(lambda: PermutationProblem(12), compute_rugged_cost, COIN.paper(population=40), KEEP_ALL),
    "greedy": SearchCase(lambda: PermutationProblem(12), compute_rugged_cost, GreedyGA(20), KEEP_ALL),
    "LinkageEDA": SearchCase(
        lambda: make_bit_problem(objective=None), count_alternating_matches, LinkageEDA(), KEEP_ALL
    ),
    "EDAAC": SearchCase(
        lambda: make_bit_problem(objective=None),
        count_alternating_matches,
        EDAAC(population=20),
        whole_batches_only=True,
    ),
}
SEARCH_STATES = ("told", "batch-pending", "solutions-pending")
SEARCH_FIXTURES = {
    f"search-{name}-{state}": (name, state)
    for name, case in SEARCH_CASES.items()
    for state in SEARCH_STATES[: 2 if case.whole_batches_only else 3]
}
IN_FLIGHT_FIXTURE = "in-flight"


def serialize_solutions(solutions):
    return [solution.tolist() if isinstance(solution, np.ndarray) else list(solution) for solution in solutions]


def summarize_run(get_result):
    """Return the fields of `get_result()` that a checkpoint must reproduce, as JSON-compatible values."""
    try:
        result = get_result()
    except NoSolution as error:
        return {"least_violating": serialize_solutions([error.solution]), "violation": error.violation}
    return format1_runs.summarize_result(result) | {
        "violation_calls": result.violation_calls,
        "standard_error": str(np.array(result.standard_error).tolist()),
    }


def solve_case(name, **options):
    case = SOLVE_CASES[name]
    return solve(case.make_problem(), case.algorithm, seed=1, **case.options, **options)


def write_search_fixture(name, state, path):
    case = SEARCH_CASES[name]
    search = Search(case.make_problem(), case.algorithm, seed=1, **case.options)
    for _ in range(8):
        search.tell([case.objective(solution) for solution in search.ask()])
    pending = []
    if state == "batch-pending":
        pending = search.ask()
    elif state == "solutions-pending":
        solutions = search.ask(7)
        search.tell([case.objective(solution) for solution in solutions[:3]], solutions=solutions[:3])
        pending = solutions[3:]
    search.save(path)
    return summarize_run(search.result) | {"pending": serialize_solutions(pending)}


def interrupt_race(search):
    if search.noise.winners and search.noise.racing:
        raise KeyboardInterrupt


def write_fixtures(directory):
    expected = {}
    for fixture, (name, budget) in SOLVE_FIXTURES.items():
        options = {"checkpoint": directory / f"{fixture}.npz", **budget}
        expected[fixture] = summarize_run(lambda name=name, options=options: solve_case(name, **options))
    for fixture, name in RACING_FIXTURES.items():
        try:
            solve_case(name, checkpoint=directory / f"{fixture}.npz", callback=interrupt_race)
        except KeyboardInterrupt as interrupt:
            result = interrupt.result
        expected[fixture] = summarize_run(lambda result=result: result)
    for fixture, (name, state) in SEARCH_FIXTURES.items():
        expected[fixture] = write_search_fixture(name, state, directory / f"{fixture}.npz")
    with ThreadPoolExecutor(2) as executor:
        options = {"checkpoint": directory / f"{IN_FLIGHT_FIXTURE}.npz", "executor": executor, "in_flight": 4}
        expected[IN_FLIGHT_FIXTURE] = summarize_run(lambda: solve_case("black-box", max_evaluations=100, **options))
    for path in directory.glob("*.npz"):
        format1_runs.compress_archive(path)
    (directory / "expected.json.gz").write_bytes(gzip.compress(json.dumps(expected).encode(), mtime=0))


if __name__ == "__main__":
    write_fixtures(Path(sys.argv[1]))
