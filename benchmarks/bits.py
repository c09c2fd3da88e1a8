"""EDAAC and its decoder. The baseline is a scalar compiled loop that decodes one all-ones chromosome."""

from statistics import median

from harness import (
    Row,
    format_duration,
    import_cython_module,
    measure_process,
    print_sections,
    time_call,
    time_fastest_call,
)

from coinac import EDAAC, OneMax, Trap, repeat, solve
from coinac._kernels import decoder

SEEDS = range(1000, 1030)


def compare_onemax_with_baseline(size_name, n, all_ones_code, repeat_count):
    """Yield a row for each algorithm. `all_ones_code` is a pair (p, c) that decodes to `n` ones."""
    baseline = import_cython_module("bits_baseline")
    one_count, baseline_seconds = time_fastest_call(repeat_count, baseline.count_decoded_ones, *all_ones_code, n)
    assert one_count == n
    for algorithm in (EDAAC(), EDAAC.paper()):
        # The published algorithm can converge to a local optimum, and would then run until generation 500.
        calls = [time_call(solve, OneMax(n), algorithm, seed=seed, max_generations=40) for seed in SEEDS]
        assert all(result.best.count() == result.value for result, _ in calls)
        solved_count = sum(result.value == n for result, _ in calls)
        median_seconds = median(call.seconds for call in calls)
        max_seconds = max(call.seconds for call in calls)
        yield Row(
            f"{size_name}-bit OneMax, `{algorithm}`: median and slowest of {len(calls)}",
            f"{format_duration(median_seconds)}, {format_duration(max_seconds)}; "
            f"{solved_count} solved within 40 generations",
            f"one plain decoding: {format_duration(baseline_seconds)}",
            f"{median_seconds / baseline_seconds:.2f} and {max_seconds / baseline_seconds:.2f} times that",
        )


def measure_onemax():
    yield from compare_onemax_with_baseline("Million", 10**6, (4.42e-7, 0.61), repeat_count=50)
    yield from compare_onemax_with_baseline("Billion", 10**9, (8.62e-10, 0.70), repeat_count=1)
    process = measure_process("-c", "from coinac import *; print(solve(OneMax(10**9), seed=1000).value)")
    assert int(process.stdout) == 10**9
    yield Row(
        "Billion-bit OneMax, peak memory of the process", f"{process.peak_megabytes:.0f} MB", "one chromosome: 125 MB"
    )


def measure_traps():
    for block_size in (8, 16, 32, 64):
        problem = Trap(10**6, block_size)
        results, seconds = time_call(repeat, problem, EDAAC.paper(), seeds=SEEDS)
        assert all(problem(result.best) == result.value for result in results)
        yield Row(
            f"Million-bit traps of {block_size}, all {len(results)} runs of `EDAAC.paper()`",
            f"{format_duration(seconds)}, {len(results.successes)} solved",
        )


def measure_lane_kernel():
    baseline = import_cython_module("bits_baseline")
    p = 1e-9
    step_count = 5 * 10**6
    cycle_count = 10**8
    expected_center = p
    for _ in range(step_count):
        expected_center += (1 - expected_center) * p
    centers, seconds = time_fastest_call(10, decoder.benchmark_lanes, p, step_count)
    assert set(centers) == {expected_center}
    hertz = cycle_count / time_fastest_call(10, baseline.run_dependency_chain, cycle_count, 12345).seconds
    # A step is two additions and a multiplication. AMD's Zen has two vector adders and a separate multiplier.
    vector_width = decoder.get_vector_width()
    step_rate = len(centers) * step_count / seconds
    max_step_rate = vector_width * hertz
    yield Row(
        "The decoder's lane kernel, one core",
        f"{step_rate / 1e9:.1f} G steps/s",
        f"{hertz / 1e9:.2f} GHz × 2 adders × {vector_width} doubles / 2 additions a step = {max_step_rate / 1e9:.1f} G",
        f"{step_rate / max_step_rate:.0%} of the limit",
    )


def measure_thread_scaling():
    problem = OneMax(10**9)
    algorithm = EDAAC(population=2000)
    serial = time_call(solve, problem, algorithm, seed=SEEDS[0], threads=1)
    parallel = time_call(solve, problem, algorithm, seed=SEEDS[0], threads=2)
    assert serial.output.optimal
    assert serial.output.history.tolist() == parallel.output.history.tolist()
    yield Row(
        "Billion-bit OneMax, population 2,000, two threads",
        format_duration(parallel.seconds),
        f"one thread: {format_duration(serial.seconds)}",
        f"{serial.seconds / parallel.seconds:.2f}× faster",
    )


SECTIONS = {
    "onemax": measure_onemax,
    "traps": measure_traps,
    "lane_kernel": measure_lane_kernel,
    "threads": measure_thread_scaling,
}

if __name__ == "__main__":
    print_sections(SECTIONS)
