"""Running a search to its end."""

from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from typing import Any
lazy from concurrent.futures import Executor

from coinac.api.algorithms import find_algorithm_type
from coinac.api.search import Search, wrap_engine
from coinac.core.algorithm import Algorithm
from coinac.core.problem import Problem, validate_problem
from coinac.core.result import Result
from coinac.engine.callbacks import ProgressBar, RuntimeEstimator, SearchCallback
from coinac.engine.engine import SearchEngine
from coinac.engine.limits import Limits
from coinac.engine.phases import SolvePhases
from coinac.engine.state import SearchState
from coinac.runtime.interrupts import unwind_on_termination
from coinac.runtime.stopwatch import Stopwatch
from coinac.runtime.validation import validate_bool
lazy from coinac.checkpoint.store import CheckpointSaver, CheckpointStore
lazy from coinac.runtime.atomic_file import PathLike


def solve[Solution](
    problem: Problem[Solution],
    algorithm: Algorithm | None = None,
    *,
    seed: int | None = None,
    max_generations: int | None = None,
    max_evaluations: int | None = None,
    max_seconds: float | None = None,
    max_violation_calls: int | None = None,
    target: float | None = None,
    patience: int | None = None,
    max_solutions: int | None = None,
    within: float = 0.0,
    alternatives: int | None = None,
    prove: bool = False,
    initial: Any = None,
    threads: int | None = None,
    executor: Executor | None = None,
    in_flight: int | None = None,
    callback: Callable[[Search[Solution]], bool | None] | None = None,
    progress: bool = False,
    checkpoint: PathLike | None = None,
) -> Result[Solution]:
    """Search for the best solutions of a problem.

    >>> from coinac import EDAAC, OneMax, solve
    >>> solve(OneMax(10**6), EDAAC(), seed=1).value
    1000000

    Args:
        problem: Such as a `PermutationProblem`, a `BitProblem` or a `TSP`.
        algorithm: By default that of the checkpoint, or else the problem's own.
        seed: Makes a run that is limited by counts repeat exactly, on any number of threads.
        max_generations, max_evaluations, max_seconds: Budgets; the first one spent ends the run.
        max_violation_calls: The budget of the problem's `violation`, which `max_evaluations` does not count. Given
            that, it is by default a million or 100 for each evaluation, whichever is more.
        target: End with the first generation that reaches this value.
        patience: End after this many generations with nothing better or new. With no budget, the default suits the
            algorithm and the problem's size.
        max_solutions: How many solutions to keep: by default 10,000, or fewer past 256 MB.
        within: Also keep solutions within this fraction of the best value, such as 0.01.
        alternatives: Return only so many solutions: the best, and others `within` its value that are as far apart as
            possible. The search for them takes half of any budget.
        prove: Go on until the best is proved optimal and its ties are counted, or else give a `bound`. The search
            takes up to half of `max_seconds`. It is for tours, and for other problems of up to about 11 items.
        initial: Solutions to start from.
        threads: For compiled code; by default, one for each usable CPU.
        executor: Any `concurrent.futures.Executor`, to run a costly objective on.
        in_flight: Keep so many tasks on the executor, and record their results as they come. Workers then never wait
            for each other, but the seed no longer repeats the run.
        callback: Called with the `Search` after each step. Returning True ends the run.
        progress: Show a bar on stderr.
        checkpoint: A file to save the run in, and to resume it from if it exists.

    Returns:
        The distinct best solutions, with the run's counters and history.

    Raises:
        NoSolution: If no feasible solution was found.
        CheckpointError: If the checkpoint is damaged, is in use, or belongs to another run.
        KeyboardInterrupt: On Ctrl-C. Like any other exception that ends a run, such as the objective's own or a full
            disk's, it has the best so far as its `.result`, or None if there is none.
    """
    stopwatch = Stopwatch()
    validate_problem(problem)
    if callback is not None and not callable(callback):
        raise TypeError(f"callback must be a function of the search, not {callback!r}")
    limits = Limits.from_keywords(
        problem,
        max_generations=max_generations,
        max_evaluations=max_evaluations,
        max_seconds=max_seconds,
        max_violation_calls=max_violation_calls,
        patience=patience,
        target=target,
    )
    running_engine = None
    try:
        with ExitStack() as cleanup:
            store = None
            if checkpoint is not None:
                cleanup.enter_context(unwind_on_termination())
                store = cleanup.enter_context(CheckpointStore(checkpoint, problem))
            engine = SearchEngine(
                problem,
                store.get_algorithm(find_algorithm_type) if store and algorithm is None else algorithm,
                seed=store.get_seed() if store and seed is None else seed,
                initial=initial,
                max_solutions=max_solutions,
                within=within,
                alternatives=alternatives,
                threads=threads,
                executor=executor,
                max_evaluations=limits.evaluations,
                stopwatch=stopwatch,
            )
            cleanup.enter_context(closing(engine.thread_pool))
            phases = SolvePhases(engine, limits, prove=validate_bool("prove", prove), in_flight=in_flight)
            cleanup.enter_context(engine.state.interrupts.install_handlers())
            if store:
                store.resume_run(engine)
            callbacks = _start_callbacks(engine, limits, store, callback, cleanup, has_progress_bar=progress)
            running_engine = engine
            return engine.build_result(phases.run_phases(callbacks))
    except (KeyboardInterrupt, Exception) as error:
        _attach_partial_result(error, running_engine)
        raise


class UserCallback(SearchCallback):
    def __init__(self, function: Callable[[Search], bool | None], engine: SearchEngine) -> None:
        self._function = function
        self._search = wrap_engine(engine)

    def on_step(self, state: SearchState) -> bool:
        return bool(self._function(self._search))


def _start_callbacks(
    engine: SearchEngine,
    limits: Limits,
    store: CheckpointStore | None,
    user_callback: Callable[[Search], bool | None] | None,
    cleanup: ExitStack,
    *,
    has_progress_bar: bool,
) -> list[SearchCallback]:
    """Return the run's callbacks, which `cleanup` will close."""
    display_criteria = limits.build_criteria(engine.state)  # each phase stops by criteria of its own
    callbacks: list[SearchCallback] = []
    if limits.uses_default_termination:
        has_goal = limits.target is not None or engine.problem.optimum is not None
        callbacks.append(RuntimeEstimator(display_criteria, has_goal=has_goal))
    if has_progress_bar:
        callbacks.append(cleanup.enter_context(closing(ProgressBar(display_criteria))))
    if store:
        callbacks.append(cleanup.enter_context(closing(CheckpointSaver(store, engine))))
    if user_callback:
        callbacks.append(UserCallback(user_callback, engine))

    def poll_callbacks() -> None:
        for callback in callbacks:
            callback.on_poll(engine.state)

    cleanup.enter_context(engine.thread_pool.cancellation.call_on_poll(poll_callbacks))
    return callbacks


def _attach_partial_result(error: BaseException, engine: SearchEngine | None) -> None:
    """Set `error.result`, unless it has such an attribute of its own. A run inside the objective may have set one."""
    if not isinstance(getattr(error, "result", None), Result | None):
        return
    vars(error)["result"] = None
    if engine is not None:
        with suppress(Exception):  # nothing is feasible, or what ended the run also prevents a result
            reason = "interrupted" if isinstance(error, KeyboardInterrupt) else "error"
            vars(error)["result"] = engine.build_result(reason)
