"""Holds a run's receipts against the bytes in the store."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from itertools import islice

from msgspec import Struct

from pressrun.model.commits import CommitReceipt
from pressrun.model.targets import OutputObjectKey
from pressrun.press.destination import read_document
from pressrun.press.history import RunHistory
from pressrun.state.stores import State
from pressrun.stream.jobs import target_name

_BATCH_DOCUMENTS = 256
_READERS = 16


class Verification(Struct):
    checked: int = 0
    collected: int = 0  # Gone, as a run with --collected expects.
    missing: list[OutputObjectKey] = []
    altered: list[OutputObjectKey] = []


def verify(history: RunHistory, only: set[OutputObjectKey] | None = None) -> Verification:
    found = Verification()
    receipts = (receipt for receipt in _expected(history) if only is None or receipt.target in only)
    with ThreadPoolExecutor(_READERS) as readers:
        while batch := list(islice(receipts, _BATCH_DOCUMENTS)):
            for receipt, digest in zip(batch, readers.map(_digest_in_store, batch), strict=True):
                found.checked += 1
                if digest is None and history.recipe and history.recipe.options["collected"]:
                    found.collected += 1
                elif digest != receipt.sha256:
                    (found.missing if digest is None else found.altered).append(receipt.target)
    return found


def _expected(history: RunHistory) -> Iterator[CommitReceipt]:
    """For each of the run's targets, the latest delivery there, since a later one is no damage."""
    fold = bool(history.recipe and history.recipe.fold_names)
    documents = (outcome.delivery for outcome in history.documents() if outcome.delivery)
    with State(history.state, create=False) as state:
        while batch := list(islice(documents, _BATCH_DOCUMENTS)):
            names = [target_name(mark.receipt.target, fold=fold) for mark in batch]
            marks = state.idempotency.load(names)
            for name, mark in zip(names, batch, strict=True):
                latest = marks.get(name, mark)
                # A target that the run wrote twice comes up again, at its later offset.
                if not (latest.run_id == mark.run_id == history.run_id and latest.offset > mark.offset):
                    yield max(latest, mark, key=lambda its: (its.run_started_us, its.offset)).receipt


def _digest_in_store(receipt: CommitReceipt) -> str | None:
    data = read_document(receipt.target)
    return None if data is None else sha256(data).hexdigest()
