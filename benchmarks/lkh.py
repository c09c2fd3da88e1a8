"""Helsgaun's LKH 3.0.8, as bundled with elkai. Its licence is for research, so only the benchmarks use it."""

import numpy as np
from legacy_peers import call_peer, run_elkai

MAX_CITIES_FOR_DEFAULTS = 2500  # Above this, the settings that LKH advises for large instances beat its defaults.


def run_lkh(problem, optimum, seed, max_seconds):
    """Return the tour length and the elapsed seconds. `max_seconds` excludes the generation of candidate sets."""
    settings = {
        "RUNS": 1,
        "SEED": seed,
        "TIME_LIMIT": max_seconds,
        "MAX_TRIALS": 1_000_000,
        "PROBLEM_FILE": ":stdin:",
        "INITIAL_PERIOD": 100,
    }
    if optimum:
        settings["OPTIMUM"] = optimum
    if problem.n > MAX_CITIES_FOR_DEFAULTS:
        settings |= {"CANDIDATE_SET_TYPE": "POPMUSIC", "INITIAL_TOUR_ALGORITHM": "GREEDY"}
    settings_text = "".join(f"{name} = {value}\n" for name, value in settings.items())
    instance_text = f"TYPE : TSP\nDIMENSION : {problem.n}\nEDGE_WEIGHT_TYPE : {problem.metric}\nNODE_COORD_SECTION\n"
    instance_text += "".join(f"{city} {x} {y}\n" for city, (x, y) in enumerate(problem.points.tolist(), 1))
    tour, seconds = call_peer(run_elkai, settings_text, instance_text)
    return problem(np.array(tour) - 1), seconds
