from coinac.runtime.types import Array, Ints

class Formula:
    constant: int
    per_difference: int
    per_full_block: int
    block: int
    def __init__(self, constant: int = 0, per_difference: int = 0, per_full_block: int = 0, block: int = 1) -> None: ...
    def terms(self) -> tuple[int, int, int, int]: ...

def score_switches(
    rows: Ints, n: int, formula: Formula, reference: Ints, ones_before_word: Ints, values: Ints
) -> None: ...
def score_words(rows: Array, n: int, formula: Formula, reference: Array, values: Ints) -> None: ...
