"""Seeded results and CPU times of every algorithm on every kind of problem, to compare two versions of the code.

    python benchmarks/regression.py record before.json     # with the old version installed
    python benchmarks/regression.py compare before.json    # with the new one

It uses only the public API. `--only` takes a regular expression for the cases' names, and `--repeats` makes the times
the least of several runs.
"""

import argparse
import hashlib
import json
import re
import sys
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np

import coinac
from coinac import COIN, EDAAC, LZWGA, CompactGA, GreedyGA, LinkageEDA, RunLengthEDA, Search, solve


def make_integers(*shape, high=100):
    return np.random.default_rng(shape).integers(1, high, shape)


def make_tour(city_count, metric="EUC_2D", **options):
    return coinac.TSP.from_points(make_integers(city_count, 2, high=10_000), metric, **options)


def make_schedule(job_count, **options):
    jobs = {"setups": make_integers(job_count, job_count, high=30), "due": make_integers(job_count, 1)[:, 0] * 9}
    return coinac.Sequencing(make_integers(job_count, high=40), **jobs | options)


def score_order(order):
    return (order * np.roll(order, 1, axis=-1) % 7).sum(axis=-1) + abs(order - np.arange(order.shape[-1])).sum(axis=-1)


def score_order_twice(order):
    return score_order(order), score_order(order[::-1])


def count_fixed_residues(order):
    return (order % 3 == np.arange(order.shape[-1]) % 3).sum(axis=-1)


def score_bits(bits):
    array = np.asarray(bits)
    return (array[..., 1:] != array[..., :-1]) @ (np.arange(array.shape[-1] - 1) % 5) + array.sum(axis=-1)


def score_bits_twice(bits):
    return score_bits(bits), -bits.count()


def count_adjacent_ones(bits):
    array = np.asarray(bits)
    return (array[1:] & array[:-1]).sum()


def add_noise(objective):
    generator = np.random.default_rng(0)
    return lambda solution: objective(solution) + generator.normal(0, 3)


def make_order_problem(item_count=30, objective=score_order, **options):
    return coinac.PermutationProblem(item_count, objective, **options)


def make_bit_problem(bit_count=100, objective=score_bits, **options):
    return coinac.BitProblem(bit_count, objective, **{"maximize": True} | options)


def make_sparse_tour():
    distances = make_integers(60, 60).astype(float)
    distances[distances > 15] = np.inf
    distances[range(60), np.roll(range(60), 1)] = 50
    return coinac.TSP(distances)


