"""Chooses a template's fonts once, for both engines: its own, the system's, or stand-ins of like width."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from pathlib import Path

import uharfbuzz as hb

from pressrun.pdf.font_catalogue import Catalogue, Face, faces_in
from pressrun.templates.word import installation
from pressrun.templates.word.cache import file_versions
from pressrun.templates.word.markup import A, Element, R, W, remove
from pressrun.templates.word.package import Package

_SANS, _SERIF = ("Liberation Sans", "Arial"), ("Liberation Serif", "Times New Roman")
_MONO, _SLIM = ("Liberation Mono", "Courier New"), ("Carlito", "Calibri")
# The first pattern that fits a family's name gives its stand-ins, of which the first installed one is taken.
_STAND_INS = {
    "narrow|condensed|\\bcond\\b|^impact|^agency|^bebas|^oswald": (
        "Liberation Sans Narrow",
        "Arial Narrow",
        *_SLIM,
    ),
    "^calibri|^carlito|^candara|^corbel|^gill sans|^myriad|^source sans|^tw cen|^aptos display": _SLIM,
    "^cambria|^caladea": ("Caladea", "Cambria", *_SERIF),
    "^georgia": ("Gelasio", "Caladea", *_SERIF),
    "^book antiqua|^bookman|^palatino|^constantia|^century( school|$)|^rockwell": ("Caladea", *_SERIF),
    "mono\\b|^courier|^consolas|console|^menlo|typewriter": _MONO,
    "^verdana|^lucida sans|^montserrat|^arial black": ("DejaVu Sans", "Verdana", *_SANS),
    "^arial|^helvetica|^aptos(?! serif)|^segoe|^tahoma|^trebuchet|gothic|sans": _SANS,
    "^times|garamond|serif|^baskerville|^minion|^perpetua": _SERIF,
}
_BY_CLASS = {"roman": _SERIF, "modern": _MONO}
# LibreOffice knows their characters, and draws them with its OpenSymbol.
SYMBOL_FONTS = re.compile(r"symbol$|wingdings|webdings|.*dingbats|mt extra|marlett|opensymbol", re.IGNORECASE)
# ASCII, spaces, and the marks that only steer the shaping.
_NEEDS_NO_SEARCH = re.compile(
    r"[ -~\s\xad\u034f\u061c\u200b-\u200f\u2011\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff]"
)
_LATIN = (W + "ascii", W + "hAnsi")
_NAME_IDS = (hb.OTNameIdPredefined.FONT_FAMILY, hb.OTNameIdPredefined.TYPOGRAPHIC_FAMILY)

FaceFile = tuple[str, int]  # A path and an index.


class Fonts:
    """`folder` holds the template's own fonts. `known` spares a search of the system for those families."""

    def __init__(self, folder: Path, known: dict[str, list[FaceFile]] | None = None) -> None:
        self._catalogue = Catalogue(folder)
        self._own = _by_family(self._catalogue.own)
        self.known = {
            family: files
            for family, files in (known or {}).items()
            if all(Path(p).exists() for p, _ in files)
        }
        self.face = lru_cache(1024)(self._face)
        self._has_glyph = lru_cache(65536)(self._find_glyph)

    @property
    def own_files(self) -> list[Path]:
        return sorted({face.path for face in self._catalogue.own})

    def choose(self, family: str, font_class: str = "") -> str:
        """The family itself if it is there or nothing can stand in for it, and otherwise its stand-in."""
        if SYMBOL_FONTS.match(family) or self.faces(family):
            return family
        plain = re.sub(
            r"\s*\(.*\)$| (?:semi|extra)?(?:light|bold)$| medium$", "", family, flags=re.IGNORECASE
        )
        listed = (names for pattern, names in _STAND_INS.items() if re.search(pattern, plain.casefold()))
        names = (plain, *next(listed, _BY_CLASS.get(font_class, _SANS)), *_SANS)
        return next(filter(self.faces, names), family)

    def faces(self, family: str) -> list[Face]:
        key = family.casefold()
        if key in self._own:
            return self._own[key]
        if key not in self.known:
            self.known[key] = [(str(face.path), face.index) for face in self._system.get(key, [])]
        return [_load(*file) for file in self.known[key]]

    def first_missing(self, text: str) -> str | None:
        """The first character that needs a glyph, and that no font has."""
        characters = dict.fromkeys(_NEEDS_NO_SEARCH.sub("", text))
        return next((each for each in characters if not self._has_glyph(each)), None)

    def version(self) -> object:
        """It changes with the system's fonts that the template uses."""
        return file_versions(sorted({Path(path) for files in self.known.values() for path, _ in files}))

    def system_paths(self) -> list[str]:
        """The files that were chosen, and the folders in which other fonts may appear."""
        chosen = {path for files in self.known.values() for path, _ in files}
        return sorted(chosen | {str(face.path.parent) for face in self._catalogue.system})

    @cached_property
    def _system(self) -> dict[str, list[Face]]:
        brought = [face for folder in installation.font_folders() for face in faces_in(folder)]
        return _by_family(brought) | _by_family(self._catalogue.system)

    def _face(self, family: str, is_bold: bool, is_italic: bool) -> Face | None:
        """None where LibreOffice would slant or thicken another face."""
        is_recoded = SYMBOL_FONTS.match(family) and family != "OpenSymbol"
        faces = [] if is_recoded else self.faces(self.choose(family))
        upright = [
            face for face in faces if face.is_italic == is_italic and (face.weight >= 600 or not is_bold)
        ]
        return min(upright, key=lambda face: abs(face.weight - (700 if is_bold else 400)), default=None)

    def _find_glyph(self, character: str) -> bool:
        def candidates() -> Iterator[Face]:
            yield from self._catalogue.own
            yield from (_load(*file) for files in list(self.known.values()) for file in files)
            yield from self._catalogue.system

        return any(face.has(character) for face in candidates())


