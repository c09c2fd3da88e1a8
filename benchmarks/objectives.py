"""Black-box permutation objectives. A solver sees only a compiled function of a batch of permutations."""

from collections.abc import Callable
from typing import NamedTuple

import numba
import numpy as np
from harness import get_data_directory
from instances import (
    make_batch_objective,
    read_index,
    read_qaplib_instance,
    read_taillard_instance,
    read_tsplib_instance,
)
from scipy.optimize import linear_sum_assignment

from coinac import PermutationProblem


class BlackBox(NamedTuple):
    n: int
    evaluate_batch: Callable
    best_known: float
    before: tuple = ()
    violation: Callable | None = None

    def evaluate(self, order):
        return self.evaluate_batch(order[None])[0]

    def build_problem(self):
        return PermutationProblem(
            self.n, self.evaluate_batch, vectorized=True, before=self.before, violation=self.violation
        )


class BlackBoxSource(NamedTuple):
    load: Callable[[], BlackBox]
    annealing_move: str  # The move that suits the annealing peer best on this objective.


def wrap_instance(instance):
    return BlackBox(instance.problem.n, make_batch_objective(instance.problem), instance.best_known)


def vectorize_cost(compute_cost, *arguments):
    """Return a function of a batch that calls the Numba function `compute_cost(order, *arguments)` on each row."""
    return lambda orders: _evaluate_rows(compute_cost, orders, arguments)


@numba.njit
def _evaluate_rows(compute_cost, orders, arguments):
    return np.array([float(compute_cost(order, *arguments)) for order in orders])


@numba.njit
def _compute_weighted_tardiness(order, durations, weights, due, setups):
    time = 0
    total = 0
    previous = len(order)
    for job in order:
        time += setups[previous, job] + durations[job]
        total += weights[job] * max(0, time - due[job])
        previous = job
    return total


def read_wtsds_instance(name):
    """Return an instance of weighted tardiness with sequence-dependent set-ups."""
    lines = (get_data_directory() / "wtsds" / f"{name}.instance").read_text().splitlines()
    n = int(lines[1].split()[-1])

    def get_section(heading, line_count):
        start = lines.index(heading) + 1
        return lines[start : start + line_count]

    columns = [np.array(get_section(heading, n), int) for heading in ("Process Times:", "Weights:", "Duedates:")]
    predecessors, successors, setup_times = np.loadtxt(get_section("Setup Times:", n * n), int).T
    setups = np.zeros((n + 1, n), int)
    setups[predecessors, successors] = setup_times
    best_known = int(read_index("wtsds")[f"{name}.instance"]["best_known"])
    return BlackBox(n, vectorize_cost(_compute_weighted_tardiness, *columns, setups), best_known)


@numba.njit
def _sum_backward_weights(order, weights):
    total = 0
    for i in range(len(order)):
        for j in range(i):
            total += weights[order[i], order[j]]
    return total


def make_linear_ordering(best_known, n=40):
    weights = np.random.default_rng(1).integers(0, 100, (n, n))
    return BlackBox(n, vectorize_cost(_sum_backward_weights, np.maximum(weights - weights.T, 0)), best_known)


@numba.njit
def _sum_edge_lengths(order, endpoints):
    positions = np.argsort(order)
    return np.abs(positions[endpoints[0]] - positions[endpoints[1]]).sum()


def make_linear_arrangement(best_known, n=40):
    """Return the total length of a random graph's edges, with its vertices on a line."""
    endpoints = np.array(np.nonzero(np.triu(np.random.default_rng(2).random((n, n)) < 0.1, 1)))
    return BlackBox(n, vectorize_cost(_sum_edge_lengths, endpoints), best_known)


@numba.njit
def _sum_route_lengths(order, distances, demands, capacity):
    depot = len(order)
    previous = depot
    total = 0
    load = 0
    for customer in order:
        if load + demands[customer] > capacity:
            total += distances[previous, depot]
            previous = depot
            load = 0
        total += distances[previous, customer]
        previous = customer
        load += demands[customer]
    return total + distances[previous, depot]


def make_vehicle_routing(best_known, n=40):
    """Return the length of a route that revisits the depot whenever the next demand would exceed the capacity."""
    rng = np.random.default_rng(3)
    points = rng.random((n + 1, 2)) * 1000
    distances = np.linalg.norm(points[:, None] - points, axis=2).round().astype(int)
    demands = rng.integers(1, 20, n)
    return BlackBox(n, vectorize_cost(_sum_route_lengths, distances, demands, 100), best_known)


@numba.njit
def _sum_costs_within_groups(order, pair_costs, group_size):
    total = 0
    for i in range(len(order)):
        for j in range(i - i % group_size, i):
            total += pair_costs[order[i], order[j]]
    return total


def make_seating(best_known, n=36):
    """Return a partition into tables of six, with a cost for each pair at the same table."""
    pair_costs = np.triu(np.random.default_rng(4).integers(0, 100, (n, n)), 1)
    return BlackBox(n, vectorize_cost(_sum_costs_within_groups, pair_costs + pair_costs.T, 6), best_known)


