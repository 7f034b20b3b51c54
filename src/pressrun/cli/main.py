"""The `pressrun` command."""

import logging
import os
import sys
from importlib import import_module

from cyclopts import App, CycloptsError, Parameter

from pressrun.cli import demo, failures, run
from pressrun.cli.exits import Exit


def _version() -> str:
    return str(import_module("importlib.metadata").version("pressrun"))


def main() -> None:
    app = App(
        name="pressrun",
        help="Turn records into PDFs, and deliver each exactly once. Start with: pressrun demo",
        version=_version,
        default_parameter=Parameter(negative=()),
        result_action="return_value",
    )
    for command in (run.run, failures.failures, demo.demo):
        app.command(command)
    logging.basicConfig(format="pressrun: %(message)s")
    try:
        code = app(exit_on_error=False)
        sys.stdout.flush()
    except CycloptsError:  # It has printed the reason.
        code = Exit.REFUSED
    except BrokenPipeError:  # As in `pressrun failures | head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = Exit.BROKEN_PIPE
    sys.exit(int(code or 0))
