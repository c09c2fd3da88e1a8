"""Local search by flips and swaps, which estimates the effect of each bit and tries the most promising moves first."""

import math

import numpy as np

from coinac.bits.linkage.cost_cache import CostCache
from coinac.bits.linkage.sub_strategy import SubStrategy
from coinac.bits.space import BitStringProblem
from coinac.core.archive.base import Archive
from coinac.core.scores import is_feasible_key
from coinac.core.strategy import State, restore_array
from coinac.runtime.reproducible import multiply_matrices
from coinac.runtime.types import Array, Floats
lazy from coinac.core.archive.pareto import ParetoArchive

CHILD_COUNT = 8
MAX_CANDIDATE_BITS = 2000  # of each value, among which one batch chooses

# The kinds of move. A draw of `SWAP` or above is a swap, so half of the moves are swaps.
SET_BIT = 0
CLEAR_BIT = 1
SWAP = 2
MOVE_DRAW_BOUND = 4

# The Kalman filter, in units of `delta_scale`.
OBSERVATION_VARIANCE = 0.15
NOISE_VARIANCE = 1.0  # added to that under noise
DRIFT_VARIANCE = 0.05  # added to each effect's variance when the parent changes
MAX_DELTA = 4  # observations are clipped to this
MAX_INCOMPARABLE_DELTA = 1  # or to this, if the child failed, or only one of child and parent is feasible
MAX_OBSERVED_FLIPS = 4  # children that differ from the parent in more bits are ignored
DELTA_SCALE_RATE = 0.05
MIN_DELTA_SCALE = 1e-100

SAMPLING_SCALE_DECAY = 0.8
SAMPLING_SCALE_GROWTH = 1.5
MAX_SAMPLING_SCALE = 100.0
RESTART_SAMPLING_SCALE = 10.0

# A restart follows this many children without improvement.
BASE_STAGNATION_LIMIT = 50
STAGNATION_LIMIT_PER_BIT = 2
MAX_RESTART_MOVES = 3

WEIGHT_CONCENTRATION = 0.7  # of the Dirichlet distribution of the objectives' weights


