"""What each kind of template provides. A kind is imported only when a template of it is used."""

from importlib import import_module
from pathlib import Path, PurePosixPath
from typing import Any, Protocol, cast

from msgspec import Struct

from pressrun.model.errors import TemplateError, needing_extra
from pressrun.model.rendering import Rendered, RenderJob, TemplateIdentity
from pressrun.templates.assets import AssetFolder

# For each suffix, its package under `render`, which is also the name of its extra if it needs one.
_KINDS = {".typ": "typst", ".html": "html", ".htm": "html", ".pdf": "form"}
STANDARDS = ("a-2b", "a-3b", "ua-1")
# A kind may have `check_records(snapshot, folder, settings, records) -> notes`, which sees a run's first
# records. What it learns for the workers goes into this file of its folder, and is kept for a retry.
SURVEY_FILE = "survey.json"


class TemplateSettings(Struct, frozen=True, kw_only=True):
    """A kind refuses, with `TemplateError`, a setting that it cannot honour."""

    standard: str | None = None  # One of `STANDARDS`.
    allowed_hosts: tuple[str, ...] = ()
    form: dict[str, Any] = {}  # The `form` table of pressrun.toml, with --field under "fields".


class Snapshot(Struct, frozen=True, kw_only=True):
    """A template as it was at one moment. It travels as JSON, beside the folder that the kind filled."""

    identity: TemplateIdentity
    main: str  # Relative to the root, and written with `/`.
    files: list[str]  # All that was copied, likewise, so that edits can be watched for.
    fields: list[str]  # The names that it seems to read of a record, spelt as it spells them.
    details: dict[str, Any] = {}  # The kind's own.


class WarmTemplate(Protocol):
    def render(self, job: RenderJob) -> Rendered:
        """Raises `RenderError` for a fault of the record, and `EngineError` for one of the machine."""


class TemplateKind(Protocol):
    def take_snapshot(self, root: Path, main: str, folder: Path, settings: TemplateSettings) -> Snapshot:
        """Called once, in the coordinator. Raises `TemplateError` if it can work for no record."""

    def warm_up(
        self, snapshot: Snapshot, folder: Path, assets: AssetFolder, settings: TemplateSettings
    ) -> WarmTemplate:
        """Called once in each worker, which sees `folder` and `assets` and nothing else of the template."""


def kind_of(main: str) -> TemplateKind:
    name = _KINDS.get(PurePosixPath(main).suffix.lower())
    if name is None:
        raise TemplateError(f"a template must end in .typ, .html or .pdf\n{main!r}")
    with needing_extra(name, f"the template {main}"):
        return cast(TemplateKind, import_module(f"pressrun.templates.{name}.kind"))
