"""A warm Typst compiler in a sandbox, which holds a snapshot and one record's files and nothing else."""

import os
import shutil
import tempfile
from datetime import UTC, date, datetime
from hashlib import sha256
from pathlib import Path

import typst

from pressrun.model.errors import EngineError, RenderError
from pressrun.model.rendering import Rendered, RenderJob
from pressrun.render.assets import AssetFolder
from pressrun.render.kinds import Snapshot, TemplateSettings
from pressrun.render.typst import diagnostics, glyphs
from pressrun.render.typst.snapshot import TypstDetails

# Each asset costs a failed compile to discover. After this many, all that the record names are added.
_ASSETS_ONE_BY_ONE = 3


class WarmCompiler:
    def __init__(
        self, snapshot: Snapshot, folder: Path, assets: AssetFolder, settings: TemplateSettings
    ) -> None:
        self._details = TypstDetails.of(snapshot)
        self._snapshot = snapshot
        self._assets = assets
        self._fonts = typst.Fonts(font_paths=[folder / "fonts"])
        self._root = Path(tempfile.mkdtemp(dir=folder))
        self._home = (self._root / snapshot.main).parent
        shutil.copytree(folder / "files", self._root, dirs_exist_ok=True)
        self._record_paths = [self._root / path for path in self._details.record_files]
        for path in self._record_paths:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
        self._compiler = self._fresh_compiler()

    def render(self, job: RenderJob) -> Rendered:
        record = job.record
        chosen: dict[str, str] = {}
        try:
            for path in self._record_paths:
                # Not emptied first: some file systems would then write it through to the disk.
                with open(path, "r+b", buffering=0) as file:
                    if file.write(record) != len(record):
                        raise OSError("no space left on device")
                    file.truncate()
            pdf, warnings = self._compile_with_assets(record, job.today, chosen)
        except OSError as error:
            raise EngineError(
                f"the temporary folder {self._root.parent} cannot be written: {error}"
            ) from error
        finally:
            for asset in chosen:
                (self._home / asset).unlink(missing_ok=True)
        return Rendered(job.offset, pdf, tuple(sorted(chosen.items())), warnings)

    def _fresh_compiler(self) -> typst.Compiler:
        return typst.Compiler(self._root / self._snapshot.main, root=self._root, font_paths=self._fonts)

    def _compile_with_assets(
        self, record: bytes, today: date, chosen: dict[str, str]
    ) -> tuple[bytes, tuple[str, ...]]:
        """An asset enters the sandbox only when Typst has asked for it, which is how we learn of it."""
        while True:
            try:
                return self._compile(record, today)
            except typst.TypstError as error:
                wanted = diagnostics.missing_file(error)
                if not wanted or not self._admit(
                    Path(os.path.relpath(wanted, self._home)).as_posix(), chosen
                ):
                    raise RenderError(diagnostics.explain(error, self._root)) from None
            except BaseException as error:
                if type(error).__name__ != "PanicException":  # It cannot be imported.
                    raise
                self._compiler = self._fresh_compiler()
                raise RenderError(f"Typst failed within itself: {error}") from None
            if len(chosen) == _ASSETS_ONE_BY_ONE:
                for path in self._assets.named_in(record):
                    self._admit(path, chosen)

    def _admit(self, path: str, chosen: dict[str, str]) -> bool:
        file, copy = self._assets.find(path), self._home / path
        if file is None or copy.exists():
            return False
        try:
            content = file.read_bytes()
        except OSError as error:
            raise RenderError(f"an asset cannot be read: {error.strerror}\n{path}") from None
        chosen[path] = sha256(content).hexdigest()
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(content)
        return True

    def _compile(self, record: bytes, today: date) -> tuple[bytes, tuple[str, ...]]:
        # This also sets datetime.today().
        timestamp = datetime(today.year, today.month, today.day, 12, tzinfo=UTC)
        inputs = {"data": record.decode()} if self._details.reads_inputs else ...
        pdf, warnings = self._compiler.compile_with_warnings(sys_inputs=inputs, timestamp=timestamp)
        assert isinstance(pdf, bytes)
        if glyphs.may_show_boxes(pdf):
            try:
                self._compiler.compile(pdf_standards="a-3b", timestamp=timestamp)
            except typst.TypstError as error:
                if message := glyphs.undisplayable(error):
                    raise RenderError(message) from None
        messages = [warning.message for warning in warnings]
        if any("did not converge" in message for message in messages):
            raise RenderError("the layout did not converge, so page numbers or totals could be wrong")
        # A family that the record names is left out, because logs hold no record values.
        return pdf, tuple(
            message
            for message in messages
            if message.startswith("unknown font family: ")
            and message.partition(": ")[2] not in record.decode().lower()
        )
