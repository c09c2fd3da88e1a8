"""From a run to a snapshot, and back."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from coinac.checkpoint.snapshot import FORMAT, VERSION, Snapshot
from coinac.core.batch import EvaluatedBatch
from coinac.core.population import Population
from coinac.core.problem import Problem
from coinac.core.strategy import SearchStrategy, State
from coinac.core.values import parse_value, to_exact_number
from coinac.engine.engine import SearchEngine
from coinac.runtime.types import Array
from coinac.runtime.version import __version__

DECODED_SECTIONS = ("alternatives", "least_violating", "candidates", "repeat_checks")


def capture_run(engine: SearchEngine, identity: dict[str, Any]) -> Snapshot:
    state = engine.state
    space = engine.problem.space
    data, solutions_by_section = state.get_state()
    header = {
        "format": FORMAT,
        "version": VERSION,
        "written_by": {"coinac": __version__, "numpy": np.__version__},
        **identity,
        **data,
        "strategy": describe_strategy(state.strategy),
        "exhausted": state.strategy.is_exhausted,
        "batch_open": state.partial_batch is not None,
        "unfinished": None,
    }
    snapshot = Snapshot(header, {"history": state.history.to_array()})
    for section, solutions in solutions_by_section.items():
        snapshot.set_solutions(section, space, solutions)
    for key, part in _flatten_state(state.strategy.get_state()):
        if not isinstance(part, Population):
            snapshot.set_section("state", {key: part})
        elif len(part):
            snapshot.set_section("population", {**space.to_arrays(part.solutions), "costs": part.costs})
    partial_batch = engine.get_partial_result()
    if partial_batch is not None and partial_batch.values:
        store_partial_batch(snapshot, engine.problem, partial_batch)
    return snapshot


def store_partial_batch(snapshot: Snapshot, problem: Problem, batch: EvaluatedBatch) -> None:
    solutions, values, _ = batch.get_results(problem.maximize)
    snapshot.set_solutions("unfinished", problem.space, list(solutions))
    snapshot.header["unfinished"] = {
        "rows": sorted(batch.rows),
        "values": list(map(to_exact_number, values)),
        "evaluations": batch.evaluations,
        "violations": sorted(batch.violations.items()),
        "obeying": sorted(batch.feasible_rows),
        "repeats": batch.count_evaluated_repeats(),
        "is_counted": batch.counts_as_generation,
        "truncated": batch.is_truncated,
        "halted": batch.is_cancelled,
    }


def restore_run(snapshot: Snapshot, engine: SearchEngine) -> None:
    """Put a new engine in the saved state. A strategy of another revision goes on from the saved solutions."""
    header = snapshot.header
    state = engine.state
    space = engine.problem.space
    solutions = {section: snapshot.get_decoded_solutions(section, space) for section in DECODED_SECTIONS}
    solutions["asked"] = list(snapshot.get_batch("asked", space))
    solutions["archive"] = list(snapshot.get_batch("archive", space, len(header["values"])))
    state.set_state(header, solutions)
    state.history.restore_rows(snapshot.arrays["history"])
    if state.pending is not None:
        state.set_strategy(state.strategy.as_black_box(engine.build_inherited_context()))
    state.strategy.is_exhausted = bool(header["exhausted"])
    partial_batch = _read_partial_batch(snapshot, engine.problem)
    state.set_partial_batch(partial_batch)

    if not restore_strategy(snapshot, state.strategy, engine.problem):
        _restart_strategy(snapshot, engine)
    elif partial_batch is not None and not partial_batch.is_provisional:
        _restore_generation(engine, partial_batch, header["unfinished"])
    if header["batch_open"] and state.partial_batch is None and state.pending and state.pending.last_batch is not None:
        engine.start_generation()


def describe_strategy(strategy: SearchStrategy) -> dict[str, Any]:
    return {"name": strategy.state_name or type(strategy).__name__, "revision": strategy.revision}


def restore_strategy(snapshot: Snapshot, strategy: SearchStrategy, problem: Problem) -> bool:
    """Return False, and change nothing, if the saved state is that of another strategy or another revision."""
    if snapshot.header["strategy"] != describe_strategy(strategy):
        return False
    population = _read_population(snapshot, problem)
    strategy.set_state(_read_state(strategy.get_state(), snapshot.get_section("state"), population))
    return True


def _flatten_state(state: State, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, part in state.items():
        if isinstance(part, dict):
            yield from _flatten_state(part, f"{prefix}{key}.")
        else:
            yield prefix + key, part


def _read_state(template: State, arrays: dict[str, Array], population: Population | None, prefix: str = "") -> State:
    """Return a state with the keys of `template`, which a new strategy returned."""
    state: State = {}
    for key, part in template.items():
        if isinstance(part, dict):
            state[key] = _read_state(part, arrays, population, f"{prefix}{key}.")
        elif isinstance(part, Population):
            state[key] = population or part
        else:
            state[key] = _validate_like(prefix + key, arrays[prefix + key], np.asarray(part))
    return state


def _validate_like(key: str, stored: Array, expected: Array) -> Any:
    """Return `stored`, as a number if it has no axes. Its first axis, and any that `expected` has empty, are free."""
    axes = zip(stored.shape[1:], expected.shape[1:], strict=False)
    has_wrong_axis = any(expected_length not in (0, length) for length, expected_length in axes)
    if stored.dtype != expected.dtype or stored.ndim != expected.ndim or has_wrong_axis:
        raise ValueError(f"{key} has the wrong type or shape")
    return stored if stored.ndim else stored.item()


def _read_population(snapshot: Snapshot, problem: Problem) -> Population | None:
    costs = snapshot.arrays.get("population.costs")
    if costs is None:
        return None
    if costs.dtype != np.float64 or costs.shape[1:] != np.shape(problem.maximize):
        raise ValueError("its population's costs have the wrong type or shape")
    return Population(snapshot.get_batch("population", problem.space, len(costs)), costs)


def _read_partial_batch(snapshot: Snapshot, problem: Problem) -> EvaluatedBatch | None:
    """Return the saved part of an unfinished generation, with its rows renumbered from 0."""
    stored = snapshot.header["unfinished"]
    if stored is None:
        return None
    values = list(map(parse_value, stored["values"]))
    index_by_row = {row: index for index, row in enumerate(stored["rows"])}
    violations = {index_by_row[row]: float(amount) for row, amount in stored["violations"]}
    solutions = snapshot.get_batch("unfinished", problem.space, len(values))
    batch = EvaluatedBatch.from_values(solutions, values, stored["evaluations"], violations)
    batch.feasible_rows = {index_by_row[row] for row in stored["obeying"] if row in index_by_row}
    batch.repeat_count = stored["repeats"]
    batch.has_lost_rows = bool(stored["is_counted"])
    batch.is_truncated = stored["truncated"]
    batch.is_cancelled = stored["halted"]
    return batch


def _restart_strategy(snapshot: Snapshot, engine: SearchEngine) -> None:
    population = _read_population(snapshot, engine.problem)
    context = engine.build_inherited_context([] if population is None else list(population.solutions))
    strategy = engine.algorithm.start(context)
    if engine.state.pending is not None:
        strategy = strategy.as_black_box(context)
    strategy.is_exhausted = engine.state.strategy.is_exhausted
    _count_lost_checks(engine, snapshot.header["unfinished"])
    engine.replace_strategy(strategy)


def _restore_generation(engine: SearchEngine, saved_batch: EvaluatedBatch, stored: dict[str, Any]) -> None:
    """Propose the unfinished generation again, to regain its other solutions and what the strategy notes of it."""
    engine.state.set_partial_batch(None)
    batch = engine.start_generation()
    rows = stored["rows"]
    get_keys = engine.problem.space.get_archive_keys
    has_rows = min(rows) >= 0 and max(rows) < len(batch.solutions)
    if has_rows and get_keys(batch.solutions[rows]) == get_keys(saved_batch.solutions):
        batch.record_values(rows, saved_batch.values)
        batch.violations = dict(stored["violations"])
        batch.feasible_rows = set(stored["obeying"])
    else:  # another version of NumPy draws other random numbers
        _count_lost_checks(engine, stored)
        engine.state.set_partial_batch(saved_batch)
        engine.flush_partial_batch(should_learn=False)


def _count_lost_checks(engine: SearchEngine, stored: dict[str, Any] | None) -> None:
    """Count the constraint checks of unevaluated solutions, which a generation that is not reopened has lost."""
    if stored is not None:
        engine.state.constraints.record_calls(len(set(stored["obeying"]).difference(stored["rows"])))
