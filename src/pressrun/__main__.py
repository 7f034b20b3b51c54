"""Starts the command."""

import atexit
import gc
import signal


def main() -> None:
    # Until a command has work to save, Ctrl-C just ends it, with no traceback.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Records and outcomes hold no cycles, and the last collection would only delay the exit.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)

    from pressrun.cli.main import run_command

    run_command()


if __name__ == "__main__":
    main()
