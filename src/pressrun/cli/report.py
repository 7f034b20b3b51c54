"""`pressrun report`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from pressrun.cli.exits import Exit, exit_code_of
from pressrun.cli.printing import print_json, say, write_output
from pressrun.cli.shared import All, Json, RunId, State
from pressrun.operations.report import report_page
from pressrun.press.batch_choice import open_batch


def report(
    *,
    output: Annotated[Path, Parameter(alias=["-o", "--out"])] = Path("report.html"),
    state: State = None,
    run_id: RunId = None,
    all: All = False,
    json: Json = False,
) -> Exit:
    """Write one self-contained HTML page about a batch.

    Parameters
    ----------
    output
        The page. Its failures may quote records, so only its owner may read it.
    """

    def work() -> Exit:
        with open_batch(state, run_id, whole_destination=all) as batch:
            write_output(output, report_page(batch).encode(), is_private=True)
        if json:
            print_json({"run_id": batch.run_id, "covered": batch.name, "output": str(output)})
        else:
            say(f"Wrote {output}, about {batch.name}.")
        return Exit.DELIVERED

    return exit_code_of(work, as_json=json)
