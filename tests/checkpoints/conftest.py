import pytest

from coinac import solve
from tests.helpers import make_permutation_problem


@pytest.fixture
def checkpoint_path(tmp_path):
    """Return the path of a checkpoint of `make_permutation_problem()`, with seed 1, after 5 generations."""
    path = tmp_path / "run"
    solve(make_permutation_problem(), seed=1, max_generations=5, checkpoint=path)
    return path
