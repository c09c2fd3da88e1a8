"""Two objectives, compared with pymoo's NSGA-II.

The hypervolume is a fraction of the bounding box of all the fronts, extended by a tenth.
"""

from functools import partial

import moocore
import numpy as np
import peers
from harness import (
    format_duration,
    format_median_and_range,
    get_data_directory,
    map_in_processes,
    print_table,
    time_call,
)
from instances import make_batch_objective, read_taillard_instance, wrap_as_black_box

from coinac import TSP, FlowShop, read_tsp, solve

SEEDS = range(1000, 1005)


def run_coinac(problem, budget, seed):
    return solve(wrap_as_black_box(problem), seed=seed, max_evaluations=budget, threads=1).values


def time_nsga2(problem, crossover, budget, seed):
    objective = make_batch_objective(problem)
    return time_call(peers.run_pymoo, problem.n, objective, budget, seed, objective_count=2, crossover=crossover)


def compare_with_nsga2(name, problem, crossover, budget):
    coinac_calls = map_in_processes(partial(time_call, run_coinac, problem, budget), SEEDS)
    nsga2_calls = map_in_processes(partial(time_nsga2, problem, crossover, budget), SEEDS)
    points = np.vstack([front for front, _ in coinac_calls + nsga2_calls])
    ideal_point = points.min(axis=0)
    extent = np.ptp(points, axis=0) * 1.1

    def format_calls(calls):
        volumes = [moocore.hypervolume((front - ideal_point) / extent, ref=[1, 1]) for front, _ in calls]
        seconds = np.median([call.seconds for call in calls])
        return f"{format_median_and_range(volumes, '.2f')}, {format_duration(seconds)}"

    return f"{name}, {crossover} crossover", f"{budget:,}", format_calls(coinac_calls), format_calls(nsga2_calls)


def print_distance_to_exact_points(problem, path):
    exact_points = np.loadtxt(path, delimiter=",", skiprows=1, usecols=(0, 1))
    result = solve(problem, seed=1000, max_seconds=10)
    assert list(map(problem, result.solutions)) == list(map(tuple, result.values.tolist()))
    epsilon = (result.values / exact_points[:, None]).max(axis=2).min(axis=1).max()  # The multiplicative indicator.
    print(f"In 10 s, {len(result.values):,} tours come within {100 * (epsilon - 1):.2f} % of all 52 exact points.")


def print_report(data_directory):
    tsp = TSP([read_tsp(data_directory / "tsplib" / f"kro{letter}100.tsp").matrix for letter in "AB"])
    print_distance_to_exact_points(tsp, data_directory / "biobjective" / "kroAB100_points.csv")
    flowshop = FlowShop(read_taillard_instance("ta051").problem.times, ("makespan", "flow_time"))
    cases = [
        ("ta051", flowshop, "order", 200_000),
        ("kroA100 × kroB100", tsp, "order", 200_000),
        ("kroA100 × kroB100", tsp, "edge", 20_000),  # Edge recombination is better on tours, but slow.
    ]
    rows = (compare_with_nsga2(*case) for case in cases)
    print_table(("Hypervolume, and time", "Evaluations", "coinac", "NSGA-II"), rows)


if __name__ == "__main__" and get_data_directory():
    print_report(get_data_directory())
