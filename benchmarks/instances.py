"""Public and generated instances, with their best known values. Public ones are read from COINAC_DATA."""

import csv
import itertools
from typing import NamedTuple

import numpy as np
from harness import get_data_directory
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from coinac import TSP, PermutationProblem, read_flowshop, read_qap, read_tsp
from coinac.runtime.thread_pool import ThreadPool

BEARDWOOD_HALTON_HAMMERSLEY_CONSTANT = 0.7124


class Instance(NamedTuple):
    problem: object
    best_known: int | None


def read_index(collection, name_column="name", file_name="index.csv"):
    """Return the rows of the index of the subdirectory `collection`, by their value in `name_column`."""
    with (get_data_directory() / collection / file_name).open() as file:
        return {row[name_column]: row for row in csv.DictReader(file)}


def shuffle_cities_with_mapping(problem, seed):
    """Return `problem` with its cities renumbered at random, and the original index of each new index."""
    original_indices = np.random.default_rng(seed).permutation(problem.n)
    fixed_edges = [original_indices.argsort()[list(edge)] for edge in problem.fixed_edges]
    if problem.metric:
        shuffled = TSP.from_points(problem.points[original_indices], problem.metric, fixed_edges=fixed_edges)
    else:
        shuffled = TSP(problem.matrix[np.ix_(original_indices, original_indices)], fixed_edges=fixed_edges)
    return shuffled, original_indices


def shuffle_cities(problem, seed):
    return shuffle_cities_with_mapping(problem, seed)[0]


def read_tsplib_instance(name):
    row = read_index("tsplib")[name]
    problem = shuffle_cities(read_tsp(get_data_directory() / "tsplib" / row["file"]), 0)
    # The listed optimum of linhp318 excludes its fixed edge.
    fixed_length = sum(int(problem.matrix[edge]) for edge in problem.fixed_edges)
    return Instance(problem, int(row["optimum"]) + fixed_length)


def read_taillard_instance(name, objective="makespan"):
    row = read_index("taillard", file_name="best_known.csv")[name]
    path = get_data_directory() / "taillard" / row["file"]
    problem = read_flowshop(path, int(row["index_in_file"]), objective=objective)
    return Instance(problem, int(row["best_total_flow_time" if objective == "flow_time" else "best_makespan"]))


def read_qaplib_instance(name):
    problem = read_qap(get_data_directory() / "qaplib" / f"{name}.dat")
    return Instance(problem, int(read_index("qaplib")[name]["sln_value"]))


def make_uniform_tsp(city_count, seed=0):
    """Return random points in a square that is small enough for every distance to fit 16 bits."""
    return TSP.from_points(np.random.default_rng([city_count, seed]).random((city_count, 2)) * 40_000, "EUC_2D")


def make_grid_tsp(side):
    return TSP.from_points(list(itertools.product(range(side), repeat=2)))


def make_lattice_cluster_tsp(seed):
    """Return four to six distant clusters of lattice points, which have tied distances within and between them."""
    rng = np.random.default_rng([seed, 77])
    lattice = np.array(list(itertools.product(range(3), range(4))))
    clusters = []
    for _ in range(rng.integers(4, 7)):
        offset = rng.integers(0, 12, 2) * 60
        points = rng.permutation(lattice)[: rng.integers(6, 11)]
        spacing = rng.integers(2, 6)
        clusters.append(offset + points * spacing)
    return TSP.from_points(np.unique(np.vstack(clusters), axis=0), "EUC_2D")


def estimate_optimal_tour_length(city_count):
    """Return the asymptotic length of an optimal tour of uniform random points in the unit square."""
    return BEARDWOOD_HALTON_HAMMERSLEY_CONSTANT * city_count**0.5


def convert_to_edge_set(tour):
    return frozenset(map(frozenset, zip(tour, np.roll(tour, 1), strict=True)))


def enumerate_optimal_tours(problem, max_count=100):
    """Return the edge set of every optimal tour, by integer programming with a cut for each subtour and tour found.

    Returns None if there are more than `max_count`, whose enumeration would take many minutes.
    """
    n = problem.n
    tails, heads = np.triu_indices(n, 1)
    costs = problem.matrix[tails, heads]
    cities = np.arange(n)[:, None]
    constraints = [LinearConstraint((tails == cities) | (heads == cities), 2, 2)]
    tours = set()
    min_length = np.inf
    while len(tours) <= max_count:
        result = milp(costs, integrality=1, bounds=Bounds(0, 1), constraints=constraints, options={"mip_rel_gap": 0})
        if result.x is None or result.fun > min_length + 0.5:
            return tours
        is_used = result.x > 0.5
        graph = coo_array((result.x[is_used], (tails[is_used], heads[is_used])), (n, n))
        component_count, components = connected_components(graph, directed=False)
        if component_count == 1:
            tours.add(frozenset(map(frozenset, zip(tails[is_used], heads[is_used], strict=True))))
            min_length = result.fun
            constraints.append(LinearConstraint(is_used, ub=n - 2))
            continue
        for component in range(component_count):
            is_member = components == component
            constraints.append(LinearConstraint(is_member[tails] & is_member[heads], ub=is_member.sum() - 1))
    return None


def compute_gap(value, best_known):
    """Return the percentage by which `value` exceeds `best_known`."""
    return 100 * (value / best_known - 1)


def make_batch_objective(problem):
    """Return the objective of a built-in problem as a function of a batch, which hides its structure from a solver."""
    thread_pool = ThreadPool(1)
    return lambda orders: problem.compute_values(orders, thread_pool)


def wrap_as_black_box(problem):
    return PermutationProblem(problem.n, make_batch_objective(problem), maximize=problem.maximize, vectorized=True)
