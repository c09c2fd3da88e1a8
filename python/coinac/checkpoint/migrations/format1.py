"""From format 1 to format 2. Format 1 names no strategy, and has an unfinished batch's values without its solutions."""

import itertools
import math
from typing import Any

import numpy as np

from coinac.checkpoint.migrations.format1_sampler import sample_annealing_batch
from coinac.checkpoint.serialization import describe_strategy, restore_strategy, store_partial_batch
from coinac.checkpoint.snapshot import Snapshot
from coinac.core.batch import EvaluatedBatch
from coinac.core.types import Batch
from coinac.core.values import convert_to_costs, is_rankable, parse_value
from coinac.engine.engine import SearchEngine
from coinac.runtime.types import Array
from coinac.spaces.permutation import PermutationSpace

ANNEALING_KEYS = {
    **{key: f"annealing.{key}" for key in ("matrices", "seen", "size", "temperature", "age")},
    "tallies": "annealing.move_statistics",
    "shares": "annealing.move_shares",
    "lifetime": "annealing.cycle",
}
RENAMED_KEYS = {
    "BlackBoxSearch": ANNEALING_KEYS,
    "Decomposition": {**ANNEALING_KEYS, "matrix": "improvement.matrix"},
    "MemeticSearch": {"matrix": "improvement.matrix", "given": "constructed", "costs": "lowest"},
    "RunLengthStrategy": {"leads": "to_bisect"},
}
POPULATION_KEYS = {
    "BlackBoxSearch": "parents",
    "Decomposition": "parents",
    "MemeticSearch": "parents",
    "SteadyStateGA": "members",
}
STRATEGY_BY_KEY = {
    "exhausted": "Enumeration",
    "started": "PaperCOIN",
    "members": "SteadyStateGA",
    "idle": "MemeticSearch",
}
# The state of the components that MemeticSearch gained in format 2.
NEW_MEMETIC_STATE = {
    "exploration.explored": np.empty(0, dtype=np.uint64),
    "exploration.due": False,
    "exploration.blocks_done": 0,
    "merging.edges": np.empty(0, dtype=np.int64),
    "merging.length": math.inf,
    "merging.failures": 0,
    "seeding.width": 8,
    "seeding.wait": 1,
    "seeding.stride": 0.006,
}


def convert_format_1(snapshot: Snapshot, engine: SearchEngine) -> None:
    header = snapshot.header
    state = snapshot.get_section("state")
    strategy_name = _infer_strategy_name(header["algorithm"]["name"], state, engine)
    header["strategy"] = {"name": strategy_name, "revision": 1}
    header["exhausted"] = bool(state.get("exhausted", False))
    header |= {"violation_calls": 0, "least_violation": None, "noise": None, "asked": None, "unfinished": None}
    counter_index = 1 if engine.state.strategy.counts_stagnation_in_evaluations else 0
    header["last_advance"] = [header["finished"][counter_index]]
    _convert_strategy_state(snapshot, engine, strategy_name)

    # Either infinity meant infeasible.
    values = list(map(parse_value, header["pending"]))
    values = [value if is_rankable(value, engine.problem.maximize) else math.nan for value in values]
    if header["brood_evaluations"]:
        solutions = snapshot.get_batch("brood", engine.problem.space, len(values))
        batch = EvaluatedBatch.from_values(solutions, values, header["brood_evaluations"])
        batch.is_truncated = True
        store_partial_batch(snapshot, engine.problem, batch)
    elif values:
        solutions = _sample_unfinished_batch(snapshot, engine, len(values))[: len(values)]
        store_partial_batch(snapshot, engine.problem, EvaluatedBatch.from_values(solutions, values, len(values)))


def _infer_strategy_name(algorithm_name: str, state: dict[str, Array], engine: SearchEngine) -> str:
    if algorithm_name not in ("COIN", "GreedyGA"):
        return str(describe_strategy(engine.state.strategy)["name"])
    if "matrices" in state:
        return "BlackBoxSearch" if engine.problem.objective_count == 1 else "Decomposition"
    return STRATEGY_BY_KEY[min(STRATEGY_BY_KEY.keys() & state.keys())]


def _convert_strategy_state(snapshot: Snapshot, engine: SearchEngine, strategy_name: str) -> None:
    state: dict[str, Any] = snapshot.get_section("state")
    for key in state:
        del snapshot.arrays[f"state.{key}"]
    if strategy_name in POPULATION_KEYS and len(orders := state.pop(POPULATION_KEYS[strategy_name])):
        costs = state["costs"]
        if strategy_name == "MemeticSearch":  # its saved costs are the least that each parent has had
            values = engine.evaluator.compute_values(engine.problem.space.validate_batch(orders))
            costs = convert_to_costs(values, engine.problem.maximize)
        snapshot.set_section("population", {"orders": orders, "costs": costs})
    if strategy_name == "MemeticSearch":
        state |= NEW_MEMETIC_STATE
    if strategy_name == "Decomposition":
        state.setdefault("turn", snapshot.header["finished"][0])
    renamed_keys = RENAMED_KEYS.get(strategy_name, {})
    snapshot.set_section("state", {renamed_keys.get(key, key): part for key, part in state.items()})


def _sample_unfinished_batch(snapshot: Snapshot, engine: SearchEngine, count: int) -> Batch:
    """Return at least the first `count` solutions of the unfinished batch, just as that version sampled them."""
    strategy_name = snapshot.header["strategy"]["name"]
    seed = engine.state.first_generation_seed + snapshot.header["finished"][0]
    space = engine.problem.space
    if strategy_name == "Enumeration":
        return np.array(list(itertools.permutations(range(space.n))))
    if strategy_name in POPULATION_KEYS and "population.orders" not in snapshot.arrays:
        assert isinstance(space, PermutationSpace)
        orders = np.random.default_rng(seed).permuted(np.tile(np.arange(space.n), (count, 1)), axis=1)
        orders = space.repair_solutions(orders)
        initial: Any = engine.context.initial
        return orders if initial is None else np.vstack([initial, orders[len(initial) :]])
    if strategy_name in ("BlackBoxSearch", "Decomposition"):
        assert isinstance(space, PermutationSpace)
        parents = space.validate_batch(snapshot.arrays["population.orders"])
        state = snapshot.get_section("state.annealing")
        tables = (state["matrices"], state["move_shares"], state["seen"])
        orders = sample_annealing_batch(parents, *tables, int(state["size"]), space.cyclic, space.symmetric, seed)
        return space.repair_solutions(orders)
    # The other strategies still have their first revision. One that gets another needs a frozen copy here.
    if not restore_strategy(snapshot, engine.state.strategy, engine.problem):
        raise ValueError(f"the solutions of its unfinished generation need the first revision of {strategy_name}")
    return engine.state.strategy.propose_solutions(None, seed)
