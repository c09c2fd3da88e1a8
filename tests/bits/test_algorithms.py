"""Behaviour common to the bit-string algorithms: limits, settings and saved state."""

import numpy as np
import pytest

from coinac import Search, solve
from coinac.bits import EDAAC, LZWGA, BitProblem, CompactGA, HiddenTarget, OneMax, RunLengthEDA
from tests.helpers import get_search_state

ALGORITHMS = [EDAAC(), RunLengthEDA(), CompactGA(), LZWGA()]
PROBLEM = HiddenTarget(np.random.default_rng(1).integers(0, 2, 100).repeat(300))


def get_reproducible_fields(result):
    return result.solutions, result.history.tolist()


@pytest.mark.parametrize("algorithm", ALGORITHMS, ids=str)
def test_ask_tell_matches_solve(algorithm):
    """This shows that no strategy depends on the internals of the problem."""
    search = Search(BitProblem(PROBLEM.n, maximize=True, noisy=False), algorithm, seed=1, threads=1)
    for _ in range(15):
        search.tell([PROBLEM(string) for string in search.ask()])
    assert get_reproducible_fields(search.result()) == get_reproducible_fields(
        solve(PROBLEM, algorithm, seed=1, max_generations=15, threads=2)
    )


@pytest.mark.parametrize("algorithm", ALGORITHMS, ids=str)
def test_resumed_run_matches_uninterrupted_run(algorithm, tmp_path):
    for budget in (25, 777, 3000):
        resumed = solve(PROBLEM, algorithm, seed=1, max_evaluations=budget, checkpoint=tmp_path / "run")
    assert get_reproducible_fields(resumed) == get_reproducible_fields(
        solve(PROBLEM, algorithm, seed=1, max_evaluations=3000)
    )


@pytest.mark.parametrize(
    ("algorithm", "name", "corrupt"),
    [
        (EDAAC(), "selected", lambda genomes: genomes + 1),
        (EDAAC(), "costs", lambda costs: costs[1:]),
        (RunLengthEDA(), "switches", lambda switches: switches + PROBLEM.n),
        (RunLengthEDA(), "to_bisect", lambda intervals: intervals - PROBLEM.n),
        (CompactGA(), "planes", lambda planes: planes[:0]),
        (LZWGA(), "genomes", lambda genomes: genomes + np.uint32(2)),
    ],
)
def test_strategy_rejects_corrupt_state(algorithm, name, corrupt):
    search = Search(PROBLEM, algorithm, seed=1)
    for _ in range(5):
        search.step()
    state = {key: np.asarray(value) for key, value in get_search_state(search).strategy.get_state().items()}
    get_search_state(Search(PROBLEM, algorithm)).strategy.set_state(state)
    with pytest.raises(ValueError, match=f"{name} must"):
        get_search_state(Search(PROBLEM, algorithm)).strategy.set_state(state | {name: corrupt(state[name])})


def test_max_seconds_interrupts_long_decoding(clock):
    clock.tick = 0.01
    assert solve(OneMax(10**15), EDAAC(tournament=50), seed=1, max_seconds=0.3).stop_reason == "max_seconds"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: EDAAC(population=3), "population must be at least 4"),
        (lambda: EDAAC(population=10**7), "past the limit"),
        (lambda: EDAAC(restart_after=0), "restart_after must be at least 1"),
        (lambda: EDAAC(populaton=10), "populaton"),
        (lambda: CompactGA(population=100), "power of two"),
        (lambda: CompactGA(pairs=0), "pairs"),
        (lambda: solve(OneMax(10**7), CompactGA(pairs=4096)), "1 GiB a generation"),
        (lambda: LZWGA(genes=0), "genes must be at least 1"),
        (lambda: RunLengthEDA(max_switches=1.5), "whole number"),
        (lambda: solve(OneMax(10**9), CompactGA()), "limit of n = 10,000,000"),
        (lambda: solve(OneMax(10**9), LZWGA()), "limit of n = 100,000,000"),
        (lambda: solve(OneMax(10**8), LZWGA(population=1000)), "population of 1,000 is past the limit"),
    ],
)
def test_algorithm_rejects_invalid_settings(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
