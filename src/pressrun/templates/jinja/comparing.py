"""Sends a template's comparisons, conditions and sorting to `cells`, since Jinja has no hook for them."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial, reduce
from operator import itemgetter
from typing import Any, TypeGuard

from jinja2 import Environment, nodes, pass_context, pass_environment
from jinja2.filters import make_attrgetter, make_multi_attrgetter, sync_do_groupby
from jinja2.runtime import Context, markup_join, str_join
from jinja2.visitor import NodeTransformer

from pressrun.model.cells import Cell
from pressrun.model.errors import RenderError
from pressrun.templates.jinja import cells

_COMPARE, _UNAMBIGUOUS, _SETTLED = (
    "compare cells",
    "is unambiguous",
    "is settled",
)  # No template spells these.
_JOIN, _NOT_COPIED = "join cells", "is no copy of a cell"
_NUMBER_FILTERS = ("exact", "money", "number", "round", "float", "int", "abs")
_ARGUMENTS_BEFORE_A_TEST = {"select": 0, "reject": 0, "selectattr": 1, "rejectattr": 1}


def install(jinja: Environment) -> None:
    """Its syntax trees must also go through `Rewriter`."""
    tests: dict[str, Any] = jinja.tests
    signs = {test: sign for sign, test in cells.ORDERS.items()}
    signs |= {tests[sign]: sign for sign in ("eq", "ne", "in")}
    tests |= {name: partial(cells.compare, sign=signs[test]) for name, test in tests.items() if test in signs}
    tests[_UNAMBIGUOUS] = jinja.filters[_UNAMBIGUOUS] = cells.unambiguous
    jinja.filters[_COMPARE], jinja.filters[_SETTLED] = cells.compare, lambda value: value
    jinja.filters[_JOIN], jinja.filters[_NOT_COPIED] = _joined, _not_copied
    jinja.filters.update(
        sort=_sort, dictsort=_dictsort, groupby=_groupby, min=_extreme(min), max=_extreme(max)
    )


class Rewriter(NodeTransformer):
    def generic_visit(self, node: nodes.Node, *arguments: Any, **options: Any) -> nodes.Node:
        if isinstance(node, nodes.If | nodes.CondExpr | nodes.For) and node.test:
            node.test = _condition(node.test, _examined_in(node.test))
        elif isinstance(node, nodes.Not):
            node.node = _condition(node.node, _examined_in(node.node))
        elif isinstance(node, nodes.And):  # As in `paid and "PAID" or "DUE"`.
            node.left = _condition(node.left, _examined_in(node))
        elif isinstance(node, nodes.Filter) and len(node.args) == _ARGUMENTS_BEFORE_A_TEST.get(node.name):
            node.args += [] if node.dyn_args else [nodes.Const(_UNAMBIGUOUS)]
        super().generic_visit(node)
        if isinstance(node, nodes.Filter) and node.name in _NUMBER_FILTERS and _may_be_copy(node.node):
            node.node = _filtered(node.node, _NOT_COPIED)
        if isinstance(node, nodes.Concat):
            return _filtered(nodes.List(node.nodes, lineno=node.lineno), _JOIN)
        if not isinstance(node, nodes.Compare):
            return node
        lefts = [node.expr, *(step.expr for step in node.ops)]
        pairs: list[nodes.Expr] = [
            _filtered(left, _COMPARE, step.expr, nodes.Const(step.op))
            for left, step in zip(lefts, node.ops, strict=False)
        ]
        return reduce(nodes.And, pairs)


def _may_be_copy(value: nodes.Expr | None) -> TypeGuard[nodes.Expr]:
    return value is not None and not isinstance(value, nodes.Const | nodes.Getattr)


@pass_context
def _not_copied(context: Context, value: Any) -> Any:
    cells.check_not_copied(value, context.parent)
    return value


def _examined_in(condition: nodes.Node) -> list[nodes.Node]:
    """What it compares. In `x and x != 0` the author has said what a zero means."""
    comparisons = [condition, *condition.find_all(nodes.Compare)]
    return [
        part for each in comparisons if isinstance(each, nodes.Compare) for part in each.find_all(nodes.Expr)
    ]


def _condition(node: Any, examined: list[nodes.Node]) -> Any:
    if isinstance(node, nodes.And | nodes.Or):
        node.left, node.right = _condition(node.left, examined), _condition(node.right, examined)
    elif isinstance(node, nodes.Not):
        node.node = _condition(node.node, examined)
    elif not (isinstance(node, nodes.Filter) and node.name in (_UNAMBIGUOUS, _SETTLED)):
        return _filtered(node, _SETTLED if node in examined else _UNAMBIGUOUS)
    return node


def _filtered(value: nodes.Expr, name: str, *arguments: nodes.Expr) -> nodes.Filter:
    return nodes.Filter(value, name, list(arguments), [], None, None, lineno=value.lineno)


@pass_environment
def _joined(jinja: Environment, parts: list[Any]) -> str:
    """What `~` gives. A cell keeps its convention, as in `("-" ~ amount) | exact`."""
    text = markup_join(parts) if jinja.autoescape else str_join(parts)
    cell = next((part for part in parts if isinstance(part, Cell)), None)
    return cell.derived(text) if cell and type(text) is str else text


def _sorted(
    values: Iterable[Any], key: Callable[[Any], Any], case_sensitive: bool, reverse: bool
) -> list[Any]:
    items = list(values)
    ranks = cells.ranks([*map(key, items)], case_sensitive)
    return [items[at] for at in sorted(range(len(items)), key=ranks.__getitem__, reverse=reverse)]


@pass_environment
def _sort(
    jinja: Environment,
    values: Iterable[Any],
    reverse: bool = False,
    case_sensitive: bool = False,
    attribute: str | int | None = None,
) -> list[Any]:
    return _sorted(values, make_multi_attrgetter(jinja, attribute), case_sensitive, reverse)


def _dictsort(
    values: Mapping[Any, Any], case_sensitive: bool = False, by: str = "key", reverse: bool = False
) -> list[Any]:
    return _sorted(values.items(), itemgetter(("key", "value").index(by)), case_sensitive, reverse)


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
        return _sorted(groups, itemgetter(0), case_sensitive, reverse=False)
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
        items, key = list(values), make_attrgetter(jinja, attribute)
        if not items:
            return jinja.undefined(f"{choose.__name__} was given an empty list")
        cells.check_one_kind([*map(key, items)])
        return _sorted(items, key, case_sensitive, reverse=choose is max)[0]

    return extreme
