"""Seconds to the optimum of TSPLIB's smaller instances on one thread, compared with LKH."""

from functools import partial

from harness import (
    format_duration,
    format_median_and_range,
    get_data_directory,
    map_in_processes,
    print_table,
    time_call,
)
from instances import read_index, read_tsplib_instance
from lkh import run_lkh

from coinac import COIN, solve

MAX_SECONDS = 5
SEEDS = range(1000, 1005)
MAX_SMALL_CITY_COUNT = 442


def time_to_optimum(name, solver, seed):
    """Return whether `solver`, an algorithm or "LKH", reached the optimum, and the elapsed seconds."""
    problem, optimum = read_tsplib_instance(name)
    if solver == "LKH":
        length, seconds = run_lkh(problem, optimum, seed, MAX_SECONDS)
        return length == optimum, seconds
    result, seconds = time_call(solve, problem, solver, seed=seed, max_seconds=MAX_SECONDS, target=optimum, threads=1)
    assert problem(result.best) == result.value
    return result.value == optimum, seconds


def measure_solver(name, solver):
    is_solved, seconds = zip(*map_in_processes(partial(time_to_optimum, name, solver), SEEDS), strict=True)
    cell = format_median_and_range(seconds, ".2f")
    return cell if all(is_solved) else f"{cell}, {is_solved.count(False)} unsolved"


def print_report():
    city_counts = {name: int(row["n"]) for name, row in read_index("tsplib").items()}
    small_names = [name for name, city_count in city_counts.items() if city_count <= MAX_SMALL_CITY_COUNT]
    runs = [time_to_optimum(name, COIN(), seed) for name in small_names for seed in SEEDS]
    is_solved, seconds = zip(*runs, strict=True)
    print(
        f"Up to {MAX_SMALL_CITY_COUNT} cities: {sum(is_solved)} of {len(runs)} runs optimal, "
        f"in at most {format_duration(max(seconds))}."
    )
    large_names = sorted(city_counts.keys() - small_names, key=city_counts.get)
    solvers = (COIN(), "LKH", COIN(step=0))
    rows = ((name, *(measure_solver(name, solver) for solver in solvers)) for name in large_names)
    print_table(("Seconds", "coinac", "LKH", "`COIN(step=0)`"), rows)


if __name__ == "__main__" and get_data_directory():
    print_report()
