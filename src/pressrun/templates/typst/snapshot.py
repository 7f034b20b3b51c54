"""Copies a template as it is now: its main file, what that reaches by literal paths, and its fonts."""

import posixpath
import re
from pathlib import Path

import msgspec
from msgspec import Struct

from pressrun.model.errors import TemplateError
from pressrun.model.rendering import TemplateIdentity
from pressrun.templates.files import as_text, copy_template, is_file_within, read_file, resolve, write_file
from pressrun.templates.kinds import Snapshot
from pressrun.templates.typst import comparisons, fonts, library

RECORD_FILE = "data.json"

_STRING_OR_COMMENT = re.compile(r'(?<!\w)("(?:[^"\\\n]|\\.)*")|(?<!:)//[^\n]*|/\*.*?\*/', re.DOTALL)
# Whatever lies between two quotes, since markup may hold a quote that opens no string.
_QUOTED = re.compile(r'"([^"\n]{1,1024})(?=")')
_SVG_LINK = re.compile(r"""href\s*=\s*["']([^"'\n]{1,1024})["']""")
_TOP_LEVEL_IMPORT = re.compile(r'^#(?:import|include)\s+"([^"@\\\n]+)"', re.MULTILINE)
_READS_INPUTS = re.compile(r'\binputs\s*\.\s*(?:data\b|at\(\s*"data")')
# New inputs make Typst rebuild its library and drop its caches, which costs a tenth of an invoice. So the
# usual line that reads them is pointed at a file instead, under a name that keeps the columns as they are.
_INPUTS_LINE = re.compile(rb"^(#let [\w-]+ *= *)json\(bytes\(sys\.inputs\.data\)\)", re.MULTILINE)
_INPUTS_FILE = ".pressrun-data.json"
_NAME = r"[^\W\d][\w-]*"
_FIELD = re.compile(rf'\.(?:at|contains)\(\s*"([^"\n]+)"|"([^"\n]+)"\s+(?:not\s+)?in\b|(?<=[\w)])\.({_NAME})')
_UNPACKING = re.compile(r"\blet\s*\(([^()]*)\)\s*=")
_COMPUTED_FIELD = re.compile(r'\.at\(\s*[^\s"\d-]')
_READS_DATE = re.compile(r"\bdatetime\s*[.:]\s*today\b")


class TypstDetails(Struct, frozen=True):
    sources: list[str]  # The files that may be Typst code.
    record_files: list[str]  # Where the template looks for its record.
    reads_inputs: bool

    @classmethod
    def of(cls, snapshot: Snapshot) -> "TypstDetails":
        return msgspec.convert(snapshot.details, cls)


def take_snapshot(root: Path, main: str, folder: Path) -> Snapshot:
    """Fill `folder/files` and `folder/fonts`."""
    if posixpath.basename(main) == library.FILE_NAME:
        raise TemplateError(f"{library.FILE_NAME} is the name of pressrun's library: rename the template")
    home = posixpath.dirname(main)
    files = {main: read_file(root / main)}
    record_files: set[str] = set()
    libraries: set[str] = set()
    sources: dict[str, str] = {}
    redirected: dict[str, bytes] = {}
    unread = [main]
    while unread:
        path = unread.pop()
        literals: list[str] = []
        if path == main or path.endswith(".typ"):
            code = files[path]
            if b"`" not in code:  # In raw text, the line would be shown and not run.
                code = _INPUTS_LINE.sub(rf'\1json("/{_INPUTS_FILE}")'.encode(), code)
            if code != files[path]:
                record_files.add(_INPUTS_FILE)
            if (rewritten := comparisons.by_value(as_text(path, code)).encode()) != files[path]:
                redirected[path] = rewritten
            sources[path] = code_of(path, code)
            literals = _QUOTED.findall(sources[path])
        elif path.endswith(".svg"):
            literals = _SVG_LINK.findall(files[path].decode(errors="replace"))
        for literal in literals:
            reached = resolve(path, literal)
            if posixpath.normpath(literal) == RECORD_FILE or reached == posixpath.join(home, RECORD_FILE):
                record_files.add(reached)
            elif posixpath.basename(reached) == library.FILE_NAME and not reached.startswith("../"):
                libraries.add(reached)
            elif reached not in files and reached != _INPUTS_FILE and is_file_within(root, reached):
                files[reached] = read_file(root / reached)
                unread.append(reached)

    for literal in _TOP_LEVEL_IMPORT.findall(sources[main]):
        if resolve(main, literal) not in files.keys() | libraries:
            raise TemplateError(f"{main} needs {literal}, which is not a file in or below {root}")
    reads_inputs = any(map(_READS_INPUTS.search, sources.values()))
    reads_date = any(map(_READS_DATE.search, sources.values()))

    identity = TemplateIdentity(copy_template(root, main, files, folder), reads_date)
    for path, code in (redirected | {path: library.for_runs() for path in libraries}).items():
        write_file(folder / "files" / path, code)
    fonts.prepare(folder, [literal for code in sources.values() for literal in _QUOTED.findall(code)])
    fields = _fields_in("\n".join(sources.values()))
    details = msgspec.to_builtins(TypstDetails(list(sources), sorted(record_files), reads_inputs))
    return Snapshot(identity=identity, main=main, files=list(files), fields=sorted(fields), details=details)


def _fields_in(code: str) -> set[str]:
    """The names that may be fields. One too many does no harm, but a missed one could take its default."""
    fields = {"".join(spellings) for spellings in _FIELD.findall(code)}
    fields.update(re.findall(_NAME, " ".join(_UNPACKING.findall(code))))
    if _COMPUTED_FIELD.search(code):  # The name is then likely to stand in a list or a call.
        fields.update(_QUOTED.findall(code))
    return fields


def code_of(path: str, content: bytes) -> str:
    return _STRING_OR_COMMENT.sub(lambda found: found[1] or "", as_text(path, content))
