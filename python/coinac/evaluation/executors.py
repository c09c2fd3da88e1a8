"""Checks that a user's executor can run a task, so that it does not fail obscurely later."""

import pickle
lazy import concurrent.futures

LOKY_ADVICE = "use `loky.get_reusable_executor()`, which sends functions by value, or a ThreadPoolExecutor"


def validate_executor(executor: object) -> None:
    if not hasattr(executor, "submit"):
        raise TypeError(f"executor must be a concurrent.futures.Executor, not {executor!r}")


def check_sendable(task: object, executor: concurrent.futures.Executor) -> None:
    """Raise `TypeError`, with the fix, if `executor` is none, or is a standard one that cannot receive `task`."""
    validate_executor(executor)
    if isinstance(executor, concurrent.futures.InterpreterPoolExecutor):
        raise TypeError(
            "an InterpreterPoolExecutor cannot run the objective, since NumPy does not load in subinterpreters: "
            "use a ProcessPoolExecutor or a ThreadPoolExecutor"
        )
    if not isinstance(executor, concurrent.futures.ProcessPoolExecutor):
        return
    try:
        payload = pickle.dumps(task)
    except (pickle.PicklingError, AttributeError, TypeError, ValueError) as error:
        raise TypeError(
            f"the objective cannot be sent to other processes ({error}): "
            f"define it with `def` at the top level of a module, or {LOKY_ADVICE}"
        ) from None
    # A worker that fails to unpickle a task breaks the whole pool, so the trial unpickles inside a task.
    if b"__main__" in payload and (reason := executor.submit(_find_unpickling_error, payload).result()):
        raise TypeError(
            f"the ProcessPoolExecutor's workers cannot import the objective ({reason}), as when it is defined in a "
            f"notebook or under `if __name__ == '__main__'`: move it to a module, or {LOKY_ADVICE}"
        )


def _find_unpickling_error(payload: bytes) -> str | None:
    try:
        pickle.loads(payload)
    except (AttributeError, ImportError) as error:
        return str(error)
    return None
