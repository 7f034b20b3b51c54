"""`pressrun report`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from pressrun.cli.exits import Exit, exit_code_of
from pressrun.cli.printing import print_json, say, write_output
from pressrun.cli.shared import Json, RunId, State
from pressrun.operations.report import report_page
from pressrun.press.history import RunHistory


def report(
    *,
    output: Annotated[Path, Parameter(alias=["-o", "--out"])] = Path("report.html"),
    state: State = None,
    run_id: RunId = None,
    json: Json = False,
) -> Exit:
    """Write one self-contained HTML page about a run.

    Parameters
    ----------
    output
        The page. Its failures may quote records, so only its owner may read it.
    """

    def work() -> Exit:
        history = RunHistory(state, run_id)
        write_output(output, report_page(history).encode(), is_private=True)
        if json:
            print_json({"run_id": history.run_id, "output": str(output)})
        else:
            say(f"Wrote {output}, about run {history.run_id}.")
        return Exit.DELIVERED

    return exit_code_of(work, as_json=json)
