"""`pressrun prune`."""

from datetime import timedelta
from typing import Annotated

from cyclopts import Parameter, validators

from pressrun.cli.exits import Exit, exit_code_of
from pressrun.cli.printing import counted, print_json, say
from pressrun.cli.shared import Flag, Json, State
from pressrun.operations import prune as pruning
from pressrun.options.values import setting
from pressrun.state import stores as stored


def prune(
    *,
    older_than: Annotated[float, Parameter(validator=validators.Number(gte=0, lte=100_000))] = 90,
    force: Flag = False,
    state: State = None,
    json: Json = False,
) -> Exit:
    """Drop old runs' receipts, events and failures. What was delivered is never forgotten.

    Parameters
    ----------
    older_than
        Days since a run started.
    force
        Also drop unsent events, and failures whose records came from a stream.
    """

    def work() -> Exit:
        with stored.State(state or setting("state"), create=False) as opened:
            pruned, kept = pruning.prune(opened, timedelta(days=older_than), force=force)
        if json:
            print_json({"pruned": pruned, "kept": kept})
        else:
            say(f"{counted(len(pruned), 'run')} pruned.")
            for run_id, reason in kept.items():
                say(f"Run {run_id} is kept: {reason}.")
        return Exit.DELIVERED

    return exit_code_of(work, as_json=json)
