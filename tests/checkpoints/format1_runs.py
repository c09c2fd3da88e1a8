"""The runs whose format 1 checkpoints are fixtures.

`python -m tests.checkpoints.format1_runs DIRECTORY`, run with a released version installed, writes the checkpoints
there, and beside them `expected.json`: the results that this version returned.
"""

import json
import sys
import zipfile
from fractions import Fraction
from pathlib import Path

import numpy as np

from coinac import (
    COIN,
    EDAAC,
    LZWGA,
    QAP,
    TSP,
    BitProblem,
    BitString,
    CompactGA,
    FlowShop,
    GreedyGA,
    HiddenTarget,
    PermutationProblem,
    RoyalRoad,
    RunLengthEDA,
    solve,
)
from tests.helpers import (
    compute_rugged_cost,
    compute_two_objectives,
    count_alternating_matches,
    make_permutation_problem,
)


def make_array(*shape):
    """Return integers in [1, 17] that do not depend on a random number generator."""
    return (np.arange(np.prod(shape)).reshape(shape) + 3) ** 3 % 101 % 17 + 1


POINTS = make_array(130, 2) * 20 + np.arange(260).reshape(-1, 2) ** 2 % 19
OPEN_TSP = TSP.from_points(POINTS[:14], closed=False, start=2, fixed_edges=[(4, 5)])
BIT_PROBLEM = BitProblem(200, count_alternating_matches, maximize=True)
BIOBJECTIVE_PROBLEM = PermutationProblem(10, compute_two_objectives, maximize=(False, True))
KEEP_ALL = {"within": 5}  # Archives every solution, so that each value is compared.

# Each entry holds a problem, an algorithm, options, and evaluation budgets that end the run inside a generation.
CASES = {
    "tour": (TSP(make_array(12, 12)), COIN(), {}, [5, 20_000]),
    "big-m": (TSP(np.where(make_array(12, 12) > 12, 1e30, make_array(12, 12) + 0.5)), COIN(), {}, [5]),
    "long-tour": (TSP.from_points(POINTS, "EUC_2D"), COIN(), {}, [10_000]),
    "path": (OPEN_TSP, COIN(), {"within": 0.1, "initial": [2, 0, 1, *range(3, 14)]}, [3, 500]),
    "shop": (FlowShop(make_array(12, 4)), COIN(), {"max_solutions": 30}, [30_000]),
    "flow-time": (FlowShop(make_array(12, 4) / 10, "flow_time"), COIN(), {}, [700]),
    "assignment": (QAP(make_array(10, 10), make_array(11, 10)[1:]), COIN(), {}, [5000]),
    "three-items": (make_permutation_problem(3), COIN(), KEEP_ALL, [4]),
    "seven-items": (make_permutation_problem(7), COIN(), KEEP_ALL, [9, 55]),
    "seven-cities": (TSP(make_array(7, 7)), COIN(), KEEP_ALL, [3, 300]),
    "black-box": (make_permutation_problem(), COIN(), KEEP_ALL, [9, 157]),
    "cyclic-black-box": (make_permutation_problem(cyclic=True, symmetric=True), COIN(population=40), KEEP_ALL, [433]),
    "path-as-black-box": (OPEN_TSP, COIN(local_search=False), KEEP_ALL, [125]),
    "huge-values": (make_permutation_problem(12, lambda order: 10**30 + compute_rugged_cost(order)), COIN(), {}, [77]),
    "fractions": (
        make_permutation_problem(12, lambda order: Fraction(compute_rugged_cost(order), 7), maximize=True),
        COIN(),
        KEEP_ALL,
        [45],
    ),
    "infeasible-values": (
        make_permutation_problem(12, lambda order: compute_rugged_cost(order) if order[0] % 2 else -np.inf),
        COIN(),
        KEEP_ALL,
        [45],
    ),
    "own-front": (BIOBJECTIVE_PROBLEM, COIN(), {}, [11, 93]),
    "shop-front": (FlowShop(make_array(10, 3), ("makespan", "flow_time")), COIN(), {}, [3000, 80_060]),
    "tour-front": (TSP(make_array(2, 11, 11)), COIN(), {}, [900]),
    "paper": (make_permutation_problem(), COIN.paper(population=40), KEEP_ALL, [17, 101]),
    "node-based": (OPEN_TSP, COIN.paper(population=30, model="position"), KEEP_ALL, [70]),
    "paper-front": (BIOBJECTIVE_PROBLEM, COIN.paper(population=30), {}, [70]),
    "greedy": (make_permutation_problem(), GreedyGA(20), KEEP_ALL, [7, 41]),
    "greedy-tour": (TSP(make_array(12, 12)), GreedyGA(20), KEEP_ALL, [301]),
    "EDAAC": (RoyalRoad(3200, 64), EDAAC(population=20), KEEP_ALL, [7, 35]),
    "EDAAC.paper": (BIT_PROBLEM, EDAAC.paper(), {}, [350]),
    "CompactGA": (BIT_PROBLEM, CompactGA(), KEEP_ALL, [5, 61]),
    "LZWGA": (BIT_PROBLEM, LZWGA(), KEEP_ALL, [5, 41]),
    "RunLengthEDA": (HiddenTarget(BitString("0011" * 50)), RunLengthEDA(), KEEP_ALL, [4, 50]),
}


def build_fixture_index(budgets_by_case):
    """Map each fixture's name to its case's name and stopping criterion: 3 generations, or an evaluation budget."""
    fixtures = {}
    for name, budgets in budgets_by_case.items():
        fixtures[f"{name}-3-generations"] = (name, {"max_generations": 3})
        for budget in budgets:
            fixtures[f"{name}-{budget}-evaluations"] = (name, {"max_evaluations": budget})
    return fixtures


FIXTURES = build_fixture_index({name: budgets for name, (*_, budgets) in CASES.items()})


def solve_case(name, **overrides):
    problem, algorithm, options, _ = CASES[name]
    return solve(problem, algorithm, **{"seed": 1, **options, **overrides})


def summarize_result(result):
    """Return the fields that a checkpoint must reproduce, as JSON-compatible values."""
    if isinstance(result.solutions, np.ndarray):
        solutions = result.solutions.tolist()
    else:
        solutions = [bits.to_words().tolist() for bits in result.solutions]
    values = result.values.tolist()
    return {
        "solutions": [f"{value} {solution}" for value, solution in zip(values, solutions, strict=True)],
        "counters": [result.generations, result.evaluations, *result.last_found[:2]],
        "history": [str(result.history[field].tolist()) for field in result.history.dtype.names],
    }


def compress_archive(path):
    """Rewrite the ZIP archive at `path` with the same members, compressed."""
    with zipfile.ZipFile(path) as file:
        members = {name: file.read(name) for name in file.namelist()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file:
        for name, content in members.items():
            file.writestr(name, content)


def write_fixtures(directory):
    expected = {}
    for fixture, (name, budget) in FIXTURES.items():
        path = directory / f"{fixture}.npz"
        expected[fixture] = summarize_result(solve_case(name, checkpoint=path, **budget))
        compress_archive(path)
    (directory / "expected.json").write_text(json.dumps(expected, indent=0) + "\n")


if __name__ == "__main__":
    write_fixtures(Path(sys.argv[1]))
