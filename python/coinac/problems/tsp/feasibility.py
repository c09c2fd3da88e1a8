"""Forbidden edges: detecting that no tour exists, and finding a feasible tour in a sparse graph."""

from collections.abc import Sequence

import numpy as np

from coinac._kernels.construction import CycleSearch, Fragments
from coinac._kernels.distances import Distances
from coinac.runtime.types import Array, Ints

MAX_SPARSE_DEGREE = 40  # with more allowed edges per city, local search finds a feasible tour unaided
MAX_SPARSE_DENSITY = 0.6
MAX_INFEASIBILITY_BRANCHES = 10_000
MAX_NAMED_CITIES = 3  # in a message


def is_sparse(is_allowed: Array) -> bool:
    return bool(is_allowed.mean() <= min(MAX_SPARSE_DEGREE / len(is_allowed), MAX_SPARSE_DENSITY))


def find_reachable_cities(is_allowed: Array) -> Array:
    """Return a mask of the cities that allowed edges lead to from city 0."""
    is_reached: Array = np.arange(len(is_allowed)) == 0
    frontier = is_reached
    while frontier.any():
        frontier = is_allowed[frontier].any(axis=0) & ~is_reached
        is_reached = is_reached | frontier
    return is_reached


def find_infeasibility_reason(is_allowed: Array, distances: Distances, names: Sequence[object]) -> str | None:
    """Return why no tour uses only the allowed edges, or None if these quick checks find no reason."""
    n = distances.n
    if n == 1:
        return None
    is_allowed = is_allowed & ~np.eye(n, dtype=bool)
    for tail, head in distances.fixed_edges.edges:
        if not is_allowed[tail, head]:
            return f"the fixed edge from city {names[tail]} to city {names[head]} is forbidden"
    if reason := _check_degrees(is_allowed, distances, names) or _check_connectivity(is_allowed, distances, names):
        return reason
    if n > 3 and is_sparse(is_allowed) and SparseGraph(is_allowed, distances).is_proved_infeasible():
        return "no tour can be made of the allowed edges"
    return None


def _check_degrees(is_allowed: Array, distances: Distances, names: Sequence[object]) -> str | None:
    """Return a message that names cities with too few allowed edges, or None."""
    start = distances.fixed_edges.start
    end = distances.fixed_edges.end
    out_degrees = is_allowed.sum(axis=1)
    in_degrees = is_allowed.sum(axis=0)
    degrees = out_degrees + in_degrees
    if degrees.min() == 0:
        return f"city {names[int(degrees.argmin())]} has no allowed edge"
    # Each check has a mask of dead ends, its message, and the endpoints of a path that may be such a dead end.
    if distances.symmetric:
        checks = [((out_degrees == 1) & (distances.n > 2), "only one allowed edge leads to", [start, end])]
    else:
        checks = [
            (out_degrees == 0, "no allowed edge leads out of", [end]),
            (in_degrees == 0, "no allowed edge leads into", [start]),
        ]
    for is_dead_end, message, endpoints in checks:
        dead_ends = [city for city in np.flatnonzero(is_dead_end).tolist() if city not in endpoints]
        free_endpoint_count = 0 if distances.closed else endpoints.count(-1)
        if len(dead_ends) > free_endpoint_count:
            return f"{message} {' or '.join(f'city {names[city]}' for city in dead_ends[:MAX_NAMED_CITIES])}"
    return None


def _check_connectivity(is_allowed: Array, distances: Distances, names: Sequence[object]) -> str | None:
    """Return a message that names two disconnected cities, or None."""
    needs_strong_connectivity = distances.closed and not distances.symmetric
    graphs = [is_allowed, is_allowed.T] if needs_strong_connectivity else [is_allowed | is_allowed.T]
    for graph in graphs:
        is_reached = find_reachable_cities(graph)
        if not is_reached.all():
            return f"no allowed route joins city {names[0]} and city {names[int(is_reached.argmin())]} both ways"
    return None


class SparseGraph:
    """The allowed edges as an undirected graph, whose Hamiltonian cycles are the feasible tours.

    A path gets a dummy city. If edges are directed, each city becomes a required edge from an entry vertex to an exit
    vertex, as in `TourGraph`.
    """

    def __init__(self, is_allowed: Array, distances: Distances) -> None:
        n = distances.n
        city_count = n if distances.closed else n + 1
        required_edges = np.array(distances.fixed_edges.edges_with_dummy, dtype=np.int64).reshape(-1, 2)
        is_optional = np.pad(is_allowed, (0, city_count - n), constant_values=True) & ~np.eye(city_count, dtype=bool)
        is_optional[*required_edges.T] = False
        if distances.symmetric:
            is_optional[*required_edges.T[::-1]] = False
            is_optional = np.triu(is_optional)
        optional_edges = np.argwhere(is_optional)
        edges = np.vstack([required_edges, optional_edges])
        if not distances.symmetric:
            cities = np.arange(city_count)
            edges[:, 0] += city_count
            edges = np.vstack([np.column_stack([cities, cities + city_count]), edges])
        has_dummy = optional_edges.max(axis=1) == n
        lengths = np.where(has_dummy, np.inf, distances.data[*np.minimum(optional_edges, n - 1).T])
        relative_ranks = lengths.argsort(kind="stable").argsort() / (len(lengths) or 1)

        self._distances = distances
        self._city_count = city_count
        self._vertex_count = city_count if distances.symmetric else 2 * city_count
        self._edges = np.ascontiguousarray(edges, dtype=np.int32)
        self._required_count = len(edges) - len(optional_edges)
        self._costs = np.append(np.zeros(self._required_count), relative_ranks)

    def is_proved_infeasible(self) -> bool:
        """Return whether a short search proves that there is no tour."""
        search = self._create_search()
        search.find_cycle(0, MAX_INFEASIBILITY_BRANCHES, np.zeros(1, dtype=np.uint8))
        return search.is_infeasible

    def find_tour(self, seed: int, max_branches: int, cancellation_flag: Array) -> Ints | None:
        """Return a feasible tour that favours short edges, or None if the search finds none."""
        cycle_edges = self._create_search().find_cycle(seed, max_branches, cancellation_flag)
        return None if cycle_edges is None else self._convert_to_order(cycle_edges)

    def _create_search(self) -> CycleSearch:
        return CycleSearch(self._vertex_count, self._edges, self._costs, self._required_count)

    def _convert_to_order(self, cycle_edges: Array) -> Ints:
        fragments = Fragments(self._vertex_count, True)
        fragments.add_edges(*cycle_edges.T.astype(np.int64, order="C"))
        cycle = fragments.get_path()
        last_city = self._city_count - 1  # the dummy, in a path
        cycle = np.roll(cycle, -int((cycle == last_city).argmax()))
        is_city = cycle < self._distances.n
        order = cycle[is_city]
        if self._distances.symmetric:
            fixed_edges = self._distances.fixed_edges
            is_reversed = order[-1] == fixed_edges.start or order[0] == fixed_edges.end
        else:
            is_reversed = cycle[1] != last_city + self._city_count  # an entry vertex must precede its exit vertex
        return np.ascontiguousarray(order[::-1] if is_reversed else order)
