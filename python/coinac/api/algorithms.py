"""Finding an algorithm by the name that a checkpoint gives."""

from importlib import import_module

from coinac.core.algorithm import Algorithm

MODULE_BY_ALGORITHM = {
    "COIN": "coinac.permutations.coin.settings",
    "GreedyGA": "coinac.permutations.greedy_ga",
    "CompactGA": "coinac.bits.compact_ga",
    "EDAAC": "coinac.bits.edaac",
    "LinkageEDA": "coinac.bits.linkage.settings",
    "LZWGA": "coinac.bits.lzwga",
    "RunLengthEDA": "coinac.bits.run_length",
}


def find_algorithm_type(name: str) -> type[Algorithm] | None:
    """Return the built-in algorithm called `name`, or one that the program has defined."""
    if name in MODULE_BY_ALGORITHM:
        import_module(MODULE_BY_ALGORITHM[name])
    return Algorithm.find_subclass(name)
