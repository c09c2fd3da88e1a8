"""User-defined permutation objectives: solution quality per evaluation budget, and overhead per evaluation.

Arguments select sections.
"""

import time
from functools import cache, partial
from statistics import geometric_mean

import numba
import numpy as np
import peers
from harness import (
    Row,
    format_duration,
    get_data_directory,
    map_in_processes,
    measure_process,
    print_sections,
    time_call,
    time_fastest_call,
)
from instances import compute_gap, make_uniform_tsp, read_index
from objectives import HELD_OUT_INSTANCES, TUNING_INSTANCES, read_sop_instance, read_tsptw_instance, vectorize_cost

from coinac import COIN, PermutationProblem, Search, solve

INSTANCES = TUNING_INSTANCES | HELD_OUT_INSTANCES
ALGORITHMS = {"COIN": COIN(), "step=0": COIN(step=0), "population=2": COIN(population=2)}
SEEDS = range(1000, 1010)
SMALL_BUDGETS = (300, 1000, 3000, 10_000)
CURVE_BUDGETS = (100, *SMALL_BUDGETS, 30_000, 100_000, 300_000, 10**6)
CONSTRAINED_SEEDS = SEEDS[:5]
CONSTRAINED_BUDGET = 100_000
SLOW_PEERS = ("Nevergrad", "pymoo")
SLOW_PEER_BUDGETS = SMALL_BUDGETS[:2]
SLOW_PEER_SEEDS = SEEDS[:5]
PYMOO_POPULATION = 20  # The best of 4, 10, 20 and 100 on the tuning instances.
# In per cent. Ratios clip mean gaps to this minimum, so that one solved instance cannot dominate a geometric mean.
MIN_GAP = 0.1
# The candidate pairs of initial and final temperature for the annealing peer, and the seeds that select among them.
COOLING_SCHEDULES = [(initial, initial * ratio) for initial in (0.01, 0.03, 0.1, 0.3) for ratio in (0.03, 0.3)]
TUNING_SEEDS = range(3)


@cache
def load_black_box(instance_name):
    return INSTANCES[instance_name].load()


def run_to_each_budget(problem, algorithm, budgets, seed):
    """Yield the best value at each of `budgets`. One run suffices, because the search does not depend on its budget."""
    search = Search(problem, algorithm, seed=seed, threads=1)
    for budget in budgets:
        while search.evaluations < budget:
            search.step(budget - search.evaluations)
        yield search.value


@cache
def tune_annealing(instance_name, budget):
    """Return annealing as a function of the seed, with the schedule that is best for this instance and budget."""
    black_box = load_black_box(instance_name)
    move = INSTANCES[instance_name].annealing_move
    anneal = partial(peers.run_annealing, black_box.n, black_box.evaluate, budget, move=move)

    def sum_tuning_costs(schedule):
        return sum(anneal(seed, schedule=schedule) for seed in TUNING_SEEDS)

    return partial(anneal, schedule=min(COOLING_SCHEDULES, key=sum_tuning_costs))


def measure_gaps(solver_name, budgets, instance_name, seed):
    black_box = load_black_box(instance_name)
    if solver_name in ALGORITHMS:
        values = run_to_each_budget(black_box.build_problem(), ALGORITHMS[solver_name], budgets, seed)
    else:
        run_peer = {
            "climber": partial(peers.run_hill_climber, black_box.n, black_box.evaluate),
            "annealing": lambda budget, seed: tune_annealing(instance_name, budget)(seed),
            "Nevergrad": partial(peers.run_nevergrad, black_box.n, black_box.evaluate),
            "pymoo": partial(peers.run_pymoo, black_box.n, black_box.evaluate_batch, population=PYMOO_POPULATION),
        }[solver_name]
        values = (run_peer(budget, seed) for budget in budgets)
    return [compute_gap(value, black_box.best_known) for value in values]


def measure_mean_gaps(solver_name, budgets, seeds):
    """Map each instance's name to the mean gap over `seeds` at each of `budgets`."""
    runs = [(name, seed) for name in INSTANCES for seed in seeds]
    gaps = map_in_processes(partial(measure_gaps, solver_name, budgets), *zip(*runs, strict=True))
    return dict(zip(INSTANCES, np.reshape(gaps, (len(INSTANCES), len(seeds), -1)).mean(axis=1), strict=True))


def format_numbers(numbers, format_spec=".3g"):
    return " / ".join(format(round(number, 2), format_spec) for number in numbers)


