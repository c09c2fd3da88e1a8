"""Large TSP instances on one thread, compared with LKH. Arguments select sections."""

import operator
import tempfile
from functools import partial

import numpy as np
from harness import (
    format_median_and_range,
    get_data_directory,
    map_in_processes,
    measure_process,
    print_table,
    select_sections,
)
from instances import Instance, compute_gap, estimate_optimal_tour_length, read_index, shuffle_cities
from lkh import run_lkh

from coinac import COIN, TSP, read_tsp, solve

MAX_SECONDS = 10
SEEDS = range(1000, 1005)
OPTIMUM_SEEDS = range(1000, 1010)
ABLATION_SEEDS = range(1000, 1006)
SCALE_SCRIPT = """
from coinac import *; import numpy as np
problem = TSP.from_points(np.load({path!r}))
print(*(solve(problem, seed=1000, max_seconds=seconds).value for seconds in (1, 3, 10, 60)))
"""


def load_instance(name):
    """Return a public instance, or generate one for a `name` such as "uniform 2,000" or "clustered 5,000".

    Clusters are normally distributed, as in the DIMACS challenge. A generated instance has no best known value.
    """
    distribution, _, size_text = name.partition(" ")
    if not size_text:
        problem = shuffle_cities(read_tsp(get_data_directory() / "large" / f"{name}.tsp"), 0)
        return Instance(problem, int(read_index("large", "file")[f"{name}.tsp"]["best_known"]))
    n = int(size_text.replace(",", ""))
    rng = np.random.default_rng(n)
    points = rng.random((n, 2))
    if distribution == "clustered":
        points = points[rng.integers(n // 100, size=n)] + rng.normal(0, n**-0.5, (n, 2))
    return Instance(TSP.from_points((points * 1e6).round(), "EUC_2D"), None)


def filter_public_names(*names):
    """Return `names` if the public instances are available, and otherwise none."""
    return names if get_data_directory() else ()


def format_gaps(lengths, best_known):
    return format_median_and_range([compute_gap(length, best_known) for length in lengths], ".3f")


def solve_with_coinac(name, seed):
    problem, best_known = load_instance(name)
    return solve(problem, seed=seed, max_seconds=MAX_SECONDS, threads=1, target=best_known)


def solve_with_lkh(name, seed):
    """Run LKH with twice coinac's time limit."""
    return run_lkh(*load_instance(name), seed, 2 * MAX_SECONDS)


def compare_with_lkh():
    public_names = filter_public_names("fl3795", "fnl4461", "pla7397", "pla33810")
    for name in (*public_names, "uniform 2,000", "clustered 5,000", "clustered 15,000"):
        tasks = [partial(solver, name, seed) for solver in (solve_with_lkh, solve_with_coinac) for seed in SEEDS]
        outputs = map_in_processes(operator.call, tasks)
        lkh_lengths, lkh_seconds = np.array(outputs[: len(SEEDS)]).T
        coinac_lengths = [result.value for result in outputs[len(SEEDS) :]]
        best_known = load_instance(name).best_known or min(*coinac_lengths, *lkh_lengths)
        yield (
            name,
            format_gaps(coinac_lengths, best_known),
            format_gaps(lkh_lengths, best_known),
            f"{np.median(lkh_seconds):.0f} s",
        )


def measure_time_to_optimum():
    for name in filter_public_names("pcb1173", "d1291", "fl1577"):
        results = map_in_processes(partial(solve_with_coinac, name), OPTIMUM_SEEDS)
        solved_count = sum(result.stop_reason == "target" for result in results)
        seconds = [result.seconds for result in results]
        yield name, f"{solved_count} of {len(results)}", format_median_and_range(seconds, ".1f")


def record_convergence(name, seed, step):
    """Return an array with the elapsed seconds and the best length after each generation."""
    curve = []

    def record_point(search):
        curve.append((search.seconds, search.value))

    problem = load_instance(name).problem
    solve(problem, COIN(step=step), seed=seed, max_seconds=MAX_SECONDS, threads=1, callback=record_point)
    return np.array(curve)


def format_time_to_length(curves, length):
    seconds = [min(curve[curve[:, 1] <= length, 0], default=MAX_SECONDS) for curve in curves]
    return f"{np.median(seconds):.1f} s"


def measure_learning_ablation():
    """Yield the gaps with and without learning, and the time of each to reach the median final length of `step=0`."""
    public_names = filter_public_names("fnl4461", "pla7397")
    for name in (*public_names, "uniform 2,000", "clustered 5,000", "uniform 10,000", "uniform 30,000"):
        learning_curves = map_in_processes(partial(record_convergence, name, step=None), ABLATION_SEEDS)
        ablated_curves = map_in_processes(partial(record_convergence, name, step=0), ABLATION_SEEDS)
        learning_lengths = [curve[-1, 1] for curve in learning_curves]
        ablated_lengths = [curve[-1, 1] for curve in ablated_curves]
        best_known = load_instance(name).best_known or min(learning_lengths + ablated_lengths)
        target = np.median(ablated_lengths)
        yield (
            name,
            format_gaps(learning_lengths, best_known),
            format_gaps(ablated_lengths, best_known),
            f"{format_time_to_length(learning_curves, target)} against {format_time_to_length(ablated_curves, target)}",
        )


def measure_default_stop():
    for name in ("uniform 5,000", *filter_public_names("fnl4461")):
        problem, best_known = load_instance(name)
        results = [solve(problem, seed=seed) for seed in SEEDS]
        if best_known is None:
            best_known, _ = run_lkh(problem, None, SEEDS[0], 60)
        seconds = [result.seconds for result in results]
        lengths = [result.value for result in results]
        yield name, format_median_and_range(seconds, ".0f"), format_gaps(lengths, best_known)


def measure_scaling():
    problem = load_instance("uniform 5,000").problem
    serial = solve(problem, seed=1000, max_generations=40, threads=1)
    parallel = solve(problem, seed=1000, max_generations=40, threads=2)
    assert serial.value == parallel.value
    speedup = serial.seconds / parallel.seconds
    yield "5,000 cities, 40 generations", f"two threads are {speedup:.2f} times as fast as one"
    with tempfile.NamedTemporaryFile(suffix=".npy") as file:
        np.save(file.name, np.random.default_rng(1000).random((100_000, 2)))
        process = measure_process("-c", SCALE_SCRIPT.format(path=file.name))
    estimate = estimate_optimal_tour_length(100_000)
    gaps = ", ".join(f"{compute_gap(float(length), estimate):.1f}" for length in process.stdout.split())
    yield "100,000 points: % over 0.7124·√(nA) after 1, 3, 10 and 60 s", f"{gaps}; {process.peak_megabytes:.0f} MB"


SECTIONS = {
    "lkh": (("% over the best", f"coinac in {MAX_SECONDS} s", "LKH", "LKH's time"), compare_with_lkh),
    "optimum": (("Instance", "Runs that reach the optimum", "Seconds"), measure_time_to_optimum),
    "matrix": (
        ("% over the best", "`COIN()`", "`COIN(step=0)`", "Time to the median of `step=0`"),
        measure_learning_ablation,
    ),
    "stop": (("The default stop", "Seconds", "% over the optimum, or else LKH in 60 s"), measure_default_stop),
    "scale": (("Work", "coinac"), measure_scaling),
}

if __name__ == "__main__":
    for headings, measure in select_sections(SECTIONS):
        print_table(headings, measure())
