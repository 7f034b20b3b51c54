"""Holds a run's receipts against the bytes in the store, and remakes what is gone."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from hashlib import sha256
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from pressrun.model.commits import CommitReceipt
from pressrun.model.errors import ConfigurationError
from pressrun.model.manifests import RenderManifest
from pressrun.model.targets import OutputObjectKey
from pressrun.options.run import RunOptions
from pressrun.press.destination import read_document
from pressrun.press.history import RunHistory
from pressrun.press.press import Manifests
from pressrun.press.running import MainJob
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


def repair(history: RunHistory, options: RunOptions, targets: set[OutputObjectKey]) -> int:
    """Remake those of the targets whose origin is unchanged. Returns how many events stay pending."""
    if options.source in (None, "-"):
        raise ConfigurationError(
            f"run {history.run_id} read a stream. Give its records again, with --source FILE."
        )
    # With no date of its own, each document is remade as of its first.
    options = replace(options, overwrite=True, keep_existing=False, collected=False, date=None, shard=None)
    with ExitStack() as cleanup:
        job = MainJob(options, cleanup)

        def wanted() -> Manifests:
            return (
                item
                for item in job.manifests()
                if isinstance(item, RenderManifest) and item.output in targets
            )

        return job.press.deliver(wanted, None, purpose="repair", parent_id=history.run_id).events_pending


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
