"""The moves of local search on tours, compared with brute force."""

import itertools

import numpy as np
import pytest

from coinac._kernels import k_opt
from coinac._kernels.eax import EdgeAssemblyCrossover
from coinac._kernels.perturbation import Perturbation
from tests.problems.helpers import make_local_search, make_trajectory
from tests.problems.tsp.helpers import make_matrix_tsp

parametrize_seed = pytest.mark.parametrize("seed", range(6))


def get_edges(tour, symmetric):
    """Return the edges of a closed tour: frozensets if `symmetric`, and otherwise (origin, destination) tuples."""
    cities = list(map(int, tour))
    return set(map(frozenset if symmetric else tuple, itertools.pairwise([*cities, cities[0]])))


@pytest.mark.parametrize("symmetric", [True, False])
@pytest.mark.parametrize("closed", [True, False])
@parametrize_seed
def test_tour_moves_update_length_and_hash(symmetric, closed, seed):
    problem = make_matrix_tsp(5 + 7 * seed, seed, symmetric, closed=closed)
    search = make_local_search(problem)
    rng = np.random.default_rng(seed)
    tour = search.create_tour(make_trajectory(rng.permutation(problem.n), seed))
    perturbation = Perturbation(search.candidates.cities, search.create_uniform_matrix())
    crossover = EdgeAssemblyCrossover(search.n)
    donor_orders = [rng.permutation(problem.n) for _ in range(3)]
    donors = [search.create_donor(order, make_trajectory(order)) for order in donor_orders]
    moves = [
        perturbation.apply_double_bridge,
        perturbation.resample_segment,
        k_opt.optimise_tour,
        lambda tour: crossover.cross(tour, donors[rng.integers(3)]),
    ]
    effective_moves = set()
    for move_index in rng.integers(len(moves), size=200):
        previous_hash = tour.hash
        moves[move_index](tour)
        cities = tour.get_order()
        assert tour.length == problem(cities)
        assert [tour.hash] == problem.space.hash_solutions(cities[None])
        effective_moves.add(move_index if tour.hash != previous_hash else 0)
    assert effective_moves == {0, 1, 2, 3}


@parametrize_seed
def test_k_opt_leaves_no_improving_2_opt_or_3_opt_move(seed):
    problem = make_matrix_tsp(9, seed)
    search = make_local_search(problem)
    order = np.random.default_rng(seed).permutation(9).tolist()
    for _ in range(10):  # each pass reactivates every city
        tour = search.create_tour(make_trajectory(order))
        k_opt.optimise_tour(tour)
        order = tour.get_order().tolist()
    for i, j, k in itertools.combinations(range(9), 3):
        for first, second in itertools.permutations([order[i:j], order[j:k]]):
            for first_step, second_step in itertools.product([1, -1], repeat=2):
                assert problem(order[:i] + first[::first_step] + second[::second_step] + order[k:]) >= tour.length


def list_endpoints(edges, symmetric):
    """Return the sorted ends of `edges`. An end of a directed edge includes whether it is the origin."""
    if symmetric:
        return sorted(city for edge in edges for city in edge)
    return sorted(end for edge in edges for end in enumerate(edge))


def split_into_subtours(edges):
    subtours = []
    for edge in edges:
        adjacent = [subtour for subtour in subtours if any(set(edge) & set(other) for other in subtour)]
        subtours = [subtour for subtour in subtours if subtour not in adjacent]
        subtours.append({edge}.union(*adjacent))
    return subtours


def enumerate_two_exchanges(edges, subtour, symmetric):
    """Yield `edges` after each 2-exchange that joins `subtour` to another subtour."""
    edge_type = frozenset if symmetric else tuple
    for inner_edge, outer_edge in itertools.product(subtour, edges - subtour):
        a, b = inner_edge
        orientations = itertools.permutations(outer_edge) if symmetric else [outer_edge]
        for c, d in orientations:
            yield edges - {inner_edge, outer_edge} | {edge_type((a, d)), edge_type((c, b))}


def enumerate_merged_tours(matrix, edges, symmetric):
    """Yield every tour that results from repeatedly merging a smallest subtour by a cheapest 2-exchange."""
    subtours = split_into_subtours(edges)
    if len(subtours) == 1:
        yield edges
        return
    min_size = min(map(len, subtours))
    for subtour in subtours:
        if len(subtour) > min_size:
            continue
        exchanges = list(enumerate_two_exchanges(edges, subtour, symmetric))
        costs = [sum(matrix[tuple(edge)] for edge in exchange) for exchange in exchanges]
        for exchange, cost in zip(exchanges, costs, strict=True):
            if cost == min(costs):
                yield from enumerate_merged_tours(matrix, exchange, symmetric)


def enumerate_eax_children(matrix, parent, donor, symmetric):
    """Yield the edges of every tour that one AB-cycle gives, with its subtours merged."""
    parent_edges = get_edges(parent, symmetric)
    donor_edges = get_edges(donor, symmetric)
    for size in range(2, len(parent_edges - donor_edges) + 1):
        removals = itertools.combinations(parent_edges - donor_edges, size)
        additions = itertools.combinations(donor_edges - parent_edges, size)
        for removed, added in itertools.product(removals, additions):
            if list_endpoints(removed, symmetric) == list_endpoints(added, symmetric):
                yield from enumerate_merged_tours(matrix, parent_edges - set(removed) | set(added), symmetric)


@pytest.mark.parametrize("symmetric", [True, False])
@parametrize_seed
def test_eax_children_match_definition(symmetric, seed):
    problem = make_matrix_tsp(8, seed, symmetric)
    search = make_local_search(problem)
    rng = np.random.default_rng(seed)
    parent = rng.permutation(8)
    donor = rng.permutation(8)
    valid_children = list(enumerate_eax_children(problem.matrix, parent, donor, symmetric))
    for trajectory_seed in range(40):
        tour = search.create_tour(make_trajectory(parent, trajectory_seed))
        assert EdgeAssemblyCrossover(8).cross(tour, search.create_donor(donor, make_trajectory(donor)))
        assert get_edges(tour.get_order(), symmetric) in valid_children
    identical_donor = search.create_donor(np.roll(parent, 3), make_trajectory(parent))
    assert not EdgeAssemblyCrossover(8).cross(search.create_tour(make_trajectory(parent)), identical_donor)
