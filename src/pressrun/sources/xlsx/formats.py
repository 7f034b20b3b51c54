"""A cell's number as text: with the padding, decimals and percent sign of its format, or as an ISO date.

Currency signs and thousands separators are left out, so that a template can calculate with the text.
"""

import re
from collections.abc import Callable
from datetime import datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache, partial
from operator import eq, ge, gt, le, lt, ne

from pressrun.model.errors import needing_extra

with needing_extra("xlsx", "reading an Excel workbook"):
    from openpyxl.styles.numbers import BUILTIN_FORMATS
    from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

# Raises `ValueError` or `ArithmeticError` for a number that the format cannot show.
Show = Callable[[str], str]

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|General|AM/PM|.', re.IGNORECASE | re.DOTALL)
_ELAPSED = re.compile(r"\[(h+|m+|s+)\]", re.IGNORECASE)
_SPACED_THOUSANDS = re.compile(r"^[^0]*#[\s']##0(?!\s*[-0#?])")  # As in # ##0, which is no code.
_DIGITS = ("0", "#", "?")
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)\s*([-+]?[0-9]*\.?[0-9]+)\]")
_COMPARISONS = {"<": lt, "<=": le, ">": gt, ">=": ge, "=": eq, "<>": ne}
# East Asian and Thai versions of Excel have built-in formats of their own (ECMA-376, part 1, 18.8.30).
_REGIONAL_FORMATS = {
    **dict.fromkeys((*range(27, 32), 36, *range(50, 59), *range(71, 75), 81), "yyyy-mm-dd"),
    **dict.fromkeys((32, 33, 75, 76, 78), "h:mm:ss"),
    **dict.fromkeys((34, 35, 77), "yyyy-mm-dd h:mm:ss"),
    59: "0",
    60: "0.00",
    61: "0",
    62: "0.00",
    67: "0%",
    68: "0.00%",
    79: "[h]:mm:ss",
    80: "mm:ss.0",
}
# These show a date in Japan and Korea, and a time in China. A value below one day can only be a time.
_DATE_OR_TIME = (52, 53, 55, 56)
_EXCEL_PRECISION = Context(prec=15, rounding=ROUND_HALF_UP, Emax=308, Emin=-308)
_ROOMY = Context(prec=1000, rounding=ROUND_HALF_UP)


def show_for(format_id: int, code: str | None, counts_from_1904: bool) -> Show:
    if not code and format_id in _DATE_OR_TIME:
        as_date, as_time = (show_for(each, None, counts_from_1904) for each in (14, 21))
        return lambda stored: (as_time if float(stored) < 1 else as_date)(stored)
    code = code or BUILTIN_FORMATS.get(format_id) or _REGIONAL_FORMATS.get(format_id, "General")
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    letters = {token.lower() for token in sections[0]}
    fraction = re.search(r"s\]?\.(0{1,3})", "".join(sections[0]), re.IGNORECASE)
    decimals = len(fraction[1]) if fraction else 0
    if any(map(_ELAPSED.fullmatch, letters)):
        return partial(_duration, decimals)
    has_time = bool(letters & {"h", "s"})
    has_date = bool(letters & {"y", "d"}) or ("m" in letters and not has_time)
    if has_date or has_time:
        return partial(
            _moment, has_date, has_time, decimals, MAC_EPOCH if counts_from_1904 else WINDOWS_EPOCH
        )
    if re.search(r"\[[<>=]", code):
        return partial(_conditional, [*map(_conditional_section, sections[:3])])
    positive = _number_format(sections[0])
    if len(sections) == 1 or not any(token in _DIGITS for token in sections[1]):
        return positive
    negative = _number_format(sections[1])
    return lambda stored: (negative if stored.startswith("-") else positive)(stored)


def general(stored: str) -> str:
    if stored.isdecimal():
        return stored
    return format(_EXCEL_PRECISION.normalize(Decimal(stored)) or Decimal(0), "f")


def serial_of(iso_text: str, counts_from_1904: bool) -> str:
    """A few programs store a date as text, where Excel stores a count of days."""
    epoch = MAC_EPOCH if counts_from_1904 else WINDOWS_EPOCH
    value = datetime.fromisoformat(iso_text if "-" in iso_text else f"{epoch.date()}T{iso_text}")
    days = (value.replace(tzinfo=None) - epoch) / timedelta(days=1)
    # Excel believes in 29 February 1900.
    return repr(days - 1 if 1 < days < 61 and not counts_from_1904 else days)


