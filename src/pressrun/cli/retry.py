"""`pressrun retry`."""

from time import monotonic

from msgspec.structs import asdict, replace

from pressrun.cli.arguments import Limits, Operating, given
from pressrun.cli.exits import Exit, exit_code_of
from pressrun.cli.printing import print_json, say
from pressrun.cli.progress import Progress
from pressrun.cli.shared import Flag, Json, RunId, State
from pressrun.cli.summary import conclude
from pressrun.model.config import ProcessingSummary
from pressrun.operations import retry as retrying
from pressrun.operations.stored_options import as_it_was_run
from pressrun.options.run import DEFAULT_STATE
from pressrun.press.history import RunHistory


def retry(
    *,
    state: State = None,
    run_id: RunId = None,
    template: str | None = None,
    overwrite: Flag = False,
    limits: Limits | None = None,
    operating: Operating | None = None,
    json: Json = False,
) -> Exit:
    """Run only the failures again, from their stored records, with the template as it is now.

    Parameters
    ----------
    template
        By default, the run's.
    overwrite
        Replace what runs before this one delivered. By default, as the run did.
    """

    def work() -> Exit:
        started, history = monotonic(), RunHistory(state, run_id)
        if next(history.failures(), None) is None:
            if json:
                print_json({**asdict(ProcessingSummary(run_id=history.run_id)), "ok": True})
            else:
                say(f"Run {history.run_id} has no failures to retry.")
            return Exit.DELIVERED
        changes = given(limits, operating, template=template, overwrite=overwrite or None)
        with as_it_was_run(history, changes) as options, Progress(lambda: None) as progress:
            result = retrying.retry(history, options, [progress])
        return conclude(
            result, replace(options, state=state or DEFAULT_STATE), monotonic() - started, as_json=json
        )

    return exit_code_of(work, as_json=json)
