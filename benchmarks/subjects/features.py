"""A table of what each feature costs, with a column for each size."""

import statistics

from loopback import postgres_server
from reporting import say
from variations import prepare_rows


def chosen(rows, words):
    """The rows that have one of the words as their name or a half of it, and their bases."""
    names = set()
    for word in words or rows:
        if not (matches := {name for name in rows if word in (name, *name.split("/"))}):
            raise SystemExit(f"there is no row {word}. The rows are: {', '.join(rows)}")
        names |= matches
    for name in reversed(rows):
        if name in names:
            names.add(rows[name].base)
    return [name for name in rows if name in names]


def line(name, base, cells):
    say(f"{name:<27}{base:<18}{''.join(f'{cell:>27}' for cell in cells)}")


def features(benches, words):
    """Each interface, source, template kind, destination and finishing step, at 1 and 100 documents."""
    with postgres_server() as postgres:
        columns = [(bench, prepare_rows(bench, postgres), {}) for bench in benches]
        names = chosen(columns[0][1], words)
        line("", "documents:", (f"{bench.documents:,}" for bench in benches))
        line("row", "its base", [f"{'seconds':>8}{'/ base':>8}{'CPU s':>8}"] * len(benches))
        for name in names:
            cells = []
            for bench, rows, seconds in columns:
                contender, check, base = rows[name]
                costs = [bench.turn(name, contender, check) for _ in range(bench.rounds)]
                seconds[name], cpu_s = map(statistics.median, zip(*costs, strict=True))
                cells.append(f"{seconds[name]:8.2f}{seconds[name] / seconds[base]:7.2f}x{cpu_s:8.2f}")
            line(name, base, cells)
