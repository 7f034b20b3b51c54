"""Gives the options their values: from arguments, `PRESSRUN_*` variables, pressrun.toml or an earlier run."""

import difflib
import logging
import os
import tomllib
from collections.abc import Mapping
from functools import cache
from typing import Any, Literal, get_args, get_origin

import msgspec

from pressrun.model.addresses import without_secrets
from pressrun.model.errors import ConfigurationError
from pressrun.model.records import encode_record
from pressrun.options.declaration import Declared, declared_in
from pressrun.options.groups import CONFIG_FILE, Options

_GROUPS = {
    field.name: (field.type, list(declared_in(field.type))) for field in msgspec.structs.fields(Options)
}
DECLARED = {declared.name: declared for _, members in _GROUPS.values() for declared in members}

log = logging.getLogger("pressrun")


def gather(given: Mapping[str, Any], *, alone: bool = False) -> Options:
    """An option that `given` lacks, or has as None, comes from its variable, pressrun.toml or its default.

    With `alone`, it comes from its default.
    """
    if unknown := sorted(given.keys() - DECLARED.keys()):
        raise TypeError(f"there is no option {unknown[0]!r}{_suggestion(unknown[0])}")
    found = {} if alone else _configured()
    found |= {name: (value, DECLARED[name].flag) for name, value in given.items() if value is not None}
    return _grouped({name: _checked(DECLARED[name], value, label) for name, (value, label) in found.items()})


def setting(name: str) -> Any:
    """One option, for a command that is not given it."""
    return _flat(gather({}))[name]


def changed(options: Options, **changes: Any) -> Options:
    """With other values for some options. None stands for an option's default."""
    values = _flat(options)
    for name, value in changes.items():
        declared = DECLARED[name]
        values[name] = declared.default if value is None else _checked(declared, value, declared.flag)
    return _grouped(values)


def to_store(options: Options) -> dict[str, Any]:
    """As JSON values, all that is needed to run it again but for secrets and Python objects."""
    stored = {}
    for name, value in _flat(options).items():
        keeps = DECLARED[name].option.stored
        if keeps if isinstance(keeps, bool) else value is None or keeps(value):
            stored[name] = value
    source, template, shard = options.input.source, options.template.template, options.delivery.shard
    stored["source"] = without_secrets(source) if isinstance(source, str) else None
    stored["template"] = template if isinstance(template, str) else getattr(template, "path", None)
    stored["set"] = msgspec.json.decode(encode_record(options.input.set)[0])
    stored["shard"] = shard and "/".join(map(str, shard))
    return dict(msgspec.json.decode(msgspec.json.encode(stored)))


def from_store(stored: Mapping[str, Any], folder: str, changes: Mapping[str, Any]) -> Options:
    """The options of a run that was started in `folder`, with those of `changes` that are not None."""
    given = dict(stored)
    is_elsewhere = os.path.isdir(folder) and not os.path.samefile(folder, os.curdir)
    for name, declared in DECLARED.items():
        option = declared.option
        if changes.get(name) is not None:
            given[name] = changes[name]
        elif name not in stored and callable(option.stored):  # It was left out as a secret.
            given[name] = setting(name)
        elif stored.get(name) and option.rebase and is_elsewhere:
            given[name] = option.rebase(stored[name], folder)
    return gather(given, alone=True)


def _flat(options: Options) -> dict[str, Any]:
    groups = msgspec.structs.astuple(options)
    return {name: value for group in groups for name, value in msgspec.structs.asdict(group).items()}


def _grouped(values: Mapping[str, Any]) -> Options:
    return Options(
        **{
            name: group(**{each.name: values[each.name] for each in members if each.name in values})
            for name, (group, members) in _GROUPS.items()
        }
    )


def _checked(declared: Declared, value: Any, label: str) -> Any:
    try:
        plain = os.fspath(value) if isinstance(value, os.PathLike) else value
        if isinstance(plain, str) and not plain.strip() and declared.name != "delimiter":
            raise ValueError("it is blank")
        parse = declared.option.parse
        converted = msgspec.convert(parse(plain) if parse else plain, declared.type, strict=False)
    except (ValueError, TypeError) as error:
        may_be_secret = callable(declared.option.stored) or declared.name == "mail"
        shown = "that" if may_be_secret else without_secrets(repr(value))
        choices = _choices_of(declared.type)
        reason = f"choose from {', '.join(choices)}" if choices else error
        raise ConfigurationError(f"{label} cannot be {shown}: {reason}") from None
    return plain if declared.name == "state" else converted  # A `StateAddress` keeps its password.


def _choices_of(kind: Any) -> list[str]:
    if get_origin(kind) is Literal:
        return list(get_args(kind))
    return [choice for part in get_args(kind) for choice in _choices_of(part)]


def _configured() -> dict[str, tuple[Any, str]]:
    """For each option that a variable or pressrun.toml gives, its value and where that is from."""
    try:
        with open(CONFIG_FILE, encoding="utf-8-sig") as file:
            table = tomllib.loads(file.read())
    except FileNotFoundError:
        table = {}
    except (OSError, ValueError) as error:
        raise ConfigurationError(f"{CONFIG_FILE} cannot be read: {error}") from None
    configured = {}
    for key, value in table.items():
        if (name := key.replace("-", "_")) not in DECLARED:
            raise ConfigurationError(
                f"{CONFIG_FILE} has the key {key!r}, which is no option{_suggestion(name)}"
            )
        if DECLARED[name].option.configurable:
            configured[name] = (value, f"{key} in {CONFIG_FILE}")
        elif value:
            _warn_of_no_effect(key, DECLARED[name].flag)
    for name in (name for name, declared in DECLARED.items() if declared.option.configurable):
        if value := os.environ.get(variable := f"PRESSRUN_{name.upper()}"):
            configured[name] = (value, variable)
    return configured


@cache  # The file is read many times.
def _warn_of_no_effect(key: str, flag: str) -> None:
    log.warning("%s in %s has no effect: it must be given as %s", key, CONFIG_FILE, flag)


def _suggestion(name: str) -> str:
    return "".join(f". Did you mean {match}?" for match in difflib.get_close_matches(name, DECLARED, n=1))
