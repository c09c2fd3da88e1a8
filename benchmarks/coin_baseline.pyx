# cython: boundscheck=False, wraparound=False, cdivision=True
"""Sampling as in the library of COIN's inventor: a two-pass roulette wheel over all n cities at every position."""

from libc.stdint cimport int64_t, uint64_t

import numpy as np


def sample_tours(const double[:, ::1] weights, int64_t[:, ::1] tours):
    """Fill each row of `tours`, choosing each next city in proportion to its entry of `weights`."""
    cdef int64_t n = weights.shape[0]
    cdef int64_t row, position, city, candidate
    cdef unsigned char[::1] visited = np.empty(n, dtype=np.uint8)
    cdef uint64_t random_state = 1
    cdef double remaining_weight
    for row in range(tours.shape[0]):
        visited[:] = 0
        city = row % n
        for position in range(n):
            tours[row, position] = city
            visited[city] = 1
            remaining_weight = 0
            for candidate in range(n):
                if not visited[candidate]:
                    remaining_weight += weights[city, candidate]
            # A linear congruential generator, whose top 53 bits give a number in [0, 1).
            random_state = random_state * 6364136223846793005ULL + 1442695040888963407ULL
            remaining_weight *= (random_state >> 11) / 9007199254740992.0
            for candidate in range(n):
                if not visited[candidate]:
                    remaining_weight -= weights[tours[row, position], candidate]
                    city = candidate
                    if remaining_weight <= 0:
                        break
