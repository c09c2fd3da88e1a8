"""Candidate lists: the few neighbours of each city that local search considers, optionally ranked by α-nearness."""

import math
from typing import NamedTuple

import numpy as np

from coinac._kernels import candidates as kernel
from coinac._kernels.distances import Distances, Metric
from coinac._kernels.kd_tree import KDTree
from coinac.runtime.reproducible import apply_elementwise, argsort_vector
from coinac.runtime.thread_pool import ThreadPool
from coinac.runtime.types import Array, Floats

NEAREST_COUNT = 8  # nearest neighbours per city
RELATIVE_COUNT = 4  # relative neighbours per city
ALPHA_NEAREST_COUNT = 10  # the same two counts, for the edges from which α-nearness selects
ALPHA_RELATIVE_COUNT = 6
ALPHA_CANDIDATE_COUNT = 8  # candidates per city that α-nearness selects
MAX_RELATIVE_PAIRS = 300_000  # pairs of cities examined for relative neighbours; beyond this, they are sampled
RELATIVE_POOL_SIZE = 40  # nearest neighbours that are examined in addition to such a sample

# Step sizes of the subgradient ascent, in typical edge lengths. They decrease geometrically.
ASCENT_STEPS = (0.4, *np.float_power(10, np.linspace(math.log10(0.4), -2, 100)[1:-1]).tolist(), 0.01)
SUBGRADIENT_WEIGHT = 0.7
MOMENTUM_WEIGHT = 0.3
TIE_BREAKING_SCALE = 1e-7  # in typical edge lengths
INVERSE_GOLDEN_RATIO = 0.6180339887
LATTICE_SAMPLE_SIZE = 64  # cities


class Candidates(NamedTuple):
    cities: Array  # a row for each city, the most promising candidate first
    costs: Floats
    pi: Floats  # Held and Karp's node penalties


def count_candidates(city_count: int, *, use_alpha: bool) -> int:
    """Return the number of candidates per city that `find_candidates` selects."""
    return ALPHA_CANDIDATE_COUNT if use_alpha else min(city_count - 1, NEAREST_COUNT + RELATIVE_COUNT)


def find_candidates(distances: Distances, penalty: float, thread_pool: ThreadPool, *, use_alpha: bool) -> Candidates:
    """Return each city's candidates, ranked by α-nearness if `use_alpha` is set, and otherwise by penalised cost."""
    if use_alpha:
        cities = find_neighbours(distances, ALPHA_NEAREST_COUNT, ALPHA_RELATIVE_COUNT, thread_pool)
    else:
        cities = find_neighbours(distances, NEAREST_COUNT, RELATIVE_COUNT, thread_pool)
    cities = _insert_required_edges(distances, cities)
    costs = np.empty(cities.shape)
    distances.compute_penalised_costs(penalty, cities, costs)
    if use_alpha:
        return select_alpha_nearest(cities, costs, ALPHA_CANDIDATE_COUNT, thread_pool)
    order = costs.argsort(axis=1, kind="stable")
    return Candidates(np.take_along_axis(cities, order, 1), np.take_along_axis(costs, order, 1), np.zeros(len(costs)))


def find_neighbours(distances: Distances, nearest_count: int, relative_count: int, thread_pool: ThreadPool) -> Array:
    """Return each city's nearest neighbours, followed by relative neighbours, which lead out of its cluster."""
    n = distances.n
    if nearest_count + relative_count >= n - 1:
        return find_nearest_neighbours(distances, n - 1, thread_pool)
    stride = 1 + n * n // MAX_RELATIVE_PAIRS
    nearest = find_nearest_neighbours(distances, nearest_count if stride == 1 else RELATIVE_POOL_SIZE, thread_pool)
    relative = np.empty((n, relative_count), dtype=np.int32)

    def fill_rows(start: int, stop: int) -> None:
        rows = slice(start, stop)
        kernel.find_relative_neighbours(distances, start, nearest[rows], nearest_count, stride, relative[rows])

    lookup_count = (min(n * n, MAX_RELATIVE_PAIRS) + nearest.size) * (nearest_count + relative_count)
    seconds_per_lookup = 5e-8 if distances.is_spherical else 3e-9
    thread_pool.run_chunks(fill_rows, n, estimated_seconds=lookup_count * seconds_per_lookup)
    return np.hstack([nearest[:, :nearest_count], relative])


def find_nearest_neighbours(distances: Distances, count: int, thread_pool: ThreadPool) -> Array:
    """Return each city's `count` nearest neighbours, nearest first."""
    if distances.metric == Metric.MATRIX:
        return find_nearest_in_matrix(distances.data, count, thread_pool)
    return find_nearest_by_coordinates(distances, np.arange(distances.n), count, thread_pool)


def find_nearest_in_matrix(matrix: Floats, count: int, thread_pool: ThreadPool) -> Array:
    """Return the columns of the `count` lowest off-diagonal entries in each row of `matrix`."""
    nearest = np.empty((len(matrix), count), dtype=np.int32)

    def fill_rows(start: int, stop: int) -> None:
        kernel.find_nearest_in_matrix(matrix, start, nearest[start:stop])

    thread_pool.run_chunks(fill_rows, len(nearest), estimated_seconds=matrix.size * 1e-9)
    return nearest


