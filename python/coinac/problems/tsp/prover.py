"""`prove=True` for a `TSP`. HiGHS is imported only when the proof starts."""

from contextlib import suppress
from typing import TYPE_CHECKING

from coinac.core.proof import ProofContext, Prover
lazy from coinac.problems.tsp.proof import TourProof, UndecidedError

if TYPE_CHECKING:
    from coinac.problems.tsp.problem import TSP

MAX_CITIES = 5000


class TourProver(Prover):
    def __init__(self, problem: TSP) -> None:
        if problem.n > MAX_CITIES:
            raise ValueError(f"prove=True has a limit of {MAX_CITIES:,} cities, but the problem has {problem.n:,}")
        self._problem = problem

    def prove_optimality(self, context: ProofContext) -> None:
        with suppress(UndecidedError):
            TourProof(self._problem, context).run()
