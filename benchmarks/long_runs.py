"""Interrupting, resuming and distributing runs. Arguments select sections."""

import multiprocessing
import os
import random
import signal
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from distributed import Client, LocalCluster
from harness import Row, format_duration, get_data_directory, map_in_processes, print_sections, time_call
from instances import make_uniform_tsp, wrap_as_black_box
from objectives import HELD_OUT_INSTANCES

from coinac import (
    COIN,
    EDAAC,
    QAP,
    TSP,
    CompactGA,
    FlowShop,
    GreedyGA,
    HiddenTarget,
    OneMax,
    PermutationProblem,
    decode,
    solve,
)
from coinac.checkpoint import store

SEEDS = range(1000, 1010)
KILL_COUNT = 100
SIGINT_DELAYS = (0.1, 0.5, 1.2, 2.0)
OBJECTIVE_SECONDS = 0.01
SCALING_BUDGET = 800
WORKER_COUNT = 32


def get_reproducible_fields(result):
    return result.values.tolist(), result.solutions.tolist(), result.evaluations, result.history.tolist()


def solve_with_continuous_saving(problem, options):
    store.SAVE_INTERVAL_SECONDS = 0  # Many signals then arrive during a save.
    store.MAX_SAVING_FRACTION = float("inf")
    solve(problem, **options)


def kill_after_timeout(problem, options, timeout):
    """Solve in a child process, and send it SIGKILL after `timeout` seconds. Return whether it was still running."""
    child = multiprocessing.get_context("fork").Process(target=solve_with_continuous_saving, args=(problem, options))
    child.start()
    child.join(timeout)
    child.kill()
    child.join()
    assert child.exitcode in (0, -signal.SIGKILL), "a checkpoint could not be resumed"
    return child.exitcode != 0


def measure_recovery_from_sigkill():
    cases = [
        (make_uniform_tsp(120), {"max_generations": 40}),
        (wrap_as_black_box(make_uniform_tsp(40)), {"max_evaluations": 3000}),
    ]
    expected = [get_reproducible_fields(solve(problem, seed=1000, **budget)) for problem, budget in cases]
    rng = random.Random(0)
    kill_count = 0
    run_count = 0
    identical_count = 0
    with tempfile.TemporaryDirectory() as directory:
        while kill_count < KILL_COUNT:
            case_index = run_count % len(cases)
            problem, budget = cases[case_index]
            options = {"seed": 1000, "checkpoint": Path(directory) / str(run_count), **budget}
            while kill_count < KILL_COUNT and kill_after_timeout(problem, options, rng.uniform(0.02, 0.2)):
                kill_count += 1
            if get_reproducible_fields(solve(problem, **options)) == expected[case_index]:
                identical_count += 1
            run_count += 1
    yield Row(
        f"{kill_count} SIGKILLs at random moments",
        f"every checkpoint resumed; {identical_count} of {run_count} final results identical",
    )


def time_sigint_response(problem, algorithm, delay):
    """Return the seconds from a SIGINT, sent after `delay`, until `solve` raises; or 0 if it returns first."""
    timer = threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT))
    signal_time = time.perf_counter() + delay
    try:
        timer.start()
        solve(problem, algorithm, seed=1000, max_seconds=60)
        timer.cancel()
    except KeyboardInterrupt:
        return time.perf_counter() - signal_time
    return 0


def measure_sigint_latency():
    matrix = np.random.default_rng(0).integers(1, 100, (1000, 1000))
    cases = {
        "EDAAC on 10¹² bits": (OneMax(10**12), EDAAC(population=4000)),
        "CompactGA on 10⁶ bits": (HiddenTarget(decode(0.5, 0.3, 10**6)), CompactGA()),
        "100,000 cities": (make_uniform_tsp(100_000), COIN()),
        "`COIN.paper()` on 2,000 cities": (make_uniform_tsp(2000), COIN.paper()),
        "`GreedyGA()` on 20,000 cities": (make_uniform_tsp(20_000), GreedyGA()),
        "a front on 1,000 cities": (TSP([matrix, matrix[::-1]]), COIN()),
        "a flow shop of 1,000 × 1,000": (FlowShop(matrix, "flow_time"), COIN()),
        "a QAP of 1,000": (QAP(matrix, matrix.T), COIN()),
    }
    latencies = {
        name: max(time_sigint_response(*case, delay) for delay in SIGINT_DELAYS) for name, case in cases.items()
    }
    slowest_name = max(latencies, key=latencies.get)
    yield Row(
        f"Ctrl-C, {len(SIGINT_DELAYS)} moments in each of {len(cases)} of the largest runs",
        f"at most {format_duration(latencies[slowest_name])} ({slowest_name})",
    )


