"""The `pressrun` command."""

import inspect
import os
import sys
from importlib import import_module
from typing import Any, Literal

from cyclopts import App, CycloptsError, Parameter, UnusedCliTokensError

from pressrun.cli.exits import Exit
from pressrun.cli.logs import log, log_to_standard_error
from pressrun.cli.streams import forgiving, open_closed_streams

# Each is imported only when it is used, from the module of its name.
_COMMANDS = {
    "Make documents": ("run", "retry", "merge", "mail", "serve"),
    "Write templates": ("demo", "init", "preview", "check", "fields"),
    "Operate": ("status", "failures", "verify", "receipts", "report", "events", "relay", "prune", "license"),
}
# What these print is their work, so they end when its reader has gone. Others only report on theirs.
_LISTINGS = ("status", "failures", "receipts", "events")


def _version() -> str:
    return str(import_module("importlib.metadata").version("pressrun"))


def _with_typed_flags(command: Any) -> Any:
    """Without the options that are not typed, since cyclopts takes most of a millisecond over each.

    All stay for --help, and for the suggestion that follows a flag that does not exist.
    """
    signature = inspect.signature(command)
    flags = {f"--{name.replace('_', '-')}": each for name, each in signature.parameters.items()}
    typed = {word.partition("=")[0] for word in sys.argv[2:] if word.startswith("-")} - {"-"}
    if hasattr(command, "__signature__") and typed <= flags.keys():
        kept = [
            each
            for flag, each in flags.items()
            if flag in typed or each.default is not None or each.kind is not each.KEYWORD_ONLY
        ]
        command.__signature__ = signature.replace(parameters=kept)
    return command


def run_command() -> None:
    open_closed_streams()
    app = App(
        name="pressrun",
        help="Turn records into PDFs, each exactly once. Start with: pressrun init TEMPLATE TABLE",
        version=_version,
        default_parameter=Parameter(negative=()),
        result_action="return_value",
    )
    asked = sys.argv[1] if len(sys.argv) > 1 else ""
    sys.stderr = forgiving(sys.stderr)
    if asked not in _LISTINGS:
        sys.stdout = forgiving(sys.stdout)
    is_known = any(asked in names for names in _COMMANDS.values())
    for group, names in _COMMANDS.items():
        for order, name in enumerate(names):
            if name == asked or not is_known:
                module = import_module(f"pressrun.cli.{name}")
                command = getattr(module, name, None) or module.app
                if isinstance(command, App):
                    command.group, command.sort_key = group, order
                    app.command(command, name=name)
                else:
                    command = _with_typed_flags(command) if is_known else command
                    app.command(command, name=name, group=group, sort_key=order)

    @app.command(group="Write templates", sort_key=99)
    def completion(shell: Literal["bash", "zsh", "fish"], /) -> None:
        """Print a script that completes commands and options in a shell."""
        print(app.generate_completion(shell=shell))

    log_to_standard_error()
    try:
        code = app(exit_on_error=False)
        sys.stdout.flush()
    except CycloptsError as error:  # It has printed the reason.
        if isinstance(error, UnusedCliTokensError) and asked in ("run", "check", "preview"):
            log.error(
                "give one source, the template as --template FILE, and quotes around a value with spaces"
            )
        code = Exit.REFUSED
    except OSError as error:
        if isinstance(error, BrokenPipeError):  # As in `pressrun failures | head`.
            code = Exit.BROKEN_PIPE
        elif asked in _LISTINGS:  # As in `pressrun receipts > receipts.csv` on a full disk.
            log.error("the listing is incomplete: %s", error)
            code = Exit.STOPPED
        else:
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(int(code or 0))
