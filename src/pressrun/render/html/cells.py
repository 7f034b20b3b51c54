"""Table cells are text, and to Python "9" > "10", "0" != 0, "5" * 2 == "55" and "FALSE" is true.

Where the meaning is plain, text that is a number counts as one. Elsewhere the record fails.
"""

import operator
import re
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from functools import partial
from typing import Any

from jinja2 import Environment, nodes, pass_environment
from jinja2.filters import make_attrgetter, make_multi_attrgetter, sync_do_groupby
from jinja2.visitor import NodeTransformer

from pressrun.model.errors import RenderError

_NUMBER = re.compile(r"\s*[-+]?(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)\s*")
_FIGURE = re.compile(r"\s*[-+]?(?:[$£€¥] ?-?)?\d[\d.,]*(?:\s?[$£€¥%])?\s*")  # Such as £1,200.
_FALSE = re.compile(r"\s*(?:false|[-+]?0+(?:\.0+)?)\s*", re.IGNORECASE)
_COMPARE, _HOLDS = "compare cells", "holds as a cell"  # No template can spell these.
_ORDERS = {"lt": operator.lt, "lteq": operator.le, "gt": operator.gt, "gteq": operator.ge}
_ARGUMENTS_BEFORE_A_TEST = {"select": 0, "reject": 0, "selectattr": 1, "rejectattr": 1}


def install(jinja: Environment) -> None:
    """Its syntax trees must also go through `Rewriter`."""
    tests: dict[str, Any] = jinja.tests
    signs = {test: sign for sign, test in _ORDERS.items()} | {
        tests[sign]: sign for sign in ("eq", "ne", "in")
    }
    tests |= {name: partial(_compare, signs[test]) for name, test in tests.items() if test in signs}
    tests[_HOLDS] = _holds
    jinja.filters[_COMPARE] = _chain
    jinja.filters.update(
        sort=_sort, dictsort=_dictsort, groupby=_groupby, min=_extreme(min), max=_extreme(max)
    )


class Rewriter(NodeTransformer):
    """Sends comparisons and conditions here, since Jinja has no hook for them."""

    def generic_visit(self, node: nodes.Node, *arguments: Any, **options: Any) -> nodes.Node:
        super().generic_visit(node)
        if isinstance(node, nodes.Compare):
            signs = nodes.Const(tuple(step.op for step in node.ops))
            operands = [signs, *(step.expr for step in node.ops)]
            return nodes.Filter(node.expr, _COMPARE, operands, [], None, None, lineno=node.lineno)
        if isinstance(node, nodes.If | nodes.CondExpr | nodes.For) and node.test:
            node.test = _condition(node.test)
        elif isinstance(node, nodes.Not):
            node.node = _condition(node.node)
        elif isinstance(node, nodes.Filter) and len(node.args) == _ARGUMENTS_BEFORE_A_TEST.get(node.name):
            node.args += [] if node.dyn_args else [nodes.Const(_HOLDS)]
        return node


def _condition(node: Any) -> Any:
    if isinstance(node, nodes.And | nodes.Or):
        node.left, node.right = _condition(node.left), _condition(node.right)
        return node
    return nodes.Test(node, _HOLDS, [], [], None, None, lineno=node.lineno)


def _holds(value: Any) -> bool:
    if isinstance(value, str) and _FALSE.fullmatch(value):
        raise RenderError(
            'a condition is text that reads as false: compare it, as in `!= ""`, `!= 0` or `== "TRUE"`'
            f"\n{value!r}"
        )
    return bool(value)


def check_arithmetic(sign: str, left: Any, right: Any) -> None:
    figures = [isinstance(side, str) and bool(_FIGURE.fullmatch(side)) for side in (left, right)]
    if all(figures) or (sign == "*" and any(figures)):
        raise RenderError("arithmetic on text: write `value | exact` to calculate, or ~ to join")


