"""A pymoo permutation problem, solved by COIN and by pymoo's GA. It needs `pip install pymoo`."""

import numpy as np
from _shared import parse_arguments
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.operators.crossover.ox import OrderCrossover
from pymoo.operators.mutation.inversion import InversionMutation
from pymoo.operators.sampling.rnd import PermutationRandomSampling
from pymoo.optimize import minimize
from pymoo.problems.single.traveling_salesman import TravelingSalesman

from coinac import PermutationProblem, solve

args = parse_arguments(__doc__)
evaluation_budget = 2000 if args.quick else 40_000
pymoo_problem = TravelingSalesman(np.random.default_rng(1).random((50, 2)) * 100)

# pymoo evaluates a batch at a time, and returns a column for each objective.
problem = PermutationProblem(pymoo_problem.n_var, lambda batch: pymoo_problem.evaluate(batch)[:, 0], vectorized=True)
result = solve(problem, seed=1, max_evaluations=evaluation_budget)
print(f"COIN:       {result.value:.1f} in {result.seconds:.2f} s")

ga = GA(20, sampling=PermutationRandomSampling(), crossover=OrderCrossover(), mutation=InversionMutation())
ga_result = minimize(pymoo_problem, ga, ("n_eval", evaluation_budget), seed=1)
print(f"pymoo's GA: {ga_result.F[0]:.1f} in {ga_result.exec_time:.2f} s")
