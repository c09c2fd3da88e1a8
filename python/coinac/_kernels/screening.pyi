from collections.abc import Iterable
from typing import final

from coinac._kernels.move_sampler import MoveKind, MoveSampler, PartnerSource, _MoveHistory
from coinac._kernels.regression import Regression
from coinac.runtime.types import Array, Floats, Ints

@final
class ScreeningSampler(MoveSampler):
    def __init__(
        self,
        history: _MoveHistory,
        operators: Iterable[tuple[MoveKind, PartnerSource]],
        operator_probabilities: Floats,
        cost_model: Regression,
        risk_model: Regression,
        neighbours: Array,
    ) -> None: ...
    def draw_children(
        self,
        parent: Ints,
        work_per_child: int,
        seed: int,
        first_row: int,
        children: Ints,
        operators: Ints,
        hashes: Array,
    ) -> None: ...
    def fit_models(
        self, parent: Ints, children: Ints, changes: Floats, work_per_child: int, seed: int, predicted_changes: Floats
    ) -> None: ...
    def record_outcomes(self, parent: Ints, children: Ints, changes: Floats) -> None: ...
    def merge_moves(self, parent: Ints, children: Ints, rows: list[int], order: Ints) -> list[int]: ...
    def improve_order(self, order: Ints, work: int, seed: int) -> int: ...
