"""The first figure of docs/performance.md: the gap against evaluations and time, on instances held out from tuning."""

import sys
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from black_boxes import MIN_GAP, measure_gaps
from harness import get_data_directory, map_in_processes
from instances import compute_gap
from lkh import run_lkh
from objectives import HELD_OUT_INSTANCES
from tours_long import load_instance, record_convergence

SEEDS = range(1000, 1005)
BUDGETS = (100, 300, 1000, 3000, 10_000)
TSP_INSTANCE_NAME = "clustered 5,000"
LKH_TIME_LIMITS = (0.5, 4, 16)
MIN_TOUR_GAP = 0.003  # In per cent. The logarithmic axis cannot show 0.
STYLES = ({"color": "C0"}, {"color": "C1", "linestyle": "--"}, {"color": "0.4", "linestyle": ":"})


def plot_median_and_range(ax, x, curves, label, style, marker="o"):
    ax.plot(x, np.median(curves, axis=0), marker=marker, markersize=4, label=label, **style)
    ax.fill_between(x, np.min(curves, axis=0), np.max(curves, axis=0), color=style["color"], alpha=0.15, linewidth=0)


def measure_gaps_by_seed(solver_name, instance_name):
    return [measure_gaps(solver_name, BUDGETS, instance_name, seed) for seed in SEEDS]


def plot_black_boxes(ax):
    labels = {"COIN": "coinac", "annealing": "annealing, tuned to each", "climber": "hill climber"}
    for (solver_name, label), style in zip(labels.items(), STYLES, strict=True):
        gaps = np.maximum(map_in_processes(partial(measure_gaps_by_seed, solver_name), HELD_OUT_INSTANCES), MIN_GAP)
        plot_median_and_range(ax, BUDGETS, np.exp(np.log(gaps).mean(axis=0)), label, style)
    ax.set(title="Six kinds of cost function", xlabel="evaluations", ylabel="% over the best (geometric mean)")


def plot_large_tsp(ax):
    curves = map_in_processes(partial(record_convergence, TSP_INSTANCE_NAME, step=None), SEEDS)
    problem = load_instance(TSP_INSTANCE_NAME).problem
    seeds_and_limits = [(seed, limit) for limit in LKH_TIME_LIMITS for seed in SEEDS]
    lkh_runs = map_in_processes(partial(run_lkh, problem, None), *zip(*seeds_and_limits, strict=True))
    lkh_lengths, lkh_seconds = np.reshape(lkh_runs, (len(LKH_TIME_LIMITS), len(SEEDS), 2)).T
    min_length = min(lkh_lengths.min(), *(curve[-1, 1] for curve in curves))
    seconds = np.geomspace(0.1, 10, 60)
    lengths = np.array([curve[np.searchsorted(curve[1:, 0], seconds), 1] for curve in curves])
    coinac_gaps = np.maximum(compute_gap(lengths, min_length), MIN_TOUR_GAP)
    lkh_gaps = np.maximum(compute_gap(lkh_lengths, min_length), MIN_TOUR_GAP)
    plot_median_and_range(ax, seconds, coinac_gaps, "coinac", STYLES[0], marker="")
    plot_median_and_range(ax, np.median(lkh_seconds, axis=0), lkh_gaps, "LKH", STYLES[1])
    ax.set(title="5,000 clustered cities", xlabel="seconds on one thread", ylabel="% over the best of all runs")


def save_figure(path):
    figure, axes = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
    for plot_panel, ax in zip((plot_black_boxes, plot_large_tsp), axes, strict=True):
        ax.set(xscale="log", yscale="log")
        plot_panel(ax)
        ax.legend(frameon=False)
        ax.xaxis.set_major_formatter("{x:,g}")
        ax.yaxis.set_major_formatter("{x:,g}")
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path, dpi=110)
    print(f"Figure: {path}")


if __name__ == "__main__" and get_data_directory():
    save_figure(Path(sys.argv[1] if sys.argv[1:] else "out/overview.png"))
