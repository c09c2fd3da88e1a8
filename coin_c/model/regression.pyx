"""A surrogate of a move's change in cost: ridge regression on the coincidences that the move creates and removes.

It is fitted to a sliding window of moves by dual coordinate descent. Each family of features has a prior variance,
as in automatic relevance determination, which rises while the family's term in a prediction correlates with the
residual, and falls otherwise.
"""

cimport cython
from libc.math cimport exp, fabs, sqrt
from libc.stdint cimport int32_t, int64_t, uint64_t

import numpy as np

from .features cimport get_edge_index, get_weight_index, get_zone_width, list_features, merge_repeated_edges
from .random_streams cimport draw_integer, draw_uniform
from .segments cimport Move, find_move, get_first_item_after, get_last_item_after, write_positions

cdef double MIN_AVERAGING_RATE = 0.005  # of a moving average, for each observation
cdef double DRIFT_VARIANCE = 1.5  # the noise that an observation gains while the parent makes n moves
cdef double CLOSING_VARIANCE = 40  # divided by CLOSING_PRIOR_COUNT plus the count: the uncertainty about `is_closed`
cdef double CLOSING_PRIOR_COUNT = 20
cdef double MIN_CLOSING_SLOPE = 0.5  # halfway between an open path's and a closed tour's

# An observed change is clipped to a limit, in the model's unit.
cdef double OUTLIER_FACTOR = 8  # times the root mean square change
cdef double INITIAL_CHANGE_LIMIT = 1e3  # for the first WARM_UP_OBSERVATIONS
cdef double MIN_CHANGE_LIMIT = 1e-3
cdef double MAX_CHANGE_LIMIT = 1e9  # single precision can square this

# The adaptation of the families' variances.
cdef double MIN_VARIANCE_FACTOR = 0.002
cdef double MAX_VARIANCE_FACTOR = 1000
cdef double MIN_ADAPTATION_RATE = 0.016
cdef double ADAPTATION_PRIOR_COUNT = 30
cdef double MAX_CORRELATION = 3  # bounds the estimate from one observation
cdef double MIN_RELEVANCE = 0.04  # the fraction of the largest variance factor below which a family is inactive
cdef double DEACTIVATION_DIVISOR = 4  # of its factor, so that it is not reactivated at once
cdef double REACTIVATION_EXPONENT = 4  # its factor then grows as this power of the number of observations
cdef double REACTIVATION_PRIOR_COUNT = 100

cdef enum:
    WARM_UP_OBSERVATIONS = 16
    FAMILY_WORK = 4  # the overhead of one family in a prediction, in features
    COORDINATE_STEP_WORK = 12  # the overhead of one coordinate step

WEIGHT = np.dtype([("value", "f4"), ("count", "f4")])
FEATURE = np.dtype([("index", "i4"), ("value", "f4")])
OBSERVATION = np.dtype(
    [
        ("feature_offset", "i8"),
        ("feature_counts", "i4", FAMILY_COUNT),
        ("squared_norms", "f4", FAMILY_COUNT),
        ("change", "f4"),
        ("dual", "f4"),
        ("noise_variance", "f4"),
        ("parent_move_count", "f4"),
    ]
)
FIT = np.dtype(
    [
        ("oldest_observation", "i8"),
        ("observation_count", "i8"),
        ("feature_count", "i8"),
        ("cost_unit", "f8"),
        ("parent_move_count", "f8"),
        ("mean_squared_change", "f8"),
        ("mean_squared_error", "f8"),
        ("error_scale", "f8"),
        ("closing_products", "f8"),
        ("closing_squares", "f8"),
        ("closing_count", "f8"),
        ("variance_factors", "f8", FAMILY_COUNT),
        ("mean_squared_terms", "f8", FAMILY_COUNT),
    ]
)