def put_in_stand_ins(package: Package, fonts: Fonts) -> dict[str, str]:
    """Returns the stand-in of each missing family that the text uses."""
    table = package.tree_of("fontTable")
    classes = {
        font.get(W + "name"): family.get(W + "val")
        for font in ([] if table is None else table)
        for family in font.findall(W + "family")
    }
    used = _used_families(package)
    others = (package.tree_of(kind) for kind in ("styles", "numbering", "theme"))
    for root in [*map(package.tree, package.text_parts), *(each for each in others if each is not None)]:
        for element in root.iter(W + "rFonts", A + "latin"):
            latin = {element.get(name) for name in _LATIN}
            for name, family in element.items():
                # The fonts of other scripts are left to LibreOffice, which knows what has their characters.
                is_latin = name in (*_LATIN, "typeface") or (
                    name in (W + "cs", W + "eastAsia") and family in latin
                )
                if is_latin and family and not family.startswith("+"):
                    element.set(name, fonts.choose(family, classes.get(family, "")))
    missing = (family for family in used if not SYMBOL_FONTS.match(family) and not fonts.faces(family))
    chosen = {family: fonts.choose(family, classes.get(family, "")) for family in sorted(missing)}
    return {family: "another" if stand_in == family else stand_in for family, stand_in in chosen.items()}


def take_embedded_fonts(package: Package) -> list[bytes]:
    """Removes them from the package. One that was cut down to the template's own letters is of no use."""
    found = []
    for name in package.related(package.main, "fontTable"):
        links = package.relationships(name)
        for embedded in package.tree(name).findall(f"{W}font/*[@{R}id]"):
            link = links.get(embedded.get(R + "id"))
            content = package.parts.get(link.target, b"") if link else b""
            digits = re.sub("[^0-9A-Fa-f]", "", embedded.get(W + "fontKey", ""))
            if content and len(digits) == 32 and embedded.get(W + "subsetted", "0") in ("0", "false"):
                key = bytes.fromhex(digits)[::-1] * 2  # Word scrambles the first 32 bytes with it.
                found.append(bytes(a ^ b for a, b in zip(content, key, strict=False)) + content[32:])
            if link and content:
                package.parts[link.target] = b""
            remove(embedded)
    return found


def styles_in_use(package: Package, uses: Iterable[Element]) -> Iterator[Element]:
    """The styles that elements such as `w:pStyle` name, and those that they are based on."""
    styles = package.tree_of("styles")
    by_id = {
        style.get(W + "styleId"): style for style in ([] if styles is None else styles.iter(W + "style"))
    }
    waiting = [use.get(W + "val") for use in uses]
    waiting += [key for key, style in by_id.items() if style.get(W + "default") in ("1", "true")]
    while waiting:
        if (style := by_id.pop(waiting.pop(), None)) is not None:
            yield style
            waiting += [base.get(W + "val") for base in style.findall(W + "basedOn")]


def _used_families(package: Package) -> set[str]:
    roots = [package.tree(name) for name in package.text_parts]
    uses = [use for root in roots for use in root.iter(W + "pStyle", W + "rStyle", W + "tblStyle")]
    styles, theme = package.tree_of("styles"), package.tree_of("theme")
    holders = [*(run for root in roots for run in root.iter(W + "r")), *styles_in_use(package, uses)]
    has_own_default = any(
        style.get(W + "default") and style.find(f"{W}rPr/{W}rFonts") is not None for style in holders
    )
    holders += [] if styles is None or has_own_default else styles.findall(f"{W}docDefaults/{W}rPrDefault")
    families = set()
    for names in (found for holder in holders for found in holder.iterfind(f"{W}rPr/{W}rFonts")):
        role = names.get(W + "asciiTheme", "")[:5]
        themed = (
            theme.find(f".//{A}{role}Font/{A}latin")
            if role in ("major", "minor") and theme is not None
            else None
        )
        families.add(names.get(W + "ascii", "") if themed is None else themed.get("typeface", ""))
    return families - {""}


def _by_family(faces: list[Face]) -> dict[str, list[Face]]:
    """A face counts for its wider family, as Arial Narrow does for Arial, only if that has no other."""
    families: dict[str, list[Face]] = {}
    for name_id in reversed(_NAME_IDS):
        named: dict[str, list[Face]] = {}
        for face in faces:
            named.setdefault((face.face.get_name(name_id) or "").casefold(), []).append(face)
        families |= named
    return families


@lru_cache(256)
def _load(path: str, index: int) -> Face:
    return Face(Path(path), index)
