"""A batch's documents as print files, in source order."""

import os
import re
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TextIO

from msgspec import Struct

from pressrun.finish.print_file import PrintableDocument, PrintFile
from pressrun.model.commits import CommitReceipt
from pressrun.model.errors import ConfigurationError
from pressrun.operations.safe_text import CSV_ENCODING, csv_table
from pressrun.press.batch import Batch
from pressrun.press.destination import read_document
from pressrun.storage.local_folders import create_folder

INDEX_NAME = "index.csv"
# With the page limit, this bounds the memory.
MAX_FILE_BYTES = 256 * 2**20

_FILE_NAME = re.compile(r"print-\d+\.pdf")
_COLUMNS = ("file", "first_page", "last_page", "blank_pages", "job_id", "key", "sha256")
_LISTED_OMISSIONS = 100


class Omission(Struct, frozen=True):
    key: str
    reason: str


class MergeResult(Struct, kw_only=True):
    run_id: str
    covered: str
    unfinished: list[str]
    files: list[str] = []
    index: str | None = None
    documents: int = 0
    pages: int = 0
    dead_lettered: int = 0
    left_out: int = 0
    omissions: list[Omission] = []  # The first of those left out.

    @property
    def ok(self) -> bool:
        return bool(self.documents) and not (self.left_out or self.dead_lettered or self.unfinished)


def merge_batch(
    batch: Batch, out: str, *, max_pages: int, duplex: bool = False, overwrite: bool = False
) -> MergeResult:
    if max_pages < 1 + duplex:
        raise ConfigurationError(f"--max-pages must be at least {1 + duplex}, not {max_pages}")
    folder = Path(create_folder(out, "--out"))
    result = MergeResult(run_id=batch.run_id, covered=batch.name, unfinished=batch.unfinished)
    result.dead_lettered = sum(1 for _ in batch.failures())
    receipts = (document.receipt for document in batch.documents())
    try:
        earlier = [name for name in os.listdir(folder) if name == INDEX_NAME or _FILE_NAME.fullmatch(name)]
        if earlier and not overwrite:
            raise ConfigurationError(f"{out} holds print files already: give another --out, or --overwrite")
        with TemporaryDirectory(prefix=".merging-", dir=folder) as scratch:
            staging = Path(scratch)
            with open(staging / INDEX_NAME, "w", encoding=CSV_ENCODING, newline="") as index:
                names = _write(receipts, staging, index, result, max_pages, duplex)
            if names:
                # The index goes first and comes last, so a set that has one is whole.
                for name in sorted(earlier):
                    (folder / name).unlink()
                for name in [*names, INDEX_NAME]:
                    (staging / name).replace(folder / name)
                result.files, result.index = [str(folder / name) for name in names], str(folder / INDEX_NAME)
    except OSError as error:
        raise ConfigurationError(f"--out {out} cannot be written: {error.strerror or error}") from None
    return result


def _write(
    receipts: Iterable[CommitReceipt],
    folder: Path,
    index: TextIO,
    result: MergeResult,
    max_pages: int,
    duplex: bool,
) -> list[str]:
    write_row = csv_table(index, _COLUMNS)
    names: list[str] = []
    file = None
    for receipt in receipts:
        try:
            document = _fetch(receipt)
        except ValueError as reason:
            result.left_out += 1
            if len(result.omissions) < _LISTED_OMISSIONS:
                result.omissions.append(Omission(receipt.target.key, str(reason)))
            continue
        padding = document.padding(duplex)
        pages = document.pages + padding
        if pages > max_pages:
            raise ConfigurationError(
                f"{receipt.target.key} takes {pages:,} pages, and a document is never split: "
                f"raise --max-pages from {max_pages:,}"
            )
        if file and (file.pages + pages > max_pages or file.source_bytes + document.size > MAX_FILE_BYTES):
            file.save(folder / names[-1])
            file = None
        if file is None:
            file = PrintFile(duplex=duplex)
            names.append(f"print-{len(names) + 1:04}.pdf")
        span = (file.pages + 1, file.pages + document.pages, padding)
        write_row([names[-1], *span, receipt.job_id, receipt.target.key, receipt.sha256])
        with document.pdf:
            file.add(document, receipt.job_id)
        result.documents += 1
        result.pages += pages
    if file:
        file.save(folder / names[-1])
    return names


def _fetch(receipt: CommitReceipt) -> PrintableDocument:
    content = read_document(receipt.target)
    if content is None:
        raise ValueError("missing")
    if sha256(content).hexdigest() != receipt.sha256:
        raise ValueError("changed since this batch")
    return PrintableDocument(content)
