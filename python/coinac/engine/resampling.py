"""Choosing and measuring the best solutions of a noisy objective.

The least of many noisy values is biased. So from time to time the candidates race, by successive halving (Karnin,
Koren and Somekh, 2013), and the winners are then evaluated further. Only those held-out values are unbiased.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from coinac.core.archive.base import Archive, ArchiveEntry
from coinac.core.selection import argsort_costs
from coinac.core.types import Batch, Value
from coinac.core.values import convert_to_costs, get_objective_signs, to_exact_number
from coinac.engine.estimation import ResamplingCandidate, estimate_entries, find_distinct_candidates, select_near_best
from coinac.engine.noise_model import NoiseModel
from coinac.runtime.types import Floats

POOL_SIZE = 64  # candidates with the best means since the last race
FULL_RACE_NOISE = 0.05  # of the spread of recent costs: below this, races shrink in proportion
# The factor by which the evaluations grow from one race to the next.
RACE_SPACING = 1.5
BUDGETED_RACE_SPACING = 4

# Sizes are in evaluations.
FIRST_RACE_START = 64
RACE_FRACTION = 0.12  # of the evaluations since the last race
FINAL_RACE_FRACTION = 0.15  # of all evaluations
MIN_FIRST_RACE_SIZE = 4
MIN_RACE_SIZE = 6
MIN_FULL_RACE_SIZE = 24
MIN_FULL_FINAL_RACE_SIZE = 48
MAX_RACE_SIZE = 5000
HELD_OUT_FRACTION = 0.45
MIN_HELD_OUT_PER_WINNER = 12  # where several solutions are reported
MAX_HELD_OUT_PER_WINNER = 100  # where one is


class NoiseResampler:
    """Collects candidates, races them, and estimates the best solutions at any time."""

    def __init__(self, archive: Archive) -> None:
        self.archive = archive
        self.problem = archive.problem
        self.pool: dict[int, ResamplingCandidate] = {}  # by solution hash
        self.racing: list[ResamplingCandidate] = []
        self.winners: list[ResamplingCandidate] = []
        self.batch_size = 0  # of the strategy's latest batch
        self._within: float = archive.within
        self._shape = np.shape(self.problem.maximize)  # of one solution's costs
        self._noise = NoiseModel(self._shape)
        self._pool_cutoff = math.inf  # no single cost from here up enters the pool
        self._pending_indices: list[int] = []  # into `racing`: the evaluations that this round still needs
        self._last_race_start = 0
        self._last_race_end = 0
        self._rounds_left = 0  # before the held-out evaluations
        self._is_first_round = False
        self._round_size = 0
        self._held_out_size = 0

    @property
    def pending(self) -> list[Any]:
        """The solutions that the race is waiting for."""
        return [self.racing[index].solution for index in self._pending_indices]

    @property
    def significant_deviation(self) -> float:
        return self._noise.significant_deviation

    @property
    def measured_value(self) -> Value:
        """The best held-out mean of each objective; NaN before the first race has ended."""
        means = [winner.held_out_mean for winner in self.winners[: None if self._shape else 1]]
        return (
            to_exact_number(get_objective_signs(self.problem.maximize) * np.min(means, axis=0)) if means else math.nan
        )

    def record_differences(self, differences: list[Floats]) -> None:
        """Estimate the noise from differences between two evaluations of a solution, and adopt the archive."""
        self._noise.record_differences(differences)
        if self.archive and not (self.racing or self.winners):
            self.add_entries(self.archive.get_ranked_entries()[:POOL_SIZE])

    def add_entries(self, entries: list[ArchiveEntry]) -> None:
        """Add archived solutions to the pool, unless they are in it."""
        costs = convert_to_costs([entry.value for entry in entries], self.problem.maximize).tolist()
        for solution_hash, entry, cost in zip(self._hash_solutions(entries), entries, costs, strict=True):
            self.pool.setdefault(solution_hash, ResamplingCandidate(entry.solution, [cost]))
        self._trim_pool()

    def record_costs(self, batch: Batch, costs: Floats, repeat_count: int, evaluations: int) -> None:
        """Give the race the costs that it is waiting for, and offer the other solutions to the pool."""
        hashes = self.problem.space.hash_solutions(batch)
        rows = self._record_race_costs(hashes, costs, evaluations) if self.racing else list(range(len(costs)))
        if not rows:
            return
        if searched_rows := [row for row in rows if row >= repeat_count]:
            self.batch_size = len(searched_rows)
            self._noise.record_searched_costs(costs[searched_rows])
        worst_costs = (costs.max(axis=1) if self._shape else costs).tolist()
        rows = [
            row
            for row in rows
            if worst_costs[row] < self._pool_cutoff or (hashes[row] in self.pool and worst_costs[row] < math.inf)
        ]
        if rows:
            for row, solution in zip(rows, self.problem.space.decode_solutions(batch[rows]), strict=True):
                candidate = self.pool.setdefault(hashes[row], ResamplingCandidate(solution, []))
                candidate.searched.append(costs[row].tolist())
            self._trim_pool()

    def start_race_if_due(
        self,
        evaluations: int,
        max_evaluations: float,
        next_batch_size: int,
        get_parents: Callable[[], Sequence[Any]],
        *,
        is_final: bool,
    ) -> None:
        """Start a race if one is due, or if the remaining budget only just holds the final race."""
        if self.racing or not self.pool:
            return
        remaining = max_evaluations - evaluations
        total = evaluations if is_final else max_evaluations
        min_final_size = MIN_FULL_FINAL_RACE_SIZE if is_final else min(total / 3, MIN_FULL_FINAL_RACE_SIZE)
        final_size = self._scale_race_size(max(FINAL_RACE_FRACTION * total, min_final_size))
        size = self._scale_race_size(max(MIN_FULL_RACE_SIZE, RACE_FRACTION * (evaluations - self._last_race_end)))
        # Races before the final one only serve a run that is cut short, so there are few if the budget is known.
        spacing = RACE_SPACING if remaining == math.inf else BUDGETED_RACE_SPACING
        due_at = max(FIRST_RACE_START, self._last_race_start * spacing)
        if is_final or remaining - next_batch_size < final_size:
            size = min(remaining, final_size if is_final else MAX_RACE_SIZE)
        elif evaluations < due_at or remaining - size < 2 * final_size:
            return
        if size >= (self._scale_race_size(MIN_FULL_RACE_SIZE) if self.winners else MIN_FIRST_RACE_SIZE):
            self._last_race_start = evaluations
            self._start_race(int(size), get_parents())

    def estimate_best(
        self, unrecorded: list[ArchiveEntry], archived: list[ArchiveEntry], evaluations: int
    ) -> tuple[list[ArchiveEntry], Any]:
        """Return the best solutions with their estimated values, and the standard errors of those values.

        Args:
            unrecorded: Solutions of an unfinished batch, each with one value.
            archived: The solutions with the best single values, which serve if there are no candidates.
            evaluations: The run's count so far.
        """
        if not (self.winners or self.pool or any(candidate.searched for candidate in self.racing)):
            unrecorded = [*unrecorded, *archived[:POOL_SIZE]]
        challengers = [candidate for candidate in (*self.racing, *self.pool.values()) if candidate not in self.winners]
        known_hashes = set(self._hash_solutions([*self.winners, *challengers]))
        for solution_hash, entry in zip(self._hash_solutions(unrecorded), unrecorded, strict=True):
            if solution_hash not in known_hashes:
                cost = convert_to_costs([entry.value], self.problem.maximize)[0].tolist()
                challengers.append(ResamplingCandidate(entry.solution, [cost]))
        return estimate_entries(self.archive, self._noise, self.winners, challengers, evaluations - self._last_race_end)

    def get_state(self) -> tuple[dict[str, Any], list[Any]]:
        """Return plain data, and the solution of each of its candidates."""
        groups = {"pool": list(self.pool.values()), "racing": self.racing, "winners": self.winners}
        candidates = list(dict.fromkeys(candidate for group in groups.values() for candidate in group))
        state = {
            "costs": [[candidate.searched, candidate.raced, candidate.held_out] for candidate in candidates],
            **{name: list(map(candidates.index, group)) for name, group in groups.items()},
            "batch_size": self.batch_size,
            **self._noise.get_state(),
            "pending_indices": self._pending_indices,
            "last_race_start": self._last_race_start,
            "last_race_end": self._last_race_end,
            "rounds_left": self._rounds_left,
            "is_first_round": self._is_first_round,
            "round_size": self._round_size,
            "held_out_size": self._held_out_size,
        }
        return state, [candidate.solution for candidate in candidates]

    def set_state(self, state: dict[str, Any], solutions: Sequence[Any]) -> None:
        """Restore what `get_state` returned."""
        pairs = zip(solutions, state["costs"], strict=True)
        candidates = [ResamplingCandidate(solution, *costs) for solution, costs in pairs]
        pool = [candidates[index] for index in state["pool"]]
        self.pool = dict(zip(self._hash_solutions(pool), pool, strict=True))
        self.racing = [candidates[index] for index in state["racing"]]
        self.winners = [candidates[index] for index in state["winners"]]
        self.batch_size = int(state["batch_size"])
        self._noise.set_state(state)
        self._pending_indices = list(state["pending_indices"])
        self._last_race_start = int(state["last_race_start"])
        self._last_race_end = int(state["last_race_end"])
        self._rounds_left = int(state["rounds_left"])
        self._is_first_round = bool(state["is_first_round"])
        self._round_size = int(state["round_size"])
        self._held_out_size = int(state["held_out_size"])
        self._trim_pool()

    def _hash_solutions(self, candidates: Sequence[ResamplingCandidate | ArchiveEntry]) -> list[int]:
        return self.problem.space.hash_solution_list([candidate.solution for candidate in candidates])

    def _trim_pool(self) -> None:
        """Sort the pool by mean cost, and keep the best `POOL_SIZE`."""
        entries = list(self.pool.items())
        samples = [candidate.searched for _, candidate in entries]
        means = np.array([costs[0] if len(costs) == 1 else np.mean(costs, axis=0) for costs in samples])
        order = argsort_costs(means)[:POOL_SIZE].tolist() if entries else []
        self.pool = dict(entries[row] for row in order)
        self._pool_cutoff = float(means[order[-1]]) if len(order) == POOL_SIZE and not self._shape else math.inf

    def _scale_race_size(self, full_size: float) -> float:
        size = min(full_size, MAX_RACE_SIZE) * min(1.0, self._noise.compute_relative_noise() / FULL_RACE_NOISE)
        return max(size, min(MIN_RACE_SIZE, full_size))

    def _record_race_costs(self, hashes: list[int], costs: Floats, evaluations: int) -> list[int]:
        """Record the costs that the race is waiting for, and return the other rows."""
        index_by_hash = {solution_hash: index for index, solution_hash in enumerate(self._hash_solutions(self.racing))}
        other_rows = []
        for row, solution_hash in enumerate(hashes):
            index = index_by_hash.get(solution_hash)
            if index is not None and index in self._pending_indices:
                self._pending_indices.remove(index)
                candidate = self.racing[index]
                (candidate.raced if self._rounds_left else candidate.held_out).append(costs[row].tolist())
            else:
                other_rows.append(row)
        if not self._pending_indices:
            self._end_round(evaluations)
        return other_rows

    def _start_race(self, size: int, parents: Sequence[Any]) -> None:
        reports_several = bool(self._shape) or self._within > 0
        max_held_out_size = math.inf if reports_several else MAX_HELD_OUT_PER_WINNER
        self._held_out_size = int(max(2, min(HELD_OUT_FRACTION * size, max_held_out_size)))
        racing_size = size - self._held_out_size
        evaluations_per_entrant = 4 if reports_several else 6
        count = min(POOL_SIZE, max(2, racing_size // evaluations_per_entrant), racing_size)
        entrants = [*self.winners[: count // 2]]
        if len(best_parents := parents[: count // 3]):
            space = self.problem.space
            decoded_parents = space.decode_solutions(space.validate_batch(best_parents))
            entrants += [ResamplingCandidate(solution, []) for solution in decoded_parents]
        entrants += self.pool.values()
        self.racing = [entrants[index] for index in find_distinct_candidates(self.problem, entrants)[:count]]
        searched_by_hash = {solution_hash: candidate.searched for solution_hash, candidate in self.pool.items()}
        for solution_hash, candidate in zip(self._hash_solutions(self.racing), self.racing, strict=True):
            candidate.searched = searched_by_hash.get(solution_hash, candidate.searched)
            candidate.raced = []
        self.pool = {}
        self._pool_cutoff = math.inf
        self._rounds_left = 1 if reports_several else max(1, math.ceil(math.log2(len(self.racing))))
        self._is_first_round = True
        self._round_size = max(1, racing_size // self._rounds_left)
        self._schedule_round(self._round_size)

    def _end_round(self, evaluations: int) -> None:
        sums, degrees = zip(*(candidate.compute_sum_of_squares() for candidate in self.racing), strict=True)
        self._noise.update_variance(sum(sums), sum(degrees))
        if not self._rounds_left:
            measured = [candidate for candidate in self.racing if candidate.finite_held_out]
            self.winners = measured or self.winners
            self.racing = []
            self._last_race_end = evaluations
            return
        means = np.array([candidate.compute_raced_mean(self._shape) for candidate in self.racing])
        regressions = [
            mean - np.mean(candidate.searched, axis=0)
            for candidate, mean in zip(self.racing, means, strict=True)
            if candidate.searched and np.isfinite(mean).all()
        ]
        if regressions and self._is_first_round:
            self._noise.record_regression(np.max(regressions, axis=0))
        order = argsort_costs(means)
        self._rounds_left -= 1
        self._is_first_round = False
        if self._rounds_left:
            order = order[: (len(order) + 1) // 2]
        else:
            max_winners = min(self.archive.capacity, max(1, self._held_out_size // MIN_HELD_OUT_PER_WINNER))
            order = order[select_near_best(means[order], self._within)][:max_winners]
        self.racing = [self.racing[index] for index in order]
        self._schedule_round(self._round_size if self._rounds_left else self._held_out_size)

    def _schedule_round(self, size: int) -> None:
        self._pending_indices = [index % len(self.racing) for index in range(size)]
