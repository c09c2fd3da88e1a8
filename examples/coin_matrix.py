"""COIN's matrix as it learns problem V, from the uniform start of the paper's Table I."""

import matplotlib.pyplot as plt
from _shared import parse_arguments

from coinac import COIN, Search, plot, read_tsp
from coinac.formats import bundled

args = parse_arguments(__doc__)
search = Search(read_tsp(bundled("V")), COIN.paper(), seed=1)
figure, axes = plt.subplots(1, 4, figsize=(13, 3.3), layout="constrained")
for ax, generation in zip(axes, (0, 10, 40, 160), strict=True):
    while search.generations < generation:
        search.step()
    plot.matrix(search.model, ax=ax, vmax=0.5, label="probability" if ax is axes[-1] else None)
    ax.set_title(f"generation {generation}")
    mean_row_maximum = search.model.max(axis=1).mean()
    print(f"Generation {generation}: a row's likeliest city has {mean_row_maximum:.3f} on average")
figure.savefig(args.out / "coin_matrix.png")
