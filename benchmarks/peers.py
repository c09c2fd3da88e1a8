"""Other solvers for black-box permutation problems, with standard operators. Each returns its minimum cost."""

import array
import math
import random

import numpy as np
from deap import algorithms, base, creator, tools
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.core.problem import Problem
from pymoo.operators.crossover.erx import EdgeRecombinationCrossover
from pymoo.operators.crossover.ox import OrderCrossover
from pymoo.operators.mutation.inversion import InversionMutation
from pymoo.operators.sampling.rnd import PermutationRandomSampling
from pymoo.optimize import minimize
lazy import nevergrad

CROSSOVERS = {"order": OrderCrossover, "edge": EdgeRecombinationCrossover}
DEAP_POPULATION = 100
CALIBRATION_MOVE_COUNT = 20

creator.create("Cost", base.Fitness, weights=(-1.0,))
creator.create("Order", array.array, typecode="q", fitness=creator.Cost)


def run_deap(n, objective, budget, seed):
    """Run a (μ + λ) GA on arrays, with ordered crossover or inversion, and truncation selection."""
    random.seed(seed)
    toolbox = base.Toolbox()
    toolbox.register("mate", tools.cxOrdered)
    toolbox.register("mutate", tools.mutInversion)
    toolbox.register("select", tools.selBest)
    toolbox.register("evaluate", lambda order: (objective(np.frombuffer(order, np.int64)),))
    population = [creator.Order(random.sample(range(n), n)) for _ in range(DEAP_POPULATION)]
    algorithms.eaMuPlusLambda(
        population,
        toolbox,
        mu=DEAP_POPULATION,
        lambda_=DEAP_POPULATION,
        cxpb=0.3,
        mutpb=0.7,
        ngen=budget // DEAP_POPULATION - 1,
        verbose=False,
    )
    return population[0].fitness.values[0]


class PymooProblem(Problem):
    def __init__(self, n, objective_count, evaluate_batch):
        super().__init__(n_var=n, n_obj=objective_count, xl=0, xu=n - 1, vtype=int)
        self.evaluate_batch = evaluate_batch

    def _evaluate(self, orders, out, *args, **kwargs):
        out["F"] = np.array(self.evaluate_batch(np.ascontiguousarray(orders, dtype=np.int64)), dtype=float)


def run_pymoo(n, evaluate_batch, budget, seed, objective_count=1, crossover="order", population=100):
    """Return the minimum cost of pymoo's GA or, for several objectives, the front of its NSGA-II."""
    algorithm_type = GA if objective_count == 1 else NSGA2
    algorithm = algorithm_type(
        population,
        sampling=PermutationRandomSampling(),
        crossover=CROSSOVERS[crossover](),
        mutation=InversionMutation(),
    )
    costs = minimize(PymooProblem(n, objective_count, evaluate_batch), algorithm, ("n_eval", budget), seed=seed).F
    return costs.min() if objective_count == 1 else costs


def sample_neighbour(order, move, rng):
    """Return a copy of `order` after a random "reversal", "swap" or "insertion"."""
    neighbour = order.copy()
    i, j = sorted(rng.sample(range(len(order)), 2))
    if move == "reversal":
        neighbour[i : j + 1] = order[i : j + 1][::-1]
    elif move == "swap":
        neighbour[i], neighbour[j] = order[j], order[i]
    elif rng.random() < 0.5:
        neighbour[i:j] = order[i + 1 : j + 1]
        neighbour[j] = order[i]
    else:
        neighbour[i + 1 : j + 1] = order[i:j]
        neighbour[i] = order[j]
    return neighbour


def run_annealing(n, objective, budget, seed, move, schedule):
    """Run simulated annealing, with geometric cooling over the whole `budget`.

    `schedule` holds the initial and final temperatures, as fractions of the mean cost change of a random `move`.
    """
    rng = random.Random(seed)
    order = np.random.default_rng(seed).permutation(n)
    cost = objective(order)
    min_cost = cost
    changes = [abs(objective(sample_neighbour(order, move, rng)) - cost) for _ in range(CALIBRATION_MOVE_COUNT)]
    initial_temperature, final_temperature = np.mean(changes) * np.array(schedule)
    for step in range(budget - CALIBRATION_MOVE_COUNT - 1):
        neighbour = sample_neighbour(order, move, rng)
        neighbour_cost = objective(neighbour)
        temperature = initial_temperature * (final_temperature / initial_temperature) ** (step / budget)
        if neighbour_cost <= cost - temperature * math.log(1 - rng.random()):
            order = neighbour
            cost = neighbour_cost
            min_cost = min(min_cost, cost)
    return min_cost


def run_hill_climber(n, objective, budget, seed):
    """Apply random swaps, insertions and reversals, and accept those that do not increase the cost."""
    rng = random.Random(seed)
    order = np.random.default_rng(seed).permutation(n)
    cost = objective(order)
    for _ in range(budget - 1):
        neighbour = sample_neighbour(order, rng.choice(("swap", "insertion", "reversal")), rng)
        neighbour_cost = objective(neighbour)
        if neighbour_cost <= cost:
            order = neighbour
            cost = neighbour_cost
    return cost


def run_nevergrad(n, objective, budget, seed):
    """Run Nevergrad's (1 + 1) evolution strategy on a random-key encoding."""
    random_keys = nevergrad.p.Array(shape=(n,))
    random_keys.random_state.seed(seed)
    optimizer = nevergrad.optimizers.registry["PortfolioDiscreteOnePlusOne"](random_keys, budget)
    min_cost = math.inf
    for _ in range(budget):
        candidate = optimizer.ask()
        cost = float(objective(candidate.value.argsort()))
        optimizer.tell(candidate, cost)
        min_cost = min(min_cost, cost)
    return min_cost
