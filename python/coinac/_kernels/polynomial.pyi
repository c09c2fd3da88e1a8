from typing import final

from coinac.runtime.types import Array, Floats

def evaluate_strings(terms: Array, coefficients: Floats, strings: Array) -> Floats: ...

@final
class Minimiser:
    def __init__(self, n: int, terms: Array, coefficients: Floats, tolerance: float) -> None: ...
    def improve_string(
        self, best: Array, work_budget: int, seed: int, ties: Array, cancellation_flag: Array
    ) -> int: ...
