"""How a source is to be read."""

from pressrun.model.errors import ConfigurationError
from pressrun.model.origins import digest_of
from pressrun.options.groups import ReadingOptions

READING_OPTIONS = ("sheet", "query", "encoding", "delimiter")


class SourceOptions(ReadingOptions, frozen=True, kw_only=True):
    # The names that the template seems to read, as it spells them. Columns are respelt to match.
    # None where that cannot be known, as for a function: the header's own spelling then stays.
    known_fields: tuple[str, ...] | None = ()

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
