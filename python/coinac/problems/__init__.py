"""The built-in problems over permutations, each with its own search components."""

lazy from coinac.problems.flowshop.problem import FlowShop
lazy from coinac.problems.qap.problem import QAP
lazy from coinac.problems.sequencing.problem import Sequencing
lazy from coinac.problems.tsp.problem import TSP

__all__ = ["QAP", "TSP", "FlowShop", "Sequencing"]
