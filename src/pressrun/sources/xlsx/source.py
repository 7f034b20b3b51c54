"""One sheet of a workbook as records. Every cell is text."""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

from pressrun.model.errors import SourceError
from pressrun.sources.columns import Columns, folded
from pressrun.sources.headers import SAMPLED_ROWS, TOTAL_ROW, HeaderFinder, is_total, repeats
from pressrun.sources.options import SourceOptions
from pressrun.sources.records import BrokenRow, Record
from pressrun.sources.source_file import SourceFile
from pressrun.sources.spill import spilling
from pressrun.sources.xlsx.cells import SheetReader
from pressrun.sources.xlsx.package import Package, Sheet

_DAMAGE = (ParseError, LookupError, ValueError, EOFError, RuntimeError, zlib.error)


class XlsxSource:
    def __init__(self, file: SourceFile, options: SourceOptions) -> None:
        options.allow_only("an Excel workbook", "sheet")
        self._options = options
        self._sheet: Sheet | None = None
        self._file = file
        self.name = file.path
        self.address: str | None = options.address_of(os.path.realpath(file.path))

    def __iter__(self) -> Iterator[Record | BrokenRow]:
        with self._open() as package:
            reader = SheetReader(package)
            self._sheet = self._choose(package.sheets, reader)
            rows = reader.rows(self._sheet) if self._sheet else iter(())
            if not (sample := list(islice(rows, SAMPLED_ROWS))):
                return
            index = HeaderFinder(self._options).find([cells for _, cells, _ in sample])
            header = sample[index][1]
            columns = Columns(header, self._options, self.name)
            named, grouped = columns.named, columns.position_of(self._options.group_by)
            for number, cells, unusable in chain(sample[index + 1 :], rows):
                cells += [""] * (len(header) - len(cells))
                if is_total(cells, named):
                    values = () if grouped is None else (cells[grouped],)
                    text = "\t".join(cells)
                    yield BrokenRow(message=TOTAL_ROW, text=text, source_line=number, group_values=values)
                # A note beside the table is no record.
                elif "".join(map(cells.__getitem__, named)).strip() and not repeats(header, cells, named):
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
            with self._file.open() as raw, ZipFile(raw) as archive, spilling("reading a large workbook"):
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

    def _choose(self, sheets: list[Sheet], reader: SheetReader) -> Sheet | None:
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


def _names(sheets: list[Sheet]) -> str:
    return ", ".join(repr(sheet.name) for sheet in sheets)
