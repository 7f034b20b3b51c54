"""Records to manifests: by patterns, or because each record is a manifest itself."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Protocol

import msgspec
from msgspec import Struct

from pressrun.model.errors import RenderManifestError
from pressrun.model.manifests import ManifestFields, RenderManifest, UnreadableRecord
from pressrun.model.patterns import MISSING, NamePattern, Pattern, as_text, look_up
from pressrun.model.records import encode_record, without_cells
from pressrun.model.targets import OutputObjectKey
from pressrun.sources.columns import fields_for_options, folded
from pressrun.sources.records import Record


class Shaping(Struct, frozen=True, kw_only=True):
    """What is done to every record's data."""

    added: Mapping[str, Any]
    # A record must have one of the values in each of the fields, or none where the field ends in `!`.
    only: Mapping[str, Sequence[str]]
    event_fields: Sequence[str]

    def shape(self, record: Record) -> Record | None:
        """None for a record that is not wanted."""
        if self.added:
            added = self._added_to(record)
            gaps = tuple(gap for gap in record.gaps if gap.field not in added)
            record = msgspec.structs.replace(record, fields={**record.fields, **added}, gaps=gaps)
        for field, values in self.only.items():
            if not _matches(record, field, values):
                return None
        for gap in record.gaps:
            # Left to the template, the field would fail without its cause, or quietly take a default.
            if gap.is_read:
                raise RenderManifestError(gap.message)
        return record

    def _added_to(self, record: Record) -> Mapping[str, Any]:
        """A value replaces a table's column under each of its spellings."""
        if not record.is_row:
            return self.added
        values = {folded(field): value for field, value in self.added.items()}
        columns = (*record.fields, *(gap.field for gap in record.gaps))
        return {**{name: values[folded(name)] for name in columns if folded(name) in values}, **self.added}

    def metadata(self, data: Mapping[str, Any]) -> dict[str, Any]:
        metadata = {field: look_up(data, field) for field in self.event_fields}
        for field, value in metadata.items():
            if value is MISSING:
                raise RenderManifestError(f"the field {field!r} of --event-field is missing")
        return metadata


def _matches(record: Record, field: str, values: Sequence[str]) -> bool:
    name = field.removesuffix("!")
    value = look_up(fields_for_options(record), name)
    if name == field:
        return as_text(value) in values
    # A stray space or capital must not bring back a row that was meant to be left out.
    text = (as_text(value) or "").strip().casefold()
    return all(text != each.strip().casefold() for each in values)


class ManifestMaker(Protocol):
    def make(self, record: Record) -> RenderManifest | None:
        """None for a record that is not wanted. Raises `RenderManifestError`."""


class FromPatterns(Struct, frozen=True, kw_only=True):
    shaping: Shaping
    template: str
    destination: OutputObjectKey  # Its key is empty, or a prefix that ends in `/`.
    name: NamePattern | None  # None only where nothing is published.
    key: Pattern | None
    job_id: Pattern | None

    def make(self, record: Record) -> RenderManifest | None:
        shaped = self.shaping.shape(record)
        if shaped is None:
            return None
        fields = fields_for_options(shaped)
        name = self.name.fill(fields) if self.name else f"line-{record.source_line}.pdf"
        under = self.destination
        return RenderManifest(
            job_id=self.job_id.fill(fields) if self.job_id else name,
            template=self.template,
            data=shaped.fields,
            output=OutputObjectKey(under.scheme, under.container, under.key + name),
            idempotency_key=self.key.fill(fields) if self.key else None,
            metadata=self.shaping.metadata(fields),
            source_line=record.source_line,
        )


class FromManifestLines(Struct, frozen=True, kw_only=True):
    shaping: Shaping
    destination: OutputObjectKey
    spellings: Sequence[str]  # The ways in which a full target under the destination may begin.

    def make(self, record: Record) -> RenderManifest | None:
        line = ManifestFields.check(record.fields)
        shaped = self.shaping.shape(Record(line.data, record.source_line))
        if shaped is None:
            return None
        data = shaped.fields
        return RenderManifest(
            job_id=line.job_id,
            template=line.template,
            data=data,
            output=self._target(line),
            idempotency_key=line.idempotency_key,
            overwrite=line.overwrite,
            metadata=line.metadata | self.shaping.metadata(data),
            source_line=record.source_line,
        )

    def _target(self, line: ManifestFields) -> OutputObjectKey:
        output = line.output if isinstance(line.output, str) else str(line.target())
        start = next((spelling for spelling in self.spellings if output.startswith(spelling)), "")
        if not start and "://" in output:
            raise RenderManifestError(f"the manifest's output does not lie under --out\n{output!r}")
        return msgspec.structs.replace(self.destination, key=self.destination.key + output[len(start) :])


def make_manifests(
    records: Iterable[Record | UnreadableRecord], maker: ManifestMaker
) -> Iterator[RenderManifest | UnreadableRecord]:
    for record in records:
        if isinstance(record, UnreadableRecord):
            yield record
            continue
        try:
            manifest = maker.make(record)
        except RenderManifestError as error:
            yield UnreadableRecord(message=str(error), text=text_of(record), source_line=record.source_line)
        else:
            if manifest:
                yield manifest


def text_of(record: Record) -> str:
    """It goes into digests, so it must not depend on how the record's columns are read."""
    try:
        return without_cells(encode_record(record.fields)[0]).decode()
    except RenderManifestError:
        return ""