def sum_adjacent_differences(order):
    return int(abs(np.diff(order)).sum())


def evaluate_cpu_bound(order):
    end_time = time.thread_time() + OBJECTIVE_SECONDS
    while time.thread_time() < end_time:
        pass
    return sum_adjacent_differences(order)


def evaluate_io_bound(order):
    time.sleep(OBJECTIVE_SECONDS)
    return sum_adjacent_differences(order)


def call_repeatedly(objective, count):
    return [objective([0, 1]) for _ in range(count)]


def evaluate_without_search(objective, executor):
    return list(executor.map(call_repeatedly, [objective] * 2, [SCALING_BUDGET // 2] * 2))


def time_solve(objective, executor=None, budget=SCALING_BUDGET, **options):
    problem = PermutationProblem(30, objective)
    return time_call(solve, problem, seed=1000, max_evaluations=budget, executor=executor, **options)


def measure_executor_scaling():
    serial_calls = {objective: time_solve(objective) for objective in (evaluate_cpu_bound, evaluate_io_bound)}
    with (
        ThreadPoolExecutor(2) as thread_pool,
        ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as process_pool,
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        for name, objective, executor in [
            ("of waiting, two threads", evaluate_io_bound, thread_pool),
            ("of waiting, two Dask workers", evaluate_io_bound, client.get_executor(pure=False)),
            ("of work, two processes", evaluate_cpu_bound, process_pool),
            ("of work, two Dask workers", evaluate_cpu_bound, client.get_executor(pure=False)),
        ]:
            time_solve(objective, executor, budget=100)  # Starts the workers.
            serial = serial_calls[objective]
            parallel = time_solve(objective, executor)
            assert get_reproducible_fields(serial.output) == get_reproducible_fields(parallel.output)
            asynchronous = time_solve(objective, executor, in_flight=4)
            ideal = time_call(evaluate_without_search, objective, executor)
            yield Row(
                f"An objective of 10 ms {name}",
                format_duration(parallel.seconds),
                f"serial: {format_duration(serial.seconds)}",
                f"{serial.seconds / parallel.seconds:.2f}×; "
                f"{serial.seconds / asynchronous.seconds:.2f}× with `in_flight=4`; "
                f"{serial.seconds / ideal.seconds:.2f}× with no search",
            )


def measure_worker_utilization():
    rng = random.Random(0)
    sleep_times = []

    def evaluate_with_random_delay(order):
        seconds = 0.02 * 10 ** rng.random()  # Log-uniform from 20 to 200 ms.
        sleep_times.append(seconds)
        time.sleep(seconds)
        return sum_adjacent_differences(order)

    modes = {
        "whole generations": {"algorithm": COIN(population=WORKER_COUNT)},
        "`in_flight`": {"in_flight": WORKER_COUNT},
    }
    for name, options in modes.items():
        sleep_times.clear()
        problem = PermutationProblem(30, evaluate_with_random_delay)
        with ThreadPoolExecutor(WORKER_COUNT) as executor:
            result = solve(problem, seed=1000, max_evaluations=3000, executor=executor, **options)
        utilization = sum(sleep_times) / WORKER_COUNT / result.seconds
        yield Row(f"{WORKER_COUNT} workers with uneven waits, {name}", f"{utilization:.0%} busy")


def count_evaluations_to_default_stop(instance_name, seed):
    return solve(HELD_OUT_INSTANCES[instance_name].load().build_problem(), seed=seed, threads=1).evaluations


def measure_default_stop():
    if not get_data_directory():
        return
    for name in HELD_OUT_INSTANCES:
        counts = map_in_processes(partial(count_evaluations_to_default_stop, name), SEEDS)
        yield Row(
            f"The default stop, {name}", f"{min(counts):,} to {max(counts):,}", "", f"{max(counts) / min(counts):.1f}×"
        )


SECTIONS = {
    "sigkill": measure_recovery_from_sigkill,
    "sigint": measure_sigint_latency,
    "scaling": measure_executor_scaling,
    "utilization": measure_worker_utilization,
    "default_stop": measure_default_stop,
}

if __name__ == "__main__":
    print_sections(SECTIONS)
