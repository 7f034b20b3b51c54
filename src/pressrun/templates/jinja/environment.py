"""Jinja as pressrun runs it: sandboxed, escaped, strict, and blind to all but the template's own files."""

import posixpath
import re
import traceback
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from datetime import date
from decimal import Decimal
from typing import Any

import jinja2
from jinja2 import nodes
from jinja2.runtime import Context
from jinja2.sandbox import SandboxedEnvironment
from jinja2.utils import Namespace, missing

from pressrun.model.cells import Cell
from pressrun.model.errors import RenderError
from pressrun.templates.files import resolve
from pressrun.templates.jinja import cells, comparing, escaping
from pressrun.templates.jinja.filters import filters

_LANGUAGE = re.compile(r"""<html\b[^>]*\slang\s*=\s*["']?([\w-]+)["'\s>]""", re.IGNORECASE)


def candidates(name: str, within: str, main: str) -> list[str]:
    """Where an included file may lie: beside the main file, in the root, or beside the file that names it."""
    return [resolve(main, name), resolve("", name), resolve(within, name)]


class _MissingField(jinja2.StrictUndefined):
    @property
    def _undefined_message(self) -> str:
        if self._undefined_hint:
            return self._undefined_hint
        if self._undefined_obj is missing:
            return f"missing field: the record has no {self._undefined_name!r}"
        return f"missing field: a value of the record has no {self._undefined_name!r}"

    # Lest a list that holds one print the word "Undefined".
    __repr__ = jinja2.StrictUndefined._fail_with_undefined_error


class Jinja(SandboxedEnvironment):
    intercepted_binops = frozenset("+*")

    def __init__(self, main: str, sources: Mapping[str, str], locale: str | None = None) -> None:
        super().__init__(
            autoescape=True,
            undefined=_MissingField,
            finalize=printable,
            extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"],
            auto_reload=False,
        )
        self._main, self._sources = main, sources
        language = _LANGUAGE.search("".join(sources.values()))
        self.filters.update(filters(language[1] if language else locale))
        self.filters[escaping.FILTER] = _escape_for_place
        comparing.install(self)
        del self.filters["random"], self.globals["lipsum"]  # The same input must give the same bytes.

    def compile_all(self) -> None:
        # A block learns its place from the file that it extends, which may come later and extend another.
        starts: dict[str, str] = {}
        for _ in self._sources:
            known = dict(starts)
            trees = {name: self.parse(source, name, name) for name, source in self._sources.items()}
            for name, tree in trees.items():
                self._prepare(name, tree, starts)
            if starts == known:
                break
        self.loader = _Compiled(
            {
                name: jinja2.Template.from_code(self, self.compile(tree, name, name), self.make_globals(None))
                for name, tree in trees.items()
            }
        )

    def _prepare(self, name: str, tree: nodes.Template, starts: dict[str, str]) -> None:
        for use in tree.find_all(nodes.Filter):
            if use.name not in self.filters:  # Within an `if`, Jinja would wait for a record that gets there.
                raise jinja2.TemplateSyntaxError(f"No filter named {use.name!r}.", use.lineno, name)
        if self.autoescape:  # A kind that prints no HTML turns it off.
            escaping.Escaper(starts, lambda included: self.join_path(included, name)).rewrite(name, tree)
        tree.set_environment(self)

    def fill(self, record: dict[str, Any], today: date) -> str:
        try:
            return self.get_template(self._main).render({"record": record, "today": today, **record})
        except MemoryError:
            raise
        except Exception as error:
            cause, _, details = _explain(error).partition("\n")
            frames = traceback.extract_tb(error.__traceback__)
            places = [f", at {at.filename}:{at.lineno}" for at in frames if at.filename in self._sources]
            raise RenderError(f"{cause}{''.join(places[-1:])}\n{details}".strip()) from None

    def join_path(self, template: str, parent: str) -> str:
        paths = candidates(template, parent, self._main)
        return next((path for path in paths if path in self._sources), posixpath.normpath(template))

    def _generate(
        self, source: nodes.Template, name: str | None, filename: str | None, defer_init: bool = False
    ) -> str:
        tree = comparing.Rewriter().visit(source).set_environment(self)
        return super()._generate(tree, name, filename, defer_init)

    def getattr(self, obj: Any, attribute: str) -> Any:
        if type(obj) is dict and attribute in obj:
            return obj[attribute]
        if type(obj) is Namespace and attribute[0] != "_" and hasattr(obj, attribute):
            return getattr(obj, attribute)  # The sandbox is slow to find that this is safe.
        return self._field(obj, attribute, super().getattr)

    def getitem(self, obj: Any, argument: Any) -> Any:
        return self._field(obj, argument, super().getitem)

    def _field(self, obj: Any, name: Any, look_up: Callable[[Any, Any], Any]) -> Any:
        """`order.items` is the order's items, or missing. Only `order.items()` is the method."""
        if type(name) is str and type(obj) is dict and name in obj:
            return obj[name]
        return self.undefined(obj=obj, name=name) if _is_method(obj, name) else look_up(obj, name)

    def call(self, context: Context, callee: Any, /, *arguments: Any, **options: Any) -> Any:
        if isinstance(callee, _MissingField) and _is_method(callee._undefined_obj, callee._undefined_name):
            callee = super().getattr(callee._undefined_obj, str(callee._undefined_name))
        return super().call(context, callee, *arguments, **options)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if isinstance(left, str) or isinstance(right, str):
            cells.check_arithmetic(operator, left, right)
        return self.binop_table[operator](left, right)


def _is_method(value: Any, name: Any) -> bool:
    """Of one of the types that a record is made of."""
    kind = str if isinstance(value, Cell) else type(value)
    return kind in (dict, list, str) and type(name) is str and name[:1] != "_" and hasattr(value, name)


class _Compiled(jinja2.BaseLoader):
    def __init__(self, templates: Mapping[str, jinja2.Template]) -> None:
        self._templates = templates

    def load(
        self, environment: jinja2.Environment, name: str, globals: MutableMapping[str, Any] | None = None
    ) -> jinja2.Template:
        if name not in self._templates:
            raise jinja2.TemplateNotFound(name)
        return self._templates[name]


def printable(value: Any) -> Any:
    if type(value) is str or type(value) is int:
        return value
    if value is None:
        return ""
    if isinstance(value, Decimal):
        return f"{value:f}"
    if isinstance(value, str | int | float | jinja2.Undefined):
        return value
    if isinstance(value, dict | list | Iterator) or callable(value):
        raise RenderError(
            "a list, an object or a function cannot be printed: name a field of it, or use join"
        )
    return value


def _escape_for_place(value: Any, steps: tuple[str, ...]) -> str:
    value = printable(value)
    return escaping.escape_for_place(value if isinstance(value, str) else str(value), steps)


def _explain(error: Exception) -> str:
    if isinstance(error, jinja2.TemplateNotFound):
        return f"an included file is not among those that the template names in full\n{error.name}"
    if isinstance(error, RenderError | jinja2.UndefinedError):
        return str(error)
    return f"the template failed with {type(error).__name__}\n{error}"
