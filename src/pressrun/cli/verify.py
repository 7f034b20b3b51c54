"""`pressrun verify`."""

from typing import Any

from pressrun.cli.arguments import taking
from pressrun.cli.exits import Exit, exit_code_of
from pressrun.cli.printing import counted, print_json, say, say_unfinished
from pressrun.cli.shared import All, Flag, Json, RunId, State
from pressrun.model.errors import ConfigurationError
from pressrun.operations import verify as verifying
from pressrun.operations.repair import repair_batch
from pressrun.options.groups import WorkerOptions
from pressrun.press.batch_choice import open_batch

_SHOWN_NAMES = 20


@taking(WorkerOptions)
def verify(
    *,
    state: State = None,
    run_id: RunId = None,
    all: All = False,
    repair: Flag = False,
    overwrite: Flag = False,
    source: str | None = None,
    json: Json = False,
    **given: Any,
) -> Exit:
    """Hold every receipt of a batch against the bytes in the store.

    Parameters
    ----------
    repair
        Remake missing documents, with their first date, where record, template and settings are unchanged.
    overwrite
        With --repair, replace altered documents too.
    source
        Where the records are, if not where the run read them.
    """

    def work() -> Exit:
        if overwrite and not repair:
            raise ConfigurationError("--overwrite goes with --repair")
        with open_batch(state, run_id, whole_destination=all) as batch:
            unfinished, found = batch.unfinished, verifying.verify(batch)
            checked, collected, repaired, events_pending = found.checked, found.collected, 0, 0
            all_failed = not checked and next(batch.failures(), None) is not None
            if repair and (wanted := found.missing | (found.altered if overwrite else {})):
                events_pending = repair_batch(batch, wanted, {**given, "source": source})
                damaged = found.missing | found.altered
                found = verifying.verify(batch, damaged)
                repaired = len(damaged) - len(found.missing) - len(found.altered)
        ok = not (found.missing or found.altered or events_pending or unfinished or all_failed)
        names = {
            "missing": [target.key for target in found.missing],
            "altered": [target.key for target in found.altered],
        }
        if json:
            totals = {
                "checked": checked,
                "collected": collected,
                "repaired": repaired,
                "events_pending": events_pending,
            }
            print_json(
                {
                    "run_id": batch.run_id,
                    "covered": batch.name,
                    "unfinished": unfinished,
                    "ok": ok,
                    **totals,
                    **names,
                }
            )
            return Exit.DELIVERED if ok else Exit.NEEDS_ATTENTION
        say(
            f"{batch.name[0].upper()}{batch.name[1:]}: {counted(checked, 'document')} checked, "
            f"{len(found.missing):,} missing, {len(found.altered):,} altered"
            f"{f', {repaired:,} repaired' if repair else ''}."
        )
        say_unfinished(unfinished)
        if all_failed:
            say("Every record failed, so there was nothing to check. See: pressrun failures")
        if collected:
            say(f"{collected:,} have been collected, as the run expects.")
        for fault, keys in names.items():
            for key in keys[:_SHOWN_NAMES]:
                say(f"  {fault}: {key}")
            if len(keys) > _SHOWN_NAMES:
                say(f"  and {len(keys) - _SHOWN_NAMES:,} more, which --json lists")
        if repair and (found.missing or (found.altered and overwrite)):
            say(
                "These cannot be made as they were: their record, template or settings have "
                "changed, or a later run has replaced them."
            )
        if found.missing and not repair:
            say("Add --repair to make the missing ones again.")
        if found.altered and not overwrite:
            say("Add --repair --overwrite to replace the altered ones.")
        if events_pending:
            say(f"{counted(events_pending, 'event')} could not be delivered yet.")
        return Exit.DELIVERED if ok else Exit.NEEDS_ATTENTION

    return exit_code_of(work, as_json=json)
