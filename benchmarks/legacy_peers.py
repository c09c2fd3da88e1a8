"""Calls to the peers that have no build for this Python. They run in a separate environment.

Run as a script there, this module reads a request on stdin and writes the reply to a file.
It must not import coinac.
"""

import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import time_call

PEER_PYTHON = Path(__file__).parents[1] / ".venv-peers" / "bin" / "python"


def call_peer(function, *arguments):
    """Call a function of this module in the peers' environment. The arguments and the result are sent as JSON."""
    with tempfile.TemporaryDirectory() as directory:
        reply_path = Path(directory) / "reply.json"
        request = json.dumps([function.__name__, arguments])
        subprocess.run([PEER_PYTHON, "-E", __file__, reply_path], input=request, text=True, check=True)
        return json.loads(reply_path.read_text())


def run_elkai(settings, instance):
    """Return LKH's tour, with cities numbered from 1, and the elapsed seconds."""
    from elkai import _elkai

    return time_call(_elkai.solve_problem, settings, instance)


def run_gomea_on_landscapes(name, seeds, targets, max_evaluations):
    """Return the evaluations to each target and the seconds, with a linkage tree and interleaved populations."""
    from bit_objectives import build_standard_landscape

    return [
        _run_gomea_to_target(build_standard_landscape(name, seed, seeds[0]), seed, target, max_evaluations)
        for seed, target in zip(seeds, targets, strict=True)
    ]


def _run_gomea_to_target(landscape, seed, target, max_evaluations):
    import gomea

    values = []

    class Fitness(gomea.fitness.BBOFitnessFunctionDiscrete):
        def objective_function(self, _, bits):
            values.append(landscape.evaluate(bits))
            return values[-1]

    fitness = Fitness(landscape.n, value_to_reach=target)
    linkage = gomea.linkage.LinkageTree()
    search = gomea.DiscreteGOMEA(
        fitness=fitness, linkage_model=linkage, random_seed=seed, max_number_of_evaluations=max_evaluations
    )
    seconds = time_call(search.run).seconds
    evaluations = len(values) if max(values) >= target else math.inf
    return evaluations, seconds


def run_gomea_on_hidden_target(target, seed, settings):
    """Return whether gomea found the bits of `target`, and the elapsed seconds."""
    import gomea

    expected = np.array(target, dtype=np.int8)

    class MatchCount(gomea.fitness.BBOFitnessFunctionDiscrete):
        def objective_function(self, _, bits):
            return np.count_nonzero(bits == expected)

    # gomea holds no reference to `fitness` or `linkage`, so they must stay in variables.
    fitness = MatchCount(len(expected), value_to_reach=len(expected))
    linkage = gomea.linkage.Univariate()
    search = gomea.DiscreteGOMEA(
        fitness=fitness, linkage_model=linkage, random_seed=seed, max_number_of_seconds=5, **settings
    )
    output, seconds = time_call(search.run)
    return bool(output["best_obj_val"][-1] == len(expected)), seconds


if __name__ == "__main__":
    function_name, function_arguments = json.load(sys.stdin)
    Path(sys.argv[1]).write_text(json.dumps(globals()[function_name](*function_arguments)))
