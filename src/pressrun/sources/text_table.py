"""Turns the rows of a CSV file or a sheet into records, after one look at all of them.

That look settles how each column writes numbers and dates, and which rows are no records.
"""

import logging
import os
from collections.abc import Iterator, Sequence
from itertools import islice

from pressrun.model.cells import Cell
from pressrun.model.errors import SourceError
from pressrun.model.messages import listed_rows
from pressrun.sources.batches import Batch, Batches
from pressrun.sources.columns import Columns, folded
from pressrun.sources.conventions import ColumnSurvey
from pressrun.sources.headers import SAMPLED_ROWS
from pressrun.sources.options import SourceOptions
from pressrun.sources.records import BrokenRow, Record
from pressrun.sources.row_kinds import RowProfile, Suspect, Verdict, figure
from pressrun.sources.sums import SumCheck

log = logging.getLogger("pressrun")


class TextTable:
    """`delimiter` is that of a CSV file, and None for a sheet."""

    def __init__(
        self, name: str, columns: Columns, batches: Batches, options: SourceOptions, delimiter: str | None
    ) -> None:
        self._name, self._columns, self._batches, self._options = name, columns, batches, options
        self._delimiter = delimiter
        self._cell_types: dict[int, type[Cell]] = {}
        self._verdicts: dict[int, Verdict] = {}
        self._last_line = 0
        self._survey()

    def __iter__(self) -> Iterator[Record | BrokenRow]:
        for batch in self._batches():
            if isinstance(batch, BrokenRow):
                yield batch
                continue
            if batch.lines[-1] > self._last_line:  # Rows have been appended since.
                self._survey()
            is_usual = (
                self._verdicts.keys().isdisjoint(batch.lines) and not batch.unusable and not batch.hidden
            )
            self._make_cells(batch)
            yield from self._columns.records(batch.rows, batch.lines) if is_usual else self._one_by_one(batch)

    def _make_cells(self, batch: Batch) -> None:
        for at, kind in self._cell_types.items():
            if not batch.typed:
                for row in batch.rows:
                    if row[at]:
                        row[at] = kind(row[at])
                continue
            for row, typed in zip(batch.rows, batch.typed, strict=True):
                if row[at] and at not in typed:
                    row[at] = kind(row[at])

    def _one_by_one(self, batch: Batch) -> Iterator[Record | BrokenRow]:
        skipped = set(batch.hidden) if self._options.hidden_rows == "skip" else set()
        for line, row in zip(batch.lines, batch.rows, strict=True):
            if line in skipped:
                continue
            if (verdict := self._verdicts.get(line)) is None:
                yield self._columns.record(row, line, batch.unusable.get(line))
            elif isinstance(verdict.value, str):
                at = self._columns.position_of(self._options.group_by)
                values, text = () if at is None else (str(row[at]),), (self._delimiter or "\t").join(row)
                yield BrokenRow(message=verdict.value, text=text, source_line=line, group_values=values)

    def _whole_batches(self) -> Iterator[Batch]:
        return (batch for batch in self._batches() if isinstance(batch, Batch))

    def _survey(self) -> None:
        columns, options = self._columns, self._options
        sample = [*islice((row for batch in self._whole_batches() for row in batch.rows), SAMPLED_ROWS)]
        if not sample:
            return
        keys = [at for at in map(columns.position_of, options.key_fields) if at is not None]
        profile = RowProfile(columns.header, columns.named, keys, sample)
        has_commas = self._delimiter == "," and len(columns.header) > 1
        surveys = {at: ColumnSurvey(name, options.locale, has_commas) for at, name in columns.names.items()}
        found = _Findings(profile)
        for batch in self._whole_batches():
            by_column = list(zip(*batch.rows, strict=True))
            for at, survey in surveys.items():
                survey.see(_texts_of(by_column[at], at, batch.typed))
            found.note(batch, by_column)
            self._last_line = batch.lines[-1]
        if found.hidden and not options.hidden_rows:
            raise SourceError(
                f"{self._name} has rows that are hidden or filtered out: "
                f"{listed_rows(found.hidden, len(found.hidden))}. Add --hidden-rows skip to leave them out, "
                "or --hidden-rows include to take them too."
            )
        for at, survey in surveys.items():
            # The first row tells this month's file from next month's of the same name.
            column = (os.path.realpath(self._name), sample[0], folded(columns.names[at]), options.locale)
            if survey.has_open_values and (earlier := options.assumptions.of(column)):
                survey.keep_to(earlier)
            elif assumed := survey.assumed():
                options.assumptions.add(column, assumed)
        self._cell_types = {at: kind for at, survey in surveys.items() if (kind := survey.cell_type())}
        self._verdicts = found.verdicts | self._sum_verdicts(found)
        if sums := sorted(line for line, verdict in self._verdicts.items() if verdict is Verdict.SUMS):
            log.warning("passed over the sums in %s of %s", listed_rows(sums, len(sums)), self._name)

    def _sum_verdicts(self, found: "_Findings") -> dict[int, Verdict]:
        """A suspect is tried under each way in which its sheet may have added up."""
        verdicts = {line: each.otherwise for line, each in found.suspects.items() if each.otherwise}
        marks = {
            at: self._cell_types[at].convention.point if at in self._cell_types else "."
            for at in found.summed
        }
        no_records = set(found.verdicts)
        for open_mark in (".," if "?" in marks.values() else ".") if marks else ():
            points = {at: mark.replace("?", open_mark) for at, mark in marks.items()}
            for left_out in [no_records] + [no_records.union(found.hidden)] * bool(found.hidden):
                check = SumCheck(found.profile, found.suspects, points)
                for line, verdict in check.verdicts(self._whole_batches(), left_out).items():
                    if verdicts.get(line) is not Verdict.SUMS:
                        verdicts[line] = verdict
        return verdicts


class _Findings:
    """The rows that are no records, or may be none."""

    def __init__(self, profile: RowProfile) -> None:
        self.profile = profile
        self.verdicts: dict[int, Verdict] = {}
        self.suspects: dict[int, Suspect] = {}
        self.summed: set[int] = set()  # The columns in which suspects have numbers.
        self.hidden: list[int] = []
        self._previous: Sequence[str] | None = None

    def note(self, batch: Batch, by_column: Sequence[Sequence[str]]) -> None:
        self.hidden += batch.hidden
        for index in {*self.profile.may_be_odd(by_column), *([0] * (self._previous is None))}:
            row, line = batch.rows[index], batch.lines[index]
            finding = self.profile.judge(row, batch.rows[index - 1] if index else self._previous)
            if isinstance(finding, Suspect):
                self.suspects[line] = finding
                unsummed = (at for at in self.profile.amounts if at not in self.summed)
                self.summed.update([at for at in unsummed if figure(row[at], ".") is not None])
            elif finding:
                self.verdicts[line] = finding
        self._previous = batch.rows[-1]


def _texts_of(cells: Sequence[str], at: int, typed: Sequence[tuple[int, ...]]) -> Sequence[str]:
    if not any(at in positions for positions in set(typed)):
        return cells
    return [cell for cell, positions in zip(cells, typed, strict=True) if at not in positions] or [""]
