"""Timing, memory measurement and Markdown tables for the benchmarks. The legacy peers import it on Python 3.11."""

import os
import statistics
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

TIME_UNITS = {"s": 1, "ms": 1e3, "µs": 1e6, "ns": 1e9}
# A child process inherits its parent's peak memory, so this small launcher starts the process to be measured.
LAUNCHER_SCRIPT = """
import resource, subprocess, sys, time
start_time = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - start_time, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Row(NamedTuple):
    """One row of the standard table. Cells are text, with their units."""

    workload: str
    coinac: str
    baseline: str = ""  # Includes the name of the peer or baseline, which is measured in the same run.
    ratio: str = ""


class TimedCall(NamedTuple):
    output: object
    seconds: float


class ProcessMeasurement(NamedTuple):
    stdout: str
    seconds: float
    peak_megabytes: float


def print_rows(rows):
    print_table(("Work", "coinac", "Peer or baseline", "Ratio"), rows)


def print_table(headings, rows):
    print(f"\n| {' | '.join(headings)} |\n{'|---' * len(headings)}|", flush=True)
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def select_sections(sections):
    """Return the values of the mapping `sections` whose names are command-line arguments, or all if there are none."""
    names = sys.argv[1:] or sections
    if unknown_names := [name for name in names if name not in sections]:
        sys.exit(f"unknown section {unknown_names[0]!r}: expected one of {', '.join(sections)}")
    return [section for name, section in sections.items() if name in names]


def print_sections(sections):
    """Print one table of the rows that the selected functions in `sections` yield."""
    functions = select_sections(sections)
    print_rows(row for measure in functions for row in measure())


def format_median_and_range(values, format_spec):
    median = statistics.median(values)
    return f"{median:{format_spec}} ({min(values):{format_spec}} to {max(values):{format_spec}})"


def format_duration(seconds):
    """Format `seconds` to three significant digits, in the largest unit in which it rounds to at least 1."""
    unit = next((unit for unit, scale in TIME_UNITS.items() if seconds * scale >= 0.9995), "ns")
    return f"{seconds * TIME_UNITS[unit]:.3g} {unit}"


def time_call(function, *args, **kwargs):
    start_time = time.perf_counter()
    output = function(*args, **kwargs)
    return TimedCall(output, time.perf_counter() - start_time)


def time_fastest_call(repeat_count, function, *args):
    calls = [time_call(function, *args) for _ in range(repeat_count)]
    return min(calls, key=lambda call: call.seconds)


def measure_process(*python_arguments):
    command = [sys.executable, "-c", LAUNCHER_SCRIPT, sys.executable, *map(str, python_arguments)]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    stdout, _, usage = output.rstrip().rpartition("\n")
    seconds, max_rss = map(float, usage.split())
    rss_units_per_megabyte = 2**20 if sys.platform == "darwin" else 2**10
    return ProcessMeasurement(stdout, seconds, max_rss / rss_units_per_megabyte)


def import_cython_module(name):
    """Compile and import benchmarks/<name>.pyx, with the compiler flags of coinac's kernels."""
    import pyximport

    original_flags = os.environ.get("CFLAGS", "")
    os.environ["CFLAGS"] = f"{original_flags} -O3 -ffp-contract=off"
    importers = pyximport.install(build_dir=str(Path(__file__).parents[1] / "build"), language_level=3)
    try:
        return __import__(name)
    finally:
        pyximport.uninstall(*importers)
        os.environ["CFLAGS"] = original_flags


def get_data_directory():
    """Return the directory of public instances, or None, with a message on stderr, if COINAC_DATA is unset."""
    directory = os.environ.get("COINAC_DATA")
    if not directory:
        print("COINAC_DATA is unset: skipping the rows on public instances", file=sys.stderr)
        return None
    return Path(directory)


def map_in_processes(function, *iterables):
    """Return `list(map(function, *iterables))`, computed by one process per core."""
    with ProcessPoolExecutor() as executor:
        return list(executor.map(function, *iterables))
