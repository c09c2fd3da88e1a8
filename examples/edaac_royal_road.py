"""EDAAC's Figure 5 and Table III: Royal Road on a million bits."""

from _shared import parse_arguments

from coinac import EDAAC, RoyalRoad, plot, repeat

args = parse_arguments(__doc__)
PAPER = {8: (13.0, 5.6), 16: (13.2, 4.6), 32: (14.4, 4.6), 64: (15.1, 6.0)}  # generations, seconds

ax = None
print("| Block | Success | Paper | Generations | Paper | Seconds | Paper |\n|---|---|---|---|---|---|---|")
for block_size, (paper_generations, paper_seconds) in PAPER.items():
    runs = repeat(RoyalRoad(10**6, block_size), EDAAC.paper(), seeds=3 if args.quick else 30, progress=True)
    print(
        f"| {block_size} | {runs.success_rate:.0%} | 100% | {runs.mean('generations'):.1f} | {paper_generations} "
        f"| {runs.mean('seconds'):.2g} | {paper_seconds} |"
    )
    ax = plot.fitness(runs, ax=ax, label=f"blocks of {block_size}")

ax.set_title(f"Royal Road, a million bits, {len(runs)} runs each")
ax.figure.savefig(args.out / "edaac_royal_road.png")
