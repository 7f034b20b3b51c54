"""A PDF form, as a kind of template."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from pressrun.model.errors import TemplateError, needing_extra
from pressrun.model.origins import digest_of
from pressrun.model.rendering import TemplateIdentity
from pressrun.render.assets import AssetFolder
from pressrun.render.copying import copy_template, read_file
from pressrun.render.form import survey
from pressrun.render.form.binding import IN_A_ROW
from pressrun.render.form.filling import WarmForm
from pressrun.render.form.plan import Plan
from pressrun.render.form.settings import parse_settings
from pressrun.render.kinds import Snapshot, TemplateSettings


def take_snapshot(root: Path, main: str, folder: Path, settings: TemplateSettings) -> Snapshot:
    with needing_extra("form", "a PDF form"):
        from pressrun.render.form.preparing import prepare  # Here, because workers have no use for pikepdf.

    if settings.standard:
        raise TemplateError(
            f"a PDF form cannot be made to meet {settings.standard}: "
            "drop --standard and --factur-x, or use a Typst or HTML template"
        )
    form_settings = parse_settings(settings.form)
    content = read_file(root / main)
    files_digest = copy_template(root, main, {main: content}, folder)
    plan = prepare(main, content, folder, form_settings)
    plan.save(folder)
    digest = digest_of("form", files_digest, msgspec.to_builtins(form_settings, order="sorted"))
    names = {*survey.record_paths(plan), *plan.lists}
    names |= {in_row[3] for name in names if (in_row := IN_A_ROW.fullmatch(name))}  # For --group-by.
    names -= {plan.page_number, plan.page_count}
    return Snapshot(identity=TemplateIdentity(digest), main=main, files=[main], fields=sorted(names))


def warm_up(snapshot: Snapshot, folder: Path, assets: AssetFolder, settings: TemplateSettings) -> WarmForm:
    return WarmForm(Plan.load(folder), folder, snapshot.identity.digest)


def check_records(
    snapshot: Snapshot, folder: Path, settings: TemplateSettings, records: Sequence[Mapping[str, Any]]
) -> list[str]:
    """Notes for the user, or `TemplateError`. Workers that warm up afterwards hold records to what it saw."""
    return survey.check_records(Plan.load(folder), folder, records)
