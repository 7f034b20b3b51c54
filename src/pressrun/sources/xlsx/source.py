"""One sheet of a workbook as records. Every cell is text."""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import chain, islice
from xml.etree.ElementTree import Element, ParseError
from zipfile import BadZipFile, ZipFile

from pressrun.model.errors import SourceError, needing_extra
from pressrun.sources.columns import Columns, folded
from pressrun.sources.headers import SAMPLED_ROWS, TOTAL_ROW, HeaderFinder, is_total
from pressrun.sources.options import SourceOptions
from pressrun.sources.records import BrokenRow, Record
from pressrun.sources.spill import spilling
from pressrun.sources.xlsx.formats import general, serial_of, show_for
from pressrun.sources.xlsx.package import Package, SharedStrings, Sheet, text_in, unescaped

with needing_extra("xlsx", "reading an Excel workbook"):
    from openpyxl.utils.cell import column_index_from_string

# Its number, its cells, and what some positions hold in place of a value.
Row = tuple[int, list[str], dict[int, str]]

_UNCOMPUTED = "a formula that was never computed: open the workbook in a spreadsheet program and save it"
_DAMAGE = (ParseError, LookupError, ValueError, EOFError, RuntimeError, zlib.error)


class XlsxSource:
    def __init__(self, path: str, options: SourceOptions) -> None:
        options.allow_only("an Excel workbook", "sheet")
        self._options = options
        self._sheet: Sheet | None = None
        self.name = path
        self.address: str | None = options.address_of(os.path.realpath(path))

    def __iter__(self) -> Iterator[Record | BrokenRow]:
        with self._open() as package:
            reader = _SheetReader(package)
            self._sheet = self._choose(package.sheets, reader)
            rows = reader.rows(self._sheet) if self._sheet else iter(())
            if not (sample := list(islice(rows, SAMPLED_ROWS))):
                return
            index = HeaderFinder(self._options).find([cells for _, cells, _ in sample])
            header = sample[index][1]
            columns = Columns(header, self._options, self.name)
            named, grouped = columns.positions.values(), columns.position_of(self._options.group_by)
            for number, cells, unusable in chain(sample[index + 1 :], rows):
                cells += [""] * (len(header) - len(cells))
                if is_total(cells, named):
                    values = () if grouped is None else (cells[grouped],)
                    text = "\t".join(cells)
                    yield BrokenRow(message=TOTAL_ROW, text=text, source_line=number, group_values=values)
                # A note beside the table is no record.
                elif any(cells[position].strip() for position in named):
                    yield columns.record(cells, number, unusable)

    def count_lines(self) -> int | None:
        with suppress(SourceError), self._open() as package:
            for element in islice(package.elements(self._sheet.part), 2) if self._sheet else ():
                if element.tag.endswith("}dimension"):
                    return int("".join(filter(str.isdecimal, element.attrib["ref"].rpartition(":")[2])))
        return None

    @contextmanager
    def _open(self) -> Iterator[Package]:
        try:
            with ZipFile(self.name) as archive, spilling("reading a large workbook"):
                yield Package(archive)
        except BadZipFile:
            raise SourceError(
                f"{self.name} is damaged, has a password, or is not an .xlsx workbook. "
                "Save it again as an Excel workbook with no password."
            ) from None
        except OSError as error:
            raise SourceError(f"{self.name} cannot be read: {error.strerror}") from error
        except _DAMAGE as error:
            raise SourceError(f"{self.name} cannot be read as an Excel workbook: {error}") from error

    def _choose(self, sheets: list[Sheet], reader: "_SheetReader") -> Sheet | None:
        if (wanted := self._options.sheet) is not None:
            named = [sheet for sheet in sheets if sheet.name == wanted]
            named = named or [sheet for sheet in sheets if folded(sheet.name) == folded(wanted)]
            if len(named) != 1:
                raise SourceError(f"--sheet {wanted!r} is not in {self.name}, which has: {_names(sheets)}")
            return named[0]
        filled = [sheet for sheet in sheets if not sheet.is_hidden and next(reader.rows(sheet), None)]
        if len(filled) > 1:
            raise SourceError(f"{self.name} has several filled sheets. Choose with --sheet: {_names(filled)}")
        return filled[0] if filled else None


class _SheetReader:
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
            namespace = row.tag.removesuffix("row")
            tags = (f"{namespace}v", f"{namespace}f", f"{namespace}is")
            cells: list[str] = []
            unusable = {}
            position = -1
            for cell in row:
                place = cell.get("r")
                position = column_index_from_string(place.rstrip("0123456789")) - 1 if place else position + 1
                if len(cell):
                    text, problem = self._value(cell, *tags)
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


def _names(sheets: list[Sheet]) -> str:
    return ", ".join(repr(sheet.name) for sheet in sheets)
