"""The compact GA as a sub-strategy of `LinkageEDA`. It is the most robust to ruggedness and noise."""

import numpy as np

from coinac.bits.batches import to_masks
from coinac.bits.compact_ga import CompactGA, CompactStrategy
from coinac.bits.linkage.sub_strategy import SubStrategy, draw_seed
from coinac.core.strategy import Context, State
from coinac.runtime.types import Array, Floats


class CompactSubStrategy(SubStrategy):
    def __init__(self, context: Context) -> None:
        self.strategy = CompactStrategy(CompactGA(), context)
        self.batch_seed = 0

    def propose_strings(self, rng: np.random.Generator) -> Array:
        self.batch_seed = draw_seed(rng)
        return to_masks(self.strategy.sample(self.batch_seed))

    def observe_costs(self, strings: Array, costs: Floats, rng: np.random.Generator) -> None:
        batch = self.strategy.sample(self.batch_seed)  # sampled again, since the run may have been resumed
        self.strategy.update(batch, costs, self.batch_seed)

    def get_state(self) -> State:
        return {"key": self.batch_seed, "strategy": self.strategy.get_state()}

    def set_state(self, state: State) -> None:
        self.batch_seed = state["key"]
        self.strategy.set_state(state["strategy"])