# name: the problem's factory, and `max_evaluations` for COIN()
ORDER_PROBLEMS = {
    "function": (make_order_problem, 4000),
    "function-vectorized": (partial(make_order_problem, 12, vectorized=True), 60_000),
    "function-cyclic": (partial(make_order_problem, cyclic=True, symmetric=True), 2000),
    "function-small": (partial(make_order_problem, 6), 4000),
    "function-tiny": (partial(make_order_problem, 3), 100),
    "function-before": (partial(make_order_problem, before=[(9, 2), (2, 0)]), 2000),
    "function-violation": (partial(make_order_problem, 15, violation=count_fixed_residues), 1000),
    "function-key": (partial(make_order_problem, key=lambda order: tuple(order[:5])), 2000),
    "function-cache": (partial(make_order_problem, 9, cache=True), 2000),
    "function-noisy": (lambda: make_order_problem(objective=add_noise(score_order)), 1500),
    "function-front": (partial(make_order_problem, 15, score_order_twice, maximize=(False, False)), 2000),
    "tsp": (partial(make_tour, 150), 200_000),
    "tsp-long": (partial(make_tour, 1500), 25_000),
    "tsp-real": (partial(make_tour, 60, None), 100_000),
    "tsp-grid": (lambda: coinac.TSP.from_points(list(np.ndindex(6, 6))), 100_000),
    "tsp-path": (partial(make_tour, 40, closed=False, start=3, fixed_edges=[(5, 6)]), 100_000),
    "tsp-directed": (lambda: coinac.TSP(make_integers(50, 50)), 100_000),
    "tsp-sparse": (make_sparse_tour, 50_000),
    "tsp-sites": (lambda: coinac.TSP.from_points(make_integers(20, 2).repeat(8, axis=0)), 20_000),
    "tsp-front": (lambda: coinac.TSP(make_integers(2, 25, 25)), 100_000),
    "flowshop": (lambda: coinac.FlowShop(make_integers(30, 10)), 500_000),
    "flowshop-long": (lambda: coinac.FlowShop(make_integers(100, 5)), 300_000),
    "flowshop-flow-time": (lambda: coinac.FlowShop(make_integers(40, 5) / 10, "flow_time"), 300_000),
    "flowshop-front": (lambda: coinac.FlowShop(make_integers(15, 5), ("makespan", "flow_time")), 300_000),
    "qap": (lambda: coinac.QAP(*make_integers(2, 20, 20)), 100_000),
    "qap-small": (lambda: coinac.QAP(*make_integers(2, 10, 10, high=3)), 50_000),
    "sequencing": (partial(make_schedule, 40), 500_000),
    "sequencing-lines": (partial(make_schedule, 40, lines=3, before=[(7, 3), (3, 1)], latest=330), 500_000),
    "sequencing-makespan": (partial(make_schedule, 30, lines=4, objective="makespan"), 300_000),
    "sequencing-front": (partial(make_schedule, 15, objective=("setup", "flow_time")), 200_000),
}
BIT_PROBLEMS = {
    "function": make_bit_problem,
    "function-violation": partial(make_bit_problem, 20, violation=count_adjacent_ones),
    "function-noisy": lambda: make_bit_problem(objective=add_noise(score_bits)),
    "onemax": partial(coinac.OneMax, 100_000),
    "trap": partial(coinac.Trap, 6400, 16),
    "royal-road": partial(coinac.RoyalRoad, 6400, 64),
    "hidden": lambda: coinac.HiddenTarget(make_integers(3000, high=3) - 1),
}
LINKAGE_PROBLEMS = {
    "function-vectorized": partial(make_bit_problem, vectorized=True),
    "function-ones": partial(make_bit_problem, ones=(5, 12)),
    "function-small": partial(make_bit_problem, 8),
    "function-front": partial(make_bit_problem, 40, score_bits_twice, maximize=(True, True)),
}


def run_solve(make_problem, algorithm, max_evaluations, **options):
    budgets = {"max_evaluations": max_evaluations, "max_violation_calls": 10 * max_evaluations}
    return solve(make_problem(), algorithm, seed=1, threads=1, **budgets, **options)


def run_ask_and_tell(make_problem, algorithm, count):
    problem = make_problem()
    search = Search(problem, algorithm, seed=1, threads=1)
    while search.evaluations < 300:
        search.tell([problem(solution) for solution in search.ask(count)])
    return search.result()


def run_on_executor(make_problem, **options):
    with ThreadPoolExecutor(1) as executor:
        return run_solve(make_problem, None, 600, executor=executor, **options)


