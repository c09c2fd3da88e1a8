"""A run's checkpoint file: whose it is, when it is saved, and whether it can be resumed."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Self
lazy import logging

from coinac.checkpoint.identity import describe_options, describe_problem
from coinac.checkpoint.serialization import capture_run, restore_run
from coinac.checkpoint.snapshot import VERSION, Snapshot
from coinac.checkpoint.verification import find_function_mismatch
from coinac.core.algorithm import Algorithm
from coinac.core.errors import CheckpointError
from coinac.core.problem import Problem
from coinac.engine.callbacks import SearchCallback
from coinac.engine.engine import SearchEngine
from coinac.engine.state import SearchState
from coinac.runtime.atomic_file import PathLike, check_writable, is_replaceable, lock_file, write_atomically
lazy from coinac.checkpoint.migrations import migrate_problem_description, migrate_snapshot

SAVE_INTERVAL_SECONDS = 4.0
MAX_SAVING_FRACTION = 0.1  # of the run's time: a file that is slow to write is saved less often


class CheckpointStore:
    """A context manager that reads the file if it exists, and keeps other runs from using it."""

    def __init__(self, path: PathLike, problem: Problem) -> None:
        self._path = Path(path)
        check_writable(self._path)
        if not is_replaceable(self._path):
            raise PermissionError(
                f"cannot keep a checkpoint in {path}: it must be a plain file in a writable directory"
            )
        self._problem = problem
        self._identity: dict[str, Any] = {"problem": describe_problem(problem, problem.get_fingerprint_parts())}
        self._snapshot: Snapshot | None = None
        self._lock = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as lock:
            try:
                lock.enter_context(lock_file(self._path))
            except BlockingIOError:
                raise self._build_checkpoint_error("is in use by another run") from None
            self._snapshot = self._read_snapshot() if self._path.exists() else None
            self._lock = lock.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.close()

    def get_seed(self) -> int | None:
        with self._translate_parse_errors():
            return None if self._snapshot is None else int(self._snapshot.header["seed"])

    def get_algorithm(self, find_algorithm_type: Callable[[str], type[Algorithm] | None]) -> Algorithm | None:
        """Return the saved settings, with the defaults of any that the file lacks; None if there is no file."""
        if self._snapshot is None:
            return None
        with self._translate_parse_errors():
            name = self._snapshot.header["algorithm"]["name"]
            if (algorithm_type := find_algorithm_type(name)) is None:
                raise self._build_checkpoint_error(
                    f"was made by the algorithm {name}, which this program has not defined"
                )
            return _create_algorithm(algorithm_type, self._snapshot.header)

    def get_archive_settings(self) -> dict[str, Any]:
        header = {} if self._snapshot is None else self._snapshot.header
        return {name: header[name] for name in ("max_solutions", "within") if name in header}

    def resume_run(self, engine: SearchEngine, *, verify: bool = True) -> None:
        """Put a new engine in the saved state, if there is one. `verify` calls the user's functions to check them."""
        self._identity |= describe_options(engine)
        snapshot = self._snapshot
        if snapshot is None:
            return
        version = snapshot.header["version"]
        self._check_options(snapshot.header, engine)
        with self._translate_parse_errors():
            if version < VERSION:
                migrate_snapshot(snapshot, engine)
            with engine.state.interrupts:
                restore_run(snapshot, engine)
            if engine.problem.key is not None and len(engine.state.archive) < len(snapshot.header["values"]):
                raise self._build_checkpoint_error(
                    "was made with another `key`: this one gives some of its solutions equal keys"
                )
        self._snapshot = None
        if verify and (mismatch := find_function_mismatch(engine, version)):
            raise self._build_checkpoint_error(f"was made with {mismatch}")

    def check_replaceable(self, engine: SearchEngine) -> None:
        """Raise `CheckpointError` unless the file is absent, or is an earlier state of this run."""
        self._identity |= describe_options(engine)
        if self._snapshot is None:
            return
        header = self._snapshot.header
        self._check_options(header, engine)
        with self._translate_parse_errors():
            evaluations = header["finished"][1]
            if evaluations > engine.state.evaluations:
                raise self._build_checkpoint_error(
                    f"is further along, at {evaluations:,} evaluations: open it, or save elsewhere"
                )
            if "lineage" in header and not engine.state.lineage.descends_from(header["lineage"]):
                raise self._build_checkpoint_error(
                    "has results that this search lacks: open it again and tell yours there, or save elsewhere"
                )

    def save_run(self, engine: SearchEngine) -> None:
        """Replace the file. Call `resume_run` or `check_replaceable` first."""
        with engine.state.interrupts, write_atomically(self._path) as file:
            capture_run(engine, self._identity).write_file(file)

    def _read_snapshot(self) -> Snapshot:
        with self._path.open("rb") as file:
            try:
                snapshot = Snapshot.from_file(file)
            except Exception as error:  # zipfile and NumPy raise a dozen types on damaged bytes
                raise self._build_checkpoint_error(f"is damaged, or is not a checkpoint ({error})") from error
        version = snapshot.header["version"]
        if version > VERSION:
            raise self._build_checkpoint_error(
                f"has format version {version}, and this coinac reads up to {VERSION}: upgrade it"
            )
        if version < VERSION:
            migrate_problem_description(snapshot, self._problem)
        self._check_identity(snapshot.header)
        return snapshot

    def _check_options(self, header: dict[str, Any], engine: SearchEngine) -> None:
        algorithm_type = type(engine.algorithm)
        with self._translate_parse_errors():
            is_same_type = header["algorithm"]["name"] == algorithm_type.__name__
            if is_same_type and _create_algorithm(algorithm_type, header) == engine.algorithm:
                header["algorithm"] = self._identity["algorithm"]  # the file may lack settings that are newer
        self._check_identity(header)

    def _check_identity(self, header: dict[str, Any]) -> None:
        for name, expected in self._identity.items():
            if header.get(name) != expected:
                raise self._build_checkpoint_error(
                    f"belongs to a run with another {name}: {header.get(name)}, not {expected}"
                )

    @contextmanager
    def _translate_parse_errors(self) -> Iterator[None]:
        try:
            yield
        except CheckpointError:
            raise
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise self._build_checkpoint_error(f"is damaged ({error})") from error

    def _build_checkpoint_error(self, reason: str) -> CheckpointError:
        return CheckpointError(f"the checkpoint {self._path} {reason}")


