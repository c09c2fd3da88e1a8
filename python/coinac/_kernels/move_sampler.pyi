from collections.abc import Iterable
from enum import IntEnum
from typing import Any, Protocol, type_check_only

import numpy as np
from typing_extensions import disjoint_base

from coinac.runtime.types import Array, Floats, Ints

NO_OPERATOR: int
NEIGHBOUR_COUNT: int
OPERATOR: np.dtype[Any]

class MoveKind(IntEnum):
    REVERSAL = 0
    BLOCK = 1
    EXCHANGE = 2
    INSERTION = 3
    SWAP = 4

class PartnerSource(IntEnum):
    NEARBY = 0
    ANYWHERE = 1
    NEIGHBOUR_LIST = 2
    EDGE_MATRIX = 3
    POSITION_MATRIX = 4

@type_check_only
class _MoveHistory(Protocol):
    cyclic: bool
    symmetric: bool
    precedence_bits: Array
    seen: Array
    neutral_streaks: Array
    neutrality: Floats

@disjoint_base
class MoveSampler:
    def __init__(
        self,
        history: _MoveHistory,
        operators: Iterable[tuple[MoveKind, PartnerSource]],
        operator_probabilities: Floats,
    ) -> None: ...
    def is_new(self, order: Ints) -> bool: ...
    def mark_seen(self, orders: Ints) -> None: ...
    def mark_hashes_seen(self, hashes: Array) -> None: ...
