"""Typst, as a kind of template."""

from pathlib import Path

from pressrun.templates.kinds import STANDARDS, Snapshot, TemplateKind, TemplateSettings
from pressrun.templates.typst import preflight, snapshot
from pressrun.templates.typst.compiler import WarmCompiler
from pressrun.templates.typst.field_list import list_fields


def take_snapshot(root: Path, main: str, folder: Path, settings: TemplateSettings) -> Snapshot:
    taken = snapshot.take_snapshot(root, main, folder)
    preflight.check(taken, folder)
    return taken


KIND = TemplateKind(
    title="a Typst template",
    standards=STANDARDS,
    take_snapshot=take_snapshot,
    warm_up=WarmCompiler,
    list_fields=list_fields,
)
