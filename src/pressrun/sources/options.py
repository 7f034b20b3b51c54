"""How a source is to be read."""

from typing import Self

from msgspec import field
from msgspec.structs import asdict

from pressrun.model.errors import ConfigurationError
from pressrun.model.origins import digest_of
from pressrun.options.groups import Options, ReadingOptions

READING_OPTIONS = ("sheet", "query", "encoding", "delimiter")


class SourceOptions(ReadingOptions, frozen=True, kw_only=True):
    # The names that the template seems to read, as it spells them. Columns are respelt to match.
    # None where that cannot be known, as for a function: the header's own spelling then stays.
    known_fields: tuple[str, ...] | None = ()
    key_fields: tuple[str, ...] = ()  # Those that name a document or a group, or join a table.
    other_fields: tuple[str, ...] = ()  # Those that other options read.
    joined_sheets: tuple[str, ...] = ()  # Those of its own workbook that are joined to the records.
    locale: str | None = None
    table: str = ""  # The name under which this source is joined to the records, if it is.
    # By table and column, the conventions that no value had settled. Readers keep to them, and add to them.
    assumptions: dict[str, dict[str, str]] = field(default_factory=dict)

    @classmethod
    def of_run(cls, options: Options, known_fields: tuple[str, ...] | None) -> Self:
        public = options.naming.public_fields()
        keys = [name for name, option in public if option != "--event-field"]
        return cls(
            **asdict(options.reading),
            known_fields=known_fields,
            key_fields=tuple(filter(None, [options.reading.group_by, *keys])),
            other_fields=(
                *(name for name, _ in public),
                *(name.removesuffix("!") for name in options.input.only),
            ),
            locale=options.template.locale,
        )

    def allow_only(self, kind: str, *allowed: str) -> None:
        for option in READING_OPTIONS:
            if option not in allowed and getattr(self, option) is not None:
                raise ConfigurationError(f"--{option} does not apply to {kind}: leave it out")

    def query_for_database(self) -> str:
        self.allow_only("a database", "query")
        if not self.query:
            raise ConfigurationError('a database needs --query, as in --query "SELECT * FROM invoices"')
        return self.query

    def address_of(self, place: str) -> str:
        """The options go in as a digest, since a query may hold secrets."""
        chosen = [getattr(self, option) for option in (*READING_OPTIONS, "group_by")]
        return f"{place}#{digest_of(ascii(chosen))}" if any(chosen) else place
