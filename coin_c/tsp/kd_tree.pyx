"""Nearest neighbours among points, by a k-d tree (Friedman, Bentley and Finkel, 1977)."""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t

import numpy as np

from .top_k cimport insert_top_k

cdef enum:
    AXIS_COUNT = 3
    MAX_LEAF_SIZE = 12
    ROOT = 1

cdef double PIVOT_FRACTION = 0.382  # the pivot's position in its range: the golden section


cdef struct Query:
    int32_t point  # its index in `KDTree.points`
    int32_t count
    int32_t* neighbours  # the `count` nearest cities so far, nearest first
    double* squared_distances


@cython.final
cdef class KDTree:
    """An implicit tree: node i splits its range of `points` at the middle, into nodes 2i and 2i + 1."""

    cdef double[:, ::1] points  # n × AXIS_COUNT, in tree order
    cdef int32_t[::1] cities  # the original index of each point
    cdef int32_t[::1] split_axes
    cdef double[::1] split_values

    def __init__(self, points):
        max_node_count = 4 + 4 * len(points) // MAX_LEAF_SIZE
        self.points = np.array(points, order="C")
        self.cities = np.arange(len(points), dtype=np.int32)
        self.split_axes = np.empty(max_node_count, dtype=np.int32)
        self.split_values = np.empty(max_node_count)
        with nogil:
            build_subtree(self, ROOT, 0, self.cities.shape[0])

    def find_neighbours(self, int32_t start, int32_t stop, int32_t[:, ::1] out):
        """Write the nearest neighbours of points `start` to `stop`, in tree order, to their cities' rows of `out`."""
        cdef double[::1] squared_distances = np.empty(out.shape[1])
        cdef Query query
        cdef int32_t point
        with nogil:
            for point in range(start, stop):
                squared_distances[:] = INFINITY
                query = Query(point, out.shape[1], &out[self.cities[point], 0], &squared_distances[0])
                search_subtree(self, ROOT, 0, self.cities.shape[0], &query)


cdef void build_subtree(KDTree tree, int32_t node, int32_t start, int32_t stop) noexcept nogil:
    if stop - start <= MAX_LEAF_SIZE:
        return
    cdef int32_t middle = (start + stop) // 2
    cdef int32_t axis = find_widest_axis(tree, start, stop)
    partition_points(tree, axis, start, stop - 1, middle)
    tree.split_axes[node] = axis
    tree.split_values[node] = tree.points[middle, axis]
    build_subtree(tree, 2 * node, start, middle)
    build_subtree(tree, 2 * node + 1, middle, stop)


cdef inline int32_t find_widest_axis(KDTree tree, int32_t start, int32_t stop) noexcept nogil:
    cdef int32_t widest_axis = 0
    cdef double max_extent = -1
    cdef int32_t i, axis
    cdef double low, high
    for axis in range(AXIS_COUNT):
        low = INFINITY
        high = -INFINITY
        for i in range(start, stop):
            low = min(low, tree.points[i, axis])
            high = max(high, tree.points[i, axis])
        if high - low > max_extent:
            widest_axis = axis
            max_extent = high - low
    return widest_axis


cdef void partition_points(KDTree tree, int32_t axis, int32_t low, int32_t high, int32_t rank) noexcept nogil:
    """Partition points `low` to `high`, inclusive, along `axis` around index `rank`, by Hoare's quickselect."""
    cdef int32_t i, j, k
    cdef double pivot
    while low < high:
        pivot = tree.points[low + <int32_t>((high - low) * PIVOT_FRACTION), axis]
        i = low
        j = high
        while i <= j:
            while tree.points[i, axis] < pivot:
                i += 1
            while tree.points[j, axis] > pivot:
                j -= 1
            if i <= j:
                tree.cities[i], tree.cities[j] = tree.cities[j], tree.cities[i]
                for k in range(AXIS_COUNT):
                    tree.points[i, k], tree.points[j, k] = tree.points[j, k], tree.points[i, k]
                i += 1
                j -= 1
        if j < rank:
            low = i
        if rank < i:
            high = j


cdef inline void search_leaf(KDTree tree, int32_t start, int32_t stop, Query query) noexcept nogil:
    cdef const double* origin = &tree.points[query.point, 0]
    cdef double dx, dy, dz
    cdef int32_t i
    for i in range(start, stop):
        dx = tree.points[i, 0] - origin[0]
        dy = tree.points[i, 1] - origin[1]
        dz = tree.points[i, 2] - origin[2]
        if i != query.point:
            insert_top_k(
                tree.cities[i], dx * dx + dy * dy + dz * dz, query.neighbours, query.squared_distances, query.count
            )


cdef void search_subtree(KDTree tree, int32_t node, int32_t start, int32_t stop, const Query* query) noexcept nogil:
    if stop - start <= MAX_LEAF_SIZE:
        search_leaf(tree, start, stop, query[0])
        return
    cdef int32_t middle = (start + stop) // 2
    cdef double offset = tree.points[query.point, tree.split_axes[node]] - tree.split_values[node]
    if offset < 0 or (offset == 0 and query.point < middle):  # coincident points each search their leaf first
        search_subtree(tree, 2 * node, start, middle, query)
        if offset * offset < query.squared_distances[query.count - 1]:
            search_subtree(tree, 2 * node + 1, middle, stop, query)
    else:
        search_subtree(tree, 2 * node + 1, middle, stop, query)
        if offset * offset < query.squared_distances[query.count - 1]:
            search_subtree(tree, 2 * node, start, middle, query)
