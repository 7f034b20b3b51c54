"""A PDF form, as a kind of template."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pressrun.model.errors import needing_extra
from pressrun.templates.assets import AssetFolder
from pressrun.templates.form import survey
from pressrun.templates.form.plan import Plan
from pressrun.templates.kinds import Snapshot, TemplateSettings, WarmTemplate


# The coordinator prepares and the workers fill, and neither waits for the other's imports.
def take_snapshot(root: Path, main: str, folder: Path, settings: TemplateSettings) -> Snapshot:
    with needing_extra("form", "a PDF form"):
        from pressrun.templates.form import preparing

    return preparing.take_snapshot(root, main, folder, settings)


def warm_up(
    snapshot: Snapshot, folder: Path, assets: AssetFolder, settings: TemplateSettings
) -> WarmTemplate:
    with needing_extra("form", "a PDF form"):
        from pressrun.templates.form.filling import WarmForm

    return WarmForm(Plan.load(folder), folder, snapshot.identity.digest)


def check_records(
    snapshot: Snapshot, folder: Path, settings: TemplateSettings, records: Sequence[Mapping[str, Any]]
) -> list[str]:
    """Notes for the user, or `TemplateError`. Workers that warm up afterwards hold records to what it saw."""
    return survey.check_records(Plan.load(folder), folder, records)
