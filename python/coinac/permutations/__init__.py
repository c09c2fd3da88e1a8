"""The user-defined problem over permutations, and the algorithms for any ordering."""

lazy from coinac.permutations.coin.settings import COIN
lazy from coinac.permutations.diversity import edge_shares, most_different
lazy from coinac.permutations.greedy_ga import GreedyGA
lazy from coinac.permutations.problem import PermutationProblem

__all__ = ["COIN", "GreedyGA", "PermutationProblem", "edge_shares", "most_different"]
