"""Run the benchmark scripts that the arguments name, or all of them."""

import subprocess
import sys
from pathlib import Path

SCRIPT_NAMES = [
    "overview",
    "bits",
    "bits_targets",
    "bit_problems",
    "coin_paper",
    "tours_all",
    "proofs",
    "tours_short",
    "tours_long",
    "degenerate_instances",
    "black_boxes",
    "noise",
    "sequencing",
    "flowshop_and_qap",
    "fronts",
    "interfaces",
    "long_runs",
]

if __name__ == "__main__":
    for name in sys.argv[1:] or SCRIPT_NAMES:
        print(f"\n## {name}", flush=True)
        subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py")], check=True)
