"""Pictures that a record chooses from `assets/` or has drawn, and the filters that give them."""

import io
import re
from collections.abc import Callable
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from jinja2 import pass_context
from lxml import etree
from msgspec.structs import replace

from pressrun.model.errors import RenderError
from pressrun.templates import formatting
from pressrun.templates.assets import FOLDER_NAME, AssetFolder
from pressrun.templates.word.filled import Picture
from pressrun.templates.word.switches import text_of

# A tag that uses one of these prints a picture. Each is a method of `Pictures` that returns a `Picture`.
FILTERS = ("picture", "qr")
_EMU = {"emu": 1, "mm": 36000, "cm": 360000, "in": 914400, "pt": 12700, "px": 9525}
_LENGTH = re.compile(r"\s*(\d+(?:\.\d+)?)\s*(emu|mm|cm|in|pt|px)?\s*")
_MAX_EMU = 2000 * _EMU["mm"]
_OUTSIDE_SVG = re.compile(rb"""(?:href\s*=\s*["']|url\(\s*["']?+)\s*+(?!#|data:)|@import|<!ENTITY""")
_ORIENTATION = 0x0112


class Pictures:
    """`read` has the digest of each asset that was asked for since it was last cleared."""

    def __init__(self, assets: AssetFolder | None) -> None:
        self._assets = assets
        self.read: dict[str, str] = {}

    def filters(self) -> dict[str, Callable[..., Any]]:
        def for_each_record(method: Callable[..., Any]) -> Callable[..., Any]:
            # Jinja would otherwise call it once, while it compiles, if its arguments are constant.
            return pass_context(lambda _, /, *arguments, **options: method(*arguments, **options))

        return {name: for_each_record(getattr(self, name)) for name in FILTERS}

    def picture(self, name: Any, width: Any = None, height: Any = None) -> Picture | str:
        """A file of `assets/`, as large as fits both lengths. A blank name gives no picture."""
        if isinstance(name, Picture):
            return fitted(name, width, height)
        if not (written := text_of(name).strip()):
            return ""
        path = f"{FOLDER_NAME}/{written.removeprefix(f'{FOLDER_NAME}/')}"
        file = self._assets and self._assets.find(path)
        digest = self._assets and self._assets.digest(path)
        if not file or not digest:
            raise RenderError(f"missing asset: a picture is not a file in {FOLDER_NAME}/\n{written!r}")
        self.read[path] = digest
        return fitted(_load(file, digest), width, height)

    def qr(self, text: Any, width: Any = "30mm") -> Picture:
        return fitted(vector_picture(formatting.qr_svg(text_of(text))), width, None)


def vector_picture(svg: bytes) -> Picture:
    """At the size that the SVG states, or else that of its view box in pixels."""
    if links_out(svg):
        raise RenderError("an SVG picture refers to another file: embed that in it")
    try:
        root = etree.fromstring(svg, etree.XMLParser(resolve_entities=False, no_network=True))
        stated = [root.get("width", ""), root.get("height", "")]
        sides = (
            stated if all(map(_LENGTH.fullmatch, stated)) else re.split(r"[\s,]+", root.get("viewBox"))[2:]
        )
        width, height = (_emu(side, "px") for side in sides)
    except (etree.XMLSyntaxError, TypeError, ValueError):
        raise RenderError("an SVG picture is damaged, or states no size") from None
    return Picture(sha256(svg).hexdigest(), svg, "svg", width, height)


def fitted(picture: Picture, width: Any, height: Any) -> Picture:
    """Its proportions are kept. A length with no unit is in millimetres."""
    sides = ((width, picture.width_emu), (height, picture.height_emu))
    scale = min((_emu(given, "mm") / own for given, own in sides if given is not None), default=1)
    return replace(
        picture, width_emu=round(picture.width_emu * scale), height_emu=round(picture.height_emu * scale)
    )


def links_out(svg: bytes) -> bool:
    return bool(_OUTSIDE_SVG.search(re.sub(rb"<a\s[^>]*>", b"", svg.replace(b"\0", b""))))


def _emu(length: Any, unit: str) -> int:
    found = _LENGTH.fullmatch(text_of(length))
    if not found or not 1 <= (emu := float(found[1]) * _EMU[found[2] or unit]) <= _MAX_EMU:
        raise RenderError(f'a picture\'s size is not a length like "30mm", "2cm" or "1in"\n{length!r}')
    return round(emu)


@lru_cache(32)
def _load(file: Path, digest: str) -> Picture:
    from PIL import Image, ImageOps

    content = file.read_bytes()
    if file.suffix.lower() == ".svg":
        return vector_picture(content)
    try:
        image = Image.open(io.BytesIO(content), formats=("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP"))
        image.load()  # LibreOffice would draw what there is of a file that is cut short.
        kind, dots = str(image.format).lower(), float(image.info.get("dpi", (96,))[0])
        upright = ImageOps.exif_transpose(image)
        if kind not in ("png", "jpeg") or image.getexif().get(_ORIENTATION, 1) != 1:
            kind, written = "jpeg" if kind in ("jpeg", "mpo") else "png", io.BytesIO()
            (upright if kind == "jpeg" else upright.convert("RGBA")).save(written, kind, quality=95)
            content = written.getvalue()
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        raise RenderError(
            f"a picture is damaged, or not a PNG, JPEG, GIF or SVG file\n{file.name!r}"
        ) from None
    width, height = (round(side / (dots if dots >= 10 else 96) * _EMU["in"]) for side in upright.size)
    return Picture(digest, content, kind, width, height)
