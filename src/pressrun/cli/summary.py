"""The closing summary: what happened, why records failed, and what to type next."""

from collections import Counter
from collections.abc import Iterable, Iterator

from pressrun.app.options import DEFAULT_STATE, RunOptions
from pressrun.app.result import RunResult
from pressrun.cli.printing import command_line, counted
from pressrun.model.outcomes import DeadLetter, JobTerminalStatus, Remark

_SHOWN_CAUSES = 8
_SHOWN_LINES = 5
_COUNTED_CAUSES = 1000


def summary_lines(result: RunResult, options: RunOptions, elapsed_s: float) -> Iterator[str]:
    totals = Counter(result.totals)
    failed = totals[JobTerminalStatus.DEAD_LETTERED]
    kept = totals[Remark.KEPT] + totals[Remark.KEPT_OLD_TEMPLATE]
    earlier = totals[JobTerminalStatus.SKIPPED] - totals[Remark.DUPLICATE] - kept
    parts = [f"{counted(totals[JobTerminalStatus.COMMITTED], 'document')} delivered to {options.out}"]
    parts += [f"{earlier:,} delivered earlier"] if earlier else []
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
    if failed:
        yield ""
        yield from _causes(result.iter_failures())
    if advice := list(_advice(result, options, totals)):
        yield ""
        yield from advice


def _causes(letters: Iterable[DeadLetter]) -> Iterator[str]:
    counts: Counter[str] = Counter()
    places: dict[str, list[int]] = {}
    examples: dict[str, str] = {}
    total = 0
    for letter in letters:
        total += 1
        cause = f"{letter.error_code}  {letter.cause[:200]}"
        if cause in counts or len(counts) < _COUNTED_CAUSES:
            counts[cause] += 1
            if counts[cause] <= _SHOWN_LINES:
                places.setdefault(cause, []).append(letter.source_line or letter.source_offset)
            detail = letter.error_message.partition("\n")[2].partition("\n")[0]
            examples.setdefault(cause, "" if detail.startswith("error: ") else detail[:200])
    shown = counts.most_common(_SHOWN_CAUSES)
    for cause, count in shown:
        more = f" and {count - _SHOWN_LINES:,} more" if count > _SHOWN_LINES else ""
        example = f"{'; the first' if count > 1 else ''}: {examples[cause]}" if examples[cause] else ""
        yield f"{count:>7,}  {cause}"
        yield f"{'':9}{'line' if count == 1 else 'lines'} {', '.join(map(str, places[cause]))}{more}{example}"
    if others := total - sum(count for _, count in shown):
        yield f"{others:>7,}  with other causes"


def _advice(result: RunResult, options: RunOptions, totals: Counter[str]) -> Iterator[str]:
    if outdated := totals[Remark.TEMPLATE_CHANGED] + totals[Remark.KEPT_OLD_TEMPLATE]:
        yield (
            f"The template has changed since the delivery of {counted(outdated, 'document')}: add "
            "--overwrite to replace them, or --keep-existing to keep them and retry only the failures."
        )
    if totals[Remark.CHANGED]:
        yield (
            f"{counted(totals[Remark.CHANGED], 'record')} would change what is already there: add "
            "--overwrite to replace it, or --keep-existing to keep it."
        )
    if result.missing:
        checked = counted(result.sampled, "delivered document")
        yield (
            f"Missing from {options.out}: {len(result.missing):,} of {checked} checked, such as "
            f"{result.missing[0]}. Add --overwrite to make them again, or --collected if a consumer takes "
            "them away."
        )
    if result.events_pending:
        yield (
            f"{counted(result.events_pending, 'event')} could not be written to the events folder. The state "
            "keeps them: mend the folder, and type the same command again, with --events."
        )
    if totals[JobTerminalStatus.DEAD_LETTERED]:
        words = ["pressrun", "failures"]
        words += ["--state", options.state] if options.state != DEFAULT_STATE else []
        words += ["--run-id", options.run_id] if options.run_id else []
        yield f"To see each failure in full: {command_line(*words)}"
        again = "with another --run-id" if options.run_id else "again"
        yield f"Once they are mended, type the same command {again}. It skips what is delivered."
