"""Exact counts of the shortest tours in a sparse subgraph, such as the union of the best tours' edges."""

from typing import NamedTuple

import numpy as np

from coinac._kernels.tour_diagram import MAX_WIDTH, TourDiagram
from coinac._kernels.vertex_order import find_narrow_order
from coinac.problems.tsp.graph import TourGraph
from coinac.runtime.thread_pool import ThreadPool
from coinac.runtime.types import Array, Floats, Ints

SWEEP_COUNT = 12  # attempts to find a narrow vertex order
MAX_BLOCKING_NODES = 20_000  # a diagram of up to this size is built on the calling thread
SECONDS_PER_NODE = 5e-8


class ShortestTours(NamedTuple):
    """The shortest tours of a subgraph.

    Attributes:
        tour_count: Their number.
        are_all_tied: Whether all are within the tolerance of the shortest. If not, they are a superset of the ties.
        edges: The edges that any of them uses.
        diagram: None if the subgraph is a single tour.
        layers: The diagram's layer that decides each of `edges`.
    """

    tour_count: int
    are_all_tied: bool
    edges: Ints
    graph: TourGraph
    diagram: TourDiagram | None
    layers: Ints
    layer_count: int

    @property
    def tie_count(self) -> int:
        """The number of tours that tie with the shortest, or 0 if it is unknown."""
        return self.tour_count if self.are_all_tied else 0

    def sample_tours(self, max_count: int) -> Ints:
        """Return all the tours, or a stratified sample if there are more than `max_count`."""
        edge_masks = np.ones((min(max_count, self.tour_count), self.layer_count), dtype=np.uint8)
        if self.diagram is not None:
            self.diagram.sample_edge_masks(edge_masks)
        return self.graph.convert_to_orders(self.edges, self.layers, edge_masks)


class ContractedGraph(NamedTuple):
    """A subgraph in which each chain of degree-2 vertices is one required edge, since every tour traverses it."""

    vertex_count: int
    edges: Ints  # pairs of vertices
    is_required: Array
    lengths: Floats  # 0 for required edges, so that their common length cannot round away a difference
    edge_indices: Ints  # the row of `edges` for each edge of the original subgraph


def find_shortest_tours(
    graph: TourGraph, tour: Ints, edges: Ints, tolerance: float, max_nodes: int, thread_pool: ThreadPool
) -> ShortestTours | None:
    """Return the shortest tours that use only `edges` and the edges of the feasible `tour`.

    Returns None if their diagram is too wide, or needs more than `max_nodes`.
    """
    [tour_edges] = graph.list_tour_edges(tour[None])
    chords = np.setdiff1d(edges, tour_edges)
    if not len(chords):
        layers = np.zeros(len(tour_edges), dtype=np.int64)
        return ShortestTours(1, True, tour_edges, graph, None, layers, layer_count=1)
    contracted = _contract_chains(graph, tour, tour_edges, chords)
    edge_order = _find_edge_order(contracted)
    if edge_order is None:
        return None
    diagram = _build_diagram(contracted.edges[edge_order], contracted.is_required[edge_order], max_nodes, thread_pool)
    if diagram is None:
        return None
    diagram.keep_shortest(contracted.lengths[edge_order], tolerance)
    tour_count, is_layer_used = diagram.count_tours()
    layers = edge_order.argsort()[contracted.edge_indices]
    is_used = is_layer_used[layers]
    used_edges = np.append(tour_edges, chords)[is_used]
    are_all_tied = diagram.spread <= tolerance
    return ShortestTours(tour_count, are_all_tied, used_edges, graph, diagram, layers[is_used], len(edge_order))


def _contract_chains(graph: TourGraph, tour: Ints, tour_edges: Ints, chords: Ints) -> ContractedGraph:
    """Contract the subgraph of `tour_edges` followed by `chords`. Only the vertices with a chord remain."""
    [cycle] = graph.convert_to_cycles(tour[None])
    chord_vertices = np.column_stack(graph.decode_edges(chords))
    has_chord = np.zeros(graph.vertex_count, dtype=bool)
    has_chord[chord_vertices] = True
    starts_chain = has_chord[cycle]
    vertices = cycle[starts_chain]
    new_indices = np.empty(graph.vertex_count, dtype=np.int64)
    new_indices[vertices] = np.arange(len(vertices))
    chain_vertices = np.column_stack([vertices, np.roll(vertices, -1)])
    chain_by_tour_edge = (starts_chain.cumsum() - 1) % len(vertices)
    has_inner_vertex = np.bincount(chain_by_tour_edge) > 1
    first_edges = np.append(tour_edges[starts_chain], chords)
    is_required = np.append(has_inner_vertex, np.zeros(len(chords), dtype=bool)) | graph.is_required(first_edges)
    return ContractedGraph(
        vertex_count=len(vertices),
        edges=new_indices[np.vstack([chain_vertices, chord_vertices])],
        is_required=is_required,
        lengths=np.where(is_required, 0, graph.get_lengths(first_edges)),
        edge_indices=np.append(chain_by_tour_edge, len(vertices) + np.arange(len(chords))),
    )


def _find_edge_order(graph: ContractedGraph) -> Ints | None:
    """Return an order of the edges whose frontier fits the diagram, or None if none is found."""
    arcs = np.vstack([graph.edges, graph.edges[:, ::-1]])
    arcs = arcs[arcs[:, 0].argsort(kind="stable")]
    starts = arcs[:, 0].searchsorted(np.arange(graph.vertex_count + 1))
    vertex_ranks = find_narrow_order(starts, arcs[:, 1].copy(), SWEEP_COUNT, MAX_WIDTH)
    if vertex_ranks is None:
        return None
    edge_order: Ints = np.lexsort(np.sort(vertex_ranks[graph.edges], axis=1).T)
    return edge_order


def _build_diagram(edges: Ints, is_required: Array, max_nodes: int, thread_pool: ThreadPool) -> TourDiagram | None:
    """Try a small node limit on the calling thread, and then `max_nodes` on a worker thread."""
    diagram = TourDiagram()
    is_built = False

    def build_diagram(node_limit: int) -> None:
        nonlocal is_built
        is_built = diagram.build(edges, is_required.view(np.uint8), node_limit, thread_pool.cancellation.flag)

    build_diagram(min(MAX_BLOCKING_NODES, max_nodes))
    if not is_built and max_nodes > MAX_BLOCKING_NODES:
        thread_pool.run_chunks(lambda *_: build_diagram(max_nodes), 1, max_nodes * SECONDS_PER_NODE)
    return diagram if is_built else None
