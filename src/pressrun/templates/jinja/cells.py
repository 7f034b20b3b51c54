"""Table cells are text, and to Python "9" > "10", "0" != 0, "5" * 2 == "55" and "FALSE" is true.

Where the meaning is plain, or its column's convention makes it so, text that is a number counts as one, and
dates are ordered by the calendar. Elsewhere the record fails.
"""

import operator
import re
from collections.abc import Mapping, Sequence
from datetime import date
from decimal import Decimal
from typing import Any

from pressrun.model.cells import Cell, plain, texts_in
from pressrun.model.errors import RenderError
from pressrun.model.notation import as_boolean
from pressrun.templates import formatting

_NUMBER = re.compile(r"\s*[-+]?(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)\s*")
_SIGNS = "[-+()\\s\u2212$¢-¥\u20a0-\u20bf%]*"
# An amount as people write it, such as £1,200, 1.200,50 or 5%. A date, a version or a phone number is none.
_FIGURE = re.compile(
    rf"{_SIGNS}(?:\d+(?:[.,]\d+)?|\d{{1,3}}(?:,\d\d)*([.,'\u2019\s])\d{{3}}(?:\1\d{{3}})*(?:(?!\1)[.,]\d+)?){_SIGNS}"
)
_DATE = re.compile(r"\d{4}-\d\d")
_POINT_OR_GROUP = re.compile(r"\s*[-+]?[1-9][0-9]{0,2}\.[0-9]{3}\s*")
ORDERS = {"lt": operator.lt, "lteq": operator.le, "gt": operator.gt, "gteq": operator.ge}


def unambiguous(condition: Any) -> Any:
    if isinstance(condition, str) and (_is_zero(condition) or as_boolean(condition) is False):
        raise RenderError(
            'a condition is text that reads as false: write `x and x != 0`, `x == true` or `x != ""`'
            f"\n{condition!r}"
        )
    return condition


def check_not_copied(value: Any, record: object) -> None:
    """A macro's output or `upper` gives a cell's text with no convention, in which 12.500 would be 12.5."""
    if not isinstance(value, str) or isinstance(value, Cell) or not _POINT_OR_GROUP.fullmatch(value):
        return
    digits = value.strip().lstrip("+-")
    alike = [text for _, text in texts_in(record) if digits in re.findall("[0-9.,]+", text)]
    if alike and all(isinstance(text, Cell) and text.misleads() for text in alike):
        raise RenderError(
            "a copy of a cell's text is used as a number, and its point may group thousands: "
            f"write `| exact` directly after the field\n{value!r}"
        )


def check_arithmetic(sign: str, left: Any, right: Any) -> None:
    figures = [_is_figure(left), _is_figure(right)]
    if all(figures) or (sign == "*" and any(figures)):
        raise RenderError("arithmetic on text: write `value | exact` to calculate, or ~ to join")


def compare(left: Any, right: Any, sign: str) -> bool:
    if sign in ("in", "notin"):
        found = (
            left in right if isinstance(right, str | Mapping) else any(_equal(left, each) for each in right)
        )
        return found == (sign == "in")
    if sign in ("eq", "ne"):
        return _equal(left, right) == (sign == "eq")
    if type(left) is date or type(right) is date:  # As in `due < today`.
        return bool(ORDERS[sign](formatting.day(left), formatting.day(right)))
    left, right = plain(left), plain(right)
    sides = _value(left), _value(right)
    if isinstance(sides[0], str) == isinstance(sides[1], str):
        return bool(ORDERS[sign](*sides))
    text = left if isinstance(sides[0], str) else right
    if isinstance(left, str) and isinstance(right, str) and _DATE.match(text):
        return bool(ORDERS[sign](left, right))  # A date against a year.
    raise RenderError(f"a comparison has text on one side only, and that is no number\n{text!r}")


def ranks(values: Sequence[Any], case_sensitive: bool) -> list[Any]:
    """What each value sorts by. A column of numbers has its blanks first, and one of codes sorts as text."""
    widths = {len(each) if isinstance(each, list | tuple) else 0 for each in values}
    if len(widths) == 1 and 0 not in widths:
        return list(
            zip(*(ranks(column, case_sensitive) for column in zip(*values, strict=True)), strict=True)
        )
    values = [*map(plain, values)]
    if all(not isinstance(each, str) or not each.strip() or _is_figure(each) for each in values):
        return [
            (0, 0) if isinstance(each, str) and not each.strip() else (1, _value(each)) for each in values
        ]
    as_text = sorted(each for each in values if isinstance(each, str) and _NUMBER.fullmatch(each))
    if (numbers := [*map(Decimal, as_text)]) != sorted(numbers):
        raise _mixed(values)
    return [each.lower() if isinstance(each, str) and not case_sensitive else each for each in values]


def check_one_kind(values: Sequence[Any]) -> None:
    """The largest of some amounts is not "n/a", and the smallest is not a blank."""
    if len({not isinstance(each, str) or _is_figure(each) for each in values}) > 1:
        raise _mixed(values)


def _mixed(values: Sequence[Any]) -> RenderError:
    text = next(each for each in values if isinstance(each, str) and not _is_figure(each))
    return RenderError(f"numbers cannot be ordered together with other text: leave that out first\n{text!r}")


def _equal(left: Any, right: Any) -> bool:
    """Two texts are equal only as they are spelt, since 007 and 7 may be different accounts."""
    for text, other in ((left, right), (right, left)):
        if isinstance(text, str) and isinstance(other, bool) and as_boolean(text) is not None:
            return as_boolean(text) == other
        if _is_figure(text) and other == 0:
            return _is_zero(text)
        if isinstance(text, Cell) and isinstance(other, str) and text != other and _DATE.match(other):
            return bool(text.plain() == other)
    if isinstance(left, int | float | Decimal) or isinstance(right, int | float | Decimal):
        return bool(_value(left) == _value(right))
    return bool(left == right)


def _value(value: Any) -> Any:
    """A float counts as the digits that it prints, as it does for `exact`."""
    value = plain(value)
    if isinstance(value, float) or (isinstance(value, str) and _NUMBER.fullmatch(value)):
        return Decimal(str(value))
    if _is_figure(value):
        raise RenderError(
            f"a number cannot be compared or sorted: write it like -1234.5, with no grouping or unit"
            f"\n{value!r}"
        )
    return value


def _is_figure(value: Any) -> bool:
    if isinstance(value, Cell) and value.is_number():
        return True
    return isinstance(value, str) and bool(_NUMBER.fullmatch(value) or _FIGURE.fullmatch(value))


def _is_zero(text: str) -> bool:
    return _is_figure(text) and not any(digit.isdecimal() and int(digit) for digit in text)
