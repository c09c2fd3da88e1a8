"""Iterated local search on tours (Martin, Otto and Felten's large steps): perturb, descend, and accept unless worse."""

from cpython.ref cimport PyObject
from cpython.sequence cimport PySequence_Fast_ITEMS
from libc.stdint cimport int32_t, int64_t

from .eax cimport EdgeAssemblyCrossover
from .k_opt cimport descend_k_opt
from .matrix cimport clip_and_normalise_row
from .perturbation cimport Perturbation
from .tour cimport (
    Tour,
    accept_changes,
    charge_lookups,
    clear_active_cities,
    draw_index,
    export_order,
    offer_elite_tour,
    undo_changes,
)
from .trajectory cimport should_stop

cdef enum:  # the remaining perturbations are double bridges
    CROSSOVER_PERCENT = 12  # resampling replaces these if there is no donor
    RESAMPLING_PERCENT = 40


def run_search(Tour tour, Perturbation perturbation, list donors, bint descend_first):
    """Improve `tour` until its trajectory must stop, and write the last accepted tour to the trajectory.

    `donors` are the tours for crossover. If `descend_first` is set, a descent precedes the first perturbation.
    """
    cdef int32_t donor_count = len(donors)
    cdef PyObject** donor_pointers = PySequence_Fast_ITEMS(donors)
    cdef EdgeAssemblyCrossover eax = EdgeAssemblyCrossover(tour.n) if donor_count else None
    cdef int32_t percentile
    with nogil:
        if descend_first:
            descend_k_opt(tour)
        clear_active_cities(tour)
        accept_changes(tour)
        offer_elite_tour(tour)
        while not should_stop(tour.trajectory):
            percentile = draw_index(tour, 100)
            if percentile < CROSSOVER_PERCENT and donor_count:
                eax.cross(tour, <Tour>donor_pointers[draw_index(tour, donor_count)])
            elif percentile < CROSSOVER_PERCENT + RESAMPLING_PERCENT:
                perturbation.resample_segment(tour)
            else:
                perturbation.apply_double_bridge(tour)
            tour.lookup_count += tour.candidate_count  # so that a perturbation without effect also uses budget
            charge_lookups(tour)
            offer_if_changed(tour)
            descend_k_opt(tour)
            offer_if_changed(tour)
            if tour.length <= tour.accepted_length + tour.epsilon and tour.trajectory.evaluations_left > 0:
                accept_changes(tour)
            else:
                undo_changes(tour)
        export_order(tour, &tour.trajectory.order[0])


cdef inline void offer_if_changed(Tour tour) noexcept nogil:
    if tour.hash != tour.accepted_hash:
        offer_elite_tour(tour)


def update_matrix(
    double[:, ::1] matrix,
    const int32_t[:, ::1] columns,
    const int64_t[:, ::1] tours,
    const double[::1] increments,
    bint symmetric,
):
    """Add `increments[i]` to the entries of COIN's `matrix` for the edges of `tours[i]`, and renormalise the rows.

    `matrix[city, rank]` belongs to the edge from `city` to `columns[city, rank]`. Other edges are ignored.
    """
    cdef int32_t n = matrix.shape[0]
    cdef int32_t candidate_count = matrix.shape[1]
    cdef int32_t dummy_city = tours.shape[1]  # follows the last city of a path; n for a closed tour
    cdef int32_t row, i, rank, city, previous_city
    with nogil:
        for row in range(tours.shape[0]):
            previous_city = dummy_city if dummy_city < n else tours[row, n - 1]
            for i in range(n):
                city = dummy_city if i == dummy_city else tours[row, i]
                for rank in range(candidate_count):
                    if columns[previous_city, rank] == city:
                        matrix[previous_city, rank] += increments[row]
                    if symmetric and columns[city, rank] == previous_city:
                        matrix[city, rank] += increments[row]
                previous_city = city
        for city in range(n):
            clip_and_normalise_row(&matrix[city, 0], candidate_count, -1)
