"""`pressrun init`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from pressrun.cli.exits import Exit, exit_code_of
from pressrun.cli.printing import command_line, say
from pressrun.operations.examples import example_names, write_example


def init(
    directory: Path = Path(),
    /,
    *,
    example: Annotated[str, Parameter(help=f"One of: {', '.join(example_names())}.")] = "invoice",
) -> Exit:
    """Write a working template, sample data and pressrun.toml into a folder.

    Parameters
    ----------
    directory
        It is made if need be. No file in it is replaced.
    """

    def work() -> Exit:
        for path in write_example(example, directory, keep_edits=False):
            say(f"  {path}")
        enter = f"  {command_line('cd', str(directory))}\n" if directory != Path() else ""
        say(
            f"\nNext:\n{enter}  pressrun preview --watch   # one record, again after each "
            "edit\n  pressrun run"
        )
        return Exit.DELIVERED

    return exit_code_of(work, as_json=False)
