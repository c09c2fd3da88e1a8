from typing import final

from coinac._kernels.schedule_moves import MoveApplier
from coinac.runtime.types import Array, Floats, Ints

@final
class IteratedLocalSearch:
    def __init__(
        self,
        applier: MoveApplier,
        candidates: Array,
        matrix: Floats,
        donors: Ints,
        typical_max_setup_delta: float,
        priorities: Ints,
        tolerance: float,
    ) -> None: ...
    def run(self) -> None: ...
