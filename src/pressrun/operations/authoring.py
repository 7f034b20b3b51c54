"""Trying a template on records, with no destination and no lasting state."""

import io
import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from datetime import datetime
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from pressrun.model.commits import ObjectWrite, StoredObject
from pressrun.model.config import ProcessingSummary, StreamProcessorConfig
from pressrun.model.errors import ConfigurationError, RenderError
from pressrun.model.manifests import UnreadableRecord
from pressrun.model.outcomes import DeadLetter
from pressrun.model.probes import StreamProcessorProbe
from pressrun.model.records import encode_record
from pressrun.model.rendering import Rendered, RenderJob, RenderWindow
from pressrun.options.run import CONFIG_FILE, RunOptions
from pressrun.press.destination import Destination
from pressrun.press.inputs import RunInput
from pressrun.press.processor import DocumentJobStreamProcessor
from pressrun.press.renderer import Rendering
from pressrun.state.stores import State
from pressrun.storage.batching import BatchingClient
from pressrun.storage.committer import ObjectStorageCommitter
from pressrun.templates.scratch import Scratch
from pressrun.templates.template import Template

log = logging.getLogger("pressrun")


class _Nowhere(BatchingClient):
    """Takes every document and keeps none. The state alone finds the name clashes."""

    concurrent = True

    def write_batch(self, writes: Sequence[ObjectWrite]) -> list[bool | Exception]:
        return [True] * len(writes)

    def describe(self, bucket: str, key: str) -> StoredObject | None:
        return None

    def read(self, bucket: str, key: str) -> bytes | None:
        return None

    def probe(self, bucket: str, prefix: str = "") -> bool:
        return False


class Check:
    """Renders every record as a run would. `cleanup` closes what it opens."""

    def __init__(self, options: RunOptions, cleanup: ExitStack) -> None:
        self._options = replace(options, cluster=None)
        self._rendering = Rendering(self._options, cleanup)
        self._root = Destination(options.out or "out").root
        self._input = RunInput(options, self._rendering, self._root)
        self.source = self._input.source
        scratch = Scratch()
        cleanup.callback(scratch.close)
        self._state = cleanup.enter_context(State(scratch.path))

    def run(self, probe: StreamProcessorProbe) -> ProcessingSummary:
        settings = self._rendering.finishing.settings
        return DocumentJobStreamProcessor(
            engine=self._rendering.open_engine(),
            committer=ObjectStorageCommitter(_Nowhere(), self._root.scheme),
            idempotency=self._state.idempotency,
            checkpoints=self._state.checkpoints,
            dead_letters=self._state.dead_letters,
            probe=probe,
        ).process(
            self._input.manifests(),
            StreamProcessorConfig("check", crash_safe=False, date=self._options.date, settings=settings),
        )

    def failures(self) -> Iterator[DeadLetter]:
        return self._state.dead_letters.letters("check")


def preview(options: RunOptions, row: int, watched: set[Path]) -> bytes:
    """The PDF of the record at that position, from 1. The files that it depends on are added to `watched`."""
    watched.update(
        Path(path) for path in (options.source, options.template, CONFIG_FILE) if isinstance(path, str)
    )
    options = replace(options, cluster=None, workers=0 if options.workers == 0 else 1)
    with ExitStack() as cleanup:
        rendering = Rendering(options, cleanup)
        if isinstance(template := rendering.template, Template):
            watched.update(
                template.root / file for file in (*template.snapshot(template.name).files, "fonts")
            )
        run_input = RunInput(options, rendering, Destination(options.out or "out").root)
        source = run_input.source
        manifest = next(islice(run_input.manifests(), row - 1, None), None)
        if manifest is None:
            raise ConfigurationError(f"{source.name} has fewer than {row:,} records")
        place = f"record {row} (line {manifest.source_line} of {source.name})"
        if isinstance(manifest, UnreadableRecord):
            raise RenderError(f"{place}: {manifest.message}")
        job = RenderJob(
            offset=row,
            job_id=manifest.job_id,
            template=manifest.template,
            record=encode_record(manifest.data)[0],
            output=manifest.output,
            today=options.date or datetime.now().astimezone().date(),
        )
        [result] = rendering.open_engine().render_batch(RenderWindow([job]))
        if not isinstance(result, Rendered):
            raise RenderError(f"{place}: {result.message}")
        for warning in result.warnings:
            log.warning("%s", warning)
        if isinstance(template, Template):
            watched.update(template.root / path for path, _ in result.assets)
        return result.pdf


def page_images(pdf: bytes, dots_per_inch: int = 110) -> Iterator[bytes]:
    """A PNG of each page."""
    import pypdfium2  # Here, so that a preview as PDF does not wait for it.

    try:
        document = pypdfium2.PdfDocument(pdf)
    except pypdfium2.PdfiumError:
        raise ConfigurationError("an encrypted document has no picture: preview it as a .pdf") from None
    with closing(document):
        for page in document:
            image = io.BytesIO()
            page.render(scale=dots_per_inch / 72).to_pil().save(image, "PNG", compress_level=1)
            yield image.getvalue()
