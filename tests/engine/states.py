"""Search states with chosen values, for testing the parts of the engine without a search."""

import itertools

from coinac import PermutationProblem
from coinac.core.batch import EvaluatedBatch
from coinac.core.random_search import UniformSampling
from coinac.engine.engine import SearchEngine

ITEM_COUNT = 6
SOLUTIONS = list(map(list, itertools.permutations(range(ITEM_COUNT))))


def make_state(*generations, maximize=False, **engine_options):
    """Return the state of an exact problem after `generations`, each a list of values."""
    problem = PermutationProblem(ITEM_COUNT, maximize=maximize, noisy=False)
    state = SearchEngine(problem, UniformSampling(), seed=1, **engine_options).state
    for values in generations:
        record_generation(state, values)
    return state


def make_batch(state, size):
    """Return an unevaluated batch of the next `size` of `SOLUTIONS`."""
    start = state.evaluations
    return EvaluatedBatch(state.problem.space.validate_batch(SOLUTIONS[start : start + size]))


def record_generation(state, values):
    batch = make_batch(state, len(values))
    batch.record_values(range(len(values)), list(values))
    state.record_results(batch)


def record_violations(state, violations):
    batch = make_batch(state, len(violations))
    batch.record_violations(range(len(violations)), violations)
    state.record_results(batch)


def start_partial_batch(state, values):
    """Give `state` a partial batch with `values`, and one more solution that is not evaluated."""
    batch = make_batch(state, len(values) + 1)
    batch.record_values(range(len(values)), list(values))
    state.set_partial_batch(batch)
