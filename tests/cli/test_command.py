import json
import re
import shlex

import openpyxl
import pytest

from coinac import solve
from coinac.cli import main
from coinac.cli.commands.bits import ALGORITHMS as BIT_ALGORITHMS
from coinac.formats import read_tours, read_tsp


@pytest.fixture
def run_command(capsys):
    """Return a function that runs a command line with seed 1, asserts that it succeeds, and returns its stdout."""

    def run(command_line):
        status = main([*command_line.split(), "--seed", "1"])
        stdout, stderr = capsys.readouterr()
        assert (status, stderr) == (0, "")
        return stdout

    return run


@pytest.fixture
def run_to_json(run_command):
    return lambda command_line: json.loads(run_command(f"{command_line} --json"), parse_constant=pytest.fail)


def test_command_matches_solve(run_to_json):
    result = solve(read_tsp("cloud.txt", "EUC_2D"), seed=1, max_evaluations=5000, within=0.1, max_solutions=7)
    fields = run_to_json("tsp cloud.txt --metric euc_2d --max-evaluations 5e3 --within 0.1 --max-solutions 7")
    assert fields["solutions"] == (result.solutions + 1).tolist()
    assert fields["history"]["best"] == result.history["best"].tolist()
    for name in ("value", "generations", "evaluations", "seed", "stop_reason", "algorithm", "archive_full"):
        assert fields[name] == getattr(result, name)


def test_summary_reports_problem_and_solutions(run_command):
    text = run_command("tsp towns.csv --start oslo --open")
    assert "4 cities in 2-D, open path\nOptimum:     3\n" in text
    assert text.endswith("3:  Oslo > =Bergen > Tromsø > $Bodø$\n")
    assert "(1 not shown" in run_command("tsp towns.csv --show 1")


@pytest.mark.parametrize(
    ("command_line", "value"),
    [
        ("tsp towns.csv", 6),
        ("tsp towns.csv --start Oslo --end =Bergen", 5),
        ("tsp ring.txt --paper --target 10", 10),
        ("tsp ring.txt --algorithm greedy-ga --target 10", 10),
        ("tsp bundled:I --max-generations 30", pytest.approx(9.414213562)),
        ("flowshop jobs.csv", 11),
        ("flowshop jobs.csv --objective flow-time", 15),
        ("qap two.dat", 10),
        ("bits royal-road 10^4 --block 16 --paper", 10_000),
        ("bits trap 1_024", 1024),
        *((f"bits onemax 64 --algorithm {name}", 64) for name in BIT_ALGORITHMS),
    ],
)
def test_command_finds_optimum(run_to_json, command_line, value):
    assert run_to_json(command_line)["value"] == value


def test_summary_reports_input_interpretation(run_command, run_to_json, working_directory):
    (working_directory / "old.csv").write_text(
        "Plan\nГород;x;y;Вес\nМосква;0;0;1\nКазань;4;3;1\nСамара;4;0;2\n", "cp1251"
    )
    note = "old.csv: encoding cp1251; coordinates from columns 'x', 'y', lines 3 to 5; names from column 'Город'"
    assert run_command("tsp old.csv").startswith(f"Read:        {note}; not used: 'Вес'\nProblem:")
    assert run_to_json("tsp old.csv")["read"] == [f"{note}; not used: 'Вес'"]


@pytest.mark.parametrize(
    ("command", "text", "expected_values"),
    [
        ("tsp", "Ort,Ost $,Nord (m)\nA,0,0\nB,3,4", [pytest.approx(1111.6, abs=0.1), 10]),
        ("tsp", ",A,B,C,D\nA,0,5,-1,7\nB,5,0,4,-1\nC,-1,4,0,6\nD,7,-1,6,0", [22, 9]),
        ("tsp", ",A,B,C\nA,0,5,9\nB,0,0,4\nC,0,0,0", [18, 9]),
        ("flowshop", "Work order,cut,weld\n101,1,9\n104,2,1", [11, 208]),
        ("flowshop", "job,cut,weld,all\nA,1,9,10\nB,2,1,3", [11, 22]),
    ],
)
def test_command_accepts_flags_suggested_for_ambiguous_table(capsys, working_directory, command, text, expected_values):
    (working_directory / "ambiguous.csv").write_text(text)
    assert main([command, "ambiguous.csv"]) == 2
    actual_values = []
    for suggestion in capsys.readouterr().err.partition(". Give ")[2].split(", or "):
        assert main([command, "ambiguous.csv", "--json", *shlex.split(re.split(" (?:if|for|to) ", suggestion)[0])]) == 0
        actual_values.append(json.loads(capsys.readouterr().out)["value"])
    assert actual_values == expected_values


def test_command_reads_and_writes_workbook(run_command):
    workbook = openpyxl.Workbook()
    for row in [("job", "cut", "weld"), ("A", 1, 9), ("B", 2, 1)]:
        workbook.active.append(row)
    workbook.save("jobs.xlsx")
    run_command("flowshop jobs.xlsx --sheet sheet --out plan.xlsx")
    assert [*openpyxl.load_workbook("plan.xlsx").active.values] == [("makespan", "1", "2"), (11, "A", "B")]


def test_bits_command_prints_long_bitstring_as_runs(run_to_json, run_command):
    assert run_to_json("bits onemax 1e7")["best"] == {"length": 10**7, "ones": 10**7, "runs": [[1, 10**7]]}
    assert run_command("bits onemax 1e7").endswith("10,000,000 ones\n")
    dense_command_line = "bits onemax 1e6 --algorithm compact-ga --max-generations 1"
    assert run_to_json(dense_command_line)["best"]["runs"] is None
    assert len(run_command(dense_command_line)) < 1000


