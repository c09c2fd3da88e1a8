from collections.abc import Iterable
from typing import Any, final

import numpy as np

from coinac._kernels.move_sampler import MoveKind, MoveSampler, PartnerSource, _MoveHistory
from coinac.runtime.types import Array, Floats, Ints

MAX_PARENTS: int
CHILD_RECORD: np.dtype[Any]

@final
class GuidedSampler(MoveSampler):
    def __init__(
        self,
        history: _MoveHistory,
        operators: Iterable[tuple[MoveKind, PartnerSource]],
        operator_probabilities: Floats,
        matrices: Floats,
        records: Array,
    ) -> None: ...
    def draw_children(self, parents: Ints, seed: int, children: Ints) -> None: ...
    def compute_changes(self, costs: Floats, parent_costs: Floats, changes: Floats) -> None: ...
    def record_outcomes(self, changes: Floats, statistics: Floats) -> None: ...
    def reward_children(self, children: Ints, rows: Ints, step: float, rewards_both_directions: bool) -> None: ...
    def accept_children(
        self, children: Ints, changes: Floats, temperature: float, target_rate: float, seed: int, parents: Ints
    ) -> tuple[float, list[tuple[int, int]]]: ...
