"""Pictures that a record chooses."""

from pressrun.flow.boxes import Drawing
from pressrun.templates.word.filled import Picture
from pressrun.templates.word.seam import Unsupported


def inline_picture(picture: Picture) -> Drawing:
    raise Unsupported("it has a picture that the record chooses")
