"""The Jinja filters that merge fields become. A scope is a row, the rows around it and the record."""

import re
from collections.abc import Callable, Iterable
from decimal import Decimal
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any

from pressrun.model.cells import Cell
from pressrun.model.errors import RenderError
from pressrun.model.patterns import MISSING, look_up
from pressrun.templates.jinja import cells
from pressrun.templates.word import formulas, switches
from pressrun.templates.word.number_pictures import WrittenNumber
from pressrun.templates.word.switches import text_of

Scope = tuple[dict[str, Any], ...]
_SIGNS = {"=": "eq", "<>": "ne", "<": "lt", "<=": "lteq", ">": "gt", ">=": "gteq"}
_NUMBER = re.compile(r"\s*[-+]?(?:\d+(?:\.\d+)?|\.\d+)\s*", re.ASCII)
_LONGEST_NAME = 40  # Word cuts off the name of a column there.
_LEFT_OUT = object()  # What a row has for a field that only other rows of its list have.


def field(scope: Scope, name: str) -> Any:
    for row in scope:
        value = row[name] if name in row else _loosely(row, name)
        if value is _LEFT_OUT:  # The record may have the first row's, as it does with --group-by.
            break
        if value is not MISSING:
            return value
    raise RenderError(f"missing field: the record has no {name!r}")


def region(scope: Scope, name: str) -> list[Scope]:
    """A scope for each row of a list. A region may also be named for one row, such as a customer."""
    return _scopes(scope, name, field(scope, name))


def rows(scope: Scope, names: tuple[str, ...]) -> list[Scope]:
    """For a table's row with no marker: it repeats for a list that has the name of one of its fields."""
    lacking = []
    for name in names:
        value = next((found for row in scope if (found := _loosely(row, name)) is not MISSING), MISSING)
        if type(value) is list:
            return _scopes(scope, name, value)
        head = name.partition(".")[0]  # As in items.price.
        if value is MISSING and type(scope[0].get(head)) is list:
            return _scopes(scope, head, scope[0][head])
        lacking += [name] if value is MISSING else []
    lists = {key: value for key, value in scope[0].items() if type(value) is list and _has_rows(value)}
    counts = {key: sum(_loosely(held[0], n) is not MISSING for n in lacking) for key, held in lists.items()}
    fitting = [key for key, count in counts.items() if count and count == max(counts.values())]
    if len(fitting) == 1:
        return _scopes(scope, fitting[0], lists[fitting[0]])
    if (items := lists.get("items")) and all(scope[0].get(key, MISSING) == items[0][key] for key in items[0]):
        for name in names:  # --group-by gives a record the fields of its first row.
            if any(_loosely(item, name) != _loosely(items[0], name) for item in items):
                raise RenderError(
                    f"a table's row would show only the first of several values of {name!r}: begin the row "
                    "with the merge field TableStart:items, and end it with TableEnd:items"
                )
    return [scope]


def compare(left: Any, sign: str, right: Any, is_pattern: bool) -> bool:
    """As numbers if both sides are numbers, and otherwise as text, in which case matters."""
    texts = text_of(left), text_of(right)
    if is_pattern and sign in ("=", "<>"):
        return fnmatchcase(texts[0], texts[1].replace("[", "[[]")) == (sign == "=")
    if isinstance(left, bool) or isinstance(right, bool):
        texts = (texts[0].lower(), texts[1].lower())
    elif all(text.strip() for text in texts):
        sides = [_as_number(value, text) for value, text in zip((left, right), texts, strict=True)]
        if texts[0] != texts[1] and any(isinstance(side, Decimal) for side in sides):
            return cells.compare(sides[0], sides[1], _SIGNS[sign])
    if sign in ("=", "<>"):
        return (texts[0] == texts[1]) == (sign == "=")
    return cells.compare(texts[0], texts[1], _SIGNS[sign]) if all(texts) else _order(texts, sign)


def _order(texts: tuple[str, str], sign: str) -> bool:
    """A blank counts as zero beside a number, and as the first of all texts."""
    other = texts[0] or texts[1]
    sides = [Decimal(text or 0) for text in texts] if _NUMBER.fullmatch(other) else list(texts)
    return bool(cells.ORDERS[_SIGNS[sign]](*sides))


def _as_number(value: Any, text: str) -> Any:
    """A cell stays one, so that it is read as its column writes numbers."""
    if isinstance(value, WrittenNumber):
        return value.number
    return Decimal(text) if not isinstance(value, Cell) and _NUMBER.fullmatch(text) else text


def _scopes(scope: Scope, name: str, value: Any) -> list[Scope]:
    listed = [] if value in (None, "") else [value] if type(value) is dict else value
    if type(listed) is not list:
        raise RenderError(f"the field {name!r} is not a list of rows")
    left_out = {key: _LEFT_OUT for row in listed if type(row) is dict for key in row}
    return [
        (left_out | row, {name: row}, *scope) if type(row) is dict else ({name: row}, *scope)
        for row in listed
    ]


def _has_rows(value: list[Any]) -> bool:
    return bool(value) and all(type(row) is dict for row in value)


def _loosely(row: dict[str, Any], name: str) -> Any:
    """Word ignores case, and writes the columns "First name" and "2nd" as First_name and M_2nd."""
    value = look_up(row, name)
    if value is not MISSING:
        return value
    keys = _keys_like(tuple(row), name)
    if len(keys) > 1:
        raise RenderError(f"the merge field {name!r} may mean {keys[0]!r} or {keys[1]!r}: rename one of them")
    return row[keys[0]] if keys else MISSING


@lru_cache(4096)
def _keys_like(keys: tuple[str, ...], name: str) -> list[str]:
    def letters(text: str) -> str:
        return re.sub(r"[\W_]", "", text).casefold()

    def is_changed_by_word(key: str) -> bool:
        whole = letters(key if key[:1].isalpha() else f"M_{key}")
        return whole == letters(name) or (len(name) == _LONGEST_NAME and whole.startswith(letters(name)))

    return [key for key in keys if letters(key) == letters(name)] or [*filter(is_changed_by_word, keys)]


def _join(values: Iterable[Any]) -> str:
    return "".join(map(text_of, values))


FILTERS: dict[str, Callable[..., Any]] = {
    "word_field": field,
    "word_region": region,
    "word_rows": rows,
    "word_compare": compare,
    "word_is_true": lambda value: text_of(value).strip().lower() not in ("", "0", "false"),
    "word_has_text": lambda value: bool(text_of(value).strip()),
    "word_format": switches.apply,
    "word_join": _join,
    **formulas.FILTERS,
}
