"""The closing summary: what happened, why records failed, and what to type next."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress

from pressrun.cli.exits import Exit
from pressrun.cli.mail_summary import mail_lines
from pressrun.cli.printing import command_line, counted, print_json, say
from pressrun.model.addresses import without_secrets
from pressrun.model.errors import StateError
from pressrun.model.outcomes import DeadLetter, JobTerminalStatus, Remark
from pressrun.model.summary import ProcessingSummary
from pressrun.operations.causes import by_cause
from pressrun.options.groups import DEFAULT_STATE, DeliveryOptions
from pressrun.press.result import RunResult


def conclude(result: RunResult, options: DeliveryOptions, elapsed_s: float, *, as_json: bool) -> Exit:
    if as_json:
        print_json(result.to_dict())
    else:
        say("\n".join(_summary_lines(result, options, elapsed_s)))
    return Exit.DELIVERED if result.ok else Exit.NEEDS_ATTENTION


def _summary_lines(result: RunResult, options: DeliveryOptions, elapsed_s: float) -> Iterator[str]:
    totals = Counter(result.totals)
    failed = totals[JobTerminalStatus.DEAD_LETTERED]
    kept = totals[Remark.KEPT] + totals[Remark.KEPT_OLD_TEMPLATE]
    earlier = totals[JobTerminalStatus.SKIPPED] - totals[Remark.DUPLICATE] - kept
    delivered = totals[JobTerminalStatus.COMMITTED] - totals[Remark.KEPT_UNREPORTED]
    parts = [f"{counted(delivered, 'document')} delivered to {options.out}"]
    parts += [f"{earlier:,} delivered earlier"] if earlier else []
    kept += totals[Remark.KEPT_UNREPORTED]
    parts += [f"{kept:,} kept as they were"] if kept else []
    parts += (
        [f"{counted(totals[Remark.DUPLICATE], 'repeated record')} skipped"]
        if totals[Remark.DUPLICATE]
        else []
    )
    parts += [f"{failed:,} failed"] if failed else []
    yield f"{', '.join(parts)}."
    resumed = result.fast_forwarded_by_checkpoint
    handled = result.source_read - resumed
    yield (
        f"Run {result.run_id}{f', resumed after {resumed:,}' if resumed else ''}: "
        f"{counted(handled, 'record')} in {elapsed_s:.1f} s."
    )
    yield from engine_lines(result)
    if failed:
        yield ""
        with suppress(StateError):  # The work is done, and a state that was lost since changes no exit code.
            yield from cause_lines(result.iter_failures())
    if result.mail:
        again = ["--state", options.state] * (options.state != DEFAULT_STATE)
        yield ""
        yield from mail_lines(result.mail, "sent", [*again, "--run-id", result.run_id])
    if advice := list(_advice(result, options, totals)):
        yield ""
        yield from advice


def engine_lines(summary: ProcessingSummary, shown: int = 3) -> Iterator[str]:
    """Which engine set the documents of a Word template, and what to change in Word for the fast one."""
    names = {"compiled": "the compiled engine", "libreoffice": "LibreOffice"}
    if shares := [f"{names[engine]} set {count:,}" for engine, count in summary.engines.items() if count]:
        yield f"Word template: {', '.join(shares)}."
    for reason, count in list(summary.engine_reasons.items())[:shown]:
        yield f"{count:>7,}  went to LibreOffice, which is slower, because {reason}"


def cause_lines(letters: Iterable[DeadLetter], shown: int = 8) -> Iterator[str]:
    causes = by_cause(letters)
    for cause in causes[:shown]:
        unlisted = cause.count - len(cause.first_lines)
        lines = ", ".join(map(str, cause.first_lines)) + (f" and {unlisted:,} more" if unlisted else "")
        example = f"{'; the first' if cause.count > 1 else ''}: {cause.example}" if cause.example else ""
        yield f"{cause.count:>7,}  {cause.error_code}  {cause.cause}"
        yield f"{'':9}{'line' if cause.count == 1 else 'lines'} {lines}{example}"
    if others := sum(cause.count for cause in causes[shown:]):
        yield f"{others:>7,}  with other causes"


def _advice(result: RunResult, options: DeliveryOptions, totals: Counter[str]) -> Iterator[str]:
    if outdated := totals[Remark.TEMPLATE_CHANGED] + totals[Remark.KEPT_OLD_TEMPLATE]:
        yield (
            f"The template has changed since the delivery of {counted(outdated, 'document')}: add "
            "--overwrite to replace them, or --keep-existing to keep them. To redo only an earlier run's "
            "failures: pressrun retry --run-id ID"
        )
    if totals[Remark.CHANGED]:
        yield (
            f"{counted(totals[Remark.CHANGED], 'record')} would change what is already there: add "
            "--overwrite to replace it, or --keep-existing to keep it."
        )
    if result.missing:
        checked = counted(result.sampled, "delivered document")
        # A resumed run leaves alone what its checkpoint covers, even with --overwrite.
        remedy = "Run it once more" if options.overwrite else "Add --overwrite"
        yield (
            f"Missing from {options.out}: {len(result.missing):,} of {checked} checked, such as "
            f"{result.missing[0]}. {remedy} to make them again, or add --collected if a consumer takes "
            "them away."
        )
    if options.run_id and (outdated or totals[Remark.CHANGED] or result.missing):
        yield "A named run is bound to its options, so give another --run-id with any of these."
    state = ["--state", without_secrets(options.state)] if options.state != DEFAULT_STATE else []
    if result.webhook_problem:
        relay = command_line("pressrun", "relay", *state, "--webhook", "URL")
        yield (
            f"{counted(result.events_pending, 'event')} not yet sent: {result.webhook_problem}. "
            f"To send them: {relay}"
        )
    elif result.events_pending:
        yield (
            f"{counted(result.events_pending, 'event')} could not be written to the events folder. The state "
            "keeps them: mend the folder, and type the same command again, with --events."
        )
    if totals[JobTerminalStatus.DEAD_LETTERED]:
        run = [*state, *(["--run-id", result.run_id] if options.run_id or options.shard else [])]
        yield f"To see each failure in full:  {command_line('pressrun', 'failures', *run)}"
        if (
            totals[JobTerminalStatus.DEAD_LETTERED]
            == totals[Remark.TEMPLATE_CHANGED] + totals[Remark.CHANGED]
        ):
            return  # Nothing needs mending.
        yield f"After mending the template:   {command_line('pressrun', 'retry', *run)}"
        yield (
            "After mending the records:    the same command "
            f"{'with another --run-id' if options.run_id else 'again'}"
        )
