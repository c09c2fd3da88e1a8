from coinac.core.types import Array, Floats

TILE_WORDS: int

def sample(planes: Array, n: int, key: int, children: Array) -> None: ...
def learn(planes: Array, n: int, children: Array, winner: int) -> None: ...
def sprint(
    planes: Array,
    n: int,
    key: int,
    terms: tuple[int, ...],
    reference: Array,
    newsworthy: float,
    known: Array,
    children: Array,
    values: Floats,
) -> int: ...
