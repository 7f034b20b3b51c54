"""The rows of a sheet, with each cell as text."""

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from xml.etree.ElementTree import Element

from msgspec import Struct

from pressrun.model.errors import needing_extra
from pressrun.sources.xlsx.formats import general, serial_of, show_for
from pressrun.sources.xlsx.package import Package, Sheet
from pressrun.sources.xlsx.strings import SharedStrings, text_in, unescaped

with needing_extra("xlsx", "reading an Excel workbook"):
    from openpyxl.utils.cell import column_index_from_string

_TEXT_KINDS = ("s", "str", "inlineStr")
_ZERO = re.compile(r"-?0*\.?0*")
_UNCOMPUTED = "a formula that was never computed: open the workbook in a spreadsheet program and save it"


class Row(Struct):
    number: int
    cells: list[str]
    typed: tuple[int, ...]  # The positions of the cells that are not stored as text.
    unusable: dict[int, str]  # What some positions hold in place of a value.
    is_hidden: bool


class SheetReader:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._strings = SharedStrings(package.strings())
        show = cache(show_for)
        self._shows = {
            str(style): show(format_id, code, package.counts_from_1904)
            for style, (format_id, code) in enumerate(package.number_formats())
        }

    def rows(self, sheet: Sheet) -> Iterator[Row]:
        """Those that are not blank."""
        number = 0
        is_stale = cache(partial(self._package.awaits_calculation, sheet))
        for row in self._package.elements(sheet.part, "sheetData"):
            number = int(row.get("r") or number + 1)
            value_tag, formula_tag, text_tag = _tags_in(row.tag)
            cells: list[str] = []
            typed, unusable = [], {}
            position = -1
            for cell in row:
                place = cell.get("r")
                position = column_index_from_string(place.rstrip("0123456789")) - 1 if place else position + 1
                if len(cell):
                    if (kind := cell.get("t")) not in _TEXT_KINDS:
                        typed.append(position)
                    text, problem = self._value(cell, kind, value_tag, formula_tag, text_tag, is_stale)
                    if position != len(cells):
                        cells += [""] * (position + 1 - len(cells))
                        cells[position] = text
                    else:
                        cells.append(text)
                    if problem:
                        unusable[position] = problem
            if "".join(cells).strip():
                is_hidden = row.get("hidden") in ("1", "true") or row.get("ht") in ("0", "0.0")
                yield Row(number, cells, tuple(typed), unusable, is_hidden)

    def _value(
        self,
        cell: Element,
        kind: str | None,
        value_tag: str,
        formula_tag: str,
        text_tag: str,
        is_stale: Callable[[], bool],
    ) -> tuple[str, str | None]:
        """The cell's text, and what it holds if that is no value."""
        stored = cell.findtext(value_tag)
        if kind == "s" and stored:
            return self._strings[int(stored)], None
        if kind == "inlineStr" and (inline := cell.find(text_tag)) is not None:
            return text_in(inline), None
        # Libraries that cannot calculate store nothing or a zero, and ask Excel to calculate on opening.
        if cell.find(formula_tag) is not None and (
            stored is None or (not stored and kind != "str") or (_ZERO.fullmatch(stored) and is_stale())
        ):
            return "=", _UNCOMPUTED
        if not stored:
            return "", None
        if kind == "str":
            return unescaped(stored), None
        if kind == "e":
            return stored, f"the error {stored}"
        if kind == "b":
            return "FALSE" if stored in ("0", "false") else "TRUE", None
        try:
            number = serial_of(stored, self._package.counts_from_1904) if kind == "d" else stored
            return self._shows.get(cell.get("s", "0"), general)(number), None
        except (ValueError, ArithmeticError):
            return stored, "a number that its format cannot show, such as a date before 1900"


@lru_cache(4)
def _tags_in(row_tag: str) -> tuple[str, str, str]:
    namespace = row_tag.removesuffix("row")
    return f"{namespace}v", f"{namespace}f", f"{namespace}is"
