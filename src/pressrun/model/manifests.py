"""What a source yields: a request for one document, or an unreadable record."""

from collections.abc import Mapping
from typing import Any, Self

import msgspec
from msgspec import Struct

from pressrun.model.errors import RenderManifestError
from pressrun.model.records import encode_record, parse_record
from pressrun.model.targets import OutputObjectKey


class RenderManifest(Struct, frozen=True, kw_only=True):
    """One document to make. `metadata` is copied into its event, `source_line` into its dead letter."""

    job_id: str
    template: str
    data: Mapping[str, Any]
    output: OutputObjectKey
    idempotency_key: str | None = None
    overwrite: bool = False
    metadata: Mapping[str, Any] = {}
    source_line: int | None = None

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Read what `to_json` wrote. `output` may also be text of the form `scheme://container/key`."""
        line = ManifestFields.check(parse_record(text.encode() if isinstance(text, str) else text))
        return cls(**{**msgspec.structs.asdict(line), "output": line.target()})

    def to_json(self) -> str:
        fields = {**msgspec.structs.asdict(self), "output": self.output.to_dict()}
        for name in ("data", "metadata"):
            fields[name] = msgspec.Raw(encode_record(fields[name])[0])
        return msgspec.json.encode(fields).decode()


class UnreadableRecord(Struct, frozen=True, kw_only=True):
    """Stands in the stream for a record that made no manifest. It takes an offset and is a dead letter."""

    message: str
    text: str
    source_line: int | None = None


class _TargetFields(Struct, forbid_unknown_fields=True):
    scheme: str
    container: str
    key: str


class ManifestFields(Struct, kw_only=True, forbid_unknown_fields=True):
    """A manifest as JSON spells it. Unknown fields are refused: a misspelt key would go unused."""

    job_id: str
    template: str
    data: dict[str, Any]
    output: str | _TargetFields
    idempotency_key: str | None = None
    overwrite: bool = False
    metadata: dict[str, Any] = {}
    source_line: int | None = None

    @classmethod
    def check(cls, fields: Mapping[str, Any]) -> Self:
        try:
            return msgspec.convert(fields, cls)
        except (msgspec.ValidationError, UnicodeError) as error:
            raise RenderManifestError(f"not a manifest: {error}") from None

    def target(self) -> OutputObjectKey:
        if isinstance(self.output, _TargetFields):
            return OutputObjectKey(self.output.scheme, self.output.container, self.output.key)
        scheme, separator, path = self.output.partition("://")
        if not separator:
            raise RenderManifestError(f"output must have the form scheme://container/key\n{self.output!r}")
        if scheme == "file":
            container, _, key = path.rpartition("/")
        else:
            container, _, key = path.partition("/")
        return OutputObjectKey(scheme, container, key)
