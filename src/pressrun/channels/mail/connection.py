"""One SMTP connection, and what each way of failing means for a message."""

import re
import smtplib
import socket
import ssl
from collections.abc import Callable, Sequence
from contextlib import suppress
from enum import Enum, auto

from pressrun.channels.mail.addresses import one_line
from pressrun.channels.mail.server import Server

_LOGIN_TIMEOUT_S = 15
_TIMEOUT_S = 120  # A server may scan a large message before it answers.
_QUIT_TIMEOUT_S = 1
_CHUNK_BYTES = 2**18
_MAX_ANSWER_CHARACTERS = 500
_BUSY_CODES = (421, 432)
_LOGIN_CODES = (530, 534, 535, 538)
# The sender's quota, as Gmail, Microsoft 365, Amazon SES and others word it. A recipient's full mailbox and a
# limit on size or on rate are something else.
_SPENT_QUOTA = re.compile(
    r"\b[45]\.4\.5 .*(quota|limit)|\b5\.4\.5\b|\b5\.2\.25\d\b|STOREDRV.*Quota|SubmissionQuota"
    r"|\b(daily|monthly|hourly|sending|sender|send|relay|message)\b[\w ]{0,20}quota"
    r"|\b(daily|monthly|sending)\b(?![\w ]*\b(rate|size)\b)[\w ]{0,20}limit",
    re.IGNORECASE,
)
_OF_MAILBOX = re.compile(r"\b[45]\.2\.2\b|mailbox|recipient|storage", re.IGNORECASE)

Reply = tuple[int, bytes]


class Verdict(Enum):
    ACCEPTED = auto()
    IN_DOUBT = auto()  # The whole message went out, and no answer came.
    TRY_AGAIN = auto()
    BUSY = auto()  # The server may want fewer connections.
    REFUSED = auto()  # This message.
    SENDER_REFUSED = auto()
    STOP = auto()  # No other message would fare better.


class NotAcceptedError(Exception):
    def __init__(self, verdict: Verdict, answer: str, *, is_of_recipient: bool = False) -> None:
        super().__init__(answer)
        self.is_of_recipient = is_of_recipient
        self.verdict = verdict
        self.is_temporary = verdict in (Verdict.TRY_AGAIN, Verdict.BUSY)


