"""The exceptions and warnings that users handle."""

from typing import Any


class NoSolution(ValueError):
    """No feasible solution was found.

    Attributes:
        solution: The solution with the least violation, if any was checked.
        violation: Its violation.
    """

    solution: Any = None
    violation: float | None = None


class CheckpointError(ValueError):
    """A checkpoint is damaged, is in use, or belongs to another run."""


class LongRunWarning(UserWarning):
    """A run with no budget is estimated to take over ten minutes."""
