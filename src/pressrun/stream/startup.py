"""Before any work: settle what crashes left behind, and hold the run to the input that it began with."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import msgspec

from pressrun.model.checkpoints import Checkpoint
from pressrun.model.clock import utc_now
from pressrun.model.config import StreamProcessorConfig
from pressrun.model.errors import ConfigurationError, InputChangedError, NotDurableError, RunLockedError
from pressrun.model.manifests import RenderManifest, UnreadableRecord
from pressrun.model.probes import Step
from pressrun.stream.barrier import Barrier
from pressrun.stream.collaborators import Collaborators
from pressrun.stream.jobs import JobIdentifier

_FAST_FORWARD_REPORT_JOBS = 1000


def check_collaborators(parts: Collaborators, config: StreamProcessorConfig) -> None:
    if config.window_size > parts.engine.max_batch_size:
        raise ConfigurationError(
            f"window_size {config.window_size} is above the engine's max_batch_size "
            f"{parts.engine.max_batch_size}: lower it"
        )
    forgetful = [
        f"{name} ({type(getattr(parts, name)).__name__})"
        for name in ("committer", "checkpoints", "idempotency", "dead_letters")
        if getattr(getattr(parts, name), "durable", False) is not True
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
    policy = tuple(name for name in ("overwrite", "keep_existing") if getattr(config, name))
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
        raise _refusal(run, f"it was started with other settings: {', '.join(changed)}")
    address = _emitter_address(parts)
    run = msgspec.structs.replace(
        run,
        events_owed_to=run.events_owed_to if address is None else address,
        reports_skipped=config.emit_skipped_completions,
    )
    barrier = Barrier(parts, msgspec.structs.replace(saved, checkpoint=run))
    barrier.settle()
    return barrier


def fast_forward(
    parts: Collaborators,
    run: Checkpoint,
    reader: JobIdentifier,
    source: Iterator[RenderManifest | UnreadableRecord],
) -> None:
    for item in islice(source, run.offset):
        reader.read(item)
        if reader.offset % _FAST_FORWARD_REPORT_JOBS == 0 or reader.offset == run.offset:
            parts.observe(Step.FAST_FORWARDED, run.run_id, reader.offset)
    if reader.offset < run.offset:
        raise _refusal(
            run, f"the source is shorter: it has {reader.offset:,} of {run.offset:,} consumed records"
        )
    if reader.consumed.jobs != run.consumed.jobs:
        raise _refusal(
            run, f"the source changed: its first {run.offset:,} records now give other data, names or keys"
        )
    if reader.consumed.destinations != run.consumed.destinations:
        raise _refusal(run, "the destination changed")
    if reader.consumed.templates != run.consumed.templates:
        raise _refusal(run, "the template changed")


def _emitter_address(parts: Collaborators) -> str | None:
    return None if parts.durable_emitter is None else str(getattr(parts.durable_emitter, "address", ""))


def _refusal(run: Checkpoint, reason: str) -> InputChangedError:
    return InputChangedError(
        f"run {run.run_id} cannot resume, because {reason}. Undo the change, or use a new run id: "
        "a new run skips what is delivered."
    )
