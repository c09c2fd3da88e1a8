"""COIN's Figures 2 to 6: every optimal tour of the five problems."""

from _shared import OPTIMA, parse_arguments

from coinac import plot, read_tsp, solve
from coinac.formats import bundled

args = parse_arguments(__doc__)
for name in ["I"] if args.quick else OPTIMA:
    problem = read_tsp(bundled(name))
    result = solve(problem, seed=1)
    summary = f"Problem {name}: {len(result.solutions)} tours of length {result.value:.3f}"
    print(f"{summary} (there are {OPTIMA[name].tour_count})")
    ax = plot.tours(problem, result.solutions)
    ax.set_title(summary)
    ax.figure.savefig(args.out / f"coin_tours_{name}.png")