class Connection:
    """Making one connects and logs in. Each method but `close` may raise `NotAcceptedError`."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self.is_open = True
        # With no name of its own to give, smtplib would ask DNS for one.
        name = socket.gethostname().encode("ascii", "ignore").decode() or "localhost"
        try:
            self._smtp = (
                smtplib.SMTP_SSL(server.host, server.port, name, timeout=_LOGIN_TIMEOUT_S, context=server.tls)
                if server.scheme == "smtps"
                else smtplib.SMTP(server.host, server.port, name, _LOGIN_TIMEOUT_S)
            )
            try:
                self._greet()
                self._set_timeout(_TIMEOUT_S)
            except BaseException:
                self._drop()
                raise
        except smtplib.SMTPResponseException as error:
            text = error.smtp_error if isinstance(error.smtp_error, bytes) else error.smtp_error.encode()
            raise self._refusal((error.smtp_code, text), Verdict.STOP, "refused the connection") from None
        except ssl.SSLCertVerificationError as error:
            raise NotAcceptedError(
                Verdict.STOP,
                f"the certificate of {server} is not trusted: {error.verify_message}. For an authority of "
                "your own, set SSL_CERT_FILE.",
            ) from None
        except OSError as error:
            raise NotAcceptedError(Verdict.TRY_AGAIN, f"{server} cannot be reached: {error}") from None

    def send(self, sender: str, recipients: Sequence[str], content: bytes, intend: Callable[[], None]) -> str:
        """Returns the server's answer. A server takes no message before its last line, a single dot.

        So `intend` is called just before that line, and whatever happens earlier leaves no doubt.
        """
        try:
            self._begin(sender, recipients, content)
            stuffed = content.replace(b"\n.", b"\n..")
            for start in range(0, len(stuffed), _CHUNK_BYTES):  # The timeout is for each call.
                self._smtp.send(stuffed[start : start + _CHUNK_BYTES])
        except OSError as error:
            self._drop()
            raise NotAcceptedError(Verdict.TRY_AGAIN, f"the connection was lost: {error}") from None
        try:
            intend()
        except BaseException:
            self._drop()
            raise
        try:
            self._smtp.send(b".\r\n")
            reply = self._smtp.getreply()
            if reply[0] // 100 not in (2, 4, 5):
                raise OSError("the server's words are not SMTP")
        except OSError as error:
            self._drop()
            raise NotAcceptedError(Verdict.IN_DOUBT, f"no answer came: {error}") from None
        if reply[0] // 100 != 2:
            raise self._refusal(reply, Verdict.REFUSED)
        return self._text(reply)

    def close(self) -> None:
        if self.is_open:
            with suppress(OSError):
                self._set_timeout(_QUIT_TIMEOUT_S)
                self._smtp.quit()
        self._drop()

    def _greet(self) -> None:
        server, smtp = self._server, self._smtp
        assert smtp.sock is not None
        smtp.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        smtp.ehlo_or_helo_if_needed()
        if server.scheme == "smtp" and smtp.has_extn("starttls"):
            smtp.starttls(context=server.tls)
            smtp.ehlo_or_helo_if_needed()
        elif server.scheme == "smtp" and not server.is_loopback:
            raise NotAcceptedError(
                Verdict.STOP,
                f"{server} offers no TLS, so nothing was sent. For an internal relay that needs no login, "
                "write smtp+plain://",
            )
        if server.user and (reply := self._log_in())[0] != 235:
            raise self._refusal(reply, Verdict.STOP, "refused the login")

    def _log_in(self) -> Reply:
        """smtplib's own takes only ASCII, and tries a wrong password once for each mechanism."""
        server, secret = self._server, self._server.secret()
        offered = self._smtp.esmtp_features.get("auth", "").upper().split()
        if server.uses_token:
            steps = {"XOAUTH2": [f"user={server.user}\1auth=Bearer {secret}\1\1"]}
        else:
            steps = {"PLAIN": [f"\0{server.user}\0{secret}"], "LOGIN": [server.user, secret]}
        mechanism = next((name for name in steps if name in offered), None)
        if mechanism is None:
            raise NotAcceptedError(Verdict.STOP, f"{server} offers no login by {' or '.join(steps)}")
        lines = [f"AUTH {mechanism}", *map(server.encoded, steps[mechanism])]
        if mechanism != "LOGIN":
            lines = [" ".join(lines)]
        for line in [*lines, ""]:  # A token is refused in two steps.
            if (reply := self._smtp.docmd(line))[0] != 334:
                break
        return reply

    def _begin(self, sender: str, recipients: Sequence[str], content: bytes) -> None:
        smtp = self._smtp
        options = f" SIZE={len(content)}" if smtp.has_extn("size") else ""
        if not (content.isascii() and "".join(recipients).isascii()):
            if not smtp.has_extn("smtputf8"):
                raise NotAcceptedError(Verdict.REFUSED, "the server takes only ASCII before an address's @")
            options += " SMTPUTF8 BODY=8BITMIME"
        envelope = [f"MAIL FROM:<{sender}>{options}", *(f"RCPT TO:<{each}>" for each in recipients)]
        commands = [*envelope, "DATA"]
        if not smtp.has_extn("pipelining"):
            groups = [[command] for command in commands]
        else:  # DATA waits for the answers wherever one recipient could be taken and another refused.
            groups = [commands] if len(recipients) == 1 else [envelope, ["DATA"]]
        for group in groups:
            smtp.send("".join(f"{command}\r\n" for command in group).encode())
            for command in group:
                reply = smtp.getreply()
                if reply[0] // 100 != (3 if command == "DATA" else 2):
                    self._reset(unanswered=len(group) - 1 - group.index(command))
                    if command.startswith("RCPT"):
                        raise self._refusal(reply, Verdict.REFUSED, recipient=command[9:-1])
                    is_of_sender = command.startswith("MAIL") and reply[0] != 552
                    raise self._refusal(reply, Verdict.SENDER_REFUSED if is_of_sender else Verdict.REFUSED)

    def _reset(self, unanswered: int) -> None:
        """A server that already waits for the data can only be left."""
        with suppress(OSError):
            if (
                all(self._smtp.getreply()[0] != 354 for _ in range(unanswered))
                and self._smtp.rset()[0] == 250
            ):
                return
        self._drop()

    def _refusal(
        self, reply: Reply, if_final: Verdict, what: str = "", recipient: str = ""
    ) -> NotAcceptedError:
        code, text = reply[0], self._text(reply)
        # At RCPT, or where it speaks of a mailbox, a bare "quota" is the recipient's.
        is_bare_quota = "quota" in text.lower() and not (recipient or _OF_MAILBOX.search(text))
        if _SPENT_QUOTA.search(text) or is_bare_quota:
            verdict, what = Verdict.STOP, "says that the sending quota is spent"
        elif code in _LOGIN_CODES:
            verdict, what = Verdict.STOP, what or "wants a login"
        elif code >= 500:
            verdict = if_final
        else:
            verdict = Verdict.BUSY if code in _BUSY_CODES else Verdict.TRY_AGAIN
        if hasattr(self, "_smtp") and (code in _BUSY_CODES or code < 400):
            self._drop()
        if what:
            return NotAcceptedError(verdict, f"{self._server} {what}: {text}")
        if recipient and verdict is not Verdict.BUSY:
            return NotAcceptedError(verdict, f"{text} (for {recipient})", is_of_recipient=True)
        return NotAcceptedError(verdict, text)

    def _text(self, reply: Reply) -> str:
        text = one_line(f"{reply[0]} {reply[1].decode(errors='replace')}")
        return self._server.conceal(text)[:_MAX_ANSWER_CHARACTERS]

    def _set_timeout(self, seconds: float) -> None:
        if self._smtp.sock:
            self._smtp.sock.settimeout(seconds)

    def _drop(self) -> None:
        self.is_open = False
        self._smtp.close()
