from coinac._kernels.schedule import Schedule

class MoveCosts:
    def __init__(self, schedule: Schedule, weights: tuple[float, ...], is_time_dependent: bool) -> None: ...
