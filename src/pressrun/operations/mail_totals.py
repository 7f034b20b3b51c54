"""How a batch's mail stands, for its report."""

from collections import Counter

from pressrun.channels.mail.rules import Rules, pages_of
from pressrun.model.mail import MailDocument, MailStatus
from pressrun.press.batch import Batch


def mail_totals(batch: Batch) -> Counter[MailStatus]:
    """Documents that no command has tried to mail are in none."""
    if not batch.state.mail.totals():
        return Counter()
    rules = Rules(batch.state.mail)
    documents = (MailDocument.of(batch.destination, each.run_id, each.delivery) for each in batch.documents())
    standings = (standing for page in pages_of(documents) for standing in rules.standings(page))
    return Counter(standing.recorded for standing in standings if standing.recorded)
