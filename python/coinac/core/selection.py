"""Ranking and selection, for one objective or several."""

import numpy as np
lazy import moocore

from coinac.runtime.types import Floats, Ints


def argsort_costs(costs: Floats) -> Ints:
    """Return indices from best to worst. Several objectives rank by Pareto front, then by crowding distance."""
    if costs.ndim == 1:
        return costs.argsort(kind="stable")
    is_feasible = np.isfinite(costs[:, 0])
    front_ranks = np.full(len(costs), len(costs))
    crowding = np.zeros(len(costs))
    if is_feasible.any():
        front_ranks[is_feasible] = moocore.pareto_rank(costs[is_feasible])
        crowding[is_feasible] = compute_crowding_distances(costs[is_feasible], front_ranks[is_feasible])
    return np.lexsort((-crowding, front_ranks))


def compute_crowding_distances(points: Floats, front_ranks: Ints) -> Floats:
    """Return, as in NSGA-II, the gap between each point's neighbours on its front; inf at the ends."""
    crowding = np.zeros(len(points))
    for column in points.T:
        order = np.lexsort((column, front_ranks))
        sorted_costs = column[order]
        sorted_ranks = front_ranks[order]
        gaps = np.full(len(points), np.inf)
        is_interior = sorted_ranks[2:] == sorted_ranks[:-2]
        gaps[1:-1][is_interior] = (sorted_costs[2:] - sorted_costs[:-2])[is_interior] / (np.ptp(column) or 1)
        crowding[order] += gaps
    return crowding


def run_tournaments(costs: Floats, count: int, size: int, rng: np.random.Generator) -> Ints:
    """Return the winners of `count` tournaments, each among `size` individuals drawn with replacement."""
    entrants = (rng.random((count, size)) * len(costs)).astype(np.int64)
    winners: Ints = entrants[np.arange(count), costs[entrants].argmin(axis=1)]
    return winners
