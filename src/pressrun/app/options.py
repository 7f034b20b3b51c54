"""The options of a run, from arguments and `PRESSRUN_*` variables, checked before any work."""

import datetime
import os
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, Self

import msgspec
from msgspec import Meta, Struct

from pressrun.model.errors import ConfigurationError
from pressrun.model.patterns import as_text

DEFAULT_STATE = ".pressrun"
_MIN_MEMORY_BYTES = 64 * 2**20
_SIZE = re.compile(r"(\d+(?:\.\d+)?) *(?:([kmgt])i?)?b?", re.IGNORECASE)


class RunOptions(Struct, frozen=True, kw_only=True):
    """`pressrun.run` describes each."""

    template: Any = None  # A path, a `Template` or a function.
    template_version: str | int | None = None
    out: str | None = None
    name: str | None = None
    key: str | None = None
    job_id: str | None = None
    set: dict[str, Any] = {}
    only: dict[str, list[str]] = {}
    event_field: list[str] = []
    manifests: bool = False
    state: str = DEFAULT_STATE
    run_id: str | None = None
    overwrite: bool = False
    keep_existing: bool = False
    collected: bool = False
    workers: Annotated[int, Meta(ge=0, le=1024)] | None = None
    timeout: Annotated[float, Meta(gt=0)] = 60
    max_memory: int = 2 * 2**30
    date: datetime.date | None = None
    events: str | None = None

    @classmethod
    def gather(cls, given: Mapping[str, Any]) -> Self:
        """An option that is None in `given` comes from its variable, or else has its default."""
        values = {}
        for field in msgspec.structs.fields(cls):
            value, label = given.get(field.name), f"--{field.name.replace('_', '-')}"
            if value is None and (value := variable(field.name)) is not None:
                label = f"PRESSRUN_{field.name.upper()}"
            if value is not None:
                try:
                    plain = os.fspath(value) if isinstance(value, os.PathLike) else value
                    if isinstance(plain, str) and not plain.strip():
                        raise ValueError("it is blank")
                    parsed = _PARSERS[field.name](plain) if field.name in _PARSERS else plain
                    values[field.name] = msgspec.convert(parsed, field.type, strict=False)
                except (ValueError, TypeError) as error:
                    raise ConfigurationError(f"{label} cannot be {value!r}: {error}") from None
        return cls(**values)

    def __post_init__(self) -> None:
        if self.template is None:
            raise ConfigurationError("--template is needed, as in --template invoice.typ")
        if self.out is None:
            raise ConfigurationError("--out is needed: the folder that the PDFs go to")
        if self.manifests and (self.name or self.key or self.job_id):
            raise ConfigurationError(
                "with --manifests each line has its own names: drop --name, --key and --job-id"
            )


def variable(option: str) -> str | None:
    return os.environ.get(f"PRESSRUN_{option.upper()}") or None


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | set) else [value]


def _pairs(value: str | Sequence[str] | Mapping[str, Any]) -> list[tuple[str, Any]]:
    if isinstance(value, Mapping):
        return list(value.items())
    pairs = [str(text).partition("=") for text in _listed(value)]
    if not all(name.strip() and equals for name, equals, _ in pairs):
        raise ValueError("write NAME=VALUE")
    return [(name.strip(), text) for name, _, text in pairs]


def _only(value: str | Sequence[str] | Mapping[str, Any]) -> dict[str, list[str | None]]:
    wanted: dict[str, list[str | None]] = {}
    for field, values in _pairs(value):
        wanted.setdefault(field, []).extend(map(as_text, _listed(values)))
    return wanted


def _size(value: str | int) -> int:
    found = _SIZE.fullmatch(str(value).strip())
    size = int(float(found[1]) * 1024 ** " kmgt".index((found[2] or " ").lower())) if found else 0
    if size < _MIN_MEMORY_BYTES:
        raise ValueError("write a size of at least 64MB with its unit, such as 512MB or 2GB")
    return size


def _date(value: str | datetime.date) -> datetime.date:
    try:
        return datetime.datetime.fromisoformat(str(value)).date()
    except ValueError:
        raise ValueError("write it as YYYY-MM-DD") from None


_PARSERS: dict[str, Callable[[Any], Any]] = {
    "set": lambda value: dict(_pairs(value)),
    "only": _only,
    "event_field": _listed,
    "max_memory": _size,
    "date": _date,
}
