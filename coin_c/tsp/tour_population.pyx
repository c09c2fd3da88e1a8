"""A population of tours that improve by edge assembly crossover, guided by their coincidence matrix.

Of a pair's children, the one with the highest ratio of length gained to edge entropy lost is selected, as in Nagata and
Kobayashi (2013). This preserves rare edges, and so delays convergence.
"""

cimport cython
from cpython.ref cimport PyObject
from cpython.sequence cimport PySequence_Fast_ITEMS
from libc.stdint cimport int32_t, int64_t

import math

import numpy as np

from .eax cimport EdgeAssemblyCrossover, get_cycle_size
from .subtours cimport FORWARD, MAX_SUBTOURS, Subtours, get_end, get_end_city, get_original_mate
from .tour cimport ADDED, REMOVED, Tour, charge_lookups, clear_active_cities, get_city
from .trajectory cimport is_cancelled

cdef enum:
    MAX_CYCLES = 32  # AB-cycles that one child exchanges
    MAX_REMOVED_EDGES = 400  # by those AB-cycles
    MAX_CHANGES = 2 * (MAX_REMOVED_EDGES + 2 * MAX_SUBTOURS)  # edges that one child removes or adds, with its merges
    ROW_CAPACITY = 8  # edges from each city to higher cities that the matrix counts; any others have a count of 0

cdef double MIN_ENTROPY_LOSS = 1e-9  # the divisor for a child that loses no entropy


cdef struct MatrixRow:
    int32_t[ROW_CAPACITY] cities
    int32_t[ROW_CAPACITY] counts


cdef struct EdgeChange:
    int32_t tail, head
    int32_t sign  # ADDED or REMOVED


cdef struct ESet:  # the AB-cycles that one child exchanges
    double score
    int32_t size
    int32_t[MAX_CYCLES] cycles


