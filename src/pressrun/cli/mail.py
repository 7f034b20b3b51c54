"""`pressrun mail`."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from pressrun.channels.mail.rules import Permissions
from pressrun.cli.exits import Exit, exit_code_of
from pressrun.cli.logs import log as logger
from pressrun.cli.mail_summary import mail_lines
from pressrun.cli.printing import counted, print_csv, print_json, say
from pressrun.cli.shared import Flag, Json, State
from pressrun.model.errors import ConfigurationError, needing_extra
from pressrun.model.mail import MailResult
from pressrun.options.values import setting
from pressrun.press.batch import Batch
from pressrun.state import stores

if TYPE_CHECKING:
    from pressrun.operations.mail import BatchMail

_COLUMNS = (
    "time",
    "name",
    "status",
    "recipients",
    "answer",
    "sha256",
    "delivery_id",
    "run_id",
    "destination",
)
_PROGRESS_INTERVAL_S = 10

Names = Annotated[list[str] | None, Parameter(consume_multiple=True)]


def mail(
    names: list[str] | None = None,
    /,
    *,
    dry_run: str | None = None,
    test_to: str | None = None,
    mark_sent: Flag = False,
    resend: Names = None,
    corrections: Flag = False,
    release: Flag = False,
    log: Flag = False,
    out: str | None = None,
    run_id: str | None = None,
    all: Flag = False,
    source: str | None = None,
    password: str | None = None,
    state: State = None,
    json: Json = False,
) -> Exit:
    """Mail each document of the latest batch to its recipient, once. Typing it again is safe.

    The messages are described by the mail table of pressrun.toml, and the server by PRESSRUN_SMTP_URL.

    Parameters
    ----------
    names
        Take only these documents, such as 2027/1001.pdf.
    dry_run
        Write each message into this folder as an .eml file. Nothing is sent or recorded.
    test_to
        Send the first three messages to this address alone. Nothing is recorded.
    mark_sent
        Record the documents as sent, without sending them.
    resend
        Send only the documents of these names, whether they are in doubt, held or already sent.
    corrections
        Also send the documents that replace ones already mailed.
    release
        Also send the documents that were made by a run which this state does not know.
    log
        Print who was sent what, when, and the server's answer, as CSV.
    out
        Take the latest batch that went to this destination.
    run_id
        The batch of this run, in place of the latest.
    all
        Every document in the batch's destination, whichever run made it.
    source
        Where the records are now. By default, the run's source.
    password
        The run's pattern, if it has more than placeholders. No message may print a password.
    """

    def work() -> Exit:
        modes = {"--dry-run": dry_run, "--test-to": test_to, "--mark-sent": mark_sent, "--log": log}
        _check_flags(modes | {"--resend": resend}, {"--run-id": run_id, "--out": out})
        if log:
            return _print_log(state, as_json=json)
        with needing_extra("mail", "mail"):
            from pressrun.operations.mail import BatchMail
            from pressrun.operations.mail_batch import (
                check_is_meant,
                is_of_proofs,
                leaves_out_submissions,
                open_batch_to_mail,
            )

        chosen, is_trial = [*(resend or ()), *(names or ())], bool(dry_run or test_to)
        is_whole = all or bool(chosen and not run_id)  # A name may be that of an earlier batch.
        with open_batch_to_mail(state, run_id, out, is_whole=is_whole) as batch:
            if not (run_id or is_trial):
                check_is_meant(batch, out)
            permissions = Permissions(corrections=corrections, release=release, resend=bool(resend))
            proofs = is_trial or is_of_proofs(batch)
            task = BatchMail(
                batch, chosen, permissions, source=source, password=password, allows_proofs=proofs
            )
            with _showing_progress(task):
                if dry_run:
                    task.write_to(dry_run)
                elif test_to:
                    task.send_test(test_to)
                elif mark_sent:
                    task.mark_sent()
                else:
                    task.send()
            if not run_id and leaves_out_submissions(batch):
                logger.warning(
                    "some submitted documents are unsent, and in no batch. See: pressrun mail --all"
                )
            what = f"written to {dry_run}" if dry_run else f"sent to {test_to}" if test_to else "sent"
            choice = {"--state": state, "--run-id": run_id, "--out": out, "--source": source}
            again = [word for pair in choice.items() if pair[1] for word in map(str, pair)] + ["--all"] * all
            return _conclude(task.result, None if chosen else batch, what, again, as_json=json)

    return exit_code_of(work, as_json=json)


def _check_flags(modes: dict[str, object], others: dict[str, object]) -> None:
    for flag, value in (modes | others).items():
        if value in ("", []):  # An unset shell variable must not come to mean "send everything".
            raise ConfigurationError(f"{flag} is blank")
    given = [flag for flag, value in modes.items() if value]
    if len(given) > 1 and given != ["--dry-run", "--resend"]:
        raise ConfigurationError(f"{given[0]} and {given[1]} contradict each other: choose one")


def _conclude(result: MailResult, batch: Batch | None, what: str, again: list[str], *, as_json: bool) -> Exit:
    """`batch` is None where only some documents were named."""
    unfinished = batch.unfinished if batch else []
    dead_lettered = sum(1 for _ in batch.failures()) if batch and not result.stopped else 0
    ok = result.ok and not unfinished
    if as_json:
        error = {"error": result.stopped} if result.stopped else {}
        print_json(
            {**result.to_dict(), "dead_lettered": dead_lettered, "unfinished": unfinished, "ok": ok, **error}
        )
    else:
        say(
            "\n".join(
                [*mail_lines(result, f"{what}, of {batch.name}" if batch else what, again), *unfinished]
            )
        )
        if dead_lettered:
            say(f"{counted(dead_lettered, 'record')} made no document. See: pressrun failures")
    if result.stopped:
        logger.error("%s\nMend the cause, then type the same command again.", result.stopped)
        return Exit.STOPPED
    return Exit.DELIVERED if ok else Exit.NEEDS_ATTENTION


def _print_log(state: str | None, *, as_json: bool) -> Exit:
    with stores.State(state or setting("state"), create=False) as opened:
        rows = (
            (
                datetime.fromtimestamp(entry.at_us / 1e6, UTC).isoformat(timespec="seconds"),
                *(str(getattr(entry, column)) for column in _COLUMNS[1:]),
            )
            for entry in opened.mail.entries()
        )
        if as_json:
            for row in rows:
                print_json(dict(zip(_COLUMNS, row, strict=True)))
        else:
            print_csv(_COLUMNS, rows)
    return Exit.DELIVERED


@contextmanager
def _showing_progress(task: "BatchMail") -> Iterator[None]:
    done = threading.Event()

    def show() -> None:
        while not done.wait(_PROGRESS_INTERVAL_S):
            logger.log(logger.getEffectiveLevel(), "%s", next(mail_lines(task.result, "so far")))

    threading.Thread(target=show, name="pressrun-progress", daemon=True).start()
    try:
        yield
    finally:
        done.set()