class CheckpointSaver(SearchCallback):
    """Saves a run every few seconds, and when it is closed."""

    def __init__(self, store: CheckpointStore, engine: SearchEngine) -> None:
        self._store = store
        self._engine = engine
        self._next_save_time = 0.0
        self._has_last_save_failed = False

    def on_poll(self, state: SearchState) -> None:
        """A failure may be transient, as under a virus scanner, so it is logged and the next save tries again."""
        start_time = time.perf_counter()
        if start_time < self._next_save_time or not self._has_state_to_save:
            return
        try:
            self._store.save_run(self._engine)
        except OSError as error:
            if not self._has_last_save_failed:
                logging.getLogger("coinac").warning("cannot save the checkpoint, and will try again: %s", error)
            self._has_last_save_failed = True
        else:
            self._has_last_save_failed = False
        seconds = time.perf_counter() - start_time
        self._next_save_time = start_time + max(SAVE_INTERVAL_SECONDS, seconds / MAX_SAVING_FRACTION)

    def close(self) -> None:
        if self._has_state_to_save:
            self._store.save_run(self._engine)

    @property
    def _has_state_to_save(self) -> bool:
        return self._engine.state.generations > 0 and self._engine.state.is_consistent


def _create_algorithm(algorithm_type: type[Algorithm], header: dict[str, Any]) -> Algorithm:
    return algorithm_type(**{name: value for name, value in header["algorithm"].items() if name != "name"})
