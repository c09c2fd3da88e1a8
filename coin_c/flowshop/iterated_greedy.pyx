"""Iterated greedy search for flow shops (Ruiz and Stützle, 2007), starting from the NEH heuristic's schedule.

Destruction removes a few jobs, construction reinserts each at its best position, and an insertion descent follows.
"""

from libc.math cimport INFINITY, log
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy

import numpy as np

from .insertion cimport LANES, InsertionNeighbourhood
from .matrix cimport draw_roulette_index
from .order_edits cimport find_position, move_item, shuffle_order
from .random_streams cimport draw_integer, draw_uniform
from .trajectory cimport Trajectory, offer_elite_order, should_stop

cdef enum:
    DESTRUCTION_SIZE = 4  # jobs that are moved to make a child
    GUIDED_MOVE_PERIOD = 8  # on average, one child in this many gets a move drawn from COIN's matrix
    MAX_NEH_SHIFT = 2  # positions by which a job moves back at random in the NEH order, so that starts differ


cdef double reinsert_last_jobs(InsertionNeighbourhood neighbourhood, int64_t* order, int32_t count) noexcept nogil:
    """Move each of the last `count` jobs in turn to its best position among the jobs before it.

    Returns the cost of `order`, or infinity if the trajectory stopped first.
    """
    cdef int32_t n = neighbourhood.trajectory.n
    cdef int32_t position, lane
    for position in range(n - count, n):
        if should_stop(neighbourhood.trajectory):
            return INFINITY
        for lane in range(LANES):
            neighbourhood.source_positions[lane] = position
        neighbourhood.evaluate_insertions(order, position + 1, 1)
        move_item(order, position, neighbourhood.best_positions[0])
    return neighbourhood.best_costs[0]


cdef double construct_neh_schedule(
    InsertionNeighbourhood neighbourhood, const int64_t* neh_order, int64_t* order
) noexcept nogil:
    """Write the NEH schedule for a slightly shuffled `neh_order` to `order`, and return its cost."""
    cdef int32_t n = neighbourhood.trajectory.n
    cdef int32_t position, shift
    memcpy(order, neh_order, n * sizeof(int64_t))
    for position in range(n):
        shift = draw_integer(&neighbourhood.trajectory.random, MAX_NEH_SHIFT + 1)
        move_item(order, position, min(n - 1, position + shift))
    return reinsert_last_jobs(neighbourhood, order, n - 1)


cdef double perturb_schedule(InsertionNeighbourhood neighbourhood, int64_t* order, const double* matrix) noexcept nogil:
    """Apply destruction and construction to `order`, and return its cost. `matrix` is COIN's, by position and job."""
    cdef int32_t n = neighbourhood.trajectory.n
    cdef uint64_t* random_state = &neighbourhood.trajectory.random
    cdef int32_t removal_count = min(<int32_t>DESTRUCTION_SIZE, n - 1)
    cdef int32_t i, position, job
    if draw_integer(random_state, GUIDED_MOVE_PERIOD) == 0:
        position = draw_integer(random_state, n)
        job = draw_roulette_index(matrix + position * n, n, random_state)
        move_item(order, find_position(order, job), position)
        removal_count -= 1
    for i in range(removal_count):
        move_item(order, draw_integer(random_state, n - i), n - 1)
    return reinsert_last_jobs(neighbourhood, order, removal_count)


cdef inline int32_t find_best_lane(InsertionNeighbourhood neighbourhood, int32_t lane_count) noexcept nogil:
    cdef int32_t lane
    cdef int32_t best_lane = 0
    for lane in range(lane_count):
        if neighbourhood.best_costs[lane] < neighbourhood.best_costs[best_lane]:
            best_lane = lane
    return best_lane


cdef double run_descent(
    InsertionNeighbourhood neighbourhood, int64_t* order, double cost, int64_t* job_queue, int64_t* job_positions
) noexcept nogil:
    """Apply the best insertion among each `LANES` jobs until n jobs in a row bring no improvement.

    `cost` is the cost of `order` on entry, and the new cost is returned. `job_queue` holds every job, and is shuffled
    into the order in which they are tried. `job_positions` is a buffer of n entries.
    """
    cdef int32_t n = neighbourhood.trajectory.n
    cdef int32_t lane_count = min(n, <int32_t>LANES)
    cdef int32_t queue_index = 0
    cdef int32_t jobs_since_improvement = 0
    cdef int32_t position, lane, best_lane
    cdef double new_cost
    shuffle_order(job_queue, n, &neighbourhood.trajectory.random)
    while jobs_since_improvement < n and not should_stop(neighbourhood.trajectory):
        for position in range(n):
            job_positions[order[position]] = position
        for lane in range(LANES):
            neighbourhood.source_positions[lane] = job_positions[job_queue[(queue_index + lane) % n]]
        queue_index = (queue_index + lane_count) % n
        neighbourhood.evaluate_insertions(order, n, lane_count)
        best_lane = find_best_lane(neighbourhood, lane_count)
        new_cost = neighbourhood.best_costs[best_lane]
        if new_cost < cost * (1 - neighbourhood.relative_tolerance):
            jobs_since_improvement = 0
        else:
            jobs_since_improvement += lane_count
        if new_cost <= cost * (1 + neighbourhood.relative_tolerance):
            cost = new_cost
            move_item(order, neighbourhood.source_positions[best_lane], neighbourhood.best_positions[best_lane])
            offer_elite_order(neighbourhood.trajectory, order, cost)
    return cost


def run_iterated_greedy(
    InsertionNeighbourhood neighbourhood,
    const double[:, ::1] matrix,
    double temperature,
    const int64_t[::1] neh_order,
    bint needs_construction,
):
    """Improve the order of `neighbourhood`'s trajectory until its budget is spent or it is cancelled.

    Args:
        neighbourhood: The instance, the objective's weights and the trajectory.
        matrix: COIN's probabilities, by position and job.
        temperature: Constant temperature of the Metropolis criterion that accepts a child.
        neh_order: The order in which the NEH heuristic inserts the jobs.
        needs_construction: Whether to start from an NEH schedule instead of the trajectory's order.
    """
    cdef Trajectory trajectory = neighbourhood.trajectory
    cdef int32_t n = trajectory.n
    cdef int64_t[::1] child_buffer = np.empty(n, dtype=np.int64)
    cdef int64_t[::1] job_queue = np.arange(n)
    cdef int64_t[::1] job_positions = np.empty(n, dtype=np.int64)
    cdef int64_t* parent = &trajectory.order[0]
    cdef int64_t* child = &child_buffer[0]
    cdef double parent_cost = INFINITY
    cdef double child_cost
    with nogil:
        if needs_construction:
            parent_cost = construct_neh_schedule(neighbourhood, &neh_order[0], parent)
        parent_cost = run_descent(neighbourhood, parent, parent_cost, &job_queue[0], &job_positions[0])
        while not should_stop(trajectory):
            memcpy(child, parent, n * sizeof(int64_t))
            child_cost = perturb_schedule(neighbourhood, child, &matrix[0, 0])
            child_cost = run_descent(neighbourhood, child, child_cost, &job_queue[0], &job_positions[0])
            if should_stop(trajectory):
                break
            if child_cost <= parent_cost - temperature * log(1 - draw_uniform(&trajectory.random)):
                memcpy(parent, child, n * sizeof(int64_t))
                parent_cost = child_cost
