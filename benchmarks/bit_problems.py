"""`LinkageEDA` on user-defined bit problems, compared with gomea. Arguments select sections."""

import math
from functools import partial
from statistics import median

import numpy as np
from bit_objectives import STANDARD_LANDSCAPES, build_standard_landscape, make_knapsack, scramble_landscape
from harness import Row, format_duration, format_median_and_range, map_in_processes, print_sections
from legacy_peers import call_peer, run_gomea_on_landscapes
lazy import ioh

from coinac import BitProblem, CompactGA, LinkageEDA, solve

SEEDS = range(1000, 1005)
KNAPSACK_SEEDS = range(1000, 1100)
BUDGET = 1_000_000
SUITE_BUDGET = 50_000
KNAPSACK_BUDGET = 20_000


def compute_target(optimum):
    return optimum - 1e-9 * abs(optimum) if math.isfinite(optimum) else None


def solve_landscape(landscape, seed, budget, algorithm=None):
    problem = BitProblem(landscape.n, lambda bits: landscape.evaluate(np.asarray(bits)), maximize=True)
    return solve(problem, algorithm, seed=seed, target=compute_target(landscape.optimum), max_evaluations=budget)


def run_both_solvers(name):
    """Return the evaluations and seconds to the optimum, indexed by solver (coinac, gomea), seed and quantity."""
    landscapes = [build_standard_landscape(name, seed, SEEDS[0]) for seed in SEEDS]
    coinac_runs = []
    for landscape, seed in zip(landscapes, SEEDS, strict=True):
        result = solve_landscape(landscape, seed, BUDGET)
        evaluations = result.evaluations if result.stop_reason == "target" else math.inf
        coinac_runs.append((evaluations, result.seconds))
    targets = [compute_target(landscape.optimum) for landscape in landscapes]
    return np.array([coinac_runs, call_peer(run_gomea_on_landscapes, name, list(SEEDS), targets, BUDGET)])


def format_runs(runs):
    evaluations, seconds = runs.T
    return f"{format_median_and_range(evaluations / 1000, '.1f')}, {format_duration(np.median(seconds))}"


def compare_with_gomea():
    measurements = np.array(map_in_processes(run_both_solvers, STANDARD_LANDSCAPES))
    for name, (coinac_runs, gomea_runs) in zip(STANDARD_LANDSCAPES, measurements, strict=True):
        yield Row(f"{name}: thousands of evaluations", format_runs(coinac_runs), format_runs(gomea_runs))
    coinac_seconds, gomea_seconds = np.median(measurements[..., 1], axis=2).sum(axis=0)
    yield Row(
        "All those medians' seconds",
        format_duration(coinac_seconds),
        format_duration(gomea_seconds),
        f"{coinac_seconds / gomea_seconds:.2f}",
    )


def measure_knapsack_gap(algorithm, seed):
    landscape = scramble_landscape(make_knapsack(100, seed), seed)
    return 100 * (1 - solve_landscape(landscape, seed, KNAPSACK_BUDGET, algorithm).value / landscape.optimum)


def measure_knapsacks():
    linkage_gaps = map_in_processes(partial(measure_knapsack_gap, LinkageEDA()), KNAPSACK_SEEDS)
    compact_gaps = map_in_processes(partial(measure_knapsack_gap, CompactGA()), KNAPSACK_SEEDS)
    yield Row(
        "100 knapsacks of 100 items, 20,000 evaluations",
        f"{np.mean(linkage_gaps):.2f} % short",
        f"CompactGA: {np.mean(compact_gaps):.2f} %",
    )


def format_successes(results):
    evaluations = [result.evaluations for result in results if result.stop_reason == "target"]
    if not evaluations:
        return f"0, best {median(result.value for result in results):.5g}"
    return f"{len(evaluations)} in {median(evaluations) / 1000:.1f}"


def measure_pbo_function(function_id):
    function = ioh.get_problem(function_id, 2, 100, ioh.ProblemClass.PBO)  # Instance 2 is masked and rescaled.
    problem = BitProblem(100, lambda bits: function(bits.to_array().tolist()), maximize=True)
    options = {"target": compute_target(function.optimum.y), "max_evaluations": SUITE_BUDGET}
    cells = [
        format_successes([solve(problem, algorithm, seed=seed, **options) for seed in SEEDS])
        for algorithm in (LinkageEDA(), CompactGA())
    ]
    return Row(f"{function.meta_data.name}, optimum {function.optimum.y:.5g}", *cells)


def measure_pbo_suite():
    return map_in_processes(measure_pbo_function, range(1, 26))


SECTIONS = {"gomea": compare_with_gomea, "knapsacks": measure_knapsacks, "suite": measure_pbo_suite}

if __name__ == "__main__":
    print_sections(SECTIONS)
