from coinac.runtime.types import Array, Ints

MAX_ELITES: int

class Trajectory:
    evaluations: int
    current_order: Ints
    elites: Ints
    def __init__(
        self,
        initial_order: Ints,
        seed: int,
        index: int,
        budget: int,
        cancellation_flag: Array,
        archived_hashes: Array,
        max_cost: float,
        relative_margin: float,
        absolute_margin: float,
    ) -> None: ...
    def create_branch(self, initial_order: Ints, max_evaluations: float, evaluation_weight: float) -> Trajectory: ...
    def draw_seed(self) -> int: ...
