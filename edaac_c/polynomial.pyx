"""Evaluation and minimisation of a sparse pseudo-Boolean polynomial.

A term is a row of bit indices, padded with at least one n. It adds its coefficient if all of those bits are 1.
"""

cimport cython
from libc.math cimport fabs, log
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

import numpy as np

from .cancellation cimport CancellationFlag
from .random_streams cimport draw_bits, draw_integer, draw_uniform, seed_stream

cdef enum:
    MIN_SWEEPS = 8  # an annealing run has MIN_SWEEPS << k sweeps, for a random k below SWEEP_OCTAVES
    SWEEP_OCTAVES = 5
    GREEDY_SWEEPS = 2  # additional sweeps at temperature 0
    RANDOM_START_PERIOD = 4  # on average, one annealing run in this many starts from a random string
    FLIP_SKIP_PERIOD = 16  # on average, one accepted non-improving flip in this many is skipped
    MAX_DELTA_TEMPERATURES = 8  # a flip that costs more than this many times the temperature is rejected without a draw
    TERM_FLIPS_PER_BIT = 4
    DELTA_OVERHEAD_WORK = 4  # the work of `compute_delta`, in addition to one unit per term

# The range of initial temperatures, in units of the mean absolute delta of a flip.
cdef double MIN_TEMPERATURE = 0.1
cdef double TEMPERATURE_RANGE = 0.4


def evaluate_strings(const int32_t[:, ::1] terms, const double[::1] coefficients, const uint8_t[:, ::1] strings):
    """Return the value of the polynomial at each row of `strings`."""
    cdef double[::1] values = np.zeros(strings.shape[0])
    cdef int64_t n = strings.shape[1]
    cdef int64_t row, term, k
    for row in range(strings.shape[0]):
        for term in range(terms.shape[0]):
            k = 0
            while terms[term, k] < n and strings[row, terms[term, k]]:
                k += 1
            values[row] += mask_coefficient(coefficients[term], terms[term, k] == n)
    return values.base


cdef inline double mask_coefficient(double coefficient, bint is_active) noexcept nogil:
    """Return `coefficient` if `is_active`, and otherwise 0, without a branch: it would be unpredictable."""
    return coefficient * is_active


