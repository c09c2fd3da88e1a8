"""Iterated local search on a schedule. Lateness has an adaptive penalty; precedence constraints always hold."""

cimport cython
from libc.math cimport INFINITY, exp, fabs, log
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy

import numpy as np

from .random_streams cimport draw_integer, draw_uniform
from .schedule cimport Schedule, Totals, get_line_start
from .schedule_descent cimport run_descent
from .schedule_move_costs cimport Weights, sum_criteria
from .schedule_moves cimport MoveApplier
from .schedule_perturbation cimport apply_crossover, perturb_schedule
from .trajectory cimport Trajectory, should_stop

cdef double TARGET_ACCEPTANCE_RATE = 0.1  # of worse local optima; the temperature adapts to it
cdef double TEMPERATURE_ADAPTATION_RATE = 0.05
cdef double INITIAL_TEMPERATURE_FACTOR = 0.125  # times the first increase in cost
cdef double MIN_RELATIVE_INCREASE = 1e-9  # a smaller increase in cost is rounding, and does not adapt the temperature

cdef double PENALTY_INCREASE = 1.2  # the factor on the lateness weight after each late schedule
cdef double PENALTY_DECREASE = 0.97  # and after each feasible one
cdef double MIN_PENALTY_FACTOR = 0.2  # times the initial lateness weight
cdef double MAX_PENALTY_FACTOR = 1e5
cdef double MAX_SECONDARY_GAIN = 100  # the largest factor on the initial weights of the tie-breaking criteria

cdef double CROSSOVER_PROBABILITY = 0.03
cdef double STAGNATION_LIMIT_PER_JOB = 1.5  # iterations without improvement before a restart
cdef double MIN_SETUP_DELTA_FACTOR = 0.01  # added to the random factor on `typical_max_setup_delta`
cdef double RESERVED_BUDGET_FRACTION = 0.9  # of the evaluations, which probing may not use

cdef enum:
    SETUP = 0  # criteria are indexed in the order of the fields of `Totals`


cdef inline double draw_exponential(uint64_t* random) noexcept nogil:
    return -log(1 - draw_uniform(random))


cdef inline double compute_cost_difference(const Weights* weights, Totals first, Totals second) noexcept nogil:
    """Return the penalised cost of `first` minus that of `second`."""
    cdef double penalty = weights.lateness * (first.lateness - second.lateness)
    return sum_criteria(weights, &first) - sum_criteria(weights, &second) + penalty


cdef inline double get_criterion(const Totals* totals, int64_t criterion) noexcept nogil:
    return (<const double*>totals)[criterion]


