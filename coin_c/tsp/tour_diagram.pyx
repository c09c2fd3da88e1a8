"""All tours of a sparse graph, as a decision diagram built by frontier-based dynamic programming (Knuth's Simpath).

The edges are decided in order, one per layer. A state records, for each vertex on the frontier, whether it has no edge,
has two edges, or is an endpoint of a path, and then which vertex is the other endpoint. Partial tours with equal states
have the same completions, so they share a node.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcmp, memset

import numpy as np

from .cancellation cimport CancellationFlag
from .random_streams cimport draw_uniform, mix_bits, seed_stream

cpdef enum:
    MAX_WIDTH = 24  # vertices on the frontier, each of which occupies a slot of the state

cdef enum:
    STATE_WORDS = 3  # 64-bit words that hold MAX_WIDTH bytes
    SATURATED = 255  # the mate of a vertex with two edges, and of a free slot
    NO_NODE = -1
    LAYER_SIZE_DIVISOR = 8  # one layer may have at most `max_nodes` divided by this

cdef double MAX_EXACT_COUNT = 2.0 ** 52
cdef double MAX_COUNT = 1e300  # counts saturate here, so that they stay finite

cdef union State:
    uint8_t[MAX_WIDTH] mates  # by slot: the slot itself at degree 0, and the path's other endpoint at degree 1
    uint64_t[STATE_WORDS] words

cdef struct Decision:  # one edge, as seen from the frontier. The arrays have an entry for each of its vertices
    uint8_t[2] slots
    bint[2] enters_frontier
    int32_t[2] undecided_degrees  # after this decision
    bint is_required
    bint may_close_cycle  # whether every vertex has entered the frontier

cdef struct Layer:  # a hash set of states, with linear probing
    State* states
    int64_t size
    int32_t* table  # indices into `states`, or -1
    int64_t mask


@cython.final
cdef class Frontier:
    """Assigns a slot to each vertex from its first decided edge to its last."""

    cdef const int64_t[:, ::1] edges
    cdef int32_t[::1] undecided_degrees
    cdef int32_t[::1] slot_by_vertex  # -1 until the vertex enters
    cdef uint8_t[::1] free_slots
    cdef int32_t free_count
    cdef int32_t entered_count

    def __init__(self, edges):
        self.edges = edges
        self.undecided_degrees = np.bincount(edges.ravel()).astype(np.int32)
        self.slot_by_vertex = np.full(self.undecided_degrees.shape[0], -1, dtype=np.int32)
        self.free_slots = np.arange(MAX_WIDTH, dtype=np.uint8)
        self.free_count = MAX_WIDTH

    cdef bint advance(self, int64_t edge, Decision* decision) noexcept nogil:
        """Describe the next `edge` in `decision`. Return False if the frontier would exceed MAX_WIDTH."""
        cdef int32_t side, vertex
        for side in range(2):
            vertex = self.edges[edge, side]
            self.undecided_degrees[vertex] -= 1
            decision.undecided_degrees[side] = self.undecided_degrees[vertex]
            decision.enters_frontier[side] = self.slot_by_vertex[vertex] < 0
            if decision.enters_frontier[side]:
                if not self.free_count:
                    return False
                self.free_count -= 1
                self.slot_by_vertex[vertex] = self.free_slots[self.free_count]
                self.entered_count += 1
            decision.slots[side] = self.slot_by_vertex[vertex]
        decision.may_close_cycle = self.entered_count == self.slot_by_vertex.shape[0]
        for side in range(2):
            if not decision.undecided_degrees[side]:
                self.free_slots[self.free_count] = decision.slots[side]
                self.free_count += 1
        return True


@cython.final
cdef class TourDiagram:
    cdef int32_t[:, ::1] children  # for each node: the child without the layer's edge, and the child with it
    cdef int64_t[::1] layer_starts  # the first node of each edge's layer, and of the terminal layer
    cdef double[::1] tour_counts  # the number of retained completions of each node
    cdef readonly double spread  # the longest retained tour's length minus the shortest's

    def build(
        self,
        const int64_t[:, ::1] edges,
        const uint8_t[::1] is_required,
        int64_t max_nodes,
        const uint8_t[::1] cancellation_flag,
    ):
        """Build the diagram. Return False if it would exceed `max_nodes` or MAX_WIDTH, or if it is cancelled."""
        cdef int64_t max_layer_size = 1 + max_nodes // LAYER_SIZE_DIVISOR
        cdef Frontier frontier = Frontier(edges.base)
        cdef uint64_t[:, :, ::1] state_buffers = np.empty((2, max_layer_size, STATE_WORDS), dtype=np.uint64)
        cdef int32_t[::1] table = np.empty(8 * max_layer_size, dtype=np.int32)
        cdef State* states = <State*>&state_buffers[0, 0, 0]
        cdef Layer next_layer = Layer(<State*>&state_buffers[1, 0, 0], 0, &table[0], 0)
        cdef CancellationFlag* is_cancelled = <CancellationFlag*>&cancellation_flag[0]
        cdef Decision decision
        cdef int64_t edge, node, start, stop
        self.children = np.empty((max_nodes + max_layer_size, 2), dtype=np.int32)
        self.layer_starts = np.zeros(edges.shape[0] + 2, dtype=np.int64)
        self.layer_starts[1] = 1
        memset(states, SATURATED, sizeof(State))
        with nogil:
            for edge in range(edges.shape[0]):
                if not frontier.advance(edge, &decision):
                    with gil:
                        return False
                decision.is_required = is_required[edge]
                start = self.layer_starts[edge]
                stop = self.layer_starts[edge + 1]
                clear_layer(&next_layer, min(2 * (stop - start), max_layer_size))
                for node in range(start, stop):
                    if next_layer.size + 2 > max_layer_size or stop + next_layer.size > max_nodes or is_cancelled[0]:
                        with gil:
                            return False
                    expand_node(&states[node - start], &decision, &next_layer, stop, &self.children[node, 0])
                self.layer_starts[edge + 2] = stop + next_layer.size
                states, next_layer.states = next_layer.states, states
        return True

    @property
    def node_count(self):
        return self.layer_starts[self.layer_starts.shape[0] - 1]

    def keep_shortest(self, const double[::1] lengths, double tolerance):
        """Remove each branch whose shortest completion exceeds that of its node by more than `tolerance`.

        Every tour within `tolerance` of the shortest is retained. Longer ones may be too: see `spread`.
        """
        cdef double[::1] min_lengths = np.zeros(self.node_count)
        cdef double[::1] max_lengths = np.zeros(self.node_count)
        cdef int64_t edge, node
        self.tour_counts = np.ones(self.node_count)
        with nogil:
            for edge in range(lengths.shape[0] - 1, -1, -1):
                for node in range(self.layer_starts[edge], self.layer_starts[edge + 1]):
                    prune_node(self, node, lengths[edge], tolerance, &min_lengths[0], &max_lengths[0])
        self.spread = max_lengths[0] - min_lengths[0]

    def count_tours(self):
        """Return the exact number of retained tours, and a mask of the edges that any of them uses."""
        cdef uint8_t[::1] is_used = np.zeros(self.layer_starts.shape[0] - 2, dtype=np.uint8)
        cdef dict path_counts = {0: 1}  # Python integers, since the counts can exceed 64 bits
        cdef dict next_path_counts
        cdef int64_t edge, node
        cdef int32_t branch, child
        for edge in range(is_used.shape[0]):
            next_path_counts = {}
            for node, path_count in path_counts.items():
                for branch in range(2):
                    child = self.children[node, branch]
                    if child != NO_NODE:
                        next_path_counts[child] = next_path_counts.get(child, 0) + path_count
                        is_used[edge] |= branch
            path_counts = next_path_counts
        return sum(path_counts.values()), is_used.base.view(bool)

    def sample_edge_masks(self, uint8_t[:, ::1] out):
        """Write the edge masks of a stratified sample of the retained tours to the rows of `out`.

        `out` must not have more rows than there are retained tours.
        """
        cdef double stratum_size = self.tour_counts[0] / out.shape[0]
        cdef uint64_t random_state = seed_stream(0, 0)
        cdef int64_t row, offset
        with nogil:
            for row in range(out.shape[0]):
                offset = <int64_t>(draw_uniform(&random_state) * <int64_t>min(stratum_size, MAX_EXACT_COUNT))
                unrank_tour(self, row * stratum_size + offset, &random_state, &out[row, 0], out.shape[1])


cdef inline void clear_layer(Layer* layer, int64_t max_size) noexcept nogil:
    """Empty `layer`, and size its table for a load factor of at most 1/2 with `max_size` states."""
    layer.size = 0
    layer.mask = 3
    while layer.mask < 2 * max_size:
        layer.mask = 2 * layer.mask + 1
    memset(layer.table, -1, (layer.mask + 1) * sizeof(int32_t))


cdef inline int32_t intern_state(Layer* layer, const State* state) noexcept nogil:
    """Return the index of `state` in `layer`, adding it if it is new."""
    cdef int64_t bucket = mix_bits(state.words[0] + mix_bits(state.words[1] + mix_bits(state.words[2]))) & layer.mask
    while layer.table[bucket] >= 0 and memcmp(&layer.states[layer.table[bucket]], state, sizeof(State)):
        bucket = (bucket + 1) & layer.mask
    if layer.table[bucket] < 0:
        layer.table[bucket] = layer.size
        layer.states[layer.size] = state[0]
        layer.size += 1
    return layer.table[bucket]


cdef inline void expand_node(
    const State* state, const Decision* decision, Layer* next_layer, int64_t next_layer_start, int32_t* children
) noexcept nogil:
    """Write a node's two children to `children`, and add their states to `next_layer`."""
    cdef State child_state
    cdef int32_t branch
    for branch in range(2):
        child_state = state[0]
        if apply_decision(&child_state, decision, branch):
            children[branch] = next_layer_start + intern_state(next_layer, &child_state)
        else:
            children[branch] = NO_NODE


