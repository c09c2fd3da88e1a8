"""The move library, through the sampler that COIN's matrices guide."""

import itertools

import numpy as np
import pytest

from coinac import PermutationProblem
from coinac._kernels.annealing import CHILD_RECORD, GuidedSampler
from coinac._kernels.move_sampler import MoveKind, PartnerSource
from coinac.permutations.coin.annealing import OPERATORS
from coinac.permutations.coin.move_history import MoveHistory
from coinac.permutations.learning import make_uniform_matrix

ITEM_COUNT = 30
CHILD_COUNT = 20
PARENT = np.arange(ITEM_COUNT)


def make_uniform_matrices():
    return np.stack([make_uniform_matrix(ITEM_COUNT, by_position=by_position) for by_position in (False, True)])


def make_sampler(operator, matrices, **options):
    """Return a sampler with one operator, and its records."""
    history = MoveHistory(PermutationProblem(ITEM_COUNT, **options).space)
    records = np.zeros(CHILD_COUNT, CHILD_RECORD)
    return GuidedSampler(history, [operator], np.ones(1), matrices, records), records


def draw_children(sampler, seed=0, count=CHILD_COUNT):
    children = np.empty((count, ITEM_COUNT), dtype=np.int64)
    sampler.draw_children(PARENT[None], seed, children)
    return children


def get_edges(order):
    return set(itertools.pairwise(order.tolist()))


@pytest.mark.parametrize("options", [{}, {"cyclic": True}, {"symmetric": True}, {"cyclic": True, "symmetric": True}])
@pytest.mark.parametrize("operator", OPERATORS)
def test_guided_sampler_draws_distinct_permutations_with_their_hashes(operator, options):
    sampler, records = make_sampler(operator, make_uniform_matrices(), **options)
    children = draw_children(sampler)
    hashes = PermutationProblem(ITEM_COUNT, **options).space.hash_solutions(children)
    assert (np.sort(children, axis=1) == PARENT).all()
    assert records["solution_hash"].tolist() == hashes
    assert len(set(hashes)) == CHILD_COUNT


@pytest.mark.parametrize("operator", OPERATORS)
def test_guided_sampler_satisfies_precedence(operator):
    pairs = [(item, item + 6) for item in range(0, ITEM_COUNT - 6, 2)]
    sampler, _ = make_sampler(operator, make_uniform_matrices(), before=pairs)
    positions = draw_children(sampler).argsort(axis=1)
    for earlier_item, later_item in pairs:
        assert (positions[:, earlier_item] < positions[:, later_item]).all()


@pytest.mark.parametrize("kind", [MoveKind.BLOCK, MoveKind.INSERTION, MoveKind.SWAP])
def test_guided_sampler_creates_drawn_edge_in_its_direction(kind):
    matrices = make_uniform_matrices()
    matrices[0] = np.roll(np.eye(ITEM_COUNT), 11, axis=1)
    sampler, _ = make_sampler((kind, PartnerSource.EDGE_MATRIX), matrices)
    for seed in range(50):
        child = draw_children(sampler, seed, count=1)[0]
        assert any(matrices[0][edge] for edge in get_edges(child))


@pytest.mark.parametrize("kind", [MoveKind.INSERTION, MoveKind.SWAP])
def test_guided_sampler_puts_drawn_item_at_its_position(kind):
    matrices = make_uniform_matrices()
    matrices[1] = np.roll(np.eye(ITEM_COUNT), 11, axis=1)
    sampler, _ = make_sampler((kind, PartnerSource.POSITION_MATRIX), matrices)
    for seed in range(50):
        child = draw_children(sampler, seed, count=1)[0]
        assert matrices[1][range(ITEM_COUNT), child].any()


@pytest.mark.parametrize("kind", [MoveKind.EXCHANGE, MoveKind.INSERTION, MoveKind.SWAP])
def test_guided_sampler_rewards_exactly_the_new_edges(kind):
    matrices = make_uniform_matrices()
    sampler, _ = make_sampler((kind, PartnerSource.EDGE_MATRIX), matrices)
    children = draw_children(sampler)
    sampler.reward_children(children, np.array([3]), 1.0, False)
    rewarded_edges = set(map(tuple, np.argwhere(matrices[0] > 1.1 / (ITEM_COUNT - 1)).tolist()))
    assert rewarded_edges == get_edges(children[3]) - get_edges(PARENT)
    np.testing.assert_allclose(matrices.sum(axis=2), 1)


def test_guided_sampler_avoids_recorded_children():
    sampler, _ = make_sampler(OPERATORS[0], make_uniform_matrices())
    first_children = draw_children(sampler)
    sampler.record_outcomes(np.ones(CHILD_COUNT), np.zeros((3, 1)))
    second_children = draw_children(sampler)
    assert len(np.unique(np.vstack([first_children, second_children]), axis=0)) == 2 * CHILD_COUNT
