"""The text, JSON and figures of bit strings."""

from typing import Any

import numpy as np

from coinac.bits.bitstring import BitString
from coinac.core.presenter import GridComparison, Panel, Presenter, format_count
from coinac.core.result import Result
from coinac.core.types import Batch

MAX_PRINTED_RUNS = 8
MAX_PRINTED_BITS = 64
MAX_JSON_RUNS = 100_000  # over all solutions


class BitStringPresenter(Presenter):
    """Presents a bit string as its runs of equal bits, if it has few."""

    def format_solution(self, solution: BitString) -> str:
        runs = _get_runs(solution, MAX_PRINTED_RUNS)
        if runs is not None:
            return ", ".join(format_count(length, "one" if bit else "zero") for bit, length in runs)
        leading_bits = "".join(map(str, solution[:MAX_PRINTED_BITS].astype(int)))
        ellipsis = "..." if len(solution) > MAX_PRINTED_BITS else ""
        return f"{leading_bits}{ellipsis} ({solution.count():,} ones)"

    def convert_to_json(self, solutions: Any) -> list[Any]:
        max_runs = MAX_JSON_RUNS // len(solutions)
        return [{"length": len(bits), "ones": bits.count(), "runs": _get_runs(bits, max_runs)} for bits in solutions]

    def count_item_columns(self) -> int:
        return len(self.problem.names or ())

    def list_panels(self, result: Result) -> list[Panel]:
        return [Panel("bits", (result.best,)), *super().list_panels(result)]

    def compare_solutions(self, batch: Batch) -> GridComparison:
        rows = np.array([np.asarray(solution) for solution in batch])
        return GridComparison("bit", rows != rows[0], is_filled=rows)


def _get_runs(bitstring: BitString, max_runs: int) -> tuple[tuple[int, int], ...] | None:
    """Return the (bit, length) runs, or None if there are more than about `max_runs`."""
    if bitstring.nbytes > 8 * max_runs or len(bitstring.switches) > max_runs:  # `nbytes` avoids computing `switches`
        return None
    return bitstring.runs
