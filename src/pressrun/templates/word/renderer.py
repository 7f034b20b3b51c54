"""Fills a Word template for one record after another, and chooses the engine that sets each."""

import weakref
from collections.abc import Callable, Mapping
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from pressrun.model.origins import digest_of
from pressrun.model.records import decode_record
from pressrun.model.rendering import Rendered, RenderJob
from pressrun.templates.assets import AssetFolder
from pressrun.templates.kinds import Snapshot, TemplateSettings
from pressrun.templates.word import installation
from pressrun.templates.word.cache import Cache
from pressrun.templates.word.engine_check import EngineCheck
from pressrun.templates.word.filled import FilledParts
from pressrun.templates.word.fonts import Fonts
from pressrun.templates.word.markup import Element
from pressrun.templates.word.package import Package, to_xml
from pressrun.templates.word.program import Program
from pressrun.templates.word.seam import Source, Unsupported
from pressrun.templates.word.snapshot_contents import PACKAGE_FILE, Details, engine_of

if TYPE_CHECKING:
    from pressrun.templates.word.office_engine import OfficeEngine

_IDLE_DOCUMENTS = 2000  # LibreOffice gives up its memory once so many in a row have done without it.


class WordRenderer:
    def __init__(
        self, snapshot: Snapshot, folder: Path, assets: AssetFolder, settings: TemplateSettings
    ) -> None:
        details = msgspec.convert(snapshot.details, Details)
        content = (folder / PACKAGE_FILE).read_bytes()
        package = Package.read(content)
        fonts = Fonts(folder / "fonts", details.fonts)
        self._program = Program(package, details.language, assets)
        self._warnings = tuple(
            f"the font {family} is not installed, so {stand_in} stands in. To use it, put it into fonts/"
            for family, stand_in in details.stand_ins.items()
        )
        key = (
            snapshot.identity.digest,
            sha256(content).hexdigest(),
            settings.standard,
            fonts.version(),
            installation.version(),
        )
        # The scratch folder, two above a worker's own, is shared by all the workers of a machine.
        self._office = office = _LazyOffice(package, fonts, folder, settings, Cache(key, folder.parents[1]))
        weakref.finalize(self, office.close)
        self._check: EngineCheck | None = None
        self._reason = ""
        if engine_of(settings) == "libreoffice":
            return
        try:
            if settings.standard == "ua-1":
                raise Unsupported("the compiled engine does not write PDF/UA")
            from pressrun.templates.word.compiled.engine import prepare

            source = Source(package, fonts.face, office.draw, settings.standard, snapshot.identity.digest)
            self._compiled = prepare(source)
            self._check = EngineCheck(self._program, self._compiled, office.reference, office.cache)
        except Unsupported as reason:
            self._reason = str(reason)

    def render(self, job: RenderJob) -> Rendered:
        record = decode_record(job.record)
        parts = self._program.fill(record, job.today)
        assets = tuple(sorted(self._program.pictures.read.items()))
        reason = self._check.objection if self._check else self._reason
        if self._check and not reason:
            try:
                pdf = self._compiled.render(parts)
                if self._check.allows(record, job.today, pdf):
                    self._office.note_idle()
                    return Rendered(job.offset, pdf, assets, self._warnings, engine="compiled")
                reason = self._check.objection
            except Unsupported as error:
                reason = str(error)
        pdf = self._office.engine().render(parts)
        return Rendered(job.offset, pdf, assets, self._warnings, engine="libreoffice", engine_reason=reason)


class _LazyOffice:
    """LibreOffice and the code around it, which a run of a checked template never loads."""

    def __init__(
        self, package: Package, fonts: Fonts, folder: Path, settings: TemplateSettings, cache: Cache
    ) -> None:
        self._arguments = (package, fonts, folder.parent, settings)
        self.cache = cache
        self._engine: OfficeEngine | None = None
        self._idle_documents = 0

    def engine(self) -> "OfficeEngine":
        from pressrun.templates.word.office_engine import OfficeEngine

        self._engine, self._idle_documents = self._engine or OfficeEngine(*self._arguments), 0
        return self._engine

    def reference(self, parts: FilledParts) -> bytes:
        return self.engine().render_unchecked(parts)

    def draw(self, trees: Mapping[str, Element], reduce: Callable[[bytes], bytes]) -> bytes:
        name = digest_of(*trees, *map(to_xml, trees.values()))[:32]
        return self.cache.remembered(name, lambda: reduce(self.engine().draw(trees)))

    def note_idle(self) -> None:
        self._idle_documents += 1
        if self._idle_documents == _IDLE_DOCUMENTS:
            self.close()

    def close(self) -> None:
        if self._engine:
            self._engine.office.close()
