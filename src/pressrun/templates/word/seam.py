"""What a layout engine other than LibreOffice gets, and what it must provide.

The module `pressrun.templates.word.compiled.engine` has `prepare(source: Source) -> Engine`. That is called
once in each process that renders, and raises `Unsupported` for a template that it cannot set exactly.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from pressrun.templates.word.filled import FilledParts
from pressrun.templates.word.markup import Element
from pressrun.templates.word.package import Package

if TYPE_CHECKING:
    from pressrun.pdf.font_catalogue import Face


class Unsupported(Exception):
    """This template, or this record, goes to LibreOffice. The message holds no value of a record.

    It names the feature as Word's users know it, and what to change: "it has columns: use a table".
    """


@dataclass(frozen=True)
class Source:
    package: Package  # Normalised, as `markup` describes. An engine does not change it.
    # The font of a family that the package names, bold or not, italic or not. Stand-ins have already taken
    # the place of missing families throughout the package. None where LibreOffice would choose by itself.
    face: Callable[[str, bool, bool], "Face | None"]
    # What the function makes of LibreOffice's PDF of the package, with these parts replaced by trees that
    # hold no markers. The result is kept with the template, so that only one process starts LibreOffice.
    draw: Callable[[Mapping[str, Element], Callable[[bytes], bytes]], bytes]
    standard: str | None  # As in `TemplateSettings`.
    digest: str  # The template's identity.


class Engine(Protocol):
    def render(self, parts: FilledParts) -> bytes:
        """The PDF of one record.

        Raises `Unsupported` to hand this record to LibreOffice, which is right whenever there is doubt: a
        glyph that the font lacks, or content that may not be seen. LibreOffice's PDF is then checked.
        """
