"""Iterated tabu search for the QAP, after Taillard's robust tabu search (1991), and the cost of an assignment.

A few swaps drawn from COIN's matrix perturb the best assignment, and a short tabu search over all swaps follows.
An assignment holds the location of each facility.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

import numpy as np

from .matrix cimport draw_roulette_index
from .order_edits cimport find_position, shuffle_order, swap_items
from .random_streams cimport draw_integer
from .simd cimport avx2_void, use_avx2
from .trajectory cimport Trajectory, offer_elite_order, should_stop

cdef enum:
    STAGNATION_LIMIT_PER_FACILITY = 5  # iterations without improvement that end one tabu search
    MIN_PERTURBATION_SWAPS = 2

cdef struct Swap:
    int64_t first_facility
    int64_t second_facility
    double delta  # the change in cost; infinite if there is no admissible swap


def compute_assignment_costs(
    const double[:, ::1] flow, const double[:, ::1] distance, const int64_t[:, ::1] assignments, double[::1] out
):
    """Write the cost of `assignments[row]` to `out[row]`."""
    cdef int64_t n = assignments.shape[1]
    cdef int64_t row, i, j
    cdef double facility_cost
    with nogil:
        for row in range(assignments.shape[0]):
            out[row] = 0
            for i in range(n):
                facility_cost = 0
                for j in range(n):
                    facility_cost += flow[i, j] * distance[assignments[row, i], assignments[row, j]]
                out[row] += facility_cost


@cython.final
cdef class TabuSearch:
    """The state of one search: an assignment, with a table that gives the delta of any swap in constant time.

    `flow_pairs` and `distance_pairs` hold `m[i, i] + m[j, j] - m[i, j] - m[j, i]` for the matrix m that they name.
    The order of `trajectory` is the initial assignment, and then the best one found.
    """

    cdef int64_t n
    cdef Trajectory trajectory
    cdef const double[:, ::1] flow
    cdef const double[:, ::1] distance
    cdef const double[:, ::1] flow_pairs
    cdef const double[:, ::1] distance_pairs
    cdef int64_t[::1] locations  # the current assignment
    cdef readonly double cost  # of `locations`
    cdef double best_cost  # of the trajectory's order
    # [facility, location]: the cost of the facility's flows in both directions if it alone moved to that location
    cdef double[:, ::1] placement_costs
    cdef double[::1] current_placement_costs  # [facility]: the entry for its current location
    cdef double[::1] outgoing_distance_changes  # [location]: a buffer of update_placement_costs
    cdef double[::1] incoming_distance_changes
    cdef int64_t[:, ::1] tabu_until  # [facility, location]: the last iteration in which a return there is tabu
    cdef int64_t iteration

    def __init__(self, flow, distance, flow_pairs, distance_pairs, Trajectory trajectory):
        self.n = trajectory.n
        self.trajectory = trajectory
        self.flow = flow
        self.distance = distance
        self.flow_pairs = flow_pairs
        self.distance_pairs = distance_pairs
        self.locations = np.empty(self.n, dtype=np.int64)
        self.placement_costs = np.zeros((self.n, self.n))
        self.current_placement_costs = np.empty(self.n)
        self.outgoing_distance_changes = np.empty(self.n)
        self.incoming_distance_changes = np.empty(self.n)
        self.tabu_until = np.zeros((self.n, self.n), dtype=np.int64)

    def improve_assignment(self, const double[:, ::1] matrix, bint needs_construction, bint needs_descent):
        """Improve the trajectory's order until its budget is spent or it is cancelled.

        Args:
            matrix: COIN's probabilities, by facility and location.
            needs_construction: Whether to start from a random assignment instead of the trajectory's order.
            needs_descent: Whether to skip the perturbation before the first tabu search.
        """
        cdef bint has_avx2 = use_avx2()
        with nogil:
            if needs_construction:
                shuffle_order(&self.trajectory.order[0], self.n, &self.trajectory.random)
            if has_avx2:
                run_iterated_search_avx2(self, &matrix[0, 0], needs_descent)
            else:
                run_iterated_search(self, &matrix[0, 0], needs_descent)

    def compute_swap_deltas(self):
        """Return the current assignment, and the delta of swapping facilities i and j in it at `[i][j]`."""
        deltas = [[compute_swap_delta(self, i, j) for j in range(self.n)] for i in range(self.n)]
        return self.locations.base.copy(), deltas


cdef inline double compute_swap_delta(TabuSearch state, int64_t i, int64_t j) noexcept nogil:
    """Return the change in cost if facilities i and j exchange their locations."""
    cdef int64_t location_i = state.locations[i]
    cdef int64_t location_j = state.locations[j]
    return (
        state.placement_costs[i, location_j] - state.current_placement_costs[i]
        + state.placement_costs[j, location_i] - state.current_placement_costs[j]
        + state.flow_pairs[i, j] * state.distance_pairs[location_i, location_j]
    )


cdef inline void update_placement_costs(
    TabuSearch state, int64_t i, int64_t j, int64_t old_location, int64_t new_location, double swap_weight
) noexcept nogil:
    """Add (flows of i − w · flows of j) × (distances of new_location − w · distances of old_location).

    With w = `swap_weight` = 1, facility i moves to `new_location` and j to `old_location`. With 0, facility i is
    added to the table at `new_location`. Either costs one evaluation.
    """
    cdef int64_t n = state.n
    cdef double* outgoing_changes = &state.outgoing_distance_changes[0]
    cdef double* incoming_changes = &state.incoming_distance_changes[0]
    cdef double* costs
    cdef double outgoing_flow, incoming_flow
    cdef int64_t facility, location
    for location in range(n):
        outgoing_changes[location] = (
            state.distance[location, new_location] - swap_weight * state.distance[location, old_location]
        )
        incoming_changes[location] = (
            state.distance[new_location, location] - swap_weight * state.distance[old_location, location]
        )
    for facility in range(n):
        outgoing_flow = state.flow[facility, i] - swap_weight * state.flow[facility, j]
        incoming_flow = state.flow[i, facility] - swap_weight * state.flow[j, facility]
        costs = &state.placement_costs[facility, 0]
        if outgoing_flow or incoming_flow:
            for location in range(n):
                costs[location] += (
                    outgoing_flow * outgoing_changes[location] + incoming_flow * incoming_changes[location]
                )
    state.trajectory.evaluations_left -= 1


cdef inline void update_current_placement_costs(TabuSearch state) noexcept nogil:
    cdef int64_t facility
    for facility in range(state.n):
        state.current_placement_costs[facility] = state.placement_costs[facility, state.locations[facility]]


cdef inline bint load_initial_assignment(TabuSearch state) noexcept nogil:
    """Build the tables and the cost for the trajectory's order. Returns False if the trajectory stopped first."""
    cdef int64_t facility, location
    memcpy(&state.locations[0], &state.trajectory.order[0], state.n * sizeof(int64_t))
    for facility in range(state.n):
        if should_stop(state.trajectory):
            return False
        location = state.locations[facility]
        update_placement_costs(state, facility, facility, location, location, 0)
    update_current_placement_costs(state)
    for facility in range(state.n):
        state.cost += state.current_placement_costs[facility] / 2  # each flow is counted at both of its ends
    state.best_cost = state.cost
    return True


