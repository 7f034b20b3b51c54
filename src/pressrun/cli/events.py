"""`pressrun events`."""

from pressrun.cli.exits import Exit, exit_code_of
from pressrun.cli.printing import print_json
from pressrun.cli.shared import All, Json, RunId, State
from pressrun.press.batch_choice import open_batch


def events(*, state: State = None, run_id: RunId = None, all: All = False, json: Json = True) -> Exit:
    """Print a batch's events as JSON Lines, whether or not they have been sent."""

    def show() -> Exit:
        with open_batch(state, run_id, whole_destination=all) as batch:
            for run in batch.runs:
                for event in run.events():
                    print_json(event.to_dict())
        return Exit.DELIVERED

    return exit_code_of(show, as_json=False)
