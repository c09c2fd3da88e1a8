"""Input above a size limit is rejected before memory is allocated for it. The test limits the address space."""

import os
import subprocess
import sys

import pytest

SCRIPT = """
import resource
import numpy as np
from coinac import *

with open("/proc/self/statm") as file:
    used_bytes = int(file.read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used_bytes + 2**28, used_bytes + 2**28))
for call in [
    lambda: TSP(np.broadcast_to(1.0, (10_001, 10_001))),
    lambda: TSP(np.broadcast_to(1.0, (50, 5000, 5000))),
    lambda: TSP.from_points(np.broadcast_to(1.0, (10**9, 2))),
    lambda: TSP.from_points(np.zeros((50_000, 2))).matrix,
    lambda: FlowShop(np.broadcast_to(1.0, (10**6, 10**3))),
    lambda: FlowShop(np.broadcast_to(1.0, (2000, 2000, 2000))),
    lambda: QAP(*np.broadcast_to(1.0, (2, 10**5, 10**5))),
    lambda: PermutationProblem(10**10),
    lambda: Search(PermutationProblem(50_000)),
    lambda: Search(PermutationProblem(50_000), COIN.paper()),
    lambda: Search(PermutationProblem(5000), COIN(population=10**6)),
    lambda: Search(PermutationProblem(5000), GreedyGA(population=10**6)),
    lambda: OneMax(10**16),
    lambda: Search(OneMax(10**9), CompactGA()),
    lambda: Search(OneMax(10**9), LZWGA()),
    lambda: BitString.from_runs([(1, 10**12)]).to_array(),
]:
    try:
        call()
    except ValueError as error:
        print(error)
"""


@pytest.mark.skipif(
    sys.platform != "linux" or "COINAC_CHECKED" in os.environ, reason="needs Linux and a build without sanitizers"
)
def test_oversized_input_is_rejected_before_allocation():
    process = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert process.stderr == ""
    assert ["limit" in line for line in process.stdout.splitlines()] == [True] * SCRIPT.count("lambda")
