"""Repeats of a user's function, which detect noise and support claims of optimality."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import cycle, islice
from typing import Any

import numpy as np

from coinac.core.archive.base import Archive, ArchiveEntry
from coinac.core.selection import argsort_costs
from coinac.core.types import Batch, Value
from coinac.core.values import is_finite, parse_value, to_exact_number
from coinac.runtime.types import Array, Floats

REPEAT_COUNT = 3  # in one check
CONCLUSIVE_VALUE_COUNT = 3  # distinct reproduced values; fewer may be a floor, or the outcomes of a random trial
INCONCLUSIVE_FINAL_REPEAT_COUNT = 8
MAX_FINAL_REPEATS = INCONCLUSIVE_FINAL_REPEAT_COUNT + 1  # apart from retries of failures
FIRST_PERIODIC_CHECK = 128  # evaluations; the interval then doubles
FIRST_TOLD_CHECK = 20  # evaluations; each is an experiment, so there is one repeat, and the interval then quadruples
MAX_KNOWN_VALUES = 2**16
# A difference is rounding, not noise, if it is below both fractions: of the value, and of the values' range.
ROUNDING = 1e-6
ROUNDING_OF_RANGE = 1e-3


class RepeatChecker:
    """Schedules repeated evaluations, and compares each value with the first value of the same solution.

    Attributes:
        is_noisy: Noise was declared or detected.
        is_contradicted: A solution had two outcomes: values that do not tie, or a value and a failure.
        has_unchecked_values: Some values come from a checkpoint, and the user's functions may have changed since.
        pending: The solutions to evaluate again, without the cache.
    """

    def __init__(self, archive: Archive, *, is_published: bool) -> None:
        """If `is_published` is True, only told values are compared, so that a paper's results never change."""
        self.archive = archive
        self.problem = archive.problem
        self.is_published = is_published
        self.may_repeat = not is_published and self.problem.noisy is not False
        self.is_noisy = bool(self.problem.noisy)
        self.is_contradicted = False
        self.has_unchecked_values = False
        self.pending: list[Any] = []
        self._is_enumerable = self.problem.space.count_solutions() <= MAX_KNOWN_VALUES
        self._first_values: dict[int, Value] = {}  # by solution hash
        self._reproduced_hashes: set[int] = set()
        self._reproduced_values: list[Value] = []
        self._failed: dict[int, Any] = {}  # by hash: the solutions whose only evaluation failed
        self._worst: ArchiveEntry | None = None
        self._worst_cost = -math.inf
        self._cost_range = 0.0
        self._check_count = 0
        self._next_check = FIRST_PERIODIC_CHECK
        self._has_scheduled_final_check = False

    @property
    def has_first_check_pending(self) -> bool:
        return bool(self.pending) and not self._reproduced_values

    @property
    def expects_noise(self) -> bool:
        """Whether noise is likely enough to be detected yet that candidates for a race are worth collecting."""
        return self.problem.noisy is None and (self._is_enumerable or not self._is_conclusive)

    @property
    def supports_claims(self) -> bool:
        """Whether the values can be trusted to show that, once all solutions are evaluated, none is better."""
        if self.is_noisy or self.is_contradicted or self.has_unchecked_values:
            return False
        if self.problem.noisy is False:  # the user states that values reproduce
            return True
        best_entries = self.archive.get_best_entries()
        return not (self.pending or self._failed or self._is_flat(best_entries)) and self._is_any_reproduced(
            best_entries
        )

    def compare_values(
        self, batch: Batch, values: Sequence[Value], repeat_count: int, *, check_all: bool = False
    ) -> list[Floats]:
        """Compare a batch's values with earlier ones, and return the differences if they show or measure noise.

        Args:
            repeat_count: How many of the first rows are independent evaluations. A later row may come from the cache,
                so it can contradict a value, but cannot reproduce it.
            check_all: Compare the later rows too, even if the search space is too large to remember them.
        """
        remembered_count = len(values) if self._is_enumerable and not self.is_published else repeat_count
        compared_count = len(values) if check_all else remembered_count
        if not compared_count or (self.is_noisy and not self.pending):
            return []
        hashes = self.problem.space.hash_solutions(batch if compared_count == len(values) else batch[:compared_count])
        differences = []
        for row, (solution_hash, value) in enumerate(zip(hashes, values, strict=False)):
            if solution_hash in self._first_values:
                differences += self._compare_value(
                    solution_hash, to_exact_number(value), is_independent=row < repeat_count
                )
            elif row < remembered_count:
                self._first_values[solution_hash] = value
        if self.pending:
            self._remove_pending(hashes[:repeat_count])
        if len(self._first_values) > 2 * MAX_KNOWN_VALUES and not self.pending:
            self._first_values = dict(islice(self._first_values.items(), MAX_KNOWN_VALUES, None))
        return differences if self.is_noisy else []

    def record_extremes(
        self,
        batch: Batch,
        values: Sequence[Value],
        costs: Floats,
        violating_rows: Collection[int],
        *,
        is_enumeration: bool,
    ) -> None:
        """Remember the worst and the failed solutions of an enumeration, which the final check repeats."""
        if self.is_noisy or not self.may_repeat or not (self._is_enumerable or is_enumeration):
            return
        first_costs = costs.reshape(len(costs), -1)[:, 0]
        worst_row = int(first_costs.argmax())
        if first_costs[worst_row] == math.inf:
            is_failed = first_costs == math.inf
            worst_row = int(np.where(is_failed, -math.inf, first_costs).argmax())
            is_failed[list(violating_rows)] = False
            self._record_failures(batch, np.flatnonzero(is_failed))
        if self._worst_cost < first_costs[worst_row] < math.inf:
            self._worst_cost = float(first_costs[worst_row])
            self._worst = ArchiveEntry(
                self.problem.space.decode_solutions(batch[[worst_row]])[0], to_exact_number(values[worst_row])
            )

    def schedule_checks(self, batch: Batch, values: Sequence[Value], costs: Floats, evaluations: int) -> None:
        """Schedule any repeats that are due after this batch. They depend on counts alone, so that runs repeat."""
        if self._has_scheduled_final_check or (self._is_conclusive and evaluations < self._next_check):
            return
        if self.pending or not self.may_repeat or (self.is_noisy and self._check_count):
            return
        if not self._is_conclusive:
            self._schedule_new_values(batch, values, costs)
        if evaluations >= self._next_check and not self.pending:
            self._next_check = 2 * evaluations
            self.schedule_best()

    def schedule_told_check(self, evaluations: int) -> None:
        """Under ask and tell, schedule a repeat of one best solution if it is due."""
        is_due = evaluations >= FIRST_TOLD_CHECK * 4**self._check_count and not self._has_scheduled_final_check
        if is_due and self.may_repeat and self.archive and not (self.pending or self.is_noisy or self._is_conclusive):
            self._schedule_repeats(self.archive.get_best_entries()[::-1], 1)

    def schedule_best(self) -> None:
        """Schedule repeats of the best solutions, unless the evidence on them suffices."""
        if self.pending or self.is_noisy or not self.may_repeat or not self.archive:
            return
        entries = self.archive.get_best_entries()
        if not self._is_conclusive:
            self._schedule_repeats(entries[::-1], REPEAT_COUNT)
        elif not self._is_any_reproduced(entries):
            self._schedule_repeats(entries, 1)

    def schedule_final_check(self, *, is_told: bool) -> None:
        """After all solutions have been evaluated, schedule the repeats that `supports_claims` needs."""
        if self._has_scheduled_final_check or self.is_noisy or not self.may_repeat:
            return
        self._has_scheduled_final_check = True
        if is_told:
            self.cancel_pending()
        entries = self.archive.get_best_entries()
        if entries and not is_told:
            self._schedule_repeats(
                entries[::-1], REPEAT_COUNT if self._is_conclusive else INCONCLUSIVE_FINAL_REPEAT_COUNT
            )
            self._schedule_repeats([self._worst] if self._worst else [], 1)  # a rare outlier is most likely there
        elif not self._is_any_reproduced(entries):
            self._schedule_repeats(entries, 1)
        self.schedule_failures()

    def schedule_failures(self) -> None:
        """Schedule a retry of each failure: NaN may mean that a solution is infeasible, or that one call crashed."""
        if self._failed:
            self._schedule_repeats(
                [ArchiveEntry(solution, math.nan) for solution in self._failed.values()], len(self._failed)
            )
            self._failed = {}

    def mark_noisy(self) -> None:
        self.is_noisy = True
        self.pending = []

    def cancel_pending(self) -> None:
        self.pending = []

    def begin_proof(self) -> None:
        """Prepare for an enumeration that evaluates every solution afresh."""
        self._remember_values(list(self.archive.entries.values()))
        self._has_scheduled_final_check = False
        self.has_unchecked_values = False

    def get_state(self, *, is_told: bool) -> tuple[dict[str, Any], list[Any]]:
        """Return plain data, and the solutions that go with it: pending, then failed, then the worst."""
        pending_hashes = set(self.problem.space.hash_solution_list(self.pending))
        first_values = [
            [solution_hash, to_exact_number(value)]
            for solution_hash, value in self._first_values.items()
            if is_told or solution_hash in pending_hashes
        ]
        state = {
            "is_noisy": self.is_noisy,
            "is_contradicted": self.is_contradicted,
            "has_unchecked_values": self.has_unchecked_values,
            "pending_count": len(self.pending),
            "failed_count": len(self._failed),
            "first_values": first_values,
            "reproduced_hashes": sorted(self._reproduced_hashes),
            "reproduced_values": self._reproduced_values,
            "worst": self._worst and [self._worst.value, self._worst_cost],
            "cost_range": self._cost_range,
            "check_count": self._check_count,
            "next_check": self._next_check,
            "has_scheduled_final_check": self._has_scheduled_final_check,
        }
        return state, [*self.pending, *self._failed.values(), *([self._worst.solution] if self._worst else [])]

    def set_state(self, state: dict[str, Any], solutions: Sequence[Any]) -> None:
        """Restore what `get_state` returned. A `noisy` setting of the problem overrides the saved detection."""
        self.is_noisy = bool(state["is_noisy"]) if self.problem.noisy is None else self.problem.noisy
        self.is_contradicted = bool(state["is_contradicted"])
        # A few solutions are verified on resume, but a user's function may have changed on any of the others.
        has_functions = self.problem.objective is not None or self.problem.violation is not None
        self.has_unchecked_values = bool(state["has_unchecked_values"]) or has_functions
        pending_count = state["pending_count"]
        self.pending = list(solutions[:pending_count])
        failed = solutions[pending_count : pending_count + state["failed_count"]]
        self._failed = dict(zip(self.problem.space.hash_solution_list(failed), failed, strict=True))
        self._first_values = {solution_hash: parse_value(value) for solution_hash, value in state["first_values"]}
        self._reproduced_hashes = set(state["reproduced_hashes"])
        self._reproduced_values = list(map(parse_value, state["reproduced_values"]))
        if state["worst"]:
            self._worst = ArchiveEntry(solutions[-1], parse_value(state["worst"][0]))
            self._worst_cost = float(state["worst"][1])
        self._cost_range = float(state["cost_range"])
        self._check_count = int(state["check_count"])
        self._next_check = int(state["next_check"])
        self._has_scheduled_final_check = bool(state["has_scheduled_final_check"])

    @property
    def _is_conclusive(self) -> bool:
        return len(self._reproduced_values) >= CONCLUSIVE_VALUE_COUNT

    def _is_flat(self, best_entries: list[ArchiveEntry]) -> bool:
        """Return whether all solutions tie, which is also what a trial that seldom succeeds looks like."""
        return 1 < len(best_entries) == self.problem.space.count_solutions()

    def _is_any_reproduced(self, entries: list[ArchiveEntry]) -> bool:
        hashes = self.problem.space.hash_solution_list([entry.solution for entry in entries])
        return not self._reproduced_hashes.isdisjoint(hashes)

    def _compare_value(self, solution_hash: int, value: Value, *, is_independent: bool) -> list[Floats]:
        """Return the difference from the solution's first value, or nothing if either evaluation failed."""
        first_value = to_exact_number(self._first_values[solution_hash])
        if is_independent:
            self._failed.pop(solution_hash, None)
        if not (is_finite(value) and is_finite(first_value)):
            self.is_contradicted |= is_finite(value) or is_finite(first_value)
            if is_finite(value):
                self._first_values[solution_hash] = value
            elif is_independent and self._is_enumerable:
                self._reproduced_hashes.add(solution_hash)
            return []
        pairs = list(zip(value, first_value, strict=True)) if isinstance(value, tuple) else [(value, first_value)]
        for new, old in pairs:
            if (difference := abs(new - old)) > self.archive.tolerance.get_margin(old):
                self.is_contradicted = True
                is_rounding = difference <= min(ROUNDING * abs(old), ROUNDING_OF_RANGE * self._cost_range)
                self.is_noisy |= self.problem.noisy is None and not is_rounding
        if is_independent:
            self._reproduced_hashes.add(solution_hash)
            if not self._is_conclusive and first_value not in self._reproduced_values:
                self._reproduced_values.append(first_value)
        return [np.array([float(new - old) for new, old in pairs])]

    def _record_failures(self, batch: Batch, rows: Array) -> None:
        if len(rows):
            hashes = self.problem.space.hash_solutions(batch[rows])
            for solution_hash, solution in zip(hashes, self.problem.space.decode_solutions(batch[rows]), strict=True):
                if solution_hash not in self._reproduced_hashes:
                    self._failed[solution_hash] = solution

    def _remove_pending(self, hashes: Sequence[int]) -> None:
        repeat_counts = Counter(hashes)
        still_pending = []
        for solution_hash, solution in zip(
            self.problem.space.hash_solution_list(self.pending), self.pending, strict=True
        ):
            repeat_counts[solution_hash] -= 1
            if repeat_counts[solution_hash] < 0:
                still_pending.append(solution)
        self.pending = [] if self.is_noisy else still_pending

    def _schedule_new_values(self, batch: Batch, values: Sequence[Value], costs: Floats) -> None:
        """Schedule the best, the worst and the median of the values that have not been reproduced yet."""
        rows = [row for row in argsort_costs(costs).tolist() if costs[row].max() < math.inf]
        row_by_value = {to_exact_number(values[row]): row for row in rows}
        if rows:
            self._cost_range = max(self._cost_range, float(np.ptp(costs[rows], axis=0).min()))
        new_values = [value for value in row_by_value if value not in self._reproduced_values]
        if new_values:
            chosen = dict.fromkeys([new_values[0], new_values[-1], new_values[len(new_values) // 2]])
            solutions = self.problem.space.decode_solutions(batch[[row_by_value[value] for value in chosen]])
            self._schedule_repeats(list(map(ArchiveEntry, solutions, chosen, strict=True)), REPEAT_COUNT)

    def _schedule_repeats(self, entries: list[ArchiveEntry], count: int) -> None:
        """Schedule `count` repeats, taking `entries` in turn."""
        entries = list(islice(cycle(entries), count))
        self._remember_values(entries)
        self.pending += [entry.solution for entry in entries]
        self._check_count += 1

    def _remember_values(self, entries: list[ArchiveEntry]) -> None:
        for solution_hash, entry in zip(
            self.problem.space.hash_solution_list([entry.solution for entry in entries]), entries, strict=True
        ):
            self._first_values.setdefault(solution_hash, entry.value)
