"""Standard pseudo-Boolean maximisation problems, with known optima. The legacy peers import it on Python 3.11."""

import itertools
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numba
import numpy as np


class Landscape(NamedTuple):
    n: int
    evaluate: Callable  # A function of an array of zeros and ones.
    optimum: float


def scramble_landscape(landscape, seed):
    """Permute the bits and XOR them with a random mask, so that no solver gains from a bias in position or value."""
    rng = np.random.default_rng([seed, 1])
    permutation = rng.permutation(landscape.n)
    mask = rng.integers(0, 2, landscape.n, np.uint8)
    evaluate = landscape.evaluate
    return landscape._replace(evaluate=lambda bits: evaluate(bits[permutation].view(np.uint8) ^ mask))


@numba.njit
def _evaluate_traps(bits):
    total = 0
    for start in range(0, len(bits), 5):
        one_count = np.int64(bits[start : start + 5].sum())
        total += 5 if one_count == 5 else 4 - one_count
    return total


def make_traps(n, seed):
    return Landscape(n, _evaluate_traps, n)


def make_warped_traps(n, seed):
    return Landscape(n, lambda bits: 1.05 ** _evaluate_traps(bits), 1.05**n)


@numba.njit
def _sum_subfunctions(bits, scopes, tables):
    """Return the sum over k of `tables[k]` at the binary number that the bits at `scopes[k]` form."""
    total = 0
    for subfunction in range(len(scopes)):
        index = 0
        for position in scopes[subfunction]:
            index = 2 * index + np.int64(bits[position])
        total += tables[subfunction, index]
    return total


def make_adjacent_nk(n, seed):
    """Return a cyclic NK landscape with k = 4. Dynamic programming gives the optimum."""
    tables = np.random.default_rng(seed).integers(0, 10**6, (n, 32))
    scopes = (np.arange(n)[:, None] + range(5)) % n
    best_sums = np.where(np.eye(16, dtype=bool), 0, -(10**15))  # Indexed by the first four bits and the latest four.
    for table in tables:
        best_sums = (best_sums.repeat(2, axis=1) + table).reshape(16, 2, 16).max(axis=1)
    return Landscape(n, lambda bits: _sum_subfunctions(bits, scopes, tables), int(best_sums.diagonal().max()))


def _compute_min_torus_cut(couplings, sites, right, down):
    """Return the minimum weight of a cut of the toroidal grid `sites`, by integer programming.

    An edge set is a cut if it has an even number of edges of every unit square, and of one cycle around the torus in
    each direction. The variables are the horizontal edges, the vertical edges, and half the count on each such cycle.
    """
    from scipy.optimize import Bounds, LinearConstraint, milp
    from scipy.sparse import coo_array

    n = sites.size
    side = len(sites)
    squares = np.column_stack([np.arange(n), n + right, down, n + np.arange(n)])
    odd_subsets = np.array([signs for signs in itertools.product([1, -1], repeat=4) if signs.count(1) % 2])
    coordinates = (np.arange(8 * n).repeat(4), squares.repeat(8, axis=0).ravel())
    square_matrix = coo_array((np.tile(odd_subsets.ravel(), n), coordinates), (8 * n, 2 * n + 2))
    cycle_matrix = np.zeros((2, 2 * n + 2))
    cycle_matrix[0, sites[0]] = 1
    cycle_matrix[1, n + sites[:, 0]] = 1
    cycle_matrix[[0, 1], [-2, -1]] = -2
    constraints = [
        LinearConstraint(square_matrix, ub=np.tile((odd_subsets > 0).sum(axis=1) - 1, n)),
        LinearConstraint(cycle_matrix, 0, 0),
    ]
    bounds = Bounds(0, np.append(np.ones(2 * n), [side, side]))
    return round(milp(np.append(couplings, [0, 0]), constraints=constraints, integrality=1, bounds=bounds).fun)


