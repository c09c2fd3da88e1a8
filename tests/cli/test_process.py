"""Behaviour that needs a subprocess: signals, pipes, locales and imports."""

import json
import os
import signal
import subprocess
import sys

import pytest

from tests.timing import wait_until

COMMAND = [sys.executable, "-m", "coinac"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and pipes")


@posix_only
@pytest.mark.parametrize("signal_name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_command_outputs_partial_result_on_signal(signal_name, working_directory):
    signal_number = signal.Signals[signal_name]
    expected_status = 130 if signal_name == "SIGINT" else -signal_number
    command_line = "tsp cloud.txt --max-generations 1000000000 --checkpoint run.npz --out best.csv --json"
    with subprocess.Popen(
        [*COMMAND, *command_line.split()],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal_number, signal.SIG_DFL),  # a background job may ignore it
    ) as process:
        wait_until(lambda: (working_directory / "run.npz").exists() or process.poll() is not None)
        process.send_signal(signal_number)
        stdout, stderr = process.communicate()
    fields = json.loads(stdout)
    assert (process.returncode, stderr, fields["stop_reason"]) == (expected_status, b"", "interrupted")
    assert (working_directory / "best.csv").read_text().splitlines()[1] == ",".join(
        map(str, [fields["value"], *fields["best"]])
    )


@posix_only
def test_command_writes_output_after_terminal_closes(working_directory):
    controller, terminal = os.openpty()
    command_line = "tsp cloud.txt --max-generations 1000000000 --checkpoint run.npz --out best.csv"
    with subprocess.Popen(
        [*COMMAND, *command_line.split()],
        stdout=terminal,
        stderr=terminal,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    ) as process:
        os.close(terminal)
        wait_until(lambda: (working_directory / "run.npz").exists() or process.poll() is not None)
        os.close(controller)
        process.send_signal(signal.SIGHUP)
    assert process.returncode == -signal.SIGHUP
    assert len((working_directory / "best.csv").read_text().splitlines()) > 1


@posix_only
def test_command_writes_output_silently_after_pipe_closes(working_directory):
    read_end, write_end = os.pipe()
    os.close(read_end)
    process = subprocess.run([*COMMAND, "tsp", "towns.csv", "--out", "a.csv"], stdout=write_end, stderr=subprocess.PIPE)
    os.close(write_end)
    assert (process.returncode, process.stderr, (working_directory / "a.csv").exists()) == (141, b"", True)


def test_command_avoids_slow_imports_and_supports_ascii_terminal():
    environment = {**os.environ, "PYTHONIOENCODING": "ascii", "PYTHONPROFILEIMPORTTIME": "1"}
    process = subprocess.run([*COMMAND, "tsp", "towns.csv"], capture_output=True, text=True, env=environment)
    assert (process.returncode, r"Troms\xf8" in process.stdout) == (0, True)
    imported = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"matplotlib", "tqdm", "moocore", "openpyxl", "pandas", "polars"}
