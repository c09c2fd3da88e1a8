"""Decisions based on a batch's cost changes: Metropolis acceptance at a target rate, and operator selection."""

from libc.math cimport INFINITY, exp, fabs, log, sqrt
from libc.stdint cimport int64_t, uint64_t

from .random_streams cimport draw_uniform, seed_stream

cdef double RELATIVE_TOLERANCE = 1e-14  # of a cost: a sum in another order may differ by this much
cdef double MAX_TOLERANCE = 0.5  # so that different integers never tie
cdef double INITIAL_TEMPERATURE_DIVISOR = 4
cdef double LOG_TEMPERATURE_STEP = 0.009  # for each child
cdef double MIN_LOG_TEMPERATURE_CHANGE = -1  # for a batch
cdef double PRIOR_SUCCESSES = 0.1  # in one prior attempt, over all operators
cdef double MIN_OPERATOR_WEIGHT = 0.02  # relative to the best operator's

cdef enum:
    MAX_COOLING_BATCH_SIZE = 32  # a larger batch changes the temperature no further
    METROPOLIS_STREAM = 3  # screening.pyx uses the lower streams of the same seed

cdef enum:  # the rows of the operators' statistics
    ATTEMPTS, SUCCESSES, GAINS, STATISTIC_COUNT


def compute_changes(const double[::1] costs, double parent_cost, double ceiling, double[::1] changes):
    """Write `costs - parent_cost` to `changes`.

    A change is 0 if both costs are infinite or differ only by rounding, and otherwise inf if the cost is at least
    `ceiling`.
    """
    cdef int64_t row
    cdef double tolerance = min(RELATIVE_TOLERANCE * fabs(parent_cost), MAX_TOLERANCE)
    for row in range(costs.shape[0]):
        if costs[row] == parent_cost or fabs(costs[row] - parent_cost) < tolerance:
            changes[row] = 0
        elif costs[row] >= ceiling:
            changes[row] = INFINITY
        else:
            changes[row] = costs[row] - parent_cost


def adapt_temperature(const double[::1] changes, double temperature, double target_rate):
    """Return `temperature`, moved towards the one that accepts a fraction `target_rate` of the worse children.

    A temperature of 0 is first initialised from the smallest increase in `changes`.
    """
    cdef int64_t row
    cdef int64_t worse_count = 0
    cdef double min_increase = INFINITY
    for row in range(changes.shape[0]):
        if 0 < changes[row] < INFINITY:
            worse_count += 1
            min_increase = min(min_increase, changes[row])
    if not worse_count:
        return temperature
    if not temperature:
        temperature = min_increase / -log(target_rate) / INITIAL_TEMPERATURE_DIVISOR

    cdef double expected_accepted_count = 0
    for row in range(changes.shape[0]):
        if 0 < changes[row] < INFINITY:
            expected_accepted_count += exp(-changes[row] / temperature)
    cdef double step = LOG_TEMPERATURE_STEP * min(changes.shape[0], <Py_ssize_t>MAX_COOLING_BATCH_SIZE)
    cdef double relative_shortfall = 1 - expected_accepted_count / worse_count / target_rate
    return temperature * exp(max(step * relative_shortfall, MIN_LOG_TEMPERATURE_CHANGE))


cdef inline double draw_acceptance_slack(double temperature, uint64_t* random_state) noexcept nogil:
    """Return the largest increase in cost that one Metropolis test accepts."""
    return -temperature * log(1 - draw_uniform(random_state))


def select_accepted_rows(const double[::1] changes, double temperature, uint64_t seed):
    """Return the rows that the Metropolis test accepts, best first, and the acceptance slack of one more test.

    Ties with the parent come last, since otherwise no worse child would ever be chosen on a plateau.
    """
    cdef uint64_t random_state = seed_stream(seed, METROPOLIS_STREAM)
    cdef int64_t row
    accepted = []
    for row in range(changes.shape[0]):
        if changes[row] == 0:
            accepted.append((INFINITY, row))
        elif changes[row] < 0 or changes[row] < draw_acceptance_slack(temperature, &random_state):
            accepted.append((changes[row], row))
    accepted.sort()
    return [pair[1] for pair in accepted], draw_acceptance_slack(temperature, &random_state)


def adapt_operators(
    const double[::1] changes,
    const int64_t[::1] operators,
    const double[::1] allowed,
    double decay_evaluations,
    double[:, ::1] statistics,
    double[::1] probabilities,
):
    """Add a batch to the operators' `statistics`, and set their `probabilities` to favour those that reduce the cost.

    Args:
        changes: Each child's change in cost.
        operators: Each child's operator, or a negative number if it has none.
        allowed: 1 for each operator that may be used, and otherwise 0.
        decay_evaluations: Number of children after which a statistic has decayed by a factor of e.
        statistics: Decaying sums of each operator's attempts, successes and square roots of gains.
        probabilities: Output, by operator.
    """
    cdef int64_t row, operator
    cdef double decay = exp(-changes.shape[0] / decay_evaluations)
    for row in range(changes.shape[0]):
        operator = operators[row]
        if operator >= 0:
            statistics[<int>ATTEMPTS, operator] += 1
            if changes[row] < 0:
                statistics[<int>SUCCESSES, operator] += 1
                statistics[<int>GAINS, operator] += sqrt(-changes[row])
    for row in range(STATISTIC_COUNT):
        for operator in range(statistics.shape[1]):
            statistics[row, operator] *= decay
    write_operator_probabilities(statistics, allowed, probabilities)


cdef void write_operator_probabilities(
    const double[:, ::1] statistics, const double[::1] allowed, double[::1] probabilities
) noexcept:
    cdef int64_t operator
    cdef int64_t operator_count = probabilities.shape[0]
    cdef double total_attempts = 1
    cdef double total_successes = PRIOR_SUCCESSES
    cdef double total_gains = 0
    for operator in range(operator_count):
        total_attempts += statistics[<int>ATTEMPTS, operator]
        total_successes += statistics[<int>SUCCESSES, operator]
        total_gains += statistics[<int>GAINS, operator]

    # An operator's rate counts its gains in units of the mean success, after a prior of one success at the mean rate.
    cdef double prior_attempts = total_attempts / total_successes
    cdef double reward
    cdef double max_rate = 0
    for operator in range(operator_count):
        reward = statistics[<int>GAINS, operator] / total_gains * total_successes if total_gains else 0
        probabilities[operator] = (1 + reward) / (statistics[<int>ATTEMPTS, operator] + prior_attempts)
        if allowed[operator]:
            max_rate = max(max_rate, probabilities[operator])

    cdef double total_weight = 0
    for operator in range(operator_count):
        if allowed[operator]:
            probabilities[operator] = (probabilities[operator] / max_rate) ** 3 + MIN_OPERATOR_WEIGHT
        else:
            probabilities[operator] = 0
        total_weight += probabilities[operator]
    for operator in range(operator_count):
        probabilities[operator] /= total_weight
