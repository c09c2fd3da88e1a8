"""Estimation-of-distribution search: EDAAC for huge bit strings, COIN for all the best orderings.

Each name is imported on its first use, since a program seldom needs them all.
"""

from coinac.runtime.version import __version__ as __version__
lazy import coinac.plot as plot
lazy from coinac.api.repeat import Runs, repeat
lazy from coinac.api.search import Search
lazy from coinac.api.solve import solve
lazy from coinac.bits import (
    EDAAC,
    LZWGA,
    BitProblem,
    BitString,
    CompactGA,
    HiddenTarget,
    LinkageEDA,
    OneMax,
    RoyalRoad,
    RunLengthEDA,
    Trap,
    decode,
)
lazy from coinac.core.errors import CheckpointError, LongRunWarning, NoSolution
lazy from coinac.core.result import Result
lazy from coinac.formats import (
    FormatError,
    bundled,
    read_flowshop,
    read_qap,
    read_sequencing,
    read_tours,
    read_tsp,
    write_csv,
    write_tours,
)
lazy from coinac.permutations import COIN, GreedyGA, PermutationProblem, edge_shares, most_different
lazy from coinac.problems import QAP, TSP, FlowShop, Sequencing

__all__ = [
    "COIN",
    "EDAAC",
    "LZWGA",
    "QAP",
    "TSP",
    "BitProblem",
    "BitString",
    "CheckpointError",
    "CompactGA",
    "FlowShop",
    "FormatError",
    "GreedyGA",
    "HiddenTarget",
    "LinkageEDA",
    "LongRunWarning",
    "NoSolution",
    "OneMax",
    "PermutationProblem",
    "Result",
    "RoyalRoad",
    "RunLengthEDA",
    "Runs",
    "Search",
    "Sequencing",
    "Trap",
    "bundled",
    "decode",
    "edge_shares",
    "most_different",
    "plot",
    "read_flowshop",
    "read_qap",
    "read_sequencing",
    "read_tours",
    "read_tsp",
    "repeat",
    "solve",
    "write_csv",
    "write_tours",
]
