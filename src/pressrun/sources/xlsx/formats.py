"""A cell's number as text: with the padding, decimals and percent sign of its format, or as an ISO date.

Currency signs and thousands separators are left out, so that a template can calculate with the text.
"""

import re
from collections.abc import Callable
from datetime import datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache, partial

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
# East Asian versions of Excel have built-in formats of their own.
_REGIONAL_FORMATS = dict.fromkeys((*range(27, 32), 36, *range(50, 59)), "yyyy-mm-dd") | dict.fromkeys(
    range(32, 36), "h:mm:ss"
)
_EXCEL_PRECISION = Context(prec=15, rounding=ROUND_HALF_UP, Emax=308, Emin=-308)
_ROOMY = Context(prec=1000, rounding=ROUND_HALF_UP)


def show_for(format_id: int, code: str | None, counts_from_1904: bool) -> Show:
    code = code or BUILTIN_FORMATS.get(format_id) or _REGIONAL_FORMATS.get(format_id, "General")
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    letters = {token.lower() for token in sections[0]}
    if any(map(_ELAPSED.fullmatch, letters)):
        return _duration
    has_time = bool(letters & {"h", "s"})
    has_date = bool(letters & {"y", "d"}) or ("m" in letters and not has_time)
    if has_date or has_time:
        return partial(_moment, has_date, has_time, MAC_EPOCH if counts_from_1904 else WINDOWS_EPOCH)
    if re.search(r"\[[<>=]", code):
        return general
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
def _moment(has_date: bool, has_time: bool, epoch: datetime, stored: str) -> str:
    days = float(stored)
    if days < 0:
        raise ValueError(stored)
    value = from_excel(round(days * 86400) / 86400, epoch)
    if isinstance(value, time):
        if has_date and not has_time:
            raise ValueError(stored)  # Excel's 0 January 1900, as from a formula that refers to a blank.
        return value.isoformat()
    assert isinstance(value, datetime)
    if not has_date:
        return value.time().isoformat()
    return value.isoformat() if has_time and value.time() != time() else value.date().isoformat()


def _duration(stored: str) -> str:
    seconds = round(timedelta(days=float(stored)).total_seconds())
    minutes, rest = divmod(abs(seconds), 60)
    return f"{'-' * (seconds < 0)}{minutes // 60}:{minutes % 60:02}:{rest:02}"
