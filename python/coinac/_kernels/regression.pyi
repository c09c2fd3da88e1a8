from enum import IntEnum
from typing import Any, final

import numpy as np

from coinac.runtime.types import Array, Floats, Ints

FAMILY_COUNT: int
MAX_FEATURES: int
ZONE_COUNT: int
WEIGHT: np.dtype[Any]
FEATURE: np.dtype[Any]
OBSERVATION: np.dtype[Any]
FIT: np.dtype[Any]

class Family(IntEnum):
    UNDIRECTED = 0
    DIRECTED = 1
    PAIR = 2
    POSITION = 3
    ZONE = 4
    RANK = 5

@final
class Regression:
    def __init__(
        self, n: int, cyclic: bool, priors: Floats, weights: Array, features: Array, observations: Array, fit: Array
    ) -> None: ...
    @property
    def unexplained_fraction(self) -> float: ...
    @property
    def rms_error(self) -> float: ...
    def record_parent_moves(self, move_count: int) -> None: ...
    def predict_change(self, order: Ints, target: Ints) -> float | None: ...
    def write_weights(self, edge_costs: Floats, position_costs: Floats) -> None: ...
