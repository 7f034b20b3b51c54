"""`pressrun retry`."""

from collections import Counter
from time import monotonic
from typing import Any

from msgspec.structs import asdict, replace

from pressrun.cli.arguments import taking
from pressrun.cli.exits import Exit, exit_code_of
from pressrun.cli.printing import print_json, say
from pressrun.cli.progress import Progress
from pressrun.cli.shared import All, Flag, Json, RunId, State
from pressrun.cli.summary import conclude
from pressrun.model.summary import ProcessingSummary
from pressrun.operations.retry import retry_failures
from pressrun.operations.stored_options import options_of_run
from pressrun.options.groups import DEFAULT_STATE, ServiceOptions, WorkerOptions
from pressrun.press.batch_choice import open_batch
from pressrun.press.result import RunResult


@taking(WorkerOptions, ServiceOptions)
def retry(
    *,
    state: State = None,
    run_id: RunId = None,
    all: All = False,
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
        changes = {**given, "template": template, "overwrite": overwrite or None}
        results = []
        with open_batch(state, run_id, whole_destination=all) as batch:
            for history in [run for run in batch.runs if next(batch.failures_of(run), None)]:
                started, options = monotonic(), options_of_run(history, changes)
                with Progress(lambda: None) as progress:
                    results.append(retry_failures(batch, history, options, [progress]))
                if not json:
                    delivery = replace(options.delivery, state=state or DEFAULT_STATE)
                    conclude(results[-1], delivery, monotonic() - started, as_json=False)
        ok = not [result for result in results if not result.ok]
        if json:
            print_json({**_summed(results, batch.run_id), "ok": ok})
        elif not results:
            say(f"There are no failures to retry in {batch.name}.")
        return Exit.DELIVERED if ok else Exit.NEEDS_ATTENTION

    return exit_code_of(work, as_json=json)


def _summed(results: list[RunResult], run_id: str) -> dict[str, Any]:
    """One summary for the retries of all the batch's runs. It bears the id of the last."""
    if not results:
        return asdict(ProcessingSummary(run_id=run_id))
    summary = results[-1].to_dict()
    for name in [name for name, value in summary.items() if type(value) is int]:
        summary[name] = sum(getattr(result, name) for result in results)
    summary["totals"] = sum((Counter(result.totals) for result in results), Counter())
    summary["missing"] = [name for result in results for name in result.missing]
    return summary
