"""Candidate edges for local search: nearest neighbours, relative neighbours, and Helsgaun's α-nearness (2000)."""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t

import numpy as np

from .distances cimport Distances, get_distance
from .top_k cimport insert_top_k

cdef double MAX_FINITE = 1e308  # replaces infinity, which `insert_top_k` would never insert
cdef double DOMINANCE_RATIO = 0.9  # a neighbour dominates a city if it is closer to it by this factor


def find_nearest_in_matrix(const double[:, ::1] matrix, int64_t first_city, int32_t[:, ::1] out):
    """Write the nearest neighbours of consecutive cities, starting with `first_city`, to the rows of `out`.

    Ties are broken in cyclic order after the row's city, so that no city is favoured.
    """
    cdef int32_t n = matrix.shape[0]
    cdef int32_t count = out.shape[1]
    cdef double[::1] lengths = np.empty(count)
    cdef int32_t row, city, other
    with nogil:
        for row in range(out.shape[0]):
            city = first_city + row
            lengths[:] = INFINITY
            for other in range(city + 1, n):
                insert_top_k(other, min(matrix[city, other], MAX_FINITE), &out[row, 0], &lengths[0], count)
            for other in range(city):
                insert_top_k(other, min(matrix[city, other], MAX_FINITE), &out[row, 0], &lengths[0], count)


cdef struct Pool:  # the cities that may still become relative neighbours of one city
    int32_t size
    int32_t* cities
    double* lengths  # their distances from that city


cdef inline void add_to_pool(Pool* pool, Distances distances, int32_t city, int32_t other) noexcept nogil:
    if other != city:
        pool.cities[pool.size] = other
        pool.lengths[pool.size] = get_distance(distances, city, other)
        pool.size += 1


cdef inline int32_t find_nearest_in_pool(const Pool* pool) noexcept nogil:
    cdef int32_t nearest_index = 0
    cdef int32_t i
    for i in range(pool.size):
        if pool.lengths[i] < pool.lengths[nearest_index]:
            nearest_index = i
    return pool.cities[nearest_index]


cdef inline void remove_dominated(Pool* pool, Distances distances, int32_t neighbour) noexcept nogil:
    """Remove `neighbour` and the cities that it dominates from `pool`."""
    cdef int32_t kept_count = 0
    cdef int32_t i, other
    cdef double length
    for i in range(pool.size):  # branch-free, because the condition is unpredictable
        other = pool.cities[i]
        length = pool.lengths[i]
        pool.cities[kept_count] = other
        pool.lengths[kept_count] = length
        kept_count += other != neighbour and get_distance(distances, neighbour, other) >= DOMINANCE_RATIO * length
    pool.size = kept_count


def find_relative_neighbours(
    Distances distances,
    int64_t first_city,
    const int32_t[:, ::1] nearest,
    int32_t nearest_count,
    int32_t stride,
    int32_t[:, ::1] out,
):
    """Write neighbours in the directions that each city's first `nearest_count` neighbours do not cover to `out`.

    Nearest neighbours alone never leave a cluster or a row of cities. As in a relative neighbourhood graph, the next
    neighbour is the nearest city that no earlier neighbour dominates. It is chosen from the remaining columns of
    `nearest` and every `stride`-th city. If none is left, the last neighbour is repeated. The rows of `nearest` and
    `out` belong to consecutive cities, starting with `first_city`.
    """
    cdef int32_t[::1] pool_cities = np.empty(distances.n + nearest.shape[1], dtype=np.int32)
    cdef double[::1] pool_lengths = np.empty(distances.n + nearest.shape[1])
    cdef Pool pool = Pool(0, &pool_cities[0], &pool_lengths[0])
    cdef int32_t neighbour = 0
    cdef int32_t row, city, other, rank
    with nogil:
        for row in range(out.shape[0]):
            city = first_city + row
            pool.size = 0
            for rank in range(nearest_count, nearest.shape[1]):
                add_to_pool(&pool, distances, city, nearest[row, rank])
            other = city % stride
            while other < distances.n:
                add_to_pool(&pool, distances, city, other)
                other += stride
            for rank in range(nearest_count):
                neighbour = nearest[row, rank]
                remove_dominated(&pool, distances, neighbour)
            for rank in range(out.shape[1]):
                if pool.size:
                    neighbour = find_nearest_in_pool(&pool)
                out[row, rank] = neighbour
                remove_dominated(&pool, distances, neighbour)


