"""Sequencing: three public collections, and generated instances with all constraints. Arguments select sections."""

import math
from functools import partial
from statistics import geometric_mean, median
from typing import NamedTuple

import numpy as np
from harness import Row, format_duration, get_data_directory, map_in_processes, print_sections, time_call
from instances import compute_gap, read_index
from sequencing_peers import IntegerInstance, run_cp_sat, run_ortools_routing, run_pyvrp

from coinac import NoSolution, Sequencing, read_sequencing, solve

SEEDS = range(1000, 1005)
ROUNDING_TOLERANCE = 0.006  # Some best known values are rounded to two decimals.
PEER_SECONDS = 5
OBJECTIVE_WEIGHTS = {"tardiness": 1, "setup": 1}
FAMILY_COUNT = 12


class Measurements(NamedTuple):
    """Arrays indexed by instance and seed."""

    gaps: np.ndarray
    seconds: np.ndarray


def read_best_known_values(collection, column="best_known"):
    """Map the path of each instance that has a value in `column` to that value."""
    directory = get_data_directory() / collection
    return {directory / name: float(row[column]) for name, row in read_index(collection).items() if row[column]}


def compute_schedule_gap(problem, schedule, best_known):
    value = math.inf if schedule is None else problem(schedule)
    if value <= best_known + ROUNDING_TOLERANCE:
        return 0
    return compute_gap(value, best_known) if best_known else math.inf


def measure_coinac(path, best_known, seed, max_seconds, threads=None, **reader_options):
    """Return the gap, and the seconds until `best_known` or `max_seconds` is reached."""
    problem = read_sequencing(path, **reader_options)
    result = solve(problem, seed=seed, max_seconds=max_seconds, target=best_known + ROUNDING_TOLERANCE, threads=threads)
    return compute_schedule_gap(problem, result.best, best_known), result.seconds


def measure_peer(run_peer, path, best_known, seed, max_seconds=PEER_SECONDS):
    """Return the gap, and the seconds until `best_known` or `max_seconds` is reached."""
    problem = read_sequencing(path)
    criterion = "tardiness" if "tardiness" in problem.labels else "setup"
    options = {} if run_peer is run_ortools_routing else {"seed": seed}
    instance = IntegerInstance(problem, {criterion: 1})
    schedule, seconds = run_peer(instance, max_seconds, best_known + ROUNDING_TOLERANCE, **options)
    gap = compute_schedule_gap(problem, schedule, best_known)
    return gap, max_seconds if gap else seconds


def measure_collection(measure_run, instances, seeds, map_function=map):
    runs = [(path, best_known, seed) for path, best_known in instances.items() for seed in seeds]
    outputs = list(map_function(measure_run, *zip(*runs, strict=True)))
    return Measurements(*np.reshape(outputs, (len(instances), len(seeds), 2)).transpose(2, 0, 1))


def format_measurements(instances, measurements):
    gaps, seconds = measurements
    solved_counts = (gaps == 0).sum(axis=0)
    text = str(solved_counts.min())
    if solved_counts.max() > solved_counts.min():
        text += f" to {solved_counts.max()}"
    text += f" of {len(instances)}, median {format_duration(np.median(seconds))}"
    if failed_count := np.isinf(gaps).any(axis=1).sum():
        text += f"; no schedule, or above 0, on {failed_count}"
    worst_gaps = sorted(zip(gaps.max(axis=1), (path.stem for path in instances), strict=True), reverse=True)
    unsolved = ", ".join(f"{name} {gap:.2f} %" for gap, name in worst_gaps if 0 < gap < math.inf)
    return f"{text}; at worst: {unsolved or 'none'}"


def measure_time_windows():
    if not get_data_directory():
        return
    for objective, column in (("setup", "best_known"), ("makespan", "optimal_makespan")):
        instances = read_best_known_values("tsptw", column)
        measurements = measure_collection(partial(measure_coinac, max_seconds=1, objective=objective), instances, SEEDS)
        yield Row(f"Time windows, {objective}, 1 s", format_measurements(instances, measurements))


def compare_time_windows_with_peers():
    if not get_data_directory():
        return
    instances = read_best_known_values("tsptw")
    measure_run = partial(measure_coinac, max_seconds=PEER_SECONDS, threads=1)
    coinac = measure_collection(measure_run, instances, SEEDS, map_in_processes)
    for name, run_peer, seeds in (("PyVRP", run_pyvrp, SEEDS), ("OR-Tools", run_ortools_routing, SEEDS[:1])):
        peer = measure_collection(partial(measure_peer, run_peer), instances, seeds, map_in_processes)
        speedups = np.median(peer.seconds, axis=1) / np.median(coinac.seconds, axis=1)
        yield Row(
            "Time windows, one core, 5 s",
            format_measurements(instances, coinac),
            f"{name}: {format_measurements(instances, peer)}",
            f"{geometric_mean(speedups):.1f}× sooner ({speedups.min():.2f} to {speedups.max():.0f}); "
            f"later on {sum(speedups < 1)}",
        )


