"""Any `TSP` as an undirected graph, whose Hamiltonian cycles through all required edges are its distinct tours."""

from collections.abc import Iterator

import numpy as np

from coinac._kernels.distances import Distances
from coinac._kernels.tour_diagram import trace_cycles
from coinac.runtime.types import Array, Floats, Ints

BLOCK_ENTRIES = 500_000


class TourGraph:
    """An edge between vertices u < v is encoded as the integer u × `vertex_count` + v.

    A path is closed through a dummy city. If distances are directed, city c is entered at vertex c and left at vertex
    `exit_offset` + c, and the edge between these two is required.

    Attributes:
        city_count: Includes a path's dummy city.
        exit_offset: `city_count` if distances are directed, and otherwise 0.
    """

    def __init__(self, distances: Distances) -> None:
        self.distances = distances
        self.is_directed = not distances.symmetric
        self.city_count = distances.n if distances.closed else distances.n + 1
        self.exit_offset = self.city_count if self.is_directed else 0
        self.vertex_count = self.city_count + self.exit_offset
        tails, heads = np.array(distances.fixed_edges.edges_with_dummy, dtype=np.int64).reshape(-1, 2).T
        split_cities = np.arange(self.exit_offset)
        self.required_edges: Ints = np.union1d(
            self.encode_edges(tails + self.exit_offset, heads),
            self.encode_edges(split_cities, split_cities + self.exit_offset),
        )

    def encode_edges(self, tails: Ints, heads: Ints) -> Ints:
        edges: Ints = np.minimum(tails, heads) * self.vertex_count + np.maximum(tails, heads)
        return edges

    def decode_edges(self, edges: Ints) -> tuple[Ints, Ints]:
        """Return the lower and the higher vertex of each edge."""
        return np.divmod(edges, self.vertex_count)

    def is_required(self, edges: Ints) -> Array:
        return np.isin(edges, self.required_edges)

    def list_tour_edges(self, orders: Ints) -> Ints:
        """Return a row with the edges of each tour, in tour order."""
        cycles = self.convert_to_cycles(orders)
        return self.encode_edges(cycles, np.roll(cycles, -1, axis=1))

    def get_lengths(self, edges: Ints) -> Floats:
        """Return the edges' lengths, with 0 for an edge at the dummy city or within a city."""
        heads, exits = self.decode_edges(edges)
        tails = exits - self.exit_offset
        joins_cities = (np.maximum(heads, tails) < self.distances.n) & (heads != tails)
        lengths = np.zeros(len(edges))
        lengths[joins_cities] = self.distances.get_edge_lengths(tails[joins_cities], heads[joins_cities])
        return lengths

    def get_variable_lengths(self, edges: Ints) -> Floats:
        """Return the lengths, with 0 for the required edges, which add the same to every tour."""
        return np.where(self.is_required(edges), 0.0, self.get_lengths(edges))

    def iterate_length_blocks(self) -> Iterator[tuple[Ints, Floats]]:
        """Yield blocks of exit vertices, and the lengths from them to every entry vertex; `inf` if there is no edge.

        If distances are symmetric, each edge occurs twice.
        """
        n = self.distances.n
        block_size = 1 + BLOCK_ENTRIES // self.city_count
        for start in range(0, self.city_count, block_size):
            cities = np.arange(start, min(start + block_size, self.city_count))
            city_lengths = np.empty((np.count_nonzero(cities < n), n))
            self.distances.fill_rows(start, city_lengths)
            lengths = np.zeros((len(cities), self.city_count))
            lengths[: len(city_lengths), :n] = city_lengths
            if not self.is_directed:
                lengths[cities - start, cities] = np.inf
            yield cities + self.exit_offset, lengths

    def convert_to_cycles(self, orders: Ints) -> Ints:
        """Return a row with the vertices of each tour, in tour order."""
        if not self.distances.closed:
            orders = np.column_stack([orders, np.full(len(orders), self.distances.n)])
        if not self.is_directed:
            return orders
        return np.stack([orders, orders + self.exit_offset], axis=2).reshape(len(orders), -1)

    def convert_to_orders(self, edges: Ints, columns: Ints, edge_masks: Array) -> Ints:
        """Return the tour of each row of `edge_masks`, which contains `edges[i]` if it is set at `columns[i]`."""
        cycles = np.empty((len(edge_masks), self.vertex_count), dtype=np.int64)
        trace_cycles(np.column_stack(self.decode_edges(edges)), columns, edge_masks, cycles)
        if self.is_directed:
            is_forward = cycles[:, 1:2] == self.exit_offset  # the exit of city 0 follows its entry
            cycles = np.where(is_forward, cycles, cycles[:, ::-1])
            cycles = cycles[cycles < self.city_count].reshape(len(cycles), self.city_count)
        if self.distances.closed:
            return np.ascontiguousarray(cycles)
        dummy_positions = cycles.argmax(axis=1)[:, None]
        paths = np.take_along_axis(cycles, (dummy_positions + np.arange(1, self.city_count)) % self.city_count, axis=1)
        fixed_edges = self.distances.fixed_edges
        is_reversed = (paths[:, -1:] == fixed_edges.start) | (paths[:, :1] == fixed_edges.end)
        directed_paths: Ints = np.where(is_reversed, paths[:, ::-1], paths)
        return np.ascontiguousarray(directed_paths)