def format_gap_ratios(coinac_gaps, peer_gaps, instance_names):
    """Format the geometric mean over `instance_names` of the ratio of gaps, at each of the peer's budgets."""
    ratios = []
    for name in instance_names:
        budget_count = len(peer_gaps[name])
        ratios.append(np.maximum(coinac_gaps[name][:budget_count], MIN_GAP) / np.maximum(peer_gaps[name], MIN_GAP))
    return format_numbers(map(geometric_mean, np.transpose(ratios)), ".2f")


def compare_with_peers():
    if not get_data_directory():
        return
    coinac_gaps = measure_mean_gaps("COIN", SMALL_BUDGETS, SEEDS)
    climber_gaps = measure_mean_gaps("climber", SMALL_BUDGETS, SEEDS)
    for name in INSTANCES:
        yield Row(
            f"{name}: % gap at {format_numbers(SMALL_BUDGETS, ',')}",
            format_numbers(coinac_gaps[name]),
            f"climber {format_numbers(climber_gaps[name])}",
            format_gap_ratios(coinac_gaps, climber_gaps, [name]),
        )
    groups = {"the tuning kinds": TUNING_INSTANCES, "the held-out kinds": HELD_OUT_INSTANCES, "all kinds": INSTANCES}
    for label, names in groups.items():
        yield Row(f"Geometric mean over {label}", "", "climber", format_gap_ratios(coinac_gaps, climber_gaps, names))
    for solver_name in ("step=0", "population=2", "annealing", *SLOW_PEERS):
        budgets = SLOW_PEER_BUDGETS if solver_name in SLOW_PEERS else SMALL_BUDGETS
        seeds = SLOW_PEER_SEEDS if solver_name in SLOW_PEERS else SEEDS
        yield Row(
            f"Geometric mean over all kinds at {format_numbers(budgets, ',')}",
            "",
            f"{solver_name}, {len(seeds)} seeds",
            format_gap_ratios(coinac_gaps, measure_mean_gaps(solver_name, budgets, seeds), INSTANCES),
        )


def measure_convergence():
    if not get_data_directory():
        return
    for name, gaps in measure_mean_gaps("COIN", CURVE_BUDGETS, SEEDS).items():
        yield Row(f"{name}: % gap at {format_numbers(CURVE_BUDGETS, ',')}", format_numbers(gaps))
    gaps = map_in_processes(partial(measure_gaps, "COIN", [30_000], "Tour, kroA100"), SEEDS)
    yield Row("kroA100: % gap at 30,000", f"mean {np.mean(gaps):.2f}, worst {np.max(gaps):.2f}")


def measure_constrained_gap(read_instance, name):
    """Return the mean gap over the seeds. A run that finds no feasible solution raises `NoSolution`."""
    black_box = read_instance(name)
    limits = {"max_evaluations": CONSTRAINED_BUDGET}
    if black_box.violation:
        limits["max_violation_calls"] = CONSTRAINED_BUDGET
    results = [solve(black_box.build_problem(), seed=seed, threads=1, **limits) for seed in CONSTRAINED_SEEDS]
    return np.mean([compute_gap(result.value, black_box.best_known) for result in results])


def measure_constrained_collection(collection, read_instance):
    if not get_data_directory():
        return
    names = [name for name, row in read_index(collection).items() if 8 < int(row["n"]) <= 100]
    gaps = map_in_processes(partial(measure_constrained_gap, read_instance), names)
    for name, gap in zip(names, gaps, strict=True):
        yield Row(f"{collection} {name}, {CONSTRAINED_BUDGET:,} calls", f"{gap:+z.1f} %")


