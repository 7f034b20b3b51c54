"""Refuses a template that can work for no record, without running any of its code."""

from pathlib import Path

import typst

from pressrun.model.errors import TemplateError
from pressrun.templates.kinds import Snapshot
from pressrun.templates.typst.diagnostics import explain
from pressrun.templates.typst.snapshot import TypstDetails

# Typst parses a whole file before it runs the first line. So if this is what fails, the syntax is sound.
_STOP = b"#panic();"


def check(snapshot: Snapshot, folder: Path) -> None:
    details = TypstDetails.of(snapshot)
    no_fonts = typst.Fonts(include_system_fonts=False, include_embedded_fonts=False)
    root = folder / "preflight"
    for source in details.sources:
        path = root / source
        path.parent.mkdir(parents=True, exist_ok=True)
        code = (folder / "files" / source).read_bytes().removeprefix(b"\xef\xbb\xbf")
        error = _error_of(path, _STOP + code, root, no_fonts)
        if error and not error.message.startswith("panicked"):
            error = _error_of(path, code, root, no_fonts) or error  # For lines as the author wrote them.
            raise TemplateError(f"the template has a syntax error: {explain(error, root)}")
    if not details.record_files and not details.reads_inputs:
        raise TemplateError(
            f"{snapshot.main} never reads its record, so every document would be the same. Read it with "
            '#let record = json("data.json"), or with json(bytes(sys.inputs.data)).'
        )


def _error_of(path: Path, code: bytes, root: Path, fonts: typst.Fonts) -> typst.TypstError | None:
    path.write_bytes(code)
    try:
        typst.Compiler(path, root=root, font_paths=fonts).compile()
    except typst.TypstError as error:
        return error
    return None
