"""The filters that pressrun adds to Jinja, and those of Jinja's that it makes exact."""

import re
from base64 import b64encode
from collections.abc import Callable
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_UP, Decimal
from functools import partial
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, Undefined, pass_context, pass_environment
from jinja2.filters import do_float, do_format, do_int, make_attrgetter
from jinja2.runtime import Context

from pressrun.model.cells import plain
from pressrun.model.errors import RenderError
from pressrun.templates import formatting
from pressrun.templates.codes.kinds import CODES, make_code

if TYPE_CHECKING:
    from pressrun.pdf.graphics import Graphic

_PLACEHOLDER = re.compile(r"%[-+ #0-9.]*([a-zA-Z%])")
_ROUNDINGS = {"common": ROUND_HALF_UP, "ceil": ROUND_CEILING, "floor": ROUND_FLOOR}


def filters(language: str | None) -> dict[str, Callable[..., Any]]:
    """`language` is the default locale: the one that the template declares, or else that of --locale."""

    def locale_of(context: Context, given: str | None) -> str:
        locale = given or context.vars.get("locale") or context.parent.get("locale") or language
        if not locale:
            raise RenderError(
                'no locale is set: give --locale, or write {% set locale = "en_GB" %} or <html lang="en-GB">'
            )
        return str(locale)

    @pass_context
    def money(
        context: Context, amount: Any, currency: str, locale: str | None = None, rounded: bool = True
    ) -> str:
        return formatting.money(_defined(amount), _defined(currency), locale_of(context, locale), rounded)

    @pass_context
    def number(context: Context, value: Any, decimals: int | None = None, locale: str | None = None) -> str:
        return formatting.number(_defined(value), locale_of(context, locale), _defined(decimals))

    @pass_context
    def date(context: Context, value: Any, format: str = "medium", locale: str | None = None) -> str:
        return formatting.date(_defined(value), locale_of(context, locale), _defined(format))

    def exact(value: Any) -> Decimal:
        return formatting.exact(_defined(value))

    def round_(value: Any, precision: int = 0, method: str = "common") -> Decimal | float:
        """Jinja's own takes halves to the even digit, and 2.675 down."""
        number = value if isinstance(value, Decimal) else exact(value)  # A quotient has many digits.
        rounded = number.quantize(Decimal(1).scaleb(-precision), _ROUNDINGS[method])
        rounded = rounded or rounded.copy_abs()  # No -0.00.
        if isinstance(value, int | float):
            return type(value)(rounded)
        return rounded

    def numeric(value: Any) -> Any:
        return exact(value) if isinstance(value, str) else value

    @pass_environment
    def sum_(jinja: Environment, values: Any, attribute: str | int | None = None, start: Any = 0) -> Any:
        return sum(map(numeric, map(make_attrgetter(jinja, attribute), values)), start)

    def format_(text: Any, *values: Any, **named: Any) -> str:
        """A cell serves `%.2f` as a number, and float noise does not print as -0.00."""
        kinds = [kind for kind in _PLACEHOLDER.findall(str(text)) if kind != "%"]
        if len(kinds) == len(values):
            values = tuple(
                numeric(_without_noise(value)) if kind in "dif" else value
                for kind, value in zip(kinds, values, strict=True)
            )
        return do_format(text, *values, **named)

    return {
        "money": money,
        "number": number,
        "date": date,
        "exact": exact,
        **{kind: partial(_data_url, kind) for kind in CODES},
        "round": round_,
        "format": format_,
        "sum": sum_,
        "abs": lambda value: abs(numeric(value)),
        "int": _strict(do_int),
        "float": _strict(do_float),
    }


def code_of(kind: str, value: Any, fields: dict[str, Any]) -> "Graphic":
    given = (value, *fields.values(), *(value.values() if isinstance(value, dict) else ()))
    for each in given:
        _defined(each)
    return make_code(kind, value, fields)


def _data_url(kind: str, value: Any, /, **fields: Any) -> str:
    # A plain QR code has no size of its own, so it fills the width that it is given.
    svg = code_of(kind, value, fields).svg(states_size=kind != "qr")
    return f"data:image/svg+xml;base64,{b64encode(svg).decode()}"


def _strict(convert: Callable[..., Any]) -> Callable[..., Any]:
    """Jinja's conversions give 0 for what they cannot read."""

    def strictly(value: Any, default: Any = None, *more: Any, **options: Any) -> Any:
        number = convert(plain(_defined(value)), default, *more, **options)
        if number is None:
            raise RenderError(f"a value is not a number\n{value!r}")
        return number

    return strictly


def _without_noise(value: Any) -> Any:
    return 0 if isinstance(value, float) and abs(value) < formatting.FLOAT_NOISE else value


def _defined(value: Any) -> Any:
    if isinstance(value, Undefined):
        value._fail_with_undefined_error()
    return value
