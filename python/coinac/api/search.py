"""A run that the user drives."""

import math
from pathlib import Path
from typing import Any, Self, overload
lazy from concurrent.futures import Executor

from coinac.api.algorithms import find_algorithm_type
from coinac.core.algorithm import MAX_POPULATION, Algorithm
from coinac.core.batch import ValueSource
from coinac.core.problem import Problem
from coinac.core.result import Result
from coinac.core.types import Value
from coinac.engine.engine import SearchEngine
from coinac.runtime.types import Ints
from coinac.runtime.validation import validate_integer
lazy from coinac.checkpoint.store import CheckpointStore
lazy from coinac.engine.proposals import propose_generation, propose_solutions
lazy from coinac.engine.tell import record_told_values
lazy from coinac.runtime.atomic_file import PathLike


class Search[Solution = Any]:
    """A run that you drive: by `ask` and `tell`, or by `step` on the problem's own objective.

    >>> from coinac import PermutationProblem, Search
    >>> search = Search(PermutationProblem(5), seed=1)
    >>> while search.evaluations < 120:
    ...     search.tell([abs(order - range(5)).sum() for order in search.ask()])
    >>> search.result().best.tolist()
    [0, 1, 2, 3, 4]

    Args:
        problem: For ask and tell, it needs no objective.
        algorithm, seed, initial, max_solutions, within, threads, executor: As for `solve`.

    Raises:
        NoSolution: If it is evident that no solution is feasible.
    """

    def __init__(
        self,
        problem: Problem[Solution],
        algorithm: Algorithm | None = None,
        *,
        seed: int | None = None,
        initial: Any = None,
        max_solutions: int | None = None,
        within: float = 0.0,
        threads: int | None = None,
        executor: Executor | None = None,
    ) -> None:
        self._engine = SearchEngine(
            problem,
            algorithm,
            seed=seed,
            initial=initial,
            max_solutions=max_solutions,
            within=within,
            threads=threads,
            executor=executor,
        )

    @property
    def generations(self) -> int:
        return self._engine.state.generations

    @property
    def evaluations(self) -> int:
        return self._engine.state.evaluations

    @property
    def seconds(self) -> float:
        return self._engine.state.stopwatch.elapsed

    @property
    def value(self) -> Value:
        """The best value so far, for each objective; NaN before there is one. Under noise it is a measured mean."""
        return self._engine.state.best_value

    @property
    def model(self) -> Any:
        """A copy of what the algorithm has learnt, such as COIN's matrix."""
        return self._engine.state.strategy.model

    @overload
    def ask(self: Search[Ints], count: int | None = None) -> Ints: ...  # type: ignore[overload-overlap]
    @overload
    def ask(self, count: int | None = None) -> list[Solution]: ...
    def ask(self, count: int | None = None) -> Any:
        """Get solutions to evaluate. All satisfy the problem's constraints.

        Args:
            count: How many new solutions, however many others are pending. Without it, the solutions are the
                algorithm's next generation, and the same again until that is told.

        Returns:
            A (k, n) integer array of permutations, or a list of `BitString`s.

        Raises:
            ValueError: If `count` is given, and the algorithm only works a whole generation at a time.
            NoSolution: If no feasible solution can be found.
        """
        if count is None:
            batch = propose_generation(self._engine)
        else:
            count = validate_integer("count", count, 1, MAX_POPULATION)
            batch = propose_solutions(self._engine, count, ValueSource.TELL)
        return self._engine.problem.space.decode_solutions(batch)

    def tell(self, values: Any, solutions: Any = None, violations: Any = None) -> None:
        """Give the values of solutions. An invalid call raises an error and changes nothing.

        Args:
            values: One for each solution, in their order.
            solutions: Any solutions, whether or not they were asked for. By default, those last asked for.
            violations: For each solution, how far it is from satisfying a constraint that you check yourself, or 0.
                The value of a violating solution is ignored.

        Raises:
            RuntimeError: If `solutions` is not given, and none are waiting for values.
            TypeError, ValueError: If a solution, a value or their number is invalid.
        """
        record_told_values(self._engine, values, solutions, violations)

    def step(self, max_evaluations: float = math.inf, max_generations: float = 1) -> None:
        """Run one generation on the problem's own objective.

        Args:
            max_evaluations: If the generation needs more, the next step finishes it.
            max_generations: A steady-state algorithm runs up to so many, and returns after any that brings progress.

        Raises:
            ValueError: If either is below 1, or the problem has no objective.
        """
        if not (max_evaluations >= 1 and max_generations >= 1):
            raise ValueError("step() needs max_evaluations and max_generations of at least 1")
        self._engine.run_step(max_evaluations=max_evaluations, max_generations=max_generations)

    def result(self) -> Result[Solution]:
        """Get what has been found so far.

        Returns:
            A `Result` whose `stop_reason` is None.

        Raises:
            NoSolution: If nothing feasible has been evaluated.
        """
        return self._engine.build_result()

    def save(self, path: PathLike) -> None:
        """Write a checkpoint for `Search.open` or `solve`. Pending solutions can still be told afterwards.

        Args:
            path: A new file, or one that holds an earlier state of this search.

        Raises:
            CheckpointError: If the file is another run's, is in use, or has results that this search lacks.
        """
        with CheckpointStore(path, self._engine.problem) as store:
            store.check_replaceable(self._engine)
            store.save_run(self._engine)

    @classmethod
    def open(
        cls,
        path: PathLike,
        problem: Problem[Solution],
        *,
        initial: Any = None,
        threads: int | None = None,
        executor: Executor | None = None,
    ) -> Self:
        """Continue a saved search, with its algorithm, seed and archive settings.

        Args:
            path: A file from `save`, or a checkpoint of `solve`.
            problem, initial: The same as the saved search had.
            threads, executor: As for `solve`.

        Returns:
            The search, as it was saved.

        Raises:
            FileNotFoundError: If there is no such file.
            CheckpointError: If it is damaged, is in use, or belongs to another problem.
        """
        Path(path).stat()
        with CheckpointStore(path, problem) as store:
            search = cls(
                problem,
                store.get_algorithm(find_algorithm_type),
                seed=store.get_seed(),
                initial=initial,
                threads=threads,
                executor=executor,
                **store.get_archive_settings(),
            )
            store.resume_run(search._engine, verify=False)
        return search


def wrap_engine(engine: SearchEngine) -> Search:
    """Return the `Search` that a callback of `solve` gets."""
    search: Search = object.__new__(Search)
    search._engine = engine
    return search
