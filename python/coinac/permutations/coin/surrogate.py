"""The arrays of a surrogate of a move's change in cost."""

import numpy as np

from coinac._kernels.regression import (
    FAMILY_COUNT,
    FEATURE,
    FIT,
    MAX_FEATURES,
    OBSERVATION,
    WEIGHT,
    ZONE_COUNT,
    Family,
    Regression,
)
from coinac.core.strategy import State, restore_array
from coinac.permutations.learning import LearningParameters
from coinac.runtime.types import Floats
from coinac.spaces.permutation import PermutationSpace

MAX_WEIGHT_COUNT = 2**21
OBSERVATIONS_PER_PAIR = 8  # times n squared: the length of the sliding window
FEATURES_PER_OBSERVATION = 16  # the room for an average one; longer ones shorten the window
MAX_OBSERVATION_FEATURES = FAMILY_COUNT * ZONE_COUNT * MAX_FEATURES
INITIAL_VARIANCE_FACTOR = 3.5  # times a family's prior
EDGE_FAMILIES = (Family.UNDIRECTED, Family.DIRECTED)
SOFTMAX_SHARPNESS = 4  # a cost of one root mean square change divides an entry's probability by e to this power
MIN_LOG_PROBABILITY = -50


class Surrogate:
    """The weights of the coincidences, and the sliding window of moves that they are fitted to.

    regression.pxd describes the arrays.
    """

    def __init__(self, space: PermutationSpace, learning: LearningParameters, max_window_size: int) -> None:
        n = space.n
        window_size = min(_round_up_to_power_of_two(OBSERVATIONS_PER_PAIR * n * n), max_window_size)
        weight_count = min(_round_up_to_power_of_two(FAMILY_COUNT * (n + 1) ** 2), MAX_WEIGHT_COUNT)
        self.weights = np.zeros(weight_count, WEIGHT)
        self.features = np.zeros(FEATURES_PER_OBSERVATION * window_size + 2 * MAX_OBSERVATION_FEATURES, FEATURE)
        self.observations = np.zeros(window_size, OBSERVATION)
        self.fit = np.zeros(1, FIT)
        self.fit["variance_factors"] = INITIAL_VARIANCE_FACTOR
        self._n = n
        self._cyclic = space.cyclic
        self._priors = _compute_priors(space, learning.model) * learning.get_step(1)

    def create_kernel(self) -> Regression:
        """Return the model over these arrays. It is stale after `clear_observations` or `set_state`."""
        return Regression(self._n, self._cyclic, self._priors, self.weights, self.features, self.observations, self.fit)

    def clear_observations(self) -> None:
        if self.fit[0]["observation_count"]:
            self.weights[:] = 0
            self.fit[:] = 0
            self.fit["variance_factors"] = INITIAL_VARIANCE_FACTOR

    def compute_matrices(self) -> tuple[Floats, Floats]:
        """Return the edge and the position matrix: in each row, a softmax that favours the cheaper entries."""
        matrices = np.empty((2, self._n, self._n))  # they can be large, so they are transformed in place
        edge, position = matrices
        self.create_kernel().write_weights(edge, position)
        position -= position.mean(axis=0)
        rms_change = np.sqrt(self.fit[0]["mean_squared_change"]) or 1
        matrices -= matrices.min(axis=2, keepdims=True)
        matrices /= -rms_change / SOFTMAX_SHARPNESS
        np.maximum(matrices, MIN_LOG_PROBABILITY, out=matrices)
        np.exp(matrices, out=matrices)
        np.fill_diagonal(edge, 0)
        matrices /= matrices.sum(axis=2, keepdims=True)
        return edge, position

    def get_state(self) -> State:
        return {"weights": self.weights, "features": self.features, "observations": self.observations, "fit": self.fit}

    def set_state(self, state: State) -> None:
        self.weights = restore_array(state, "weights", self.weights)
        self.features = restore_array(state, "features", self.features)
        self.observations = restore_array(state, "observations", self.observations)
        self.fit = restore_array(state, "fit", self.fit)
        self._validate_indices()

    def _validate_indices(self) -> None:
        fit = self.fit[0]
        window_size = fit["observation_count"] - fit["oldest_observation"]
        if fit["oldest_observation"] < 0 or not 0 <= window_size <= len(self.observations):
            raise ValueError(f"the surrogate's window must have 0 to {len(self.observations)} observations")
        offsets = self.observations["feature_offset"]
        counts = self.observations["feature_counts"]
        stops = offsets % len(self.features) + counts.sum(axis=1)
        if min(fit["feature_count"], offsets.min(), counts.min()) < 0 or stops.max() > len(self.features):
            raise ValueError(f"the surrogate's observations must lie within its {len(self.features)} features")
        indices = self.features["index"]
        if indices.min() < 0 or indices.max() >= len(self.weights):
            raise ValueError(f"the surrogate's feature indices must be in [0, {len(self.weights)})")


def _compute_priors(space: PermutationSpace, model: str) -> Floats:
    """Return the variances at which a typical move weighs about the same in each family, or 0 to exclude one."""
    n = space.n
    prior_by_family = {
        Family.UNDIRECTED: 0.12,
        Family.DIRECTED: 0.1,
        Family.PAIR: 2.2 / n,
        Family.POSITION: 0.07,
        Family.ZONE: 10 / n**2,
        Family.RANK: 8 / n**2,
    }
    priors = np.array([prior_by_family[family] for family in Family])
    is_edge_family = np.isin(np.arange(FAMILY_COUNT), EDGE_FAMILIES)
    if model == "position":
        priors[is_edge_family] = 0
    elif model == "edge" or space.cyclic:  # a cycle has no positions
        priors[~is_edge_family] = 0
    if space.symmetric:
        priors[Family.DIRECTED] = 0
    return priors


def _round_up_to_power_of_two(number: int) -> int:
    return 1 << (number - 1).bit_length()
