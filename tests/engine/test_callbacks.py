"""The user's callback, the progress bar and the warning about a long run."""

import math
import warnings
from contextlib import closing

import pytest

from coinac import LongRunWarning, solve
from coinac.engine import callbacks
from coinac.engine.stopping import MaxEvaluations, StoppingCriteria
from tests.engine.states import make_state
from tests.helpers import (
    compute_rugged_cost,
    make_permutation_problem,
)


def test_callback_runs_every_generation_and_can_stop_run():
    best_values = []

    def record_value_and_stop(search):
        best_values.append(search.value)
        return search.generations == 4

    result = solve(make_permutation_problem(), callback=record_value_and_stop)
    assert (result.stop_reason, best_values) == ("callback", result.history["best"].tolist())


def test_progress_writes_to_stderr(capsys):
    solve(make_permutation_problem(), max_generations=3, progress=True)
    output = capsys.readouterr()
    assert output.out == ""
    assert "tied, generation 1" in output.err


def test_solve_warns_about_long_run_without_budget(monkeypatch, clock):
    monkeypatch.setattr(callbacks, "FIRST_ESTIMATE_SECONDS", 0.05)
    slow_problem = make_permutation_problem(12, clock.add_delay(compute_rugged_cost, 0.02))
    with pytest.warns(LongRunWarning, match="minutes or more: give max_seconds") as caught:
        solve(slow_problem, seed=1, callback=lambda search: search.generations >= 2)
    assert len(caught) == 1
    with pytest.warns(LongRunWarning, match="unless it reaches its goal"):
        solve(slow_problem, seed=1, target=-1e9, callback=lambda search: search.generations >= 1)
    with warnings.catch_warnings(action="error"):
        solve(slow_problem, seed=1, max_evaluations=10**6, callback=lambda search: search.generations >= 1)


def render_progress_bar(state, capsys):
    with closing(callbacks.ProgressBar(StoppingCriteria([MaxEvaluations(4)]))) as progress_bar:
        capsys.readouterr()
        assert progress_bar.on_step(state) is False
        return capsys.readouterr().err


@pytest.mark.parametrize(
    ("values", "maximize", "expected"),
    [
        ([7, 7], False, "best 7, 2 tied, generation 1"),
        ([math.nan, math.nan], False, "none feasible yet"),
        ([(1, 2), (2, 1)], (False, False), "2 on the front"),
    ],
)
def test_progress_bar_shows_fraction_of_budget_and_best(values, maximize, expected, capsys):
    text = render_progress_bar(make_state(values, maximize=maximize), capsys)
    assert " 50%" in text
    assert expected in text


def test_progress_bar_shows_progress_and_bound_of_proof(capsys):
    state = make_state([7])
    state.proof.record_progress(0.9)
    state.proof.raise_bound(5)
    text = render_progress_bar(state, capsys)
    assert " 90%" in text
    assert "bound 5" in text


def test_progress_bar_limits_refresh_rate(clock, capsys):
    state = make_state([7])
    has_refreshed = []
    with closing(callbacks.ProgressBar(StoppingCriteria([MaxEvaluations(4)]))) as progress_bar:
        for _ in range(3):
            progress_bar.on_poll(state)
            has_refreshed.append("best 7" in capsys.readouterr().err)
            clock.advance(0.6 * callbacks.REFRESH_SECONDS)
    assert has_refreshed == [True, False, True]


@pytest.mark.parametrize(
    ("max_evaluations", "expected_duration"), [(120, "20 minutes"), (1080, "3 hours"), (43_200, "5 days")]
)
def test_runtime_estimator_warns_once_with_extrapolated_duration(max_evaluations, expected_duration, clock):
    state = make_state([1])
    estimator = callbacks.RuntimeEstimator(StoppingCriteria([MaxEvaluations(max_evaluations)]), has_goal=False)
    with pytest.warns(LongRunWarning, match=expected_duration) as caught:
        for _ in range(2):
            clock.advance(10)
            estimator.on_poll(state)
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("generations", "elapsed", "max_evaluations"),
    [([[1]], 1, 10**6), ([[1]], 10, 50), ([], 10, 10**6)],
    ids=["too early", "short run", "no progress"],
)
def test_runtime_estimator_does_not_warn(generations, elapsed, max_evaluations, clock):
    state = make_state(*generations)
    estimator = callbacks.RuntimeEstimator(StoppingCriteria([MaxEvaluations(max_evaluations)]), has_goal=False)
    clock.advance(elapsed)
    with warnings.catch_warnings(record=True, action="always") as caught:
        estimator.on_poll(state)
    assert caught == []
