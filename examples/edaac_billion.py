"""EDAAC's Figure 7: OneMax on a billion bits."""

from _shared import parse_arguments

from coinac import EDAAC, OneMax, plot, repeat

args = parse_arguments(__doc__)
bit_count = 10**7 if args.quick else 10**9
seed_count = 4 if args.quick else 30
# A few runs converge to a local optimum near p = 2**-26, where 500 generations would take minutes.
runs = repeat(OneMax(bit_count), EDAAC.paper(), seeds=seed_count, max_generations=40, progress=True)

print("Generations and seconds are means over the runs that succeed within 40 generations\n")
print(f"| OneMax | Ours, {bit_count:,} bits | Paper, a billion bits |\n|---|---|---|")
print(f"| Success | {runs.success_rate:.0%} | |")
print(f"| Generations | {runs.successes.mean('generations'):.1f} | 22.5 |")
print(f"| Seconds | {runs.successes.mean('seconds'):.2g} | 5,532 |")
print("\nThe first run's best genome: p = {:.3g}, c = {:.2f}".format(*runs[0].model.best))

ax = plot.fitness(runs)
ax.set_title(f"OneMax, {bit_count:,} bits, {len(runs)} runs")
ax.figure.savefig(args.out / "edaac_billion.png")
