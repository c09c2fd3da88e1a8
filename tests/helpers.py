"""Problems, objectives and brute-force references that several test modules use."""

import copy
import ctypes
import itertools
import math
from typing import NamedTuple

import numpy as np

from coinac import TSP, PermutationProblem

RELATIVE_TOLERANCE = 1e-9
COMPILED_OBJECTIVE_TYPE = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.POINTER(ctypes.c_int64), ctypes.c_int64)


class RecordingFunction:
    """Wraps a function of one solution, and records the argument and the value of each call that returns."""

    def __init__(self, function):
        self.function = function
        self.arguments = []
        self.values = []

    def __call__(self, solution):
        argument = copy.copy(solution)
        value = self.function(solution)
        self.arguments.append(argument)
        self.values.append(value)
        return value

    @property
    def call_count(self):
        return len(self.values)


def wrap_as_c_function(function):
    """Return a C function pointer, with the signature of a compiled objective, that calls `function`."""
    return COMPILED_OBJECTIVE_TYPE(lambda items, n: function(np.array(items[:n])))


def raise_zero_division(solution):
    """Stand in for an objective that must not be called."""
    raise ZeroDivisionError


def make_random_tsp(city_count, seed=0, metric="EUC_2D", **options):
    points = np.random.default_rng(seed).random((city_count, 2)) * 1000
    return TSP.from_points(points, metric, **options)


def compute_displacement(permutation):
    """Return the total distance of the items from their positions in the identity permutation."""
    return int(abs(permutation - np.arange(len(permutation))).sum())


def compute_rugged_cost(permutation):
    """Return a cost with many local optima, which depends on both adjacency and position."""
    adjacency_cost = int((permutation * np.roll(permutation, 1) % 7).sum())
    return adjacency_cost + compute_displacement(permutation)


def compute_two_objectives(permutation):
    return compute_rugged_cost(permutation), compute_displacement(permutation[::-1])


def count_alternating_matches(bits):
    """Return the number of positions at which `bits` equals 0101..."""
    return int((bits.to_array() == np.arange(len(bits)) % 2).sum())


def make_permutation_problem(n=12, function=compute_rugged_cost, **options):
    """Return a user-defined problem. `noisy` defaults to False, so no evaluation is spent on noise detection."""
    return PermutationProblem(n, function, **{"noisy": False, **options})


class ReproducibleFields(NamedTuple):
    solutions: list | tuple
    values: list
    counters: tuple
    history: list[str]


def get_reproducible_fields(result):
    """Return the solutions, values, counters and history of `result`, in a form that `==` compares."""
    solutions = result.solutions.tolist() if isinstance(result.solutions, np.ndarray) else result.solutions
    history = [repr(result.history[field].tolist()) for field in result.history.dtype.names]
    counters = (result.generations, result.evaluations, result.last_found[:2], result.stop_reason)
    return ReproducibleFields(solutions, result.values.tolist(), counters, history)


def assert_same_result(actual, expected):
    assert get_reproducible_fields(actual) == get_reproducible_fields(expected)


def list_values(result):
    """Return `result.values` as a problem returns them: numbers, or tuples for several objectives."""
    return [tuple(value) if isinstance(value, list) else value for value in result.values.tolist()]


def compute_tour_length(matrix, tour, closed=True):
    route = [*tour, tour[0]] if closed else tour
    return sum(matrix[origin][destination] for origin, destination in itertools.pairwise(route))


def canonicalise_permutation(permutation, cyclic=False, symmetric=False):
    """Return the smallest tuple among the rotations (if `cyclic`) and reversals (if `symmetric`) of `permutation`."""
    items = tuple(map(int, permutation))
    directions = [items, items[::-1]] if symmetric else [items]
    shifts = range(len(items) if cyclic else 1)
    return min(direction[shift:] + direction[:shift] for direction in directions for shift in shifts)


def evaluate_all_permutations(n, objective, **symmetries):
    """Return a mapping from each canonical permutation of `n` items to its value."""
    return {
        canonicalise_permutation(permutation, **symmetries): objective(permutation)
        for permutation in itertools.permutations(range(n))
    }


def enumerate_optima(n, objective, *, within=0.0, **symmetries):
    """Return the minimum cost, and the set of canonical permutations within the fraction `within` of it."""
    costs = evaluate_all_permutations(n, objective, **symmetries)
    min_cost = min(costs.values())
    if min_cost == math.inf:
        return min_cost, set()
    threshold = min_cost + max(within, RELATIVE_TOLERANCE) * abs(min_cost)
    return min_cost, {permutation for permutation, cost in costs.items() if cost <= threshold}


def enumerate_pareto_set(n, objective, **symmetries):
    """Return a mapping from each non-dominated canonical permutation to its costs."""
    costs = evaluate_all_permutations(n, objective, **symmetries)
    front = []
    for point in sorted(set(costs.values())):
        if not any(all(a <= b for a, b in zip(other, point, strict=True)) for other in front):
            front.append(point)
    return {permutation: point for permutation, point in costs.items() if point in front}


def compute_flowshop_costs(processing_times, permutation):
    """Return the makespan and the total flow time."""
    machine_end_times = [0] * len(processing_times[0])
    flow_time = 0
    for job in permutation:
        end_time = 0
        for machine, duration in enumerate(processing_times[job]):
            end_time = max(end_time, machine_end_times[machine]) + duration
            machine_end_times[machine] = end_time
        flow_time += end_time
    return machine_end_times[-1], flow_time


def get_search_state(search):
    """Return the internal `SearchState`, for the tests that inspect a strategy."""
    return search._engine.state
