"""What watches a run: a progress bar, and a warning if the run will be long."""

import math
import warnings
from typing import Any

lazy from tqdm import tqdm

from coinac.core.errors import LongRunWarning
from coinac.core.values import format_value
from coinac.engine.state import SearchState
from coinac.engine.stopping import StoppingCriteria

REFRESH_SECONDS = 0.1
LONG_RUN_SECONDS = 600
FIRST_ESTIMATE_SECONDS = 3
ESTIMATE_INTERVAL_SECONDS = 1
SECONDS_BY_UNIT = {"days": 86400, "hours": 3600, "minutes": 60}


class SearchCallback:
    """Observes the search state during a run."""

    def on_poll(self, state: SearchState) -> None:
        """Called after each step, and about every 10 ms during a long one. It must not change the state."""

    def on_step(self, state: SearchState) -> bool:
        """Called after each step. Return True to end the run."""
        self.on_poll(state)
        return False


def create_progress_bar(*args: Any, **kwargs: Any) -> Any:
    """Return a tqdm bar without the monitor thread, which would outlive it. Its plain text suits notebooks too."""
    return type("ProgressBar", (tqdm,), {"monitor_interval": 0})(*args, leave=False, **kwargs)


class ProgressBar(SearchCallback):
    """The bar fills towards the end of the run, and falls back when progress postpones that."""

    def __init__(self, criteria: StoppingCriteria) -> None:
        self._criteria = criteria
        self._next_refresh = 0.0
        self._bar = create_progress_bar(total=1, bar_format="{percentage:3.0f}%|{bar:20}| {elapsed} {desc}")

    def on_poll(self, state: SearchState) -> None:
        if state.stopwatch.elapsed < self._next_refresh:
            return
        self._bar.n = state.proof.progress or self._criteria.estimate_completed_fraction(state)
        self._bar.set_description_str(", ".join([*_describe_best(state), f"generation {state.generations:,}"]))
        self._next_refresh = state.stopwatch.elapsed + REFRESH_SECONDS

    def close(self) -> None:
        self._bar.close()


class RuntimeEstimator(SearchCallback):
    """Issues one `LongRunWarning` if a run with no budget is estimated to take over `LONG_RUN_SECONDS`."""

    def __init__(self, criteria: StoppingCriteria, *, has_goal: bool) -> None:
        """`has_goal`: a target or a known optimum may end the run sooner."""
        self._criteria = criteria
        self._has_goal = has_goal
        self._next_estimate: float = FIRST_ESTIMATE_SECONDS

    def on_poll(self, state: SearchState) -> None:
        elapsed = state.stopwatch.elapsed
        if elapsed < self._next_estimate:
            return
        self._next_estimate = elapsed + ESTIMATE_INTERVAL_SECONDS
        fraction = self._criteria.estimate_completed_fraction(state)
        if not fraction or (seconds := elapsed / fraction) <= LONG_RUN_SECONDS:
            return
        self._next_estimate = math.inf
        unit = next(unit for unit, unit_seconds in SECONDS_BY_UNIT.items() if seconds > 2 * unit_seconds)
        duration = f"{seconds / SECONDS_BY_UNIT[unit]:,.0f} {unit}"
        estimate = f"looks set to take {duration} or more"
        if self._has_goal:
            estimate = f"could take {duration} unless it reaches its goal sooner"
        advice = "give max_seconds or max_evaluations to bound it. Ctrl-C keeps the best so far"
        warnings.warn(f"this run has no budget, and {estimate}: {advice}", LongRunWarning, stacklevel=1)


def _describe_best(state: SearchState) -> list[str]:
    if state.problem.objective_count > 1:
        return [f"{len(state.archive):,} on the front"]
    parts = ["none feasible yet"]
    if state.archive:
        parts = [f"best {format_value(state.best_value)}", f"{len(state.archive.get_best_entries()):,} tied"]
    if state.proof.bound is not None:
        parts.append(f"bound {format_value(state.proof.bound)}")
    return parts