cdef inline void apply_swap(TabuSearch state, int64_t i, int64_t j) noexcept nogil:
    state.cost += compute_swap_delta(state, i, j)
    update_placement_costs(state, i, j, state.locations[i], state.locations[j], 1)
    swap_items(&state.locations[0], i, j)
    update_current_placement_costs(state)


cdef inline bint is_tabu(TabuSearch state, int64_t i, int64_t j) noexcept nogil:
    """Return whether the swap would return both facilities to locations that they left recently."""
    return min(state.tabu_until[i, state.locations[j]], state.tabu_until[j, state.locations[i]]) >= state.iteration


cdef inline void forbid_return(TabuSearch state, int64_t facility) noexcept nogil:
    """Make the current location of `facility` tabu for it, with a random tenure of 1 to n iterations."""
    cdef int64_t tenure = 1 + draw_integer(&state.trajectory.random, state.n)
    state.tabu_until[facility, state.locations[facility]] = state.iteration + tenure


cdef inline Swap find_best_swap(TabuSearch state, double aspiration_cost) noexcept nogil:
    """Return the best swap that is not tabu or that leads below `aspiration_cost`. It costs one evaluation."""
    cdef Swap best_swap = Swap(0, 0, INFINITY)
    cdef double delta
    cdef int64_t i, j
    for i in range(state.n):
        for j in range(i):
            delta = compute_swap_delta(state, i, j)
            if delta < best_swap.delta and (not is_tabu(state, i, j) or state.cost + delta < aspiration_cost):
                best_swap = Swap(i, j, delta)
    state.trajectory.evaluations_left -= 1
    return best_swap


