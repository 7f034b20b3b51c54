"""Lists what a Word template reads of a record, for a person who has to supply it."""

from collections.abc import Iterator
from pathlib import Path

from jinja2 import meta, nodes

from pressrun.model.errors import TemplateError
from pressrun.templates.files import read_file
from pressrun.templates.word.markup import SCOPE, TODAY
from pressrun.templates.word.normalise import normalise
from pressrun.templates.word.package import Package
from pressrun.templates.word.program import Program


def list_fields(template: Path) -> list[dict[str, str]]:
    """In the template's order. A name such as `items[].price` is a field of each row of a list."""
    content = read_file(template)
    try:
        package = Package.read(content)
        normalise(package, template.name)
        program = Program(package)
    except TemplateError as error:
        raise TemplateError(f"{template}: {error}") from None
    tree = program.jinja.parse(program.source)
    paths = {name: name for name in meta.find_undeclared_variables(tree) - {"today", TODAY}}
    found = dict(_read_in(tree, paths | {"record": "", SCOPE: ""}))
    wholes = {name[:at] for name in found for at, mark in enumerate(name) if mark in ".["}
    return [{"name": name, "type": kind} for name, kind in found.items() if name and name not in wholes]


def _read_in(node: nodes.Node, paths: dict[str, str]) -> Iterator[tuple[str, str]]:
    """`paths` says where in the record each variable lies."""
    if (path := _path(node, paths)) is not None:
        yield path, "merge field" if isinstance(node, nodes.Filter) else "tag"
    elif isinstance(node, nodes.For) and isinstance(node.target, nodes.Name):
        rows = node.iter
        while isinstance(rows, nodes.Filter) and rows.node and _path(rows, paths) is None:
            rows = rows.node  # As in `items | sort`.
        inner = {name: each for name, each in paths.items() if name != node.target.name}
        if (path := _path(rows, paths)) is not None:
            is_unmarked_row = isinstance(node.iter, nodes.Filter) and node.iter.name == "word_rows"
            inner[node.target.name] = path if is_unmarked_row else f"{path}[]"
        yield from _read_in(node.iter, paths)
        for child in node.iter_child_nodes(exclude=("target", "iter")):
            yield from _read_in(child, inner)
    elif isinstance(node, nodes.Call) and isinstance(node.node, nodes.Getattr):  # A method is no field.
        for child in (node.node.node, *node.args):
            yield from _read_in(child, paths)
    else:
        for child in node.iter_child_nodes():
            yield from _read_in(child, paths)


def _path(node: nodes.Node, paths: dict[str, str]) -> str | None:
    match node:
        case nodes.Name(name=name, ctx="load"):
            return paths.get(name)
        case (
            nodes.Getattr(node=nodes.Node() as owner, attr=name)
            | nodes.Getitem(node=nodes.Node() as owner, arg=nodes.Const(value=str(name)))
            | nodes.Filter(
                name="word_field" | "word_region", node=nodes.Node() as owner, args=[nodes.Const(value=name)]
            )
        ) if (path := _path(owner, paths)) is not None:
            return f"{path}.{name}".removeprefix(".")
    return None
