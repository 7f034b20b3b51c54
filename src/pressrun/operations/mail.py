"""Mails a batch, or shows what that would send."""

import os
import secrets
from collections.abc import Collection, Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from pressrun.channels.mail.addresses import parse_addresses
from pressrun.channels.mail.composer import Composer
from pressrun.channels.mail.connection import Connection, NotAcceptedError, Verdict
from pressrun.channels.mail.documents import DocumentMessages, composer_for
from pressrun.channels.mail.mailing import Mailing, reason_of
from pressrun.channels.mail.pool import Pool
from pressrun.channels.mail.rules import Permissions, Rules, pages_of
from pressrun.channels.mail.server import Server
from pressrun.model.errors import ConfigurationError, MessageError, StateError
from pressrun.model.mail import MailDocument, MailResult, MailStatus
from pressrun.operations.mail_batch import moved_to
from pressrun.options.groups import Options
from pressrun.options.mail import MailSettings
from pressrun.options.values import from_store, setting
from pressrun.press.batch import Batch
from pressrun.press.past_records import PastRecords
from pressrun.storage.local_folders import create_folder

TEST_MESSAGES = 3


class BatchMail:
    """A batch's mail, or that of the `names` in it. `source` and `password` stand in for its runs' own."""

    def __init__(
        self,
        batch: Batch,
        names: Collection[str],
        permissions: Permissions,
        *,
        source: str | None,
        password: str | None,
        allows_proofs: bool,
    ) -> None:
        self.result = MailResult()  # It grows while the work goes on.
        self._batch, self._state = batch, batch.state
        self._names = set(names)
        self._permissions = permissions
        self._password = password
        records = PastRecords(batch.state, source)
        self._messages = DocumentMessages(
            batch.state,
            self._composer,
            records.record_of,
            allows_proofs=allows_proofs,
            moved_to=moved_to(batch),
        )
        if names and (unknown := self._names - {document.name for document in self._documents()}):
            raise ConfigurationError(
                f"there is no document {min(unknown)} in {batch.name}. Name it as pressrun mail --log does."
            )

    def send(self) -> None:
        settings = self._checked_settings()
        with closing(Pool(Server(), settings.connections, settings.per_minute)) as pool:
            self._offer_all(Mailing(self._state, self._permissions, (self._messages, pool)))

    def mark_sent(self) -> None:
        self._offer_all(Mailing(self._state, self._permissions, None))

    def write_to(self, folder: str) -> None:
        """An .eml file for each message that `send` would send."""
        self._checked_settings()
        root, rules = Path(create_folder(folder, "--dry-run")), Rules(self._state.mail, self._permissions)
        for standing in (each for page in pages_of(self._documents()) for each in rules.standings(page)):
            document = standing.document
            if standing.status is MailStatus.SENT:
                self.result.already_sent += 1
            elif standing.status:
                self.result.count(document.name, standing.status, standing.reason)
            else:
                try:
                    content = self._messages.encode(document, self._messages.compose(document))
                    path = root / f"{document.name.removesuffix('.pdf')}.eml"
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(content)
                    self.result.written += 1
                except MessageError as error:
                    self.result.count(document.name, MailStatus.FAILED, reason_of(error))
                except OSError as error:
                    raise ConfigurationError(f"--dry-run {folder} cannot be written: {error}") from None

    def send_test(self, address: str) -> None:
        """The first few messages, or those that are named, to one address in place of all of theirs."""
        try:
            [recipient] = parse_addresses(address, "--test-to")
        except (MessageError, ValueError):
            raise ConfigurationError(f"--test-to takes one address, not {address!r}") from None
        self._checked_settings()
        server = Server()
        for document in islice(self._documents(), len(self._names) or TEST_MESSAGES):
            try:
                message = replace(self._messages.compose(document), to=[recipient], cc=[], bcc=[])
                # Under the real id, a mail system could drop the real message as a repeat of this one.
                content = self._messages.encode(document, message, f"test-{secrets.token_hex(16)}")
                with closing(Connection(server)) as connection:
                    connection.send(message.sender.address, message.recipients, content, intend=lambda: None)
                self.result.sent += 1
            except MessageError as error:
                self.result.count(document.name, MailStatus.FAILED, reason_of(error))
            except NotAcceptedError as error:
                if error.verdict is not Verdict.REFUSED:
                    self.result.stopped = str(error)
                    return
                self.result.count(document.name, MailStatus.FAILED, str(error))

    def _offer_all(self, mailing: Mailing) -> None:
        self.result = mailing.result
        try:
            with mailing:
                mailing.offer(self._documents())
                mailing.finish()
        except StateError as error:
            self.result.stop(error)

    def _documents(self) -> Iterator[MailDocument]:
        in_batch = partial(MailDocument.of, self._batch.destination)
        documents = (in_batch(each.run_id, each.delivery) for each in self._batch.documents())
        return (document for document in documents if not self._names or document.name in self._names)

    def _checked_settings(self) -> MailSettings:
        """Refuse at the start what would fail every message."""
        self._composer(self._batch.run_id)
        return _settings(self._options(self._batch.run_id))

    def _options(self, run_id: str) -> Options:
        recipe = self._batch.recipe_of(run_id)
        if recipe is None:
            raise ConfigurationError(
                f"run {run_id} was made by a program's own processor, so it has no records"
            )
        password = None if "password" in recipe.options else self._password
        return from_store(recipe.options, os.fsdecode(recipe.directory), {"password": password})

    def _composer(self, run_id: str) -> Composer:
        options, saved = self._options(run_id), self._state.checkpoints.load(run_id)
        return composer_for(_settings(options), options, saved.checkpoint.settings if saved else {})


def _settings(options: Options) -> MailSettings:
    """The table in pressrun.toml, or else the one that a program gave to the run."""
    settings: MailSettings | None = setting("mail") or options.mail.mail
    if settings is None:
        raise ConfigurationError("pressrun.toml has no [mail] table. It takes from, to, subject and body.")
    return settings
