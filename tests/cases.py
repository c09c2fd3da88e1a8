"""Pairs of a problem and an algorithm, which cover every algorithm on every problem type that it supports."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pytest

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
    LinkageEDA,
    PermutationProblem,
    RunLengthEDA,
    solve,
)
from tests.helpers import (
    compute_rugged_cost,
    compute_two_objectives,
    count_alternating_matches,
    make_permutation_problem,
    make_random_tsp,
)


class Case(NamedTuple):
    """The positional arguments of `solve` and `Search`."""

    problem: object
    algorithm: object

    def solve(self, **options):
        return solve(*self, **{"seed": 0, "max_generations": 10, **options})


class ObjectiveCase(NamedTuple):
    """An algorithm, a factory of user-defined problems for it, and a default objective."""

    algorithm: object
    make_problem: Callable
    objective: Callable

    def solve(self, objective, maximize=False, **options):
        return Case(self.make_problem(objective, maximize), self.algorithm).solve(**options)


def parametrize_cases(cases):
    return pytest.mark.parametrize("case", cases.values(), ids=list(cases))


def make_random_array(*shape):
    return np.random.default_rng(1).integers(1, 50, shape)


def make_bit_problem(objective, maximize):
    return BitProblem(300, objective, maximize=maximize, noisy=False)


def make_ordering_problem(objective, maximize):
    return make_permutation_problem(12, objective, maximize=maximize)


def compute_position_violation(permutation):
    """Return the violation of the constraint that items 9, 10 and 11 are in the first four positions."""
    positions = np.argsort(permutation)[9:]
    return int(np.maximum(positions - 3, 0).sum())


HIDDEN_BITS = BitString.from_runs((index % 2, length) for index, length in enumerate(make_random_array(200).tolist()))
PERMUTATION_ALGORITHMS = {
    "COIN": COIN(),
    "paper": COIN.paper(population=30),
    "node-based": COIN.paper(population=30, model="position"),
    "GreedyGA": GreedyGA(population=20),
}
BIT_ALGORITHMS = {
    "EDAAC": EDAAC(population=20),
    "EDAAC.paper": EDAAC.paper(),
    "CompactGA": CompactGA(),
    "LZWGA": LZWGA(),
    "LinkageEDA": LinkageEDA(),
    "RunLengthEDA": RunLengthEDA(),
}
OBJECTIVE_CASES = {
    name: ObjectiveCase(algorithm, make_ordering_problem, compute_rugged_cost)
    for name, algorithm in PERMUTATION_ALGORITHMS.items()
} | {
    name: ObjectiveCase(algorithm, make_bit_problem, count_alternating_matches)
    for name, algorithm in BIT_ALGORITHMS.items()
}


def build_single_objective_cases():
    cases = {}
    for name, case in OBJECTIVE_CASES.items():
        cases[f"{name} user-defined"] = Case(case.make_problem(case.objective, maximize=False), case.algorithm)
    for name, algorithm in PERMUTATION_ALGORITHMS.items():
        cases[f"{name} tour"] = Case(make_random_tsp(30, metric=None), algorithm)
        cases[f"{name} path"] = Case(make_random_tsp(12, closed=False, start=3), algorithm)
    for name, algorithm in BIT_ALGORITHMS.items():
        cases[f"{name} hidden target"] = Case(HiddenTarget(HIDDEN_BITS), algorithm)
    return cases | {
        "COIN directed": Case(TSP(make_random_array(15, 15)), COIN()),
        "COIN flow shop": Case(FlowShop(make_random_array(9, 4)), COIN()),
        "COIN assignment": Case(QAP(make_random_array(9, 9), make_random_array(10, 9)[1:]), COIN()),
    }


SINGLE_OBJECTIVE_CASES = build_single_objective_cases()
ALL_CASES = SINGLE_OBJECTIVE_CASES | {
    "COIN user-defined front": Case(PermutationProblem(9, compute_two_objectives, maximize=(False, True)), COIN()),
    "paper front": Case(TSP(make_random_array(2, 9, 9)), COIN.paper(population=30)),
    "COIN tour front": Case(TSP(make_random_array(2, 12, 12)), COIN()),
    "COIN flow shop front": Case(FlowShop(make_random_array(8, 4), ("makespan", "flow_time")), COIN()),
}
