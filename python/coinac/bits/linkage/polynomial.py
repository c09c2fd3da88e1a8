"""Exact learning of an objective that is a sum of functions of a few bits each, and optimisation of that model."""

import itertools
import math
from enum import IntEnum

import numpy as np

from coinac._kernels.polynomial import Minimiser
from coinac.bits.linkage.bisections import CONFIRMED, HIGH, Bisections
from coinac.bits.linkage.sub_strategy import BATCH_SIZE, SubStrategy, draw_seed
from coinac.bits.linkage.terms import MAX_ORDER, ROW_WIDTH, SparsePolynomial, Term
from coinac.core.scores import is_feasible_key
from coinac.core.strategy import State, restore_array
from coinac.runtime.thread_pool import ThreadPool
from coinac.runtime.types import Array, Floats

MIN_BITS = 4
MAX_BITS = 10_000
RELATIVE_TOLERANCE = 1e-10  # of `cost_scale`

# The structure test evaluates every non-empty subset of a few random triples of bits.
TRIPLE_COUNT = 8
SUBSETS_PER_TRIPLE = 7
DENSE_PAIR_FRACTION = 0.2  # if more of the pairs interact, and no triple does, every pair is evaluated directly
MAX_DENSE_BITS = 300  # up to this n
MAX_PAIR_FRACTION = 0.5  # otherwise, if more of the pairs interact, learning is abandoned
MAX_UNSTRUCTURED_BITS = 4 * MAX_ORDER  # above this n

# Extensions of terms are evaluated directly while that costs less than bisection.
FREE_EXTENSION_TRIALS = 100
BISECTION_EVALUATIONS_PER_TERM = 20
MAX_CLIQUE_SIZE = 6  # of bits all of whose subsets are terms; a larger clique has too many terms to learn

# A probe flips random bits. Its density adapts so that about half of the probes are mispredicted.
MAX_PROBE_DENSITY = 0.7
PROBE_DENSITY_DECAY = 0.95
PROBE_DENSITY_GROWTH = 1.06
REQUIRED_CORRECT_PROBES = 2 * BATCH_SIZE  # in a row at the maximum density, for the model to count as complete
BISECTION_CHECK_INTERVAL = 4  # divides the evaluation counts at which obsolete bisections are always looked for

FIRST_MINIMISATION_EVALUATIONS_PER_BIT = 10
MINIMISATION_WORK_PER_ENTRY = 2000  # for each bit of each term; a unit of work is about a nanosecond
MAX_MINIMISATION_WORK = 50_000_000  # so that deadlines and interrupts are handled promptly
INCOMPLETE_WORK_DIVISOR = 4
MAX_TIES = 4 * BATCH_SIZE
MAX_INCOMPLETE_TIES = 2
MAX_BISECTED_MINIMA = 2
STAGNATION_LIMIT = 8  # minimisations of a complete model without improvement


class Phase(IntEnum):
    NOT_STARTED = 0
    SINGLE_FLIPS = 1
    STRUCTURE_TEST = 2
    LEARNING = 3
    MINIMISING = 4
    FINISHED = 5


