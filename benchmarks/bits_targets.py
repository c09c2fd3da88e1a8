"""The other long-string algorithms on hidden targets, and all of them through `solve` and through ask and tell."""

import itertools
import random
from pathlib import Path
from statistics import median

import numpy as np
from harness import Row, format_duration, measure_process, print_sections, time_call
from legacy_peers import call_peer, run_gomea_on_hidden_target

import coinac
from coinac import LZWGA, BitProblem, BitString, CompactGA, HiddenTarget, OneMax, RunLengthEDA, Search, solve
from coinac.engine.engine import SearchEngine

SEEDS = range(1000, 1030)
DENSE_BIT_COUNT = 10_000
GOMEA_SETTINGS = {
    "default populations": {},
    "one population of 16": {"base_population_size": 16, "max_number_of_populations": 1},
}
WORKLOAD_SCRIPT = """
import sys
sys.path.insert(0, {directory!r})
from bits_targets import time_workload
print(time_workload({algorithm_name!r}, {n}, {interface!r}))
"""


def make_run_length_target(n, switch_count=20, seed=SEEDS[0]):
    boundaries = [0, *sorted(random.Random(seed).sample(range(1, n), switch_count)), n]
    runs = (((seed + index) % 2, stop - start) for index, (start, stop) in enumerate(itertools.pairwise(boundaries)))
    return HiddenTarget(BitString.from_runs(runs))


def make_random_target(n, seed=SEEDS[0]):
    return HiddenTarget(np.random.default_rng(seed).integers(0, 2, n))


WORKLOADS = {  # Each algorithm's name maps to a problem's name, its factory, and the smaller of two sizes.
    "EDAAC": ("OneMax", OneMax, 10**7),
    "RunLengthEDA": ("20 switches", make_run_length_target, 10**8),
    "CompactGA": ("a random target", make_random_target, 1000),
    "LZWGA": ("OneMax", OneMax, 10**5),
}


def format_results(results):
    seconds = [result.seconds for result in results]
    return (
        f"{sum(result.value == len(result.best) for result in results)} of {len(results)} exact; median "
        f"{median(result.evaluations for result in results):,.0f} evaluations, {format_duration(median(seconds))}; "
        f"slowest {format_duration(max(seconds))}"
    )


def measure_run_length_eda():
    for exponent, switch_count in ((6, 20), (9, 20), (12, 20), (6, 200)):
        results = [
            solve(make_run_length_target(10**exponent, switch_count, seed), RunLengthEDA(), seed=seed) for seed in SEEDS
        ]
        yield Row(f"`RunLengthEDA`, {switch_count} switches in 10^{exponent} bits", format_results(results))


def solve_with_numpy_objective(target, seed):
    expected = target.to_array(np.uint8)

    def count_matches(bits):
        return np.count_nonzero(bits.to_array(np.uint8) == expected)

    problem = BitProblem(len(expected), count_matches, maximize=True)
    result = solve(problem, CompactGA(), seed=seed, target=len(expected))
    assert result.best == target
    return result


def compare_compact_ga_with_gomea():
    problems = {seed: make_random_target(DENSE_BIT_COUNT, seed) for seed in SEEDS[:5]}
    results_by_objective = {
        "`HiddenTarget`": [solve(problem, CompactGA(), seed=seed) for seed, problem in problems.items()],
        "the NumPy objective": [solve_with_numpy_objective(problem.target, seed) for seed, problem in problems.items()],
    }
    for settings_name, settings in GOMEA_SETTINGS.items():
        gomea_runs = [
            call_peer(run_gomea_on_hidden_target, list(problem.target), seed, settings)
            for seed, problem in problems.items()
        ]
        exact_count = sum(is_exact for is_exact, _ in gomea_runs)
        gomea_seconds = median(seconds for _, seconds in gomea_runs)
        for objective_name, results in results_by_objective.items():
            yield Row(
                f"`CompactGA`, {DENSE_BIT_COUNT:,} random bits, {objective_name}",
                format_results(results),
                f"gomea, {settings_name}: {exact_count} of {len(gomea_runs)} exact, {format_duration(gomea_seconds)}",
                f"{gomea_seconds / median(result.seconds for result in results):.1f}× its speed",
            )


def measure_compact_ga_sampling():
    n = 10**6
    generation_count = 1000
    strategy = SearchEngine(OneMax(n), CompactGA(pairs=1), seed=SEEDS[0], threads=1).state.strategy
    assert all(abs(bits.count() / n - 0.5) < 0.005 for bits in strategy.propose_solutions(None, 0))
    seconds = time_call(
        lambda: [len(strategy.propose_solutions(None, seed)) for seed in range(generation_count)]
    ).seconds
    bit_rate = 2 * n * generation_count / seconds
    yield Row("`CompactGA` sampling a million bits, one core", f"{bit_rate / 1e9:.1f} Gbit/s")


def measure_lzwga():
    results = [solve(OneMax(10**6), LZWGA(genes=40_000), seed=seed) for seed in SEEDS[:10]]
    yield Row(
        "`LZWGA(genes=40_000)`, million-bit OneMax",
        format_results(results),
        "published: 18 minutes, 15,400 evaluations",
    )


def time_to_optimum(problem, algorithm, interface, seed):
    if interface == "solve":
        result = solve(problem, algorithm, seed=seed)
    else:
        search = Search(BitProblem(problem.n, maximize=True), algorithm, seed=seed)
        while search.value != problem.n:
            search.tell([problem(bits) for bits in search.ask()])
        result = search.result()
    assert problem(result.best) == problem.n
    return result.seconds


def time_workload(algorithm_name, n, interface):
    """Return the median seconds to the optimum, after a warm-up run that triggers the lazy imports."""
    _, make_problem, _ = WORKLOADS[algorithm_name]
    problem = make_problem(n)
    algorithm = getattr(coinac, algorithm_name)()
    solve(OneMax(8), algorithm, seed=0)
    return median(time_to_optimum(problem, algorithm, interface, seed) for seed in SEEDS[:9])


def measure_workload_in_subprocess(algorithm_name, n, interface):
    """Return the seconds that `time_workload` gives, and the peak memory in MB."""
    directory = str(Path(__file__).parent)
    script = WORKLOAD_SCRIPT.format(directory=directory, algorithm_name=algorithm_name, n=n, interface=interface)
    process = measure_process("-c", script)
    return float(process.stdout), process.peak_megabytes


def measure_interfaces():
    for algorithm_name, (problem_name, _, n) in WORKLOADS.items():
        for interface in ("solve", "ask/tell"):
            small_seconds, small_megabytes = measure_workload_in_subprocess(algorithm_name, n, interface)
            large_seconds, large_megabytes = measure_workload_in_subprocess(algorithm_name, 10 * n, interface)
            yield Row(
                f"`{algorithm_name}` by {interface}, {problem_name}: {n:,} bits, and ten times that",
                f"{format_duration(small_seconds)}, {small_megabytes:.0f} MB; "
                f"{format_duration(large_seconds)}, {large_megabytes:.0f} MB",
                ratio=f"grows {large_seconds / small_seconds:.1f}×",
            )


SECTIONS = {
    "run_length": measure_run_length_eda,
    "gomea": compare_compact_ga_with_gomea,
    "sampling": measure_compact_ga_sampling,
    "lzwga": measure_lzwga,
    "interfaces": measure_interfaces,
}

if __name__ == "__main__":
    print_sections(SECTIONS)
