"""COIN on a black box with one objective: simulated annealing whose moves a surrogate screens."""

import math
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from coinac._kernels.adaptation import select_accepted_rows
from coinac._kernels.move_sampler import NO_OPERATOR
from coinac.core.population import Population
from coinac.core.scores import Scores, get_key_ceiling, is_feasible_key
from coinac.core.strategy import Context, SearchStrategy, State
from coinac.core.types import Batch
from coinac.permutations.base import OrderingProblem
from coinac.permutations.coin.cooling import CoolingSchedule
from coinac.permutations.coin.limits import MAX_BATCH_SIZE, MIN_BATCH_SIZE, check_limits
from coinac.permutations.coin.move_history import MoveHistory
from coinac.permutations.coin.pending import PendingOrders, Provenance
from coinac.permutations.coin.population_annealing import MAX_POPULATION_ANNEALING_ITEMS, PopulationAnnealing
from coinac.permutations.coin.recent_keys import RecentKeys
from coinac.permutations.coin.screening import Children, MoveScreening
from coinac.permutations.coin.trial import Trial
from coinac.permutations.learning import LearningParameters, Matrices
from coinac.permutations.sampling import get_initial_orders, make_empty_population, prepend_initial_orders
from coinac.runtime.types import Array, Floats, Ints

PARENT_ROW = 0  # of `BlackBoxSearch.parents`
BEST_ROW = 1
STAGNATION_EVALUATIONS_PER_PAIR = 20  # times n squared
MIN_STAGNATION_EVALUATIONS = 60_000
ACCEPTANCE_AVERAGING_RATE = 0.02  # for each batch
MIN_EVALUATIONS_PER_BATCH_ROW = 1000  # before the batch size doubles
KEY_REDRAW_COUNT = 4  # rounds in which children whose equivalence keys are recent are replaced
REDRAW_WORK_DIVISOR = 4  # for each round, since the same screening would choose the same moves again
PROPOSAL_ROUND_COUNT = 4  # of children, and then as many of random orders, before a proposal repeats an order
GROUP_SEED_SHIFT = 48  # derived seeds differ in high bits, since those of generations differ in the low ones
REDRAW_SEED_SHIFT = 56


class _ProposedGeneration(NamedTuple):
    """How the children of the generation that was proposed last were made."""

    provenance: Provenance
    hashes: Array  # before any repair
    starts_with_trial: bool
    is_repaired: bool


