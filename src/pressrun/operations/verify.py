"""Holds a batch's receipts against the bytes in the store."""

from collections.abc import Container
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from itertools import islice

from msgspec import Struct

from pressrun.model.outcomes import Mark
from pressrun.model.targets import OutputObjectKey
from pressrun.press.batch import Batch
from pressrun.press.batch_index import Document
from pressrun.storage.clients import read_document
from pressrun.stream.jobs import target_name

_DOCUMENTS_AT_ONCE = 256
_READERS = 16


class Verification(Struct):
    """Each damaged document comes with the run that can make it again."""

    checked: int = 0
    collected: int = 0  # Gone, as a run with --collected expects.
    missing: dict[OutputObjectKey, str] = {}
    altered: dict[OutputObjectKey, str] = {}


def verify(batch: Batch, only: Container[OutputObjectKey] | None = None) -> Verification:
    found = Verification()
    documents = (its for its in batch.documents() if only is None or its.delivery.receipt.target in only)
    with ThreadPoolExecutor(_READERS) as readers:
        while some := list(islice(documents, _DOCUMENTS_AT_ONCE)):
            expected = [mark.receipt for mark in _latest_deliveries(batch, some)]
            digests = readers.map(_digest_in_store, [receipt.target for receipt in expected])
            for document, receipt, digest in zip(some, expected, digests, strict=True):
                found.checked += 1
                recipe = batch.recipe_of(document.run_id)
                if digest is None and recipe and recipe.options["collected"]:
                    found.collected += 1
                elif digest != receipt.sha256:
                    (found.missing if digest is None else found.altered)[receipt.target] = document.run_id
    return found


def _latest_deliveries(batch: Batch, documents: list[Document]) -> list[Mark]:
    """A later batch's delivery under the same name is no damage, so that is what the store should hold."""
    names = []
    for document in documents:
        recipe = batch.recipe_of(document.run_id)
        names.append(target_name(document.delivery.receipt.target, fold=bool(recipe and recipe.fold_names)))
    marks = batch.state.idempotency.load(names)
    return [
        max(marks.get(name, document.delivery), document.delivery, key=lambda mark: mark.position)
        for name, document in zip(names, documents, strict=True)
    ]


def _digest_in_store(target: OutputObjectKey) -> str | None:
    data = read_document(target)
    return None if data is None else sha256(data).hexdigest()
