"""Running a parsed command: read the problem, solve it, and print and write the result."""

import dataclasses
import sys
from argparse import Namespace
from typing import cast

import numpy as np

import coinac
from coinac import formats, permutations
from coinac.api.solve import solve
from coinac.cli import report
from coinac.cli.options import SOLVE_OPTIONS, get_option_values
from coinac.cli.paths import resolve_input_path, validate_output_paths
from coinac.core.algorithm import Algorithm
from coinac.core.problem import Problem
from coinac.core.result import Result
from coinac.formats.solutions import validate_output_path
from coinac.permutations.base import OrderingProblem
from coinac.runtime.validation import validate_integer
lazy from coinac.cli.figure import save_figure


def run_command(arguments: Namespace) -> None:
    """Run the subcommand. After an interrupt or a failed checkpoint write, output the partial result and re-raise."""
    arguments.files = [resolve_input_path(path) for path in arguments.files]
    if arguments.setups:
        arguments.setups = resolve_input_path(arguments.setups)
    if arguments.show is not None:
        validate_integer("--show", arguments.show, 0)
    if arguments.most_different is not None:
        validate_integer("--most-different", arguments.most_different, 1)
    validate_output_paths(arguments)

    input_notes: list[str] = []
    problem = arguments.read_problem(arguments, input_notes.append)
    algorithm = _create_algorithm(arguments)
    if arguments.out:
        validate_output_path(arguments.out, problem)
    options = {name: value for name, value in get_option_values(arguments, SOLVE_OPTIONS).items() if value is not None}
    if arguments.initial is not None:
        options["initial"] = formats.read_tours(arguments.initial, problem, encoding=arguments.encoding)

    try:
        result = solve(problem, algorithm, progress=sys.stderr.isatty(), **options)
    except (KeyboardInterrupt, OSError) as error:  # --out may be writable although the checkpoint's disk is full
        if partial_result := getattr(error, "result", None):
            _output_result(arguments, problem, partial_result, input_notes)
        elif isinstance(error, KeyboardInterrupt):
            print("coinac: interrupted before any solution was found", file=sys.stderr)
        raise
    _output_result(arguments, problem, result, input_notes)


def _create_algorithm(arguments: Namespace) -> Algorithm | None:
    """Return the requested algorithm, or None to use the checkpoint's algorithm or else the problem's default."""
    if arguments.algorithm is None and not arguments.paper:
        return None
    name = arguments.algorithm or next(iter(arguments.algorithms))
    algorithm_class = getattr(coinac, arguments.algorithms[name])
    if arguments.paper and not hasattr(algorithm_class, "paper"):
        raise ValueError(f"--paper applies to edaac and coin: {name} has only one form")
    algorithm: Algorithm = algorithm_class.paper() if arguments.paper else algorithm_class()
    return algorithm


def _output_result(arguments: Namespace, problem: Problem, result: Result, input_notes: list[str]) -> None:
    selection = result
    if arguments.most_different:  # an option of the permutation subcommands only
        selection = _select_most_different(cast(OrderingProblem, problem), result, arguments.most_different)
    alternative_count = arguments.most_different or arguments.alternatives
    print_count = alternative_count if arguments.show is None else arguments.show
    try:
        if arguments.json:
            print(report.format_json(problem, selection, input_notes), flush=True)
        else:
            header = report.format_header(problem, input_notes)
            print(header, result, *report.format_solutions(problem, selection, print_count), sep="\n", flush=True)
    finally:  # write the files even if stdout is a closed pipe
        if arguments.out:
            _write_solutions(arguments.out, problem, selection, print_count)
        if arguments.plot:
            save_figure(arguments.plot, problem, selection, compare_solutions=bool(alternative_count))


def _select_most_different(problem: OrderingProblem, result: Result, count: int) -> Result:
    """Return a copy of `result` with only its `count` most different solutions, in their original order."""
    selected = {solution.tobytes() for solution in permutations.most_different(problem, result, count)}
    is_selected = np.array([solution.tobytes() in selected for solution in result.solutions])
    return dataclasses.replace(result, solutions=result.solutions[is_selected], values=result.values[is_selected])


def _write_solutions(path: str, problem: Problem, result: Result, print_count: int | None) -> None:
    if path.lower().endswith(".tour"):  # a suffix that only `coinac tsp` accepts
        formats.write_tours(path, cast(OrderingProblem, problem), result)
    elif problem.create_presenter().writes_all_solutions:
        formats.write_csv(path, problem, result)
    else:
        indices = report.select_printed_indices(problem, result, print_count or None)
        formats.write_csv(path, problem, result.solutions[indices])
