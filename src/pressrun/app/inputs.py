"""From a run's source and options to its manifests, refusing early what would fail every record."""

import difflib
import os
from collections.abc import Iterator, Mapping
from itertools import chain, islice
from typing import Any

from pressrun.app.options import RunOptions
from pressrun.model.errors import ConfigurationError, RunStoppedError, SourceError
from pressrun.model.manifests import RenderManifest, UnreadableRecord
from pressrun.model.origins import digest_of
from pressrun.model.patterns import MISSING, NamePattern, Pattern, as_text, look_up
from pressrun.model.targets import OutputObjectKey
from pressrun.sources.columns import fields_for_options, folded
from pressrun.sources.manifests import (
    FromManifestLines,
    FromPatterns,
    ManifestMaker,
    Shaping,
    make_manifests,
    text_of,
)
from pressrun.sources.records import Record, Source

_PREVIEWED_RECORDS = 100


class RunInput:
    def __init__(
        self,
        source: Source,
        options: RunOptions,
        template_name: str,
        destination: OutputObjectKey,
        *,
        needs_name: bool = True,
    ) -> None:
        self._source = source
        self._options = options
        # The run carries on from the previews' reading, so that a query is not run again for them.
        self._previewed: list[Record | UnreadableRecord] = []
        self._rest: Iterator[Record | UnreadableRecord] | None = None
        shaping = Shaping(added=options.set, only=options.only, event_fields=options.event_field)
        self._maker: ManifestMaker
        if options.manifests:
            folders = {destination.container, os.path.abspath(options.out or "")}
            spellings = [f"{scheme}{folder}/" for folder in folders for scheme in ("file://", "")]
            self._maker = FromManifestLines(shaping=shaping, destination=destination, spellings=spellings)
        else:
            if options.name is None and needs_name:
                raise ConfigurationError(self._name_suggestion())
            name = NamePattern(options.name) if options.name else None
            key = Pattern(options.key, "--key") if options.key else None
            job_id = Pattern(options.job_id, "--job-id") if options.job_id else None
            self._maker = FromPatterns(
                shaping=shaping,
                template=template_name,
                destination=destination,
                name=name,
                key=key,
                job_id=job_id,
            )
            for pattern in filter(None, (name, key, job_id)):
                for field in pattern.fields:
                    self._check_field(field, pattern.option)
            for field in options.event_field:
                self._check_field(field, "--event-field")

    def fingerprint(self) -> str | None:
        """None if the source cannot be read again.

        It covers the first record, so that next month's file of the same name does not inherit the date
        of a run that was killed before its first checkpoint.
        """
        if self._source.address is None:
            return None
        first = next(self._preview(), None)
        if first is None:
            raise self._nothing_to_do()
        return digest_of(ascii(self._source.address), text_of(first) if isinstance(first, Record) else "")

    def manifests(self) -> Iterator[RenderManifest | UnreadableRecord]:
        is_empty = True
        records = self._source if self._rest is None else chain(self._previewed, self._rest)
        self._previewed, self._rest = [], None
        try:
            for manifest in make_manifests(records, self._maker):
                is_empty = False
                yield manifest
        except SourceError as error:
            raise error if is_empty else RunStoppedError(str(error)) from None
        if is_empty:
            raise self._nothing_to_do()

    def first_data(self) -> list[Mapping[str, Any]]:
        """The first records, whether or not `--only` takes them. Of a stream, which may be slow, just one."""
        if self._source.address is None and self._rest is None:
            self._rest = iter(self._source)
            self._previewed = list(islice(self._rest, 1))
        first = self._preview() if self._source.address else self._previewed
        return [{**record.fields, **self._options.set} for record in first if isinstance(record, Record)]

    def _nothing_to_do(self) -> SourceError:
        if self._options.only:
            return SourceError(f"no record in {self._source.name} matches --only, so nothing was made")
        return SourceError(f"the source is empty: there are no records in {self._source.name}")

    def _preview(self) -> Iterator[Record | UnreadableRecord]:
        if self._source.address is None:
            return
        if self._rest is None:
            self._rest = iter(self._source)
        for index in range(_PREVIEWED_RECORDS):
            if index == len(self._previewed):
                if (record := next(self._rest, None)) is None:
                    return
                self._previewed.append(record)
            yield self._previewed[index]

    def _check_field(self, field: str, option: str) -> None:
        if look_up(self._options.set, field) is not MISSING:
            return
        known: dict[str, None] = {}
        for record in self._preview():
            if isinstance(record, Record):
                is_gap = any(folded(gap.field) == folded(field) for gap in record.gaps)
                if is_gap or look_up(fields_for_options(record), field) is not MISSING:
                    return
                known |= dict.fromkeys(map(str, islice(record.fields, 50)))
        if known:
            near = difflib.get_close_matches(field.lower(), known, n=1)
            advice = f"Did you mean {near[0]!r}?" if near else f"They have: {', '.join(islice(known, 20))}."
            raise ConfigurationError(
                f"{option} uses the field {field!r}, which the first records lack. {advice}"
            )

    def _name_suggestion(self) -> str:
        columns: dict[str, list[str]] = {}
        records = 0
        for record in self._preview():
            if isinstance(record, Record):
                records += 1
                for field, value in record.fields.items():
                    if text := as_text(value):
                        columns.setdefault(str(field), []).append(text[:100])
        unique = [field for field, values in columns.items() if len(set(values)) == records][:8]
        example = f"{{{unique[0] if unique else 'id'}}}.pdf"
        advice = f" These fields differ in the first records: {', '.join(unique)}." if unique else ""
        return f'--name is needed, to give each PDF a name of its own, as in --name "{example}".{advice}'
