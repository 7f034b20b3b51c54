"""All the runs of a state: how they stand, and dropping the details of old ones."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Literal

from msgspec import Struct

from pressrun.app.state import State
from pressrun.events.backlogs import StateBacklog
from pressrun.model.errors import RunLockedError
from pressrun.model.outcomes import JobTerminalStatus


class RunStatus(Struct, frozen=True, kw_only=True):
    run_id: str
    status: Literal["running", "finished", "stopped", "idle"]  # Idle: a host's run, which has no known end.
    purpose: str
    parent_id: str | None
    started_at: datetime
    out: str | None
    final_committed_offset: int
    committed: int
    skipped: int
    dead_lettered: int
    pruned: bool


def statuses(state: State, run_ids: list[str]) -> Iterator[RunStatus]:
    for run_id in run_ids:
        is_running = state.checkpoints.is_running(run_id)
        saved, recipe = state.checkpoints.load(run_id), state.recipes.load(run_id)
        if saved is None:
            continue
        run = saved.checkpoint
        ended: Literal["finished", "stopped"] = "finished" if state.recipes.is_finished(run_id) else "stopped"
        yield RunStatus(
            run_id=run_id,
            status="running" if is_running else ended if recipe else "idle",
            purpose=recipe.purpose if recipe else "run",
            parent_id=recipe.parent_id if recipe else None,
            started_at=datetime.fromtimestamp(run.started_us / 1e6, UTC),
            out=recipe.options["out"] if recipe else None,
            final_committed_offset=run.offset,
            committed=run.totals.get(JobTerminalStatus.COMMITTED, 0),
            skipped=run.totals.get(JobTerminalStatus.SKIPPED, 0),
            dead_lettered=run.totals.get(JobTerminalStatus.DEAD_LETTERED, 0),
            pruned=0 < run.offset == state.checkpoints.pruned_offset(run_id),
        )


def prune(state: State, older_than: timedelta) -> tuple[list[str], dict[str, str]]:
    """Returns the runs that were pruned, and for each old one that was not, why."""
    limit = datetime.now(UTC) - older_than
    runs = {run.run_id: run for run in statuses(state, state.checkpoints.run_ids())}
    unsettled, unsent = state.checkpoints.unsettled_runs(), StateBacklog(state.database).count_by_run()
    pruned, kept = [], {}
    for run_id, run in runs.items():
        # A run and its retries go together, since each holds part of the other's story.
        head = run.parent_id or run_id
        family = [other for other in runs.values() if head in (other.run_id, other.parent_id)]
        if run.pruned or not run.final_committed_offset or any(other.started_at > limit for other in family):
            continue
        recipe = state.recipes.load(run_id)
        if run_id in unsettled:
            kept[run_id] = "it has outcomes or events that are not written yet; run its command again"
        elif unsent.get(run_id) and recipe and recipe.has_webhook:
            kept[run_id] = "it has events for its webhook; use pressrun relay"
        else:
            kept[run_id] = "it is running"
            with suppress(RunLockedError), state.checkpoints.lock(run_id, patient=False):
                if run_id not in state.checkpoints.unsettled_runs():
                    state.checkpoints.prune(run_id)
                    pruned.append(run_id)
                    del kept[run_id]
    if pruned and not any(run.status == "running" for run in runs.values()):
        state.database.compact()  # It would keep a running writer waiting.
    return pruned, kept
