"""Before any work: check the collaborators, settle what crashes left behind, and open the run."""

from dataclasses import replace

import msgspec

from pressrun.model.capabilities import Capabilities
from pressrun.model.checkpoints import Checkpoint
from pressrun.model.clock import utc_now
from pressrun.model.config import StreamProcessorConfig
from pressrun.model.errors import ConfigurationError, NotDurableError, RunLockedError
from pressrun.stream.barrier import Barrier
from pressrun.stream.collaborators import Collaborators
from pressrun.stream.resume import refusal


def check_collaborators(parts: Collaborators, config: StreamProcessorConfig) -> None:
    if config.window_size > parts.engine.max_batch_size:
        raise ConfigurationError(
            f"window_size {config.window_size} is above the engine's max_batch_size "
            f"{parts.engine.max_batch_size}: lower it"
        )
    must_last = {
        "committer": parts.committer,
        "checkpoints": parts.checkpoints,
        "idempotency": parts.idempotency,
        "dead_letters": parts.dead_letters,
    }
    forgetful = [
        f"{name} ({type(part).__name__})"
        for name, part in must_last.items()
        if Capabilities(part).durable is not True
    ]
    if config.crash_safe and forgetful:
        raise NotDurableError(
            f"not durable: {', '.join(forgetful)}. Use collaborators that declare durable = True, "
            "or set crash_safe=False."
        )


def settle_other_runs(parts: Collaborators, run_id: str) -> int:
    """Apply what unlocked runs left unapplied. Returns how many of their events our emitter refused."""
    pending = 0
    address = _emitter_address(parts)
    for other_id in parts.checkpoints.unsettled_runs():
        if other_id == run_id:
            continue
        try:
            with parts.checkpoints.lock(other_id, patient=False):
                saved = parts.checkpoints.load(other_id)
                assert saved is not None
                owed_to = saved.checkpoint.events_owed_to
                is_ours = None not in (owed_to, address) and (owed_to == address or "" in (owed_to, address))
                emitter = parts.durable_emitter if is_ours else None
                barrier = Barrier(replace(parts, durable_emitter=emitter, callbacks=(), probe=None), saved)
                barrier.settle()
                pending += barrier.events_pending() if is_ours else 0
        except RunLockedError:
            continue
    return pending


def open_run(parts: Collaborators, config: StreamProcessorConfig) -> Barrier:
    """Begin the run or load it, and settle it. The caller holds its lock."""
    policy = ("overwrite",) if config.overwrite else ("keep_existing",) if config.keep_existing else ()
    saved = parts.checkpoints.load(config.run_id)
    if saved is None:
        now = utc_now(parts.clock)
        saved = parts.checkpoints.begin(
            Checkpoint(
                run_id=config.run_id,
                started_us=round(now.timestamp() * 1e6),
                today=config.date or now.astimezone().date(),
                settings=dict(config.settings),
                policy=policy,
            )
        )
    run = saved.checkpoint
    changed = run.changed_settings(config.settings) + sorted(set(policy) ^ set(run.policy))
    if config.date not in (None, run.today):
        changed.append(f"date (it was {run.today})")
    if changed:
        raise refusal(run, f"it was started with other settings: {', '.join(changed)}")
    address = _emitter_address(parts)
    run = msgspec.structs.replace(
        run,
        events_owed_to=run.events_owed_to if address is None else address,
        reports_skipped=config.emit_skipped_completions,
    )
    barrier = Barrier(parts, msgspec.structs.replace(saved, checkpoint=run))
    barrier.settle()
    return barrier


def _emitter_address(parts: Collaborators) -> str | None:
    return None if parts.durable_emitter is None else str(Capabilities(parts.durable_emitter).address)
