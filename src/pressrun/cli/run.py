"""`pressrun run`."""

from time import monotonic
from typing import Annotated, Any

from cyclopts import Parameter

from pressrun.cli.arguments import MAKING, OUTPUT, taking
from pressrun.cli.exits import Exit, exit_code_of
from pressrun.cli.logs import log_to_standard_error
from pressrun.cli.shared import Json, JsonLogs
from pressrun.options.groups import DeliveryOptions, MailOptions, Options, ServiceOptions
from pressrun.options.values import gather
from pressrun.workers.launch import early_worker


@taking(*MAKING, DeliveryOptions, ServiceOptions, MailOptions)
def run(
    *,
    json: Annotated[Json, Parameter(group=OUTPUT)] = False,
    json_logs: Annotated[JsonLogs, Parameter(group=OUTPUT)] = False,
    **given: Any,
) -> Exit:
    """Make one PDF of each record. Typing the same command again is safe, and does what is left.

    Each option but those for mail may also come from a variable, such as PRESSRUN_OUT, and all but --json and
    --json-logs from pressrun.toml.
    """
    log_to_standard_error(as_json=json_logs)
    return exit_code_of(lambda: run_and_report(gather(given), as_json=json), as_json=json)


def run_and_report(options: Options, *, as_json: bool) -> Exit:
    with early_worker(options):
        return _run_and_report(options, as_json)


def _run_and_report(options: Options, as_json: bool) -> Exit:
    # Here, so that the worker starts meanwhile.
    from pressrun.cli.progress import Progress
    from pressrun.cli.summary import conclude
    from pressrun.press.press import Press

    started = monotonic()
    with Press.with_options(options) as press:
        records = press.read_source()
        mail = press.parts.mail
        with Progress(records.source.count_lines, (lambda: mail.accepted) if mail else None) as progress:
            result = press.deliver(
                records.manifests, records.fingerprint(), probes=[progress], **records.lineage
            )
    return conclude(result, options.delivery, monotonic() - started, as_json=as_json)
