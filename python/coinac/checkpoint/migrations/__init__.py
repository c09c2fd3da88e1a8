"""Checkpoints of released formats, which are rewritten in each later format as they are opened."""

from coinac.checkpoint.identity import describe_problem
from coinac.checkpoint.migrations.format1 import convert_format_1
from coinac.checkpoint.migrations.format2 import convert_format_2
from coinac.checkpoint.snapshot import VERSION, Snapshot
from coinac.core.problem import Problem
from coinac.engine.engine import SearchEngine

CONVERTER_BY_VERSION = {1: convert_format_1, 2: convert_format_2}


def migrate_problem_description(snapshot: Snapshot, problem: Problem) -> None:
    """Accept a file that was written for the same arguments, when their default objective was another."""
    description = describe_problem(problem, problem.get_fingerprint_parts())
    former_description = describe_problem(problem, problem.get_format_2_fingerprint_parts())
    if snapshot.header.get("problem") == former_description != description:
        snapshot.header.update(problem=description, has_former_objective=True)


def migrate_snapshot(snapshot: Snapshot, engine: SearchEngine) -> None:
    """Rewrite `snapshot` in the current format. `engine` is the new run that it will be restored into."""
    for version in range(snapshot.header["version"], VERSION):
        CONVERTER_BY_VERSION[version](snapshot, engine)
