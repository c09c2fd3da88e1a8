from coinac._kernels.trajectory import Trajectory
from coinac.runtime.types import Array, Floats, Ints

LANES: int

def compute_finish_times(times: Floats, order: Ints, out: Floats) -> None: ...
def compute_schedule_costs(times: Floats, orders: Ints, out: Floats) -> None: ...

class InsertionNeighbourhood:
    def __init__(
        self,
        times: Array,
        makespan_weight: float,
        flow_time_weight: float,
        relative_tolerance: float,
        trajectory: Trajectory,
    ) -> None: ...
    def find_best_insertions(self, order: Ints, source_positions: list[int]) -> tuple[list[int], list[float]]: ...
