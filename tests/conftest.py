import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.timing import FakeClock

pytest.register_assert_rewrite("tests.helpers")
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
os.environ["MPLBACKEND"] = "Agg"

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def data_directory():
    if not os.environ.get("COINAC_DATA"):
        pytest.skip("COINAC_DATA is not set to the directory of public instances")
    return Path(os.environ["COINAC_DATA"]).resolve()


@pytest.fixture
def clock(monkeypatch):
    fake_clock = FakeClock()
    monkeypatch.setattr(time, "perf_counter", fake_clock)
    return fake_clock


@pytest.fixture(params=["widest", "baseline"])
def instruction_set(request, monkeypatch):
    """Run a test twice: with the widest vector instructions that the CPU supports, and with none."""
    monkeypatch.delenv("COINAC_NO_AVX2", raising=False)
    monkeypatch.delenv("COINAC_NO_AVX512", raising=False)
    if request.param == "baseline":
        monkeypatch.setenv("COINAC_NO_AVX2", "1")
    if request.param == "no avx512":  # Only the decoder's tests use this parameter.
        monkeypatch.setenv("COINAC_NO_AVX512", "1")


@pytest.fixture
def run_example(tmp_path):
    """Return a function that runs an example with `--quick`, writing figures to `tmp_path`, and returns its stdout."""

    def run_script(name):
        command = [sys.executable, "-W", "error", ROOT / "examples" / f"{name}.py", "--quick", "--out", tmp_path]
        process = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
        assert process.returncode == 0, process.stderr
        return process.stdout

    return run_script


@pytest.fixture(autouse=True)
def close_figures():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
