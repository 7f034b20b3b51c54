"""Which batch `pressrun mail` means, and where its documents are."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice

from pressrun.channels.mail.documents import is_proof
from pressrun.channels.mail.rules import PAGE, Rules
from pressrun.model.errors import ConfigurationError
from pressrun.model.mail import MailDocument, MailStatus
from pressrun.options.values import setting
from pressrun.press.batch import Batch, WholeDestination
from pressrun.press.batch_choice import BatchPrunedError, open_batch
from pressrun.press.batch_index import Document
from pressrun.press.destination import Destination

_NOT_KNOWN = (
    "This batch was pruned, and may have had other documents that are unsent. See: pressrun mail --all"
)


@contextmanager
def open_batch_to_mail(
    state: str | None, run_id: str | None, out: str | None, *, is_whole: bool
) -> Iterator[Batch]:
    destination = str(Destination(out).root) if out and not run_id else None
    with ExitStack() as cleanup:
        try:
            batch = cleanup.enter_context(
                open_batch(state, run_id, whole_destination=is_whole, destination=destination)
            )
        except BatchPrunedError:
            whole = cleanup.enter_context(
                open_batch(state, run_id, whole_destination=True, destination=destination)
            )
            assert isinstance(whole, WholeDestination)
            batch = _PrunedBatch(whole)
        yield batch


class _PrunedBatch(Batch):
    """The state still knows which documents its runs made, but not which they skipped."""

    def __init__(self, whole: WholeDestination) -> None:
        super().__init__(whole.state, whole.latest.groups[0])
        self.groups, self.unfinished, self._whole = whole.latest.groups, whole.unfinished, whole

    def documents(self) -> Iterator[Document]:
        own = {run.run_id for group in self.groups for run in group.runs}
        rules, documents = Rules(self.state.mail), self._whole.documents()
        while page := list(islice(documents, PAGE)):
            to_mail = [MailDocument.of(self.destination, each.run_id, each.delivery) for each in page]
            for document, standing in zip(page, rules.standings(to_mail), strict=True):
                if document.delivery.run_id in own or standing.status is MailStatus.SENT:
                    yield document
                elif _NOT_KNOWN not in self.unfinished:
                    self.unfinished.append(_NOT_KNOWN)


def is_of_proofs(batch: Batch) -> bool:
    runs = [] if isinstance(batch, WholeDestination) else batch.groups[0].runs
    return any(is_proof(run.checkpoint.settings) for run in runs)


def check_is_meant(batch: Batch, out: str | None) -> None:
    """Refuse a latest batch that may be a trial."""
    way_out = f"If you mean it, name it: pressrun mail --run-id {batch.run_id}"
    out = out or setting("out")
    if out and str(Destination(out).root) != batch.destination and not moved_to(batch):
        raise ConfigurationError(
            f"the latest batch went to {batch.destination.removeprefix('file://')}, and not to {out}. "
            f"{way_out}\nIf {out} is a copy of that folder, type pressrun run first."
        )
    if is_of_proofs(batch):
        raise ConfigurationError(f"the latest batch is of watermarked proofs. {way_out}")


def leaves_out_submissions(batch: Batch) -> bool:
    """Whether its destination also has unmailed submissions, which belong to no batch."""
    return not isinstance(batch, WholeDestination) and any(
        batch.state.kept_records.has_any_of(run.run_id)
        for run in batch.state.recipes.runs()
        if run.recipe and (run.purpose, run.recipe.destination) == ("submit", batch.destination)
    )


def moved_to(batch: Batch) -> str | None:
    """The configured folder, if the batch's own is gone and no run has delivered to this one."""
    scheme, _, folder = batch.destination.partition("://")
    recipe = batch.recipe_of(batch.run_id)
    if scheme != "file" or os.path.exists(folder) or recipe is None:
        return None
    now = Destination(setting("out") or recipe.options["out"])
    is_known = any(
        run.recipe and run.recipe.destination == str(now.root) for run in batch.state.recipes.runs()
    )
    return (
        now.root.container if now.is_folder and os.path.isdir(now.root.container) and not is_known else None
    )