@cython.final
cdef class Minimiser:
    """Simulated annealing, whose results are merged into the best string by partition crossover.

    In partition crossover (Tinós, Whitley and Chicano, 2015), the bits in which two strings differ form components
    that have no term in common, and each component is taken from the string in which it costs less.
    """

    cdef int32_t n
    cdef const int32_t[:, ::1] terms
    cdef const double[::1] coefficients
    cdef double tolerance
    # The terms that contain bit b are incident_terms[incidence_starts[b]:incidence_starts[b + 1]].
    cdef const int64_t[::1] incidence_starts, incident_terms

    cdef uint8_t[::1] string  # the current string
    cdef uint8_t[::1] zero_counts  # for each term, the number of its bits that are 0 in `string`
    cdef double value  # of `string`
    cdef int32_t[::1] group  # bits to flip together
    cdef uint64_t random_state
    cdef int64_t remaining_work

    cdef double min_value
    cdef uint8_t[:, ::1] ties  # strings whose value is within `tolerance` of `min_value`
    cdef int32_t tie_count

    def __init__(self, n, terms, coefficients, tolerance):
        self.n = n
        self.terms = terms
        self.coefficients = coefficients
        self.tolerance = tolerance
        bits = terms.ravel()
        order = bits.argsort(kind="stable")
        self.incidence_starts = bits[order].searchsorted(np.arange(n + 1))
        self.incident_terms = order // terms.shape[1]
        self.string = np.zeros(n, np.uint8)
        self.zero_counts = (terms < n).sum(axis=1).astype(np.uint8)
        self.group = np.empty(n, np.int32)

    def improve_string(
        self,
        uint8_t[::1] best,
        int64_t work_budget,
        uint64_t seed,
        uint8_t[:, ::1] ties,
        const uint8_t[::1] cancellation_flag,
    ):
        """Improve `best` in place, write equally good strings to `ties`, and return the number of rows written.

        `work_budget` is roughly the number of term lookups.
        """
        cdef CancellationFlag* cancelled = <CancellationFlag*>&cancellation_flag[0]
        cdef uint8_t[::1] difference_mask = np.empty(self.n, np.uint8)
        cdef double mean_delta = 0
        cdef double temperature
        cdef int32_t bit, sweep_count
        self.random_state = seed_stream(seed, 0)
        self.remaining_work = work_budget
        self.ties = ties
        self.tie_count = 0
        with nogil:
            self.load_string(best)
            self.min_value = self.value
            for bit in range(self.n):
                mean_delta += fabs(self.compute_delta(bit)) / self.n
            while self.remaining_work > 0 and not cancelled[0]:
                sweep_count = MIN_SWEEPS << draw_integer(&self.random_state, SWEEP_OCTAVES)
                temperature = mean_delta * (MIN_TEMPERATURE + TEMPERATURE_RANGE * draw_uniform(&self.random_state) ** 2)
                if draw_integer(&self.random_state, RANDOM_START_PERIOD) == 0:
                    self.randomize_string()
                self.anneal_string(temperature, sweep_count)
                self.try_term_flips()
                self.merge_into_best(best, difference_mask)
        return self.tie_count

    cdef inline double compute_delta(self, int32_t bit) noexcept nogil:
        """Return the change in `value` that flipping `bit` would cause."""
        cdef uint8_t is_zero = not self.string[bit]
        cdef double total = 0
        cdef int64_t k, term
        for k in range(self.incidence_starts[bit], self.incidence_starts[bit + 1]):
            term = self.incident_terms[k]
            total += mask_coefficient(self.coefficients[term], self.zero_counts[term] == is_zero)  # all others are 1
        self.remaining_work -= DELTA_OVERHEAD_WORK + self.incidence_starts[bit + 1] - self.incidence_starts[bit]
        return total if is_zero else -total

    cdef inline void flip_bit(self, int32_t bit, double delta) noexcept nogil:
        cdef int zero_count_change = 1 if self.string[bit] else -1
        cdef int64_t k
        self.value += delta
        self.string[bit] = not self.string[bit]
        for k in range(self.incidence_starts[bit], self.incidence_starts[bit + 1]):
            self.zero_counts[self.incident_terms[k]] += zero_count_change

    cdef void flip_group(self, int32_t group_size) noexcept nogil:
        cdef int32_t k
        for k in range(group_size):
            self.flip_bit(self.group[k], self.compute_delta(self.group[k]))

    cdef bint try_group_flip(self, int32_t group_size) noexcept nogil:
        """Flip the bits in `group` unless that increases `value`, and return whether they were flipped."""
        cdef double previous_value = self.value
        self.flip_group(group_size)
        if self.value > previous_value + self.tolerance:
            self.flip_group(group_size)
            return False
        return True

    cdef void load_string(self, const uint8_t[::1] string) noexcept nogil:
        cdef int32_t bit
        for bit in range(self.n):
            if self.string[bit] != string[bit]:
                self.flip_bit(bit, self.compute_delta(bit))

    cdef void randomize_string(self) noexcept nogil:
        cdef int32_t bit
        for bit in range(self.n):
            if draw_bits(&self.random_state) & 1:
                self.flip_bit(bit, self.compute_delta(bit))

    cdef inline bint accept_flip(self, double delta, double temperature) noexcept nogil:
        """Apply the Metropolis criterion."""
        if delta < -self.tolerance:
            return True
        return (
            delta <= MAX_DELTA_TEMPERATURES * temperature + self.tolerance
            and delta - self.tolerance <= -temperature * log(1 - draw_uniform(&self.random_state))
            and draw_integer(&self.random_state, FLIP_SKIP_PERIOD) != 0  # or every sweep would flip every neutral bit
        )

    cdef void anneal_string(self, double initial_temperature, int32_t sweep_count) noexcept nogil:
        cdef int32_t sweep, bit
        cdef double delta, temperature
        for sweep in range(sweep_count + GREEDY_SWEEPS):
            temperature = initial_temperature * max(0, sweep_count - sweep) / sweep_count
            for bit in range(self.n):
                delta = self.compute_delta(bit)
                if self.accept_flip(delta, temperature):
                    self.flip_bit(bit, delta)

    cdef void try_term_flips(self) noexcept nogil:
        """Try flipping all bits of random terms at once, which escapes traps that single flips cannot."""
        cdef int64_t term
        cdef int32_t group_size
        for _ in range(min(self.terms.shape[0], TERM_FLIPS_PER_BIT * self.n)):
            term = draw_integer(&self.random_state, self.terms.shape[0])
            group_size = 0
            while self.terms[term, group_size] < self.n:
                self.group[group_size] = self.terms[term, group_size]
                group_size += 1
            self.try_group_flip(group_size)

    cdef void merge_into_best(self, uint8_t[::1] best, uint8_t[::1] difference_mask) noexcept nogil:
        """Set both `best` and `string` to their partition crossover. `difference_mask` is scratch space."""
        cdef int32_t bit
        for bit in range(self.n):
            difference_mask[bit] = self.string[bit] != best[bit]
        self.load_string(best)
        for bit in range(self.n):
            if difference_mask[bit] and self.try_group_flip(self.collect_component(bit, difference_mask)):
                self.record_tie()
        best[:] = self.string

    cdef int32_t collect_component(self, int32_t first_bit, uint8_t[::1] difference_mask) noexcept nogil:
        """Move the bits that terms connect to `first_bit` from `difference_mask` to `group`, and return their count."""
        cdef int32_t group_size = 1
        cdef int32_t visited_count = 0
        cdef int32_t bit, column, neighbour
        cdef int64_t k
        self.group[0] = first_bit
        difference_mask[first_bit] = False
        while visited_count < group_size:
            bit = self.group[visited_count]
            for k in range(self.incidence_starts[bit], self.incidence_starts[bit + 1]):
                for column in range(self.terms.shape[1]):
                    neighbour = self.terms[self.incident_terms[k], column]
                    if neighbour == self.n:
                        break
                    if difference_mask[neighbour]:
                        difference_mask[neighbour] = False
                        self.group[group_size] = neighbour
                        group_size += 1
            visited_count += 1
        return group_size

    cdef void record_tie(self) noexcept nogil:
        """Add `string` to `ties`. A better string clears them first; if they are full, it replaces a random row."""
        cdef int32_t row
        if not self.value >= self.min_value - self.tolerance:
            self.tie_count = 0
        self.min_value = min(self.min_value, self.value)
        if self.tie_count < self.ties.shape[0]:
            row = self.tie_count
            self.tie_count += 1
        else:
            row = draw_integer(&self.random_state, self.tie_count)
        self.ties[row, :] = self.string
