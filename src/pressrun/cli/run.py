"""`pressrun run`."""

from time import monotonic
from typing import Annotated, Any

from cyclopts import Group, Parameter

from pressrun.app.options import RunOptions
from pressrun.app.running import execute
from pressrun.cli.exits import Exit, exit_code_of
from pressrun.cli.printing import print_json, say
from pressrun.cli.progress import Progress
from pressrun.cli.summary import summary_lines
from pressrun.sources.opening import open_source

_JOB, _RECORDS, _AGAIN, _LIMITS, _REPORTS = (
    Parameter(group=Group(title, sort_key=order))
    for order, title in enumerate(("The job", "Records", "Running again", "Limits", "Reporting"))
)


def run(
    source: Annotated[str, _JOB, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    template: Annotated[str | None, _JOB] = None,
    out: Annotated[str | None, _JOB] = None,
    name: Annotated[str | None, _JOB] = None,
    manifests: Annotated[bool | None, _JOB] = None,
    date: Annotated[str | None, _JOB] = None,
    set: Annotated[list[str] | None, _RECORDS] = None,
    only: Annotated[list[str] | None, _RECORDS] = None,
    key: Annotated[str | None, _RECORDS] = None,
    job_id: Annotated[str | None, _RECORDS] = None,
    overwrite: Annotated[bool | None, _AGAIN] = None,
    keep_existing: Annotated[bool | None, _AGAIN] = None,
    collected: Annotated[bool | None, _AGAIN] = None,
    state: Annotated[str | None, _AGAIN] = None,
    run_id: Annotated[str | None, _AGAIN] = None,
    workers: Annotated[int | None, _LIMITS] = None,
    timeout: Annotated[float | None, _LIMITS] = None,
    max_memory: Annotated[str | None, _LIMITS] = None,
    events: Annotated[str | None, _REPORTS] = None,
    event_field: Annotated[list[str] | None, _REPORTS] = None,
    json: Annotated[
        bool, _REPORTS, Parameter(env_var="PRESSRUN_JSON", show_default=False, show_env_var=False)
    ] = False,
) -> Exit:
    """Make one PDF of each record. Typing the same command again is safe, and does what is left.

    Each option may also come from a variable, such as PRESSRUN_OUT.

    Parameters
    ----------
    source
        A JSON Lines file, or - for standard input.
    template
        A Typst file. With --manifests, the folder that templates must lie in.
    out
        The folder that the PDFs go to.
    name
        Each PDF's name, such as "{year}/{number}.pdf".
    manifests
        Each line is a manifest, with its own template and output.
    date
        What templates see as today, as YYYY-MM-DD. By default, the day the run first started.
    set
        NAME=VALUE: a field for every record. May be repeated.
    only
        FIELD=VALUE: take only these records. May be repeated.
    key
        A pattern for an explicit idempotency key.
    job_id
        A pattern for the job id. By default, the name.
    overwrite
        Replace documents that differ, and remake those that are missing.
    keep_existing
        Skip what is delivered, whatever has changed since.
    collected
        A consumer takes documents away, so missing ones are expected.
    state
        The folder that remembers what is delivered. By default, .pressrun
    run_id
        Name the run, and refuse to resume it if its input has changed.
    workers
        Processes that render. By default, the usable cores. 0 renders in this process, with no limits.
    timeout
        Seconds for one document. By default, 60.
    max_memory
        Memory for one worker. By default, 2GB.
    events
        A folder that gets one JSON file for each delivery and failure.
    event_field
        A field to copy into each event's metadata. May be repeated.
    json
        Print the summary as one JSON object.
    """
    given = locals()
    return exit_code_of(lambda: run_and_report(source, given, as_json=json), as_json=json)


def run_and_report(path: str, given: dict[str, Any], *, as_json: bool) -> Exit:
    started = monotonic()
    source, options = open_source(path), RunOptions.gather(given)
    with Progress(source) as progress:
        result = execute(source, options, probe=progress)
    if as_json:
        print_json(result.to_dict())
    else:
        say("\n".join(summary_lines(result, options, monotonic() - started)))
    return Exit.DELIVERED if result.ok else Exit.NEEDS_ATTENTION
