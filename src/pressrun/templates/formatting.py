"""Money, numbers and dates as a locale writes them. Babel loads on first use."""

import datetime
import re
import unicodedata
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache
from typing import TYPE_CHECKING

from msgspec import Struct

from pressrun.model.cells import Cell, plain
from pressrun.model.errors import RenderError
from pressrun.model.notation import known_locale

if TYPE_CHECKING:
    from babel import Locale
    from babel.dates import DateTimePattern

MAX_DIGITS = 28  # What a decimal of Typst holds.

_NUMBER = re.compile(r"[+-]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][+-]?\d{1,2}|[eE]-\d{3})?", re.ASCII)
_SHORT_NUMBER = re.compile(r"-?[0-9]{1,14}(?:\.[0-9]{1,14})?")
_PLAIN_TYPES = (str, Decimal, int, float)
_DATE = re.compile(r"(\d{4}-\d\d-\d\d)(?:[T ]\d\d:\d\d[\d:.]*(?:Z|[+-][\d:]+)?)?", re.ASCII)
_DATE_FIELDS = set("GyQqMLdEc")
_COMMERCIAL = Context(prec=2 * MAX_DIGITS + 1, rounding=ROUND_HALF_UP)
FLOAT_NOISE = Decimal("1e-12")
_STEPS = [Decimal(f"1e-{digits}") for digits in range(MAX_DIGITS + 1)]


class NumberStyle(Struct, frozen=True):
    """How a locale writes a number. pressrun.typ gets it as JSON, and applies it in the same way."""

    affixes: list[tuple[str, str]]  # Before and after the digits, of a positive and of a negative number.
    point: str
    group: str
    sizes: tuple[int, int]  # Of the last group of digits, and of the others.
    digits: int  # The fewest after the point.


def exact(value: object) -> Decimal:
    """A float counts as the digits that it prints, so 5.1 is exactly 5.1.

    What float arithmetic leaves of a zero, such as -5.5e-17, is zero.
    """
    if type(value) in _PLAIN_TYPES and _SHORT_NUMBER.fullmatch(text := str(value)):
        return value if type(value) is Decimal else Decimal(text)
    text = str(plain(value)).strip() if isinstance(value, _PLAIN_TYPES) else ""
    if not _NUMBER.fullmatch(text):
        raise RenderError(f"not a number: write it like -1234.5, with a point and no grouping\n{value!r}")
    result = Decimal(text)
    if len(text) <= MAX_DIGITS and "e" not in text and "E" not in text:
        return result
    if result.copy_abs() < FLOAT_NOISE and "e" in text.lower() and not isinstance(value, Decimal):
        return Decimal(0)
    whole, _, fraction = f"{result.copy_abs():f}".partition(".")
    if len(whole.lstrip("0")) + len(fraction) > MAX_DIGITS:
        raise RenderError(f"a number has more than {MAX_DIGITS} digits: round it first\n{value!r}")
    return result


def money(amount: object, currency: str, locale: str, rounded: bool = True) -> str:
    """Rounded to the currency's digits. Without `rounded` further digits stay, as a unit price needs."""
    return _written(exact(amount), money_style(currency, locale), rounded)


def number(value: object, locale: str, decimals: int | None = None) -> str:
    """Without `decimals` nothing is rounded, and zeros at the end of the fraction are left out."""
    return _written(exact(value), number_style(locale, decimals), decimals is not None)


def date(value: object, locale: str, format: str = "medium") -> str:
    """`format` is short, medium, long, full, or a CLDR pattern. A time of day is left out, not converted."""
    if not isinstance(locale, str) or not isinstance(format, str):
        date_pattern(locale, format)  # It names the fault.
    return _written_date(day(value), locale, format)


def day(value: object) -> datetime.date:
    """From a date, ISO text, or a cell as its column writes dates."""
    text = value.isoformat() if isinstance(value, datetime.date) else plain(value)
    found = _DATE.fullmatch(text.strip()) if isinstance(text, str) else None
    try:
        return datetime.date.fromisoformat(found[1] if found else "")
    except ValueError:
        advice = ", or name its language with --locale" if isinstance(value, Cell) else ""
        raise RenderError(f"not a date: write it as YYYY-MM-DD{advice}\n{value!r}") from None