cdef inline bint apply_decision(State* state, const Decision* decision, bint is_included) noexcept nogil:
    """Update `state` for the inclusion or exclusion of an edge. Return False if no tour can complete it."""
    cdef uint8_t* mates = state.mates
    cdef uint8_t u = decision.slots[0]
    cdef uint8_t v = decision.slots[1]
    cdef uint8_t mate_u, mate_v, slot
    cdef int32_t side, missing_degree
    for side in range(2):
        if decision.enters_frontier[side]:
            mates[decision.slots[side]] = decision.slots[side]
    if is_included:
        mate_u = mates[u]
        mate_v = mates[v]
        if mate_u == SATURATED or mate_v == SATURATED:
            return False
        mates[u] = SATURATED
        mates[v] = SATURATED
        if mate_u == v:  # the edge closes a cycle, which must contain every vertex
            return decision.may_close_cycle and is_saturated(state)
        mates[mate_u] = mate_v
        mates[mate_v] = mate_u
    elif decision.is_required:
        return False
    for side in range(2):
        slot = decision.slots[side]
        missing_degree = (mates[slot] != SATURATED) + (mates[slot] == slot)
        if decision.undecided_degrees[side] < missing_degree:
            return False
    return True


cdef inline bint is_saturated(const State* state) noexcept nogil:
    """Return whether every slot is SATURATED, which has all bits set."""
    return not ~(state.words[0] & state.words[1] & state.words[2])


