"""What the move library remembers about a run."""

import numpy as np

from coinac.core.strategy import State, restore_array
from coinac.spaces.permutation import PermutationSpace

SEEN_TABLE_SIZE = 2**20


class MoveHistory:
    """The arrays by which a `MoveSampler` kernel avoids recent orders and neutral moves, and the space's constraints.

    Several samplers may use one history. They hold views of its arrays, so those are only modified in place.

    Attributes:
        seen: A direct-mapped table of the hashes of recently evaluated orders.
        neutral_streaks: For each boundary between positions, how many neutral moves in a row have crossed it.
        neutrality: Moving averages of how often a move predicted to be neutral was so, and how often any move was.
    """

    def __init__(self, space: PermutationSpace) -> None:
        self.cyclic = space.cyclic
        self.symmetric = space.symmetric
        self.precedence_bits = space.precedence.to_bit_matrix() if space.precedence else np.zeros((0, 1), np.uint8)
        self.seen = np.zeros(SEEN_TABLE_SIZE, dtype=np.uint16)
        self.neutral_streaks = np.zeros(space.n, dtype=np.int32)
        self.neutrality = np.zeros(2)

    def reset_neutrality(self) -> None:
        self.neutral_streaks[:] = 0
        self.neutrality[:] = 0

    def get_state(self) -> State:
        return {"seen": self.seen, "neutral_streaks": self.neutral_streaks, "neutrality": self.neutrality}

    def set_state(self, state: State) -> None:
        self.seen[:] = restore_array(state, "seen", self.seen)
        self.neutral_streaks[:] = restore_array(state, "neutral_streaks", self.neutral_streaks)
        self.neutrality[:] = restore_array(state, "neutrality", self.neutrality)
