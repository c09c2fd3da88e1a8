"""A vertex order that keeps the frontier narrow. The frontier is the visited vertices with unvisited neighbours."""

cimport cython
from libc.math cimport INFINITY, pow
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint64_t

import numpy as np

from .random_streams cimport draw_integer, seed_stream

cdef enum:
    UNSEEN = -2  # in `ranks`: no neighbour has been visited
    IN_FRINGE = -1  # in `ranks`: unvisited, with a visited neighbour
    WIDTH_WEIGHT = 64  # the score of one more frontier vertex; a neighbour scores ±1

cdef double STATE_GROWTH = 2.5  # the approximate factor by which each frontier vertex multiplies the state count


@cython.final
cdef class GreedySweep:
    cdef int32_t n
    cdef const int64_t[::1] starts, neighbours
    cdef int32_t[::1] ranks  # each vertex's position in the order, or UNSEEN or IN_FRINGE
    cdef int32_t[::1] unvisited_degrees  # each vertex's number of unvisited neighbours
    cdef int32_t[::1] fringe  # oldest first
    cdef int32_t fringe_size
    cdef int32_t width  # of the frontier

    def __init__(self, starts, neighbours):
        self.n = len(starts) - 1
        self.starts = starts
        self.neighbours = neighbours
        self.ranks = np.empty(self.n, dtype=np.int32)
        self.unvisited_degrees = np.empty(self.n, dtype=np.int32)
        self.fringe = np.empty(self.n, dtype=np.int32)

    cdef void reset(self, int32_t first_vertex) noexcept nogil:
        cdef int32_t vertex
        for vertex in range(self.n):
            self.ranks[vertex] = UNSEEN
            self.unvisited_degrees[vertex] = self.starts[vertex + 1] - self.starts[vertex]
        self.fringe[0] = first_vertex
        self.fringe_size = 1
        self.width = 0

    cdef int32_t score_vertex(self, int32_t vertex) noexcept nogil:
        """Score a visit by the change in width, and then by unvisited minus visited neighbours. Lower is better."""
        cdef int32_t unvisited_degree = self.unvisited_degrees[vertex]
        cdef int32_t visited_degree = self.starts[vertex + 1] - self.starts[vertex] - unvisited_degree
        cdef int32_t width_change = 1 if unvisited_degree > 0 else 0
        cdef int32_t neighbour
        cdef int64_t i
        for i in range(self.starts[vertex], self.starts[vertex + 1]):
            neighbour = self.neighbours[i]
            if self.ranks[neighbour] >= 0 and self.unvisited_degrees[neighbour] == 1:
                width_change -= 1
        return WIDTH_WEIGHT * width_change + unvisited_degree - visited_degree

    cdef int32_t pop_best_vertex(self, bint prefer_newest) noexcept nogil:
        """Remove and return the fringe vertex with the lowest score. `prefer_newest` breaks ties."""
        cdef int32_t min_score = INT32_MAX
        cdef int32_t best_index = 0
        cdef int32_t i, score
        for i in range(self.fringe_size):
            score = self.score_vertex(self.fringe[i])
            if score < min_score or (prefer_newest and score == min_score):
                min_score = score
                best_index = i
        cdef int32_t vertex = self.fringe[best_index]
        self.fringe_size -= 1
        for i in range(best_index, self.fringe_size):
            self.fringe[i] = self.fringe[i + 1]
        return vertex

    cdef void visit_vertex(self, int32_t vertex, int32_t rank) noexcept nogil:
        cdef int32_t neighbour
        cdef int64_t i
        self.ranks[vertex] = rank
        if self.unvisited_degrees[vertex] > 0:
            self.width += 1
        for i in range(self.starts[vertex], self.starts[vertex + 1]):
            neighbour = self.neighbours[i]
            self.unvisited_degrees[neighbour] -= 1
            if self.ranks[neighbour] >= 0 and self.unvisited_degrees[neighbour] == 0:
                self.width -= 1
            if self.ranks[neighbour] == UNSEEN:
                self.ranks[neighbour] = IN_FRINGE
                self.fringe[self.fringe_size] = neighbour
                self.fringe_size += 1


def find_narrow_order(const int64_t[::1] starts, const int64_t[::1] neighbours, int32_t sweep_count, int32_t max_width):
    """Return each vertex's rank in the best of `sweep_count` greedy sweeps, or None if all reach `max_width`.

    The graph must be connected. The neighbours of vertex v are `neighbours[starts[v]:starts[v + 1]]`.
    """
    cdef GreedySweep sweep = GreedySweep(starts, neighbours)
    cdef int32_t[::1] best_ranks = np.empty(sweep.n, dtype=np.int32)
    cdef uint64_t random_state = seed_stream(0, 0)
    cdef double min_state_count = INFINITY
    cdef double state_count
    cdef int32_t sweep_index, rank
    with nogil:
        for sweep_index in range(sweep_count):
            sweep.reset(draw_integer(&random_state, sweep.n))
            state_count = 0
            for rank in range(sweep.n):
                sweep.visit_vertex(sweep.pop_best_vertex(sweep_index % 2 == 1), rank)
                state_count += pow(STATE_GROWTH, sweep.width)
                if sweep.width >= max_width or state_count >= min_state_count:
                    break
            else:
                min_state_count = state_count
                best_ranks[:] = sweep.ranks
    return best_ranks.base if min_state_count < INFINITY else None
