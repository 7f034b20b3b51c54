"""`pressrun relay`."""

from pressrun.app.options import setting
from pressrun.app.relaying import open_relay
from pressrun.cli.exits import Exit, exit_code_of
from pressrun.cli.printing import counted, print_json, say
from pressrun.cli.shared import Flag, Json, State
from pressrun.model.errors import ConfigurationError


def relay(
    *,
    webhook: str | None = None,
    state: State = None,
    events: str | None = None,
    follow: Flag = False,
    json: Json = False,
) -> Exit:
    """Send the pending events of all runs to a webhook, signed with PRESSRUN_WEBHOOK_SECRET.

    Parameters
    ----------
    webhook
        The receiver's URL.
    events
        Take them from this outbox folder and not from the state, and delete each once it is delivered.
    follow
        Keep going as new ones come, until interrupted.
    """

    def work() -> Exit:
        url = webhook or setting("webhook")
        if not url:
            raise ConfigurationError("--webhook is needed: the URL that the events go to")
        with open_relay(state or setting("state"), events, url) as (sending, backlog, sender):
            if follow:
                sending.follow()
            sending.deliver_pending()
            pending = backlog.count()
        if json:
            print_json({"ok": not pending, "delivered": sending.delivered, "events_pending": pending})
        else:
            reason = f": {sender.last_problem}" if pending and sender.last_problem else ""
            say(f"{counted(sending.delivered, 'event')} delivered, {pending:,} pending{reason}.")
        return Exit.NEEDS_ATTENTION if pending else Exit.DELIVERED

    return exit_code_of(work, as_json=json)
