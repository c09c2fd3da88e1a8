cimport cython
from libc.stdint cimport int32_t, int64_t, uint64_t

from .segments cimport Move

cpdef enum Family:  # of features, for items a and b
    UNDIRECTED  # a is next to b
    DIRECTED  # b follows a
    PAIR  # a is anywhere before b
    POSITION  # a is at position i
    ZONE  # how far a is through each of a few zones of positions
    RANK  # how far a is through the whole order

cpdef enum:
    FAMILY_COUNT = 6
    ZONE_COUNT = 6
    MAX_FEATURES = 400  # of one family in one move; more are treated as noise

# regression.pyx has a NumPy dtype for each of the next four structs.

cdef struct Weight:
    float value
    float count  # of the observations that have this feature

cdef struct Feature:
    int32_t index  # of its weight
    float value

cdef struct Observation:
    int64_t feature_offset  # in the ring buffer of features, before wrapping
    int32_t[FAMILY_COUNT] feature_counts
    float[FAMILY_COUNT] squared_norms
    float change  # in cost, in the model's unit
    float dual  # its dual variable
    float noise_variance
    float parent_move_count  # `Fit.parent_move_count` when it was observed

cdef struct Fit:
    int64_t oldest_observation  # the index of the first one in the sliding window
    int64_t observation_count
    int64_t feature_count  # written to the ring buffer, including padding
    double cost_unit  # the size of the first non-zero change
    double parent_move_count  # of the moves applied to the parent
    # Exponential moving averages.
    double mean_squared_change
    double mean_squared_error
    double error_scale  # of the squared error divided by its predicted variance
    # Sums for a regression of the change in cost on the weight of the edge from the last item to the first.
    double closing_products
    double closing_squares
    double closing_count
    double[FAMILY_COUNT] variance_factors  # times `Regression.priors`: the prior variance of each family's weights
    double[FAMILY_COUNT] mean_squared_terms  # moving averages, of each family's term in a prediction

cdef struct Prediction:
    float change
    float variance
    float omitted_variance  # of the features that were too many to list
    int32_t work  # spent on it, in features


@cython.final
cdef class Regression:
    cdef tuple arguments  # of the constructor, for pickling
    cdef int32_t n
    cdef int32_t index_mask  # of `weights`
    cdef bint cyclic  # the problem declares that its orders are closed tours
    cdef bint is_closed  # it does, or the observations show that they are
    cdef bint[FAMILY_COUNT] is_active
    cdef float[FAMILY_COUNT] variances  # of each family's weights, where that of the noise is 1; 0 if inactive
    cdef const double[::1] priors  # the scale of each family's variance; 0 excludes the family
    cdef Weight[::1] weights
    cdef Feature[::1] features  # a ring buffer
    cdef Observation[::1] observations  # a ring buffer
    cdef Fit[::1] fit_array  # of length 1
    cdef Fit* fit
    cdef Feature[::1] move_features  # scratch: one family's features of one move

    cdef Prediction predict_move(self, const int64_t* order, const Move* move) noexcept nogil
    cdef double observe_move(self, const int64_t* order, const Move* move, double change) noexcept nogil
    cdef void refit_weights(self, int64_t work, uint64_t* random_state) noexcept nogil
    cdef float get_edge_weight(self, int64_t tail, int64_t head) noexcept nogil
    cdef void select_active_families(self) noexcept nogil
