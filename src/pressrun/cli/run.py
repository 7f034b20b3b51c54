"""`pressrun run`."""

from contextlib import ExitStack
from time import monotonic
from typing import Annotated

from cyclopts import Parameter

from pressrun.cli.arguments import REPORTING, Delivering, Limits, Making, Operating, Source, given
from pressrun.cli.exits import Exit, exit_code_of
from pressrun.cli.logs import log_to_standard_error
from pressrun.cli.progress import Progress
from pressrun.cli.shared import Json, JsonLogs
from pressrun.cli.summary import conclude
from pressrun.options.run import RunOptions
from pressrun.press.running import MainJob


def run(
    source: Source = None,
    /,
    *,
    making: Making | None = None,
    delivering: Delivering | None = None,
    limits: Limits | None = None,
    operating: Operating | None = None,
    json: Annotated[Json, Parameter(group=REPORTING)] = False,
    json_logs: Annotated[JsonLogs, Parameter(group=REPORTING)] = False,
) -> Exit:
    """Make one PDF of each record. Typing the same command again is safe, and does what is left.

    Each option may also come from a variable, such as PRESSRUN_OUT, and all but --json and --json-logs from
    pressrun.toml.
    """
    log_to_standard_error(as_json=json_logs)
    arguments = given(making, delivering, limits, operating, source=source)
    return exit_code_of(lambda: run_and_report(RunOptions.gather(arguments), as_json=json), as_json=json)


def run_and_report(options: RunOptions, *, as_json: bool) -> Exit:
    started = monotonic()
    with ExitStack() as cleanup:
        job = MainJob(options, cleanup)
        with Progress(job.source.count_lines) as progress:
            result = job.run(probes=[progress])
    return conclude(result, options, monotonic() - started, as_json=as_json)
