"""What to do about a run's failures, by their cause.

--overwrite cannot be undone, so it is never the advice where an option may just have been forgotten.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from pressrun.cli.printing import command_line, counted
from pressrun.model.addresses import without_secrets
from pressrun.model.errors import ErrorCode
from pressrun.model.outcomes import DeadLetter, JobTerminalStatus, Remark
from pressrun.operations.causes import Cause
from pressrun.operations.conflicts import Conflict, conflicts_of
from pressrun.operations.setup.matching import nearest
from pressrun.options.groups import DEFAULT_STATE, DeliveryOptions
from pressrun.press.result import RunResult

_SHOWN = 3
_SAMPLED_FAILURES = 200
_MISSING_FIELD = re.compile(
    r"""missing field(?:: the record has no)? ["'](.+?)["']|the field '(.+)' in .* is missing"""
)


def state_words(options: DeliveryOptions) -> list[str]:
    return ["--state", without_secrets(options.state)] if options.state != DEFAULT_STATE else []


def advice_lines(result: RunResult, options: DeliveryOptions, causes: Sequence[Cause]) -> Iterator[str]:
    totals = Counter(result.totals)
    changed = totals[Remark.CHANGED] + totals[Remark.TEMPLATE_CHANGED]
    conflicts = conflicts_of(result.state, result.run_id, result.iter_failures()) if changed else []
    run = [*state_words(options), *(["--run-id", result.run_id] if options.run_id or options.shard else [])]
    if forgetful := [conflict for conflict in conflicts if conflict.forgotten]:
        # The other failures may well have the same cause.
        yield from _forgotten_options(forgetful, totals[JobTerminalStatus.COMMITTED])
    else:
        yield from map(_on_conflict, conflicts[:_SHOWN])
        if kept := totals[Remark.KEPT_OLD_TEMPLATE]:
            yield _on_template_edit(kept)
        if unknown := sum(
            cause.count for cause in causes if cause.cause.startswith("the target already holds")
        ):
            yield (
                f"{options.out} already holds {counted(unknown, 'file')} of these names that this state does "
                "not know. If an earlier run made them, give the options and the --state that it had. "
                "Otherwise give another --out, or add --keep-existing to keep them."
            )
        if result.missing:
            yield _on_missing_documents(result, options, is_overwrite_safe=not (changed or kept))
        if totals[JobTerminalStatus.DEAD_LETTERED] > changed:
            yield from _on_failures(result, options, causes, run)
    if options.run_id and (changed or totals[Remark.KEPT_OLD_TEMPLATE] or result.missing):
        yield "A named run is bound to its options, so give another --run-id with any of these."
    if causes:
        yield f"To see each failure in full:  {command_line('pressrun', 'failures', *run)}"


def _forgotten_options(conflicts: Sequence[Conflict], delivered: int) -> Iterator[str]:
    for conflict in conflicts[:_SHOWN]:
        options = " ".join(map(_typed, conflict.forgotten))
        yield f"Run {conflict.run_id} made {conflict.count:,} of these, and had what this command lacks:"
        yield f"  {options}"
    yield "They are untouched. Add that to the command. If you left it out on purpose, give another --out."
    if delivered:
        yield f"This run delivered {counted(delivered, 'new document')} without it. Do not send those yet."


def _on_conflict(conflict: Conflict) -> str:
    documents = counted(conflict.count, "document")
    if conflict.differences:
        differences = "; ".join(
            f"from {_typed(each.before)}, and not {_typed(each.now)}"
            if each.before
            else f"without {_typed(each.now)}"
            for each in conflict.differences
        )
        return (
            f"Run {conflict.run_id} made {conflict.count:,} of these {differences}. If the new ones are "
            "other documents, give another --out or --name. To replace the old ones, add --overwrite."
        )
    if conflict.changed == ("template",):
        return _on_template_edit(conflict.count)
    if conflict.changed == ("data",):
        return (
            f"The data of {documents} has changed since the delivery. If that is a correction, add "
            "--overwrite to replace what changed. If these are new documents, such as next month's, give "
            "another --out or --name. To leave them as they are, add --keep-existing."
        )
    return (
        f"The {' and '.join(conflict.changed)} of {documents} changed since the delivery. Undo the change, "
        "add --keep-existing to keep the documents or, if they are wrong, add --overwrite to replace them."
    )


