"""LaLena's steady-state GA with greedy crossover, the baseline of the COIN paper."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy

import numpy as np

from .distances cimport Distances, compute_tour_length
from .fragments cimport has_two_links, try_add_edge, write_path
from .hashing cimport contains_hash, hash_order
from .order_edits cimport move_item, write_canonical_order
from .random_streams cimport draw_integer, draw_uniform, seed_stream

cpdef enum:
    TOURNAMENT_SIZE = 5  # tours drawn per generation: the best two are the parents; the worst two are replaced


@cython.final
cdef class GreedyCrossover:
    """Working memory for one generation on tours of n cities."""

    cdef int32_t n
    cdef double mutation_probability
    cdef int64_t[TOURNAMENT_SIZE] tournament  # population indices, best first
    cdef int32_t[:, ::1] parent_links  # each city's successor and predecessor in each parent
    cdef int32_t[::1] child_links, other_end  # the child's fragments: see fragments.pxd
    cdef int32_t[::1] open_cities  # a superset of the cities with fewer than two edges in the child
    cdef int32_t edge_count  # of the child

    def __init__(self, int32_t n, double mutation_probability):
        self.n = n
        self.mutation_probability = mutation_probability
        self.parent_links = np.empty((2, 2 * n), dtype=np.int32)
        self.child_links = np.empty(2 * n, dtype=np.int32)
        self.other_end = np.empty(n, dtype=np.int32)
        self.open_cities = np.empty(n, dtype=np.int32)

    def __reduce__(self):
        return GreedyCrossover, (self.n, self.mutation_probability)

    def run_tournament(
        self, const int64_t[:, ::1] population, const double[::1] costs, seed, int64_t[:, ::1] children
    ):
        """Write two offspring to `children`, and return the indices of the two tours that they replace."""
        create_children(self, &population[0, 0], &costs[0], costs.shape[0], seed, &children[0, 0])
        return [self.tournament[TOURNAMENT_SIZE - 1], self.tournament[TOURNAMENT_SIZE - 2]]

    def run_until_progress(
        self,
        Distances distances,
        int64_t first_city,
        int64_t[:, ::1] population,
        double[::1] costs,
        uint64_t seed,
        double threshold,
        const uint64_t[::1] archived_hashes,
        double[::1] mean_lengths,
    ):
        """Run up to `len(mean_lengths)` generations in place, and return how many were completed.

        Stops before the first generation with a child that is no longer than `threshold` and not in `archived_hashes`.
        Generation i uses `seed + i`, and writes the mean length of its children to `mean_lengths[i]`.
        """
        cdef int32_t n = self.n
        cdef int64_t[:, ::1] children = np.empty((2, n), dtype=np.int64)
        cdef int64_t[::1] canonical_order = np.empty(n, dtype=np.int64)
        cdef double[2] lengths
        cdef int64_t generation = 0
        cdef bint has_progress = False
        cdef int64_t replaced_index
        cdef uint64_t tour_hash
        cdef int32_t i
        with nogil:
            while generation < mean_lengths.shape[0]:
                create_children(self, &population[0, 0], &costs[0], costs.shape[0], seed + generation, &children[0, 0])
                for i in range(2):
                    # Sum the edges in canonical order, so that the rounding equals that of the problem's evaluation.
                    write_canonical_order(&children[i, 0], n, first_city, distances.symmetric, &canonical_order[0])
                    lengths[i] = compute_tour_length(distances, &canonical_order[0])
                    if lengths[i] <= threshold:
                        tour_hash = hash_order(&canonical_order[0], n, True, distances.symmetric)
                        has_progress |= not contains_hash(&archived_hashes[0], archived_hashes.shape[0], tour_hash)
                if has_progress:
                    break
                for i in range(2):
                    replaced_index = self.tournament[TOURNAMENT_SIZE - 1 - i]
                    memcpy(&population[replaced_index, 0], &children[i, 0], n * sizeof(int64_t))
                    costs[replaced_index] = lengths[i]
                mean_lengths[generation] = (lengths[0] + lengths[1]) / 2
                generation += 1
        return generation


cdef inline bint try_add_child_edge(GreedyCrossover crossover, int32_t a, int32_t b) noexcept nogil:
    cdef bint is_added = try_add_edge(&crossover.child_links[0], &crossover.other_end[0], a, b)
    crossover.edge_count += is_added
    return is_added


cdef inline void write_links(const int64_t* order, int32_t n, int32_t* links) noexcept nogil:
    """Write each city's successor to `links[2 * city]`, and its predecessor to `links[2 * city + 1]`."""
    cdef int32_t previous_city = order[n - 1]
    cdef int32_t i, city
    for i in range(n):
        city = order[i]
        links[2 * previous_city] = city
        links[2 * city + 1] = previous_city
        previous_city = city


