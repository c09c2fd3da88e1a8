"""EDAAC's Figure 4: OneMax on a million bits."""

from _shared import parse_arguments

from coinac import EDAAC, OneMax, plot, repeat

args = parse_arguments(__doc__)
runs = repeat(OneMax(10**6), EDAAC.paper(), seeds=5 if args.quick else 30, progress=True)

print("| Million-bit OneMax | Ours | Paper |\n|---|---|---|")
print(f"| Success | {runs.success_rate:.0%} | |")
print(f"| Generations | {runs.mean('generations'):.1f} | 12.4 |")
print(f"| Evaluations | {runs.mean('evaluations'):,.0f} | 2,480 (it counts 200 a generation) |")
print(f"| Seconds | {runs.mean('seconds'):.2g} | 3.4 |")

ax = plot.fitness(runs)
ax.set_title(f"OneMax, a million bits, {len(runs)} runs")
ax.figure.savefig(args.out / "edaac_onemax.png")
