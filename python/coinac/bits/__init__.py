"""Bit strings, with their search space, problems and algorithms."""

lazy from coinac.bits.bitstring import BitString
lazy from coinac.bits.compact_ga import CompactGA
lazy from coinac.bits.decoding import decode
lazy from coinac.bits.edaac import EDAAC
lazy from coinac.bits.linkage.settings import LinkageEDA
lazy from coinac.bits.lzwga import LZWGA
lazy from coinac.bits.problems import BitProblem, HiddenTarget, OneMax, RoyalRoad, Trap
lazy from coinac.bits.run_length import RunLengthEDA

__all__ = [
    "EDAAC",
    "LZWGA",
    "BitProblem",
    "BitString",
    "CompactGA",
    "HiddenTarget",
    "LinkageEDA",
    "OneMax",
    "RoyalRoad",
    "RunLengthEDA",
    "Trap",
    "decode",
]
