"""How the runs of a state stand."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Literal

from msgspec import Struct

from pressrun.model.outcomes import JobTerminalStatus
from pressrun.state.stores import State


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
