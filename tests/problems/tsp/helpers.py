"""Instances that several tests of tours use."""

import numpy as np

from coinac import TSP


def make_uniform_points(n):
    return np.random.default_rng(0).random((n, 2))


def make_matrix_tsp(city_count, seed, symmetric=True, **options):
    matrix = np.random.default_rng(seed).integers(1, 1000, (city_count, city_count))
    return TSP(matrix + matrix.T if symmetric else matrix, **options)