def compare_precedence_with_cp_sat():
    if not get_data_directory():
        return
    instances = read_best_known_values("sop")
    coinac = measure_collection(partial(measure_coinac, max_seconds=2), instances, SEEDS)
    peer = measure_collection(partial(measure_peer, run_cp_sat, max_seconds=2), instances, SEEDS[:1])
    yield Row(
        "Precedence, 2 s", format_measurements(instances, coinac), f"CP-SAT: {format_measurements(instances, peer)}"
    )


def compare_tardiness_with_ortools():
    if not get_data_directory():
        return
    instances = read_best_known_values("wtsds")
    coinac = measure_collection(partial(measure_coinac, max_seconds=5), instances, SEEDS)
    peer = measure_collection(partial(measure_peer, run_ortools_routing), instances, SEEDS[:1], map_in_processes)
    yield Row(
        "Tardiness with set-ups, 5 s",
        format_measurements(instances, coinac),
        f"OR-Tools: {format_measurements(instances, peer)}",
    )


def schedule_greedily(jobs, line_count, durations, setups, first_setups):
    """Append each of `jobs` to the line that is free first. Return the jobs of each line, and each job's start time."""
    end_times = np.zeros(line_count, int)
    routes = [[] for _ in range(line_count)]
    start_times = np.zeros(len(jobs), int)
    for job in jobs:
        line = end_times.argmin()
        route = routes[line]
        start_times[job] = end_times[line] + (setups[route[-1], job] if route else first_setups[job])
        end_times[line] = start_times[job] + durations[job]
        route.append(job)
    return routes, start_times


def generate_instance(n, line_count, seed):
    """Return a problem with every type of constraint, and the routes of a planted schedule that satisfies them."""
    rng = np.random.default_rng(seed)
    durations = rng.integers(10, 60, n)
    families = rng.integers(0, FAMILY_COUNT, n)
    family_setups = rng.integers(5, 30, (FAMILY_COUNT, FAMILY_COUNT))
    np.fill_diagonal(family_setups, 0)
    setups = family_setups[np.ix_(families, families)] + rng.integers(0, 4, (n, n))
    first_setups, last_setups = rng.integers(0, 15, (2, n))
    routes, start_times = schedule_greedily(rng.permutation(n).tolist(), line_count, durations, setups, first_setups)
    end_times = start_times + durations
    time_lags = start_times - end_times[:, None]
    problem = Sequencing(
        durations,
        setups=setups,
        first_setups=first_setups,
        last_setups=last_setups,
        earliest=(0.8 * start_times - rng.integers(0, 300, n)).astype(int).clip(0),
        latest=np.where(rng.random(n) < 0.5, start_times + rng.integers(0, 200, n), np.inf),
        due=(0.85 * start_times + durations + rng.integers(-100, 100, n)).astype(int).clip(durations),
        weights=rng.integers(1, 6, n),
        before=rng.choice(np.argwhere((time_lags >= 0) & (time_lags < 300)), n // 2),
        horizon=int(end_times.max() + 15),
        lines=line_count,
        objective=OBJECTIVE_WEIGHTS,
    )
    return problem, routes


def solve_generated_with_ortools(seed):
    problem, routes = generate_instance(200, 5, seed)
    schedule, _ = run_ortools_routing(IntegerInstance(problem, OBJECTIVE_WEIGHTS), 60, 0, routes)
    return problem(schedule)


def compare_generated_with_peers():
    """The peers start from the planted schedule, because they might not find a feasible one."""
    ortools_values = map_in_processes(solve_generated_with_ortools, SEEDS[:2])
    for instance_seed, ortools_value in zip(SEEDS[:2], ortools_values, strict=True):
        problem, routes = generate_instance(200, 5, instance_seed)
        values = [solve(problem, seed=seed, max_seconds=1).value for seed in SEEDS]
        instance = IntegerInstance(problem, OBJECTIVE_WEIGHTS)
        start_times = np.sort(problem.timetable(instance.encode_routes(routes)), order="item")["start"].tolist()
        schedule, _ = run_cp_sat(instance, 60, 0, instance_seed, routes, start_times)
        cp_sat_text = "none" if schedule is None else f"{problem(schedule):,}"
        yield Row(
            f"200 jobs on 5 lines, instance {instance_seed}, 1 s",
            f"{min(values):,} to {max(values):,}",
            f"in 60 s: OR-Tools {ortools_value:,}, CP-SAT {cp_sat_text}",
        )


def time_to_feasibility(n, line_count, seed):
    problem, _ = generate_instance(n, line_count, seed)
    try:
        return time_call(solve, problem, seed=seed, max_seconds=10, target=1e15).seconds
    except NoSolution:
        return math.inf


def measure_scaling():
    for line_count in (1, 5, 20):
        for n in (200, 500, 1000, 2000):
            seconds = [time_to_feasibility(n, line_count, seed) for seed in SEEDS]
            yield Row(
                f"A feasible schedule, {n:,} jobs on {line_count} lines",
                f"median {median(seconds):.3f} s, worst {max(seconds):.3f} s",
            )


SECTIONS = {
    "windows": measure_time_windows,
    "windows_with_peers": compare_time_windows_with_peers,
    "precedence": compare_precedence_with_cp_sat,
    "tardiness": compare_tardiness_with_ortools,
    "all_constraints": compare_generated_with_peers,
    "scaling": measure_scaling,
}

if __name__ == "__main__":
    print_sections(SECTIONS)
