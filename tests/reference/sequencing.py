"""Sequencing in plain Python, from its definition. `arguments` are the keyword arguments of `Sequencing`."""

import itertools
import math
from typing import NamedTuple

import numpy as np


class Simulation(NamedTuple):
    starts: list
    totals: dict
    is_feasible: bool


def get_job_values(arguments, name, default=0):
    job_count = len(arguments["durations"])
    shape = (job_count, job_count) if name == "setups" else job_count
    return np.broadcast_to(arguments.get(name, default), shape).tolist()


def compute_starts(arguments, lines):
    """Return each job's start time, or None if the schedule deadlocks."""
    durations = get_job_values(arguments, "durations")
    setups = get_job_values(arguments, "setups")
    first_setups = get_job_values(arguments, "first_setups")
    earliest = get_job_values(arguments, "earliest")
    previous_on_line = {job: previous for line in lines for previous, job in itertools.pairwise(line)}
    starts = [None] * len(durations)
    finishes = {}
    while len(finishes) < len(durations):
        finished_count = len(finishes)
        for job, duration in enumerate(durations):
            previous = previous_on_line.get(job)
            predecessors = [first for first, second in arguments.get("before", ()) if second == job]
            dependencies = predecessors if previous is None else [previous, *predecessors]
            if job in finishes or not all(dependency in finishes for dependency in dependencies):
                continue
            arrival = first_setups[job] if previous is None else finishes[previous] + setups[previous][job]
            starts[job] = max(earliest[job], arrival, *(finishes[predecessor] for predecessor in predecessors))
            finishes[job] = starts[job] + duration
        if len(finishes) == finished_count:
            return None
    return starts


def simulate_schedule(arguments, lines):
    """Return the `Simulation` of the schedule in which each of `lines` lists its jobs, or None if it deadlocks."""
    starts = compute_starts(arguments, lines)
    if starts is None:
        return None
    durations = get_job_values(arguments, "durations")
    setups = get_job_values(arguments, "setups")
    first_setups = get_job_values(arguments, "first_setups")
    last_setups = get_job_values(arguments, "last_setups")
    latest = get_job_values(arguments, "latest", math.inf)
    due = get_job_values(arguments, "due", math.inf)
    weights = get_job_values(arguments, "weights", 1)
    jobs = range(len(durations))
    finishes = [starts[job] + durations[job] for job in jobs]
    used_lines = [line for line in lines if len(line)]
    changeovers = sum(setups[previous][job] for line in used_lines for previous, job in itertools.pairwise(line))
    totals = {
        "setup": changeovers + sum(first_setups[line[0]] + last_setups[line[-1]] for line in used_lines),
        "makespan": max(finishes[line[-1]] + last_setups[line[-1]] for line in used_lines),
        "tardiness": sum(weights[job] * max(0, finishes[job] - due[job]) for job in jobs),
        "flow_time": sum(weights[job] * finishes[job] for job in jobs),
    }
    meets_horizon = totals["makespan"] <= arguments.get("horizon", math.inf)
    return Simulation(starts, totals, meets_horizon and all(starts[job] <= latest[job] for job in jobs))


def enumerate_schedules(job_count, line_count):
    """Return every schedule on at most `line_count` interchangeable lines, as a tuple of its non-empty lines."""
    schedules = [()]
    for job in range(job_count):
        on_existing_line = [
            (*schedule[:line_index], (*line[:position], job, *line[position:]), *schedule[line_index + 1 :])
            for schedule in schedules
            for line_index, line in enumerate(schedule)
            for position in range(len(line) + 1)
        ]
        on_new_line = [(*schedule, (job,)) for schedule in schedules if len(schedule) < line_count]
        schedules = on_existing_line + on_new_line
    return schedules


def compute_feasible_totals(arguments):
    """Return the totals of every feasible schedule, by its frozenset of lines."""
    totals_by_schedule = {}
    for schedule in enumerate_schedules(len(arguments["durations"]), arguments.get("lines", 1)):
        simulation = simulate_schedule(arguments, schedule)
        if simulation and simulation.is_feasible:
            totals_by_schedule[frozenset(schedule)] = simulation.totals
    return totals_by_schedule