cdef struct Forest:  # union-find without path compression, so that it records every merge
    int32_t* parents
    int32_t* sizes
    double* merge_costs  # the cost of the edge that merged each root into its parent; infinite for a root


cdef inline int32_t find_root(const Forest* forest, int32_t city) noexcept nogil:
    while forest.parents[city] != city:
        city = forest.parents[city]
    return city


cdef inline bint merge_trees(Forest* forest, int32_t tail, int32_t head, double cost) noexcept nogil:
    """Merge the trees of two cities by size. Return False if they are in the same tree."""
    cdef int32_t larger = find_root(forest, tail)
    cdef int32_t smaller = find_root(forest, head)
    if larger == smaller:
        return False
    if forest.sizes[larger] < forest.sizes[smaller]:
        larger, smaller = smaller, larger
    forest.parents[smaller] = larger
    forest.merge_costs[smaller] = cost
    forest.sizes[larger] += forest.sizes[smaller]
    return True


cdef inline double find_max_path_cost(const Forest* forest, int32_t a, int32_t b, double default_cost) noexcept nogil:
    """Return the maximum edge cost on the spanning tree's path between two cities, or `default_cost` if a == b."""
    cdef double max_cost = default_cost
    while a != b:
        if forest.merge_costs[a] > forest.merge_costs[b]:
            a, b = b, a
        max_cost = forest.merge_costs[a]
        a = forest.parents[a]
    return max_cost


def compute_one_tree(
    const int32_t[:, ::1] edges,
    const double[::1] costs,
    const int64_t[::1] edges_by_cost,
    double[::1] degrees,
    double[::1] alphas,
):
    """Compute Held and Karp's minimum 1-tree: Kruskal's tree on cities 1 to n - 1, and city 0's two cheapest edges.

    Writes each city's degree to `degrees`. Unless `alphas` is empty, writes each edge's α to it: the increase in the
    1-tree's cost if it must contain the edge. Each row of `edges` has its lower city first.
    """
    cdef int32_t n = degrees.shape[0]
    cdef int32_t[::1] parents = np.arange(n, dtype=np.int32)
    cdef int32_t[::1] sizes = np.ones(n, dtype=np.int32)
    cdef double[::1] merge_costs = np.full(n, INFINITY)
    cdef Forest forest = Forest(&parents[0], &sizes[0], &merge_costs[0])
    cdef int32_t tree_edge_count = 0
    cdef double second_cost = 0  # of city 0's second edge
    cdef double replaced_cost
    cdef int32_t tail, head
    cdef int64_t i, edge
    with nogil:
        degrees[:] = 0
        for i in range(edges_by_cost.shape[0]):
            edge = edges_by_cost[i]
            tail = edges[edge, 0]
            head = edges[edge, 1]
            if tail == 0:
                if degrees[0] == 2:
                    continue
                second_cost = costs[edge]
            elif not merge_trees(&forest, tail, head, costs[edge]):
                continue
            degrees[tail] += 1
            degrees[head] += 1
            tree_edge_count += 1
            if tree_edge_count == n:
                break
        for edge in range(alphas.shape[0]):
            replaced_cost = second_cost
            if edges[edge, 0] != 0:
                replaced_cost = find_max_path_cost(&forest, edges[edge, 0], edges[edge, 1], second_cost)
            alphas[edge] = max(0.0, costs[edge] - replaced_cost)


def select_incident_edges(
    const int32_t[:, ::1] edges, const double[::1] scores, const int64_t[::1] tie_order, int32_t[:, ::1] out
):
    """Write the indices of each city's incident edges with the lowest `scores` to its row of `out`.

    Of tied edges, the first in `tie_order` is preferred. A city with too few edges repeats its last one.
    """
    cdef int32_t count = out.shape[1]
    cdef double[:, ::1] min_scores = np.full((out.shape[0], count), INFINITY)
    cdef int64_t i, edge, side, city, rank
    with nogil:
        for i in range(tie_order.shape[0]):
            edge = tie_order[i]
            for side in range(2):
                city = edges[edge, side]
                insert_top_k(edge, min(scores[edge], MAX_FINITE), &out[city, 0], &min_scores[city, 0], count)
        for city in range(out.shape[0]):
            for rank in range(1, count):
                if min_scores[city, rank] == INFINITY:
                    out[city, rank] = out[city, rank - 1]
