from coinac._kernels.distances import Distances
from coinac._kernels.trajectory import Trajectory
from coinac.runtime.types import Array, Floats, Ints

class Tour:
    length: float
    hash: int
    def __init__(
        self,
        distances: Distances,
        candidates: tuple[Array, Floats, Floats],
        penalty: float,
        epsilon: float,
        trajectory: Trajectory,
    ) -> None: ...
    def get_order(self) -> Ints: ...
    def start_from(self, order: Ints, evaluate: bool = True) -> None: ...
    def start_from_nearest_neighbours(self) -> None: ...
