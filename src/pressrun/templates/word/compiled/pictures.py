"""Pictures that a record chooses."""

from functools import partial

from pressrun.flow.boxes import Drawing, Resource
from pressrun.flow.memo import Memo, spend
from pressrun.pdf import xobjects
from pressrun.templates.word.compiled.placing import EMU_PER_TWIP
from pressrun.templates.word.filled import Picture
from pressrun.templates.word.seam import Unsupported


def _drawing(picture: Picture) -> Drawing:
    try:
        objects = xobjects.image(picture.content)
    except (OSError, ValueError):
        raise Unsupported("it has a picture that is not a plain PNG or JPEG file: save it as one") from None
    # The memos of cells and paragraphs hold the file too, as a part of their keys.
    spend(len(picture.content) + sum(map(len, xobjects.numbered(objects, 0))))
    width, height = round(picture.width_emu / EMU_PER_TWIP), round(picture.height_emu / EMU_PER_TWIP)
    resource = Resource(f"/P{picture.digest[:16]}", partial(xobjects.numbered, objects))
    return Drawing(width, height, f"{width} 0 0 {height} 0 0 cm{resource.name} Do", (resource,))


inline_picture = Memo(_drawing).__getitem__
