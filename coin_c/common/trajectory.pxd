cimport cython
from libc.math cimport INFINITY, fabs
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

from .cancellation cimport CancellationFlag
from .hashing cimport contains_hash, hash_order

cpdef enum:
    MAX_ELITES = 64


@cython.final
cdef class Trajectory:
    cdef int32_t n
    cdef int64_t[::1] order  # the initial order, and after the search the final one
    cdef uint64_t random  # the state of the random stream
    cdef int64_t budget  # in evaluations
    cdef double evaluations_left  # fractional, since a partial evaluation is charged in proportion
    cdef const uint8_t[::1] halt  # the cancellation flag
    cdef const uint64_t[::1] archived  # the archive's hashes, ascending
    cdef double threshold  # the highest cost that the archive would accept
    cdef double within  # the archive accepts costs up to best + within * |best| + margin
    cdef double margin
    cdef int64_t[:, ::1] elite_orders
    cdef double[MAX_ELITES] elite_costs  # a slot is free while its cost is infinite or above `threshold`
    cdef uint64_t[MAX_ELITES] elite_hashes


cdef inline bint is_cancelled(Trajectory trajectory) noexcept nogil:
    return (<CancellationFlag*>&trajectory.halt[0])[0]


cdef inline bint should_stop(Trajectory trajectory) noexcept nogil:
    return trajectory.evaluations_left <= 0 or is_cancelled(trajectory)


cdef inline int32_t find_worst_elite_slot(Trajectory trajectory) noexcept nogil:
    cdef int32_t slot
    cdef int32_t worst_slot = 0
    for slot in range(MAX_ELITES):
        if trajectory.elite_costs[slot] > trajectory.elite_costs[worst_slot]:
            worst_slot = slot
    return worst_slot


cdef inline int64_t* reserve_elite_slot(Trajectory trajectory, double cost, uint64_t solution_hash) noexcept nogil:
    """Return the row to write a solution to, or NULL if it is known or the archive would reject it.

    A reservation is charged one evaluation, since the solution is evaluated again before it is archived.
    """
    cdef int32_t slot
    cdef int32_t free_slot = -1
    cdef double* costs = trajectory.elite_costs
    if cost > trajectory.threshold or trajectory.evaluations_left < 1:
        return NULL
    if contains_hash(&trajectory.archived[0], trajectory.archived.shape[0], solution_hash):
        return NULL
    trajectory.threshold = min(trajectory.threshold, cost + trajectory.within * fabs(cost) + trajectory.margin)
    for slot in range(MAX_ELITES):
        if costs[slot] > trajectory.threshold or costs[slot] == INFINITY:
            free_slot = slot
        elif trajectory.elite_hashes[slot] == solution_hash:
            return NULL
    if free_slot < 0:
        free_slot = find_worst_elite_slot(trajectory)
        if cost >= costs[free_slot]:
            return NULL
    trajectory.evaluations_left -= 1
    costs[free_slot] = cost
    trajectory.elite_hashes[free_slot] = solution_hash
    return &trajectory.elite_orders[free_slot, 0]


cdef inline void offer_elite_order(Trajectory trajectory, const int64_t* order, double cost) noexcept nogil:
    """Store `order`, which is neither cyclic nor symmetric, as an elite if the archive would accept it."""
    cdef int64_t* elite_order
    if cost <= trajectory.threshold:
        elite_order = reserve_elite_slot(trajectory, cost, hash_order(order, trajectory.n, False, False))
        if elite_order:
            memcpy(elite_order, order, trajectory.n * sizeof(int64_t))
