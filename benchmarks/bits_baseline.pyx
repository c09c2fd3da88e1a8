# cython: boundscheck=False, wraparound=False
"""Baselines of the bit benchmarks: the EDAAC paper's Figure 2 as a scalar loop, and a measure of clock frequency."""


def count_decoded_ones(double p, double c, long long n):
    """Return the number of ones among the `n` bits of the code (p, c). Unlike Figure 2, it stores no bits."""
    cdef double start = 0
    cdef double center = p
    cdef double end = 1
    cdef long long one_count = 0
    for _ in range(n):
        if not start < center < end:
            break
        if c < center:
            end = center
            center = start + (center - start) * p
        else:
            one_count += 1
            start = center
            center = start + (end - center) * p
    return one_count


def run_dependency_chain(long long cycle_count, unsigned long long operand):
    """Run for `cycle_count` cycles: XORs and additions of one cycle each, of which each depends on the previous."""
    cdef unsigned long long accumulator = 0
    for _ in range(cycle_count // 2):
        accumulator = (accumulator ^ operand) + operand
    return accumulator
