"""What a block is prepared with: the template as a whole, and the place in which the block stands."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from pressrun.flow.boxes import Colour
from pressrun.flow.tables import Block
from pressrun.flow.text import Fonts, Look, TextStyle
from pressrun.templates.word.compiled.numbering import Numbering
from pressrun.templates.word.compiled.slots import Slots, Values
from pressrun.templates.word.compiled.styles import Settings, Styles
from pressrun.templates.word.markup import Element
from pressrun.templates.word.seam import Source


class Sheet(NamedTuple):
    """A page's size and margins."""

    width: int
    height: int
    left: int
    right: int
    top: int
    bottom: int


class Area(NamedTuple):
    """The body, a header, a cell or a text box."""

    part: str
    sheet: Sheet
    left: int
    right: int
    visible: tuple[int, int]
    is_body: bool = False
    cell_depth: int = 0
    is_floating: bool = False
    table_formats: tuple[Element, ...] = ()  # A table's styles, and their parts that apply to this cell.
    background: Colour | None = None
    text_colour: Colour | None = None  # Of text that has none of its own.


Setter = Callable[[Values], Sequence[Block]]


class Context:
    def __init__(
        self, source: Source, prepare_blocks: Callable[["Context", Sequence[Element], Area, Slots], Setter]
    ) -> None:
        self.source = source
        self.settings = Settings(source.package)
        self.styles = Styles(source.package)
        self.numbering = Numbering(source.package)
        self.fonts = Fonts(source.digest.encode())
        self.has_frames = False  # Whether any that has been prepared so far has one.
        self._prepare_blocks = prepare_blocks
        self._text_styles: dict[Look, TextStyle] = {}

    def blocks(self, elements: Sequence[Element], area: Area, slots: Slots) -> Setter:
        """Prepare the content of a cell or a text box, which may hold tables and text boxes in turn."""
        return self._prepare_blocks(self, elements, area, slots)

    def text_style(self, look: Look) -> TextStyle:
        if look.url:  # A record may choose it, so there is no end to them.
            return TextStyle(self.fonts, look)
        if look not in self._text_styles:
            self._text_styles[look] = TextStyle(self.fonts, look)
        return self._text_styles[look]
