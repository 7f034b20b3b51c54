"""Makes pictures and pages of other PDFs into XObjects that can be given any object numbers."""

import io
import zlib
from collections.abc import Sequence
from typing import Any

import msgspec

from pressrun.pdf.writer import stream

# Bytes, between which stand references to the objects of the same list, by index. The first is the XObject.
Parts = list[bytes | int]


def numbered(objects: Sequence[Parts], first: int) -> list[bytes]:
    return [
        b"".join([part if isinstance(part, bytes) else b" %d 0 R" % (first + part) for part in parts])
        for parts in objects
    ]


def unpacked(packed: bytes) -> list[Parts]:
    return msgspec.msgpack.decode(packed, type=list[Parts])


def packed_page(pdf: bytes) -> bytes:
    """The first page as a form, with all that it needs. It is for `unpacked`, which imports much less."""
    import pikepdf

    queue: list[Any] = []
    indexes: dict[tuple[int, int], int] = {}

    def parts_of(value: Any, is_top: bool = False) -> Parts:
        if not isinstance(value, pikepdf.Object):
            return [b" " + pikepdf.Array([value]).unparse()[1:-1]]
        if value.is_indirect and not is_top:
            if value.objgen not in indexes:
                indexes[value.objgen] = len(queue)
                queue.append(value)
            return [indexes[value.objgen]]
        if isinstance(value, pikepdf.Array):
            return [b"[", *(part for item in value.as_list() for part in parts_of(item)), b"]"]
        if not isinstance(value, pikepdf.Dictionary | pikepdf.Stream):
            return [b" " + value.unparse(True)]
        # PDF/A forbids /Interpolate.
        keys = sorted(set(value.keys()) - {"/Length", "/Interpolate"})
        entries = [part for key in keys for part in (pikepdf.Name(key).unparse(), *parts_of(value[key]))]
        if isinstance(value, pikepdf.Stream):
            return [b"<<", *entries, stream("", value.read_raw_bytes())[2:]]
        return [b"<<", *entries, b">>"]

    with pikepdf.open(io.BytesIO(pdf)) as document:
        form = document.pages[0].as_form_xobject()
        form.write(zlib.compress(form.read_bytes()), filter=pikepdf.Name.FlateDecode)
        if "/Group" in form:
            del form["/Group"]  # The page's own would keep the form from blending with what lies below it.
        parts_of(form)
        return msgspec.msgpack.encode([parts_of(each, True) for each in queue])


def image(content: bytes) -> list[Parts]:
    """A PNG, JPEG or GIF file. Raises `OSError` or `ValueError` for one that cannot be read."""
    from PIL import Image

    with Image.open(io.BytesIO(content)) as picture:
        if picture.mode.startswith(("I", "F")) or picture.getexif().get(0x112, 1) != 1:
            raise ValueError("it has 16 bits of grey, or is stored turned")
        start = (
            f"/Type/XObject/Subtype/Image/Width {picture.width}/Height {picture.height}/BitsPerComponent 8"
        )
        space = "Gray" if picture.mode in ("1", "L", "LA") else "RGB"
        if picture.format == "JPEG" and picture.mode in ("L", "RGB"):
            return [[stream(f"{start}/ColorSpace/Device{space}/Filter/DCTDecode", content)]]
        start += "/Filter/FlateDecode/ColorSpace/Device"
        whole = picture.convert("RGBA") if picture.has_transparency_data else picture
        colours = stream(
            start + space, zlib.compress(whole.convert("L" if space == "Gray" else "RGB").tobytes())
        )
        if whole is picture:
            return [[colours]]
        opacity = stream(start + "Gray", zlib.compress(whole.getchannel("A").tobytes()))
        return [[b"<</SMask", 1, colours[2:]], [opacity]]
