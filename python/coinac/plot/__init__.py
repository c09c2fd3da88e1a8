"""Figures of runs and solutions, all legible in greyscale.

Each function draws on `ax`, or on a new figure if `ax` is None, and returns the axes.

>>> from coinac import TSP, plot
>>> square = TSP.from_points([(0, 0), (0, 1), (1, 1), (1, 0)])
>>> plot.tour(square, [0, 1, 2, 3]).get_title()
'length 4'
"""

from coinac.plot.arrays import bits, matrix
from coinac.plot.comparison import differences
from coinac.plot.history import fitness
from coinac.plot.maps import edge_choices, tour, tours
from coinac.plot.pareto import front
from coinac.plot.schedules import gantt

__all__ = ["bits", "differences", "edge_choices", "fitness", "front", "gantt", "matrix", "tour", "tours"]