def test_command_reports_pareto_front_for_multiple_objectives(run_to_json, run_command, working_directory):
    fields = run_to_json("tsp towns.csv tolls.csv")
    assert (fields["value"], fields["values"]) == (None, [[6, 20], [6, 20], [8, 4]])
    assert "12  15:  B > A" in run_command("flowshop jobs.csv --objective both --out front.csv")
    assert (working_directory / "front.csv").read_text().splitlines()[1:] == ["11,21,A,B", "12,15,B,A"]


def test_initial_option_reads_tours_written_by_out(run_to_json):
    fields = run_to_json("tsp cloud.txt --max-generations 20 --within 0.5 --most-different 2 --out best.TOUR")
    assert (read_tours("best.TOUR", read_tsp("cloud.txt")) + 1).tolist() == fields["solutions"]
    assert len(fields["solutions"]) == 2
    assert run_to_json("tsp cloud.txt --paper --max-generations 1 --initial best.TOUR")["value"] == fields["value"]


def test_checkpoint_option_resumes_run(run_to_json):
    command_line = "tsp cloud.txt --paper --max-generations"
    run_to_json(f"{command_line} 2 --checkpoint run.npz")
    assert run_to_json(f"{command_line} 1 --checkpoint run.npz")["generations"] == 2
    assert (
        run_to_json(f"{command_line} 5 --checkpoint run.npz")["history"] == run_to_json(f"{command_line} 5")["history"]
    )


@pytest.mark.parametrize(
    ("command_line", "titles"),
    [
        ("tsp towns.csv", ["length 6", "edges of 2 tours"]),
        ("tsp towns.csv --most-different 2", ["2 solutions, with what differs from the first in colour"]),
        ("tsp towns.csv tolls.csv", ["front of 2 points"]),
        ("flowshop jobs.csv", ["makespan 11"]),
        ("qap two.dat", ["from location"]),
        ("bits onemax 100", ["100 ones in 100 bits"]),
    ],
)
def test_plot_option_draws_expected_panels(run_command, working_directory, command_line, titles):
    run_command(f"{command_line} --plot figure.svg")
    assert all(f"<!-- {title} -->" in (working_directory / "figure.svg").read_text("utf-8") for title in titles)


@pytest.mark.parametrize(
    ("command_line", "expected_message"),
    [
        ("", "COMMAND"),
        ("tsp absent.csv", "absent.csv: No such file"),
        ("tsp two.dat", "two.dat, line 1"),
        ("tsp bundled:IX", "I, II, III, IV, V"),
        ("tsp towns.csv --max-secs 1", "--max-secs"),
        ("tsp towns.csv --max-seconds -1", "--max-seconds must be"),
        ("tsp towns.csv --seed 1.5", "--seed must be a whole number"),
        ("tsp towns.csv --target nan", "--target"),
        ("tsp towns.csv --show -1", "--show must be"),
        ("tsp towns.csv --metric GEOM", "EUC_2D"),
        ("tsp towns.csv --start Rome", "--start must be one of the file's cities"),
        ("tsp towns.csv --algorithm greedy-ga --paper", "only one form"),
        ("tsp towns.csv tolls.csv --target 5", "single objective"),
        ("tsp towns.csv --out ./towns.csv", "would overwrite the input"),
        ("tsp towns.csv --checkpoint towns.csv", "would overwrite the input"),
        ("tsp towns.csv --out a.csv --checkpoint a.csv", "would overwrite --checkpoint"),
        ("tsp towns.csv --checkpoint jobs.csv", "not a checkpoint"),
        ("tsp towns.csv --out absent/a.csv", "does not exist"),
        ("tsp towns.csv --plot a.doc", ".png or .svg or .pdf"),
        ("tsp towns.csv --out jobs.csv --patience 0", "--patience must be"),
        ("qap two.dat --out a.tour", "ends in .csv"),
        ("flowshop jobs.csv --index 1", "one instance"),
        ("bits onemax many", "'many'"),
        ("bits onemax 1e30", "past the limit"),
        ("bits onemax 64 --block 8", "no blocks"),
        ("bits trap 100", "multiple"),
    ],
)
def test_command_reports_error_on_one_line_and_changes_no_file(
    capsys, working_directory, command_line, expected_message
):
    contents_before = {path: path.read_bytes() for path in working_directory.iterdir()}
    assert main(command_line.split()) == 2
    stdout, stderr = capsys.readouterr()
    assert (stdout, stderr.count("\n"), expected_message in stderr) == ("", 1, True), stderr
    assert {path: path.read_bytes() for path in working_directory.iterdir()} == contents_before


@pytest.mark.parametrize("command", ["", "tsp", "flowshop", "qap", "bits"])
def test_help_has_examples(capsys, command):
    with pytest.raises(SystemExit, match="0"):
        main([*command.split(), "--help"])
    assert f"\n  coinac {command}" in capsys.readouterr().out


def test_command_outputs_result_after_checkpoint_write_error(working_directory, capsys, monkeypatch):
    def raise_disk_full(file, **arrays):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("numpy.savez", raise_disk_full)
    assert main(["tsp", "cloud.txt", "--checkpoint", "run.npz", "--out", "best.csv"]) == 2
    stdout, stderr = capsys.readouterr()
    assert ("Best found" in stdout, (working_directory / "best.csv").exists()) == (True, True)
    assert stderr == "coinac: run.npz: No space left on device\n"


def test_checkpoint_option_restores_algorithm_by_default(run_to_json):
    run_to_json("tsp cloud.txt --paper --max-generations 2 --checkpoint run.npz")
    assert run_to_json("tsp cloud.txt --max-generations 3 --checkpoint run.npz")["algorithm"] == "COIN.paper()"