@numba.njit
def _sum_arrival_times(order, distances):
    time = 0
    total = 0
    previous = len(order)
    for city in order:
        time += distances[previous, city]
        total += time
        previous = city
    return total


def read_repairman_instance(name, best_known):
    """Return the sum of the arrival times on a TSPLIB instance, starting from its last city."""
    distances = np.array(read_tsplib_instance(name).problem.matrix, int)
    return BlackBox(len(distances) - 1, vectorize_cost(_sum_arrival_times, distances), best_known)


def make_linear_assignment(n=40):
    costs = np.random.default_rng(5).integers(1, 100, (n, n))
    optimum = costs[linear_sum_assignment(costs)].sum()
    return BlackBox(n, lambda orders: costs[np.arange(n), orders].sum(1), optimum)


@numba.njit
def _compute_path_length(order, matrix):
    """Return the length of the path from the first node to the last. Item k is node k + 1."""
    total = 0
    previous = 0
    for item in order:
        total += matrix[previous, item + 1]
        previous = item + 1
    return total + matrix[previous, -1]


def read_sop_instance(name):
    """Return a sequential ordering problem. An entry of -1 means that the column's node precedes the row's."""
    text = (get_data_directory() / "sop" / name).read_text()
    numbers = text.partition("EDGE_WEIGHT_SECTION")[2].replace("EOF", "").split()
    matrix = np.array(numbers[1:], int).reshape(int(numbers[0]), -1)
    before = tuple(map(tuple, np.argwhere(matrix[1:-1, 1:-1].T == -1).tolist()))
    best_known = int(read_index("sop")[name]["best_known"])
    return BlackBox(len(matrix) - 2, vectorize_cost(_compute_path_length, matrix), best_known, before)


@numba.njit
def _sum_lateness(order, matrix, windows):
    time = 0.0
    lateness = 0.0
    previous = 0
    for position in range(len(order) + 1):
        node = order[position] + 1 if position < len(order) else 0
        time = max(time + matrix[previous, node], windows[node, 0])
        lateness += max(0, time - windows[node, 1])
        previous = node
    return lateness if lateness > 1e-9 else 0.0


@numba.njit
def _compute_tour_length(order, matrix):
    """Return the length of the tour from node 0. Item k is node k + 1."""
    total = matrix[0, order[0] + 1] + matrix[order[-1] + 1, 0]
    for position in range(len(order) - 1):
        total += matrix[order[position] + 1, order[position + 1] + 1]
    return total


def read_tsptw_instance(name):
    """Return a TSP with time windows, whose violation is the total lateness."""
    text = (get_data_directory() / "tsptw" / name).read_text()
    numbers = np.array(text.partition("#")[0].split(), float)
    node_count = int(numbers[0])
    matrix = numbers[1 : 1 + node_count**2].reshape(node_count, node_count)
    windows = numbers[1 + node_count**2 :].reshape(node_count, 2)
    best_known = float(read_index("tsptw")[name]["best_known"])
    violation = vectorize_cost(_sum_lateness, matrix, windows)
    return BlackBox(node_count - 1, vectorize_cost(_compute_tour_length, matrix), best_known, violation=violation)


# The literal best known values are the minima over all runs so far.
TUNING_INSTANCES = {
    "Tour, kroA100": BlackBoxSource(lambda: wrap_instance(read_tsplib_instance("kroA100")), "reversal"),
    "Directed tour, ftv33": BlackBoxSource(lambda: wrap_instance(read_tsplib_instance("ftv33")), "insertion"),
    "Quadratic assignment, nug30": BlackBoxSource(lambda: wrap_instance(read_qaplib_instance("nug30")), "swap"),
    "Flow shop makespan, ta042": BlackBoxSource(lambda: wrap_instance(read_taillard_instance("ta042")), "insertion"),
    "Tardiness with set-ups, wt_sds_41": BlackBoxSource(lambda: read_wtsds_instance("wt_sds_41"), "insertion"),
    "Linear ordering, 40": BlackBoxSource(lambda: make_linear_ordering(7942), "insertion"),
}
HELD_OUT_INSTANCES = {
    "Flow shop flow time, ta041": BlackBoxSource(
        lambda: wrap_instance(read_taillard_instance("ta041", "flow_time")), "insertion"
    ),
    "Vehicle routing, 40": BlackBoxSource(lambda: make_vehicle_routing(7938), "reversal"),
    "Seating, 36": BlackBoxSource(lambda: make_seating(2289), "swap"),
    "Linear arrangement, 40": BlackBoxSource(lambda: make_linear_arrangement(328), "insertion"),
    "Repairman, berlin52": BlackBoxSource(lambda: read_repairman_instance("berlin52", 135497), "reversal"),
    "Linear assignment, 40": BlackBoxSource(make_linear_assignment, "swap"),
}