@cython.final
cdef class IteratedLocalSearch:
    """One run of the search, on the trajectory of `applier`.

    Args:
        candidates: The candidate successors of each item.
        matrix: COIN's matrix of successor probabilities.
        donors: The orders that crossover takes from. It is used only on a single line.
        typical_max_setup_delta: The mean of the limit, drawn in each iteration, on a move's increase in set-ups.
        priorities: The criteria of a lexicographic objective, most important first. It is empty for a weighted sum.
        tolerance: Criteria of a lexicographic objective tie if they differ by at most this.
    """

    cdef MoveApplier applier
    cdef Schedule schedule
    cdef Trajectory trajectory  # its `order` holds the best schedule so far
    cdef const int32_t[:, ::1] candidates
    cdef const double[:, ::1] matrix
    cdef const int64_t[:, ::1] donors
    cdef double typical_max_setup_delta
    cdef const int64_t[::1] priorities
    cdef double tolerance

    cdef bint is_lexicographic, uses_crossover
    cdef Weights* weights  # those of `applier.costs`, which this search adapts
    cdef Weights initial_weights
    cdef double secondary_gain  # the factor on the initial weights of the tie-breaking criteria
    cdef double temperature  # 0 until the first increase in cost
    cdef double stagnation_count  # iterations since `best_since_restart` improved
    cdef int32_t[::1] parent_items  # of the last accepted schedule
    cdef Totals parent, best, best_since_restart

    def __init__(self, MoveApplier applier, candidates, matrix, donors, typical_max_setup_delta, priorities, tolerance):
        self.applier = applier
        self.schedule = applier.schedule
        self.trajectory = applier.trajectory
        self.candidates = candidates
        self.matrix = matrix
        self.donors = donors
        self.typical_max_setup_delta = typical_max_setup_delta
        self.priorities = priorities
        self.tolerance = tolerance
        self.is_lexicographic = len(priorities) > 0
        self.uses_crossover = len(donors) > 0 and self.schedule.line_count == 1
        self.weights = &applier.costs.weights
        self.initial_weights = applier.costs.weights
        self.secondary_gain = 1
        self.temperature = 0
        self.stagnation_count = INFINITY  # so that the first iteration is a restart
        self.parent_items = np.empty(self.schedule.position_count, np.int32)

    def run(self):
        """Search until the trajectory has spent its budget, and leave the best schedule in its `order`."""
        with nogil:
            self.schedule.load_order(&self.trajectory.order[0])
            self.applier.heuristic_max_setup_delta = self.typical_max_setup_delta
            self.probe_neighbours()
            self.applier.recompute_schedule()
            self.applier.activate_all_cuts()
            run_descent(self.applier, self.candidates)
            self.save_parent()
            self.best = self.parent
            self.best_since_restart = self.parent
            self.schedule.store_order(&self.trajectory.order[0])
            while not should_stop(self.trajectory):
                self.run_iteration()

    cdef void probe_neighbours(self) noexcept nogil:
        """If the archive would accept the schedule, spend part of the budget on offering it the neighbours too."""
        cdef double reserved_evaluations = RESERVED_BUDGET_FRACTION * self.trajectory.evaluations_left
        self.applier.is_probing = True
        self.weights[0] = self.applier.objective_weights
        self.applier.recompute_schedule()
        if self.applier.cost <= self.trajectory.threshold < INFINITY and not self.schedule.totals.lateness:
            self.applier.activate_all_cuts()
            self.trajectory.evaluations_left -= reserved_evaluations
            run_descent(self.applier, self.candidates)
            self.trajectory.evaluations_left += reserved_evaluations
        self.applier.is_probing = False
        self.weights[0] = self.initial_weights

    cdef void run_iteration(self) noexcept nogil:
        """Perturb the parent, descend to a local optimum, and accept or reject it by the Metropolis criterion.

        A restart is a crossover of the best schedule, whose result is always accepted.
        """
        cdef uint64_t* random = &self.trajectory.random
        self.trajectory.evaluations_left -= 1
        self.adapt_lateness_weight()
        if self.is_lexicographic:
            self.adapt_secondary_weights()
        self.applier.heuristic_max_setup_delta = (
            self.typical_max_setup_delta * (MIN_SETUP_DELTA_FACTOR + draw_exponential(random))
        )

        self.stagnation_count += 1
        cdef double stagnation_limit = STAGNATION_LIMIT_PER_JOB * self.schedule.job_count
        cdef bint is_restart = self.uses_crossover and self.stagnation_count > stagnation_limit
        if is_restart:
            self.schedule.load_order(&self.trajectory.order[0])
        if is_restart or (self.uses_crossover and draw_uniform(random) < CROSSOVER_PROBABILITY):
            apply_crossover(self.applier, &self.donors[draw_integer(random, self.donors.shape[0]), 0])
        else:
            perturb_schedule(self.applier, self.matrix)

        cdef double cost_increase = self.optimise_child()
        self.adapt_temperature(cost_increase)
        if is_restart or cost_increase <= self.temperature * draw_exponential(random):
            self.accept_child(is_restart)
        else:
            self.restore_parent()

    cdef void adapt_lateness_weight(self) noexcept nogil:
        cdef double weight = self.weights.lateness * (PENALTY_INCREASE if self.parent.lateness else PENALTY_DECREASE)
        weight = min(weight, self.initial_weights.lateness * MAX_PENALTY_FACTOR)
        self.weights.lateness = max(self.initial_weights.lateness * MIN_PENALTY_FACTOR, weight)

    cdef void adapt_secondary_weights(self) noexcept nogil:
        """Raise the weights of the tie-breaking criteria while the first criterion is at its best, else lower them."""
        cdef int64_t criterion = self.priorities[0]
        if get_criterion(&self.parent, criterion) > get_criterion(&self.best, criterion) + self.tolerance:
            self.secondary_gain = max(self.secondary_gain / PENALTY_INCREASE, 1.0)
        else:
            self.secondary_gain = min(self.secondary_gain / PENALTY_DECREASE, MAX_SECONDARY_GAIN)
        self.weights.makespan = self.initial_weights.makespan * self.secondary_gain
        if criterion != SETUP:
            self.weights.setup = self.initial_weights.setup * self.secondary_gain

    cdef void adapt_temperature(self, double cost_increase) noexcept nogil:
        if not MIN_RELATIVE_INCREASE * sum_criteria(self.weights, &self.parent) < cost_increase < INFINITY:
            return
        if self.temperature == 0:
            self.temperature = INITIAL_TEMPERATURE_FACTOR * cost_increase
        cdef double acceptance_probability = exp(-cost_increase / self.temperature)
        self.temperature *= exp(TEMPERATURE_ADAPTATION_RATE * (1 - acceptance_probability / TARGET_ACCEPTANCE_RATE))

    cdef double optimise_child(self) noexcept nogil:
        """Descend from the perturbed schedule. Return its cost minus the parent's, which is infinite on a deadlock."""
        if not self.applier.recompute_schedule():
            return INFINITY
        run_descent(self.applier, self.candidates)
        if self.schedule.totals.lateness:
            self.activate_late_cuts()
            run_descent(self.applier, self.candidates)
        cdef double cost_increase = compute_cost_difference(self.weights, self.schedule.totals, self.parent)
        # The weighted sum may reject a child that is lexicographically the best so far.
        if self.is_lexicographic and not self.is_no_worse(self.best, self.schedule.totals):
            return min(cost_increase, 0.0)
        return cost_increase

    cdef void activate_late_cuts(self) noexcept nogil:
        """Activate the cut before each run of late jobs, and a random earlier cut of its line as a possible cause."""
        cdef int32_t position, item, cut_count
        cdef bint is_late
        cdef bint is_previous_late = False
        for position in range(1, self.schedule.position_count):
            item = self.schedule.items[position]
            is_late = self.schedule.times[position].start > self.applier.costs.terms[item].latest
            if is_late and not is_previous_late:
                cut_count = position + 1 - get_line_start(self.schedule, position)
                self.applier.activate_cut(position)
                self.applier.activate_cut(position - draw_integer(&self.trajectory.random, cut_count))
            is_previous_late = is_late

    cdef void accept_child(self, bint is_restart) noexcept nogil:
        self.save_parent()
        if is_restart or compute_cost_difference(self.weights, self.parent, self.best_since_restart) < 0:
            self.best_since_restart = self.parent
            self.stagnation_count = 0
        if self.is_no_worse(self.parent, self.best):
            self.best = self.parent
            self.schedule.store_order(&self.trajectory.order[0])

    cdef void save_parent(self) noexcept nogil:
        self.parent = self.schedule.totals
        memcpy(&self.parent_items[0], &self.schedule.items[0], self.schedule.position_count * sizeof(int32_t))

    cdef void restore_parent(self) noexcept nogil:
        memcpy(&self.schedule.items[0], &self.parent_items[0], self.schedule.position_count * sizeof(int32_t))
        self.schedule.rebuild_indices()
        self.applier.deactivate_all_cuts()

    cdef bint is_no_worse(self, Totals first, Totals second) noexcept nogil:
        """Compare by lateness, then by each criterion in `priorities`, or by the weighted sum if there are none."""
        cdef int32_t rank
        cdef double difference
        if first.lateness != second.lateness:
            return first.lateness < second.lateness
        if not self.is_lexicographic:
            return sum_criteria(self.weights, &first) <= sum_criteria(self.weights, &second)
        for rank in range(self.priorities.shape[0]):
            difference = get_criterion(&first, self.priorities[rank]) - get_criterion(&second, self.priorities[rank])
            if fabs(difference) > self.tolerance:
                return difference < 0
        return True
