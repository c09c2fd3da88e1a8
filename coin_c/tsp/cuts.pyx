"""Subtour elimination constraints: separating those that a fractional tour violates, and pricing edges."""

from libc.stdint cimport int32_t, int64_t, uint8_t

import numpy as np

from .cancellation cimport CancellationFlag


cdef inline int64_t find_root(int64_t* parents, int64_t vertex) noexcept nogil:
    while parents[vertex] != vertex:
        parents[vertex] = parents[parents[vertex]]
        vertex = parents[vertex]
    return vertex


def label_components(int64_t vertex_count, const int64_t[::1] tails, const int64_t[::1] heads):
    """Return the index of each vertex's connected component. The indices are consecutive from 0."""
    cdef int64_t[::1] parents = np.arange(vertex_count)
    cdef int64_t edge, vertex, root
    for edge in range(tails.shape[0]):
        root = find_root(&parents[0], tails[edge])
        parents[root] = find_root(&parents[0], heads[edge])
    for vertex in range(vertex_count):
        parents[vertex] = find_root(&parents[0], vertex)
    return np.unique(parents.base, return_inverse=True)[1]


cdef inline double sort_by_maximum_adjacency(
    const double* weights, int64_t n, int32_t* vertices, int32_t count, double* connectivity
) noexcept nogil:
    """Run one Stoer-Wagner phase on the first `count` of `vertices`. Return the weight of the last one's cut.

    `weights` is n × n. `connectivity[i]` accumulates the weight between `vertices[i]` and the sorted prefix.
    """
    cdef const double* row
    cdef int32_t i, rank, best
    for i in range(count):
        connectivity[i] = 0
    for rank in range(1, count):
        row = weights + vertices[rank - 1] * n
        best = rank
        for i in range(rank, count):
            connectivity[i] += row[vertices[i]]
            if connectivity[i] > connectivity[best]:
                best = i
        vertices[rank], vertices[best] = vertices[best], vertices[rank]
        connectivity[rank], connectivity[best] = connectivity[best], connectivity[rank]
    return connectivity[count - 1]


def find_light_cuts(double[:, ::1] weights, double limit, uint8_t[:, ::1] out, const uint8_t[::1] cancellation_flag):
    """Run Stoer and Wagner's minimum cut algorithm (1997), which overwrites `weights`.

    Each phase's cut with a weight below `limit` is written to a row of `out`, as a vertex mask. Returns their number.
    """
    cdef int32_t n = weights.shape[0]
    cdef int32_t[::1] vertices = np.arange(n, dtype=np.int32)  # those not yet contracted come first
    cdef int32_t[::1] representatives = np.arange(n, dtype=np.int32)
    cdef double[::1] connectivity = np.empty(n)
    cdef int32_t cut_count = 0
    cdef int32_t remaining_count, i, last, second_last
    cdef double cut_weight
    with nogil:
        for remaining_count in range(n, 1, -1):
            if (<CancellationFlag*>&cancellation_flag[0])[0]:
                break
            cut_weight = sort_by_maximum_adjacency(&weights[0, 0], n, &vertices[0], remaining_count, &connectivity[0])
            last = vertices[remaining_count - 1]
            second_last = vertices[remaining_count - 2]
            for i in range(n):  # write the cut, and contract `last` into `second_last`
                out[cut_count, i] = representatives[i] == last
                if representatives[i] == last:
                    representatives[i] = second_last
                weights[second_last, i] += weights[last, i]
                weights[i, second_last] = weights[second_last, i]
            if cut_weight < limit:
                cut_count += 1
    return cut_count


def sum_shared_weights(
    const int64_t[::1] starts,
    const int64_t[::1] sets,
    const double[::1] weights,
    const int64_t[::1] tails,
    const int64_t[::1] heads,
):
    """Return, for each edge, the sum of the `weights` of the sets that contain both its vertices.

    The sets that contain vertex v are `sets[starts[v]:starts[v + 1]]`. Edges that are grouped by tail are fastest.
    """
    cdef double[::1] tail_weights = np.zeros(weights.shape[0])  # 0 for the sets without the current tail
    cdef double[::1] sums = np.zeros(tails.shape[0])
    cdef int64_t edge, i
    with nogil:
        for edge in range(tails.shape[0]):
            if edge == 0 or tails[edge] != tails[edge - 1]:
                tail_weights[:] = 0
                for i in range(starts[tails[edge]], starts[tails[edge] + 1]):
                    tail_weights[sets[i]] = weights[sets[i]]
            for i in range(starts[heads[edge]], starts[heads[edge] + 1]):
                sums[edge] += tail_weights[sets[i]]
    return sums.base
