"""Copies a template as it is now: its main file, what that reaches by literal paths, and its fonts."""

import posixpath
import re
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

from msgspec import Struct

from pressrun.model.errors import TemplateError
from pressrun.model.origins import digest_of
from pressrun.model.rendering import TemplateIdentity

RECORD_FILE = "data.json"
_FONT_SUFFIXES = (".ttf", ".otf", ".ttc", ".otc")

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
_READS_DATE = re.compile(r"\bdatetime\s*[.:]\s*today\b")


class Snapshot(Struct, frozen=True):
    """Paths are relative to the root, and written with `/`."""

    identity: TemplateIdentity
    main: str
    sources: list[str]  # The files that may be Typst code.
    record_files: list[str]  # Where the template looks for `data.json`.
    reads_inputs: bool


def take_snapshot(root: Path, main: str, folder: Path) -> Snapshot:
    """Fill `folder/files` and `folder/fonts`."""
    home = posixpath.dirname(main)
    files = {main: _read(root / main)}
    record_files: set[str] = set()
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
                redirected[path] = code
                record_files.add(_INPUTS_FILE)
            sources[path] = _code_of(path, code)
            literals = _QUOTED.findall(sources[path])
        elif path.endswith(".svg"):
            literals = _SVG_LINK.findall(files[path].decode(errors="replace"))
        for literal in literals:
            reached = _resolve(path, literal)
            if posixpath.normpath(literal) == RECORD_FILE or reached == posixpath.join(home, RECORD_FILE):
                record_files.add(reached)
            elif reached not in files and reached != _INPUTS_FILE and _is_file_within(root, reached):
                files[reached] = _read(root / reached)
                unread.append(reached)

    for literal in _TOP_LEVEL_IMPORT.findall(sources[main]):
        if _resolve(main, literal) not in files:
            raise TemplateError(f"{main} needs {literal}, which is not a file in or below {root}")
    reads_inputs = any(map(_READS_INPUTS.search, sources.values()))
    reads_date = any(map(_READS_DATE.search, sources.values()))

    # Paths count from the main file and its own name does not, so moving a template changes no origin.
    digests = [
        (
            "" if path == main else posixpath.relpath(path, home or "."),
            _copy(content, folder / "files" / path),
        )
        for path, content in files.items()
    ]
    for name, font in _fonts(root / home / "fonts"):
        digests.append((f"fonts/{name}", _copy(_read(font), folder / "fonts" / name)))
    for path, code in redirected.items():
        _copy(code, folder / "files" / path)
    identity = TemplateIdentity(digest_of("typst", sorted(digests)), reads_date)
    return Snapshot(identity, main, list(sources), sorted(record_files), reads_inputs)


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise TemplateError(f"the template file {path} cannot be read: {error.strerror}") from None


def _code_of(path: str, content: bytes) -> str:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise TemplateError(f"{path} is not UTF-8 text: save it as UTF-8") from None
    return _STRING_OR_COMMENT.sub(lambda found: found[1] or "", text)


def _resolve(within: str, literal: str) -> str:
    base = "" if literal.startswith("/") else posixpath.dirname(within)
    return posixpath.normpath(posixpath.join(base, literal.lstrip("/")))


def _is_file_within(root: Path, path: str) -> bool:
    try:
        return path.split("/")[0] != ".." and not {"\\", ":"} & set(path) and (root / path).is_file()
    except OSError:
        return False


def _fonts(folder: Path) -> Iterator[tuple[str, Path]]:
    for font in folder.rglob("*"):
        if font.suffix.lower() in _FONT_SUFFIXES and not font.name.startswith(".") and font.is_file():
            yield font.relative_to(folder).as_posix(), font


def _copy(content: bytes, path: Path) -> str:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return sha256(content).hexdigest()
