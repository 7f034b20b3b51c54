"""`pressrun events`."""

from pressrun.cli.exits import Exit, exit_code_of
from pressrun.cli.printing import print_json
from pressrun.cli.shared import Json, RunId, State
from pressrun.press.history import RunHistory


def events(*, state: State = None, run_id: RunId = None, json: Json = True) -> Exit:
    """Print a run's events as JSON Lines, whether or not they have been sent."""

    def show() -> Exit:
        for event in RunHistory(state, run_id).events():
            print_json(event.to_dict())
        return Exit.DELIVERED

    return exit_code_of(show, as_json=False)
