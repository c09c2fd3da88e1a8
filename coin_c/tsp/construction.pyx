"""Initial tours: the greedy edge heuristic (Bentley's multiple fragments, 1992), and cycles in sparse graphs.

The search for a Hamiltonian cycle is backtracking with constraint propagation and restarts, after Vandegriend and
Culberson (1998).
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t, uint64_t

import numpy as np

from .cancellation cimport CancellationFlag
from .fragments cimport has_two_links, try_add_edge, write_path
from .random_streams cimport draw_integer, draw_uniform, seed_stream


@cython.final
cdef class Fragments:
    """Disjoint paths that cover all cities. Initially each city is a path."""

    cdef readonly int32_t count
    cdef bint symmetric
    cdef int32_t[::1] links, other_end  # see fragments.pxd
    cdef uint8_t[::1] can_leave, can_enter  # whether a new edge may leave or enter each city

    def __init__(self, int32_t n, bint symmetric):
        self.count = n
        self.symmetric = symmetric
        self.links = np.full(2 * n, -1, dtype=np.int32)
        self.other_end = np.arange(n, dtype=np.int32)
        self.can_leave = np.ones(n, dtype=np.uint8)
        self.can_enter = self.can_leave.base if symmetric else np.ones(n, dtype=np.uint8)

    def get_endpoints(self):
        """Return the cities that a new edge may leave, and those that it may enter.

        If edges are directed, entry i of both arrays belongs to the same path.
        """
        tails = np.flatnonzero(self.can_leave.base)
        heads = tails if self.symmetric else self.other_end.base[tails].astype(np.int64)
        return tails, heads

    def add_edges(self, const int64_t[::1] tails, const int64_t[::1] heads):
        """Add the edges in order, skipping those that do not join the endpoints of two paths."""
        cdef int32_t* links = &self.links[0]
        cdef int64_t i, tail, head
        with nogil:
            for i in range(tails.shape[0]):
                tail = tails[i]
                head = heads[i]
                if not (self.can_leave[tail] and self.can_enter[head]):
                    continue
                if try_add_edge(links, &self.other_end[0], tail, head):
                    self.count -= 1
                    self.can_leave[tail] = self.symmetric and not has_two_links(links, tail)
                    self.can_enter[head] = self.symmetric and not has_two_links(links, head)

    def get_path(self):
        """Return the cities in path order. Requires `count == 1`."""
        cdef int64_t[::1] order = np.empty(self.other_end.shape[0], dtype=np.int64)
        _, heads = self.get_endpoints()
        write_path(&self.links[0], heads[0], order.shape[0], &order[0])
        return order.base


cdef enum:  # the state of an edge
    UNDECIDED, INCLUDED, EXCLUDED

cdef enum:
    INITIAL_FAILURE_LIMIT = 16  # failures before the first restart
    FAILURE_GROWTH_DIVISOR = 16  # each restart raises the limit by the limit divided by this
    MIN_SLACK = 5  # of a vertex with three available edges, one of them included


@cython.final
cdef class CycleSearch:
    """Searches an undirected graph for a Hamiltonian cycle that contains the first `required_count` edges.

    Edges with lower `costs` tend to be tried first.
    """

    cdef int32_t n, required_count
    cdef const int32_t[:, ::1] edges
    cdef const double[::1] costs
    cdef const int64_t[::1] starts, incident_edges  # vertex v has incident_edges[starts[v]:starts[v + 1]]
    cdef int32_t[::1] edge_states
    cdef int32_t[::1] included_degrees
    cdef int32_t[::1] available_degrees  # each vertex's number of edges that are not excluded
    cdef int32_t[::1] other_end  # for an endpoint of a path of included edges, the opposite endpoint
    cdef int32_t included_count
    cdef int32_t[::1] trail  # the decided edges in order, for backtracking
    cdef int32_t trail_size
    cdef int32_t propagated_count  # the length of the trail's prefix that has been propagated
    cdef int32_t[:, ::1] joined_ends  # for each included edge, the far endpoints of the two paths that it joined
    cdef int32_t[::1] branch_points  # the trail index of the branching decision at each depth
    cdef int64_t branch_count  # over all restarts
    cdef uint64_t random_state
    cdef readonly bint is_infeasible  # whether an exhaustive search has proved that there is no cycle

    def __init__(self, int32_t n, edges, costs, int32_t required_count):
        degrees = np.bincount(edges.ravel(), minlength=n)
        self.n = n
        self.required_count = required_count
        self.edges = edges
        self.costs = costs
        self.starts = np.append(0, degrees.cumsum())
        self.incident_edges = edges.ravel().argsort(kind="stable") // 2
        self.edge_states = np.full(len(edges), UNDECIDED, dtype=np.int32)
        self.included_degrees = np.zeros(n, dtype=np.int32)
        self.available_degrees = degrees.astype(np.int32)
        self.other_end = np.arange(n, dtype=np.int32)
        self.trail = np.empty(len(edges), dtype=np.int32)
        self.joined_ends = np.empty((len(edges), 2), dtype=np.int32)
        self.branch_points = np.empty(n + 1, dtype=np.int32)

    def find_cycle(self, uint64_t seed, int64_t max_branches, const uint8_t[::1] cancellation_flag):
        """Return the edges of a Hamiltonian cycle, or None. The search does not restart after `max_branches`."""
        cdef int64_t failure_limit = INITIAL_FAILURE_LIMIT
        cdef bint is_found = False
        cdef int32_t root_trail_size
        self.random_state = seed_stream(seed, 0)
        with nogil:
            self.is_infeasible = not propagate_root(self)
            root_trail_size = self.trail_size
            while not (is_found or self.is_infeasible):
                if self.branch_count > max_branches or (<CancellationFlag*>&cancellation_flag[0])[0]:
                    break
                undo_decisions(self, root_trail_size)
                is_found = search_depth_first(self, failure_limit)
                failure_limit += failure_limit // FAILURE_GROWTH_DIVISOR
        return self.edges.base[self.edge_states.base == <int>INCLUDED] if is_found else None


cdef inline void record_decision(CycleSearch search, int32_t edge, int32_t state) noexcept nogil:
    search.edge_states[edge] = state
    search.trail[search.trail_size] = edge
    search.trail_size += 1


cdef inline void exclude_edge(CycleSearch search, int32_t edge) noexcept nogil:
    record_decision(search, edge, EXCLUDED)
    search.available_degrees[search.edges[edge, 0]] -= 1
    search.available_degrees[search.edges[edge, 1]] -= 1


cdef inline void exclude_edges_between(CycleSearch search, int32_t a, int32_t b) noexcept nogil:
    cdef int32_t edge
    cdef int64_t i
    for i in range(search.starts[a], search.starts[a + 1]):
        edge = search.incident_edges[i]
        if search.edge_states[edge] == UNDECIDED and search.edges[edge, 0] + search.edges[edge, 1] == a + b:
            exclude_edge(search, edge)


cdef bint include_edge(CycleSearch search, int32_t edge) noexcept nogil:
    """Include `edge`. Return False if it is decided, would raise a degree above 2, or would close a subtour."""
    cdef int32_t a = search.edges[edge, 0]
    cdef int32_t b = search.edges[edge, 1]
    cdef int32_t end_a = search.other_end[a]
    cdef int32_t end_b = search.other_end[b]
    if search.edge_states[edge] != UNDECIDED or search.included_degrees[a] == 2 or search.included_degrees[b] == 2:
        return False
    if end_a == b and search.included_count < search.n - 1:
        return False
    record_decision(search, edge, INCLUDED)
    search.included_degrees[a] += 1
    search.included_degrees[b] += 1
    search.included_count += 1
    search.joined_ends[edge, 0] = end_a
    search.joined_ends[edge, 1] = end_b
    search.other_end[end_a] = end_b
    search.other_end[end_b] = end_a
    if search.included_count < search.n - 1:  # an edge between the new path's endpoints would close a subtour
        exclude_edges_between(search, end_a, end_b)
    return True


cdef void undo_decisions(CycleSearch search, int32_t trail_size) noexcept nogil:
    """Undo the latest decisions until `trail_size` remain."""
    cdef int32_t edge, side, vertex
    while search.trail_size > trail_size:
        search.trail_size -= 1
        edge = search.trail[search.trail_size]
        for side in range(2):
            vertex = search.edges[edge, side]
            if search.edge_states[edge] == INCLUDED:
                search.included_degrees[vertex] -= 1
                search.other_end[search.joined_ends[edge, side]] = vertex
            else:
                search.available_degrees[vertex] += 1
        if search.edge_states[edge] == INCLUDED:
            search.included_count -= 1
        search.edge_states[edge] = UNDECIDED
    search.propagated_count = trail_size


cdef bint enforce_degree(CycleSearch search, int32_t vertex) noexcept nogil:
    """Exclude the other edges of a vertex with two included, and include both edges of one with two available.

    Returns False on a contradiction.
    """
    cdef int32_t edge
    cdef int64_t i
    if search.included_degrees[vertex] == 2 or search.available_degrees[vertex] == 2:
        for i in range(search.starts[vertex], search.starts[vertex + 1]):
            edge = search.incident_edges[i]
            if search.edge_states[edge] != UNDECIDED:
                continue
            if search.included_degrees[vertex] == 2:
                exclude_edge(search, edge)
            elif not include_edge(search, edge):
                return False
    return search.available_degrees[vertex] >= 2


cdef bint propagate_decisions(CycleSearch search) noexcept nogil:
    """Enforce the degrees at every newly decided edge. Return False on a contradiction."""
    cdef int32_t edge
    while search.propagated_count < search.trail_size:
        edge = search.trail[search.propagated_count]
        search.propagated_count += 1
        if not (enforce_degree(search, search.edges[edge, 0]) and enforce_degree(search, search.edges[edge, 1])):
            return False
    return True


cdef bint propagate_root(CycleSearch search) noexcept nogil:
    """Include the required edges and decide all edges that this forces. Return False on a contradiction."""
    cdef int32_t edge, vertex
    for edge in range(search.required_count):
        if not include_edge(search, edge):
            return False
    for vertex in range(search.n):
        if not enforce_degree(search, vertex):
            return False
    return propagate_decisions(search)


cdef inline int32_t select_branching_vertex(CycleSearch search) noexcept nogil:
    """Return the most constrained vertex that still needs an edge. The scan starts at a random vertex."""
    cdef int32_t vertex = draw_integer(&search.random_state, search.n)
    cdef int32_t best_vertex = -1
    cdef int32_t min_slack = INT32_MAX
    cdef int32_t slack
    for _ in range(search.n):
        vertex = vertex + 1 if vertex + 1 < search.n else 0
        slack = 2 * search.available_degrees[vertex] - search.included_degrees[vertex]
        if search.included_degrees[vertex] < 2 and slack < min_slack:
            best_vertex = vertex
            min_slack = slack
            if slack == MIN_SLACK:
                break
    return best_vertex


cdef int32_t select_branching_edge(CycleSearch search) noexcept nogil:
    """Return the undecided edge with the lowest randomised cost at the most constrained vertex."""
    cdef int32_t vertex = select_branching_vertex(search)
    cdef int32_t best_edge = -1
    cdef double min_score = INFINITY
    cdef double score
    cdef int32_t edge
    cdef int64_t i
    for i in range(search.starts[vertex], search.starts[vertex + 1]):
        edge = search.incident_edges[i]
        score = search.costs[edge] + draw_uniform(&search.random_state)
        if search.edge_states[edge] == UNDECIDED and score < min_score:
            best_edge = edge
            min_score = score
    return best_edge


cdef bint search_depth_first(CycleSearch search, int64_t failure_limit) noexcept nogil:
    """Return True if a cycle is found within `failure_limit` failures. Set `is_infeasible` if the tree is exhausted."""
    cdef int32_t depth = 0
    cdef int64_t failure_count = 0
    cdef int32_t edge
    cdef bint is_consistent
    while search.included_count < search.n:
        edge = select_branching_edge(search)
        search.branch_points[depth] = search.trail_size
        search.branch_count += 1
        depth += 1
        is_consistent = include_edge(search, edge) and propagate_decisions(search)
        while not is_consistent:
            failure_count += 1
            if depth == 0 or failure_count > failure_limit:
                search.is_infeasible = depth == 0
                return False
            depth -= 1
            edge = search.trail[search.branch_points[depth]]
            undo_decisions(search, search.branch_points[depth])
            exclude_edge(search, edge)
            is_consistent = propagate_decisions(search)
    return True
