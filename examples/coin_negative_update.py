"""The effect of COIN's negative update: the published algorithm with and without its worse group."""

import numpy as np
from _shared import OPTIMA, count_optimal_tours, parse_arguments

from coinac import COIN, plot, read_tsp, repeat
from coinac.formats import bundled

args = parse_arguments(__doc__)
seed_count = 2 if args.quick else 30
generation_count = 30 if args.quick else 300
VARIANTS = {
    "better and worse": COIN.paper(),
    "better only": COIN.paper(negative=False),
    "better only, twice the step": COIN.paper(negative=False, step=0.2),
}

print(f"Optimal tours found in {generation_count} generations: mean ± standard error of {seed_count} runs\n")
print(f"| Problem | Optima | {' | '.join(VARIANTS)} |\n|---|---|---|---|---|")
ax = None
for name, optimum in OPTIMA.items():
    cells = []
    for label, algorithm in VARIANTS.items():
        runs = repeat(
            read_tsp(bundled(name)), algorithm, seeds=seed_count, max_generations=generation_count, progress=True
        )
        tour_counts = [count_optimal_tours(name, run) for run in runs]
        standard_error = np.std(tour_counts, ddof=1) / np.sqrt(seed_count)
        cells.append(f"{np.mean(tour_counts):.1f} ± {standard_error:.1f}")
        if name == "V":
            ax = plot.fitness(runs, ax=ax, label=label)
    print(f"| {name} | {optimum.tour_count} | {' | '.join(cells)} |")
ax.set(title="Problem V, by the groups that COIN learns from", ylabel="shortest tour so far")
ax.figure.savefig(args.out / "coin_negative_update.png")
