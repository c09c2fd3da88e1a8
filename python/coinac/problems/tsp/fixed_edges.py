"""The edges that every tour must contain, including those that fix a path's start and end."""

from collections.abc import Iterable, Sequence

import numpy as np

from coinac.runtime.types import Ints

type Edge = tuple[int, int]

FIRST_CHAIN = -1  # it begins with a path's fixed start
FREE_CHAIN = 0
LAST_CHAIN = 1  # it ends with a path's fixed end


class FixedEdges:
    """The fixed edges, as chains of cities. A path's fixed start and end are edges to its dummy city, n.

    Attributes:
        edges: The distinct fixed edges between cities.
        start, end: A path's fixed endpoints, or -1.
        edges_with_dummy: `edges`, and the edges to the dummy city.
        neighbours: Up to two fixed neighbours of each city and of the dummy, or -1. If directed, only the successor.

    Raises:
        ValueError: If no tour contains all the edges.
    """

    def __init__(
        self,
        names: Sequence[object],
        edges: Iterable[Edge],
        closed: bool,
        start: int | None,
        end: int | None,
        symmetric: bool,
    ) -> None:
        n = len(names)
        self._n = n
        self._names = names
        self._symmetric = symmetric
        self.edges = tuple(dict.fromkeys((min(edge), max(edge)) if symmetric else edge for edge in edges))
        self.start = -1 if closed or start is None else start
        self.end = -1 if closed or end is None else end
        self.edges_with_dummy = [*self.edges, *(edge for edge in [(n, self.start), (self.end, n)] if -1 not in edge)]
        self.count = len(self.edges_with_dummy)
        self.neighbours = np.full((n + 1, 2), -1, dtype=np.int32)
        heads: set[int] = set()
        for tail, head in self.edges_with_dummy:
            self._add_neighbour(tail, head)
            if symmetric:
                self._add_neighbour(head, tail)
            elif head in heads:
                raise ValueError(f"no tour has all the fixed edges: two lead into the same city, {names[head]}")
            heads.add(head)

        # For each city: its chain's first and last city, its offset from the first, and the chain's placement.
        self._chain_ends = np.repeat(np.arange(n)[:, None], 2, axis=1)
        self._offsets = np.zeros(n, dtype=np.int64)
        self._placements = np.full(n, FREE_CHAIN, dtype=np.int64)
        if self.count:
            for chain in self._find_chains(n if closed else n + 1, heads):
                self._register_chain(chain)

    def repair_orders(self, orders: Ints) -> Ints:
        """Move each chain to the position of its earlier endpoint. Orders with all the fixed edges are unchanged."""
        if not self.count:
            return orders
        positions = orders.argsort(axis=1)
        first_positions = positions[:, self._chain_ends[:, 0]]
        last_positions = positions[:, self._chain_ends[:, 1]]
        is_reversed = (last_positions < first_positions) & self._symmetric & (self._placements == FREE_CHAIN)
        chain_positions = np.minimum(first_positions, last_positions) + self._placements * self._n
        sort_keys = 2 * self._n * chain_positions + np.where(is_reversed, -self._offsets, self._offsets)
        return np.ascontiguousarray(sort_keys.argsort(axis=1))

    def _add_neighbour(self, city: int, neighbour: int) -> None:
        degree = np.count_nonzero(self.neighbours[city] >= 0)
        max_degree = 2 if self._symmetric else 1
        if degree == max_degree:
            raise ValueError(f"no tour has all the fixed edges: city {self._names[city]} has too many")
        self.neighbours[city, degree] = neighbour

    def _find_chains(self, city_count: int, heads: set[int]) -> list[list[int]]:
        """Return the maximal chains. `city_count` includes any dummy, and `heads` has the edges' second cities."""
        neighbours = self.neighbours.tolist()
        linked_cities = [city for city in range(city_count) if neighbours[city][0] >= 0]
        if self._symmetric:
            first_cities = [city for city in linked_cities if neighbours[city][1] < 0]
        else:
            first_cities = [city for city in linked_cities if city not in heads]
        min_cycle_size = 3 if self._symmetric else 2
        visited: set[int] = set()
        chains = []
        for first_city in first_cities + linked_cities:  # a city that no first city leads to is on a cycle
            if first_city in visited:
                continue
            chain = [first_city]
            visited.add(first_city)
            while unvisited := [city for city in neighbours[chain[-1]] if city >= 0 and city not in visited]:
                chain.append(unvisited[0])
                visited.add(unvisited[0])
            if min_cycle_size <= len(chain) < city_count and first_city in neighbours[chain[-1]]:
                name = self._names[min(chain)]
                raise ValueError(f"no tour has all the fixed edges: they close a loop through city {name}")
            chains.append(chain)
        return chains

    def _register_chain(self, chain: list[int]) -> None:
        """Record the chain for `repair_orders`. One through the dummy city is split into a path's first and last."""
        parts = [(chain, FREE_CHAIN)]
        if self._n in chain:
            dummy_index = chain.index(self._n)
            suffix = chain[:dummy_index]
            prefix = chain[dummy_index + 1 :]
            if self._symmetric and (self.start in suffix[-1:] or self.end in prefix[:1]):
                suffix, prefix = prefix[::-1], suffix[::-1]
            parts = [(prefix, FIRST_CHAIN), (suffix, LAST_CHAIN)]
        for cities, placement in parts:
            if cities:
                self._chain_ends[cities] = (cities[0], cities[-1])
                self._offsets[cities] = range(len(cities))
                self._placements[cities] = placement
