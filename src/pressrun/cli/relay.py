"""`pressrun relay`."""

import time

from pressrun.channels.background_relay import open_relay
from pressrun.cli.exits import Exit, exit_code_of
from pressrun.cli.logs import log
from pressrun.cli.printing import counted, print_json, say
from pressrun.cli.shared import Flag, Json, State
from pressrun.model.errors import ConfigurationError, StateError
from pressrun.options.values import setting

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

    def work() -> Exit:
        url = webhook or setting("webhook")
        if not url:
            raise ConfigurationError("--webhook is needed: the URL that the events go to")
        address, has_started = state or setting("state"), False
        while True:
            try:
                with open_relay(address, events, url, run_id) as (sending, backlog, sender):
                    has_started = True
                    if follow:
                        sending.follow()
                    sending.deliver_pending()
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
