"""How far a run has come."""

from collections.abc import Mapping
from datetime import date

from msgspec import Struct

from pressrun.model.outcomes import JobTerminalStatus, Outcome


class InputDigest(Struct, frozen=True):
    """Running digests of the jobs consumed, kept apart so that a refusal can say what changed."""

    jobs: str = ""
    templates: str = ""
    destinations: str = ""


class Checkpoint(Struct, frozen=True, kw_only=True):
    """How far a run has come, and what it was started with."""

    run_id: str
    started_us: int  # Since the epoch. It orders the runs of one store strictly.
    today: date
    settings: dict[str, str] = {}
    policy: tuple[str, ...] = ()  # Those of `overwrite` and `keep_existing` that are on.
    offset: int = 0
    consumed: InputDigest = InputDigest()
    totals: dict[str, int] = {}  # Outcomes since the run first started, by status and by remark.
    # The `address` of the durable emitter that this run owes events to: "" if it has none to give, and
    # None if there is no such emitter.
    events_owed_to: str | None = None
    reports_skipped: bool = False

    def changed_settings(self, settings: Mapping[str, str]) -> list[str]:
        return sorted({name for name, _ in settings.items() ^ self.settings.items()})

    def reports(self, outcome: Outcome) -> bool:
        """Whether the outcome has an event."""
        return self.reports_skipped or outcome.status is not JobTerminalStatus.SKIPPED


class SavedRun(Struct, frozen=True):
    """A checkpoint, and how much of what it carries has been acknowledged."""

    checkpoint: Checkpoint
    applied_offset: int = 0  # Marks and dead letters are in their stores up to here.
    emitted_offset: int = 0
