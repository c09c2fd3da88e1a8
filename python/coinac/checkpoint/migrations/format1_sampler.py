"""A frozen copy of the sampler with which format 1 made the batches of a black box or a Pareto front.

Format 1 holds the values of an unfinished batch without their solutions, so its migration draws them again. This
module must reproduce that version's compiled kernel bit for bit: never change its results.
"""

import itertools
from collections.abc import Sequence
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

UINT64_MASK = 2**64 - 1
GOLDEN_GAMMA = 0x9E3779B97F4A7C15
STREAM_MULTIPLIER = 0xD1342543DE82EF95
ROULETTE_BLOCK_SIZE = 8
ATTEMPT_COUNT = 6  # to draw a valid move; to find a new child one move away; and then of further, accumulated moves


class _Move(IntEnum):
    """The edge matrix guides the first four, and the position matrix the others."""

    REVERSAL = 0
    BLOCK = 1
    EXCHANGE = 2
    EDGE_SWAP = 3
    INSERTION = 4
    SWAP = 5


def sample_annealing_batch(
    parents: NDArray[np.int64],
    matrices: NDArray[np.float64],
    move_shares: NDArray[np.float64],
    seen: NDArray[np.uint16],
    size: int,
    cyclic: bool,
    symmetric: bool,
    seed: int,
) -> NDArray[np.int64]:
    """Return the children that format 1 drew from this state, before any repair of precedence constraints.

    Args:
        parents: One order a row.
        matrices: The edge matrix and the position matrix, of shape (2, n, n).
        move_shares: The probability of each of the six kinds of move.
        seen: The direct-mapped table of recent orders' tags. Its length is a power of two.
        size: Number of children in the whole batch. It affects which parent each child has.
        cyclic: Whether an order's rotations are the same solution.
        symmetric: Whether an order's reversal is the same solution.
        seed: The generation's seed.
    """
    parent_count, n = parents.shape
    salts = [_mix_bits(index + 1) | 1 for index in range(2 * n)]
    first_parent = _RandomStream(seed, size).draw_integer(parent_count)
    hashes_by_parent: list[set[int]] = [set() for _ in range(parent_count)]
    children = np.empty((size, n), dtype=np.int64)
    for row in range(size):
        parent = (first_parent + row) % parent_count
        child = _Child(parents[parent], matrices, _RandomStream(seed, row))
        for attempt in range(2 * ATTEMPT_COUNT):
            if attempt <= ATTEMPT_COUNT:
                child.order = parents[parent].tolist()
            child.apply_random_move(move_shares)
            child_hash = _hash_order(child.order, salts, cyclic, symmetric)
            tag = child_hash >> 48 or 1
            if seen[child_hash & (len(seen) - 1)] != tag and child_hash not in hashes_by_parent[parent]:
                break
        hashes_by_parent[parent].add(child_hash)
        children[row] = child.order
    return children


def _mix_bits(bits: int) -> int:
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 & UINT64_MASK
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB & UINT64_MASK
    return bits ^ bits >> 31


def _hash_order(order: list[int], salts: Sequence[int], cyclic: bool, symmetric: bool) -> int:
    head_offset = 0 if symmetric else len(order)
    path = [*order, order[0]] if cyclic else order
    total = sum(salts[tail] * salts[head_offset + head] for tail, head in itertools.pairwise(path))
    return _mix_bits(total & UINT64_MASK)


class _RandomStream:
    """SplitMix64."""

    def __init__(self, seed: int, stream_index: int) -> None:
        self._state = _mix_bits(_mix_bits(seed) + stream_index * STREAM_MULTIPLIER & UINT64_MASK)

    def draw_integer(self, bound: int) -> int:
        return (self._draw_bits() >> 32) * bound >> 32

    def draw_roulette_index(self, probabilities: NDArray[np.float64]) -> int:
        """Skip whole blocks of columns first, summing each in the kernel's order so that the rounding is the same."""
        row: list[float] = probabilities.tolist()
        remainder = (self._draw_bits() >> 11) / 2**53
        column = 0
        while column + ROULETTE_BLOCK_SIZE < len(row):
            sums = [row[column + lane] + row[column + lane + 4] for lane in range(4)]
            block_sum = (sums[0] + sums[1]) + (sums[2] + sums[3])
            if remainder < block_sum:
                break
            remainder -= block_sum
            column += ROULETTE_BLOCK_SIZE
        while column + 1 < len(row) and remainder >= row[column]:
            remainder -= row[column]
            column += 1
        return column

    def _draw_bits(self) -> int:
        self._state = self._state + GOLDEN_GAMMA & UINT64_MASK
        return _mix_bits(self._state)


