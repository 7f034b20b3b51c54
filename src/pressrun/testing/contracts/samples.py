"""Values for the suites to store."""

from datetime import UTC, datetime

from pressrun.model.checkpoints import Checkpoint, InputDigest
from pressrun.model.commits import CommitReceipt
from pressrun.model.errors import ErrorCode
from pressrun.model.origins import Origin
from pressrun.model.outcomes import DeadLetter, JobTerminalStatus, Mark, Outcome
from pressrun.model.targets import OutputObjectKey

NOW = datetime(2027, 1, 15, 12, 30, 1, 250, tzinfo=UTC)
TARGET = OutputObjectKey("s3", "bucket", "2027/Rechnung für Ü.pdf")


def checkpoint(
    run_id: str, offset: int = 0, started_us: int = 1000, owed_to: str | None = None
) -> Checkpoint:
    return Checkpoint(
        run_id=run_id,
        started_us=started_us,
        today=NOW.date(),
        settings={"watermark": "PROOF"},
        policy=("overwrite",),
        offset=offset,
        consumed=InputDigest(f"jobs {offset}", "templates", "destinations"),
        totals={"committed": offset},
        events_owed_to=owed_to,
    )


def mark(run_started_us: int = 1000, offset: int = 1, *, in_doubt: bool = False) -> Mark:
    receipt = CommitReceipt("job", TARGET, "ab" * 32, 10, False, NOW, 10, "cd" * 32)
    origin = Origin.of("1" * 64, "2" * 64, "3" * 64, None)
    return Mark(receipt, origin, (("assets/a.png", "ef" * 32),), "run", run_started_us, offset, 7, in_doubt)


def outcomes(first: int, last: int) -> list[Outcome]:
    return [
        Outcome(
            offset=offset,
            source_line=offset,
            job_id="job",
            idempotency_key=f"key-{offset}",
            status=JobTerminalStatus.COMMITTED,
            occurred_at=NOW,
            mark=mark(offset=offset),
            mark_names=("name",),
        )
        for offset in range(first, last + 1)
    ]


def letter(run_id: str, offset: int) -> DeadLetter:
    return DeadLetter(run_id, offset, offset, "job", TARGET, ErrorCode.RENDER, "cause\ndetail", 1, NOW, "{}")
