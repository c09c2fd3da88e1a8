"""Each problem and algorithm through `solve`, ask and tell, and the command, at two sizes a factor of ten apart."""

import compileall
import json
import tempfile
from pathlib import Path
from statistics import median

import numpy as np
from harness import format_duration, measure_process, print_table, time_call
from instances import make_batch_objective, make_uniform_tsp

import coinac
from coinac import COIN, BitProblem, GreedyGA, Search, read_flowshop, read_qap, read_sequencing, read_tsp, solve

ALGORITHMS = {  # Each name maps to the algorithm and the command-line options that select it.
    "COIN()": (COIN(), []),
    "COIN.paper()": (COIN.paper(), ["--paper"]),
    "GreedyGA()": (GreedyGA(), ["--algorithm", "greedy-ga"]),
}
BUDGET = 20_000


def write_tsp_file(directory, n):
    path = directory / f"{n}.csv"
    np.savetxt(path, make_uniform_tsp(n).points, "%d", ",", header="x,y", comments="")
    return path


def write_flowshop_file(directory, n):
    path = directory / f"{n}.txt"
    np.savetxt(path, np.random.default_rng(n).integers(1, 100, (10, n)), "%d", header=f"{n} 10 0 0 0", comments="")
    return path


def write_qap_file(directory, n):
    path = directory / f"{n}.dat"
    np.savetxt(path, np.random.default_rng(n).integers(0, 100, (2 * n, n)), "%d", header=str(n), comments="")
    return path


def write_sequencing_file(directory, n):
    rng = np.random.default_rng(n)
    jobs = zip(rng.integers(1, 100, n), rng.integers(1, 40 * n, n), rng.integers(1, 9, n), strict=True)
    lines = [f"J{index},{duration},{due},{weight}" for index, (duration, due, weight) in enumerate(jobs)]
    path = directory / f"jobs{n}.csv"
    path.write_text("\n".join(["name,duration,due,weight", *lines]))
    return path


def run_ask_and_tell(problem, algorithm, evaluate_batch):
    search = Search(problem, algorithm, seed=1000)
    while search.evaluations < BUDGET:
        search.tell(evaluate_batch(search.ask()))


def time_interfaces(subcommand, read_problem, path, algorithm_name):
    """Return the seconds for `BUDGET` evaluations through `solve`, ask and tell, and the command."""
    problem = read_problem(path)
    algorithm, algorithm_options = ALGORITHMS[algorithm_name]
    result, solve_seconds = time_call(solve, problem, algorithm, seed=1000, max_evaluations=BUDGET)
    assert problem(result.best) == result.value
    options = [*algorithm_options, "--seed", 1000, "--max-evaluations", BUDGET, "--json"]
    process = measure_process("-m", "coinac", subcommand, path, *options)
    assert json.loads(process.stdout)["value"] == result.value
    ask_seconds = time_call(run_ask_and_tell, problem, algorithm, make_batch_objective(problem)).seconds
    return solve_seconds, ask_seconds, process.seconds


def time_knapsack_interfaces(n):
    """Return the seconds for `BUDGET` evaluations through `solve`, and through ask and tell."""
    profits, weights = np.random.default_rng(n).integers(1, 100, (2, n))

    def compute_profit(bits):
        return int(profits[bits].sum() - 10 * max(0, weights[bits].sum() - 20 * n))

    problem = BitProblem(n, compute_profit, maximize=True)
    solve_seconds = time_call(solve, problem, seed=1000, max_evaluations=BUDGET).seconds
    ask_seconds = time_call(run_ask_and_tell, problem, None, lambda batch: list(map(compute_profit, batch))).seconds
    return solve_seconds, ask_seconds


def format_scaling(small_seconds, large_seconds):
    pairs = zip(small_seconds, large_seconds, strict=True)
    return [f"{format_duration(small)} → {format_duration(large)}" for small, large in pairs]


def measure_interfaces(directory):
    for subcommand, read_problem, write_file, sizes in [
        ("tsp", read_tsp, write_tsp_file, (100, 1000)),
        ("flowshop", read_flowshop, write_flowshop_file, (20, 200)),
        ("qap", read_qap, write_qap_file, (15, 150)),
        ("sequence", read_sequencing, write_sequencing_file, (20, 200)),
    ]:
        for name in ALGORITHMS:
            seconds = [time_interfaces(subcommand, read_problem, write_file(directory, n), name) for n in sizes]
            yield f"`{name}`, {subcommand}, {sizes[0]} → {sizes[1]:,}", *format_scaling(*seconds)
    cells = format_scaling(time_knapsack_interfaces(100), time_knapsack_interfaces(1000))
    yield "`LinkageEDA()`, a knapsack, 100 → 1,000", *cells, ""


def measure_startup(directory):
    compileall.compile_dir(Path(coinac.__file__).parent, quiet=1)  # An installation includes bytecode.
    statements = ("import numpy", "import coinac", "from coinac import PermutationProblem, solve")
    commands = {f"`{statement}`": ["-c", statement] for statement in statements}
    commands["`coinac tsp` on 10 cities"] = ["-m", "coinac", "tsp", write_tsp_file(directory, 10)]
    samples = np.array([[measure_process(*command).seconds for command in commands.values()] for _ in range(25)])
    numpy_seconds = samples[:, 0]
    for name, seconds in zip(commands, samples.T, strict=True):
        yield name, format_duration(median(seconds)), f"{1000 * median(seconds - numpy_seconds):.0f} ms"


def print_report(directory):
    print_table(("A whole process", "Time", "More than NumPy"), measure_startup(directory))
    print_table((f"{BUDGET:,} evaluations", "`solve`", "Ask and tell", "The command"), measure_interfaces(directory))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        print_report(Path(temporary_directory))
