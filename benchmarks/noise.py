"""Noisy objectives: the bias of the reported value, and the true value of the returned solution."""

from functools import partial
from statistics import mean
from typing import NamedTuple

import numpy as np
from harness import Row, map_in_processes, print_rows
from instances import make_batch_objective, make_uniform_tsp

from coinac import QAP, FlowShop, PermutationProblem, solve

SEEDS = range(1000, 1100)
RELATIVE_DEVIATION = 0.05
PROBLEM_FACTORIES = {
    "a tour of 20": lambda: make_uniform_tsp(20),
    "flow time of 20 jobs": lambda: FlowShop(np.random.default_rng(20).integers(1, 100, (20, 5)), "flow_time"),
    "an assignment of 15": lambda: QAP(*np.random.default_rng(15).integers(0, 10, (2, 15, 15)) ** 2),
}


class Estimate(NamedTuple):
    true_value: float
    reported_value: float
    standard_error: float | None


def solve_with_noise(name, budget, noisy, seed):
    exact_problem = PROBLEM_FACTORIES[name]()
    evaluate_batch = make_batch_objective(exact_problem)
    rng = np.random.default_rng([seed, 1])

    def evaluate_with_noise(orders):
        return evaluate_batch(orders) * rng.normal(1, RELATIVE_DEVIATION, len(orders))

    problem = PermutationProblem(exact_problem.n, evaluate_with_noise, vectorized=True, noisy=noisy)
    result = solve(problem, seed=seed, max_evaluations=budget)
    return Estimate(exact_problem(result.best), result.value, result.standard_error)


def format_gap_and_bias(estimates, best_known):
    gap = mean(estimate.true_value / best_known - 1 for estimate in estimates)
    bias = mean(estimate.reported_value / estimate.true_value - 1 for estimate in estimates)
    return f"truly {gap:+.1%}, reported {bias:+.1%} off".replace("%", " %")


def measure_estimates():
    for name, make_problem in PROBLEM_FACTORIES.items():
        best_known = solve(make_problem(), seed=SEEDS[0]).value
        for budget in (300, 3000):
            resampled = map_in_processes(partial(solve_with_noise, name, budget, None), SEEDS)
            naive = map_in_processes(partial(solve_with_noise, name, budget, False), SEEDS)
            covered_count = sum(abs(reported - true) <= 2 * error for true, reported, error in resampled)
            yield Row(
                f"{name}, {budget:,} evaluations",
                f"{format_gap_and_bias(resampled, best_known)}; "
                f"within two standard errors on {covered_count} of {len(SEEDS)} seeds",
                f"`noisy=False`: {format_gap_and_bias(naive, best_known)}",
            )


if __name__ == "__main__":
    print_rows(measure_estimates())