class PolynomialLearner(SubStrategy):
    """Learns the terms of the objective, and stops if it has no sparse structure.

    A random string that the model mispredicts has an unknown term among its flipped bits, which bisection finds. Sets
    of bits whose subsets are all terms are evaluated directly. Strings are handled as flips from `reference`, and costs
    as deltas from `reference_cost`.

    Attributes:
        cost_scale: The magnitude of the objective, for the tolerance.
        small_delta: The lower quartile of the non-zero absolute deltas of single flips.
        queue: Sets of bits to evaluate directly, padded with n.
        correct_probe_count: Consecutive probes of the maximum density that the model predicted correctly.
        extension_count: Sets of three or more bits that were evaluated directly.
        extension_term_count: Those of them that were terms.
        next_minimisation: The `evaluation_count` at which the model is minimised, even if it is incomplete.
    """

    def __init__(self, n: int, thread_pool: ThreadPool) -> None:
        self.n = n
        self.thread_pool = thread_pool
        self.phase: int = Phase.NOT_STARTED
        self.evaluation_count = 0
        self.reference = np.zeros(n, dtype=bool)
        self.reference_cost = 0.0
        self.cost_scale = 0.0
        self.small_delta = math.inf

        self.polynomial = SparsePolynomial(n)
        self.queue = np.empty((0, ROW_WIDTH), dtype=np.int32)
        self.bisections = Bisections(n)
        self.probe_density = min(MAX_PROBE_DENSITY, 2 / math.sqrt(n))
        self.correct_probe_count = 0
        self.extension_count = 0
        self.extension_term_count = 0

        self.next_minimisation = FIRST_MINIMISATION_EVALUATIONS_PER_BIT * n
        self.best_flips = np.zeros(n, dtype=bool)
        self.min_delta = 0.0
        self.stagnant_minimisations = 0

    @property
    def is_active(self) -> bool:
        return Phase.NOT_STARTED < self.phase < Phase.FINISHED

    @property
    def _is_model_complete(self) -> bool:
        return self.correct_probe_count >= REQUIRED_CORRECT_PROBES

    @property
    def _should_try_extensions(self) -> bool:
        return self.extension_count < FREE_EXTENSION_TRIALS + BISECTION_EVALUATIONS_PER_TERM * self.extension_term_count

    @property
    def _tolerance(self) -> float:
        return RELATIVE_TOLERANCE * self.cost_scale

    def set_reference(self, string: Array, cost: float) -> None:
        """Start learning around `string`."""
        self.reference = string.copy()
        self.reference_cost = cost
        self.cost_scale = abs(cost)
        is_learnable = is_feasible_key(cost) and MIN_BITS <= self.n <= MAX_BITS
        self.phase = Phase.SINGLE_FLIPS if is_learnable else Phase.FINISHED
        self._enqueue_sets([(bit,) for bit in range(self.n)])

    def propose_strings(self, rng: np.random.Generator) -> Array:
        if self.phase == Phase.MINIMISING:
            flips = self._minimise_model(rng)
        elif len(self.queue):
            flips = self._build_queued_flips()
        else:
            probes = rng.random((BATCH_SIZE - len(self.bisections), self.n)) < self.probe_density
            flips = np.vstack([self.bisections.build_trial_flips(), probes])
        strings: Array = flips ^ self.reference
        return strings

    def observe_costs(self, strings: Array, costs: Floats, rng: np.random.Generator) -> None:
        self.evaluation_count += len(costs)
        flips = strings ^ self.reference
        deltas = costs - self.reference_cost
        if not is_feasible_key(costs.max()):
            self.phase = Phase.FINISHED
        elif self.phase == Phase.MINIMISING:
            self._observe_minima(flips, deltas, rng)
        elif self.phase == Phase.STRUCTURE_TEST:
            self._observe_structure_test(deltas)
        elif len(self.queue):
            self._observe_queued_sets(flips, deltas, rng)
        else:
            self._observe_bisections_and_probes(flips, deltas, rng)
        is_minimisation_due = self._is_model_complete or self.evaluation_count >= self.next_minimisation
        if self.phase == Phase.LEARNING and not len(self.queue) and is_minimisation_due:
            self.phase = Phase.MINIMISING
            self.next_minimisation = self.evaluation_count * 4 // 3

    def get_state(self) -> State:
        return {
            "phase": int(self.phase),
            "spent": self.evaluation_count,
            "reference": self.reference,
            "cost": self.reference_cost,
            "scale": self.cost_scale,
            "small_change": self.small_delta,
            "terms": self.polynomial.get_state(),
            "queue": self.queue,
            **self.bisections.get_state(),
            "density": self.probe_density,
            "clean": self.correct_probe_count,
            "completions": np.array([self.extension_count, self.extension_term_count], dtype=np.int64),
            "due": self.next_minimisation,
            "best": self.best_flips,
            "least": self.min_delta,
            "idle": self.stagnant_minimisations,
        }

    def set_state(self, state: State) -> None:
        self.phase = Phase(state["phase"])
        self.evaluation_count = state["spent"]
        self.reference = restore_array(state, "reference", self.reference)
        self.reference_cost = state["cost"]
        self.cost_scale = state["scale"]
        self.small_delta = state["small_change"]
        self.polynomial.set_state(state["terms"])
        self.queue = state["queue"]
        self.bisections.set_state(state)
        self.probe_density = state["density"]
        self.correct_probe_count = state["clean"]
        self.extension_count, self.extension_term_count = state["completions"].tolist()
        self.next_minimisation = state["due"]
        self.best_flips = restore_array(state, "best", self.best_flips)
        self.min_delta = state["least"]
        self.stagnant_minimisations = state["idle"]
        if ((self.queue < 0) | (self.queue > self.n)).any():
            raise ValueError(f"queue must be in [0, {self.n}]")

    def _find_mispredictions(self, flips: Array, deltas: Floats) -> Array:
        is_mispredicted: Array = abs(deltas - self.polynomial.predict_deltas(flips)) > self._tolerance
        return is_mispredicted

    def _add_term(self, term: Term, delta: float) -> None:
        self.polynomial.add_term(term, delta)
        if self._should_try_extensions and (extensions := list(self.polynomial.find_extensions(term))):
            self._enqueue_sets(extensions)
            if len(extensions[0]) > MAX_CLIQUE_SIZE:
                self.phase = Phase.FINISHED

    def _enqueue_sets(self, bit_sets: list[Term]) -> None:
        rows = [bits + (self.n,) * (ROW_WIDTH - len(bits)) for bits in bit_sets]
        self.queue = np.vstack([self.queue, np.array(rows, dtype=np.int32).reshape(-1, ROW_WIDTH)])

    def _build_queued_flips(self) -> Array:
        count = SUBSETS_PER_TRIPLE * TRIPLE_COUNT if self.phase == Phase.STRUCTURE_TEST else 2 * BATCH_SIZE
        bit_sets = self.queue[:count]
        flips = np.zeros((len(bit_sets), self.n + 1), dtype=bool)  # the last column takes the padding
        np.put_along_axis(flips, bit_sets, True, axis=1)
        return flips[:, :-1]

    def _observe_queued_sets(self, flips: Array, deltas: Floats, rng: np.random.Generator) -> None:
        padded_sets = self.queue[: len(flips)].tolist()
        self.queue = self.queue[len(flips) :]
        if self.phase == Phase.SINGLE_FLIPS:
            self.cost_scale += float(abs(deltas).sum())
        for row, padded_bits in enumerate(padded_sets):
            bits = tuple(bit for bit in padded_bits if bit < self.n)
            is_extension = len(bits) > 2
            if is_extension:
                self.extension_count += 1
            if self._find_mispredictions(flips[row : row + 1], deltas[row : row + 1])[0]:
                if is_extension:
                    self.extension_term_count += 1
                self._add_term(bits, float(deltas[row]))
        if not self._should_try_extensions:
            self.queue = self.queue[self.queue[:, 2] == self.n]  # sets of one or two bits remain
        if self.phase == Phase.SINGLE_FLIPS and not len(self.queue):
            self._start_structure_test(rng)

    def _start_structure_test(self, rng: np.random.Generator) -> None:
        single_deltas = abs(self.polynomial.measured_deltas[: self.polynomial.term_count])
        self.small_delta = float(np.quantile(single_deltas, 0.25)) if len(single_deltas) else math.inf
        for _ in range(TRIPLE_COUNT):
            triple = np.sort(rng.choice(self.n, 3, replace=False)).tolist()
            self._enqueue_sets([subset for size in (1, 2, 3) for subset in itertools.combinations(triple, size)])
        self.phase = Phase.STRUCTURE_TEST

    def _observe_structure_test(self, deltas: Floats) -> None:
        a, b, c, ab, ac, bc, abc = deltas.reshape(-1, SUBSETS_PER_TRIPLE).T
        pair_coefficients = np.array([ab - a - b, ac - a - c, bc - b - c])
        triple_coefficients = abc - ab - ac - bc + a + b + c
        pair_fraction = (abs(pair_coefficients) > self._tolerance).mean()
        is_quadratic = not (abs(triple_coefficients) > self._tolerance).any()
        self.queue = self.queue[:0]
        self.phase = Phase.LEARNING
        # Bisection takes about 2 log n evaluations for a pair, and direct evaluation takes one.
        if pair_fraction > DENSE_PAIR_FRACTION and is_quadratic and self.n <= MAX_DENSE_BITS:
            self._enqueue_sets(list(itertools.combinations(range(self.n), 2)))
        elif pair_fraction > MAX_PAIR_FRACTION and self.n > MAX_UNSTRUCTURED_BITS:
            self.phase = Phase.FINISHED

    def _observe_bisections_and_probes(self, flips: Array, deltas: Floats, rng: np.random.Generator) -> None:
        bisections = self.bisections
        first_probe = len(bisections)
        is_mispredicted = self._find_mispredictions(flips, deltas)
        bisections.narrow_bounds(is_mispredicted[:first_probe], deltas[:first_probe])
        self._adapt_probe_density(is_mispredicted[first_probe:])
        probe_rows = first_probe + np.flatnonzero(is_mispredicted[first_probe:])
        self._start_bisections(flips[probe_rows], deltas[probe_rows], rng)
        bisections.confirm_bits()

        previous_term_count = self.polynomial.term_count
        self._add_isolated_terms()
        is_open = bisections.bounds[:, CONFIRMED] < bisections.bounds[:, HIGH]
        if self.polynomial.term_count > previous_term_count or self.evaluation_count % BISECTION_CHECK_INTERVAL == 0:
            is_open &= self._find_mispredictions(bisections.build_high_flips(), bisections.high_deltas)
        bisections.retain_rows(is_open)

    def _adapt_probe_density(self, is_mispredicted: Array) -> None:
        for is_probe_mispredicted in is_mispredicted.tolist():
            if is_probe_mispredicted:
                self.correct_probe_count = 0
                self.probe_density *= PROBE_DENSITY_DECAY
            elif self.probe_density == MAX_PROBE_DENSITY:
                self.correct_probe_count += 1
            else:
                self.probe_density = min(MAX_PROBE_DENSITY, self.probe_density * PROBE_DENSITY_GROWTH)

    def _start_bisections(self, flips: Array, deltas: Floats, rng: np.random.Generator) -> None:
        if self.bisections.add_rows(flips, deltas, rng):
            self.correct_probe_count = 0

    def _add_isolated_terms(self) -> None:
        bisections = self.bisections
        for row, (confirmed, _, high) in enumerate(bisections.bounds.tolist()):
            if confirmed > MAX_ORDER:
                self.phase = Phase.FINISHED
            elif confirmed == high:
                deltas = bisections.high_deltas[[row]]
                if self._find_mispredictions(bisections.build_high_flips()[[row]], deltas)[0]:
                    self._add_term(tuple(sorted(bisections.bit_orders[row, :confirmed].tolist())), float(deltas[0]))

    def _minimise_model(self, rng: np.random.Generator) -> Array:
        """Improve `best_flips` on the model. Return it, followed by flips that tie with it."""
        term_count = self.polynomial.term_count
        if not term_count:
            return self.best_flips[None]
        term_bits = self.polynomial.term_bits[:term_count]
        entry_count = int(np.count_nonzero(term_bits < self.n))
        work_budget = MINIMISATION_WORK_PER_ENTRY * entry_count * (1 + self.stagnant_minimisations)
        if not self._is_model_complete:
            work_budget //= INCOMPLETE_WORK_DIVISOR
        ties = np.empty((MAX_TIES if self._is_model_complete else MAX_INCOMPLETE_TIES, self.n), dtype=bool)
        minimiser = Minimiser(self.n, term_bits, self.polynomial.coefficients[:term_count], self._tolerance)
        tie_count = minimiser.improve_string(
            self.best_flips.view(np.uint8),
            min(work_budget, MAX_MINIMISATION_WORK),
            draw_seed(rng),
            ties.view(np.uint8),
            self.thread_pool.cancellation.flag,
        )
        return np.vstack([self.best_flips, ties[:tie_count]])

    def _observe_minima(self, flips: Array, deltas: Floats, rng: np.random.Generator) -> None:
        rows = np.flatnonzero(self._find_mispredictions(flips, deltas))[:MAX_BISECTED_MINIMA]
        self._start_bisections(flips[rows], deltas[rows], rng)
        has_improved = deltas.min() < self.min_delta - self._tolerance
        self.min_delta = min(self.min_delta, float(deltas.min()))
        if not self._is_model_complete:
            self.phase = Phase.LEARNING
            self.stagnant_minimisations = 0
            return
        self.stagnant_minimisations = 0 if has_improved else self.stagnant_minimisations + 1
        if self.stagnant_minimisations >= STAGNATION_LIMIT:
            self.phase = Phase.FINISHED
