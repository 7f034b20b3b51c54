"""The options of a run, from arguments, `PRESSRUN_*` variables and pressrun.toml."""

import datetime
import difflib
import os
import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, Literal, Self

import msgspec
from msgspec import Meta, Struct

from pressrun.model.addresses import is_plain, without_secrets
from pressrun.model.config import DEFAULT_MAX_MEMORY_BYTES
from pressrun.model.errors import ConfigurationError
from pressrun.model.patterns import Pattern, as_text
from pressrun.model.records import encode_record

CONFIG_FILE = "pressrun.toml"
DEFAULT_STATE = ".pressrun"
_MIN_MEMORY_BYTES = 64 * 2**20
_SIZE = re.compile(r"(\d+(?:\.\d+)?) *(?:([kmgt])i?)?b?", re.IGNORECASE)


class RunOptions(Struct, frozen=True, kw_only=True):
    """docs/reference.md describes each."""

    source: Any = None  # A path, a URL or an iterable of mappings.
    sheet: str | None = None
    query: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    group_by: str | None = None
    manifests: bool = False
    set: dict[str, Any] = {}
    only: dict[str, list[str]] = {}
    shard: tuple[int, int] | None = None

    template: Any = None  # A path, a `Template` or a function.
    template_version: str | int | None = None
    date: datetime.date | None = None
    field: dict[str, str] = {}
    form: dict[str, Any] = {}
    allow_host: list[str] = []

    watermark: str | None = None
    license: str | None = None
    issuer_key: str | None = None
    standard: Literal["a-2b", "a-3b", "ua-1"] | None = None
    factur_x: str | None = None
    password: str | None = None
    sign: str | None = None
    timestamp_url: str | None = None

    out: str | None = None
    name: str | None = None
    key: str | None = None
    job_id: str | None = None
    state: str = DEFAULT_STATE
    run_id: str | None = None
    overwrite: bool = False
    keep_existing: bool = False
    collected: bool = False

    workers: Annotated[int, Meta(ge=0, le=1024)] | None = None
    timeout: Annotated[float, Meta(gt=0)] = 60
    max_memory: int = DEFAULT_MAX_MEMORY_BYTES
    cluster: str | None = None

    events: str | None = None
    event_field: list[str] = []
    webhook: str | None = None
    webhook_wait: Annotated[float, Meta(ge=0, le=86_400)] = 10
    metrics_port: Annotated[int, Meta(ge=1, le=65_535)] | None = None
    metrics_host: str = "127.0.0.1"

    @classmethod
    def gather(cls, given: Mapping[str, Any], *, alone: bool = False) -> Self:
        """An option that is None in `given` comes from its variable, pressrun.toml or its default.

        With `alone`, it comes from its default.
        """
        configured = {} if alone else _configured()
        values = {}
        for field in msgspec.structs.fields(cls):
            value, label = given.get(field.name), f"--{field.name.replace('_', '-')}"
            if value is None and field.name in configured:
                value, label = configured[field.name]
            if value is not None:
                try:
                    plain = os.fspath(value) if isinstance(value, os.PathLike) else value
                    if isinstance(plain, str) and not plain.strip() and field.name != "delimiter":
                        raise ValueError("it is blank")
                    parsed = _PARSERS[field.name](plain) if field.name in _PARSERS else plain
                    values[field.name] = msgspec.convert(parsed, field.type, strict=False)
                    if field.name == "state":
                        values["state"] = plain  # A `StateAddress` keeps its password.
                except (ValueError, TypeError) as error:
                    shown = "that" if field.name == "password" else without_secrets(repr(value))
                    raise ConfigurationError(f"{label} cannot be {shown}: {error}") from None
        return cls(**values)

    def __post_init__(self) -> None:
        if self.manifests and (self.name or self.key or self.job_id):
            raise ConfigurationError(
                "with --manifests each line has its own names: drop --name, --key and --job-id, "
                f"from {CONFIG_FILE} too"
            )

        if self.shard and self.overwrite and (self.manifests or not self._one_name_has_one_key()):
            raise ConfigurationError(
                "with --shard and --overwrite, two records with one name and different keys would fall into "
                "different slices and replace each other. Use one slice, --cluster, or only "
                "the name's fields in --key."
            )

    def public_fields(self) -> list[tuple[str, str]]:
        """The fields that show in names, keys or events, each with the option that uses it."""
        patterns = {"--name": self.name, "--key": self.key, "--job-id": self.job_id}
        in_patterns = [
            (field, option)
            for option, text in patterns.items()
            if text
            for field in Pattern(text, option).fields
        ]
        return in_patterns + [(field, "--event-field") for field in self.event_field]

    def _one_name_has_one_key(self) -> bool:
        in_name = Pattern(self.name, "--name").fields if self.name else []
        return self.key is None or all(field in in_name for field in Pattern(self.key, "--key").fields)

    def to_store(self) -> dict[str, Any]:
        """What `gather` needs to run it again, but for what is secret, momentary or only in this process."""
        momentary = ("state", "run_id", "cluster", "metrics_port", "metrics_host", "workers")
        stored = {
            name: value for name, value in msgspec.structs.asdict(self).items() if name not in momentary
        }
        stored["source"] = without_secrets(self.source) if isinstance(self.source, str) else None
        stored["template"] = (
            self.template if isinstance(self.template, str) else getattr(self.template, "path", None)
        )
        stored["set"] = msgspec.json.decode(encode_record(self.set)[0])
        stored["shard"] = self.shard and "/".join(map(str, self.shard))
        for name in ("webhook", "timestamp_url"):
            if stored[name] and not is_plain(stored[name]):
                del stored[name]
        if self.password and re.sub(r"\{[^{}]*\}", "", self.password):  # Its own text is a secret.
            del stored["password"]
        return dict(msgspec.json.decode(msgspec.json.encode(stored)))


def setting(name: str) -> Any:
    """One option, for a command that is not given it."""
    return getattr(RunOptions.gather({}), name)


def _configured() -> dict[str, tuple[Any, str]]:
    """For each option that a variable or pressrun.toml gives, its value and where that is from."""
    try:
        with open(CONFIG_FILE, encoding="utf-8-sig") as file:
            table = tomllib.loads(file.read())
    except FileNotFoundError:
        table = {}
    except (OSError, ValueError) as error:
        raise ConfigurationError(f"{CONFIG_FILE} cannot be read: {error}") from None
    names = RunOptions.__struct_fields__
    configured = {}
    for key, value in table.items():
        if (name := key.replace("-", "_")) not in names:
            near = "".join(
                f". Did you mean {match}?" for match in difflib.get_close_matches(name, names, n=1)
            )
            raise ConfigurationError(f"{CONFIG_FILE} has the key {key!r}, which is no option{near}")
        configured[name] = (value, f"{key} in {CONFIG_FILE}")
    for name in names:
        if value := os.environ.get(variable := f"PRESSRUN_{name.upper()}"):
            configured[name] = (value, variable)
    return configured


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


def _shard(value: str | tuple[int, int]) -> tuple[int, int]:
    found = re.fullmatch(r"(\d+)/(\d+)", value if isinstance(value, str) else "/".join(map(str, value)))
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise ValueError("write I/N, with I from 1 to N, as in 2/8")
    return int(found[1]), int(found[2])


_PARSERS: dict[str, Callable[[Any], Any]] = {
    "set": lambda value: dict(_pairs(value)),
    "field": lambda value: dict(_pairs(value)),
    "allow_host": _listed,
    "shard": _shard,
    "sheet": str,
    "only": _only,
    "event_field": _listed,
    "max_memory": _size,
    "date": _date,
}
