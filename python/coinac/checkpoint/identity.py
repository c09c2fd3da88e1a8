"""What makes a checkpoint belong to one run and no other."""

import dataclasses
import hashlib
from typing import Any

import numpy as np

from coinac.core.problem import Problem
from coinac.engine.engine import SearchEngine


def describe_problem(problem: Problem, fingerprint_parts: list[Any]) -> str:
    return f"{type(problem).__name__} of size {problem.n} ({_compute_digest(fingerprint_parts)})"


def describe_options(engine: SearchEngine) -> dict[str, Any]:
    """Return the settings that a resumed run must share. A lower `max_solutions` or `within` would lose solutions."""
    algorithm: Any = engine.algorithm
    initial = engine.context.initial
    return {
        "algorithm": {"name": type(algorithm).__name__, **dataclasses.asdict(algorithm)},
        "seed": engine.state.seed,
        "initial": None if initial is None else _compute_digest([np.asarray(initial)]),
        **engine.state.archive.settings,
    }


def _compute_digest(parts: list[Any]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(np.ascontiguousarray(part).data if isinstance(part, np.ndarray) else repr(part).encode())
    return digest.hexdigest()[:16]
