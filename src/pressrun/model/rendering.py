"""What passes between the stream, an engine and a renderer."""

import threading
from datetime import date

import msgspec
from msgspec import Struct

from pressrun.model.commits import StagedFile
from pressrun.model.errors import ErrorCode
from pressrun.model.manifests import RenderManifest
from pressrun.model.origins import Assets
from pressrun.model.targets import OutputObjectKey


class RenderJob(Struct, frozen=True, kw_only=True):
    """A manifest as it was when it was read. A source may reuse its objects, so data is kept as JSON."""

    offset: int
    job_id: str
    template: str
    record: bytes
    output: OutputObjectKey
    today: date
    idempotency_key: str | None = None
    overwrite: bool = False
    metadata: bytes = b"{}"
    source_line: int | None = None
    calibration: bytes = b""  # What the template learnt from the first records of this job's run.

    @property
    def manifest(self) -> RenderManifest:
        return RenderManifest(
            job_id=self.job_id,
            template=self.template,
            data=msgspec.json.decode(self.record),
            output=self.output,
            idempotency_key=self.idempotency_key,
            overwrite=self.overwrite,
            metadata=msgspec.json.decode(self.metadata),
            source_line=self.source_line,
        )


class RenderWindow(list[RenderJob]):
    """Jobs in source order. Once `abandoned` is set the run is ending, and their results are not needed."""

    def __init__(self, jobs: list[RenderJob], abandoned: threading.Event | None = None) -> None:
        super().__init__(jobs)
        self.abandoned = abandoned or threading.Event()


class Rendered(Struct, frozen=True, tag=True):
    offset: int
    pdf: bytes
    assets: Assets = ()
    warnings: tuple[str, ...] = ()  # About the template. Each is logged once a run.
    render_us: int = 0
    staged: StagedFile | None = None  # In place of `pdf`.

    @property
    def size(self) -> int:
        return self.staged.size if self.staged else len(self.pdf)


class RenderFailed(Struct, frozen=True, tag=True):
    """The template cannot render this record. It is not tried again."""

    offset: int
    message: str
    code: ErrorCode = ErrorCode.RENDER


class RenderTimedOut(Struct, frozen=True, tag=True):
    offset: int
    message: str = "rendering timed out"


class RenderCrashed(Struct, frozen=True, tag=True):
    """The process died or ran out of memory."""

    offset: int
    message: str


RenderResult = Rendered | RenderFailed | RenderTimedOut | RenderCrashed


class TemplateIdentity(Struct, frozen=True):
    digest: str
    reads_date: bool = False
