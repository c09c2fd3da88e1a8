"""Running a built-in problem's local search outside a strategy."""

import numpy as np

from coinac._kernels.trajectory import Trajectory
from coinac.runtime.thread_pool import ThreadPool


def make_trajectory(initial_order, seed=0, evaluation_budget=10**6):
    """Return a trajectory that is never cancelled and whose archive is empty."""
    cancellation_flag = np.zeros(1, np.uint8)
    archived_hashes = np.zeros(1, np.uint64)
    order = np.array(initial_order)
    return Trajectory(order, seed, 0, evaluation_budget, cancellation_flag, archived_hashes, np.inf, 0, 0)


def make_local_search(problem):
    return problem.create_local_search(np.ones(problem.objective_count), ThreadPool(1))
