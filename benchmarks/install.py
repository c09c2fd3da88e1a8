"""Install from a wheel, the sdist and a git URL, each in a clean environment, and run the README's examples.

An optional argument names the Python interpreter to install for.
"""

import re
import shlex
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

from harness import Row, format_duration, print_rows, time_call

ROOT = Path(__file__).resolve().parents[1]


def run_command(*command, cwd):
    subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.DEVNULL)


def read_readme_blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.DOTALL)


def build_sdist(directory):
    run_command(sys.executable, "-m", "build", "--sdist", "--outdir", directory, "clone", cwd=directory)
    path = next(directory.glob("*.tar.gz"))
    with tarfile.open(path) as archive:
        assert not [name for name in archive.getnames() if "/tests/" in name]
    return path


def build_wheel(python, directory):
    run_command(python, "-m", "pip", "wheel", "--quiet", "--no-deps", "./clone", cwd=directory)
    path = next(directory.glob("*.whl"))
    with zipfile.ZipFile(path) as archive:
        names = set(archive.namelist())
    assert {"coinac/py.typed", "coinac/_kernels/decoder.pyi"} <= names
    assert {name.split("/")[0] for name in names if ".dist-info" not in name} == {"coinac"}
    return path


def run_readme_examples(environment):
    run_command(environment / "bin" / "python", "-c", "\n".join(read_readme_blocks("python")), cwd=environment)
    for line in "".join(read_readme_blocks("sh")).splitlines():
        arguments = shlex.split(line, comments=True)[1:]
        run_command(environment / "bin" / "coinac", *arguments, cwd=environment)


def measure_installations(python, directory):
    run_command("git", "clone", "--quiet", ROOT, "clone", cwd=directory)
    sdist = build_sdist(directory)
    wheel = build_wheel(python, directory)
    for source_type, source in {"wheel": wheel, "sdist": sdist, "git": f"git+{ROOT.as_uri()}"}.items():
        run_command(python, "-m", "venv", source_type, cwd=directory)
        environment = directory / source_type
        pip = environment / "bin" / "pip"
        seconds = time_call(run_command, pip, "install", "--quiet", source, cwd=directory).seconds
        run_readme_examples(environment)
        yield Row(f"Install from {source_type}", f"{format_duration(seconds)}; the README's examples run")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        print_rows(measure_installations(sys.argv[1] if sys.argv[1:] else sys.executable, Path(temporary_directory)))