class _Child:
    """An order under modification. Each `_try_*` method returns False, with the order unchanged, if it has no move."""

    def __init__(self, parent: NDArray[np.int64], matrices: NDArray[np.float64], stream: _RandomStream) -> None:
        self.order: list[int] = parent.tolist()
        self._parent_positions: list[int] = parent.argsort().tolist()  # not updated when moves accumulate
        self._edge_matrix, self._position_matrix = matrices
        self._stream = stream

    def apply_random_move(self, move_probabilities: NDArray[np.float64]) -> None:
        move = _Move(self._stream.draw_roulette_index(move_probabilities))
        try_move = self._try_edge_move if move < _Move.INSERTION else self._try_position_move
        for _ in range(ATTEMPT_COUNT):
            if try_move(move):
                return

    def _try_position_move(self, move: _Move) -> bool:
        """Draw an item from the row of a random position, and put it there."""
        target = self._stream.draw_integer(len(self.order))
        source = self._parent_positions[self._stream.draw_roulette_index(self._position_matrix[target])]
        if move == _Move.SWAP:
            self.order[source], self.order[target] = self.order[target], self.order[source]
        else:
            self.order.insert(target, self.order.pop(source))
        return source != target

    def _try_edge_move(self, move: _Move) -> bool:
        """Draw a successor from the row of a random item, and bring the two together."""
        tail = self._stream.draw_integer(len(self.order))  # `tail` and `head` are positions
        head = self._draw_successor_position(tail)
        side = self._stream.draw_integer(2)
        if head in (tail, tail + 1):
            return False
        match move:
            case _Move.REVERSAL:
                return self._try_reversal(min(tail, head) + side, max(tail, head) + side)
            case _Move.EDGE_SWAP:
                return self._try_swap(tail + 1, head) if side else self._try_swap(head - 1, tail)
            case _Move.EXCHANGE:
                return self._try_exchange(tail + 1, head, self._draw_successor_position(head - 1))
            case _:
                self._shift_random_block(tail, head, moves_head=bool(side))
                return True

    def _draw_successor_position(self, position: int) -> int:
        return self._parent_positions[self._stream.draw_roulette_index(self._edge_matrix[self.order[position]])]

    def _try_reversal(self, start: int, stop: int) -> bool:
        self.order[start:stop] = self.order[start:stop][::-1]
        return stop - start > 1

    def _try_swap(self, i: int, j: int) -> bool:
        if not 0 <= i < len(self.order):
            return False
        self.order[i], self.order[j] = self.order[j], self.order[i]
        return True

    def _try_exchange(self, i: int, j: int, k: int) -> bool:
        if not (i < j < k or j < k < i or k < i < j):
            return False
        start, middle, stop = sorted((i, j, k))
        self._shift_block(start, middle, stop, reverses=False)
        return True

    def _shift_random_block(self, tail: int, head: int, *, moves_head: bool) -> None:
        """Move a block that has one of the two items at an end, and excludes the other, next to that other."""
        size = 1
        while self._stream.draw_integer(2):
            size += 1
        reverses = size > 1 and bool(self._stream.draw_integer(2))
        moved, fixed = (head, tail) if moves_head else (tail, head)
        gap = tail + 1 if moves_head else head
        if moves_head != reverses:  # the block starts at the moved item
            max_stop = fixed if moved < fixed else len(self.order)
            self._shift_block(moved, min(moved + size, max_stop), gap, reverses=reverses)
        else:
            min_start = fixed + 1 if fixed < moved else 0
            self._shift_block(max(moved + 1 - size, min_start), moved + 1, gap, reverses=reverses)

    def _shift_block(self, start: int, stop: int, gap: int, *, reverses: bool) -> None:
        """Move the block start..stop-1 to the gap before position `gap`."""
        block = self.order[start:stop]
        if reverses:
            block.reverse()
        if gap > start:
            self.order[start:gap] = self.order[stop:gap] + block
        else:
            self.order[gap:stop] = block + self.order[gap:start]