def _on_template_edit(count: int) -> str:
    return (
        f"The template has changed since the delivery of {counted(count, 'document')}: add --keep-existing "
        "to keep them, or --overwrite to replace them. To redo only an earlier run's failures: "
        "pressrun retry --run-id ID"
    )


def _on_missing_documents(result: RunResult, options: DeliveryOptions, *, is_overwrite_safe: bool) -> str:
    if options.overwrite:  # A resumed run leaves alone what its checkpoint covers.
        remedy = "Run it once more"
    elif is_overwrite_safe and not options.keep_existing:
        remedy = "Add --overwrite"
    else:
        remedy = f"Type `{command_line('pressrun', 'verify', '--repair', '--all', *state_words(options))}`"
    checked = counted(result.sampled, "delivered document")
    return (
        f"Missing from {options.out}: {len(result.missing):,} of {checked} checked, such as "
        f"{result.missing[0]}. {remedy} to make them again, or add --collected if a consumer takes them away."
    )


def _on_failures(
    result: RunResult, options: DeliveryOptions, causes: Sequence[Cause], run: list[str]
) -> Iterator[str]:
    codes = {cause.error_code for cause in causes}
    retry = command_line("pressrun", "retry", *run)
    again = f"the same command {'with another --run-id' if options.run_id else 'again'}"
    if any(cause.cause.startswith("two records have one name") for cause in causes):
        yield (
            "Some records share a name. If they are separate documents, mend the source, or add a field to "
            "--name. If they are rows of one document, add --group-by COLUMN. With either option, give "
            "another --out, since the first record of each name is delivered already."
        )
    yield from (hints := field_hints(result.iter_failures()))
    if ErrorCode.TIMEOUT in codes:
        yield f"To give them more time:       {retry} --timeout SECONDS"
    if ErrorCode.WORKER in codes:
        yield f"To give them more memory:     {retry} --max-memory SIZE"
    if ErrorCode.RENDER in codes:
        # A stored record has its columns as the old template spelt them, so a retry may miss a mended name.
        has_delivered = sum(cause.count for cause in causes) < result.source_read
        keeping = ", with --keep-existing" if has_delivered and not options.keep_existing else ""
        yield f"After mending the template:   {again + keeping if hints else retry}"
    if codes != {ErrorCode.CONFLICT}:
        yield f"After mending the records:    {again}"


def field_hints(letters: Iterable[DeadLetter]) -> list[str]:
    """For fields that the first failed records lack, what was probably meant."""
    hints: dict[str, str] = {}
    for letter in islice(letters, _SAMPLED_FAILURES):
        found = _MISSING_FIELD.match(letter.cause)
        if not found or (name := found[1] or found[2]) in hints or not (manifest := letter.manifest):
            continue
        fields = list(manifest.data)
        if near := nearest(name, [field for field in fields if field != name]):
            hints[name] = f"Line {letter.source_line} has no field {name!r}. Did you mean {near!r}?"
        elif name not in fields:  # Otherwise it is lacking further in, as in a row of a list.
            hints[name] = (
                f"Line {letter.source_line} has no field {name!r}, only: {', '.join(fields[:20])}. "
                f"For a value that all documents share, add {_typed(('--set', f'{name}=VALUE'))}."
            )
    return list(hints.values())[:_SHOWN]


def _typed(words: Sequence[str]) -> str:
    return command_line(*words) if words[0].startswith("--") else " ".join(words)
