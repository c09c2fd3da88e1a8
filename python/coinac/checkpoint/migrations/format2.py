"""From format 2, which has less evidence on noise and a single default criterion for schedules, to format 3."""

import ast
from typing import Any

import numpy as np

from coinac.checkpoint.snapshot import Snapshot
from coinac.core.archive.best import BestArchive
from coinac.core.space import hash_bytes
from coinac.core.tolerance import ULP
from coinac.core.values import (
    compute_feasible_mean,
    convert_to_costs,
    get_objective_signs,
    parse_value,
    to_exact_number,
)
from coinac.engine.engine import SearchEngine

PROBE_COUNT = 3  # the repeats at the start of the second batch


def convert_format_2(snapshot: Snapshot, engine: SearchEngine) -> None:
    header = snapshot.header
    header["value_epsilon"] = ULP
    header["value_resolution"] = 0.0
    header["lineage"] = {"digest": 0, "saved_digests": []}
    header.setdefault("alternatives", [])
    header["batch_open"] = bool(header["asked"] and header["asked"]["batch_open"])
    if header["asked"]:  # a bit string's key was the text of its bytes
        header["asked"]["outstanding"] = [
            (hash_bytes(ast.literal_eval(key)) if isinstance(key, str) else key, evaluations)
            for key, evaluations in header["asked"]["outstanding"]
        ]
    if unfinished := header["unfinished"]:
        is_racing = bool(header["noise"] and header["noise"]["racing"])
        has_only_repeats = unfinished["repeats"] == len(unfinished["rows"]) and (is_racing or header["exhausted"])
        unfinished["is_counted"] = not has_only_repeats

    # The engine is new, so its states are the defaults.
    header["resampling"] = engine.state.noise.resampler.get_state()[0]
    header["repeat_checks"] = engine.state.noise.checker.get_state(is_told=False)[0]
    header["repeat_checks"]["has_unchecked_values"] = True  # failures were not recorded
    if header["noise"] is not None:
        snapshot.set_section("state", {"noise_deviation": float(header["noise"]["race"]["deviation"])})
        _convert_repeat_checks(snapshot, engine, header["noise"])
        _convert_resampling(snapshot, header["noise"])
    if header.get("has_former_objective"):
        _convert_to_default_objective(snapshot, engine)


def _convert_repeat_checks(snapshot: Snapshot, engine: SearchEngine, noise: dict[str, Any]) -> None:
    repeat_checks = snapshot.header["repeat_checks"]
    is_noisy = noise["race"]["present"]  # None while it was unknown
    repeat_checks["is_noisy"] = bool(is_noisy)
    if is_noisy:
        repeat_checks["check_count"] = 1
    elif is_noisy is None and noise["pool"]:
        space = engine.problem.space
        indices = [noise["pool"][repeat % len(noise["pool"])] for repeat in range(PROBE_COUNT)]
        pending = snapshot.get_batch("contenders", space)[indices]
        signs = get_objective_signs(engine.problem.maximize)
        first_values = [to_exact_number(signs * np.array(noise["costs"][index][0])) for index in indices]
        repeat_checks["first_values"] = list(zip(space.hash_solutions(pending), first_values, strict=True))
        repeat_checks["pending_count"] = PROBE_COUNT
        repeat_checks["check_count"] = 1
        snapshot.set_solutions("repeat_checks", space, list(pending))


def _convert_resampling(snapshot: Snapshot, noise: dict[str, Any]) -> None:
    race = noise["race"]
    if race["present"] is False:
        return
    costs = [[[first], raced, held_out] for first, raced, held_out in noise["costs"]]
    for index in {*noise["racing"], *noise["winners"]}:  # the first cost of a parent was another solution's
        costs[index][0] = []
    snapshot.set_section("candidates", snapshot.get_section("contenders"))
    snapshot.header["resampling"] |= {
        "costs": costs,
        "pool": noise["pool"],
        "racing": noise["racing"],
        "winners": noise["winners"],
        "pending_indices": noise["wanted"],
        "batch_size": race["batch_size"],
        "variance": race["deviation"] ** 2 or None,
        "last_race_start": race["last_start"],
        "last_race_end": race["last_end"],
        "rounds_left": race["rounds"],
        "round_size": race["round_size"],
        "held_out_size": race["held_out_size"],
    }


def _convert_to_default_objective(snapshot: Snapshot, engine: SearchEngine) -> None:
    """Keep the solutions, and drop the strategy's state, whose costs lack the tie-breaking criteria."""
    header = snapshot.header
    problem = engine.problem
    header["strategy"] = None
    header["exhausted"] = False

    # The unfinished generation is recorded here, under the objective that it was evaluated for.
    archive = BestArchive(problem, header["max_solutions"], header["within"])
    unfinished = header["unfinished"] or {"values": []}
    for section, stored_values in (("archive", header["values"]), ("unfinished", unfinished["values"])):
        if values := list(map(parse_value, stored_values)):
            costs = convert_to_costs(values, problem.maximize)
            archive.add_solutions(snapshot.get_batch(section, problem.space, len(values)), values, costs)
    if unfinished["values"]:
        header["finished"] = [header["finished"][0] + 1, header["finished"][1] + unfinished["evaluations"]]
        header["unfinished"] = None
        history = snapshot.arrays["history"]
        row = (*header["finished"], archive.best_values, compute_feasible_mean(costs), len(archive))
        snapshot.arrays["history"] = np.append(history, np.array([row], dtype=history.dtype))
    snapshot.set_solutions("archive", problem.space, [entry.solution for entry in archive.entries.values()])
    header["values"] = [entry.value for entry in archive.entries.values()]

    # Without due times and set-ups every value was 0, and is now the makespan.
    for section, key in (("archive", "values"), ("alternatives", "alternatives")):
        if header[key] and not header["asked"]:
            header[key] = engine.evaluator.compute_values(snapshot.get_batch(section, problem.space, len(header[key])))
