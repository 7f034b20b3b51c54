"""A paragraph as a row of shaped pieces, between most of which a line may break."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import accumulate, pairwise
from operator import or_

from pressrun.flow.boxes import CannotSet, Drawing
from pressrun.flow.breaks import may_break, pieces
from pressrun.flow.paragraphs import Span
from pressrun.flow.text import Shaper, TextStyle, Word

DRAWING = "\ufffc"
MOST_CHARACTERS = 200_000
_NOTHING = (0.0, "", 0)


def shaped(shaper: Shaper, texts: Sequence[str]) -> Iterable[Word]:
    """Pieces that follow one another, each kerned against the next."""
    if not shaper.is_kerned:
        return map(shaper.words.__getitem__, texts)
    before = shaper.words_before
    return [*[before[text + after[0]] for text, after in pairwise(texts)], shaper.words[texts[-1]]]


class Words:
    """Parallel lists, with one entry for each piece. `ends[n]` is the width of the first n pieces."""

    def __init__(self, spans: Sequence[Span]) -> None:
        self.texts: list[str] = []
        self.styles: list[TextStyle] = []
        self.drawings: dict[int, Drawing] = {}
        self.glued: set[int] = set()  # No line may begin with these.
        self.span_ends: list[int] = []
        self.stops: list[int] = []  # The tabs and line breaks, and then the end.
        self._shaped: list[Word] = []
        self._overhang = max([0, *[style.overhang for style, _ in spans]])
        self.codes: Sequence[str] = ()
        for style, content in spans:
            self._add(style, content)
        self.stops.append(len(self.texts))
        self._total()

    def _add(self, style: TextStyle, content: str | Drawing) -> None:
        start, shaper = len(self.texts), style.shaper
        if isinstance(content, Drawing):
            texts = [DRAWING]
            self.drawings[start] = content
            self._shaped.append((content.width, "", 0))
        elif len(content) > MOST_CHARACTERS:
            raise CannotSet(f"it has a paragraph of over {MOST_CHARACTERS:,} characters")
        else:
            texts = pieces(content)
            if "\t" in content or "\n" in content:
                self.stops += [at for at, text in enumerate(texts, start) if text in "\t\n"]
                self._shaped += [
                    _NOTHING if text in "\t\n" else shaper.words_before[text + following[0]]
                    for text, following in zip(texts, [*texts[1:], "\n"], strict=True)
                ]
            else:
                self._shaped += shaped(shaper, texts)
            if start and not may_break(self.texts[-1], content):
                self.glued.add(start)
        self.texts += texts
        self.styles += [style] * len(texts)
        self.span_ends.append(len(self.texts))

    def _total(self) -> None:
        widths, self.codes, glyphs = zip(*self._shaped, strict=True) if self._shaped else ((), (), ())
        self.ends: list[float] = [0.0, *accumulate(widths)]
        self.glyphs: int = reduce(or_, glyphs, 0)

    def width(self, first: int, last: int) -> float:
        """Of the pieces from `first` up to `last`, without the spaces at their end."""
        while last > first:
            last -= 1
            text = self.texts[last]
            if text == DRAWING:
                return self.ends[last + 1] - self.ends[first]
            if shown := text.rstrip(" "):
                style = self.styles[last]
                return self.ends[last] - self.ends[first] + style.shaper.words[shown][0] + style.overhang
        return 0.0

    def fitting(self, first: int, stop: int, room: float) -> int:
        """The first piece that does not fit, or `stop`. Spaces may hang over the edge."""
        last = max(
            first, bisect_right(self.ends, self.ends[first] + room - self._overhang, first, stop + 1) - 1
        )
        while last < stop and self.width(first, last + 1) <= room:
            last += 1
        return last

    def fitting_length(self, at: int, room: float) -> int:
        """How many characters of a piece fit."""
        text, shaper = self.texts[at], self.styles[at].shaper
        room -= self.styles[at].overhang + 0.1  # A letter that ends just at the edge does not fit.
        length = bisect_right(range(1, len(text)), room, key=lambda n: shaper.words_before[text[: n + 1]][0])
        return length - (length > 1 and shaper.is_ligature(text[length - 1 : length + 1]))

    def spans(self, first: int, last: int) -> Iterator[tuple[int, int]]:
        """The bounds of the stretches of one style."""
        while first < last:
            end = min(last, self.span_ends[bisect_right(self.span_ends, first)])
            yield first, end
            first = end

    def spans_from(self, first: int) -> list[Span]:
        return [
            (self.styles[at], self.drawings.get(at, self.texts[at])) for at in range(first, len(self.texts))
        ]

    def cut(self, at: int, length: int) -> int:
        """Cut a piece that is too long for any line, and give the piece with which the next line begins."""
        text, words = self.texts[at], self.styles[at].shaper.words
        if not length:
            return at
        self.texts[at : at + 1] = text[:length], text[length:]
        self._shaped[at : at + 1] = words[text[:length]], words[text[length:]]
        self.styles.insert(at, self.styles[at])
        self.drawings = {index + (index > at): each for index, each in self.drawings.items()}
        self.glued = {at + 1, *[index + (index > at) for index in self.glued]}
        self.span_ends = [index + (index > at) for index in self.span_ends]
        self.stops = [index + (index > at) for index in self.stops]
        self._total()
        return at + 1
