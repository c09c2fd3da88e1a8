# The state of the arithmetic decoder within one run of equal bits, and its step from one bit to the next.
#
# `p`, `c`, `start`, `center` and `end` are the symbols of Figure 2 of Suwannik and Chongstitvatana's EDAAC paper.
# Within a run only `center` matters, and it is monotonic: it rises towards `end` in a run of ones, and falls towards
# `start` in a run of zeros.

cdef struct Run:
    bint is_ones
    double p  # the probability of a zero
    double c  # the arithmetic code
    double center
    double limit  # the value that `center` approaches: `end` for ones, `start` for zeros
    double rate  # the fraction of the gap between `center` and `limit` that one step closes
    double log_decay  # log(1 - rate); computed only for runs that are slow enough for the shortcuts
    int vector_width  # doubles in a vector register


cdef inline double step_center(bint is_ones, double center, double limit, double p) noexcept nogil:
    """Return the next center: line 12 of the figure for a one, and line 8 for a zero."""
    if is_ones:
        return center + (limit - center) * p
    return limit + (center - limit) * p


cdef inline double compute_next_center(const Run* run, double center) noexcept nogil:
    return step_center(run.is_ones, center, run.limit, run.p)


cdef inline bint is_in_run(const Run* run, double center) noexcept nogil:
    """Return whether `center` decodes to the bit of `run`."""
    return (run.c >= center) == run.is_ones


cdef inline bint is_advancing(const Run* run, double center) noexcept nogil:
    """Return whether a step changes `center`. A fixed point is permanent, so every earlier step then changed it too."""
    return compute_next_center(run, center) != center
