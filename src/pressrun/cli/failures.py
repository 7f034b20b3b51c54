"""`pressrun failures`."""

from textwrap import indent
from typing import Annotated

from cyclopts import Parameter

from pressrun.app.destination import local_folder
from pressrun.app.history import RunHistory
from pressrun.app.options import DEFAULT_STATE, variable
from pressrun.cli.exits import Exit, exit_code_of
from pressrun.cli.printing import counted, print_json, say


def failures(
    *,
    state: str | None = None,
    run_id: str | None = None,
    json: Annotated[bool, Parameter(env_var="PRESSRUN_JSON", show_default=False, show_env_var=False)] = False,
) -> Exit:
    """List the records that a run could not deliver, and why.

    Parameters
    ----------
    state
        The run's state folder. By default, .pressrun
    run_id
        By default, the latest run.
    json
        Print one JSON object a line, each with the whole record.
    """

    def show() -> Exit:
        folder = local_folder(state or variable("state") or DEFAULT_STATE, "--state")
        history = RunHistory(folder, run_id or variable("run_id"))
        count = 0
        for letter in history.failures():
            count += 1
            if json:
                print_json(letter.to_dict())
            else:
                place = (
                    f"line {letter.source_line}" if letter.source_line else f"offset {letter.source_offset}"
                )
                say(f"{place}  {letter.error_code}  {letter.target.key if letter.target else ''}".rstrip())
                say(f"{indent(letter.error_message, '    ')}\n")
        if not json:
            say(f"{counted(count, 'failure')} in run {history.run_id}.")
        return Exit.DELIVERED

    return exit_code_of(show, as_json=False)
