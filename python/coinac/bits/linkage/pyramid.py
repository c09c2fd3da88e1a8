"""The parameter-less population pyramid, P3 (Goldman and Punch, 2014), with trials evaluated in batches."""

import math

import numpy as np

from coinac._kernels.bit_forms import pack_masks
from coinac._kernels.linkage_tree import build_clusters, build_trials
from coinac.bits.linkage.sub_strategy import BATCH_SIZE, SubStrategy, draw_seed
from coinac.core.strategy import State, restore_array
from coinac.runtime.types import Array, Floats, Ints

HILL_CLIMBING = -1  # the level of a string that has not entered the pyramid yet
MAX_TREE_BITS = 2000  # for a longer string, each linkage tree covers a random sample of the bits
MAX_POPULATION_BITS = 2**24  # in all strings; at this size the pyramid is cleared
MIN_ADDITIVE_FRACTION = 0.9  # of their separate gains; if merged trials gain less, their clusters are tried again
MIN_SECOND_PASS_GAIN = 0.1  # relative to the first pass, for a second pass of hill climbing to count as a success


class Pyramid(SubStrategy):
    """A random string is hill-climbed by single flips, and then mixed with each level in turn.

    Mixing copies clusters of bits from the level's strings, unless that increases the cost. A string that has improved
    joins the next level. All trials of a batch start from the same string, and the accepted ones are then merged.

    Attributes:
        population: The strings of all levels. `population_levels` has the level of each.
        first_cost: The cost of `population[0]`.
        string: The string being improved. Its `cost` is NaN until it has been evaluated.
        stage_start_cost: Its cost at the start of the current level, or of the current pass of hill climbing.
        pending_spans: The clusters that are still to be tried, as [start, stop) in `bit_order`.
        trial_spans: The cluster of each trial of the last batch. While `merged_trial` is pending, those that improved.
        merged_trial: The union of the accepted trials while it awaits evaluation; otherwise it has no rows.
        predicted_cost: The cost that `merged_trial` reaches if the gains are nearly additive.
        second_pass_probability: A moving average of the success of second passes of hill climbing.
    """

    def __init__(self, n: int) -> None:
        self.n = n
        self.population = np.empty((0, n), dtype=bool)
        self.population_levels = np.empty(0, dtype=np.int64)
        self.first_cost = math.nan

        self.string = np.zeros(n, dtype=bool)
        self.cost = math.nan
        self.level = HILL_CLIMBING
        self.stage_start_cost = math.nan
        self.bit_order: Ints = np.arange(n)
        self.pending_spans: Ints = np.empty((0, 2), dtype=np.int64)
        self.trial_spans: Ints = np.empty((0, 2), dtype=np.int64)
        self.merged_trial = np.empty((0, n), dtype=bool)
        self.predicted_cost = math.nan

        self.pass_count = 0
        self.last_pass_gain = 0.0
        self.second_pass_probability = 1.0

    def start_climb(self, string: Array, cost: float, rng: np.random.Generator) -> None:
        self.string = string.copy()
        self.cost = cost
        self.level = HILL_CLIMBING
        self.pass_count = 0
        self._start_pass(rng)

    def propose_strings(self, rng: np.random.Generator) -> Array:
        if len(self.merged_trial):
            return self.merged_trial
        while not math.isnan(self.cost):
            if not len(self.pending_spans):
                self._start_next_stage(rng)
            elif len(trials := self._build_trials(rng)):
                return trials
        return self.string[None]

    def observe_costs(self, strings: Array, costs: Floats, rng: np.random.Generator) -> None:
        if math.isnan(self.cost):
            self.start_climb(strings[0], float(costs[0]), rng)
        elif len(self.merged_trial):
            self._observe_merged_trial(strings[0], float(costs[0]))
        else:
            self._observe_trials(strings, costs)

    def get_state(self) -> State:
        return {
            "strings": self.population,
            "levels": self.population_levels,
            "first_cost": self.first_cost,
            "string": self.string,
            "cost": self.cost,
            "level": self.level,
            "cost_before": self.stage_start_cost,
            "order": self.bit_order,
            "spans": self.pending_spans,
            "tried": self.trial_spans,
            "merged": self.merged_trial,
            "hoped": self.predicted_cost,
            "passes": self.pass_count,
            "first_gain": self.last_pass_gain,
            "later_gains": self.second_pass_probability,
        }

    def set_state(self, state: State) -> None:
        self.population = state["strings"]
        self.population_levels = state["levels"]
        self.first_cost = state["first_cost"]
        self.string = restore_array(state, "string", self.string)
        self.cost = state["cost"]
        self.level = state["level"]
        self.stage_start_cost = state["cost_before"]
        self.bit_order = state["order"]
        self.pending_spans = state["spans"]
        self.trial_spans = state["tried"]
        self.merged_trial = state["merged"]
        self.predicted_cost = state["hoped"]
        self.pass_count = state["passes"]
        self.last_pass_gain = state["first_gain"]
        self.second_pass_probability = state["later_gains"]

        spans = np.vstack([self.pending_spans, self.trial_spans])
        if ((spans < 0) | (spans > len(self.bit_order))).any():
            raise ValueError(f"the pyramid's spans must be in [0, {len(self.bit_order)}]")
        if ((self.bit_order < 0) | (self.bit_order >= self.n)).any():
            raise ValueError(f"the pyramid's order must be in [0, {self.n})")
        if len(self.population_levels) != len(self.population):
            raise ValueError(f"the pyramid has {len(self.population_levels)} levels for {len(self.population)} strings")
        if self.level != HILL_CLIMBING and self.level not in self.population_levels:
            raise ValueError(f"the pyramid has no string at its current level {self.level}")

    def _build_trials(self, rng: np.random.Generator) -> Array:
        """Return the trials of the next pending clusters. There are none if no donor differs from `string` in them."""
        if self.level == HILL_CLIMBING:  # a flip is a donation from the complement
            population = ~self.string[None]
            donor_rows = np.zeros(1, dtype=np.int64)
        else:
            population = self.population
            donor_rows = np.flatnonzero(self.population_levels == self.level)
        trials = np.empty((BATCH_SIZE, self.n), dtype=bool)
        span_indices = np.empty(BATCH_SIZE, dtype=np.int64)
        trial_count, consumed_count = build_trials(
            self.string.view(np.uint8),
            population.view(np.uint8),
            donor_rows,
            self.bit_order,
            self.pending_spans,
            draw_seed(rng),
            trials.view(np.uint8),
            span_indices,
        )
        self.trial_spans = self.pending_spans[span_indices[:trial_count]]
        self.pending_spans = self.pending_spans[consumed_count:]
        return trials[:trial_count]

    def _observe_trials(self, trials: Array, costs: Floats) -> None:
        """Accept the best trial, and merge into `merged_trial` the other acceptable ones that do not overlap."""
        accepted_rows = np.flatnonzero(costs < self.cost if self.level == HILL_CLIMBING else costs <= self.cost)
        if not len(accepted_rows):
            return
        best_row, *other_rows = accepted_rows[costs[accepted_rows].argsort(kind="stable")].tolist()
        flips = trials ^ self.string
        merged_flips = flips[best_row].copy()
        merged_improving_rows = []
        overlapping_improving_rows = []
        for row in other_rows:
            is_improving = costs[row] < self.cost
            if not (merged_flips & flips[row]).any():
                merged_flips |= flips[row]
                if is_improving:
                    merged_improving_rows.append(row)
            elif is_improving:
                overlapping_improving_rows.append(row)
        if (merged_flips != flips[best_row]).any():
            self.merged_trial = (self.string ^ merged_flips)[None]

        self.predicted_cost = math.inf
        if self.cost < math.inf:
            total_gain = sum(self.cost - float(costs[row]) for row in merged_improving_rows)
            self.predicted_cost = float(costs[best_row]) - MIN_ADDITIVE_FRACTION * total_gain
        self.pending_spans = np.vstack([self.trial_spans[overlapping_improving_rows], self.pending_spans])
        self.trial_spans = self.trial_spans[merged_improving_rows]
        self.string = trials[best_row].copy()
        self.cost = float(costs[best_row])

    def _observe_merged_trial(self, string: Array, cost: float) -> None:
        self.merged_trial = self.merged_trial[:0]
        if cost < self.cost or (cost == self.cost and not len(self.trial_spans)):
            self.string = string.copy()
            self.cost = cost
        if self.cost > self.predicted_cost:  # the clusters interact, so they are tried again
            self.pending_spans = np.vstack([self.trial_spans, self.pending_spans])

    def _start_next_stage(self, rng: np.random.Generator) -> None:
        """Start another pass of hill climbing, mixing with the next level, or a new random string."""
        has_improved = self.cost < self.stage_start_cost
        if self.level == HILL_CLIMBING:
            self._record_pass_gain()
            if has_improved and (self.pass_count > 1 or rng.random() < self.second_pass_probability):
                self._start_pass(rng)
                return
        self.level += 1
        if (has_improved or self.level == 0) and not (self.population == self.string).all(axis=1).any():
            self._add_to_population()
        donors = self.population[self.population_levels == self.level]
        if len(donors):
            self._start_mixing(donors, rng)
        else:
            self.string = rng.random(self.n) < 0.5
            self.cost = math.nan
            self.level = HILL_CLIMBING

    def _start_pass(self, rng: np.random.Generator) -> None:
        self.bit_order = rng.permutation(self.n)
        self.pending_spans = np.arange(self.n)[:, None] + np.arange(2)  # a cluster for each bit
        self.stage_start_cost = self.cost
        self.pass_count += 1

    def _record_pass_gain(self) -> None:
        gain = self.stage_start_cost - self.cost
        if self.pass_count == 2:
            success = 1.0 if gain > MIN_SECOND_PASS_GAIN * self.last_pass_gain else 0.0
            self.second_pass_probability += (success - self.second_pass_probability) / 2
        self.last_pass_gain = gain

    def _add_to_population(self) -> None:
        if self.population.size >= MAX_POPULATION_BITS:
            self.population = self.population[:0]
            self.population_levels = self.population_levels[:0]
        if not len(self.population):
            self.level = 0
            self.first_cost = self.cost
        self.population = np.vstack([self.population, self.string])
        self.population_levels = np.append(self.population_levels, self.level)

    def _start_mixing(self, donors: Array, rng: np.random.Generator) -> None:
        """Queue the clusters of the donors' linkage tree that have several bits: smallest first, ties at random."""
        bits = rng.permutation(self.n)[:MAX_TREE_BITS]
        order, spans = build_clusters(pack_masks(donors[:, bits].T), len(donors))
        sizes = spans[:, 1] - spans[:, 0]
        sorted_spans = spans[np.argsort(sizes + rng.random(len(sizes)))]
        self.bit_order = bits[order]
        self.pending_spans = sorted_spans[np.count_nonzero(sizes == 1) :]
        self.stage_start_cost = self.cost
