"""The archives of the best and of the non-dominated solutions, and equivalence keys."""

import itertools

import numpy as np
import pytest

from coinac import (
    PermutationProblem,
    Search,
    solve,
)
from tests.helpers import (
    compute_displacement,
    compute_two_objectives,
    get_search_state,
    make_permutation_problem,
)


@pytest.mark.parametrize(("new_value", "expected"), [((1, 1), (1, 1)), ((9, 9), (5, 5)), ((0, 9), (5, 5))])
def test_pareto_archive_keeps_reevaluated_entry(new_value, expected):
    order = np.arange(9)
    reversed_order = order[::-1]
    archive = get_search_state(Search(PermutationProblem(9, maximize=(False, False), noisy=True))).archive
    for batch, values in [([order, reversed_order], [(5, 5), (0, 20)]), ([order, order], [new_value, (7, 7)])]:
        archive.add_solutions(np.array(batch), values, np.array(values, dtype=float))
    value_by_solution = {tuple(entry.solution): entry.value for entry in archive.get_ranked_entries()}
    assert value_by_solution == {tuple(order): expected, tuple(reversed_order): (0, 20)}
    assert archive.points.tolist() == [list(entry.value) for entry in archive.entries.values()]


def test_archive_keeps_best_solutions_and_reports_when_full():
    problem = make_permutation_problem(7, compute_displacement, maximize=True)
    result = solve(problem, seed=1, within=0.5, max_solutions=260)
    assert result.values.tolist() == [24] * 252 + [22] * 8  # 252 permutations of 7 have the maximum displacement.
    assert result.archive_full
    assert "archive full" in str(result)


def partition_into_triples(order):
    return frozenset(map(frozenset, np.reshape(order, (-1, 3)).tolist()))


def count_conflicts(order):
    pairs = [pair for triple in partition_into_triples(order) for pair in itertools.combinations(triple, 2)]
    return sum((a + b) % 4 == 0 or a * b % 7 == 1 for a, b in pairs)


def enumerate_partitions(items):
    """Yield one order for each partition of `items` into triples."""
    if not items:
        yield ()
    for partners in itertools.combinations(items[1:], 2):
        remaining = [item for item in items[1:] if item not in partners]
        for suffix in enumerate_partitions(remaining):
            yield (items[0], *partners, *suffix)


def test_key_yields_one_solution_per_optimal_equivalence_class(tmp_path):
    costs = {partition_into_triples(order): count_conflicts(order) for order in enumerate_partitions(list(range(9)))}
    optima = {partition for partition, cost in costs.items() if cost == min(costs.values())}
    problem = make_permutation_problem(9, count_conflicts, key=partition_into_triples)
    for stagnation_limit in (50, 500):
        result = solve(problem, seed=1, patience=stagnation_limit, checkpoint=tmp_path / "run")
    assert set(map(partition_into_triples, result.solutions)) == optima
    assert len(result.solutions) == result.history["solutions"][-1] == len(optima)
    assert result.generations == result.last_found.generation + 500


def test_archive_keeps_best_order_for_each_key():
    search = Search(PermutationProblem(4, key=lambda order: order[0]), within=1)
    for order, value in [([0, 1, 2, 3], 10), ([1, 0, 2, 3], 15), ([1, 0, 3, 2], 12), ([1, 2, 3, 0], 13)]:
        search.tell([value], solutions=[order])
    assert search.result().solutions.tolist() == [[0, 1, 2, 3], [1, 0, 3, 2]]


def test_front_has_one_solution_for_each_key():
    problem = make_permutation_problem(
        6, lambda order: (order[0], -order[0]), maximize=(False, False), key=lambda order: order[0]
    )
    assert solve(problem, seed=1).solutions[:, 0].tolist() == list(range(6))


def test_front_keeps_every_pareto_point_of_one_key():
    def solve_with_key(key):
        return solve(make_permutation_problem(6, compute_two_objectives, maximize=(False, False), key=key), seed=1)

    expected = {
        (partition_into_triples(order), *compute_two_objectives(order)) for order in solve_with_key(None).solutions
    }
    result = solve_with_key(partition_into_triples)
    points = [
        (partition_into_triples(order), *point)
        for order, point in zip(result.solutions, result.values.tolist(), strict=True)
    ]
    assert len(points) == len(set(points))
    assert set(points) == expected
