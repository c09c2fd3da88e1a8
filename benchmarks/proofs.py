"""Proofs and counts of optimal tours, `alternatives`, and the cost of `within`. Arguments select sections."""

import itertools
from statistics import median

import numpy as np
from harness import Row, format_duration, get_data_directory, print_sections, time_call
from instances import compute_gap, make_grid_tsp, read_index, shuffle_cities

from coinac import most_different, read_tsp, solve

SEEDS = range(1000, 1005)


def load_shuffled_problem(name, seed):
    if name == "8 × 8 grid":
        return shuffle_cities(make_grid_tsp(8), seed)
    return shuffle_cities(read_tsp(next(get_data_directory().glob(f"*/{name}.*tsp"))), seed)


def format_durations(seconds):
    return (
        f"median {format_duration(median(seconds))}, "
        f"from {format_duration(min(seconds))} to {format_duration(max(seconds))}"
    )


def measure_mstsp_proofs():
    directory = get_data_directory() / "mstsp"
    suite = [
        (read_tsp(directory / f"{name}.tsp", "EUC_2D"), len(np.loadtxt(directory / f"{name}.solution", ndmin=2)))
        for name in read_index("mstsp")
    ]
    correct_counts = dict.fromkeys(SEEDS, 0)
    seconds = dict.fromkeys(SEEDS, 0.0)
    for seed in SEEDS:
        for problem, optimum_count in suite:
            result = solve(shuffle_cities(problem, seed), seed=seed, prove=True)
            seconds[seed] += result.seconds
            if result.complete and result.best_count == optimum_count:
                correct_counts[seed] += 1
    yield Row(
        "The 25 MSTSP sets, proved complete",
        f"{min(correct_counts.values())} of 25; {format_durations(seconds.values())}",
    )


def measure_single_proofs():
    for name in ("kroA100", "eil101", "8 × 8 grid", "ftv33", "a280"):
        results = [solve(load_shuffled_problem(name, seed), seed=seed, prove=True, max_seconds=60) for seed in SEEDS]
        counts = {f"{result.best_count:,}" if result.complete else "unproved" for result in results}
        durations = format_durations([result.seconds for result in results])
        yield Row(f"{name}, proved complete", f"{' or '.join(sorted(counts))} tours; {durations}")


def measure_lower_bound():
    result = solve(load_shuffled_problem("pr2392", SEEDS[0]), seed=SEEDS[0], prove=True, max_seconds=30)
    gap = compute_gap(result.value, result.bound)
    yield Row("pr2392, 30 s, one seed", f"{result.value:,}, within {gap:.2f} % of its bound")


def compute_min_distance(problem, tours):
    return min(
        problem.space.compute_distances(first[None], second)[0] for first, second in itertools.combinations(tours, 2)
    )


def measure_alternatives():
    options = {"within": 0.05, "max_seconds": 5}
    for name in ("kroA100", "a280"):
        problems = {seed: load_shuffled_problem(name, seed) for seed in SEEDS}
        distances = [
            compute_min_distance(problem, solve(problem, seed=seed, alternatives=5, **options).solutions)
            for seed, problem in problems.items()
        ]
        problem = problems[SEEDS[0]]
        archive_selection = most_different(problem, solve(problem, seed=SEEDS[0], **options), 5)
        yield Row(
            f"{name}: the closest of 5 tours within 5 %, 5 s",
            f"{min(distances)} to {max(distances)} edges",
            f"chosen from an archive: {compute_min_distance(problem, archive_selection)}",
        )


def time_400_generations(problem, within):
    return min(time_call(solve, problem, seed=seed, within=within, max_generations=400).seconds for seed in SEEDS[:2])


def measure_within_overhead():
    for name in ("kroA100", "a280"):
        problem = load_shuffled_problem(name, SEEDS[0])
        baseline_seconds = time_400_generations(problem, within=0)
        seconds = time_400_generations(problem, within=0.05)
        yield Row(
            f"{name}, 400 generations with within=0.05",
            format_duration(seconds),
            f"without: {format_duration(baseline_seconds)}",
            f"{seconds / baseline_seconds:.2f}×",
        )


SECTIONS = {
    "multimodal": measure_mstsp_proofs,
    "single": measure_single_proofs,
    "bound": measure_lower_bound,
    "alternatives": measure_alternatives,
    "within": measure_within_overhead,
}

if __name__ == "__main__" and get_data_directory():
    print_sections(SECTIONS)
