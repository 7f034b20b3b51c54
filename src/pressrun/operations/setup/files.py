"""Tells the template, the table and the folder among what was typed, and finds those that were left out."""

import os
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from pressrun.model.errors import ConfigurationError
from pressrun.operations.examples import holds_example
from pressrun.options.paths import absent
from pressrun.sources.opening import SOURCE_SUFFIXES
from pressrun.templates.kinds import OTHER_WORD_FILES, is_template
from pressrun.templates.typst.library import FILE_NAME as TYPST_LIBRARY

# The last two cannot be read, which a message says. They are not to be taken for a folder to make.
_TABLE_SUFFIXES = (*SOURCE_SUFFIXES, ".xls", ".ods")
# What Office, editors and pressrun itself leave in a folder, and the body of a message.
_BY_PRODUCTS = (
    ".*",
    "~$*",
    "preview.pdf",
    "*.fields.pdf",
    "report.html",
    "mail.html",
    "*.txt",
    TYPST_LIBRARY,
)


class Files(Struct):
    directory: Path
    template: str | None
    source: str | None


def sort_out(paths: Sequence[str], template: str | None, source: str | None) -> Files:
    found = {"template": [template] if template else [], "table": [source] if source else [], "folder": []}
    for path in paths:
        found[_kind_of(path)].append(path)
    for kind, given in found.items():
        if len(given) > 1:
            raise ConfigurationError(
                f"init takes one {kind}, as in: pressrun init letter.docx customers.xlsx"
            )
    template, source, folder = (next(iter(given), None) for given in found.values())
    if (template or source) and folder and Path(folder).suffix and not os.path.isdir(folder):
        problem = "is neither a template nor a table" if os.path.exists(folder) else absent(folder)
        raise ConfigurationError(f"{folder} {problem}")
    return Files(Path(folder or ""), template, source)


def template_and_table(files: Files, default_example: str) -> tuple[str, str] | None:
    """One that was not named is the only one in the folder. None if the example is what is wanted."""
    templates = [files.template] if files.template else _in_folder(files.directory, "template")
    tables = [files.source] if files.source else _in_folder(files.directory, "table")
    is_named = files.template or files.source
    if not is_named and (not templates or not tables or holds_example(default_example, files.directory)):
        return None
    for kind, found in {"template": templates, "table": tables}.items():
        if len(found) != 1:
            held = f"more than one {kind}: {', '.join(found[:8])}" if found else f"no {kind}"
            raise ConfigurationError(
                f"the folder has {held}. Name the template and the table, as in: pressrun init letter.docx "
                f"customers.xlsx. For an example instead, type: pressrun init --example {default_example}"
            )
    return templates[0], tables[0]


def _kind_of(path: str) -> str:
    suffix = Path(path).suffix.lower()
    if os.path.isdir(path):
        return "folder"
    if "://" in path or suffix in _TABLE_SUFFIXES:
        return "table"
    return "template" if is_template(path) or suffix in OTHER_WORD_FILES else "folder"


def _in_folder(directory: Path, kind: str) -> list[str]:
    files = [file for file in sorted(directory.glob("*")) if not any(map(file.match, _BY_PRODUCTS))]
    found = [file for file in files if _kind_of(str(file)) == kind]
    # Beside another template, a PDF is a letterhead or the like. Beside another table, data.json is a sample.
    likely = [file for file in found if file.suffix.lower() != ".pdf" and file.name != "data.json"]
    return [str(file) for file in likely or found]
