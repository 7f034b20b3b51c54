"""Finds LibreOffice on this machine."""

import os
import shutil
import sys
from pathlib import Path

from pressrun.templates.word.cache import file_versions

_INSTALL = {
    "darwin": "brew install --cask libreoffice",
    "win32": "winget install TheDocumentFoundation.LibreOffice",
}.get(
    sys.platform,
    "sudo apt install libreoffice-writer-nogui "
    "fonts-crosextra-carlito fonts-crosextra-caladea fonts-liberation",
)
NOT_INSTALLED = f"a Word template needs LibreOffice, which is not installed. Run: {_INSTALL}"
_USUAL_PLACES = (
    "/Applications/LibreOffice.app/Contents/MacOS/soffice",
    os.path.expandvars(r"%ProgramFiles%\LibreOffice\program\soffice.exe"),
)


def find_program() -> Path | None:
    found = shutil.which("soffice") or shutil.which("libreoffice")
    found = found or next(filter(os.path.isfile, _USUAL_PLACES), None)
    return Path(found).resolve() if found else None


def font_folders() -> list[Path]:
    """On macOS, and in its makers' own packages for Linux, it brings fonts that the system does not list."""
    program = find_program()
    name = program and {"MacOS": "Resources", "program": "share"}.get(program.parent.name)
    return [program.parent.parent / name / "fonts"] if program and name else []


def version() -> object:
    """It changes when LibreOffice is updated. Asking LibreOffice itself would take a start."""
    program = find_program()
    return file_versions([program, *sorted(program.parent.glob("version*"))] if program else [])
