"""`pressrun mail`."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from pressrun.cli.exits import Exit, exit_code_of
from pressrun.cli.logs import log as logger
from pressrun.cli.mail_summary import mail_lines
from pressrun.cli.printing import counted, print_csv, print_json, say
from pressrun.cli.shared import Flag, Json, State
from pressrun.model.errors import ConfigurationError, needing_extra
from pressrun.options.values import setting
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
    *,
    dry_run: str | None = None,
    test_to: str | None = None,
    mark_sent: Flag = False,
    resend: Names = None,
    name: Names = None,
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
    dry_run
        Write each message into this folder as an .eml file. Nothing is sent or recorded.
    test_to
        Send the first three messages to this address alone. Nothing is recorded.
    mark_sent
        Record the documents as sent, without sending them.
    resend
        Send only the documents of these names, whether they are in doubt, held or already sent.
    name
        Take only the documents of these names.
    corrections
        Also send the documents that replace ones already mailed.
    release
        Also send the documents that were made by a run which this state does not know.
    log
        Print who was sent what, when, and the server's answer, as CSV.
    out
        Where the latest batch went, if that is not the configured destination.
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
        modes = {
            "--dry-run": dry_run,
            "--test-to": test_to,
            "--mark-sent": mark_sent or None,
            "--log": log or None,
        }
        chosen = [flag for flag, value in modes.items() if value is not None]
        if len(chosen) > 1 or (resend and chosen not in ([], ["--dry-run"])):
            flags = [*chosen, "--resend"]
            raise ConfigurationError(f"{flags[0]} and {flags[1]} contradict each other: choose one")
        if resend and name:
            raise ConfigurationError("--resend takes the names itself: leave out --name")
        for flag, value in {
            "--dry-run": dry_run,
            "--run-id": run_id,
            "--resend": resend,
            "--name": name,
        }.items():
            if value is not None and not value:  # An unset shell variable must not mean "send everything".
                raise ConfigurationError(f"{flag} is blank")
        if log:
            return _print_log(state, as_json=json)

        with needing_extra("mail", "mail"):
            from pressrun.channels.mail.rules import Permissions
            from pressrun.operations.mail import BatchMail, check_is_meant
        from pressrun.press.batch_choice import open_batch

        names, is_trial = resend or name or [], dry_run is not None or test_to is not None
        # A name may be that of an earlier batch.
        with open_batch(state, run_id, whole_destination=all or bool(names and not run_id)) as batch:
            if not (run_id or is_trial):
                check_is_meant(batch, out)
            permissions = Permissions(corrections=corrections, release=release, resend=bool(resend))
            task = BatchMail(
                batch,
                names,
                permissions,
                source=source,
                password=password,
                allows_proofs=bool(run_id) or is_trial,
            )
            with _showing_progress(task):
                if dry_run is not None:
                    task.write_to(dry_run)
                elif test_to is not None:
                    task.send_test(test_to)
                elif mark_sent:
                    task.mark_sent()
                else:
                    task.send()
            result, unfinished = task.result, [] if names else batch.unfinished
            dead_lettered = 0 if names else sum(1 for _ in batch.failures())
            ok = result.ok and not unfinished
            if json:
                about = {"run_id": batch.run_id, "dead_lettered": dead_lettered, "unfinished": unfinished}
                print_json({**result.to_dict(), **about, "ok": ok})
            else:
                what = f"written to {dry_run}" if dry_run else f"sent to {test_to}" if test_to else "sent"
                again = [*(["--state", state] if state else []), *(["--run-id", run_id] if run_id else [])]
                again += [*(["--out", out] if out else []), *(["--all"] if all else [])]
                say("\n".join([*mail_lines(result, f"{what}, of {batch.name}", again), *unfinished]))
                if dead_lettered:
                    say(f"{counted(dead_lettered, 'record')} made no document. See: pressrun failures")
        if result.stopped:
            logger.error("%s", f"{result.stopped}\nMend the cause, then type the same command again.")
            return Exit.STOPPED
        return Exit.DELIVERED if ok else Exit.NEEDS_ATTENTION

    return exit_code_of(work, as_json=json)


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