cdef inline void prune_node(
    TourDiagram diagram, int64_t node, double edge_length, double tolerance, double* min_lengths, double* max_lengths
) noexcept nogil:
    """Prune the branches of `node`, and compute the number and the length range of its retained completions."""
    cdef double[2] branch_lengths = [0, edge_length]
    cdef double[2] completion_lengths
    cdef int32_t branch, child
    for branch in range(2):
        child = diagram.children[node, branch]
        completion_lengths[branch] = INFINITY if child == NO_NODE else min_lengths[child] + branch_lengths[branch]
    min_lengths[node] = min(completion_lengths[0], completion_lengths[1])
    max_lengths[node] = -INFINITY
    diagram.tour_counts[node] = 0
    for branch in range(2):
        child = diagram.children[node, branch]
        if completion_lengths[branch] == INFINITY or completion_lengths[branch] > min_lengths[node] + tolerance:
            diagram.children[node, branch] = NO_NODE
        else:
            max_lengths[node] = max(max_lengths[node], max_lengths[child] + branch_lengths[branch])
            diagram.tour_counts[node] = min(diagram.tour_counts[node] + diagram.tour_counts[child], MAX_COUNT)


cdef inline void unrank_tour(
    TourDiagram diagram, double rank, uint64_t* random_state, uint8_t* edge_mask, int64_t edge_count
) noexcept nogil:
    """Write the retained tour of `rank` to `edge_mask`. At nodes with inexact counts, the rank is drawn at random."""
    cdef int32_t node = 0
    cdef int32_t excluding_child
    cdef double excluding_count
    cdef int64_t edge
    for edge in range(edge_count):
        if diagram.tour_counts[node] > MAX_EXACT_COUNT:
            rank = draw_uniform(random_state) * diagram.tour_counts[node]
        excluding_child = diagram.children[node, 0]
        excluding_count = 0 if excluding_child == NO_NODE else diagram.tour_counts[excluding_child]
        edge_mask[edge] = rank >= excluding_count and diagram.children[node, 1] != NO_NODE
        if edge_mask[edge]:
            rank -= excluding_count
        node = diagram.children[node, edge_mask[edge]]


def trace_cycles(
    const int64_t[:, ::1] edges, const int64_t[::1] columns, const uint8_t[:, ::1] edge_masks, int64_t[:, ::1] out
):
    """Convert each row of `edge_masks` to a cycle of vertices from vertex 0, in the same row of `out`.

    A cycle contains `edges[i]` if its mask is set at `columns[i]`. Each row of `edges` has its lower vertex first.
    """
    cdef int64_t[::1] neighbour_xors = np.empty(out.shape[1], dtype=np.int64)  # of each vertex's two neighbours
    cdef int64_t last_vertex = 0
    cdef int64_t row, edge, i
    with nogil:
        for row in range(out.shape[0]):
            neighbour_xors[:] = 0
            for edge in range(edges.shape[0]):
                if edge_masks[row, columns[edge]]:
                    neighbour_xors[edges[edge, 0]] ^= edges[edge, 1]
                    neighbour_xors[edges[edge, 1]] ^= edges[edge, 0]
                    if edges[edge, 0] == 0:
                        last_vertex = edges[edge, 1]
            out[row, 0] = 0
            out[row, 1] = neighbour_xors[0] ^ last_vertex
            for i in range(2, out.shape[1]):
                out[row, i] = neighbour_xors[out[row, i - 1]] ^ out[row, i - 2]