cdef inline void inherit_parent_edges(GreedyCrossover crossover, int32_t first_parent) noexcept nogil:
    """Add the edges that both parents have, and then one edge per city, preferring the parents alternately."""
    cdef const int32_t* first_links = &crossover.parent_links[first_parent, 0]
    cdef const int32_t* second_links = &crossover.parent_links[1 - first_parent, 0]
    cdef const int32_t* links
    cdef int32_t city, successor, attempt
    for city in range(crossover.n):
        successor = first_links[2 * city]
        if successor == second_links[2 * city] or successor == second_links[2 * city + 1]:
            try_add_child_edge(crossover, city, successor)
    for city in range(crossover.n):
        if has_two_links(&crossover.child_links[0], city):
            continue
        for attempt in range(2):
            links = second_links if (city + attempt) & 1 else first_links
            if try_add_child_edge(crossover, city, links[2 * city]):
                break
            if try_add_child_edge(crossover, city, links[2 * city + 1]):
                break


cdef inline void add_random_edges(GreedyCrossover crossover, uint64_t* random_state) noexcept nogil:
    """Join the child's fragments into one path."""
    cdef const int32_t* links = &crossover.child_links[0]
    cdef int32_t* open_cities = &crossover.open_cities[0]
    cdef int32_t open_count = 0
    cdef int32_t city, i, j
    for city in range(crossover.n):  # branch-free, because the condition is unpredictable
        open_cities[open_count] = city
        open_count += not has_two_links(links, city)
    while crossover.edge_count < crossover.n - 1:
        i = draw_integer(random_state, open_count)
        j = draw_integer(random_state, open_count)
        if has_two_links(links, open_cities[i]):
            open_count -= 1
            open_cities[i] = open_cities[open_count]
        else:
            try_add_child_edge(crossover, open_cities[i], open_cities[j])


cdef void cross_parents(
    GreedyCrossover crossover, int32_t first_parent, uint64_t* random_state, int64_t* child
) noexcept nogil:
    cdef int32_t* links = &crossover.child_links[0]
    cdef int32_t endpoint = 0
    cdef int32_t city
    crossover.edge_count = 0
    for city in range(crossover.n):
        links[2 * city] = -1
        links[2 * city + 1] = -1
        crossover.other_end[city] = city
    inherit_parent_edges(crossover, first_parent)
    add_random_edges(crossover, random_state)
    while has_two_links(links, endpoint):
        endpoint += 1
    write_path(links, endpoint, crossover.n, child)


cdef inline void draw_tournament(
    const double* costs, int32_t population_size, uint64_t* random_state, int64_t* tournament
) noexcept nogil:
    """Write distinct random population indices to `tournament`, in ascending order of cost."""
    cdef int32_t drawn_count = 0
    cdef int32_t i, index
    while drawn_count < TOURNAMENT_SIZE:
        index = draw_integer(random_state, population_size)
        for i in range(drawn_count):
            if tournament[i] == index:
                break
        else:
            i = drawn_count
            while i and costs[index] < costs[tournament[i - 1]]:
                tournament[i] = tournament[i - 1]
                i -= 1
            tournament[i] = index
            drawn_count += 1


cdef void create_children(
    GreedyCrossover crossover,
    const int64_t* population,
    const double* costs,
    int32_t population_size,
    uint64_t seed,
    int64_t* children,
) noexcept nogil:
    """Draw a tournament, and write two children of its best two tours to `children`."""
    cdef uint64_t random_state = seed_stream(seed, 0)
    cdef int32_t n = crossover.n
    cdef int32_t i, source, target
    draw_tournament(costs, population_size, &random_state, crossover.tournament)
    for i in range(2):
        write_links(population + crossover.tournament[i] * n, n, &crossover.parent_links[i, 0])
    for i in range(2):
        cross_parents(crossover, i, &random_state, children + i * n)
        if draw_uniform(&random_state) < crossover.mutation_probability:
            source = draw_integer(&random_state, n)
            target = draw_integer(&random_state, n)
            move_item(children + i * n, source, target)
