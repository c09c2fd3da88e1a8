"""The linkage tree (Thierens, 2010), which clusters correlated bits, and the trial strings of optimal mixing."""

cimport cython
from libc.math cimport INFINITY, log
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

import numpy as np

from .random_streams cimport draw_integer, seed_stream
from .words cimport popcount

cdef double MAX_IDENTICAL_DISTANCE = 1e-6  # clusters that are no further apart than this are perfectly correlated


cdef inline int64_t count_common_ones(const uint64_t* first, const uint64_t* second, int64_t word_count) noexcept nogil:
    cdef int64_t count = 0
    cdef int64_t i
    for i in range(word_count):
        count += popcount(first[i] & second[i])
    return count


cdef inline double compute_distance(
    const double* entropy_terms, int64_t string_count, int64_t ones_a, int64_t ones_b, int64_t ones_both
) noexcept nogil:
    """Return the variation of information of two bits, divided by their joint entropy."""
    cdef double joint_entropy = entropy_terms[ones_both] + entropy_terms[ones_a - ones_both]
    joint_entropy += entropy_terms[ones_b - ones_both]
    joint_entropy += entropy_terms[string_count - ones_a - ones_b + ones_both]
    cdef double entropy_sum = entropy_terms[ones_a] + entropy_terms[string_count - ones_a]
    entropy_sum += entropy_terms[ones_b] + entropy_terms[string_count - ones_b]
    return 2 - entropy_sum / joint_entropy if joint_entropy > 0 else 0


cdef float[:, ::1] compute_distance_matrix(const uint64_t[:, ::1] columns, int64_t string_count):
    cdef int64_t n = columns.shape[0]
    cdef int64_t word_count = columns.shape[1]
    cdef float[:, ::1] distances = np.empty((n, n), np.float32)
    cdef int64_t[::1] one_counts = np.empty(n, np.int64)
    cdef double[::1] entropy_terms = np.zeros(string_count + 1)  # by the number of strings with an outcome
    cdef int64_t a, b, count, ones_a, ones_both
    cdef float distance
    with nogil:
        for count in range(1, string_count):
            entropy_terms[count] = -count * log(count / <double>string_count)
        for a in range(n):
            ones_a = count_common_ones(&columns[a, 0], &columns[a, 0], word_count)
            one_counts[a] = ones_a
            distances[a, a] = 0
            for b in range(a):
                ones_both = count_common_ones(&columns[a, 0], &columns[b, 0], word_count)
                distance = compute_distance(&entropy_terms[0], string_count, ones_a, one_counts[b], ones_both)
                distances[a, b] = distance
                distances[b, a] = distance
    return distances


