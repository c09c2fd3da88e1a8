"""The problem and batch sizes of COIN's strategies that use only costs: those for a black box or a Pareto front."""

from coinac.core.algorithm import check_batch_size

MAX_ITEMS = 5000
MAX_EXHAUSTIVE_ITEMS = 8  # items, up to which every solution is evaluated
MIN_BATCH_SIZE = 16  # an adaptive batch size is a power of two in this range
MAX_BATCH_SIZE = 256
BYTES_PER_ITEM = 8


def check_limits(n: int, population: int | None) -> None:
    """Raise ValueError if `n` items, or a batch of `population` orders of them, are too many."""
    if n > MAX_ITEMS:
        raise ValueError(f"COIN has a limit of n = {MAX_ITEMS:,} on a black box or a front, and this has {n:,}")
    check_batch_size(population or MAX_BATCH_SIZE, BYTES_PER_ITEM * n)
