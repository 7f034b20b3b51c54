"""Finds fonts: beside the template, shipped with pressrun, and on the system."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

import uharfbuzz as hb

from pressrun.pdf import SHIPPED_FONTS

_STYLE_WORDS = re.compile(r"bold|italic|oblique|regular|roman$|psmt$|mt$|ps$")
# Families that forms name and few machines have, and what has the same widths or at least the same look.
_STAND_INS = {
    "times": ("timesnewroman", "liberationserif", "tinos", "notoserif", "dejavuserif"),
    "courier": ("couriernew", "liberationmono", "cousine", "dejavusansmono"),
}
_LIKE_THE_SHIPPED = ("helv", "arial", "liberationsans")


class Face:
    """A font in a file, and how to tell it from others."""

    def __init__(self, path: Path, index: int = 0) -> None:
        self.path, self.index = path, index
        self.face = hb.Face(hb.Blob.from_file_path(path), index)
        self.shaper = hb.Font(self.face)
        self.name = self.face.get_name(hb.OTNameIdPredefined.POSTSCRIPT_NAME) or path.stem
        self.weight: float = self.shaper.get_style_value(hb.StyleTag.WEIGHT)
        self.is_italic = bool(self.shaper.get_style_value(hb.StyleTag.ITALIC))

    @property
    def has_outlines(self) -> bool:
        """A colour font's own outlines are empty or mere silhouettes."""
        tables = set(self.face.table_tags)
        return bool(tables & {"glyf", "CFF "}) and not tables & {"COLR", "CBDT", "sbix"}

    def has(self, characters: str) -> bool:
        return all(self.shaper.get_nominal_glyph(ord(character)) for character in characters)


def installed_files() -> list[Path]:
    import typst  # It knows where each system keeps its fonts, so every kind of template sees the same.

    return sorted(
        {Path(font.path) for font in typst.Fonts(include_embedded_fonts=False).fonts() if font.path}
    )


class Catalogue:
    """The system is searched only when the other fonts will not do."""

    def __init__(self, own_folder: Path) -> None:
        self.own = faces_in(own_folder)
        self.shipped = faces_in(SHIPPED_FONTS)

    @cached_property
    def system(self) -> list[Face]:
        return _faces(installed_files())

    def named(self, name: str, embedded: Iterable[Face] = ()) -> Face | None:
        """The font of a name such as `Open Sans Bold` or `Arial-BoldMT`, or its like."""
        family = _family(name)
        if found := _match(self.own, name, family) or next(iter(embedded), None):
            return found
        if family.startswith(_LIKE_THE_SHIPPED) and not _style(name)[1]:
            return self.stand_in(name)  # The same on every machine.
        others = next((names for start, names in _STAND_INS.items() if family.startswith(start)), ())
        if family.startswith(_LIKE_THE_SHIPPED):
            others = ("liberationsans", "arial")
        return next(filter(None, (_match(self.system, name, each) for each in (family, *others))), None)

    def stand_in(self, name: str) -> Face:
        return _nearest_first(self.shipped, *_style(name))[0]

    def fallbacks(self, like: Face) -> Iterator[Face]:
        yield from _nearest_first(self.own, like.weight, like.is_italic)
        yield from _nearest_first(self.shipped, like.weight, like.is_italic)
        yield from _nearest_first(self.system, like.weight, like.is_italic)


def faces_in(folder: Path) -> list[Face]:
    return _faces(sorted(filter(Path.is_file, folder.rglob("*.[oOtT][tT][fFcC]"))))


def _faces(paths: list[Path]) -> list[Face]:
    faces = (
        Face(path, index) for path in paths for index in range(hb.Face(hb.Blob.from_file_path(path)).count)
    )
    return [face for face in faces if face.has_outlines]


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _family(name: str) -> str:
    return "".join(_STYLE_WORDS.sub("", _plain(part)) for part in re.split("[-,]", name)).removesuffix(
        "roman"
    )


def _style(name: str) -> tuple[float, bool]:
    plain = _plain(name)
    return 700 if "bold" in plain else 400, "italic" in plain or "oblique" in plain


def _match(faces: list[Face], name: str, family: str) -> Face | None:
    exact = [face for face in faces if _plain(name) in (_plain(face.name), _plain(face.path.name))]
    related = [face for face in faces if _family(face.name) == family.removesuffix("roman")]
    return next(iter(exact or _nearest_first(related, *_style(name))), None)


def _nearest_first(faces: list[Face], weight: float, is_italic: bool) -> list[Face]:
    def distance(face: Face) -> tuple[bool, float, bool, bool]:
        is_special = "Sans" not in face.name or "Mono" in face.name or "Condensed" in face.name
        return face.is_italic != is_italic, abs(face.weight - weight), is_special, "Noto" not in face.name

    return sorted(faces, key=distance)
