"""Typst, as a kind of template."""

from pathlib import Path

from pressrun.model.errors import TemplateError
from pressrun.templates.kinds import STANDARDS, Snapshot, TemplateSettings
from pressrun.templates.typst import preflight, snapshot
from pressrun.templates.typst.compiler import WarmCompiler

warm_up = WarmCompiler


def take_snapshot(root: Path, main: str, folder: Path, settings: TemplateSettings) -> Snapshot:
    if settings.form:
        raise TemplateError(f"--field is for a PDF form, and {main} is a Typst template")
    if settings.standard not in (None, *STANDARDS):
        raise TemplateError(f"unknown standard {settings.standard!r}: choose from {', '.join(STANDARDS)}")
    taken = snapshot.take_snapshot(root, main, folder)
    preflight.check(taken, folder)
    return taken