@cython.final
cdef class Regression:
    """The model over arrays that the caller owns. The lengths of `weights` and `observations` are powers of two."""

    def __init__(self, n, cyclic, priors, weights, features, observations, fit):
        self.arguments = (n, cyclic, priors, weights, features, observations, fit)
        self.n = n
        self.cyclic = cyclic
        self.priors = priors
        self.weights = weights
        self.index_mask = len(weights) - 1
        self.features = features
        self.observations = observations
        self.fit_array = fit
        self.fit = &self.fit_array[0]
        self.move_features = np.empty(ZONE_COUNT * MAX_FEATURES, FEATURE)
        self.select_active_families()

    def __reduce__(self):
        return Regression, self.arguments

    @property
    def unexplained_fraction(self):
        """The mean squared error of recent predictions, as a fraction of the mean squared change."""
        if not self.fit.mean_squared_change:
            return 1.0
        return self.fit.mean_squared_error / self.fit.mean_squared_change

    @property
    def rms_error(self):
        """The root mean square error of recent predictions, in units of cost."""
        return sqrt(self.fit.mean_squared_error) * self.fit.cost_unit

    def record_parent_moves(self, int64_t move_count):
        """Record that the parent has made `move_count` moves, which makes earlier observations less relevant."""
        self.fit.parent_move_count += move_count

    def predict_change(self, const int64_t[::1] order, const int64_t[::1] target):
        """Return the predicted cost of `target` minus that of `order`, or None if they are equal or too different."""
        cdef int32_t[::1] positions = np.empty(self.n, np.int32)
        cdef Move move
        write_positions(&order[0], 0, self.n, &positions[0])
        if not find_move(&positions[0], &target[0], self.n, &move):
            return None
        return self.predict_move(&order[0], &move).change * self.fit.cost_unit

    def write_weights(self, double[:, ::1] edge_costs, double[:, ::1] position_costs):
        """Write the cost of b following a to `edge_costs[a, b]`, and of a at position i to `position_costs[i, a]`."""
        cdef int32_t item, successor, position
        cdef int32_t zone_width = get_zone_width(self)
        cdef double distance_cost  # of moving the item from position 0 to `position`
        for item in range(self.n):
            for successor in range(self.n):
                edge_costs[item, successor] = self.get_edge_weight(item, successor)
            distance_cost = 0
            for position in range(self.n):
                position_costs[position, item] = distance_cost + get_scaled_weight(self, POSITION, item, position)
                distance_cost += get_scaled_weight(self, ZONE, position // zone_width, item)
                distance_cost += get_scaled_weight(self, RANK, 0, item)

    cdef void select_active_families(self) noexcept nogil:
        """Deactivate the families that are far less relevant than another, and decide whether orders are closed."""
        cdef Fit* fit = self.fit
        cdef int32_t family
        cdef double max_factor = 0
        for family in range(FAMILY_COUNT):
            if self.priors[family] > 0:
                max_factor = max(max_factor, fit.variance_factors[family])
        cdef double min_factor = MIN_RELEVANCE * max_factor
        for family in range(FAMILY_COUNT):
            self.is_active[family] = self.priors[family] > 0 and fit.variance_factors[family] > min_factor
            self.variances[family] = fit.variance_factors[family] * self.priors[family] if self.is_active[family] else 0
        self.is_closed = self.cyclic or fit.closing_products > MIN_CLOSING_SLOPE * fit.closing_squares

    cdef float get_edge_weight(self, int64_t tail, int64_t head) noexcept nogil:
        return (
            self.variances[<int>UNDIRECTED] * self.weights[get_edge_index(self, UNDIRECTED, tail, head)].value
            + self.variances[<int>DIRECTED] * self.weights[get_edge_index(self, DIRECTED, tail, head)].value
        )

    cdef Prediction predict_move(self, const int64_t* order, const Move* move) noexcept nogil:
        """Predict in the model's unit. The more often a feature has been observed, the less variance it adds."""
        cdef Prediction prediction = Prediction(0, 0, 0, 0)
        cdef int32_t family, i, feature_count
        cdef float change, variance, value
        cdef Weight weight
        for family in range(FAMILY_COUNT):
            if not self.is_active[family]:
                continue
            feature_count = list_features(self, <Family>family, order, move, &prediction.omitted_variance)
            change = 0
            variance = 0
            for i in range(feature_count):
                weight = self.weights[self.move_features[i].index]
                value = self.move_features[i].value
                change += weight.value * value
                variance += value * value / (<float>1 + weight.count)
            prediction.change += self.variances[family] * change
            prediction.variance += self.variances[family] * variance
            prediction.work += feature_count + FAMILY_WORK
        return prediction

    cdef double observe_move(self, const int64_t* order, const Move* move, double change) noexcept nogil:
        """Learn a move's `change` in cost, and return the change that was predicted for it."""
        cdef Fit* fit = self.fit
        if not fit.cost_unit:
            fit.cost_unit = fabs(change)
        if not fit.cost_unit:
            return 0
        cdef Observation* observation = append_observation(self, change)
        cdef double[FAMILY_COUNT] terms
        cdef double variance = store_features(self, observation, order, move, terms)
        cdef double predicted_change = 0
        cdef int32_t family
        for family in range(FAMILY_COUNT):
            predicted_change += terms[family]

        cdef double error = observation.change - predicted_change
        update_average(&fit.mean_squared_change, observation.change ** 2, fit.observation_count)
        update_average(&fit.mean_squared_error, error ** 2, fit.observation_count)
        update_average(&fit.error_scale, error ** 2 / (variance + observation.noise_variance), fit.observation_count)
        if not self.cyclic and (move.start == 0 or move.stop == self.n):
            observation.noise_variance += observe_closing_edge(self, order, move, error)
        adapt_variances(self, terms, error)
        add_to_weights(self, observation, 0, 1)
        take_coordinate_step(self, observation)
        return predicted_change * fit.cost_unit

    cdef void refit_weights(self, int64_t work, uint64_t* random_state) noexcept nogil:
        """Spend `work` on coordinate steps for random observations, the recent ones most often."""
        cdef int64_t window_size = self.fit.observation_count - self.fit.oldest_observation
        cdef int64_t age
        while window_size and work > 0:
            age = draw_integer(random_state, window_size)
            if draw_integer(random_state, 2):
                age = <int64_t>(age * draw_uniform(random_state) ** 3)
            work -= take_coordinate_step(self, get_observation(self, self.fit.observation_count - 1 - age))
            work -= COORDINATE_STEP_WORK


cdef inline float get_scaled_weight(Regression model, Family family, int64_t row, int64_t column) noexcept nogil:
    return model.variances[<int>family] * model.weights[get_weight_index(model, family, row, column)].value


cdef inline Observation* get_observation(Regression model, int64_t index) noexcept nogil:
    return &model.observations[index & (model.observations.shape[0] - 1)]


cdef inline Feature* get_features(Regression model, const Observation* observation) noexcept nogil:
    return &model.features[observation.feature_offset % model.features.shape[0]]


cdef inline void evict_observations(Regression model) noexcept nogil:
    """Remove the oldest observations from the weights until both ring buffers have room for one more."""
    cdef Fit* fit = model.fit
    cdef int64_t capacity = model.features.shape[0]
    cdef int64_t max_feature_count = FAMILY_COUNT * model.move_features.shape[0]  # of one observation
    cdef Observation* oldest
    cdef bint has_free_slot
    if fit.feature_count % capacity + max_feature_count > capacity:  # an observation's features never wrap round
        fit.feature_count += capacity - fit.feature_count % capacity
    while fit.oldest_observation < fit.observation_count:
        oldest = get_observation(model, fit.oldest_observation)
        has_free_slot = fit.observation_count - fit.oldest_observation < model.observations.shape[0]
        if has_free_slot and fit.feature_count + max_feature_count - oldest.feature_offset <= capacity:
            break
        add_to_weights(model, oldest, -oldest.dual, -1)
        fit.oldest_observation += 1


cdef inline Observation* append_observation(Regression model, double change) noexcept nogil:
    """Return a new observation of `change`, scaled and clipped, whose features are not yet stored."""
    cdef Fit* fit = model.fit
    evict_observations(model)
    cdef Observation* observation = get_observation(model, fit.observation_count)
    fit.observation_count += 1
    cdef double limit = INITIAL_CHANGE_LIMIT
    if fit.observation_count > WARM_UP_OBSERVATIONS:
        limit = min(MAX_CHANGE_LIMIT, max(OUTLIER_FACTOR * sqrt(fit.mean_squared_change), MIN_CHANGE_LIMIT))
    observation.change = max(-limit, min(change / fit.cost_unit, limit))
    observation.feature_offset = fit.feature_count
    observation.dual = 0
    observation.noise_variance = 1
    observation.parent_move_count = fit.parent_move_count
    return observation


cdef inline double store_features(
    Regression model, Observation* observation, const int64_t* order, const Move* move, double* terms
) noexcept nogil:
    """Store the move's features, write each family's term of the prediction to `terms`, and return its variance."""
    cdef Feature* stored_feature = get_features(model, observation)
    cdef int32_t family, i, feature_count
    cdef double variance = 0
    cdef Feature feature
    cdef Weight weight
    for family in range(FAMILY_COUNT):
        feature_count = 0
        if model.is_active[family]:
            feature_count = list_features(model, <Family>family, order, move, &observation.noise_variance)
        if family == UNDIRECTED or family == DIRECTED:  # two edges for each segment, the last cut and the closing edge
            feature_count = merge_repeated_edges(&model.move_features[0], feature_count, 2 * (move.segment_count + 2))
        observation.feature_counts[family] = feature_count
        observation.squared_norms[family] = 0
        terms[family] = 0
        for i in range(feature_count):
            feature = model.move_features[i]
            stored_feature[i] = feature
            weight = model.weights[feature.index]
            terms[family] += model.variances[family] * weight.value * feature.value
            variance += model.variances[family] * feature.value ** 2 / (1 + weight.count)
            observation.squared_norms[family] += feature.value ** 2
        stored_feature += feature_count
        model.fit.feature_count += feature_count
    return variance


cdef inline int32_t add_to_weights(
    Regression model, Observation* observation, float dual_change, float count_change
) noexcept nogil:
    """Change the observation's dual variable and its features' counts, and return the number of its features."""
    cdef const Feature* features = get_features(model, observation)
    cdef int32_t family, i
    cdef int32_t feature_count = 0
    cdef Weight* weight
    for family in range(FAMILY_COUNT):
        feature_count += observation.feature_counts[family]
    for i in range(feature_count):
        weight = &model.weights[features[i].index]
        weight.value += dual_change * features[i].value
        weight.count += count_change
    observation.dual += dual_change
    return feature_count


cdef inline int32_t take_coordinate_step(Regression model, Observation* observation) noexcept nogil:
    """Solve for the observation's dual variable, and return the number of its features.

    The further the parent has moved since the observation, the noisier it is taken to be.
    """
    cdef const Feature* feature = get_features(model, observation)
    cdef double moves_since = max(0.0, model.fit.parent_move_count - observation.parent_move_count)
    cdef float noise_variance = observation.noise_variance + DRIFT_VARIANCE * moves_since / model.n
    cdef float residual = observation.change - noise_variance * observation.dual
    cdef float curvature = noise_variance
    cdef float dot_product
    cdef int32_t family
    for family in range(FAMILY_COUNT):
        dot_product = 0
        for _ in range(observation.feature_counts[family]):
            dot_product += model.weights[feature.index].value * feature.value
            feature += 1
        residual -= model.variances[family] * dot_product
        curvature += model.variances[family] * observation.squared_norms[family]
    return add_to_weights(model, observation, residual / curvature, 0)


cdef inline void update_average(double* average, double value, int64_t count) noexcept nogil:
    """Add the `count`-th value to an average that is arithmetic at first, and exponential later."""
    average[0] += (value - average[0]) * max(MIN_AVERAGING_RATE, 1.0 / count)


cdef inline double observe_closing_edge(
    Regression model, const int64_t* order, const Move* move, double error
) noexcept nogil:
    """Gather evidence on whether orders are closed tours, and return the variance that the uncertainty adds."""
    cdef Fit* fit = model.fit
    cdef int64_t first_item = get_first_item_after(order, move)
    cdef int64_t last_item = get_last_item_after(order, model.n, move)
    cdef float old_weight = model.get_edge_weight(order[model.n - 1], order[0])
    cdef double closing_change = model.get_edge_weight(last_item, first_item) - old_weight
    cdef double error_without_edge = error + closing_change if model.is_closed else error
    fit.closing_products += closing_change * error_without_edge
    fit.closing_squares += closing_change * closing_change
    fit.closing_count += 1
    cdef float edge_variance = model.variances[<int>UNDIRECTED] + model.variances[<int>DIRECTED]
    return edge_variance * CLOSING_VARIANCE / (CLOSING_PRIOR_COUNT + fit.closing_count)


cdef inline void adapt_variances(Regression model, const double* terms, double error) noexcept nogil:
    """Scale each family's variance by the correlation of its term in the last prediction with the `error`."""
    cdef Fit* fit = model.fit
    cdef int32_t family
    cdef double rate = max(MIN_ADAPTATION_RATE, 1 / sqrt(fit.observation_count + ADAPTATION_PRIOR_COUNT))
    cdef double correlation, factor
    for family in range(FAMILY_COUNT):
        factor = fit.variance_factors[family]
        if model.is_active[family]:
            update_average(&fit.mean_squared_terms[family], terms[family] ** 2, fit.observation_count)
            correlation = error * terms[family] / sqrt(fit.mean_squared_error * fit.mean_squared_terms[family] + 1e-30)
            factor *= exp(rate * max(-MAX_CORRELATION, min(correlation, MAX_CORRELATION)))
            factor = max(MIN_VARIANCE_FACTOR, min(factor, MAX_VARIANCE_FACTOR))
        else:
            factor *= 1 + REACTIVATION_EXPONENT / (fit.observation_count + REACTIVATION_PRIOR_COUNT)
        fit.variance_factors[family] = factor

    cdef bint[FAMILY_COUNT] was_active = model.is_active
    model.select_active_families()
    for family in range(FAMILY_COUNT):
        if was_active[family] and not model.is_active[family]:
            fit.variance_factors[family] /= DEACTIVATION_DIVISOR
