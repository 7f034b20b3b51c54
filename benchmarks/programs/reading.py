"""Reads one source to its end, and prints what it saw and spent: reading.py SOURCE OPTIONS"""

import json
import resource
import sys
import time
from pathlib import Path

FIELDS = ("number", "account", "customer", "date", "amount")


def read(place, options):
    from pressrun.options.tables import Table
    from pressrun.sources.opening import open_source
    from pressrun.sources.options import SourceOptions

    options = json.loads(options)
    options["tables"] = {name: Table(**table) for name, table in options.get("tables", {}).items()}
    started, count, last = time.process_time(), 0, None
    for record in open_source(place, SourceOptions(**options)):
        items = record.fields.get("items") or (record.fields,)
        count, last = count + len(items), items[-1]
    seconds = time.process_time() - started
    if sys.platform == "linux":  # There, ru_maxrss begins at the size of the parent process.
        peak = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024
    else:
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(json.dumps([count, [str(last[field]) for field in FIELDS], seconds, peak]))


if __name__ == "__main__":
    read(*sys.argv[1:])
