"""Runs that are watched from outside. Each has one round."""

import os
import random
import shutil
import time
from contextlib import suppress
from typing import NamedTuple

import psutil
from checking import check_count, page_texts, showing
from inputs import TEMPLATES
from racing import pressrun_run, printed, program, timed
from reporting import figure, measured, say

from pressrun import ErrorCode

MB = 2**20


class Usage(NamedTuple):
    cpu_s: float
    memory: int


def usage(pid):
    """Of a process and its descendants, by id."""
    found = {}
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        for process in (parent, *parent.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                if process != parent and process.cmdline() == parent.cmdline():
                    continue  # Between fork and exec, a new worker shows its parent's memory.
                found[process.pid] = Usage(sum(process.cpu_times()[:2]), process.memory_info().rss)
    return found


def statement(rng, number, pages, lines):
    def line():
        return f"2027-01-{rng.randint(1, 28):02} Payment {rng.getrandbits(32):08X} {rng.randint(1, 9999)}.00"

    return {"number": f"S-{number}", "pages": [[line() for _ in range(lines)] for _ in range(pages)]}


def statement_texts(record):
    return [record["number"], record["pages"][-1][-1]]


def huge(bench):
    """One statement of 2,000 pages among 20,000 of one page, and how busy the other cores stay."""
    count, rng = bench.documents or 20_000, random.Random(bench.seed)
    pages = max(2, count // 10)
    records = [statement(rng, number, 1 if number else pages, 40) for number in range(count)]
    bench.write_records(records)
    shutil.copy(TEMPLATES / "light.typ", bench.folder)
    place, samples = bench.new_place(), []

    def watch(pid):
        if not (place / "out/S-0.pdf").exists():
            samples.append((time.perf_counter(), usage(pid)))

    seconds = timed(pressrun_run("light.typ", "--max-memory", "8GB", "--timeout", 600), place, watch=watch)
    showing(records, statement_texts)(place)
    assert len(page_texts(place / "out/S-0.pdf")) == pages
    figure(f"{count:,} documents, the first of {pages:,} pages", f"{count / seconds:,.1f}/s")
    peak, giant = max((each.memory, pid) for _, tree in samples for pid, each in tree.items())
    during = [(at, tree) for at, tree in samples if giant in tree]
    (start, first), (end, _) = during[0], during[-1]
    if end - start < 0.5 or os.cpu_count() == 1:
        return say("there is no other core, or the large document was too quick to watch")
    last = {pid: each for _, tree in during for pid, each in tree.items() if pid != giant}
    others_s = sum(each.cpu_s - (first[pid].cpu_s if pid in first else 0) for pid, each in last.items())
    label = f"other cores busy while it rendered, for {end - start:.1f} s in {peak // MB:,} MB"
    return measured(label, 100 * others_s / (end - start) / (os.cpu_count() - 1), "%", at_least=90)


def watch_memory(bench, words):
    """Prints the peaks in each fifth of the run, and returns its folder."""
    place, samples = bench.new_place(), []

    def watch(pid):
        if coordinator := (tree := usage(pid)).pop(pid, None):
            samples.append((coordinator.memory, max((each.memory for each in tree.values()), default=0)))

    measured("the run", timed(words, place, watch=watch), " s")
    if len(samples) < 25:
        say("it was too short to watch")
        return place
    for name, series in zip(("coordinator", "largest worker"), zip(*samples, strict=True), strict=True):
        fifths = [series[len(series) * n // 5 : len(series) * (n + 1) // 5] for n in range(5)]
        peaks = [max(fifth) for fifth in fifths]
        label = f"{name}, MB in each fifth: {', '.join(str(peak // MB) for peak in peaks)}; late / early"
        measured(label, max(peaks[3:]) / max(*peaks[:2], 1), at_most=1.1)
    return place


def failing(bench):
    """200,000 light Typst documents of which a tenth fail: memory over time, and no worker lost."""
    count, rng = bench.documents or 200_000, random.Random(bench.seed)
    records = [statement(rng, n, 1, 3) if n % 10 != 9 else {"number": f"S-{n}"} for n in range(count)]
    bench.write_records(records)
    shutil.copy(TEMPLATES / "light.typ", bench.folder)
    place = watch_memory(bench, program("library", "run", "light.typ"))
    showing([record for record in records if "pages" in record], statement_texts)(place)
    failures, retries = printed(place)["failures"], printed(place)["retries"]
    assert sum(failures.values()) == count // 10, failures
    say(f"failures: {failures}")
    measured(
        f"failures with {ErrorCode.WORKER.value}", failures.get(ErrorCode.WORKER.value, 0), "", at_most=0
    )
    measured("renders tried again, as after a worker's death", retries, "", at_most=0)


def coordinator_memory(bench):
    """Memory over 1,000,000 jobs, with worker processes, a folder and SQLite."""
    count = bench.documents or 1_000_000
    bench.write_records({"number": number} for number in range(count))
    check_count(watch_memory(bench, program("library", "run_constant", 0, os.cpu_count())), count)
