"""The built-in renderers: one template, or a folder of them from which each manifest chooses."""

import datetime
import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any, Self

import msgspec

from pressrun.model.errors import ConfigurationError, EngineError, RenderManifestError, TemplateError
from pressrun.model.manifests import RenderManifest
from pressrun.model.origins import digest_of
from pressrun.model.records import encode_record
from pressrun.model.rendering import Rendered, RenderJob, TemplateIdentity
from pressrun.model.targets import OutputObjectKey, check_key
from pressrun.templates.assets import FOLDER_NAME, AssetFolder
from pressrun.templates.kinds import (
    Calibration,
    Sample,
    Snapshot,
    TemplateSettings,
    WarmTemplate,
    check_standard,
    check_tables,
    kind_of,
)

_CACHED_NAMES = 4096


class TemplateFolder:
    """Each template is snapshotted when it is first named, and later edits do not reach it.

    A copy that is pickled for a worker shares the snapshots, for as long as the original lives.
    """

    is_built_in = True

    def __init__(self, path: str | os.PathLike[str], settings: TemplateSettings | None = None) -> None:
        from pressrun.templates.scratch import Scratch  # Here, because workers have no use for it.

        if not os.path.isdir(path):
            raise TemplateError(f"the template folder {path} does not exist")
        with _needing_scratch():
            scratch = Scratch()
        self.__setstate__(
            {
                "root": Path(path).absolute(),
                "settings": settings or TemplateSettings(),
                "_snapshots_path": scratch.path,
            }
        )
        self._scratch: Scratch | None = scratch

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in vars(self).items()
            if name in ("root", "settings", "_snapshots_path", "name")
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.root: Path = state["root"]
        self.settings: TemplateSettings = state["settings"]
        self._snapshots_path: Path = state["_snapshots_path"]
        self._scratch = None
        self._turn = threading.RLock()
        self._snapshots: dict[str, Snapshot | str] = {}
        self._warm: dict[str, WarmTemplate] = {}

    def __call__(self, manifest: RenderManifest) -> bytes:
        return self._render_record(manifest.template, manifest.data, None)

    def close(self) -> None:
        """Remove the snapshots now. They are also removed when this object or its process ends."""
        if self._scratch:
            self._scratch.close()

    def identify(self, template: str) -> TemplateIdentity:
        return self.snapshot(template).identity

    def asset_digest(self, template: str, path: str) -> str | None:
        return self._assets(self.snapshot(template)).digest(path)

    def calibrate(self, template: str, take_sample: Callable[[], Sample]) -> Calibration:
        """What the template learns from a run's first records, for that run's jobs to carry.

        Raises `TemplateError` if it can tell that no record fits. Only a kind that learns takes the sample.
        """
        snapshot = self.snapshot(template)
        calibrate = kind_of(snapshot.main).calibrate
        if calibrate is None or not (sample := take_sample()).records:
            return Calibration()
        return calibrate(snapshot, self._folder(snapshot.main), self._assets(snapshot), self.settings, sample)

    def travelling_folders(self, template: str) -> dict[str, Path]:
        """All that another machine needs of a template, by its place under the base given to `moved_to`."""
        main = self.snapshot(template).main
        assets = PurePosixPath(main).parent / FOLDER_NAME
        return {
            f"snapshots/{self._folder(main).name}": self._folder(main),
            f"root/{assets}": self.root / assets,
        }

    def moved_to(self, base: Path) -> Self:
        moved = object.__new__(type(self))
        moved.__setstate__(
            self.__getstate__() | {"root": base / "root", "_snapshots_path": base / "snapshots"}
        )
        return moved

    def render_job(self, job: RenderJob) -> Rendered:
        snapshot = self.snapshot(job.template)
        with self._turn:
            main = snapshot.main
            if main not in self._warm:
                with _needing_scratch():
                    assets = self._assets(snapshot)
                    self._warm[main] = kind_of(main).warm_up(
                        snapshot, self._folder(main), assets, self.settings
                    )
            return self._warm[main].render(job)

    def _render_record(self, template: str, record: Mapping[str, Any], date: datetime.date | None) -> bytes:
        job = RenderJob(
            offset=0,
            job_id="",
            template=template,
            record=encode_record(record)[0],
            output=OutputObjectKey("", "", ""),
            today=date or datetime.datetime.now().astimezone().date(),
        )
        return self.render_job(job).pdf

    def _main_file(self, template: str) -> str:
        main = template.removeprefix("./")
        try:
            check_key(main)
            is_within = (self.root / main).resolve().is_relative_to(self.root.resolve())
        except (RenderManifestError, OSError, RuntimeError):
            is_within = False
        if not is_within:
            raise TemplateError(f"the template must lie in the template folder\n{template!r}")
        return main

    def _assets(self, snapshot: Snapshot) -> AssetFolder:
        return AssetFolder((self.root / snapshot.main).parent)

    def _folder(self, main: str) -> Path:
        return self._snapshots_path / digest_of(main)[:16]

    def snapshot(self, template: str) -> Snapshot:
        known = self._snapshots.get(template)
        if known is None:
            with self._turn, _needing_scratch():
                try:
                    known = self._load_or_take(self._main_file(template))
                except (TemplateError, ConfigurationError) as error:
                    known = str(error)
                if len(self._snapshots) < _CACHED_NAMES:
                    self._snapshots[template] = known
        if isinstance(known, str):
            raise TemplateError(known)
        return known

    def _load_or_take(self, main: str) -> Snapshot:
        folder = self._folder(main)
        index = folder / "snapshot.json"
        if index.exists():
            return msgspec.json.decode(index.read_bytes(), type=Snapshot)
        check_standard(main, self.settings)
        snapshot = kind_of(main).take_snapshot(self.root, main, folder, self.settings)
        index.write_bytes(msgspec.json.encode(snapshot))
        return snapshot


class Template(TemplateFolder):
    """A template that stays warm. As a renderer it serves every manifest, whatever that names.

    It is snapshotted here, and raises `TemplateError` if it can work for no record.
    """

    def __init__(self, path: str | os.PathLike[str], settings: TemplateSettings | None = None) -> None:
        if not os.path.isfile(path):
            raise TemplateError(
                f"the template {path} {'is a folder' if os.path.isdir(path) else 'does not exist'}"
            )
        super().__init__(Path(path).parent, settings)
        self.name = Path(path).name
        self.path = str(self.root / self.name)
        check_tables(self.name, self.settings)
        self.identify(self.name)

    def render(self, record: Mapping[str, Any], *, date: datetime.date | None = None) -> bytes:
        """The PDF of one record, or a `RenderError` that names the cause. Threads take turns."""
        return self._render_record(self.name, record, date)

    def _main_file(self, template: str) -> str:
        return self.name


@contextmanager
def _needing_scratch() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise EngineError(f"the template cannot be copied to a temporary folder: {error}") from error
