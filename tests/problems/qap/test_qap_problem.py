import numpy as np
import pytest

from coinac import QAP, read_qap, solve
from tests.helpers import enumerate_optima, get_reproducible_fields


@pytest.mark.parametrize("scale", [1, 0.1])
@pytest.mark.parametrize("seed", range(8))
def test_qap_solve_finds_all_optimal_assignments(seed, scale, instruction_set):
    n = 3 + seed % 4
    rng = np.random.default_rng(seed)
    flow = rng.integers(-1, 3, (n, n)) * scale
    distance = rng.integers(0, 3, (n, n))
    min_cost, optima = enumerate_optima(n, lambda locations: (flow * distance[np.ix_(locations, locations)]).sum())
    result = solve(QAP(flow, distance), seed=1, threads=1)
    assert result.value == pytest.approx(min_cost)
    assert set(map(tuple, result.solutions.tolist())) == optima


def test_qap_result_is_independent_of_instruction_set(monkeypatch):
    matrix = np.random.default_rng(0).random((40, 40))
    problem = QAP(matrix, matrix.T)
    expected = get_reproducible_fields(solve(problem, seed=1, max_generations=2))
    monkeypatch.setenv("COINAC_NO_AVX2", "1")
    assert get_reproducible_fields(solve(problem, seed=1, max_generations=2)) == expected


@pytest.mark.parametrize(("name", "optimum"), [("bur26a", 5426670), ("nug30", 6124)])
def test_qap_solve_reaches_published_optimum(name, optimum, data_directory):
    problem = read_qap(data_directory / "qaplib" / f"{name}.dat")
    assert solve(problem, seed=1, target=optimum).value == optimum


@pytest.mark.parametrize(
    ("flow", "distance", "message"),
    [
        (np.ones((3, 3)), np.ones((4, 4)), "3 facilities"),
        (np.ones((3, 4)), np.ones((4, 4)), "square"),
        (np.full((3, 3), 10**9), np.full((3, 3), 10**9), "too large"),
    ],
)
def test_qap_rejects_invalid_input(flow, distance, message):
    with pytest.raises(ValueError, match=message):
        QAP(flow, distance)