def _number_format(tokens: list[str]) -> Show:
    outline = "".join(token for token in tokens if len(token) == 1)
    found = re.search(r"(?=\.?[0#?])([0#?,]*)(?:\.([0#?]*))?", outline)
    # Fractions, exponents and thousands in place of units would not read back as the cell's value.
    if not found or re.search(r"\?/|[Ee][-+]|[0#?],+(?![0#?,])", outline):
        return general
    places = "".join(token if len(token) == 1 else " " for token in tokens)
    is_code = len(re.findall("[0#?]+", places)) > 1 and not _SPACED_THOUSANDS.search(places)
    if (is_code or "00" in outline) and not {".", ",", "%"}.intersection(tokens):
        return partial(_masked, tokens)
    if _SPACED_THOUSANDS.search(places):
        found = re.search(r"(0)(?:\.([0#?]*))?", outline) or found
    whole, decimals = found[1], found[2] or ""
    step = Decimal(1).scaleb(-len(decimals))
    return partial(_fixed, whole.count("0"), decimals.rfind("0") + 1, step, "%" in tokens)


def _conditional_section(tokens: list[str]) -> tuple[Callable[[Decimal], bool], Show]:
    """Only a section that pads or spells out a code says more than the number itself does."""
    show = _number_format(tokens)
    is_code = isinstance(show, partial) and (show.func is _masked or show.args[0] > 1)
    found = next(filter(None, map(_CONDITION.fullmatch, tokens)), None)
    return (
        lambda number: not found or _COMPARISONS[found[1]](number, Decimal(found[2])),
        show if is_code else general,
    )


def _conditional(sections: list[tuple[Callable[[Decimal], bool], Show]], stored: str) -> str:
    return next((show for applies, show in sections if applies(Decimal(stored))), general)(stored)


def _fixed(padding: int, least_decimals: int, step: Decimal, is_percent: bool, stored: str) -> str:
    number = _EXCEL_PRECISION.create_decimal(stored)
    number = _ROOMY.quantize(_ROOMY.scaleb(number, 2) if is_percent else number, step)
    whole, _, decimals = format(number.copy_abs(), "f").partition(".")
    decimals = decimals.rstrip("0").ljust(least_decimals, "0")
    sign, point, percent = "-" * (number < 0), "." * bool(decimals), "%" * is_percent
    return f"{sign}{whole.zfill(padding)}{point}{decimals}{percent}"


def _masked(tokens: list[str], stored: str) -> str:
    """Codes such as 00000-0000 and "INV-"0000, whose digits fill the places from the right."""
    rounded = _fixed(0, 0, Decimal(1), False, stored)
    digits, pieces = list(rounded.removeprefix("-")), []
    first_place = next(index for index, token in enumerate(tokens) if token in _DIGITS)
    for index, token in reversed(list(enumerate(tokens))):
        if token in _DIGITS:
            pieces.append(digits.pop() if digits else "0" * (token == "0"))
            if index == first_place:
                pieces.append("".join(digits))
        elif token[0] not in "[_*":
            pieces.append(token.strip('"').removeprefix("\\"))
    return "-" * rounded.startswith("-") + "".join(reversed(pieces)).strip().removeprefix("-")


@lru_cache(4096)  # Dates repeat.
def _moment(has_date: bool, has_time: bool, decimals: int, epoch: datetime, stored: str) -> str:
    days = float(stored)
    if days < 0:
        raise ValueError(stored)
    seconds, fraction = _seconds(days, decimals)
    value = from_excel(seconds / 86400, epoch)
    if isinstance(value, time):
        if has_date and not has_time:
            raise ValueError(stored)  # Excel's 0 January 1900, as from a formula that refers to a blank.
        return value.isoformat() + fraction
    assert isinstance(value, datetime)
    if not has_date:
        return value.time().isoformat() + fraction
    shows_time = has_time and (fraction or value.time() != time())
    return value.isoformat() + fraction if shows_time else value.date().isoformat()


def _duration(decimals: int, stored: str) -> str:
    days = float(stored)
    seconds, fraction = _seconds(abs(days), decimals)
    minutes, rest = divmod(seconds, 60)
    sign = "-" if days < 0 and (seconds or fraction) else ""
    return f"{sign}{minutes // 60}:{minutes % 60:02}:{rest:02}{fraction}"


def _seconds(days: float, decimals: int) -> tuple[int, str]:
    """Whole seconds, and the fraction that the format shows, unless it is zero."""
    seconds, fraction = divmod(round(days * 86400 * 10**decimals), 10**decimals)
    return seconds, f".{fraction:0{decimals}}" if fraction else ""
