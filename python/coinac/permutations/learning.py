"""What all of COIN's strategies have in common: matrices that learn from a better and a worse group."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from coinac.core.selection import argsort_costs
from coinac.runtime.types import Floats, Ints
lazy from coinac._kernels.move_sampler import MoveKind


class LearningParameters(NamedTuple):
    """The settings of the same names in `COIN`."""

    selection: float
    negative: bool
    step: float | None
    model: str

    def select_groups(self, costs: Floats) -> tuple[Ints, Ints]:
        """Return the rows of the better and of the worse group. The worse group is empty unless `negative`."""
        ranked_rows = argsort_costs(costs)
        row_count = len(ranked_rows)
        group_size = max(1, min(round(self.selection * row_count), row_count // 2))
        worse_start = row_count - group_size if self.negative else row_count
        return ranked_rows[:group_size], ranked_rows[worse_start:]

    def get_step(self, default: float) -> float:
        """Return `step`, or the strategy's `default` if it is None."""
        return default if self.step is None else self.step


class Matrices(NamedTuple):
    """What COIN has learnt about a black box.

    Attributes:
        edge: `edge[a, b]` is the probability that item b follows item a.
        position: `position[i, a]` is the probability that item a is at position i.
        moves: The fraction of children that each kind of move makes, by its name.
    """

    edge: Floats
    position: Floats
    moves: dict[str, float]


def make_uniform_matrix(n: int, *, by_position: bool) -> Floats:
    """Return Table I of the paper: every next item is as likely as any other, and none follows itself."""
    if by_position:
        return np.full((n, n), 1 / n)
    matrix = np.full((n, n), 1 / (n - 1))
    np.fill_diagonal(matrix, 0)
    return matrix


def sum_by_move_kind(operators: Sequence[tuple[MoveKind, int]], probabilities: Floats) -> dict[str, float]:
    """Return `Matrices.moves` from the `probabilities` of `operators`, which pair a kind with a partner source."""
    totals = np.bincount([kind for kind, _ in operators], probabilities, len(MoveKind))
    return {kind.name.lower(): float(totals[kind]) for kind in MoveKind}
