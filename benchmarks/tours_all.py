"""Recall of all optimal tours, with default settings and shuffled cities."""

import itertools
from statistics import mean, median
from typing import NamedTuple

import numpy as np
from harness import Row, format_duration, get_data_directory, print_sections
from instances import (
    convert_to_edge_set,
    enumerate_optimal_tours,
    make_grid_tsp,
    make_lattice_cluster_tsp,
    read_index,
    shuffle_cities,
    shuffle_cities_with_mapping,
)

from coinac import read_tsp, solve

SEEDS = range(1000, 1020)
BETA_SQUARED = 0.3  # The parameter of the F measure.
GENERATED_INSTANCE_COUNT = 8


class Score(NamedTuple):
    f_measure: float
    seconds: float


def score_run(problem, optima, seed, **options):
    """Solve `problem`, and score its solutions against `optima`, the edge sets of all optimal tours."""
    shuffled_problem, original_indices = shuffle_cities_with_mapping(problem, seed)
    result = solve(shuffled_problem, seed=seed, **options)
    found_count = len({convert_to_edge_set(original_indices[tour]) for tour in result.solutions} & optima)
    if found_count == 0:
        return Score(0, result.seconds)
    precision = found_count / len(result.solutions)
    recall = found_count / len(optima)
    return Score((1 + BETA_SQUARED) * precision * recall / (BETA_SQUARED * precision + recall), result.seconds)


def format_scores(scores):
    complete_count = sum(score.f_measure > 1 - 1e-9 for score in scores)
    seconds_per_seed = sum(score.seconds for score in scores) / len(SEEDS)
    return f"{complete_count} of {len(scores)} runs complete; {format_duration(seconds_per_seed)}"


def measure_mstsp():
    data_directory = get_data_directory()
    if not data_directory:
        return
    suite = []
    for name, row in read_index("mstsp").items():
        tours = np.loadtxt(data_directory / "mstsp" / f"{name}.solution", dtype=int)[:, 1:-1]
        problem = read_tsp(data_directory / "mstsp" / f"{name}.tsp", "EUC_2D")
        suite.append((problem, set(map(convert_to_edge_set, tours)), int(row["max_fes"])))
    scores = [score_run(problem, optima, seed) for problem, optima, _ in suite for seed in SEEDS]
    yield Row("MSTSP, 25 instances × 20 seeds, default stop", f"{format_scores(scores)} for the 25")
    f_measure = mean(
        score_run(problem, optima, seed, max_evaluations=budget).f_measure
        for problem, optima, budget in suite
        for seed in SEEDS[:2]
    )
    yield Row("MSTSP at the literature's budgets, 2 seeds", f"F = {f_measure:.3f}")


def measure_grid():
    problem = make_grid_tsp(6)
    results = [solve(shuffle_cities(problem, seed), seed=seed) for seed in SEEDS]
    complete_count = sum((result.value, len(result.solutions)) == (36, 1072) for result in results)
    seconds = median(result.seconds for result in results)
    yield Row("6×6 grid, 1,072 optima, 20 seeds", f"{complete_count} complete; median {format_duration(seconds)}")


def generate_solved_instances():
    """Yield each problem whose optimal tours can be enumerated, with their edge sets."""
    for seed in itertools.count():
        problem = make_lattice_cluster_tsp(seed)
        if optima := enumerate_optimal_tours(problem):
            yield problem, optima


def measure_generated_instances():
    suite = list(itertools.islice(generate_solved_instances(), GENERATED_INSTANCE_COUNT))
    scores = [score_run(problem, optima, seed) for problem, optima in suite for seed in SEEDS]
    sizes = [problem.n for problem, _ in suite]
    optimum_count = sum(len(optima) for _, optima in suite)
    yield Row(
        f"{len(suite)} clustered instances ({min(sizes)}–{max(sizes)} cities, {optimum_count} optima) × 20 seeds",
        f"{format_scores(scores)} for all",
    )


SECTIONS = {"mstsp": measure_mstsp, "grid": measure_grid, "generated": measure_generated_instances}

if __name__ == "__main__":
    print_sections(SECTIONS)