cdef inline void run_tabu_search(TabuSearch state) noexcept nogil:
    """Apply the best admissible swap until the search stagnates. The trajectory's order keeps the best assignment."""
    cdef int64_t stagnation_limit = STAGNATION_LIMIT_PER_FACILITY * state.n
    cdef int64_t stagnation_count = 0
    cdef double aspiration_cost = state.cost  # the lowest cost in this call
    cdef Swap swap
    while stagnation_count < stagnation_limit and not should_stop(state.trajectory):
        state.iteration += 1
        stagnation_count += 1
        swap = find_best_swap(state, aspiration_cost)
        if swap.delta == INFINITY:
            continue
        forbid_return(state, swap.first_facility)
        forbid_return(state, swap.second_facility)
        apply_swap(state, swap.first_facility, swap.second_facility)
        offer_elite_order(state.trajectory, &state.locations[0], state.cost)
        if state.cost < aspiration_cost:
            aspiration_cost = state.cost
            stagnation_count = 0
        if state.cost <= state.best_cost and state.trajectory.evaluations_left > 0:
            state.best_cost = state.cost
            memcpy(&state.trajectory.order[0], &state.locations[0], state.n * sizeof(int64_t))


cdef inline void perturb_assignment(TabuSearch state, const double* matrix) noexcept nogil:
    """Swap a few random facilities into locations drawn from their rows of `matrix`."""
    cdef int64_t n = state.n
    cdef uint64_t* random_state = &state.trajectory.random
    cdef int64_t swap_count = MIN_PERTURBATION_SWAPS + draw_integer(random_state, n // 2)
    cdef int64_t facility, location
    for _ in range(swap_count):
        facility = draw_integer(random_state, n)
        if not should_stop(state.trajectory):
            location = draw_roulette_index(matrix + facility * n, n, random_state)
            apply_swap(state, facility, find_position(&state.locations[0], location))


cdef inline void restore_best_assignment(TabuSearch state) noexcept nogil:
    """Return to the trajectory's order by swaps, which keep the tables valid."""
    cdef const int64_t* best_locations = &state.trajectory.order[0]
    cdef int64_t facility
    for facility in range(state.n):
        if state.locations[facility] != best_locations[facility] and not should_stop(state.trajectory):
            apply_swap(state, facility, find_position(&state.locations[0], best_locations[facility]))


cdef inline void run_iterated_search(TabuSearch state, const double* matrix, bint skip_perturbation) noexcept nogil:
    if not load_initial_assignment(state):
        return
    while not should_stop(state.trajectory):
        if not skip_perturbation:
            perturb_assignment(state, matrix)
        skip_perturbation = False
        run_tabu_search(state)
        restore_best_assignment(state)


cdef avx2_void run_iterated_search_avx2(TabuSearch state, const double* matrix, bint skip_perturbation) noexcept nogil:
    run_iterated_search(state, matrix, skip_perturbation)
