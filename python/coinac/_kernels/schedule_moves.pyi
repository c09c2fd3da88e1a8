from coinac._kernels.schedule_move_costs import MoveCosts
from coinac._kernels.trajectory import Trajectory
from coinac.runtime.types import Floats

class MoveApplier:
    def __init__(self, costs: MoveCosts, trajectory: Trajectory, objective_weights: Floats) -> None: ...
