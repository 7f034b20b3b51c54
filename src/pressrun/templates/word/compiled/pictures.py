"""Pictures that a record chooses."""

from collections.abc import Callable, Sequence
from functools import partial

from pressrun.flow.boxes import Drawing, Resource
from pressrun.flow.memo import Memo, spend
from pressrun.pdf import xobjects
from pressrun.templates.word.compiled.placing import EMU_PER_TWIP
from pressrun.templates.word.filled import Picture
from pressrun.templates.word.seam import Unsupported

_GRAPHIC_BYTES_PER_SVG_BYTE = 8  # Roughly, what a code takes in memory.


def _drawing(picture: Picture) -> Drawing:
    width, height = round(picture.width_emu / EMU_PER_TWIP), round(picture.height_emu / EMU_PER_TWIP)
    resource = Resource(f"/P{picture.digest[:16]}", _objects(picture))
    return Drawing(width, height, f"{width} 0 0 {height} 0 0 cm{resource.name} Do", (resource,))


def _objects(picture: Picture) -> Callable[[int], Sequence[bytes]]:
    if picture.graphic:
        spend(_GRAPHIC_BYTES_PER_SVG_BYTE * len(picture.content))
        return picture.graphic.objects
    try:
        objects = xobjects.image(picture.content)
    except (OSError, ValueError):
        raise Unsupported("it has a picture that is not a plain PNG or JPEG file: save it as one") from None
    # The memos of cells and paragraphs hold the file too, as a part of their keys.
    spend(len(picture.content) + sum(map(len, xobjects.numbered(objects, 0))))
    return partial(xobjects.numbered, objects)


inline_picture = Memo(_drawing).__getitem__