def _chain(first: Any, signs: tuple[str, ...], *others: Any) -> bool:
    return all(map(_compare, signs, (first, *others), others))


def _compare(sign: str, left: Any, right: Any) -> bool:
    if sign in ("in", "notin"):
        is_list = isinstance(right, list | tuple | range)
        return (any(_equal(left, each) for each in right) if is_list else left in right) == (sign == "in")
    if sign in ("eq", "ne"):
        return _equal(left, right) == (sign == "eq")
    sides = _value(left), _value(right)
    if isinstance(sides[0], str) == isinstance(sides[1], str):
        return bool(_ORDERS[sign](*sides))
    if isinstance(left, str) and isinstance(right, str) and left.strip() and right.strip():
        return bool(_ORDERS[sign](left, right))  # As a date with a year.
    text = left if isinstance(sides[0], str) else right
    raise RenderError(f"a comparison has text on one side only, and that is no number\n{text!r}")


def _equal(left: Any, right: Any) -> bool:
    """Two texts are equal only as they are spelt, since 007 and 7 may be different accounts."""
    for text, other in ((left, right), (right, left)):
        if isinstance(text, str) and isinstance(other, bool) and text.strip().lower() in ("true", "false"):
            raise RenderError(f'text is compared with true or false: write `| lower == "true"`\n{text!r}')
    if isinstance(left, int | float | Decimal) or isinstance(right, int | float | Decimal):
        return bool(_value(left) == _value(right))
    return bool(left == right)


def _value(value: Any) -> Any:
    """A float counts as the digits that it prints, as it does for `exact`."""
    if isinstance(value, float) or (isinstance(value, str) and _NUMBER.fullmatch(value)):
        return Decimal(str(value))
    if isinstance(value, str) and _FIGURE.fullmatch(value) and not value.replace(".", "").strip().isdecimal():
        raise RenderError(
            f"a number cannot be compared or sorted: write it like -1234.5, with no grouping or unit"
            f"\n{value!r}"
        )
    return value


def _rank(case_sensitive: bool, value: Any) -> Any:
    """Blanks, then numbers, then other text."""
    if isinstance(value, list | tuple):
        return [_rank(case_sensitive, each) for each in value]
    if not isinstance(value := _value(value), str):
        return 1, value
    return 2 if value.strip() else 0, value if case_sensitive else value.lower()


@pass_environment
def _sort(
    jinja: Environment,
    values: Iterable[Any],
    reverse: bool = False,
    case_sensitive: bool = False,
    attribute: str | int | None = None,
) -> list[Any]:
    key = make_multi_attrgetter(jinja, attribute, partial(_rank, case_sensitive))
    return sorted(values, key=key, reverse=reverse)


def _dictsort(
    values: Mapping[Any, Any], case_sensitive: bool = False, by: str = "key", reverse: bool = False
) -> list[Any]:
    at = ("key", "value").index(by)
    return sorted(values.items(), key=lambda item: _rank(case_sensitive, item[at]), reverse=reverse)


@pass_environment
def _groupby(
    jinja: Environment,
    values: Iterable[Any],
    attribute: Any,
    default: Any = None,
    case_sensitive: bool = False,
) -> list[Any]:
    groups = sync_do_groupby(jinja, values, attribute, default, case_sensitive)
    try:
        return sorted(groups, key=lambda group: _rank(case_sensitive, group.grouper))
    except RenderError:  # Names such as 5% and 20% group well, in whatever order.
        return groups


def _extreme(choose: Callable[..., Any]) -> Callable[..., Any]:
    @pass_environment
    def extreme(
        jinja: Environment,
        values: Iterable[Any],
        case_sensitive: bool = False,
        attribute: str | int | None = None,
    ) -> Any:
        key = make_attrgetter(jinja, attribute, partial(_rank, case_sensitive))
        return choose(values, key=key, default=jinja.undefined(f"{choose.__name__} was given an empty list"))

    return extreme