def find_nearest_by_coordinates(distances: Distances, cities: Array, count: int, thread_pool: ThreadPool) -> Array:
    """Return the `count` nearest neighbours of each of `cities` among them, as indices into `cities`."""
    points = distances.data[cities]
    tree = KDTree(_convert_to_unit_vectors(points) if distances.is_spherical else points)
    nearest = np.empty((len(cities), count), dtype=np.int32)

    def fill_rows(start: int, stop: int) -> None:
        tree.find_neighbours(start, stop, nearest)

    thread_pool.run_chunks(fill_rows, len(nearest), estimated_seconds=nearest.size * 1e-7)
    return nearest


def select_alpha_nearest(neighbours: Array, costs: Floats, count: int, thread_pool: ThreadPool) -> Candidates:
    """Return each city's `count` edges with the lowest α, among the edges to and from its `neighbours`.

    Helsgaun's α is the increase in the minimum 1-tree's cost if it must contain the edge. Subgradient ascent first
    finds node penalties π that bring the 1-tree's degrees close to 2.
    """
    n = len(neighbours)
    tails, heads, edge_costs = _list_distinct_edges(neighbours, costs)
    edges = np.column_stack([tails, heads]).astype(np.int32)
    typical_cost = float(np.sort(abs(costs), axis=1)[:, 1].mean()) or 1.0
    distinct_fractions = np.arange(len(edges)) * INVERSE_GOLDEN_RATIO % 1
    untied_costs = edge_costs + typical_cost * TIE_BREAKING_SCALE * distinct_fractions
    pi = np.zeros(n)
    direction = np.zeros(n)
    degrees = np.empty(n)
    alphas = np.empty(len(edges))
    for step in (*ASCENT_STEPS, 0):  # only the last iteration computes α
        thread_pool.cancellation.poll()
        penalised_costs = untied_costs + pi[tails] + pi[heads]
        edges_by_cost = argsort_vector(penalised_costs)
        kernel.compute_one_tree(edges, penalised_costs, edges_by_cost, degrees, alphas[:0] if step else alphas)
        direction = SUBGRADIENT_WEIGHT * (degrees - 2) + MOMENTUM_WEIGHT * direction
        pi += typical_cost * step * direction
    selected_edges = np.empty((n, count), dtype=np.int32)
    kernel.select_incident_edges(edges, alphas, edges_by_cost, selected_edges)
    opposite_cities = tails[selected_edges] + heads[selected_edges] - np.arange(n)[:, None]
    return Candidates(opposite_cities.astype(np.int32), edge_costs[selected_edges], pi)


def is_lattice(distances: Distances) -> bool:
    """Return whether most cities in a sample have four equally distant nearest neighbours."""
    cities = np.arange(distances.n)
    rows = [
        np.delete(distances.get_edge_lengths(np.full(distances.n, city), cities), city)
        for city in np.linspace(0, distances.n - 1, LATTICE_SAMPLE_SIZE, dtype=np.int64)
    ]
    lengths = np.partition(np.array(rows), (0, 3), axis=1)
    return bool(np.isclose(lengths[:, 0], lengths[:, 3], atol=0).mean() > 0.5)


def _convert_to_unit_vectors(points: Floats) -> Floats:
    """Convert (latitude, longitude) in radians to 3-D points, whose distances have the order of the great circles."""
    latitudes = points[:, 0]
    longitudes = points[:, 1]
    radii = apply_elementwise(math.cos, latitudes)
    x = radii * apply_elementwise(math.cos, longitudes)
    y = radii * apply_elementwise(math.sin, longitudes)
    return np.column_stack([x, y, apply_elementwise(math.sin, latitudes)])


def _list_distinct_edges(neighbours: Array, costs: Floats) -> tuple[Array, Array, Floats]:
    """Return the lower city, the higher city and the cost of each undirected edge in `neighbours`."""
    n = len(neighbours)
    cities = np.arange(n)[:, None]
    edge_ids = (np.minimum(cities, neighbours) * n + np.maximum(cities, neighbours)).ravel()
    order = edge_ids.argsort(kind="stable")
    first_occurrences = order[np.diff(edge_ids[order], prepend=-1) > 0]
    tails, heads = np.divmod(edge_ids[first_occurrences], n)
    return tails, heads, costs.ravel()[first_occurrences]


def _insert_required_edges(distances: Distances, neighbours: Array) -> Array:
    """Replace each city's last neighbours with its fixed neighbours and with a path's dummy city."""
    if not distances.closed:
        neighbours[:, -1] = distances.n
        neighbours = np.vstack([neighbours, np.arange(neighbours.shape[1], dtype=np.int32)])
    for slot, fixed_neighbours in enumerate(distances.fixed_edges.neighbours[: len(neighbours)].T):
        is_missing = (fixed_neighbours >= 0) & (neighbours != fixed_neighbours[:, None]).all(axis=1)
        neighbours[is_missing, -2 - slot] = fixed_neighbours[is_missing]
    return neighbours
