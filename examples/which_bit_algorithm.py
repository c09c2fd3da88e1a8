"""Which algorithm for my bit problem? All five, on four kinds of optimum and on IOHexperimenter's problems.

A cell has the runs that reached the optimum, and their median evaluations; or, if none did, the median of
the best values. Needs `pip install ioh`.
"""

from statistics import median

import ioh
import numpy as np
from _shared import parse_arguments

from coinac import EDAAC, LZWGA, BitProblem, BitString, CompactGA, HiddenTarget, LinkageEDA, RunLengthEDA, repeat

args = parse_arguments(__doc__)
ALGORITHMS = [LinkageEDA(), EDAAC(), RunLengthEDA(), CompactGA(), LZWGA()]
BUDGET_BY_BIT_COUNT = {100: 2000} if args.quick else {1000: 30_000, 10**6: 10_000}  # in evaluations
MAX_LINKAGE_BITS = 100_000
PBO_BITS = 20 if args.quick else 100
PBO_BUDGET = 500 if args.quick else 30_000
SEED_COUNT = 1 if args.quick else 3


def make_targets(n):
    rng = np.random.default_rng(n)
    run_boundaries = [0, *np.sort(rng.choice(np.arange(1, n), 20, replace=False)), n]
    return {
        "All ones": BitString.from_runs([(1, n)]),
        "20 switches": BitString.from_runs((i % 2, length) for i, length in enumerate(np.diff(run_boundaries))),
        "Periodic, 0011": BitString("0011" * (n // 4)),
        "Random": BitString(rng.integers(0, 2, n)),
    }


def print_comparison_row(name, problem, optimum, budget):
    cells = []
    for algorithm in ALGORITHMS:
        if algorithm == LinkageEDA() and problem.n > MAX_LINKAGE_BITS:
            cells.append("too long")
            continue
        runs = repeat(problem, algorithm, seeds=SEED_COUNT, target=optimum, max_evaluations=budget)
        if runs.successes:
            evaluations = median(run.evaluations for run in runs.successes)
            cells.append(f"**{len(runs.successes)}/{SEED_COUNT}** in {evaluations:,.0f}")
        else:
            cells.append(f"0/{SEED_COUNT}, best {median(run.value for run in runs):,.0f}")
    print(f"| {name} | {optimum:,.0f} | {budget:,} | {' | '.join(cells)} |", flush=True)


print(f"| Problem | Optimum | Budget | {' | '.join(map(str, ALGORITHMS))} |\n{'|---' * 8}|")
for n, budget in BUDGET_BY_BIT_COUNT.items():
    for name, target in make_targets(n).items():
        print_comparison_row(f"{name}, {n:,} bits", HiddenTarget(target), n, budget)

for name in ("OneMax", "Linear", "LeadingOnes", "IsingRing", "ConcatenatedTrap"):
    # Instance 2 hides the optimum behind a random mask, and rescales the values.
    pbo = ioh.get_problem(name, instance=2, dimension=PBO_BITS, problem_class=ioh.ProblemClass.PBO)
    problem = BitProblem(PBO_BITS, lambda bits, pbo=pbo: pbo(list(bits)), maximize=True)
    print_comparison_row(f"PBO {name}, {PBO_BITS} bits", problem, pbo.optimum.y, PBO_BUDGET)