@cython.final
cdef class TourPopulation:
    cdef list tours
    cdef int32_t[:, ::1] matrix  # a `MatrixRow` for each city: the number of tours that contain each edge
    cdef double[::1] entropy_by_count  # an edge's term of the entropy
    cdef int32_t[:, :, ::1] pending_changes  # for each tour, each `EdgeChange` that is not yet in the matrix
    cdef int32_t[::1] pending_counts
    cdef int32_t children_per_round, round_count, max_block_size

    def __init__(
        self, list tours, int32_t children_per_round, int32_t round_count, int32_t max_block_size, bint use_entropy
    ):
        """Count the edges of `tours`, which the population then modifies in place.

        Crossing a pair takes `round_count` rounds. In each, the best of `children_per_round` children replaces the
        first parent. A child exchanges up to `max_block_size` AB-cycles. Without `use_entropy`, the shortest is best.
        """
        cdef Tour tour = tours[0]
        cdef int32_t i
        self.tours = tours
        self.children_per_round = children_per_round
        self.round_count = round_count
        self.max_block_size = min(max_block_size, MAX_CYCLES)
        self.matrix = np.zeros((tour.n, sizeof(MatrixRow) // sizeof(int32_t)), dtype=np.int32)
        self.entropy_by_count = np.zeros(2 * len(tours) + 2)
        if use_entropy:
            for i in range(1, self.entropy_by_count.shape[0]):
                frequency = i / <double>len(tours)
                self.entropy_by_count[i] = -frequency * math.log(frequency)
        changes_shape = (len(tours), round_count * MAX_CHANGES, sizeof(EdgeChange) // sizeof(int32_t))
        self.pending_changes = np.empty(changes_shape, dtype=np.int32)
        self.pending_counts = np.zeros(len(tours), dtype=np.int32)
        for tour in tours:
            for i in range(tour.n):
                update_edge_count(self, EdgeChange(tour.order[i], get_city(tour, i + 1), ADDED))

    def cross_pairs(self, EdgeAssemblyCrossover eax, const int64_t[:, ::1] pairs):
        """Improve the first tour of each row of `pairs`, with the second as its donor.

        Threads may call this concurrently if no tour has both roles. Each tour may be improved only once between
        updates of the matrix.
        """
        cdef PyObject** tours = PySequence_Fast_ITEMS(self.tours)
        cdef int32_t i
        with nogil:
            for i in range(pairs.shape[0]):
                improve_tour(self, eax, pairs[i, 0], <Tour>tours[pairs[i, 0]], <Tour>tours[pairs[i, 1]])

    def update_matrix(self):
        """Apply the pending edge changes to the matrix. Return the number of tours that changed."""
        cdef int32_t changed_count = 0
        cdef int32_t tour_index, i
        for tour_index in range(len(self.tours)):
            for i in range(self.pending_counts[tour_index]):
                update_edge_count(self, (<EdgeChange*>&self.pending_changes[tour_index, i, 0])[0])
            if self.pending_counts[tour_index]:
                changed_count += 1
            self.pending_counts[tour_index] = 0
        return changed_count

    @property
    def evaluations(self):
        """The evaluations that the tours' trajectories have used."""
        cdef Tour tour
        return sum([tour.trajectory.budget - tour.trajectory.evaluations_left for tour in self.tours])


cdef inline int32_t get_edge_count(TourPopulation population, int32_t tail, int32_t head) noexcept nogil:
    cdef const MatrixRow* row = <MatrixRow*>&population.matrix[min(tail, head), 0]
    cdef int32_t higher_city = max(tail, head)
    cdef int32_t count = 0
    cdef int32_t i
    for i in range(ROW_CAPACITY):
        count += row.counts[i] if row.cities[i] == higher_city else 0
    return count


cdef inline void update_edge_count(TourPopulation population, EdgeChange change) noexcept nogil:
    cdef MatrixRow* row = <MatrixRow*>&population.matrix[min(change.tail, change.head), 0]
    cdef int32_t higher_city = max(change.tail, change.head)
    cdef int32_t free_slot = -1
    cdef int32_t i
    for i in range(ROW_CAPACITY):
        if row.cities[i] == higher_city:
            row.counts[i] = max(0, row.counts[i] + change.sign)
            return
        if free_slot < 0 and not row.counts[i]:
            free_slot = i
    if free_slot >= 0 and change.sign == ADDED:
        row.cities[free_slot] = higher_city
        row.counts[free_slot] = 1


cdef inline int32_t list_edge_changes(Subtours child, Tour tour, EdgeChange* out) noexcept nogil:
    """Write the edges that `child` removes from and adds to `tour` to `out`. Return their number."""
    cdef int32_t count = 0
    cdef int32_t[2] ends
    cdef int32_t i, side, new_mate
    for i in range(child.cut_count):
        ends[0] = get_end(child.cuts[i], FORWARD)
        ends[1] = get_original_mate(tour, ends[0])
        if child.new_mates[ends[0]] == ends[1]:  # a merge has restored the edge
            continue
        out[count] = EdgeChange(get_end_city(tour, ends[0]), get_end_city(tour, ends[1]), REMOVED)
        count += 1
        for side in range(2):
            new_mate = child.new_mates[ends[side]]
            if ends[side] < new_mate:  # list each new edge once
                out[count] = EdgeChange(get_end_city(tour, ends[side]), get_end_city(tour, new_mate), ADDED)
                count += 1
    return count


cdef inline double score_child(TourPopulation population, Subtours child, Tour tour) noexcept nogil:
    """Return the length that `child` gains per unit of entropy that the population loses."""
    cdef EdgeChange[MAX_CHANGES] changes
    cdef int32_t change_count = list_edge_changes(child, tour, changes)
    cdef double entropy_loss = 0
    cdef int32_t i, old_count, new_count
    for i in range(change_count):
        old_count = get_edge_count(population, changes[i].tail, changes[i].head)
        new_count = max(0, old_count + changes[i].sign)
        entropy_loss += population.entropy_by_count[old_count] - population.entropy_by_count[new_count]
    return child.gain / max(entropy_loss, MIN_ENTROPY_LOSS)


cdef inline bint apply_e_set(EdgeAssemblyCrossover eax, Tour tour, const ESet* e_set) noexcept nogil:
    """Set `eax.child` to the subtours of `e_set`. Return False if it is too large or no longer applies to `tour`."""
    cdef int32_t i, removed_count
    eax.child.clear_cuts(tour)
    for i in range(e_set.size):
        removed_count = get_cycle_size(eax, e_set.cycles[i]) // 2
        if eax.child.cut_count + removed_count > MAX_REMOVED_EDGES or not eax.apply_cycle(tour, e_set.cycles[i]):
            return False
    return True


cdef inline bint merge_if_shorter(Subtours child, Tour tour) noexcept nogil:
    """Merge the subtours of `child`, and return whether the result is shorter than `tour`.

    Merging rarely reduces the length, so it is skipped if the subtours are not already shorter.
    """
    return child.gain > tour.epsilon and child.merge_all(tour, child.gain - tour.epsilon)


cdef inline void evaluate_children(
    TourPopulation population, EdgeAssemblyCrossover eax, Tour tour, int32_t cycle, ESet* best
) noexcept nogil:
    """Update `best` with the child of `cycle`, and with blocks that extend it by cycles connecting its subtours."""
    cdef ESet e_set
    e_set.size = 0
    while cycle >= 0:
        e_set.cycles[e_set.size] = cycle
        e_set.size += 1
        if not apply_e_set(eax, tour, &e_set):
            return
        cycle = -1
        if e_set.size < population.max_block_size:
            cycle = eax.find_connecting_cycle(tour, e_set.cycles, e_set.size)
        if merge_if_shorter(eax.child, tour):
            e_set.score = score_child(population, eax.child, tour)
            if e_set.score > best.score:
                best[0] = e_set


cdef inline void improve_tour(
    TourPopulation population, EdgeAssemblyCrossover eax, int32_t tour_index, Tour tour, Tour donor
) noexcept nogil:
    """Run all rounds of crossover on one pair, and append the changes of `tour` to its pending changes."""
    cdef int32_t max_children = population.children_per_round * population.round_count
    cdef int32_t* pending_count = &population.pending_counts[tour_index]
    cdef EdgeChange* pending_changes = <EdgeChange*>&population.pending_changes[tour_index, 0, 0]
    cdef int32_t first_cycle = 0
    cdef int32_t cycle
    cdef ESet best
    eax.trace_cycles(tour, donor, max_children if population.max_block_size == 1 else tour.n)
    while first_cycle < min(eax.cycle_count, max_children) and not is_cancelled(tour.trajectory):
        best.score = 0
        for cycle in range(first_cycle, min(first_cycle + population.children_per_round, eax.cycle_count)):
            evaluate_children(population, eax, tour, cycle, &best)
        if best.score:
            apply_e_set(eax, tour, &best)
            merge_if_shorter(eax.child, tour)
            pending_count[0] += list_edge_changes(eax.child, tour, pending_changes + pending_count[0])
            eax.child.write_to_tour(tour)
        first_cycle += population.children_per_round
    eax.child.clear_cuts(tour)
    clear_active_cities(tour)
    charge_lookups(tour)
