"""EDAAC's Figure 6 and Table IV: traps on a million bits, as published and with restarts."""

from _shared import parse_arguments

from coinac import EDAAC, Trap, plot, repeat

args = parse_arguments(__doc__)
bit_count = 6400 if args.quick else 10**6
seed_count = 2 if args.quick else 30
# success rate, generations, seconds
PAPER = {8: ("100%", 16.9, 9.9), 16: ("53%", 18.9, 14.1), 32: ("20%", 19.3, 16.2), 64: ("3%", 18.0, 11.7)}

ax = None
print("EDAAC.paper(); generations and seconds are means over the successful runs\n")
print("| Trap | Success | Paper | Generations | Paper | Seconds | Paper |\n|---|---|---|---|---|---|---|")
for block_size, (paper_success, paper_generations, paper_seconds) in PAPER.items():
    runs = repeat(Trap(bit_count, block_size), EDAAC.paper(), seeds=seed_count, progress=True)
    print(
        f"| {block_size} | {runs.success_rate:.0%} | {paper_success} | {runs.successes.mean('generations'):.1f} "
        f"| {paper_generations} | {runs.successes.mean('seconds'):.2g} | {paper_seconds} |"
    )
    ax = plot.fitness(runs, ax=ax, label=f"traps of {block_size}")
ax.set(xlim=(1, 30), title=f"Trap, {bit_count:,} bits, {seed_count} runs each")
ax.figure.savefig(args.out / "edaac_trap.png")

print("\nEDAAC(), which restarts\n\n| Trap | Success | Generations | Seconds |\n|---|---|---|---|")
for block_size in PAPER:
    runs = repeat(Trap(bit_count, block_size), EDAAC(), seeds=seed_count, progress=True)
    print(f"| {block_size} | {runs.success_rate:.0%} | {runs.mean('generations'):.0f} | {runs.mean('seconds'):.2g} |")