def iter_cases():
    for name, (make_problem, budget) in ORDER_PROBLEMS.items():
        yield f"order {name} COIN", partial(run_solve, make_problem, COIN(), budget)
        yield f"order {name} COIN.paper", partial(run_solve, make_problem, COIN.paper(), 1200)
        if "front" not in name:
            yield f"order {name} GreedyGA", partial(run_solve, make_problem, GreedyGA(50), 600)
    for name in ("function", "tsp", "qap"):
        make_problem = ORDER_PROBLEMS[name][0]
        yield f"order {name} node-based paper", partial(run_solve, make_problem, COIN.paper(model="position"), 4000)
        yield f"order {name} no local search", partial(run_solve, make_problem, COIN(local_search=False), 2000)
    for name in ("function", "tsp-real", "flowshop", "sequencing"):
        make_problem, budget = ORDER_PROBLEMS[name]
        yield (
            f"order {name} alternatives",
            partial(run_solve, make_problem, None, min(budget // 4, 8000), within=0.1, alternatives=3),
        )
    for name in ("function-small", "tsp-grid", "tsp-directed", "tsp-path", "qap-small"):
        make_problem, budget = ORDER_PROBLEMS[name]
        yield f"order {name} prove", partial(run_solve, make_problem, None, budget // 4, prove=True)
    for name in ("function", "function-small", "function-violation", "function-front", "tsp-real"):
        for algorithm in (COIN(), COIN.paper(population=50)):
            for count in (None, 5):
                yield (
                    f"order {name} {algorithm} ask({count})",
                    partial(run_ask_and_tell, ORDER_PROBLEMS[name][0], algorithm, count),
                )
    yield "order function executor", partial(run_on_executor, make_order_problem)
    yield "order function in_flight", partial(run_on_executor, make_order_problem, in_flight=1)

    for name, make_problem in BIT_PROBLEMS.items():
        for algorithm in (EDAAC(), EDAAC.paper(), CompactGA(), LZWGA(), RunLengthEDA(), LinkageEDA()):
            budget = 100 if name == "onemax" and algorithm == LinkageEDA() else 2000
            yield f"bits {name} {algorithm}", partial(run_solve, make_problem, algorithm, budget)
    for name, make_problem in LINKAGE_PROBLEMS.items():
        yield f"bits {name} LinkageEDA()", partial(run_solve, make_problem, None, 4000)
    yield "bits billion EDAAC()", partial(run_solve, partial(coinac.OneMax, 10**9), None, 1000)
    yield "bits function alternatives", partial(run_solve, make_bit_problem, None, 2000, within=0.2, alternatives=3)
    for count in (None, 5):
        yield f"bits function ask({count})", partial(run_ask_and_tell, make_bit_problem, None, count)


def hash_solution(solution):
    if isinstance(solution, coinac.BitString):
        solution = solution.to_words() if solution.packed else solution.switches
    return zlib.crc32(solution.tobytes())


def compute_digest(run):
    """Return a digest of all that a seeded run must reproduce, and a short description."""
    try:
        result = run()
    except coinac.NoSolution as error:
        return f"violation {error.violation}", "no solution"
    solutions = list(map(hash_solution, result.solutions))
    history = [result.history[field].tolist() for field in result.history.dtype.names]
    counters = (result.generations, result.evaluations, result.violation_calls, result.last_found[:2])
    claims = (result.stop_reason, result.optimal, result.complete, result.best_count, result.bound)
    text = repr((solutions, result.values.tolist(), history, counters, claims))
    return hashlib.sha256(text.encode()).hexdigest()[:16], f"{result.values[0]} x{len(solutions)} {counters} {claims}"


def measure_case(run, repeats):
    seconds = []

    def run_timed():
        started = time.process_time()
        try:
            return run()
        finally:
            seconds.append(time.process_time() - started)

    for _ in range(repeats):
        digest, description = compute_digest(run_timed)
    return {"digest": digest, "description": description, "seconds": min(seconds)}


def compare_records(before, after):
    """Print the differences, and return the number of cases whose results differ."""
    changed = [name for name in after if before[name]["digest"] != after[name]["digest"]]
    for name in changed:
        print(f"{name}\n  before: {before[name]['description']}\n  after:  {after[name]['description']}")
    ratios = {name: after[name]["seconds"] / before[name]["seconds"] for name in after}
    slowest = ", ".join(f"{name} {ratios[name]:.2f}" for name in sorted(ratios, key=ratios.get)[:-4:-1])
    print(f"{len(changed)} of {len(after)} results differ")
    print(f"time ratio: geometric mean {geometric_mean(ratios.values()):.3f}; largest: {slowest}")
    return len(changed)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=["record", "compare"])
    parser.add_argument("path", type=Path)
    parser.add_argument("--only", default="")
    parser.add_argument("--repeats", type=int, default=1)
    options = parser.parse_args()
    records = {name: measure_case(run, options.repeats) for name, run in iter_cases() if re.search(options.only, name)}
    if options.action == "record":
        options.path.write_text(json.dumps(records, indent=1))
    elif compare_records(json.loads(options.path.read_text()), records):
        sys.exit(1)


if __name__ == "__main__":
    main()
