"""`pressrun status`."""

import msgspec

from pressrun.cli.exits import Exit, exit_code_of
from pressrun.cli.printing import print_json, say
from pressrun.cli.shared import Flag, Json, State
from pressrun.model.errors import ConfigurationError
from pressrun.operations.status import statuses
from pressrun.options.values import setting
from pressrun.state import stores as stored

_SHOWN_RUNS = 20
_HEADS = ("run", "status", "started", "records", "delivered", "skipped", "failed", "")


def status(*, state: State = None, run_id: str | None = None, all: Flag = False, json: Json = False) -> Exit:
    """Show the latest runs and their totals, newest first. It works during a run.

    Parameters
    ----------
    run_id
        Only this run.
    all
        Every run, and not only the last 20.
    """

    def show() -> Exit:
        with stored.State(state or setting("state"), create=False) as opened:
            run_ids = (
                [run_id] if run_id else opened.checkpoints.run_ids()[::-1][: None if all else _SHOWN_RUNS]
            )
            runs = list(statuses(opened, run_ids))
        if run_id and not runs:
            raise ConfigurationError(f"the state in {opened.address} has no run {run_id}")
        if json:
            print_json({"runs": msgspec.to_builtins(runs)})
            return Exit.DELIVERED
        rows: list[tuple[str, ...]] = [_HEADS]
        for run in runs:
            counts = (run.final_committed_offset, run.committed, run.skipped, run.dead_lettered)
            note = f"{run.purpose} of {run.parent_id}" if run.parent_id else run.out or ""
            started = f"{run.started_at.astimezone():%Y-%m-%d %H:%M}"
            rows.append(
                (
                    run.run_id,
                    run.status,
                    started,
                    *(f"{count:,}" for count in counts),
                    note + " (pruned)" * run.pruned,
                )
            )
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            cells = (
                format(cell, f"{side}{width}")
                for cell, side, width in zip(row, "<<<>>>><", widths, strict=True)
            )
            say("  ".join(cells).rstrip())
        return Exit.DELIVERED

    return exit_code_of(show, as_json=json)