def locale_of(name: object) -> "Locale":
    if locale := isinstance(name, str) and known_locale(name):
        return locale
    raise RenderError(f"unknown locale: name one like en_GB or de-CH\n{name!r}")


def money_style(currency: object, locale: object) -> NumberStyle:
    if not isinstance(currency, str) or not _is_currency(currency):
        raise RenderError(f"unknown currency: give its ISO 4217 code, like EUR\n{currency!r}")
    return _style(locale if isinstance(locale, str) else locale_of(locale), currency, None)


def number_style(locale: object, decimals: object) -> NumberStyle:
    if decimals is not None and (type(decimals) is not int or not 0 <= decimals <= MAX_DIGITS):
        raise RenderError(f"decimals must be a whole number from 0 to {MAX_DIGITS}\n{decimals!r}")
    return _style(locale if isinstance(locale, str) else locale_of(locale), None, decimals)


def date_pattern(locale: str, format: object) -> "DateTimePattern":
    from babel.dates import parse_pattern, tokenize_pattern

    if format in ("short", "medium", "long", "full"):
        return parse_pattern(locale_of(locale).date_formats[format])
    if isinstance(format, str):
        fields = {value[0] for kind, value in tokenize_pattern(format) if kind == "field"}
        # Babel prints a letter that is no field, and would so take a mistyped name for a pattern.
        letters = set(re.findall("[A-Za-z]", re.sub("'[^']*'", "", format)))
        if fields and letters <= _DATE_FIELDS and not re.search(r"d{3}|([GQqMLEc])\1{5}", format):
            return parse_pattern(format)
    raise RenderError(
        f'unknown date format: use short, medium, long, full, or a pattern like "d MMM y"\n{format!r}'
    )


@lru_cache(512)
def _is_currency(code: str) -> bool:
    return code in locale_of("en").currencies


@lru_cache(4096)  # Dates repeat.
def _written_date(value: datetime.date, locale: str, format: str) -> str:
    return date_pattern(locale, format).apply(value, locale_of(locale))


@lru_cache(2048)
def _style(name: str, currency: str | None, decimals: int | None) -> NumberStyle:
    from babel.numbers import get_currency_precision, get_currency_symbol

    locale = locale_of(name)
    symbols = locale.number_symbols["latn"]
    point, group, symbol = symbols["decimal"], symbols["group"], ""
    pattern = locale.decimal_formats[None]
    if currency:
        pattern, decimals = locale.currency_formats["standard"], get_currency_precision(currency)
        point, group = symbols.get("currencyDecimal", point), symbols.get("currencyGroup", group)
        symbol = get_currency_symbol(currency, locale)

    def filled(affix: str) -> str:
        return affix.replace("-", symbols["minusSign"]).replace("¤", symbol)

    def gap(touches_digits: bool, character: str) -> str:  # As in "CHF 5", but not in "$5".
        return "\xa0" if touches_digits and unicodedata.category(character)[0] not in "SZ" else ""

    affixes = [
        (
            filled(before) + gap(before[-1:] == "¤", symbol[-1:]),
            gap(after[:1] == "¤", symbol[:1]) + filled(after),
        )
        for before, after in zip(pattern.prefix, pattern.suffix, strict=True)
    ]
    return NumberStyle(affixes, point, group, pattern.grouping, decimals or 0)


def _written(value: Decimal, style: NumberStyle, rounded: bool) -> str:
    # Not left to Babel, which takes two Swiss apostrophes for quotation marks and drops them.
    if rounded:
        value = _COMMERCIAL.quantize(value, _STEPS[style.digits])
    digits = str(value)  # Much faster than a format, which is needed only for an exponent.
    whole, _, fraction = (f"{value:f}" if "E" in digits else digits).lstrip("-").partition(".")
    if len(fraction) != style.digits:
        fraction = fraction.rstrip("0").ljust(style.digits, "0")
    size, next_size = style.sizes
    groups = ""
    while len(whole) > size:
        whole, groups, size = whole[:-size], style.group + whole[-size:] + groups, next_size
    before, after = style.affixes[value < 0]
    return before + whole + groups + (fraction and style.point + fraction) + after
