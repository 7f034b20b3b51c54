"""`pressrun retry`."""

from time import monotonic
from typing import Any

from msgspec.structs import asdict, replace

from pressrun.cli.arguments import taking
from pressrun.cli.exits import Exit, exit_code_of
from pressrun.cli.printing import print_json, say
from pressrun.cli.progress import Progress
from pressrun.cli.shared import Flag, Json, RunId, State
from pressrun.cli.summary import conclude
from pressrun.model.summary import ProcessingSummary
from pressrun.operations.retry import retry_failures
from pressrun.operations.stored_options import options_of_run
from pressrun.options.groups import DEFAULT_STATE, ServiceOptions, WorkerOptions
from pressrun.press.history import RunHistory


@taking(WorkerOptions, ServiceOptions)
def retry(
    *,
    state: State = None,
    run_id: RunId = None,
    template: str | None = None,
    overwrite: Flag = False,
    json: Json = False,
    **given: Any,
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
        options = options_of_run(history, {**given, "template": template, "overwrite": overwrite or None})
        with Progress(lambda: None) as progress:
            result = retry_failures(history, options, [progress])
        return conclude(
            result,
            replace(options.delivery, state=state or DEFAULT_STATE),
            monotonic() - started,
            as_json=json,
        )

    return exit_code_of(work, as_json=json)
