from typing import Any

import numpy as np

from coinac.runtime.types import Array, Floats, Ints

JOB: np.dtype[Any]

class Schedule:
    def __init__(
        self,
        jobs: Array,
        setups: Floats,
        line_count: int,
        successors: tuple[Ints, Ints],
        predecessors: tuple[Ints, Ints],
        tolerance: float,
        is_coupled: bool,
    ) -> None: ...
    def compute_totals(self, orders: Ints, out: Floats) -> None: ...
    def compute_times(self, order: Ints) -> Array | None: ...
    def assign_lines(self, queue: Ints, line_by_job: Ints) -> None: ...
