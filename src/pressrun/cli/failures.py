"""`pressrun failures`."""

from collections.abc import Iterable
from textwrap import indent

import msgspec

from pressrun.cli.exits import Exit, exit_code_of
from pressrun.cli.printing import counted, print_csv, print_json, say
from pressrun.cli.shared import Flag, Json, RunId, State
from pressrun.cli.summary import cause_lines
from pressrun.model.outcomes import DeadLetter
from pressrun.operations import causes
from pressrun.press.history import RunHistory

_COLUMNS = ("source_offset", "source_line", "job_id", "target", "error_code", "error_message", "attempts")


def failures(
    *,
    state: State = None,
    run_id: RunId = None,
    by_cause: Flag = False,
    csv: Flag = False,
    json: Json = False,
) -> Exit:
    """List the records that a run could not deliver, and why.

    Parameters
    ----------
    by_cause
        Count them by cause.
    csv
        Print CSV that is safe to open in a spreadsheet.
    """

    def show() -> Exit:
        history = RunHistory(state, run_id)
        if csv:
            print_csv(
                _COLUMNS, ([getattr(letter, name) for name in _COLUMNS] for letter in history.failures())
            )
        elif json:
            objects = (
                causes.by_cause(history.failures())
                if by_cause
                else map(DeadLetter.to_dict, history.failures())
            )
            for item in objects:
                print_json(msgspec.to_builtins(item))
        elif by_cause:
            say(
                "\n".join(cause_lines(history.failures(), shown=1000))
                or f"0 failures in run {history.run_id}."
            )
        else:
            say(f"{counted(list_in_full(history.failures()), 'failure')} in run {history.run_id}.")
        return Exit.DELIVERED

    return exit_code_of(show, as_json=False)


def list_in_full(letters: Iterable[DeadLetter]) -> int:
    count = 0
    for letter in letters:
        count += 1
        place = f"line {letter.source_line}" if letter.source_line else f"offset {letter.source_offset}"
        say(f"{place}  {letter.error_code}  {letter.target.key if letter.target else ''}".rstrip())
        say(f"{indent(letter.error_message, '    ')}\n")
    return count
