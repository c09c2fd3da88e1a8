"""A search over run lengths, for long strings with few switches at unknown positions."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from coinac._kernels.bit_forms import flip_intervals
from coinac.bits.algorithm import BitAlgorithm
from coinac.bits.batches import SwitchBatch, compute_row_width
from coinac.core.algorithm import Strategy
from coinac.core.strategy import Context, State
from coinac.core.types import Batch
from coinac.runtime.types import Floats, Ints
from coinac.runtime.validation import validate_integer

MAX_SWITCH_LIMIT = 100_000

# The trials of one generation.
MAX_ACTIVE_MOVES = 48  # switches that have not converged, each moved in both directions
MAX_CONVERGED_MOVES = 2  # converged switches, moved at a random scale
RANDOM_INTERVAL_COUNT = 4  # intervals at any position, and as many that consist of whole runs
MAX_BISECTIONS = 4

SCALE_DIVISOR = 3  # applied to the scale of a switch whose moves fail in both directions
MIN_ACTIVE_SCALE = 1 / SCALE_DIVISOR  # below this, moves of a single bit have failed, so the switch has converged
SCALE_PER_FLIPPED_BIT = 1.5  # the scale of a new switch, relative to the length of the interval that made it


@dataclass(frozen=True, kw_only=True)
class RunLengthEDA(BitAlgorithm):
    """Finds strings with a small, unknown number of runs, at any length: schedules, masks, change points.

    The model is a string with a scale for each switch. Every sample flips one interval of that string: next to a
    switch, to move it by about its scale; at a random position, to try a new run; or half of an earlier interval
    whose cost per bit was low, to find a run inside it. The improving flips are merged into the next string.

    >>> from coinac import BitString, HiddenTarget, RunLengthEDA, solve
    >>> target = BitString.from_runs([(0, 10**11), (1, 12345), (0, 10**9)])
    >>> solve(HiddenTarget(target), RunLengthEDA(), seed=1).best == target
    True

    Args:
        max_switches: No new runs are tried once the string has this many switches.

    Raises:
        TypeError: If `max_switches` is not a number.
        ValueError: If `max_switches` is not in [2, 100000].
    """

    max_switches: int = 10_000

    def __post_init__(self) -> None:
        max_switches = validate_integer("max_switches", self.max_switches, 2, MAX_SWITCH_LIMIT)
        self._set_validated_fields(max_switches=max_switches)

    def start(self, context: Context) -> Strategy:
        self._validate_context(context)
        return RunLengthStrategy(self, context.problem.n)


class SwitchModel(NamedTuple):
    """The positions of the switches, and the maximum number of bits by which each is moved next."""

    switches: Ints
    scales: Floats

    def apply_flips(self, intervals: Ints, n: int) -> SwitchModel:
        """Return the model with the disjoint `intervals` flipped."""
        positions = np.concatenate((self.switches, intervals.ravel()))
        scales = np.concatenate((self.scales, SCALE_PER_FLIPPED_BIT * np.diff(intervals).repeat(2)))
        positions, first_indices, counts = np.unique(positions, return_index=True, return_counts=True)
        is_switch = (counts % 2 == 1) & (positions < n)
        return SwitchModel(positions[is_switch], scales[first_indices[is_switch]])

    def copy(self) -> SwitchModel:
        return SwitchModel(self.switches.copy(), self.scales.copy())


class Trials(NamedTuple):
    """The genomes of a generation.

    Attributes:
        intervals: The [start, stop) that each string flips. The first is empty, two follow for each moved switch, and
            the rest try new runs.
        moved_indices: The indices of the moved switches.
    """

    intervals: Ints
    moved_indices: Ints


class RunLengthStrategy(Strategy):
    """One run of `RunLengthEDA`.

    Attributes:
        fallback: Flips that improve separately may worsen the cost together. So after a merge, the model with only
            the best flip is kept for one generation. `fallback_cost` is its cost, or inf if there is none.
    """

    stagnation_limit = 500

    def __init__(self, settings: RunLengthEDA, n: int) -> None:
        self.settings = settings
        self.n = n
        self.current = SwitchModel(np.empty(0, dtype=np.int64), np.empty(0))
        self.intervals_to_bisect = np.empty((0, 2), dtype=np.int64)
        self.fallback = self.current
        self.fallback_cost = math.inf

    @property
    def model(self) -> SwitchModel:
        return self.current.copy()

    def sample(self, seed: int) -> Batch:
        rng = np.random.default_rng(seed)
        switches = self.current.switches
        boundaries = np.concatenate(([0], switches, [self.n]))
        moved_indices, move_intervals = self._sample_moves(boundaries, rng)
        parts = [np.zeros((1, 2), dtype=np.int64), move_intervals]
        if len(switches) < self.settings.max_switches:
            starts, stops = self.intervals_to_bisect.T
            parts.append(_split_intervals(starts, (starts + stops) // 2, stops))
            parts.append(_sample_intervals(self.n, rng))
            parts.append(boundaries[_sample_intervals(len(boundaries) - 1, rng)])
        intervals = np.concatenate(parts)
        rows = np.empty((len(intervals), compute_row_width(len(switches) + 2)), dtype=np.int64)
        flip_intervals(switches, intervals, self.n, rows)
        return SwitchBatch(self.n, rows, Trials(intervals, moved_indices))

    def update(self, batch: Batch, costs: Floats, seed: int) -> None:
        assert isinstance(batch, SwitchBatch)
        intervals, moved_indices = batch.genomes
        has_merge_failed = costs.min() > self.fallback_cost
        self.fallback_cost = math.inf
        if has_merge_failed:
            self.current = self.fallback
            return
        first_new_run = 1 + 2 * len(moved_indices)
        if costs[0] < math.inf:
            self.intervals_to_bisect = _select_bisections(intervals[first_new_run:], costs[first_new_run:] - costs[0])

        model = self.current.copy()
        model.scales[moved_indices] /= SCALE_DIVISOR  # a switch whose move is accepted gets a new scale below
        accepted_rows = _select_disjoint_improvements(intervals, costs)
        if len(accepted_rows) > 1:
            self.fallback = model.apply_flips(intervals[accepted_rows[:1]], self.n)
            self.fallback_cost = float(costs[accepted_rows[0]])
        if not accepted_rows:  # drift across a plateau, by a move that adds no switch
            is_neutral = (costs == costs[0]) & (intervals[:, 0] < intervals[:, 1])
            accepted_rows = np.flatnonzero(is_neutral[:first_new_run])[:1].tolist()
        self.current = model.apply_flips(intervals[accepted_rows], self.n) if accepted_rows else model

    def get_state(self) -> State:
        return {
            "switches": self.current.switches,
            "scales": self.current.scales,
            "to_bisect": self.intervals_to_bisect,
            "fallback_switches": self.fallback.switches,
            "fallback_scales": self.fallback.scales,
            "fallback_cost": self.fallback_cost,
        }

    def set_state(self, state: State) -> None:
        self.current = self._validate_model(state["switches"], state["scales"])
        self.intervals_to_bisect = state["to_bisect"]
        self.fallback = self._validate_model(state["fallback_switches"], state["fallback_scales"])
        self.fallback_cost = state["fallback_cost"]
        if (np.diff(self.intervals_to_bisect, prepend=0, append=self.n) < 0).any():
            raise ValueError(f"to_bisect must hold intervals within [0, {self.n}]")

    def _validate_model(self, switches: Ints, scales: Floats) -> SwitchModel:
        if not (np.diff(switches, prepend=-1, append=self.n) > 0).all():
            raise ValueError(f"switches must be strictly ascending in [0, {self.n})")
        if len(scales) != len(switches) or not ((scales >= 0) & (scales <= 2 * self.n)).all():
            raise ValueError(f"scales must have {len(switches)} entries in [0, {2 * self.n}]")
        return SwitchModel(switches, scales)

    def _sample_moves(self, boundaries: Ints, rng: np.random.Generator) -> tuple[Ints, Ints]:
        """Return the indices of some switches, and for each the intervals that move it down and up.

        A switch moves at most to its neighbour in `boundaries`, which is the switches between 0 and n.
        """
        order = rng.permutation(len(self.current.switches))
        is_active = self.current.scales[order] >= MIN_ACTIVE_SCALE
        indices = np.concatenate((order[is_active][:MAX_ACTIVE_MOVES], order[~is_active][:MAX_CONVERGED_MOVES]))
        lower_bounds = boundaries[indices]
        positions = boundaries[indices + 1]
        upper_bounds = boundaries[indices + 2]
        scales = self.current.scales[indices]
        uniforms = rng.random(len(indices))
        scaled_distances = np.ceil(scales * (1 + uniforms) / 2)
        log_uniform_distances = np.float_power(upper_bounds - lower_bounds, uniforms)
        distances = np.where(scales >= MIN_ACTIVE_SCALE, scaled_distances, log_uniform_distances).astype(np.int64)
        starts = np.maximum(positions - distances, lower_bounds)
        stops = np.minimum(positions + distances, upper_bounds)
        return indices, _split_intervals(starts, positions, stops)


def _split_intervals(starts: Ints, middles: Ints, stops: Ints) -> Ints:
    """Return the rows [start, middle) and [middle, stop) for each interval in turn."""
    return np.array([starts, middles, middles, stops]).T.reshape(-1, 2)


def _sample_intervals(n: int, rng: np.random.Generator) -> Ints:
    """Return intervals with log-uniform lengths. They overhang [0, n) and are clipped, so as to cover it evenly."""
    length_exponents, relative_positions = rng.random((2, RANDOM_INTERVAL_COUNT))
    lengths = np.float_power(2.0 * n, length_exponents).astype(np.int64)
    stops = 1 + (relative_positions * (n + lengths - 1)).astype(np.int64)
    return np.array([np.maximum(stops - lengths, 0), np.minimum(stops, n)]).T


def _select_bisections(intervals: Ints, deltas: Floats) -> Ints:
    """Return the non-improving intervals with the lowest increase in cost per bit, of which a part may improve it."""
    lengths = intervals[:, 1] - intervals[:, 0]
    rows = np.flatnonzero((deltas >= 0) & (lengths > 1))
    order = (deltas[rows] / lengths[rows]).argsort(kind="stable")
    selected_intervals: Ints = intervals[rows[order[:MAX_BISECTIONS]]]
    return selected_intervals


def _select_disjoint_improvements(intervals: Ints, costs: Floats) -> list[int]:
    """Return the rows that cost less than row 0, best first, without those that overlap a better selected one."""
    rows = np.flatnonzero(costs < costs[0])
    rows = rows[costs[rows].argsort(kind="stable")]
    interval_by_row: dict[int, tuple[int, int]] = {}
    for row, (start, stop) in zip(rows.tolist(), intervals[rows].tolist(), strict=True):
        if all(stop <= other_start or other_stop <= start for other_start, other_stop in interval_by_row.values()):
            interval_by_row[row] = (start, stop)
    return list(interval_by_row)
