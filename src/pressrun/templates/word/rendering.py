"""Fills a Word template for one record after another, and chooses the engine that sets each."""

from collections.abc import Callable, Mapping
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import msgspec

from pressrun.model.records import decode_record
from pressrun.model.rendering import Rendered, RenderJob
from pressrun.templates.assets import AssetFolder
from pressrun.templates.kinds import Snapshot, TemplateSettings
from pressrun.templates.word.details import PACKAGE_FILE, Details
from pressrun.templates.word.docx_writer import DocxWriter
from pressrun.templates.word.fonts import Fonts
from pressrun.templates.word.markup import Element
from pressrun.templates.word.office import Office
from pressrun.templates.word.package import Package
from pressrun.templates.word.program import Program
from pressrun.templates.word.seam import Engine, Source, Unsupported


class WarmWord:
    def __init__(
        self, snapshot: Snapshot, folder: Path, assets: AssetFolder, settings: TemplateSettings
    ) -> None:
        details = msgspec.convert(snapshot.details, Details)
        self._settings = settings
        self._package = Package.read((folder / PACKAGE_FILE).read_bytes())
        self._program = Program(self._package, settings.locale or details.language, assets)
        fonts = Fonts(folder / "fonts", details.fonts)
        self._office = Office(folder.parent, fonts.own_files)
        self._compiled: Engine | None = None
        self._reason = ""
        if details.engine == "auto" and find_spec("pressrun.templates.word.compiled"):
            source = Source(
                self._package, fonts.face, self._draw, settings.standard, snapshot.identity.digest
            )
            try:
                self._compiled = import_module("pressrun.templates.word.compiled.engine").prepare(source)
            except Unsupported as reason:
                self._reason = str(reason)

    def render(self, job: RenderJob) -> Rendered:
        parts = self._program.fill(decode_record(job.record), job.today)
        assets, reason = tuple(sorted(self._program.pictures.read.items())), self._reason
        if self._compiled:
            try:
                return Rendered(job.offset, self._compiled.render(parts), assets, engine="compiled")
            except Unsupported as error:
                reason = str(error)
        pdf = self._office.convert(self._writer.write(parts), self._settings.standard)
        return Rendered(job.offset, pdf, assets, engine="libreoffice", engine_reason=reason)

    @cached_property
    def _writer(self) -> DocxWriter:
        return DocxWriter(self._package)

    def _draw(self, trees: Mapping[str, Element], reduce: Callable[[bytes], bytes]) -> bytes:
        return reduce(self._office.convert(self._writer.with_parts(trees), self._settings.standard))
