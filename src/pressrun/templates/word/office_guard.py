"""A script that starts LibreOffice, and kills it once the process that needs it is gone.

That process holds this one's standard input, so the input ends however it dies.
"""

import os
import subprocess
import sys
import threading
from contextlib import suppress


def _kill_at_end_of_input() -> None:
    os.read(0, 1)
    import psutil

    for child in reversed(psutil.Process().children(recursive=True)):  # This script ends with the first.
        with suppress(psutil.Error):
            child.kill()


if __name__ == "__main__":
    office = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL)
    threading.Thread(target=_kill_at_end_of_input, daemon=True).start()
    sys.exit(office.wait())
