"""A table's cell: text that prints as it was typed, and knows how its column writes numbers and dates."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, ClassVar, NamedTuple

from pressrun.model import notation
from pressrun.model.errors import RenderError

_CODE = re.compile(r"([.,?])(!?) ([DMY/]+)(!?) ([\w-]*) (.*)", re.DOTALL)
_ISO_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?![^T ])(?!.*[Mm])")
_DIGITS_AND_MARKS = re.compile(r"[0-9](?:.*[0-9])?")
_FRACTION = re.compile(r"[0-9]*\.[0-9]+")
_ASK = "Say how the file is written with --locale, as in --locale de or --locale en_US"


class UnreadableCellError(RenderError, ValueError):
    """A cell is used as a number or date, and its column does not settle which one it is."""


class Convention(NamedTuple):
    """How one column writes numbers and dates."""

    column: str
    point: str  # The decimal mark, or "?" where two readings remain.
    orders: tuple[str, ...]  # Of day, month and year. Several where more than one reading remains.
    locale: str = ""  # Whose names of months and currencies are understood, beside the common ones.
    # Some cells contradict the column's first ones, so a cell that could follow either is not read.
    mixes_points: bool = False
    mixes_orders: bool = False

    @property
    def code(self) -> str:
        """As it is stored in dead letters, so it must stay readable by `cell_type`."""
        points, orders = "!" * self.mixes_points, "!" * self.mixes_orders
        return f"{self.point}{points} {'/'.join(self.orders)}{orders} {self.locale} {self.column}"


def _keeping_convention(method: Callable[..., str]) -> Callable[..., Any]:
    return lambda cell, *arguments: cell.derived(method(cell, *arguments))


class Cell(str):
    """Text from a table. Each convention has a subclass, so a cell is cheap to make, and read only on use."""

    __slots__ = ()
    convention: ClassVar[Convention]
    code: ClassVar[str]

    def plain(self) -> str:
        """A number like -1234.5, a date as ISO text, or else as typed. May raise `UnreadableCellError`."""
        text = self.typed()
        if (signed := self._signed_number(text)) is not None:
            return self._number(*signed)
        return "0" if notation.is_accounting_zero(text) else _date(text, self.convention) or str(self)

    def typed(self) -> str:
        """Its text, with no spaces around it."""
        return str.strip(self)

    def is_number(self) -> bool:
        """Under any convention."""
        return self._signed_number(self.typed()) is not None or notation.is_accounting_zero(self)

    def misleads(self) -> bool:
        """Whether its digits look like a plain fraction, and its column does not confirm that: 12.500."""
        convention = self.convention
        number = (
            notation.as_number(self.typed()) if convention.point != "." or convention.mixes_points else None
        )
        if not (number and _FRACTION.fullmatch(number.digits) and self.is_number()):
            return False
        return convention.point != "." or len(number.values) > 1

    def derived(self, text: str) -> str:
        """Text made from this cell. It is a cell too, unless the digits or their separators have changed."""
        digits = _DIGITS_AND_MARKS.findall(text)
        is_same = digits == _DIGITS_AND_MARKS.findall(self) and not "".join(digits).isdecimal()
        return type(self)(text) if is_same else text

    def __float__(self) -> float:
        return float(self.plain())

    def __int__(self) -> int:
        return int(self.plain())

    def __reduce__(self) -> tuple[Any, ...]:
        return _cell, (str(self), self.code)

    strip = _keeping_convention(str.strip)
    lstrip = _keeping_convention(str.lstrip)
    rstrip = _keeping_convention(str.rstrip)
    removeprefix = _keeping_convention(str.removeprefix)
    removesuffix = _keeping_convention(str.removesuffix)
    replace = _keeping_convention(str.replace)
    __getitem__ = _keeping_convention(str.__getitem__)

    def split(self, *arguments: Any, **options: Any) -> list[str]:
        parts = str.split(self, *arguments, **options)
        return [self.derived(part) for part in parts]

    def _signed_number(self, text: str) -> tuple[str, dict[str, str]] | None:
        number = notation.as_number(text)
        if not number or not (around := notation.sign_and_unit(number.before, number.after)):
            return None
        sign, unit = around
        # CAD-001 is a code.
        is_code = (
            unit.isalpha() and len(number.digits) > 1 and number.digits.isdecimal() and number.digits < "1"
        )
        if unit and (is_code or not notation.is_currency(unit, self.convention.locale)):
            return None
        return sign, number.values

    def _number(self, sign: str, values: dict[str, str]) -> str:
        column, point, *_ = convention = self.convention
        if point == "?":
            problem = f"the numbers in the column {column!r} may have a decimal point or comma. {_ASK}"
        elif point not in values or (convention.mixes_points and len(set(values.values())) > 1):
            mark = "point" if point == "." else "comma"
            problem = (
                f"the column {column!r} writes numbers in two ways: its first ones have a decimal {mark}, "
                "and others do not. Write them all alike"
            )
        else:
            return sign + values[point]
        raise UnreadableCellError(f"{problem}\n{self!r}")


def plain(value: Any) -> Any:
    """A cell as `Cell.plain` reads it, and any other value as it is. Call it before converting a value."""
    return value.plain() if isinstance(value, Cell) else value


def texts_in(value: Any, field: str = "") -> Iterator[tuple[str, str]]:
    """Each text of a record, at any depth, with the name of its field."""
    if isinstance(value, str):
        yield field, value
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from texts_in(item, name)
    elif isinstance(value, list):
        for item in value:
            yield from texts_in(item, field)


@lru_cache(4096)
def cell_type(code: str) -> type[Cell] | None:
    """The class of the cells that follow a convention. None if `code` is not that of a convention."""
    if not (found := _CODE.fullmatch(code)):
        return None
    point, points, orders, mixed, locale, column = found.groups()
    convention = Convention(column, point, tuple(orders.split("/")), locale, bool(points), bool(mixed))
    # Python's own messages name the class, and to a template's author it is text like any other.
    return type("str", (Cell,), {"__slots__": (), "convention": convention, "code": code})


def _cell(text: str, code: str) -> str:
    return (cell_type(code) or str)(text)


@lru_cache(4096)  # Dates repeat.
def _date(text: str, convention: Convention) -> str | None:
    if _ISO_DATE.match(text) and not re.search(" [0-9]:", text):
        return None
    column, _, orders, *_ = convention
    dates = notation.numeric_dates(text, orders == (notation.YEAR_FIRST,))
    if dates is None:
        try:
            date = notation.named_date(text, convention.locale)
        except notation.UnknownCenturyError:
            date = ""
    elif not dates:
        return None
    elif text[:4].isdecimal():
        [date] = dates.values()
    elif len(orders) > 1:
        raise UnreadableCellError(
            f"the dates in the column {column!r} do not show whether the day or the month is first. "
            f"{_ASK}\n{text!r}"
        )
    elif orders[0] not in dates or (convention.mixes_orders and len(set(dates.values())) > 1):
        raise UnreadableCellError(
            f"the column {column!r} writes day and month in two orders. Write all its dates alike\n{text!r}"
        )
    else:
        date = dates[orders[0]]
    if date == "":
        raise UnreadableCellError(
            f"a date in the column {column!r} may lie in either century. Write its year in full\n{text!r}"
        )
    return date
