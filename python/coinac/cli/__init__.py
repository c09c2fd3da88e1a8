"""The `coinac` command: its entry point, exit statuses and error reporting."""

import io
import os
import re
import sys
import warnings
from collections.abc import Sequence

from coinac.cli.arguments import parse_arguments
from coinac.cli.commands import sequence
from coinac.cli.options import SOLVE_OPTIONS, format_flags
from coinac.cli.run import run_command
from coinac.formats import FormatError
from coinac.runtime.interrupts import unwind_on_termination

EXIT_ERROR = 2
EXIT_INTERRUPTED = 130  # 128 + SIGINT
EXIT_BROKEN_PIPE = 141  # 128 + SIGPIPE
# Library parameters that messages name, and that the command exposes as flags.
FLAG_PARAMETERS = (*SOLVE_OPTIONS, *sequence.READER_OPTIONS, "end", "index", "block")


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command with the arguments `argv`, by default those of the process, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # the terminal's encoding may lack characters of a name
    try:
        with unwind_on_termination(), warnings.catch_warnings():
            warnings.showwarning = _print_warning
            run_command(parse_arguments(argv))
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # otherwise the flush at exit raises again
        return EXIT_BROKEN_PIPE
    except (ValueError, OSError, MemoryError) as error:
        print(f"coinac: {_format_error(error)}", file=sys.stderr)
        return EXIT_ERROR
    return 0


def _print_warning(message: Warning | str, *args: object, **kwargs: object) -> None:
    text = re.sub(r"max_(seconds|evaluations)", _convert_parameter_to_flag, str(message))
    print(f"coinac: {text}", file=sys.stderr)


def _format_error(error: Exception) -> str:
    """Return the error's message on one line, with parameter names replaced by their flags."""
    if isinstance(error, MemoryError):
        return "there is not enough memory for this problem"
    if isinstance(error, FormatError):
        message = error.format_message(format_flags)
    elif isinstance(error, OSError) and error.filename:
        message = f"{error.filename}: {error.strerror}"
    else:
        message = str(error)
    leading_parameter = rf"^`?({'|'.join(FLAG_PARAMETERS)})`?(?= must| is)"
    message = re.sub(leading_parameter, _convert_parameter_to_flag, message)
    return " ".join(message.splitlines())


def _convert_parameter_to_flag(match: re.Match[str]) -> str:
    return "--" + match[0].strip("`").replace("_", "-")