def make_spin_glass(n, seed):
    """Return an Ising spin glass with couplings of ±1 on a torus. A minimum cut gives the ground state."""
    side = round(n**0.5)
    sites = np.arange(n).reshape(side, side)
    right = np.roll(sites, -1, 1).ravel()
    down = np.roll(sites, -1, 0).ravel()
    scopes = np.column_stack([np.tile(np.arange(n), 2), np.append(right, down)])
    couplings = np.random.default_rng(seed).choice([-1, 1], 2 * n)
    tables = couplings[:, None] * np.array([1, -1, -1, 1])
    optimum = int(couplings.sum()) - 2 * _compute_min_torus_cut(couplings, sites, right, down)
    return Landscape(n, lambda bits: _sum_subfunctions(bits, scopes, tables), optimum)


@numba.njit
def _evaluate_hiff(bits):
    level = bits.astype(np.int64)  # The common bit of each block, or -1 if its bits differ.
    total = len(bits)
    block_size = 2
    while block_size <= len(bits):
        for block in range(len(bits) // block_size):
            level[block] = level[2 * block] if level[2 * block] == level[2 * block + 1] else -1
            total += block_size if level[block] >= 0 else 0
        block_size *= 2
    return total


def make_hiff(n, seed):
    return Landscape(n, _evaluate_hiff, n * n.bit_length())


def make_planted_sat(n, seed):
    """Return a 3-SAT formula of 4.27 n clauses, which the all-ones string satisfies."""
    rng = np.random.default_rng(seed)
    clause_count = round(4.27 * n)
    scopes = np.array([rng.choice(n, 3, replace=False) for _ in range(clause_count)])
    tables = (np.arange(8) != rng.integers(0, 7, clause_count)[:, None]).astype(np.int64)
    return Landscape(n, lambda bits: _sum_subfunctions(bits, scopes, tables), clause_count)


def make_pbo_landscape(function_id, n, seed):
    """Return instance 1 of a function in IOHexperimenter's PBO suite."""
    import ioh

    problem = ioh.get_problem(function_id, 1, n, ioh.ProblemClass.PBO)
    return Landscape(n, lambda bits: problem(bits.tolist()), problem.optimum.y)


def make_knapsack(n, seed):
    """Return a knapsack whose penalty per unit of excess weight exceeds every profit. The optimum is exact."""
    weights, profits = np.random.default_rng(seed).integers(1, 100, (2, n))
    capacity = weights.sum() // 2
    best_profits = np.zeros(capacity + 1, int)  # Dynamic programming, indexed by capacity.
    for weight, profit in zip(weights, profits, strict=True):
        best_profits[weight:] = np.maximum(best_profits[weight:], best_profits[:-weight] + profit)

    def compute_penalized_profit(bits):
        return int(profits @ bits - 100 * max(0, weights @ bits - capacity))

    return Landscape(n, compute_penalized_profit, int(best_profits[-1]))


STANDARD_LANDSCAPES = {  # Each name maps to a factory and a number of bits.
    "Traps of 5, 100 bits": (make_traps, 100),
    "Traps of 5, 400 bits": (make_traps, 400),
    "Adjacent NK, 100 bits": (make_adjacent_nk, 100),
    "Spin glass, 100 bits": (make_spin_glass, 100),
    "Spin glass, 400 bits": (make_spin_glass, 400),
    "HIFF, 256 bits": (make_hiff, 256),
    "Planted 3-SAT, 100 bits": (make_planted_sat, 100),
    "LeadingOnes, 100 bits": (partial(make_pbo_landscape, 2), 100),
    "Independent set, 100 bits": (partial(make_pbo_landscape, 22), 100),
    "Queens, 100 bits": (partial(make_pbo_landscape, 23), 100),
    "Warped traps, 100 bits": (make_warped_traps, 100),
    "OneMax with Ruggedness3, 100 bits": (partial(make_pbo_landscape, 10), 100),
}


@cache
def _build_unscrambled_landscape(name, seed):
    make_landscape, n = STANDARD_LANDSCAPES[name]
    return make_landscape(n, seed)


def build_standard_landscape(name, seed, first_seed):
    """Return the landscape, scrambled and compiled.

    A spin glass's optimum is slow to prove, so all seeds scramble the instance of `first_seed`.
    """
    make_landscape, _ = STANDARD_LANDSCAPES[name]
    instance_seed = first_seed if make_landscape is make_spin_glass else seed
    landscape = scramble_landscape(_build_unscrambled_landscape(name, instance_seed), seed)
    for dtype in (np.int8, bool):
        landscape.evaluate(np.zeros(landscape.n, dtype))
    return landscape
