"""From a run's options to its source and manifests."""

import logging
import os
from collections.abc import Iterator, Mapping
from typing import Any

from pressrun.model.errors import ConfigurationError, RunStoppedError, SourceError
from pressrun.model.manifests import RenderManifest, UnreadableRecord
from pressrun.model.origins import digest_of
from pressrun.model.patterns import MISSING, NamePattern, Pattern, look_up
from pressrun.model.targets import OutputObjectKey
from pressrun.options.run import RunOptions
from pressrun.press.renderer import Rendering
from pressrun.sources.first_records import FirstRecords
from pressrun.sources.manifests import (
    FromManifestLines,
    FromPatterns,
    ManifestMaker,
    Shaping,
    make_manifests,
    text_of,
)
from pressrun.sources.opening import open_source
from pressrun.sources.options import READING_OPTIONS, SourceOptions
from pressrun.sources.records import Record
from pressrun.templates.template import Template

log = logging.getLogger("pressrun")


class RunInput:
    """Making one holds the options and the template against the first records."""

    def __init__(self, options: RunOptions, rendering: Rendering, destination: OutputObjectKey) -> None:
        if options.source is None:
            raise ConfigurationError("a source is needed, as in: pressrun run invoices.csv")
        reading = {name: getattr(options, name) for name in (*READING_OPTIONS, "group_by")}
        self.source = open_source(options.source, SourceOptions(**reading, known_fields=rendering.fields))
        self.first_records = FirstRecords(self.source)
        self._options = options
        self._maker = self._new_maker(rendering.template_name, destination)
        if isinstance(template := rendering.template, Template):
            for note in template.check_records(template.name, self._first_data):
                log.warning("%s", note)

    def fingerprint(self) -> str | None:
        """None if the source cannot be read again.

        It covers the first record, so that next month's file of the same name does not inherit the date
        of a run that was killed before its first checkpoint.
        """
        if self.source.address is None:
            return None
        first = next(self.first_records.peek(), None)
        if first is None:
            raise self._nothing_to_do()
        return digest_of(ascii(self.source.address), text_of(first) if isinstance(first, Record) else "")

    def manifests(self) -> Iterator[RenderManifest | UnreadableRecord]:
        is_empty = True
        try:
            for manifest in make_manifests(self.first_records.with_the_rest(), self._maker):
                is_empty = False
                yield manifest
        except SourceError as error:
            raise error if is_empty else RunStoppedError(str(error)) from None
        if is_empty:
            raise self._nothing_to_do()

    def _new_maker(self, template: str, destination: OutputObjectKey) -> ManifestMaker:
        options = self._options
        shaping = Shaping(added=options.set, only=options.only, event_fields=options.event_field)
        if options.manifests:
            folders = {destination.container, os.path.abspath(options.out or "")}
            spellings = [f"{scheme}{folder}/" for folder in folders for scheme in ("file://", "")]
            return FromManifestLines(shaping=shaping, destination=destination, spellings=spellings)
        for field, option in options.public_fields():
            if look_up(options.set, field) is MISSING:
                self.first_records.check_field(field, option)
        return FromPatterns(
            shaping=shaping,
            template=template,
            destination=destination,
            name=NamePattern(options.name) if options.name else None,
            key=Pattern(options.key, "--key") if options.key else None,
            job_id=Pattern(options.job_id, "--job-id") if options.job_id else None,
        )

    def _first_data(self) -> list[Mapping[str, Any]]:
        """Whether or not `--only` takes them."""
        first = self.first_records.peek(of_stream=1)
        return [{**record.fields, **self._options.set} for record in first if isinstance(record, Record)]

    def _nothing_to_do(self) -> SourceError:
        if self._options.only:
            return SourceError(f"no record in {self.source.name} matches --only, so nothing was made")
        return SourceError(f"the source is empty: there are no records in {self.source.name}")
