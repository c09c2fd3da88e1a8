"""What a run found."""

import math
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple, Protocol, cast, overload

from coinac.core.values import format_value, to_exact_number
from coinac.runtime.types import Array, Ints

ARCHIVE_FULL_NOTE = " (archive full: there may be more)"


class ProgressCounters(NamedTuple):
    generation: int
    evaluations: int
    seconds: float


class SolutionsField(Protocol):
    """Tells a type checker that permutations come as one array, and other solutions as a tuple."""

    @overload
    def __get__(self, result: Result[Ints], owner: object, /) -> Ints: ...
    @overload
    def __get__[Solution](self, result: Result[Solution], owner: object, /) -> tuple[Solution, ...]: ...
    def __set__(self, result: object, solutions: Any, /) -> None: ...


@dataclass(frozen=True, eq=False, repr=False)
class Result[Solution = Any]:
    """The outcome of a run. It prints as a short summary.

    Attributes:
        solutions: Every distinct solution kept, best first: a (k, n) array of permutations, or a tuple of `BitString`s.
        values: Their values, with a column for each objective if there are several.
        seed: Replays the run.
        stop_reason: The keyword of the budget that was spent, "target", "patience" (also the default stop), "callback",
            "optimum", "exhausted" or "proved"; "interrupted" or "error" in an exception's result; None from a `Search`.
        history: A record for each generation, with the fields `generation`, `evaluations`, `best`, `mean` and
            `solutions`.
        model: What the algorithm had learnt by the end, such as COIN's matrix.
        last_found: The `generation`, `evaluations` and `seconds` at which the last better or new solution came.
        archive_full: `max_solutions` was reached, so there may be more solutions as good as these.
        standard_error: Under noise, that of `value`, or an array like `values` for a Pareto front; NaN if the run was
            too short to measure it. None without noise.
        optimal: No better solution exists: the problem's optimum is known, every solution has been evaluated, or it
            was proved.
        bound: No solution is better than this. It is `value` if that is optimal, and None if nothing is known.
        best_count: How many best solutions are known to exist, which may be more than are kept. None under noise.
        complete: It is proved that there are no more best solutions than `best_count`.
    """

    # mypy uses the descriptor only if the field has a default.
    solutions: SolutionsField = field(default=cast(SolutionsField, ()), kw_only=True)
    values: Array
    generations: int
    evaluations: int
    seconds: float
    seed: int
    stop_reason: str | None
    history: Array
    algorithm: str
    model: Any
    last_found: ProgressCounters
    archive_full: bool
    standard_error: Any
    violation_calls: int
    optimal: bool
    bound: Any = None
    best_count: int | None = None
    complete: bool = False

    @property
    def best(self) -> Solution:
        """One best solution. A Pareto front has none, and raises `ValueError`."""
        self._require_one_objective("best")
        return self.solutions[0]

    @property
    def value(self) -> float:
        """The best value, exactly as the objective returned it: so it may be an `int` or a `Fraction`."""
        self._require_one_objective("value")
        value: float = to_exact_number(self.values[0])
        return value

    def __repr__(self) -> str:
        lines = self._describe_front() if self.values.ndim == 2 else self._describe_best()
        lines["Solutions"] = self._describe_solution_count()
        lines["Algorithm"] = f"{self.algorithm}, seed {self.seed}"
        lines["Effort"] = f"{self.generations:,} generations, {self.evaluations:,} evaluations, {self.seconds:.3g} s"
        if self.stop_reason:
            lines["Stopped by"] = self.stop_reason
        return format_summary(lines)

    def _describe_front(self) -> dict[str, str]:
        ranges = [f"{format_value(min(column))} to {format_value(max(column))}" for column in self.values.T]
        return {"Front" if self.optimal else "Front found": "; ".join(ranges)}

    def _describe_best(self) -> dict[str, str]:
        text = format_value(self.value)
        if self.standard_error is not None:
            text += f" (noisy: standard error {self.standard_error:.3g})"
        lines = {"Optimum" if self.optimal else "Best found": text}
        if self.bound is not None and not self.optimal:
            lines["Bound"] = format_value(self.bound) + _describe_gap(self.value, self.bound)
        return lines

    def _describe_solution_count(self) -> str:
        kept_count = len(self.solutions)
        best_count = self.best_count or 0
        text = f"{kept_count:,}"
        if self.values.ndim == 1 and (worst := format_value(self.values[-1])) != format_value(self.value):
            text += f", the worst {worst}"
            if self.archive_full:
                text += ARCHIVE_FULL_NOTE
            if self.complete:
                text += f"; exactly {_format_count(best_count)} best"
        elif self.complete:
            text += " (proved to be all)" if best_count == kept_count else f" of exactly {_format_count(best_count)}"
        elif best_count > kept_count:
            text += f" of at least {_format_count(best_count)}"
        elif self.archive_full:
            text += ARCHIVE_FULL_NOTE
        return text

    def _require_one_objective(self, name: str) -> None:
        if self.values.ndim == 2:
            raise ValueError(
                f"a front of {self.values.shape[1]} objectives has no single `{name}`: "
                "choose among `solutions` by their `values`"
            )


def format_summary(text_by_label: dict[str, str]) -> str:
    return "\n".join(f"{label + ':':<13}{text}" for label, text in text_by_label.items())


def _format_count(count: int) -> str:
    return f"{count:,}" if count < 10**18 else f"{Decimal(count):.3e}"


def _describe_gap(value: float, bound: float) -> str:
    if not bound or (value < 0) != (bound < 0):
        return ""
    per_cent = 100 * abs(value - bound) / min(abs(value), abs(bound))
    step = 10.0 ** (math.floor(math.log10(per_cent)) - 1)
    return f", so within {math.ceil(per_cent / step) * step:.3g} % of optimal"  # rounded up, so that it is true
