"""The rows of a sheet, with each cell as text."""

from collections.abc import Iterator
from functools import cache, lru_cache
from xml.etree.ElementTree import Element

from pressrun.model.errors import needing_extra
from pressrun.sources.xlsx.formats import general, serial_of, show_for
from pressrun.sources.xlsx.package import Package, Sheet
from pressrun.sources.xlsx.strings import SharedStrings, text_in, unescaped

with needing_extra("xlsx", "reading an Excel workbook"):
    from openpyxl.utils.cell import column_index_from_string

# Its number, its cells, and what some positions hold in place of a value.
Row = tuple[int, list[str], dict[int, str]]

_UNCOMPUTED = "a formula that was never computed: open the workbook in a spreadsheet program and save it"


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
        for row in self._package.elements(sheet.part, "sheetData"):
            number = int(row.get("r") or number + 1)
            value_tag, formula_tag, text_tag = _tags_in(row.tag)
            cells: list[str] = []
            unusable = {}
            position = -1
            for cell in row:
                place = cell.get("r")
                position = column_index_from_string(place.rstrip("0123456789")) - 1 if place else position + 1
                if len(cell):
                    text, problem = self._value(cell, value_tag, formula_tag, text_tag)
                    if position != len(cells):
                        cells += [""] * (position + 1 - len(cells))
                        cells[position] = text
                    else:
                        cells.append(text)
                    if problem:
                        unusable[position] = problem
            if "".join(cells).strip():
                yield number, cells, unusable

    def _value(
        self, cell: Element, value_tag: str, formula_tag: str, text_tag: str
    ) -> tuple[str, str | None]:
        """The cell's text, and what it holds if that is no value."""
        kind, stored = cell.get("t"), cell.findtext(value_tag)
        if kind == "s" and stored:
            return self._strings[int(stored)], None
        if kind == "inlineStr" and (inline := cell.find(text_tag)) is not None:
            return text_in(inline), None
        if cell.find(formula_tag) is not None:
            # Libraries that cannot calculate store nothing or a zero, and ask Excel to calculate on opening.
            is_stand_in = self._package.awaits_calculation and stored in ("", "0")
            if is_stand_in or stored is None or (not stored and kind != "str"):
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
