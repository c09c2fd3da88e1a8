"""Candidate lists for sequencing: the items most likely to follow each item directly."""

from libc.math cimport INFINITY, fabs
from libc.stdint cimport int32_t, uint8_t

from .schedule cimport Job
from .top_k cimport insert_top_k

cdef enum:
    MAX_CANDIDATES = 64

cdef double WAIT_WEIGHT = 0.2  # of waiting time relative to set-up time, as in Vidal et al. (2013)


def find_candidates(
    const Job[::1] jobs,
    const double[:, ::1] setups,
    const double[::1] target_times,
    const uint8_t[:, ::1] excluded,
    int32_t first_item,
    int32_t[:, ::1] out,
):
    """Write the candidate lists of the items from `first_item` on to the rows of `out`.

    A list holds the successors that are nearest in set-up and in time, by ascending set-up. If too few are feasible,
    it is padded with the item itself.

    Args:
        target_times: The time around which each item should run, scaled to be comparable with set-ups.
        excluded: `excluded[a, b]` is nonzero if b cannot follow a. An empty matrix excludes nothing.
    """
    cdef int32_t candidate_count = out.shape[1]
    cdef int32_t separator = jobs.shape[0] - 1
    cdef int32_t row, item, successor, rank
    cdef int32_t[MAX_CANDIDATES] nearest
    cdef double[MAX_CANDIDATES] distances
    cdef double start_gap, distance
    with nogil:
        for row in range(out.shape[0]):
            item = first_item + row
            reset_candidates(item, nearest, distances, candidate_count)
            for successor in range(jobs.shape[0]):
                start_gap = jobs[item].duration + setups[item, successor]
                if successor == item or jobs[item].earliest + start_gap > jobs[successor].latest:
                    continue
                if excluded.shape[0] and excluded[item, successor]:
                    continue
                distance = setups[item, successor] + fabs(target_times[item] - target_times[successor])
                if item != separator and successor != separator:
                    distance += WAIT_WEIGHT * max(0.0, jobs[successor].earliest - jobs[item].latest - start_gap)
                insert_top_k(successor, distance, nearest, distances, candidate_count)

            reset_candidates(item, &out[row, 0], distances, candidate_count)
            for rank in range(candidate_count):
                if nearest[rank] != item:
                    insert_top_k(nearest[rank], setups[item, nearest[rank]], &out[row, 0], distances, candidate_count)


cdef inline void reset_candidates(int32_t item, int32_t* candidates, double* distances, int32_t count) noexcept nogil:
    cdef int32_t rank
    for rank in range(count):
        candidates[rank] = item
        distances[rank] = INFINITY
