"""Brings a table's cells to Typst, whose strings cannot carry their column's convention.

The template gets each cell as typed. Beside the record lies a list of what each such text means, which
pressrun.typ looks values up in.
"""

import re
from collections.abc import Callable, Collection, Iterable
from typing import Any

import msgspec

from pressrun.model.cells import Cell, UnreadableCellError, texts_in
from pressrun.model.errors import RenderError
from pressrun.model.records import decode_record, has_cells

# Typst's own ways from text to a fraction. A package may use them too.
_CONVERSION = re.compile(r'(?<![\w-])(?:float|decimal|eval)(?![\w-])|\bimport\s+"@')
_LITERAL = re.compile(r'"([^"\n]{1,64})(?=")')
_DIGITS = re.compile(r"[0-9](?:.*[0-9])?")
_UNREADABLE = "?"


class TemplateTraits:
    """What a template's code has to do with cells."""

    def __init__(self, code: str, fields: Collection[str]) -> None:
        self.may_convert = bool(_CONVERSION.search(code))
        self.literals = frozenset(map(str.strip, _LITERAL.findall(code)))
        self.fields = frozenset(fields)


class RecordForTypst:
    """`json` is the record with plain strings, and `readings` what some of those mean."""

    def __init__(self, encoded: bytes, traits: TemplateTraits) -> None:
        self.json = encoded
        self.readings: dict[str, str] = {}
        # The record again, with each cell that Typst would misread spelt so that Typst cannot read it.
        self.trial: bytes | None = None
        self._problems: dict[str, str] = {}
        self._misleading: list[Cell] = []
        if has_cells(encoded):
            self._read(decode_record(encoded), traits)

    def check(self, value: object) -> None:
        """Raises `RenderError` for the text of a cell that has no reading."""
        if isinstance(value, str) and value.strip() in self._problems:
            raise RenderError(self._problems[value.strip()])

    def misread(self) -> RenderError:
        """For a template that works with the record, and fails with the trial."""
        cell = self._misleading[0]
        try:
            cell.plain()
        except UnreadableCellError as error:
            return error
        return RenderError(
            f"Typst's own conversions misread the column {cell.convention.column!r}, which has a decimal "
            f"comma: use `exact` of pressrun.typ, as in float(exact(value))\n{cell!r}"
        )

    def _read(self, record: dict[str, Any], traits: TemplateTraits) -> None:
        self.json = _encoded(record, str)
        texts = list(texts_in(record))
        named = [(field, text) for field, text in texts if field in traits.fields]
        self._note(text for _, text in texts)
        if self._problems or not traits.literals.isdisjoint(self.readings):
            # Where columns disagree about a text, those that the template names count.
            self._note([*(text for _, text in named), *traits.literals])
        self._misleading = [
            text for _, text in (*named, *texts) if isinstance(text, Cell) and text.misleads()
        ]
        if self._misleading and traits.may_convert:
            self.trial = _encoded(record, _unmistakable)
            self.readings |= {
                _unmistakable(spelling): self.readings[spelling]
                for cell in self._misleading
                for spelling in _spellings(cell)
                if spelling in self.readings
            }

    def _note(self, texts: Iterable[str]) -> None:
        meanings: dict[str, set[str]] = {}
        problems: dict[str, str] = {}
        others = []
        for text in texts:
            if not isinstance(text, Cell):
                others.append(text.strip())
                continue
            for spelling in _spellings(text):
                try:
                    meanings.setdefault(spelling, set()).add(spelling.plain())
                except UnreadableCellError as error:
                    problems[spelling] = str(error)
        for text in others:
            if text in meanings or text in self.readings:
                meanings.setdefault(text, set()).add(text)
        for text, found in meanings.items():
            if len(found) > 1:
                problems[text] = (
                    "a text has two meanings, in columns that write numbers or dates differently, and Typst "
                    f"cannot tell which is meant. Write those columns alike\n{text!r}"
                )
            elif found and text.isdecimal():  # Whatever its own column leaves open, this one is certain.
                problems.pop(text, None)
            self.readings[str(text)] = _UNREADABLE if text in problems else str(found.pop())
        self._problems = {text: problem for text, problem in self._problems.items() if text not in meanings}
        self._problems |= problems


def _spellings(cell: Cell) -> set[Cell]:
    """As typed, and as it is once a template has cut its currency off."""
    kind = type(cell)
    digits = _DIGITS.findall(cell) if cell.misleads() else []
    return {kind(cell.typed()), *(kind(sign + each) for each in digits for sign in ("", "-"))}


def _unmistakable(cell: Cell) -> str:
    """With a decimal comma added, a template that reads the column rightly still gets the same number."""
    return _DIGITS.sub(r"\g<0>,0", str(cell)) if cell.misleads() else str(cell)


def _encoded(record: dict[str, Any], spell: Callable[[Cell], str]) -> bytes:
    return msgspec.json.encode(record, enc_hook=spell)
