"""Initial tours from the greedy edge heuristic."""

from contextlib import closing

import numpy as np
lazy from numpy.random import Generator

from coinac._kernels.construction import Fragments
from coinac._kernels.distances import Distances, Metric
from coinac.problems.tsp.candidates import Candidates, find_nearest_by_coordinates, find_nearest_in_matrix
from coinac.runtime.reproducible import argsort_vector
from coinac.runtime.thread_pool import ThreadPool
from coinac.runtime.types import Floats, Ints

BLOCK_ROWS = 256
NEIGHBOUR_COUNT = 5  # edges per endpoint in each round
LENGTH_NOISE = 1.0  # a randomised tour lengthens each edge by up to this fraction
MAX_RANDOM_JOINS = 50  # it joins up to this many final paths at random, so that tours also differ in their long edges


def build_greedy_tour(distances: Distances, thread_count: int) -> Ints:
    """Return the greedy edge tour, which is typically 15 to 20 % longer than the optimum.

    Each round adds the shortest edges between the endpoints of the current paths.
    """
    with closing(ThreadPool(thread_count)) as thread_pool:  # it has no deadline, because every run needs this tour
        paths = [_build_greedy_path(distances, thread_pool)]
        if not distances.symmetric:  # nearly symmetric distances, as on roads, give a shorter path when undirected
            undirected = Distances(Metric.MATRIX, _add_transpose(distances.data), True, True, distances.fixed_edges)
            undirected_path = _build_greedy_path(undirected, thread_pool)
            paths += [undirected_path, undirected_path[::-1]]
    return _select_shortest_tour(distances, paths)


def build_randomised_greedy_tour(distances: Distances, candidates: Candidates, rng: Generator) -> Ints:
    """Return a greedy edge tour under randomly perturbed lengths. `distances` must be symmetric."""
    fragments = _create_fragments(distances)
    thread_pool = ThreadPool(1)
    random_join_count = rng.integers(MAX_RANDOM_JOINS + 1)
    neighbours = candidates.cities[: distances.n, :NEIGHBOUR_COUNT].ravel()
    indices = np.flatnonzero(neighbours < distances.n)  # without the edges to a path's dummy city
    tails = indices // NEIGHBOUR_COUNT
    heads = neighbours[indices].astype(np.int64)
    lengths = candidates.costs[: distances.n, :NEIGHBOUR_COUNT].ravel()[indices]
    while True:
        order = argsort_vector(lengths * (1 + LENGTH_NOISE * rng.random(len(tails))))
        fragments.add_edges(tails[order], heads[order])
        if fragments.count == 1:
            return _select_shortest_tour(distances, [fragments.get_path()])
        endpoints, _ = fragments.get_endpoints()
        if fragments.count <= random_join_count:
            tails = rng.permutation(endpoints)
            heads = rng.permutation(endpoints)
            lengths = np.ones(len(endpoints))
        else:
            tails, heads = _find_short_edges(distances, endpoints, endpoints, thread_pool)
            lengths = distances.get_edge_lengths(tails, heads)


def _add_transpose(matrix: Floats) -> Floats:
    """Return `matrix + matrix.T`. Work in blocks of rows, since Ctrl-C is not handled during a call to NumPy."""
    total = np.empty_like(matrix)
    for start in range(0, len(matrix), BLOCK_ROWS):
        rows = slice(start, start + BLOCK_ROWS)
        np.add(matrix[rows], matrix.T[rows], out=total[rows])
    return total


def _select_shortest_tour(distances: Distances, paths: list[Ints]) -> Ints:
    """Rotate and repair `paths` to satisfy the fixed endpoints and edges, and return the shortest."""
    fixed_edges = distances.fixed_edges
    if fixed_edges.start >= 0:
        paths = [np.roll(path, -int((path == fixed_edges.start).argmax())) for path in paths]
    elif fixed_edges.end >= 0:
        paths = [np.roll(path, -int((path == fixed_edges.end).argmax()) - 1) for path in paths]
    tours = fixed_edges.repair_orders(np.array(paths))
    lengths = np.empty(len(tours))
    distances.compute_tour_lengths(tours, lengths)
    shortest: Ints = tours[lengths.argmin()]
    return shortest


def _create_fragments(distances: Distances) -> Fragments:
    """Return fragments that contain only the fixed edges."""
    fragments = Fragments(distances.n, distances.symmetric)
    tails, heads = np.array(distances.fixed_edges.edges, dtype=np.int64).reshape(-1, 2).T.copy()
    fragments.add_edges(tails, heads)
    return fragments


def _build_greedy_path(distances: Distances, thread_pool: ThreadPool) -> Ints:
    fragments = _create_fragments(distances)
    while fragments.count > 1:
        tails, heads = fragments.get_endpoints()
        fragments.add_edges(*_find_short_edges(distances, tails, heads, thread_pool))
    return fragments.get_path()


def _find_short_edges(distances: Distances, tails: Ints, heads: Ints, thread_pool: ThreadPool) -> tuple[Ints, Ints]:
    """Return the edges from each of `tails` to its nearest `heads`, shortest first."""
    count = min(NEIGHBOUR_COUNT, len(tails) - 1)
    if distances.metric != Metric.MATRIX:
        nearest = find_nearest_by_coordinates(distances, tails, count, thread_pool)
    elif np.array_equal(heads, np.arange(distances.n)):
        nearest = find_nearest_in_matrix(distances.data, count, thread_pool)
    else:
        nearest = find_nearest_in_matrix(distances.data[np.ix_(tails, heads)], count, thread_pool)
    head_indices = nearest.ravel()
    edge_tails = tails.repeat(count)
    edge_heads = heads[head_indices]
    lengths = distances.get_edge_lengths(edge_tails, edge_heads)
    edges = np.arange(len(lengths))
    if distances.symmetric:  # defer an edge to a later round if its head has `count` nearer neighbours
        max_lengths = lengths.reshape(-1, count).max(axis=1)
        edges = np.flatnonzero(lengths <= max_lengths[head_indices])
    edges = edges[lengths[edges].argsort(kind="stable")]
    return edge_tails[edges], edge_heads[edges]