def measure_overhead():
    """Yield the CPU time per evaluation of whole runs on 100 cities, minus that of the objective alone."""
    matrix = make_uniform_tsp(100).matrix

    @numba.njit(inline="always")
    def compute_length(tour):
        total = matrix[tour[-1], tour[0]]
        for i in range(99):
            total += matrix[tour[i], tour[i + 1]]
        return total

    @numba.njit
    def compute_lengths(tours):
        return np.array([compute_length(tour) for tour in tours])

    @numba.cfunc("float64(CPointer(int64), int64)")
    def compute_length_in_c(tour, n):
        return compute_length(numba.carray(tour, n))

    def solve_by_ask_and_tell(problem, seed, max_evaluations, threads):
        search = Search(problem, seed=seed, threads=threads)
        while search.evaluations < max_evaluations:
            search.tell(compute_lengths(search.ask()))
        return search.result()

    def time_evaluation(run_search, problem, budget):
        start_time = time.process_time()
        result = run_search(problem, seed=1000, max_evaluations=budget, threads=1)
        assert compute_length(result.best) == result.value
        return (time.process_time() - start_time) / result.evaluations

    tours = np.random.default_rng(0).permuted(np.tile(np.arange(100), (1000, 1)), axis=1)
    scalar_seconds = time_fastest_call(5, lambda: list(map(compute_length, list(tours)))).seconds / len(tours)
    batch_seconds = time_fastest_call(5, compute_lengths, tours).seconds / len(tours)
    deap_overhead = time_call(peers.run_deap, 100, compute_length, 10_000, 0).seconds / 10_000 - scalar_seconds
    for name, run_search, problem, objective_seconds in [
        ("a plain function", solve, PermutationProblem(100, compute_length), scalar_seconds),
        ("vectorised", solve, PermutationProblem(100, compute_lengths, vectorized=True), batch_seconds),
        ("compiled", solve, PermutationProblem(100, compute_length_in_c), batch_seconds),
        ("ask and tell", solve_by_ask_and_tell, PermutationProblem(100), batch_seconds),
    ]:
        overheads = [time_evaluation(run_search, problem, budget) - objective_seconds for budget in (10_000, 10**6)]
        yield Row(
            f"Time added to an evaluation over 10,000 / 10⁶, 100 items: {name}",
            " / ".join(map(format_duration, overheads)),
            f"DEAP: {format_duration(deap_overhead)}",
        )
    script = "from coinac import *; solve(PermutationProblem(5000, lambda o: o[::2].sum()), max_evaluations=20_000)"
    peak_megabytes = measure_process("-c", script).peak_megabytes
    yield Row("Peak memory, 5,000 items, with the two matrices of `result.model`", f"{peak_megabytes:.0f} MB")


@numba.njit
def count_attacking_pairs(rows):
    return sum([abs(rows[i] - rows[j]) == i - j for i in range(len(rows)) for j in range(i)])


def make_queens_problem(n):
    return PermutationProblem(n, vectorize_cost(count_attacking_pairs), vectorized=True)


def make_magic_square_problem():
    lines = [[0, 1, 2], [3, 4, 5], [6, 7, 8], [0, 3, 6], [1, 4, 7], [2, 5, 8], [0, 4, 8], [2, 4, 6]]
    return PermutationProblem(9, lambda squares: abs(squares[:, lines].sum(2) - 12).sum(1), vectorized=True)


def make_knights_tour_problem():
    x, y = np.divmod(np.arange(64), 8)
    is_illegal_move = abs(x[:, None] - x) * abs(y[:, None] - y) != 2
    return PermutationProblem(64, lambda tours: is_illegal_move[tours, np.roll(tours, 1, 1)].sum(1), vectorized=True)


def count_zero_cost_solutions(make_problem, budget, seed):
    result = solve(make_problem(), seed=seed, max_evaluations=budget)
    return len(result.solutions) if result.value == 0 else 0


def measure_puzzles():
    for name, make_problem, budget in [
        ("The 92 eight-queens solutions, default stop", partial(make_queens_problem, 8), None),
        ("The 724 ten-queens solutions, 10⁶ evaluations", partial(make_queens_problem, 10), 10**6),
        ("The 8 magic squares of order 3, 50,000 evaluations", make_magic_square_problem, 50_000),
    ]:
        min_count = min(map_in_processes(partial(count_zero_cost_solutions, make_problem, budget), SEEDS))
        yield Row(name, f"at least {min_count} on each of 10 seeds")
    problem = make_knights_tour_problem()
    results = [solve(problem, seed=seed, max_evaluations=200_000, target=0) for seed in SEEDS]
    solved_count = sum(result.value == 0 for result in results)
    max_evaluations = max(result.evaluations for result in results)
    yield Row("A closed 8×8 knight's tour", f"{solved_count} of 10 seeds, within {max_evaluations:,} evaluations")


SECTIONS = {
    "ratios": compare_with_peers,
    "curves": measure_convergence,
    "precedence": partial(measure_constrained_collection, "sop", read_sop_instance),
    "windows": partial(measure_constrained_collection, "tsptw", read_tsptw_instance),
    "overhead": measure_overhead,
    "puzzles": measure_puzzles,
}

if __name__ == "__main__":
    print_sections(SECTIONS)
