"""Where a record's XML comes from: a file of its own, or a template."""

import json
import re
from datetime import datetime
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache
from hashlib import sha256
from pathlib import Path

import jinja2
import jinja2.meta
import msgspec
from jinja2.sandbox import ImmutableSandboxedEnvironment

from pressrun.finish.inputs import read_option_file
from pressrun.model.errors import ConfigurationError, FinishError, RenderError, RenderManifestError
from pressrun.model.patterns import Pattern
from pressrun.model.rendering import RenderJob
from pressrun.render import formatting

MAX_XML_BYTES = 32 * 2**20

_ASSET = "factur-x:"


class InvoiceFiles:
    """A record chooses within the folder that the pattern spells out before its first placeholder."""

    def __init__(self, text: str) -> None:
        folder = re.match(r"(?:[^{]*[/\\])?", text)
        assert folder
        self._folder = Path(folder[0]).expanduser().resolve()
        self._pattern = Pattern(name := text[folder.end() :], "--factur-x")
        if not self._folder.is_dir():
            raise ConfigurationError(f"--factur-x: the folder {folder[0]} does not exist")
        self.fields = tuple(self._pattern.fields)
        self.identity = f"files {name}"

    def xml_of(self, job: RenderJob, assets: dict[str, str]) -> bytes:
        try:
            name = self._pattern.fill(msgspec.json.decode(job.record))
        except RenderManifestError as error:
            raise FinishError(str(error)) from None
        xml = self._read(name)
        assets[_ASSET + name] = sha256(xml).hexdigest()
        return xml

    def asset_digest(self, path: str) -> str | None:
        try:
            return sha256(self._read(path[len(_ASSET) :])).hexdigest() if path.startswith(_ASSET) else None
        except FinishError:
            return None

    def _read(self, name: str) -> bytes:
        try:
            file = (self._folder / name).resolve()
            if ".." in Path(name).parts or not file.is_relative_to(self._folder):
                raise FinishError(f"the record's XML file lies outside the folder of --factur-x\n{name!r}")
            if not file.is_file():
                raise FinishError(f"the record's XML file is missing\n{name!r}")
            if file.stat().st_size > MAX_XML_BYTES:
                raise FinishError(
                    f"the record's XML file is over the limit of {MAX_XML_BYTES // 2**20} MiB\n{name!r}"
                )
            return file.read_bytes()
        except (OSError, ValueError, RuntimeError) as error:
            reason = getattr(error, "strerror", None) or "its name is unusable"
            raise FinishError(f"the record's XML file cannot be read: {reason}\n{name!r}") from None


class InvoiceTemplate:
    """Jinja: sandboxed, escaped, and strict about missing values. It is read once, at the start."""

    def __init__(self, path: str) -> None:
        try:
            self._text = read_option_file(path, "--factur-x").decode("utf-8-sig")
            _Environment().from_string(self._text)
        except UnicodeDecodeError:
            raise ConfigurationError(f"--factur-x {path} is not UTF-8 text: save it as UTF-8") from None
        except jinja2.TemplateSyntaxError as error:
            raise ConfigurationError(f"--factur-x {path}, line {error.lineno}: {error.message}") from None
        parsed = _Environment().parse(self._text)
        if list(jinja2.meta.find_referenced_templates(parsed)):
            raise ConfigurationError(f"--factur-x {path} must be one file, with no include or import")
        self.fields = tuple(sorted(jinja2.meta.find_undeclared_variables(parsed)))
        if not self.fields:
            raise ConfigurationError(
                f"--factur-x {path} reads no field, so every document would get the same invoice. Give a "
                'Jinja template, or a pattern for each record\'s file, such as "xml/{number}.xml".'
            )
        self.identity = f"template {sha256(self._text.encode()).hexdigest()}"

    def xml_of(self, job: RenderJob, assets: dict[str, str]) -> bytes:
        try:
            return _compiled(self._text).render(json.loads(job.record, parse_float=Decimal)).encode()
        except (jinja2.TemplateError, RenderError, TypeError, ArithmeticError) as error:
            raise FinishError(f"the Factur-X template cannot render this record: {error}") from None

    def asset_digest(self, path: str) -> str | None:
        return None


class _Environment(ImmutableSandboxedEnvironment):
    def __init__(self) -> None:
        super().__init__(
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            finalize=_printable,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self.filters |= {"decimal": _decimal, "cii_date": _cii_date}

    def getattr(self, obj: object, attribute: str) -> object:
        # `order.items` is the record's field, and not the method of a dict.
        if isinstance(obj, dict) and attribute in obj:
            return obj[attribute]
        return super().getattr(obj, attribute)


@lru_cache(4)
def _compiled(text: str) -> jinja2.Template:
    return _Environment().from_string(text.lstrip())


def _printable(value: object) -> object:
    if value is None or isinstance(value, list | dict) or (callable(value) and not _is_missing(value)):
        raise RenderError("it prints a null, a list or an object where a single value belongs")
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:f}" if isinstance(value, Decimal) else value


def _is_missing(value: object) -> bool:
    return isinstance(value, jinja2.Undefined)


def _present(value: object) -> object:
    """Turning a missing value into text raises the error that names it."""
    return str(value) if _is_missing(value) else value


def _decimal(value: object, places: int | None = None) -> Decimal:
    number = formatting.exact(_present(value))
    if places is not None:
        context = Context(prec=2 * formatting.MAX_DIGITS, rounding=ROUND_HALF_UP)
        number = number.quantize(Decimal(1).scaleb(-places), context=context)
    return number or abs(number)


def _cii_date(value: object) -> str:
    text = str(value)
    try:
        return f"{datetime.fromisoformat(text):%Y%m%d}"
    except ValueError:
        raise RenderError(f"not a date: write it as YYYY-MM-DD\n{text!r}") from None