class GuidedFlips(SubStrategy):
    """A Kalman filter estimates the change in cost from setting each bit, and Thompson sampling selects the moves.

    With several objectives, each batch has a new parent from the Pareto front and new weights.

    Attributes:
        parent_cost: One for each objective; NaN until the parent has been evaluated.
        effects: The estimated change in each cost from setting each bit, in units of `delta_scale`.
        delta_scale: A moving average of the absolute change in each cost from one move; 0 before the first.
        stagnant_children: The number of children since the last improvement.
        sampling_scale: Multiplies the deviation of the sampled effects. It grows while too few children are new.
    """

    def __init__(self, problem: BitStringProblem, archive: Archive, cache: CostCache) -> None:
        self.problem = problem
        self.archive = archive
        self.cache = cache
        self.is_noisy = False
        self.parent = np.zeros(problem.n, dtype=bool)
        self.parent_cost = np.full(problem.objective_count, math.nan)
        self.effects = np.zeros((problem.n, problem.objective_count))
        self.effect_variances = np.ones(problem.n)
        self.delta_scale = np.zeros(problem.objective_count)
        self.stagnant_children = 0
        self.sampling_scale = 1.0

    def set_parent(self, string: Array, cost: float | Floats) -> None:
        self.parent = string.copy()
        self.parent_cost[:] = cost
        self.stagnant_children = 0

    def propose_strings(self, rng: np.random.Generator, count: int = CHILD_COUNT) -> Array:
        weights = np.ones(1)
        stagnation_limit = BASE_STAGNATION_LIMIT + STAGNATION_LIMIT_PER_BIT * self.problem.n
        if self.problem.objective_count > 1:
            weights = rng.dirichlet(np.full(self.problem.objective_count, WEIGHT_CONCENTRATION))
            if self.archive:
                self._select_parent_from_front(weights, rng)
        elif self.stagnant_children > stagnation_limit and self.archive and not self.is_noisy:
            return self._restart_from_archive(rng)
        children = self._sample_children(self.parent, weights, 2 * count, rng)
        if not self.is_noisy:
            new_rows = self.cache.find_new_rows(children)
            factor = SAMPLING_SCALE_DECAY if len(new_rows) >= count else SAMPLING_SCALE_GROWTH
            self.sampling_scale = min(max(self.sampling_scale * factor, 1.0), MAX_SAMPLING_SCALE)
            self.stagnant_children += max(0, count - len(new_rows))
            children = children[new_rows or [0]]
        children = children[:count]
        if self.is_noisy or math.isnan(self.parent_cost[0]):
            children[0] = self.parent
        return children

    def observe_costs(self, strings: Array, costs: Floats, rng: np.random.Generator) -> None:
        costs = costs.reshape(len(costs), -1)
        flips = strings ^ self.parent
        is_parent: Array = np.count_nonzero(flips, axis=1) == 0
        parent_count = np.count_nonzero(is_parent)
        if parent_count:
            measured_cost = costs[is_parent].mean(axis=0)
            should_average = self.is_noisy and is_feasible_key(self.parent_cost[0])
            self.parent_cost = (self.parent_cost + measured_cost) / 2 if should_average else measured_cost
        if self.parent_cost[0] < math.inf and parent_count < len(strings):
            is_child = ~is_parent
            self._update_effects(strings[is_child], flips[is_child], costs[is_child])

        best_row = int(costs[:, 0].argmin())
        best_cost = costs[best_row, 0]
        self.stagnant_children = 0 if best_cost < self.parent_cost[0] else self.stagnant_children + len(costs)
        if best_cost > self.parent_cost[0] or is_parent[best_row]:
            return
        self.effect_variances = np.minimum(self.effect_variances + DRIFT_VARIANCE, 1)
        if is_feasible_key(best_cost) != is_feasible_key(self.parent_cost[0]):
            self.delta_scale[:] = 0  # costs and violations have unrelated scales
        self.parent = strings[best_row].copy()
        self.parent_cost = costs[best_row].copy()

    def get_state(self) -> State:
        return {
            "parent": self.parent,
            "cost": self.parent_cost,
            "effects": self.effects,
            "variances": self.effect_variances,
            "scale": self.delta_scale,
            "stalled": self.stagnant_children,
            "boldness": self.sampling_scale,
        }

    def set_state(self, state: State) -> None:
        self.parent = restore_array(state, "parent", self.parent)
        self.parent_cost = restore_array(state, "cost", self.parent_cost)
        self.effects = restore_array(state, "effects", self.effects)
        self.effect_variances = restore_array(state, "variances", self.effect_variances)
        self.delta_scale = restore_array(state, "scale", self.delta_scale)
        self.stagnant_children = state["stalled"]
        self.sampling_scale = state["boldness"]

    def _sample_move_kinds(self, one_count: int, count: int, rng: np.random.Generator) -> Array:
        min_ones, max_ones = self.problem.space.ones or (0, self.problem.n)
        move_kinds = rng.integers(MOVE_DRAW_BOUND, size=count)
        if one_count >= max_ones:
            move_kinds[move_kinds == SET_BIT] = SWAP
        if one_count <= min_ones:
            move_kinds[move_kinds == CLEAR_BIT] = SWAP
        if one_count == 0:
            move_kinds[:] = SET_BIT
        elif one_count == self.problem.n:
            move_kinds[:] = CLEAR_BIT
        return move_kinds

    def _sample_children(self, parent: Array, weights: Floats, count: int, rng: np.random.Generator) -> Array:
        """Return `count` copies of `parent`, each with one bit set, one bit cleared, or both."""
        children = np.tile(parent, (count, 1))
        move_kinds = self._sample_move_kinds(int(np.count_nonzero(parent)), count, rng)
        for new_value, opposite_kind in ((True, CLEAR_BIT), (False, SET_BIT)):
            candidates = np.flatnonzero(parent != new_value)
            if len(candidates) > MAX_CANDIDATE_BITS:
                candidates = rng.choice(candidates, MAX_CANDIDATE_BITS, replace=False)
            if not len(candidates):
                continue
            means = multiply_matrices(self.effects[candidates], weights) * (1 if new_value else -1)
            deviations = np.sqrt(self.effect_variances[candidates] + DRIFT_VARIANCE) * self.sampling_scale
            sampled_deltas = means + deviations * rng.standard_normal((count, len(candidates)))
            [rows] = (move_kinds != opposite_kind).nonzero()
            children[rows, candidates[sampled_deltas.argmin(axis=1)[rows]]] = new_value
        return children

    def _update_effects(self, children: Array, flips: Array, costs: Floats) -> None:
        """Apply one step of the Kalman filter for each child. `flips` has the bits where it differs from the parent."""
        has_same_feasibility = is_feasible_key(costs[:, 0]) == is_feasible_key(self.parent_cost[0])
        is_comparable = has_same_feasibility & (costs[:, 0] < math.inf)
        deltas = costs - self.parent_cost
        if is_comparable.any():
            rates = np.where(self.delta_scale > 0, DELTA_SCALE_RATE, 1)
            self.delta_scale += (abs(deltas[is_comparable]).mean(axis=0) - self.delta_scale) * rates
        max_deltas = np.where(is_comparable, MAX_DELTA, MAX_INCOMPARABLE_DELTA)[:, None]
        with np.errstate(over="ignore"):
            deltas = np.clip(deltas / np.maximum(self.delta_scale, MIN_DELTA_SCALE), -MAX_DELTA, max_deltas)

        noise_variance = NOISE_VARIANCE if self.is_noisy else 0.0
        for child, child_flips, delta in zip(children, flips, deltas, strict=True):
            bits = np.flatnonzero(child_flips)
            if len(bits) > MAX_OBSERVED_FLIPS:
                continue
            signs = 2.0 * child[bits] - 1
            variances = self.effect_variances[bits]
            kalman_gains = variances / (variances.sum() + OBSERVATION_VARIANCE + noise_variance)
            residual = delta - multiply_matrices(signs, self.effects[bits])
            self.effects[bits] += (kalman_gains * signs)[:, None] * residual
            self.effect_variances[bits] = variances * (1 - kalman_gains)

    def _restart_from_archive(self, rng: np.random.Generator) -> Array:
        """Return a new parent, a few moves from an archived string, and that string's complement, which often ties."""
        entries = list(self.archive.entries.values())
        archived_string = np.asarray(entries[rng.integers(len(entries))].solution)
        self.sampling_scale = RESTART_SAMPLING_SCALE
        parent = archived_string
        for _ in range(rng.integers(MAX_RESTART_MOVES + 1)):
            parent = self._sample_children(parent, np.ones(1), 1, rng)[0]
        self.set_parent(parent, math.nan)
        return np.array([parent] if self.problem.space.ones else [parent, ~archived_string])

    def _select_parent_from_front(self, weights: Floats, rng: np.random.Generator) -> None:
        """Select the point with the lowest weighted cost or a random point, with equal probability."""
        assert isinstance(self.archive, ParetoArchive)
        points = self.archive.points
        if rng.random() < 0.5:
            row = multiply_matrices(points, weights / np.maximum(self.delta_scale, MIN_DELTA_SCALE)).argmin()
        else:
            row = rng.integers(len(points))
        self.set_parent(np.asarray(list(self.archive.entries.values())[row].solution), points[row])
        self.effect_variances = np.minimum(self.effect_variances + DRIFT_VARIANCE / self.problem.n, 1)
