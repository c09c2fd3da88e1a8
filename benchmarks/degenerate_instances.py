"""Cases that standard benchmarks lack: short time limits, duplicate points, sparse graphs and many near-optima."""

import numpy as np
from harness import Row, format_duration, print_sections, time_call
from instances import estimate_optimal_tour_length

from coinac import TSP, FlowShop, solve

SEEDS = range(1000, 1005)


def format_slowest(calls):
    return format_duration(max(call.seconds for call in calls))


def measure_short_time_limits():
    for city_count, max_seconds in ((20_000, 0.5), (100_000, 1)):
        problems = (TSP.from_points(np.random.default_rng(seed).random((city_count, 2))) for seed in SEEDS)
        calls = [time_call(solve, problem, seed=SEEDS[0], max_seconds=max_seconds) for problem in problems]
        worst_gap = max(call.output.value for call in calls) / estimate_optimal_tour_length(city_count) - 1
        yield Row(
            f"{city_count:,} uniform points, `max_seconds={max_seconds}`",
            f"at most {100 * worst_gap:.0f} % over 0.7124·√n, in {format_slowest(calls)}",
        )


def time_to_target_and_default_stop(points, target, seed):
    calls = [time_call(solve, TSP.from_points(points), seed=seed, target=option) for option in (target, None)]
    assert all(call.output.value < target * (1 + 1e-9) for call in calls)
    return [call.seconds for call in calls]


def measure_duplicate_points():
    duplicate_seconds = []
    distinct_seconds = []
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        sites = rng.random((50, 2))
        stops = rng.permutation(sites.repeat(40, axis=0))
        target = solve(TSP.from_points(sites), seed=seed).value
        duplicate_seconds.append(time_to_target_and_default_stop(stops, target, seed))
        distinct_seconds.append(time_to_target_and_default_stop(sites, target, seed))
    yield Row(
        "50 sites with 40 stops at each: time to the sites' best tour; to the default stop",
        "; ".join(map(format_duration, np.max(duplicate_seconds, axis=0))),
        "the 50 sites alone: " + "; ".join(map(format_duration, np.max(distinct_seconds, axis=0))),
    )


def make_sparse_tsp(seed):
    rng = np.random.default_rng(seed)
    matrix = np.full((150, 150), np.inf)
    planted_tour = rng.permutation(150)
    matrix[planted_tour, np.roll(planted_tour, -1)] = rng.integers(1, 100, 150)
    matrix[*rng.integers(150, size=(2, 75))] = rng.integers(1, 100, 75)
    return TSP(np.minimum(matrix, matrix.T))


def measure_sparse_graphs():
    calls = [time_call(solve, make_sparse_tsp(seed), seed=seed, max_generations=1) for seed in range(1000, 1100)]
    yield Row(
        "150 cities, a planted tour and 75 other edges",
        f"a tour on all {len(calls)} seeds, in at most {format_slowest(calls)}",
    )


def measure_near_optimal_enumeration():
    for job_count in (9, 10):
        shops = (FlowShop(np.random.default_rng(seed).integers(1, 99, (job_count, 3)), "flow_time") for seed in SEEDS)
        calls = [time_call(solve, shop, seed=SEEDS[0], within=0.05) for shop in shops]
        assert all(call.output.optimal for call in calls)
        yield Row(f"Every order within 5 % of the best flow time, {job_count} × 3", f"at most {format_slowest(calls)}")


SECTIONS = {
    "time_limits": measure_short_time_limits,
    "duplicate_points": measure_duplicate_points,
    "sparse_graphs": measure_sparse_graphs,
    "enumeration": measure_near_optimal_enumeration,
}

if __name__ == "__main__":
    print_sections(SECTIONS)
