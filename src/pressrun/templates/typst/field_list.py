"""Lists what a Typst template reads of a record, as far as its text shows that."""

import re
from pathlib import Path

from pressrun.templates.kinds import Snapshot, TemplateField, innermost
from pressrun.templates.typst.comparisons import as_written
from pressrun.templates.typst.snapshot import TypstDetails, code_of

_NAME = r"[^\W\d](?:[\w-]*\w)?"
_RECORD = r'json\((?:"[^"\n]*data\.json"|bytes\(sys\.inputs\.data\))\)'
# A field, which no bracket follows as it does a method.
_STEP = re.compile(rf'\.at\(\s*"([^"\n]+)"[^()]*\)|\.({_NAME})(?![\w(]|-\w)')
# A value, with the variable that it is given to, or that each of its rows is given to.
_READ = re.compile(
    rf"(?:\b(?P<keyword>let|for)\s+(?P<variable>{_NAME})\s*(?:=|\bin\b)\s*)?"
    rf'(?:(?P<record>{_RECORD})|(?<![\w."/-])(?P<owner>{_NAME}))(?P<steps>(?:{_STEP.pattern})*)'
    rf"(?P<method>\.(?:map|filter|any|all)\(\s*(?P<row>{_NAME})\s*=>)?"
)
_UNPACKING = re.compile(rf"\blet\s*\(([\w\s,-]*)\)\s*=\s*{_RECORD}")


def list_fields(snapshot: Snapshot, folder: Path) -> list[TemplateField]:
    sources = TypstDetails.of(snapshot).sources
    texts = {path: as_written((folder / "files" / path).read_text("utf-8")) for path in sources}
    code = "\n".join(code_of(path, text.encode()) for path, text in texts.items())
    paths = {name: name for name in re.findall(_NAME, " ".join(_UNPACKING.findall(code)))}
    names = list(paths)
    for read in _READ.finditer(code.replace("..", "  ")):  # Two dots spread a list.
        owner = "" if read["record"] else paths.get(read["owner"])
        paths.pop(read["variable"], None)
        paths.pop(read["row"], None)
        if owner is None:
            continue
        path = ".".join(filter(None, [owner, *map("".join, _STEP.findall(read["steps"]))]))
        names.append(path)
        is_whole_value = not code.startswith((".", "("), read.end())
        if path and read["row"]:
            paths[read["row"]] = f"{path}[]"
        elif is_whole_value and read["keyword"] == "let":
            paths[read["variable"]] = path
        elif is_whole_value and read["keyword"] == "for" and path:
            paths[read["variable"]] = f"{path}[]"
    return innermost(TemplateField(name.removesuffix("[]")) for name in names)
