"""`pressrun relay`."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from pressrun.channels.backlogs import Backlog, OutboxBacklog
from pressrun.channels.state_backlog import StateBacklog
from pressrun.cli.exits import Exit, exit_code_of
from pressrun.cli.logs import log
from pressrun.cli.printing import counted, print_json, say
from pressrun.cli.shared import Flag, Json, State
from pressrun.model.errors import ConfigurationError, StateError
from pressrun.options.values import setting
from pressrun.state import stores

_RECONNECT_S = 5


def relay(
    *,
    webhook: str | None = None,
    state: State = None,
    run_id: str | None = None,
    events: str | None = None,
    follow: Flag = False,
    json: Json = False,
) -> Exit:
    """Send the pending events to a webhook, signed with PRESSRUN_WEBHOOK_SECRET.

    Parameters
    ----------
    webhook
        The receiver's URL.
    run_id
        Only this run's events.
    events
        Take them from this outbox folder and not from the state, and delete each once it is delivered.
    follow
        Keep going as new ones come, until interrupted.
    """

    # Here, so that `pressrun --help` does not wait for an HTTP client.
    from pressrun.channels.relay import Relay
    from pressrun.channels.webhook import Answer, WebhookSender

    def work() -> Exit:
        url = webhook or setting("webhook")
        if not url:
            raise ConfigurationError("--webhook is needed: the URL that the events go to")
        with closing(WebhookSender(url)) as sender:
            sending, has_started = Relay(sender), False
            while True:
                try:
                    with _open_backlog(state or setting("state"), events, url, run_id, follow) as backlog:
                        has_started = True
                        sending.deliver_pending(backlog)
                        while follow and sending.obstacle is not Answer.GONE:
                            time.sleep(sending.pause_s)
                            sending.deliver_pending(backlog)
                        pending = backlog.count()
                    break
                except StateError as error:
                    if not (follow and has_started):
                        raise
                    log.warning("%s", error)
                    time.sleep(_RECONNECT_S)
        if json:
            print_json({"ok": not pending, "delivered": sending.delivered, "events_pending": pending})
        else:
            reason = f": {sender.last_problem}" if pending and sender.last_problem else ""
            say(f"{counted(sending.delivered, 'event')} delivered, {pending:,} pending{reason}.")
        return Exit.NEEDS_ATTENTION if pending else Exit.DELIVERED

    return exit_code_of(work, as_json=json)


@contextmanager
def _open_backlog(
    address: str, outbox: str | None, url: str, run_id: str | None, follow: bool
) -> Iterator[Backlog]:
    if outbox:
        yield OutboxBacklog(outbox)
        return
    with stores.State(address, create=False) as state:
        if run_id and not follow and state.checkpoints.load(run_id) is None:  # A follower may come first.
            raise ConfigurationError(f"there is no run {run_id} in {state.address}")
        yield StateBacklog(state, url, (lambda: [run_id]) if run_id else None)
