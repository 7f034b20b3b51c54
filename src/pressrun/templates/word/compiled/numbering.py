"""Numbered and bulleted lists: their levels, and the label of each item as a record's items are counted."""

import re
from collections.abc import Callable
from typing import NamedTuple

from pressrun.templates.word.compiled import known
from pressrun.templates.word.compiled.properties import Properties, choice, is_on, read, twips
from pressrun.templates.word.markup import Element, W
from pressrun.templates.word.numerals import letters, roman
from pressrun.templates.word.package import Package
from pressrun.templates.word.seam import Unsupported

_LEVELS = 9
_PLACEHOLDER = re.compile("%([1-9])")
_UNKNOWN_FORMAT = "numbers in an unusual format: choose 1, a, A, i or I"
# For each list, the last number at each level. A list that has begun anew is there by its own id too.
Counters = dict[str, list[int | None]]


_FORMATS: dict[str, Callable[[int], str]] = {
    "decimal": str,
    "decimalZero": "{:02}".format,
    "lowerLetter": letters,
    "upperLetter": lambda number: letters(number).upper(),
    "lowerRoman": roman,
    "upperRoman": lambda number: roman(number).upper(),
    "none": lambda _: "",
}


def formatted(number: int, format_name: str) -> str:
    return choice(_FORMATS, format_name, _UNKNOWN_FORMAT)(number)


class Level(NamedTuple):
    list_id: str
    family: str  # Lists of one family go on counting from one another.
    depth: int
    own: Properties
    levels: list[Properties]
    restart: int | None
    element: Element

    def next_label(self, counters: Counters) -> str:
        """The label of the next item."""
        numbers = counters.setdefault(self.family, [None] * _LEVELS)
        last = numbers[self.depth]
        starts = [twips(level.get("start")) for level in self.levels]
        for depth in range(self.depth):
            numbers[depth] = starts[depth] if numbers[depth] is None else numbers[depth]
        numbers[self.depth :] = [starts[self.depth] if last is None else last + 1]
        numbers += [None] * (_LEVELS - len(numbers))
        if self.restart is not None and self.list_id not in counters:
            counters[self.list_id], numbers[self.depth] = [], self.restart

        def shown(match: re.Match[str]) -> str:
            depth = int(match[1]) - 1
            return formatted(numbers[depth] or 0, self.levels[depth].get("numFmt", "decimal"))

        return _PLACEHOLDER.sub(shown, self.own.get("lvlText", ""))


class Numbering:
    def __init__(self, package: Package) -> None:
        root = package.tree_of("numbering")
        children = [] if root is None else list(root)
        self._lists = {each.get(W + "numId"): each for each in children if each.tag == W + "num"}
        self._families = {
            each.get(W + "abstractNumId"): each for each in children if each.tag == W + "abstractNum"
        }

    def level(self, list_id: str | None, depth: str | None) -> Level | None:
        if list_id not in self._lists:
            return None
        family_id = read(self._lists[list_id]).get("abstractNumId")
        family = self._families.get(family_id)
        if family is not None and (link := read(family).get("numStyleLink")):
            family = next(
                (each for each in self._families.values() if read(each).get("styleLink") == link), None
            )
        elements = {} if family is None else {each.get(W + "ilvl"): each for each in family.iter(W + "lvl")}
        depth, restart = depth or "0", None
        for override in self._lists[list_id].iter(W + "lvlOverride"):
            elements |= {override.get(W + "ilvl"): each for each in override.iter(W + "lvl")}
            if override.get(W + "ilvl") == depth and (start := read(override).get("startOverride")):
                restart = twips(start)
        if depth not in elements or twips(depth) not in range(_LEVELS):
            raise Unsupported("it has a list with a level that is not defined: apply the list again in Word")
        known.check(elements[depth])
        levels = [read(elements.get(str(each))) for each in range(_LEVELS)]
        own = levels[int(depth)]
        if is_on(own, "isLgl") and any(each.get("numFmt") != "decimal" for each in levels[: int(depth) + 1]):
            raise Unsupported("it has legal style numbering: turn it off in the list's definition")
        return Level(
            f"list {list_id}", f"family {family_id}", int(depth), own, levels, restart, elements[depth]
        )