class BlackBoxSearch(SearchStrategy):
    """One parent anneals, in cooling cycles of growing length, since the budget is unknown.

    A generation is the `trial`, and children that are each one move from it. The best accepted child becomes the
    parent. The next trial is that parent with the other accepted moves merged in, and improved on the surrogate.
    Once the cycles are long, whole generations come from `PopulationAnnealing`, unless there are constraints or noise.

    Its costs are sort keys. Those of violations and those of values never have a model or a temperature in common.

    Attributes:
        parents: The current parent and the best order so far; empty before the first generation.
    """

    revision = 5
    counts_stagnation_in_evaluations = True

    def __init__(
        self, problem: OrderingProblem, context: Context, learning: LearningParameters, population: int | None
    ) -> None:
        space = problem.space
        check_limits(space.n, population)
        self.stagnation_limit = max(MIN_STAGNATION_EVALUATIONS, STAGNATION_EVALUATIONS_PER_PAIR * space.n**2)
        self.parents = make_empty_population(problem)
        self.trial = Trial(space)
        self.cooling = CoolingSchedule(space.n)
        self.move_history = MoveHistory(space)
        self.screening = MoveScreening(space, learning, self.move_history)
        self.pending = PendingOrders(space)
        self.recent_keys = RecentKeys(problem, context.archive)
        self.population_annealing: PopulationAnnealing | None = None
        if space.n <= MAX_POPULATION_ANNEALING_ITEMS and not (space.precedence or problem.has_constraints):
            cycle_length = 2 * self.cooling.long_cycle_length
            self.population_annealing = PopulationAnnealing(
                space, learning, population, self.move_history, cycle_length
            )
        self._space = space
        self._population = population
        self._acceptance_rate = 1.0  # a moving average
        self._noise_deviation = 0.0
        self._initial_orders = get_initial_orders(context, self._choose_batch_size())
        self._proposed_generation: _ProposedGeneration | None = None

    @property
    def model(self) -> Matrices:
        return self.screening.model

    def propose_solutions(self, count: int | None, seed: int) -> Batch:
        if count is not None:
            return self._propose_pending_orders(count, seed)
        if population_annealing := self._get_active_population_annealing():
            return population_annealing.propose_generation(seed)
        batch_size = self._choose_batch_size()
        if not self.parents:
            self._proposed_generation = None
            return prepend_initial_orders(self._initial_orders, self._space.sample_solutions(batch_size, seed))
        starts_with_trial = self._noise_deviation > 0 or self._has_trial()
        children = self._draw_children(self.trial.order, batch_size, seed, starts_with_trial=starts_with_trial)
        orders = self._space.repair_solutions(children.orders)
        self._proposed_generation = _ProposedGeneration(
            self._get_provenance(children), children.hashes, starts_with_trial, orders is not children.orders
        )
        return orders

    def observe_scores(self, solutions: Any, scores: Scores, seed: int, *, is_generation: bool) -> None:
        self._noise_deviation = scores.noise_deviation
        if not is_generation:
            self.screening.sampler.mark_seen(solutions)
            for index, group in enumerate(self.pending.pop_groups(solutions, _compute_compressed_keys(scores))):
                self._observe_group(*group, seed ^ (index << GROUP_SEED_SHIFT), starts_with_trial=False)
        elif population_annealing := self._get_active_population_annealing():
            population_annealing.observe_generation(solutions, scores.sort_keys, seed)
        else:
            self._observe_generation(solutions, _compute_compressed_keys(scores), seed)

    def get_state(self) -> State:
        state = {
            "parents": self.parents,
            "trial": self.trial.get_state(),
            "cooling": self.cooling.get_state(),
            "move_history": self.move_history.get_state(),
            "screening": self.screening.get_state(),
            "pending": self.pending.get_state(),
            "recent_keys": self.recent_keys.get_state(),
            "acceptance_rate": self._acceptance_rate,
            "noise_deviation": self._noise_deviation,
        }
        if self.population_annealing:
            state["population_annealing"] = self.population_annealing.get_state()
        return state

    def set_state(self, state: State) -> None:
        self.parents = state["parents"]
        self.trial.set_state(state["trial"])
        self.cooling.set_state(state["cooling"])
        self.move_history.set_state(state["move_history"])
        self.screening.set_state(state["screening"])
        self.pending.set_state(state["pending"])
        self.recent_keys.set_state(state["recent_keys"])
        self._acceptance_rate = state["acceptance_rate"]
        self._noise_deviation = state["noise_deviation"]
        if self.population_annealing:
            self.population_annealing.set_state(state["population_annealing"])
        if len(self.parents) not in (0, 2):
            raise ValueError(f"parents must have 0 or 2 rows, got {len(self.parents)}")
        if self.parents:
            self._space.validate_batch(self.trial.order)

    @property
    def _parent(self) -> Ints:
        parent: Ints = self.parents.solutions[PARENT_ROW]
        return parent

    @property
    def _parent_cost(self) -> float:
        return float(self.parents.costs[PARENT_ROW])

    def _set_parent(self, order: Ints, cost: float) -> None:
        self.parents.solutions[PARENT_ROW] = order
        self.parents.costs[PARENT_ROW] = cost

    def _has_trial(self) -> bool:
        return self.trial.order.tobytes() != self._parent.tobytes()

    def _get_provenance(self, children: Children) -> Provenance:
        return Provenance(self._parent.copy(), self._parent_cost, children.operators)

    def _get_active_population_annealing(self) -> PopulationAnnealing | None:
        return self.population_annealing if self.cooling.is_cycle_long and not self._noise_deviation else None

    def _choose_batch_size(self) -> int:
        """It grows with the evaluations, as far as the accepted children can still be merged."""
        if self._population:
            return self._population
        size = MIN_BATCH_SIZE
        while (
            size < MAX_BATCH_SIZE
            and 2 * size * self._acceptance_rate <= 1 + self.trial.merge_limit
            and MIN_EVALUATIONS_PER_BATCH_ROW * size <= self.screening.evaluation_count
        ):
            size *= 2
        return size

    def _draw_children(self, parent: Ints, count: int, seed: int, *, starts_with_trial: bool) -> Children:
        """Return children of `parent` whose equivalence keys are new, as far as a few redraws achieve that."""
        first_order = self.trial.order if starts_with_trial else None
        children = self.screening.draw_children(parent, count, seed, first_order=first_order)
        if self._noise_deviation or not self.recent_keys.should_filter(seed):
            return children
        taken_keys: set[Hashable] = set()
        new_rows = self.recent_keys.select_new_rows(children.orders, taken_keys)
        known_rows = [row for row in range(1 if starts_with_trial else 0, count) if row not in new_rows]
        for attempt in range(1, KEY_REDRAW_COUNT + 1):
            if not known_rows:
                break
            redraw_seed = seed ^ (attempt << REDRAW_SEED_SHIFT)
            work_divisor = REDRAW_WORK_DIVISOR**attempt
            redrawn = self.screening.draw_children(parent, len(known_rows), redraw_seed, work_divisor=work_divisor)
            new_rows = self.recent_keys.select_new_rows(redrawn.orders, taken_keys)
            for array, replacements in zip(children, redrawn, strict=True):
                array[known_rows[: len(new_rows)]] = replacements[new_rows]
            known_rows = known_rows[len(new_rows) :]
        return children

    def _propose_pending_orders(self, count: int, seed: int) -> Ints:
        """Return `count` orders that differ from each other and from the pending ones, and add them to those."""
        taken_hashes = set(self.pending.get_hashes())
        proposed = np.empty((0, self._space.n), dtype=np.int64)
        round_seeds = np.random.default_rng(seed).integers(2**62, size=2 * PROPOSAL_ROUND_COUNT).tolist()
        for round_index, round_seed in enumerate(round_seeds):
            drawn_orders, provenance = self._draw_proposal_round(round_index, count - len(proposed), round_seed)
            self.screening.sampler.mark_seen(drawn_orders)
            orders = self._space.repair_solutions(drawn_orders)
            hashes = self._space.hash_solutions(orders)
            row_by_hash = {order_hash: row for row, order_hash in enumerate(hashes) if order_hash not in taken_hashes}
            taken_hashes.update(row_by_hash)
            if rows := list(row_by_hash.values()):
                self.pending.add_orders(orders[rows], provenance._replace(operators=provenance.operators[rows]))
            proposed = np.vstack([proposed, orders[rows]])
            if len(proposed) == count:
                return proposed
        return np.vstack([proposed, orders[: count - len(proposed)]])  # the constraints leave too few orders

    def _draw_proposal_round(self, round_index: int, count: int, seed: int) -> tuple[Ints, Provenance]:
        if not self.parents or round_index >= PROPOSAL_ROUND_COUNT:
            is_new = [self.screening.sampler.is_new(order) for order in self._initial_orders]
            orders = prepend_initial_orders(
                self._initial_orders[is_new][:count], self._space.sample_solutions(count, seed)
            )
            return orders, Provenance(orders[0], math.nan, np.full(count, NO_OPERATOR))
        # Under noise the parent is evaluated again about as often as in whole generations.
        repeats_parent = self._noise_deviation > 0 and seed % MIN_BATCH_SIZE < count
        starts_with_trial = round_index == 0 and (self._has_trial() or repeats_parent)
        children = self._draw_children(self._parent, count, seed, starts_with_trial=starts_with_trial)
        self.trial.reset_to(self._parent)
        return children.orders, self._get_provenance(children)

    def _observe_generation(self, orders: Ints, costs: Floats, seed: int) -> None:
        generation = self._proposed_generation
        self._proposed_generation = None
        if generation is None:
            self.screening.sampler.mark_seen(orders)
            self._observe_group(orders, costs, None, seed, starts_with_trial=False)
            return
        self.screening.sampler.mark_hashes_seen(generation.hashes)  # so a move that repair undoes is not drawn again
        if generation.is_repaired:
            self.screening.sampler.mark_seen(orders)
        self._observe_group(orders, costs, generation.provenance, seed, starts_with_trial=generation.starts_with_trial)

    def _observe_group(
        self, orders: Ints, costs: Floats, provenance: Provenance | None, seed: int, *, starts_with_trial: bool
    ) -> None:
        """Learn from orders of one provenance. If `starts_with_trial`, the others were made from the first."""
        if self.recent_keys.is_recording and not self._noise_deviation:
            self.recent_keys.record_costs(orders, costs)
        best_row = costs.argmin()
        if not self.parents or get_key_ceiling(costs[best_row]) < get_key_ceiling(self._parent_cost):
            self._restart_from(orders[best_row], costs[best_row])
            return
        if costs[best_row] <= self.parents.costs[BEST_ROW]:
            self.parents.solutions[BEST_ROW] = orders[best_row]
            self.parents.costs[BEST_ROW] = costs[best_row]

        # The source is the order against which the children's changes in cost are measured.
        ceiling = get_key_ceiling(self._parent_cost)
        if provenance is not None and get_key_ceiling(provenance.parent_cost) == ceiling:
            source, source_cost, operators = provenance
        else:
            source = self._parent.copy()
            source_cost = self._parent_cost
            operators = None
        if self._noise_deviation:
            costs = self._average_parent_cost(orders, costs)
        is_source_trial = False
        if starts_with_trial and operators is not None:
            self._close_trial(costs[0], source_cost)
            is_source_trial = get_key_ceiling(costs[0]) == ceiling
            if is_source_trial:
                self.screening.learn_changes(source, source_cost, orders[:1], costs[:1], self._noise_deviation, seed)
                source = orders[0]
                source_cost = float(costs[0])
                orders = orders[1:]
                costs = costs[1:]
                operators = operators[1:]

        changes = self.screening.learn_changes(source, source_cost, orders, costs, self._noise_deviation, seed)
        if operators is not None:
            self.screening.adapt_operators(changes, operators)
            self.cooling.update_temperature(changes)
        rows_to_merge = self._accept_children(source, source_cost, orders, costs, changes, seed, is_source_trial)
        if rows_to_merge is None:
            return
        if self.cooling.is_cycle_over:
            self._start_next_cycle(seed)
        else:
            self._prepare_trial(source, orders, changes, rows_to_merge, seed)

    def _restart_from(self, order: Ints, cost: float) -> None:
        """Begin in the range of sort keys that `cost` is in."""
        self.parents = Population(np.array([order, order]), np.array([cost, cost]))
        self.trial = Trial(self._space)
        self.trial.reset_to(order)
        self.cooling = CoolingSchedule(self._space.n)
        self.screening.reset_models()
        self._acceptance_rate = 1.0

    def _average_parent_cost(self, orders: Ints, costs: Floats) -> Floats:
        """Average any new measurements of the parent into its cost, and return `costs` with that in their place."""
        is_parent = (orders == self._parent).all(axis=1) & is_feasible_key(costs)
        if not is_parent.any():
            return costs
        self.parents.costs[PARENT_ROW] = (self._parent_cost + costs[is_parent].mean()) / 2
        return np.where(is_parent, self._parent_cost, costs)

    def _close_trial(self, trial_cost: float, source_cost: float) -> None:
        """Adapt to the trial's cost. Its acceptance slack is kept for `_accept_children`."""
        expected_cost = source_cost + self.trial.acceptance_slack + self._noise_deviation
        self.trial.adapt_merge_limit(was_as_expected=trial_cost <= expected_cost)
        self.trial.order = self._parent.copy()
        self.trial.is_merged = False

    def _accept_children(
        self,
        source: Ints,
        source_cost: float,
        children: Ints,
        costs: Floats,
        changes: Floats,
        seed: int,
        is_source_trial: bool,
    ) -> list[int] | None:
        """Make the best accepted child, or else the trial, the parent, unless `source` is too much worse than it.

        Returns:
            The rows whose moves the next trial should merge, or None if the parent should be evaluated again first.
        """
        rows, slack = select_accepted_rows(changes, self.cooling.temperature, seed)
        self._acceptance_rate += (len(rows) / len(children) - self._acceptance_rate) * ACCEPTANCE_AVERAGING_RATE
        max_cost = self._parent_cost + self.trial.acceptance_slack + slack + self._noise_deviation
        self.trial.acceptance_slack = 0.0
        change = float(changes[rows[0]]) if rows else 0.0
        if (rows or is_source_trial) and source_cost + min(change, 0) <= max_cost:
            order = children[rows[0]] if rows else source
            self._set_parent(order, costs[rows[0]] if rows and not self._noise_deviation else source_cost + change)
            self.trial.reset_to(order)
            self.screening.record_parent_moves(len(rows))
            return rows[1:]
        if self._noise_deviation:  # the parent's cost may have been underestimated
            return None
        return [row for row in rows if changes[row] < 0]

    def _prepare_trial(self, source: Ints, children: Ints, changes: Floats, rows: list[int], seed: int) -> None:
        trial = self.trial
        if rows := rows[: trial.get_merge_count(seed)]:
            merged_rows = self.screening.sampler.merge_moves(source, children, rows, trial.order)
            trial.is_merged = bool(merged_rows)
            trial.acceptance_slack += max(0.0, sum(float(changes[row]) for row in merged_rows))
        if (improved_order := self.screening.improve_order(trial.order, len(children), seed)) is not None:
            trial.order = improved_order
            trial.is_merged = False
        if self._has_trial():
            trial.order = self._space.repair_solutions(trial.order[None])[0]
            if not self.screening.sampler.is_new(trial.order):
                trial.reset_to(self._parent)

    def _start_next_cycle(self, seed: int) -> None:
        self.cooling.start_next_cycle()
        if self._noise_deviation:  # the lowest cost is then only the most underestimated
            self.trial.reset_to(self._parent)
            return
        self._set_parent(self.parents.solutions[BEST_ROW], self.parents.costs[BEST_ROW])
        self.trial.reset_to(self._parent)
        if self.cooling.is_cycle_long:  # restart, since reheating alone seldom leaves a deep basin
            self.trial.order = self._space.sample_solutions(1, seed)[0]
            self.trial.acceptance_slack = math.inf


def _compute_compressed_keys(scores: Scores) -> Floats:
    """Return sort keys with the fourth root of each violation, or a few large ones would dominate the surrogate."""
    if scores.violations is None:
        return scores.costs
    return Scores(scores.costs, np.sqrt(np.sqrt(scores.violations))).sort_keys
