"""Distances between cities, read from a matrix or computed from coordinates as in TSPLIB (Reinelt, 1991)."""

import numpy as np


cdef class Distances:
    """The distances of one objective, and the edges that every tour must contain."""

    def __init__(self, Metric metric, table, bint closed, bint symmetric, fixed_edges):
        self.n = len(table)
        self.metric = metric
        self.table = table
        self.closed = closed
        self.symmetric = symmetric
        self.fixed_edges = fixed_edges
        self.start_city = fixed_edges.start
        self.end_city = fixed_edges.end
        self.fixed_edge_count = fixed_edges.count
        self.fixed_neighbours = fixed_edges.neighbours

    def __reduce__(self):
        return Distances, (<int>self.metric, self.data, self.closed, self.symmetric, self.fixed_edges)

    @property
    def data(self):
        """The distance matrix if `metric` is MATRIX, and otherwise the coordinates."""
        return self.table.base

    @property
    def is_spherical(self):
        return self.metric == Metric.GEO or self.metric == Metric.GREAT_CIRCLE

    def get_edge_lengths(self, const int64_t[::1] tails, const int64_t[::1] heads):
        """Return the distance from `tails[i]` to `heads[i]` for every i."""
        cdef double[::1] lengths = np.empty(tails.shape[0])
        cdef int64_t i
        with nogil:
            for i in range(lengths.shape[0]):
                lengths[i] = get_distance(self, tails[i], heads[i])
        return lengths.base

    def with_matrix(self, matrix):
        """Return a copy that reads its distances from `matrix`."""
        return Distances(Metric.MATRIX, matrix, self.closed, self.symmetric, self.fixed_edges)

    def compute_tour_lengths(self, const int64_t[:, ::1] tours, double[::1] out):
        """Write the length of each row of `tours` to `out`. An infeasible tour has infinite length."""
        cdef int64_t row
        with nogil:
            for row in range(tours.shape[0]):
                out[row] = compute_tour_length(self, &tours[row, 0])

    def fill_rows(self, int64_t first_city, double[:, ::1] out):
        """Write consecutive rows of the distance matrix to `out`, starting with the row of `first_city`."""
        cdef int64_t row, tail, head
        with nogil:
            for row in range(out.shape[0]):
                tail = first_city + row
                for head in range(self.n):
                    out[row, head] = 0 if tail == head else get_distance(self, tail, head)

    def compute_penalised_costs(self, double penalty, const int32_t[:, ::1] neighbours, double[:, ::1] out):
        """Write the penalised cost of the edge from each city to each of its `neighbours` to `out`."""
        cdef int32_t city, rank
        for city in range(neighbours.shape[0]):
            for rank in range(neighbours.shape[1]):
                out[city, rank] = get_penalised_cost(self, penalty, city, neighbours[city, rank])
