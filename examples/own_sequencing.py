"""Sequence a paint line's jobs from a CSV, with set-up times, due times and two constraints."""

import csv
from pathlib import Path

import numpy as np
from _shared import parse_arguments

from coinac import PermutationProblem, solve

RINSE_MINUTES = 5
WASH_MINUTES = 25
MAX_WASHES = 6  # limited by the water supply

args = parse_arguments(__doc__)
with Path(__file__).with_name("jobs.csv").open(newline="") as file:
    jobs = list(csv.DictReader(file))
durations = np.array([int(job["minutes"]) for job in jobs])
due_times = np.array([int(job["due"]) for job in jobs])
darkness = np.array([["white", "yellow", "red", "blue", "black"].index(job["colour"]) for job in jobs])

# A change to a darker colour needs a rinse, and a change to a lighter one a full wash.
setup_times = np.select([darkness[:, None] < darkness, darkness[:, None] > darkness], [RINSE_MINUTES, WASH_MINUTES])


def compute_finish_times(order):
    return np.cumsum(durations[order] + np.append(0, setup_times[order[:-1], order[1:]]))


def compute_cost(order):
    """Return the makespan plus the total tardiness, in minutes."""
    finish_times = compute_finish_times(order)
    return finish_times[-1] + np.maximum(finish_times - due_times[order], 0).sum()


def count_excess_washes(order):
    """Return the number of washes above `MAX_WASHES`."""
    return max(0, np.count_nonzero(np.diff(darkness[order]) < 0) - MAX_WASHES)


names = [job["job"] for job in jobs]
problem = PermutationProblem(
    len(jobs), compute_cost, before=[("order 103", "order 102")], violation=count_excess_washes, names=names
)
result = solve(problem, seed=1, max_evaluations=5000 if args.quick else 200_000)

print(f"By due date: {compute_cost(due_times.argsort(kind='stable'))}\n{result}\n")
for job, finish_time in zip(result.best, compute_finish_times(result.best), strict=True):
    lateness_note = f"{finish_time - due_times[job]} late" if finish_time > due_times[job] else ""
    print(f"{jobs[job]['job']:<12}{jobs[job]['colour']:<8}done at {finish_time:>3}  {lateness_note}")