@cython.final
@cython.internal
cdef class Clustering:
    """Average-linkage clustering by the nearest-neighbour chain algorithm.

    A cluster is a linked list of bits, and is identified by its first bit.
    """

    cdef float[:, ::1] distances  # between clusters
    cdef int32_t[::1] active_clusters  # those that are not yet part of a larger one
    cdef int32_t active_count
    cdef int32_t[::1] next_bits, last_bits, sizes
    cdef int32_t[::1] chain  # each cluster is the nearest neighbour of the previous one
    cdef int64_t[:, ::1] recorded_clusters  # the first bit and the size of each cluster for mixing
    cdef int32_t recorded_count

    def __init__(self, float[:, ::1] distances):
        n = distances.shape[0]
        self.distances = distances
        self.active_clusters = np.arange(n, dtype=np.int32)
        self.active_count = n
        self.next_bits = np.empty(n, np.int32)
        self.last_bits = np.arange(n, dtype=np.int32)
        self.sizes = np.ones(n, np.int32)
        self.chain = np.empty(n, np.int32)
        self.recorded_clusters = np.empty((2 * n, 2), np.int64)
        self.recorded_count = 0

    cdef void merge_all(self) noexcept nogil:
        cdef int32_t chain_length = 0
        cdef int32_t cluster, previous, nearest
        while self.active_count > 1:
            if chain_length == 0:
                self.chain[0] = self.active_clusters[0]
                chain_length = 1
            cluster = self.chain[chain_length - 1]
            previous = self.chain[chain_length - 2] if chain_length > 1 else -1
            nearest = self.find_nearest(cluster, previous)
            if nearest == previous:
                self.merge_pair(cluster, nearest)
                chain_length -= 2
            else:
                self.chain[chain_length] = nearest
                chain_length += 1

    cdef inline int32_t find_nearest(self, int32_t cluster, int32_t previous) noexcept nogil:
        """Return the active cluster nearest to `cluster`. `previous` wins ties, unless it is -1."""
        cdef const float* distances = &self.distances[cluster, 0]
        cdef int32_t nearest = previous
        cdef float min_distance = distances[previous] if previous >= 0 else INFINITY
        cdef int32_t i, other
        for i in range(self.active_count):
            other = self.active_clusters[i]
            if distances[other] < min_distance and other != cluster:
                nearest = other
                min_distance = distances[other]
        return nearest

    cdef inline void merge_pair(self, int32_t a, int32_t b) noexcept nogil:
        """Append cluster `b` to cluster `a`."""
        cdef float* row_a = &self.distances[a, 0]
        cdef const float* row_b = &self.distances[b, 0]
        cdef float weight_a = self.sizes[a] / <float>(self.sizes[a] + self.sizes[b])
        cdef int32_t i, other
        if row_a[b] > MAX_IDENTICAL_DISTANCE:
            self.record_cluster(a)
            self.record_cluster(b)
        self.next_bits[self.last_bits[a]] = b
        self.last_bits[a] = self.last_bits[b]
        self.sizes[a] += self.sizes[b]
        self.active_count -= 1
        for i in range(self.active_count):
            if self.active_clusters[i] == b:
                self.active_clusters[i] = self.active_clusters[self.active_count]
            other = self.active_clusters[i]
            row_a[other] = weight_a * row_a[other] + (1 - weight_a) * row_b[other]
            self.distances[other, a] = row_a[other]

    cdef inline void record_cluster(self, int32_t cluster) noexcept nogil:
        self.recorded_clusters[self.recorded_count, 0] = cluster
        self.recorded_clusters[self.recorded_count, 1] = self.sizes[cluster]
        self.recorded_count += 1

    cdef tuple build_spans(self):
        """Return the bits in the order of the root cluster, and the span of each recorded cluster in that order."""
        cdef int32_t n = self.distances.shape[0]
        cdef int64_t[::1] order = np.empty(n, np.int64)
        cdef int64_t[::1] positions = np.empty(n, np.int64)
        cdef int64_t[:, ::1] spans = np.empty((self.recorded_count, 2), np.int64)
        cdef int32_t bit = self.active_clusters[0]
        cdef int32_t i
        for i in range(n):
            order[i] = bit
            positions[bit] = i
            bit = self.next_bits[bit]
        for i in range(self.recorded_count):
            spans[i, 0] = positions[self.recorded_clusters[i, 0]]
            spans[i, 1] = spans[i, 0] + self.recorded_clusters[i, 1]
        return order.base, spans.base


def build_clusters(const uint64_t[:, ::1] columns, int64_t string_count):
    """Build the linkage tree of `string_count` strings. `columns` has a packed row for each bit, over the strings.

    Returns an order of the bits, and the span [start, stop) in that order of each cluster for mixing. The root and the
    subclusters of perfectly correlated clusters are omitted.
    """
    cdef Clustering clustering = Clustering(compute_distance_matrix(columns, string_count))
    with nogil:
        clustering.merge_all()
    return clustering.build_spans()


cdef inline bint has_difference(
    const uint8_t* first, const uint8_t* second, const int64_t* order, int64_t start, int64_t stop
) noexcept nogil:
    """Return whether the strings `first` and `second` differ in any of the bits `order[start:stop]`."""
    cdef int64_t i
    for i in range(start, stop):
        if first[order[i]] != second[order[i]]:
            return True
    return False


def build_trials(
    const uint8_t[::1] string,
    const uint8_t[:, ::1] population,
    const int64_t[::1] donor_rows,
    const int64_t[::1] order,
    const int64_t[:, ::1] spans,
    uint64_t seed,
    uint8_t[:, ::1] trials,
    int64_t[::1] span_indices,
):
    """For each span, copy `string` and replace that cluster's bits by those of a random donor that differs in them.

    A span in which no donor differs is skipped. Writes the strings to `trials` until it is full, and the index of the
    span of each to `span_indices`. Returns the number of trials written and the number of spans consumed.
    """
    cdef uint64_t random_state = seed_stream(seed, 0)
    cdef int64_t donor_count = donor_rows.shape[0]
    cdef int64_t trial_count = 0
    cdef int64_t span_index = 0
    cdef int64_t start, stop, first_donor, attempt, i
    cdef const uint8_t* donor
    while trial_count < trials.shape[0] and span_index < spans.shape[0]:
        start = spans[span_index, 0]
        stop = spans[span_index, 1]
        first_donor = draw_integer(&random_state, donor_count)
        for attempt in range(donor_count):
            donor = &population[donor_rows[(first_donor + attempt) % donor_count], 0]
            if has_difference(donor, &string[0], &order[0], start, stop):
                memcpy(&trials[trial_count, 0], &string[0], string.shape[0])
                for i in range(start, stop):
                    trials[trial_count, order[i]] = donor[order[i]]
                span_indices[trial_count] = span_index
                trial_count += 1
                break
        span_index += 1
    return trial_count, span_index
