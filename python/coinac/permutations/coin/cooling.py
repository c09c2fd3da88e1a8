"""The cooling schedule of the search of a black box."""

from coinac._kernels.adaptation import adapt_temperature
from coinac.core.strategy import State
from coinac.runtime.types import Floats

# The fraction of worse children that are accepted.
INITIAL_ACCEPTANCE_RATE = 0.07  # as a cycle begins
FINAL_ACCEPTANCE_RATE = 0.008
LONG_FINAL_ACCEPTANCE_RATE = 0.002
FULL_RATE_EVALUATIONS_PER_PAIR = 5  # times n squared: in a shorter cycle, the rates are scaled down
RATE_SCALING_EXPONENT = 0.6

FIRST_CYCLE_LENGTH = 1000  # evaluations
GROWTH_FACTOR = 1.6
LONG_GROWTH_FACTOR = 1.2
LONG_CYCLE_EVALUATIONS_PER_PAIR = 15  # times n squared
MIN_LONG_CYCLE_LENGTH = 15_000


class CoolingSchedule:
    """The budget is unknown, so the schedule is cycles that grow slowly: any budget ends soon after one of them.

    Attributes:
        long_cycle_length: The evaluations from which a cycle is long enough to start from a random order.
    """

    def __init__(self, n: int) -> None:
        self.temperature = 0.0
        self.long_cycle_length = max(LONG_CYCLE_EVALUATIONS_PER_PAIR * n**2, MIN_LONG_CYCLE_LENGTH)
        self._full_rate_cycle_length = FULL_RATE_EVALUATIONS_PER_PAIR * n**2
        self._cycle_length = FIRST_CYCLE_LENGTH
        self._cycle_evaluations = 0

    @property
    def is_cycle_over(self) -> bool:
        return self._cycle_evaluations >= self._cycle_length

    @property
    def is_cycle_long(self) -> bool:
        return self._cycle_length >= self.long_cycle_length

    def update_temperature(self, changes: Floats) -> None:
        """Count a batch's evaluations, and steer the acceptance rate of its `changes` in cost towards the schedule."""
        self._cycle_evaluations += len(changes)
        progress = min(1, self._cycle_evaluations / self._cycle_length)
        scale = min(1, self._cycle_length / self._full_rate_cycle_length) ** RATE_SCALING_EXPONENT
        final_rate = LONG_FINAL_ACCEPTANCE_RATE if self.is_cycle_long else FINAL_ACCEPTANCE_RATE
        target_rate = scale * INITIAL_ACCEPTANCE_RATE * (final_rate / INITIAL_ACCEPTANCE_RATE) ** progress
        self.temperature = adapt_temperature(changes, self.temperature, target_rate)

    def start_next_cycle(self) -> None:
        growth_factor = LONG_GROWTH_FACTOR if self.is_cycle_long else GROWTH_FACTOR
        self._cycle_length = round(self._cycle_length * growth_factor)
        self._cycle_evaluations = 0

    def get_state(self) -> State:
        return {
            "temperature": self.temperature,
            "cycle_length": self._cycle_length,
            "cycle_evaluations": self._cycle_evaluations,
        }

    def set_state(self, state: State) -> None:
        self.temperature = state["temperature"]
        self._cycle_length = state["cycle_length"]
        self._cycle_evaluations = state["cycle_evaluations"]
        if not (self._cycle_length > 0 and self._cycle_evaluations >= 0 and self.temperature >= 0):
            raise ValueError(f"cycle_length must be positive and the rest of the cooling schedule at least 0: {state}")
