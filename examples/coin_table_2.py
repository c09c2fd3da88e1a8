"""COIN's Table II: how many optimal tours COIN and the greedy GA find, and when they find the last."""

import numpy as np
from _shared import OPTIMA, count_optimal_tours, parse_arguments

from coinac import COIN, GreedyGA, read_tsp, repeat
from coinac.formats import bundled

args = parse_arguments(__doc__)
seed_count = 2 if args.quick else 10
evaluation_budget = 20_000 if args.quick else 2_000_000
PAPER = {  # optima found, and the generation of the last
    COIN.paper(): {"I": (8, 2), "II": (24, 9), "III": (96, 5), "IV": (8, 39), "V": (8, 46)},
    GreedyGA(): {"I": (8, 55), "II": (5, 440), "III": (76, 430), "IV": (4, 496_642), "V": (1, 968_397)},
}

print(f"Means of {seed_count} runs of {evaluation_budget:,} evaluations. Times are to the last optimum found.\n")
print("| Problem | Algorithm | Optima found | Paper | Generations | Paper | Evaluations | Seconds |")
print("|---|---|---|---|---|---|---|---|")
for name, optimum in OPTIMA.items():
    problem = read_tsp(bundled(name))
    for algorithm, published in PAPER.items():
        runs = repeat(problem, algorithm, seeds=seed_count, max_evaluations=evaluation_budget, progress=True)
        tour_counts = [count_optimal_tours(name, run) for run in runs]
        last_found = [run.last_found for run, count in zip(runs, tour_counts, strict=True) if count]
        generation, evaluations, seconds = np.mean(last_found or [[np.nan] * 3], axis=0)
        paper_tour_count, paper_generation = published[name]
        print(
            f"| {name}, {problem.n} cities | {algorithm} | {np.mean(tour_counts):.1f} of {optimum.tour_count} "
            f"| {paper_tour_count} | {generation:,.0f} | {paper_generation:,} "
            f"| {evaluations:,.0f} | {seconds:.2g} |"
        )
