"""Flow shops and quadratic assignment: the gap to the best known values, after a fixed time on one thread."""

import time
from functools import partial

import numpy as np
from harness import format_median_and_range, get_data_directory, map_in_processes, print_table, select_sections
from instances import compute_gap, read_index, read_taillard_instance
from scipy.optimize import quadratic_assignment
from threadpoolctl import threadpool_limits

from coinac import read_qap, solve

MAX_SECONDS = 5
SEEDS = range(1000, 1005)
# An objective, a size, and the number of the first of the last five instances of that size. Tuning used the others.
FLOWSHOP_GROUPS = [
    ("makespan", "20 × 20", 26),
    ("makespan", "50 × 20", 56),
    ("makespan", "500 × 20", 116),
    ("flow_time", "20 × 20", 26),
    ("flow_time", "100 × 20", 86),
    ("flow_time", "500 × 20", 116),
]


def measure_flowshop_gap(objective, instance_number, seed):
    problem, best_known = read_taillard_instance(f"ta{instance_number:03}", objective)
    result = solve(problem, seed=seed, max_seconds=MAX_SECONDS, threads=1, target=best_known)
    assert problem(result.best) == result.value
    return compute_gap(result.value, best_known)


def measure_flowshops():
    for objective, size, first_number in FLOWSHOP_GROUPS:
        gaps = map_in_processes(partial(measure_flowshop_gap, objective), range(first_number, first_number + 5), SEEDS)
        yield f"{objective}, {size}", f"{np.mean(gaps):.2f}", f"{max(gaps):.2f}"


def run_coinac(problem, seed):
    return solve(problem, seed=seed, max_seconds=MAX_SECONDS, threads=1).value


def run_scipy_with_restarts(problem, seed):
    """Return the minimum cost of FAQ from random starts, as SciPy's manual advises, within `MAX_SECONDS`."""
    options = {"P0": "randomized", "rng": np.random.default_rng(seed)}
    deadline = time.perf_counter() + MAX_SECONDS
    min_cost = np.inf
    with threadpool_limits(1):
        while time.perf_counter() < deadline:
            min_cost = min(min_cost, quadratic_assignment(problem.flow, problem.distance, options=options).fun)
    return min_cost


def compare_qap_with_scipy():
    for file_name, row in read_index("large", "file").items():
        if not file_name.endswith(".dat"):
            continue
        problem = read_qap(get_data_directory() / "large" / file_name)
        cells = []
        for run_solver in (run_coinac, run_scipy_with_restarts):
            values = np.array(map_in_processes(partial(run_solver, problem), SEEDS))
            cells.append(format_median_and_range(compute_gap(values, int(row["best_known"])), ".2f"))
        yield file_name.removesuffix(".dat"), *cells


SECTIONS = {
    "shops": (("Five instances", "Mean % over", "Worst"), measure_flowshops),
    "assignments": (("% over", "coinac", "SciPy"), compare_qap_with_scipy),
}

if __name__ == "__main__" and get_data_directory():
    for headings, measure in select_sections(SECTIONS):
        print_table(headings, measure())
