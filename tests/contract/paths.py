"""Each path by which values can enter a search, as a function `(problem, algorithm, objective) -> Result`.

`objective` is the problem's own. Only the paths that use `tell` call it directly.
"""

from concurrent.futures import ThreadPoolExecutor

from coinac import Search, solve
from tests.timing import ShufflingExecutor

SEED = 0
GENERATION_COUNT = 20
EVALUATION_BUDGET = 200


def run_solve(problem, algorithm, objective):
    return solve(problem, algorithm, seed=SEED, max_generations=GENERATION_COUNT)


def run_on_executor(problem, algorithm, objective):
    with ThreadPoolExecutor(1) as executor:
        return solve(problem, algorithm, seed=SEED, max_generations=GENERATION_COUNT, executor=executor)


def run_steps(problem, algorithm, objective):
    search = Search(problem, algorithm, seed=SEED)
    while search.generations < GENERATION_COUNT:
        search.step()
    return search.result()


def run_ask_and_tell(problem, algorithm, objective):
    search = Search(problem, algorithm, seed=SEED)
    while search.generations < GENERATION_COUNT:
        search.tell([objective(solution) for solution in search.ask()])
    return search.result()


def run_partial_steps(problem, algorithm, objective):
    """Run steps that are shorter than most generations."""
    search = Search(problem, algorithm, seed=SEED)
    while search.evaluations < EVALUATION_BUDGET:
        search.step(max_evaluations=7)
    return search.result()


def run_overlapping_asks(problem, algorithm, objective):
    """Tell each batch in reverse order, after the next has been asked for."""
    search = Search(problem, algorithm, seed=SEED)
    pending = search.ask(5)
    while search.evaluations < EVALUATION_BUDGET:
        completed = pending[::-1]
        pending = search.ask(5)
        search.tell([objective(solution) for solution in completed], solutions=completed)
    return search.result()


def run_in_flight(problem, algorithm, objective):
    options = {"executor": ShufflingExecutor(), "in_flight": 4}
    return solve(problem, algorithm, seed=SEED, max_evaluations=EVALUATION_BUDGET, **options)


def run_proof(problem, algorithm, objective):
    return solve(problem, algorithm, seed=SEED, max_generations=1, prove=True)


# With an exact, unconstrained objective, these give the same result.
SYNCHRONOUS_PATHS = {"solve": run_solve, "executor": run_on_executor, "step": run_steps, "tell": run_ask_and_tell}
# These require an algorithm that accepts any batch.
ASYNCHRONOUS_PATHS = {"ask(k)": run_overlapping_asks, "in_flight": run_in_flight}
PATHS = SYNCHRONOUS_PATHS | ASYNCHRONOUS_PATHS | {"partial step": run_partial_steps, "prove": run_proof}
