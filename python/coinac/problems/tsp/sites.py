"""Instances with many cities at each of few sites.

A city's nearest neighbours are then all at its site, so local search needs a tour of the sites.
"""

from typing import NamedTuple

import numpy as np

from coinac._kernels.distances import Distances, Metric
from coinac.problems.tsp.fixed_edges import FixedEdges
from coinac.runtime.types import Ints

SITE_RADIUS_FRACTION = 0.1  # of a greedy tour's mean edge length: a shorter edge is within a site
MAX_DEVIATION_RADII = 10  # between a matrix entry and the distance of its two sites
MIN_CITIES_PER_SITE = 2.5  # on average
MIN_SITES = 4


class Sites(NamedTuple):
    distances: Distances  # between the sites
    site_by_city: Ints
    are_coincident: bool  # whether the cities of each site are at distance 0

    def contract_order(self, order: Ints) -> Ints:
        """Return the sites in the order of their first visits."""
        first_positions = np.empty(self.distances.n, dtype=np.int64)
        first_positions[self.site_by_city[order[::-1]]] = np.arange(len(order))[::-1]
        return first_positions.argsort()

    def expand_order(self, site_order: Ints, order: Ints) -> Ints:
        """Return the cities grouped by site in `site_order`. Within a site, they keep their relative `order`."""
        site_positions = site_order.argsort()
        return order[site_positions[self.site_by_city[order]].argsort(kind="stable")]


def find_sites(distances: Distances, greedy_tour: Ints) -> Sites | None:
    """Return the sites, or None if the instance has no such structure.

    A greedy tour visits a site's cities consecutively, so its very short edges identify the sites.
    """
    lengths = distances.get_edge_lengths(greedy_tour[:-1], greedy_tour[1:])
    if lengths.min() < 0 or lengths.max() == np.inf:
        return None
    radius = SITE_RADIUS_FRACTION * lengths.mean()
    fixed_neighbours = distances.fixed_edges.neighbours
    has_fixed_edge = (fixed_neighbours[greedy_tour] >= 0).any(axis=1) | np.isin(greedy_tour, fixed_neighbours)
    leaves_site = (lengths > radius) | has_fixed_edge[1:] | has_fixed_edge[:-1]  # such a city is a separate site
    starts_site = np.append(True, leaves_site)
    representatives = greedy_tour[starts_site]
    if not MIN_SITES <= len(representatives) <= len(greedy_tour) / MIN_CITIES_PER_SITE:
        return None
    site_by_city = np.empty_like(greedy_tour)
    site_by_city[greedy_tour] = starts_site.cumsum() - 1
    table = distances.data[representatives]
    if distances.metric == Metric.MATRIX:
        if not _matches_site_distances(distances, representatives[site_by_city], MAX_DEVIATION_RADII * radius):
            return None
        table = np.ascontiguousarray(table[:, representatives])
    fixed_edges = _contract_fixed_edges(distances, site_by_city, len(representatives))
    site_distances = Distances(distances.metric, table, distances.closed, distances.symmetric, fixed_edges)
    return Sites(site_distances, site_by_city, are_coincident=not lengths[~leaves_site].any())


def _contract_fixed_edges(distances: Distances, site_by_city: Ints, site_count: int) -> FixedEdges:
    fixed_edges = distances.fixed_edges
    edges = [(int(site_by_city[tail]), int(site_by_city[head])) for tail, head in fixed_edges.edges]
    start = None if fixed_edges.start < 0 else int(site_by_city[fixed_edges.start])
    end = None if fixed_edges.end < 0 else int(site_by_city[fixed_edges.end])
    return FixedEdges(range(site_count), edges, distances.closed, start, end, distances.symmetric)


def _matches_site_distances(distances: Distances, representative_by_city: Ints, tolerance: float) -> bool:
    """Return whether every distance is close to that of its two sites. In a matrix, short edges do not imply this."""
    return all(
        np.allclose(row, distances.data[representative][representative_by_city], rtol=0, atol=tolerance)
        for row, representative in zip(distances.data, representative_by_city, strict=True)
    )
