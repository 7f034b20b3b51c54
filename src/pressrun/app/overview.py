"""All the runs of a state: how they stand, and dropping the details of old ones."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from typing import Literal

from msgspec import Struct

from pressrun.app.history import RunHistory
from pressrun.app.state import State
from pressrun.events.backlogs import StateBacklog
from pressrun.model.errors import RunLockedError
from pressrun.model.outcomes import JobTerminalStatus
from pressrun.state.relaying import RelayStore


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


def prune(state: State, older_than: timedelta, *, force: bool) -> tuple[list[str], dict[str, str]]:
    """Returns the runs that were pruned, and for each old one that was not, why."""
    limit = datetime.now(UTC) - older_than
    runs = list(statuses(state, state.checkpoints.run_ids()))
    # A run and its retries go together, since each holds part of the other's story.
    families: defaultdict[str, list[RunStatus]] = defaultdict(list)
    for run in runs:
        families[run.parent_id or run.run_id].append(run)
    relayed = RelayStore(state.database).begun()
    owing = {
        run.run_id
        for run in runs
        if run.run_id in relayed or ((recipe := state.recipes.load(run.run_id)) and recipe.receiver)
    }
    unsent = StateBacklog(state.database, owing.__contains__).count_by_run()
    pruned, kept = [], {}
    for head, family in families.items():
        members = [run.run_id for run in family if run.final_committed_offset and not run.pruned]
        if not members or family[-1].started_at > limit:
            continue
        try:
            with ExitStack() as locks:
                for run in family:
                    locks.enter_context(state.checkpoints.lock(run.run_id, patient=False))
                if set(members).intersection(state.checkpoints.unsettled_runs()):
                    kept[head] = "it has outcomes or events that are not written yet; run its command again"
                elif not force and any(map(unsent.get, members)):
                    kept[head] = "it has events for a webhook; use pressrun relay, or --force"
                elif not force and _holds_the_only_copy(state, head):
                    kept[head] = (
                        "it read a stream, so its failures hold the only copy of their "
                        "records; use pressrun retry, or --force"
                    )
                else:
                    for run_id in members:
                        state.checkpoints.prune(run_id)
                    pruned += members
        except RunLockedError:
            kept[head] = "it is running"
    if pruned and not any(run.status == "running" for run in runs):
        state.database.compact()  # It would keep a running writer waiting.
    return pruned, kept


def _holds_the_only_copy(state: State, run_id: str) -> bool:
    recipe = state.recipes.load(run_id)
    if recipe and recipe.options["source"] not in (None, "-"):
        return False
    return next(RunHistory(state.address, run_id, quiet=True).failures(), None) is not None
